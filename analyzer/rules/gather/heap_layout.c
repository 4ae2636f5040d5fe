/* The holes between the objects of a snapshot whose ids are addresses within known
 * segments. Garbage is not free space. Where a snapshot only counts it, and does not say
 * where it is, all of it is taken off every figure of free space. */
#include "analyzer/analysis/heap/all_ids.h"
#include "analyzer/base/order.h"
#include "analyzer/rules/gather/gather.h"
#include "analyzer/store/heap/summaries.h"

#define LINE_BYTES 256
#define MOST_EXTENT_BYTES (UINT64_C(1) << 40)
/* No rule objects to less free space than this, or to a lesser share of a space. */
#define WORTH_A_LOOK_BYTES (8 * MB)
#define WORTH_A_LOOK_SHARE 0.4

enum { LINE_USED = 1, LINE_OLD = 2, LINE_PINNED = 4 };

struct space_map {
    GArray *segments;
    uint64_t base, end;
    double committed_bytes, live_bytes, garbage_bytes; /* the last two count only old objects */
    uint8_t *lines;
};

static void load_segments(struct gatherer *gatherer, struct heap *heap, const char *space,
                          struct space_map *map)
{
    g_autoptr(GArray) all =
        gatherer->error ? NULL : heap_read_segments(heap, space, &gatherer->error);

    *map = (struct space_map){ .segments = g_array_new(false, false, sizeof(struct heap_segment)) };
    for (guint i = 0; all && i < all->len; i++) {
        struct heap_segment segment = g_array_index(all, struct heap_segment, i);
        map->base = map->segments->len ? map->base : segment.address;
        if (segment.address < map->end ||
            segment.address + segment.bytes - map->base > MOST_EXTENT_BYTES)
            continue;
        map->end = segment.address + segment.bytes;
        map->committed_bytes += (double)segment.bytes;
        g_array_append_val(map->segments, segment);
    }
}

static void mark(struct space_map *map, uint64_t address, uint64_t bytes, uint8_t flags)
{
    uint64_t offset = address - map->base, end = offset + MIN(bytes, map->end - address);
    for (uint64_t line = offset / LINE_BYTES; line * LINE_BYTES < end; line++)
        map->lines[line] |= flags;
}

/* The segments of two spaces may lie between each other. */
static bool holds(const struct space_map *map, uint64_t address)
{
    const struct heap_segment *all = (const struct heap_segment *)map->segments->data;
    guint after = LOWER_BOUND(i, 0, map->segments->len, all[i].address <= address);
    return after > 0 && address - all[after - 1].address < all[after - 1].bytes;
}

/* Also finds the size of the usual request, going by the objects that are still young. */
static void mark_objects(struct heap *heap, struct space_map *small, struct space_map *large,
                         double *young_bytes_by_bits)
{
    g_autofree uint64_t *addresses = heap_all_ids(heap);
    for (uint32_t node = 1; addresses && node < heap->node_count; node++) {
        uint64_t address = addresses[node], bytes = heap_bytes(heap, node);
        struct space_map *map = holds(large, address) ? large : small;
        const struct heap_space *space = heap_space_of(heap, node);
        bool old = space->name && !heap_space_is_young(space);
        if (!holds(map, address))
            continue;
        mark(map, address, bytes, LINE_USED | (old ? LINE_OLD : 0));
        *(node < heap->reachable_end ? &map->live_bytes : &map->garbage_bytes) +=
            old ? (double)bytes : 0;
        young_bytes_by_bits[g_bit_storage(bytes) % 64] += old ? 0 : (double)bytes;
    }
}

static void mark_pins(struct gatherer *gatherer, struct heap *heap, struct space_map *map)
{
    struct fragmentation_evidence *holes = &gatherer->evidence->fragmentation;
    struct heap_range roots = heap_edges_from(heap, HEAP_ROOT);
    g_autofree uint32_t *pins = g_new0(uint32_t, heap->type_count);
    uint32_t commonest = 0;

    holes->pins = 0;
    for (uint32_t edge = roots.first; edge < roots.end; edge++) {
        uint32_t node = heap_edge_target(heap, edge), type = heap_type_of(heap, node);
        if (heap_label(heap, heap_edge_label(heap, edge))->link != LINK_PINNING ||
            !holds(map, heap_id(heap, node)))
            continue;
        mark(map, heap_id(heap, node), 1, LINE_PINNED);
        holes->pins++;
        commonest = ++pins[type] > pins[commonest] ? type : commonest;
    }
    if (holes->pins > 0 && !holes->pinner)
        holes->pinner = gather_keep(gatherer, heap->types[commonest].name);
}

static int compare_gaps(const void *first, const void *second)
{
    uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return COMPARE_ASCENDING(a, b);
}

/* Only segments with old objects count: the others are the nursery, or can be given back. Returns
 * the free bytes of those that are mostly empty and hold a pin. A collector whose nursery has
 * segments of its own leaves pinned survivors in it, and cannot give those segments back either. */
static double measure(const struct space_map *map, double garbage_bytes, bool has_own_nursery,
                      struct space_evidence *space)
{
    g_autoptr(GArray) gaps = g_array_new(false, false, sizeof(uint64_t));
    double held_bytes = 0, stranded_bytes = 0;

    for (guint i = 0; i < map->segments->len; i++) {
        struct heap_segment segment = g_array_index(map->segments, struct heap_segment, i);
        const uint8_t *lines = map->lines + (segment.address - map->base) / LINE_BYTES;
        uint64_t count = segment.bytes / LINE_BYTES, free_bytes = 0, gap = 0;
        uint8_t flags = 0;
        for (uint64_t line = 0; line < count; line++)
            flags |= lines[line];
        bool is_held = flags & LINE_OLD || (has_own_nursery && flags & LINE_PINNED);
        for (uint64_t line = 0; is_held && line <= count; line++) {
            bool is_free = line < count && !lines[line];
            if (!is_free && gap && flags & LINE_OLD)
                g_array_append_val(gaps, gap);
            gap = is_free ? gap + LINE_BYTES : 0;
            free_bytes += is_free ? LINE_BYTES : 0;
        }
        held_bytes += flags & LINE_OLD ? (double)segment.bytes : 0;
        stranded_bytes +=
            flags & LINE_PINNED && free_bytes > segment.bytes / 2 ? (double)free_bytes : 0;
    }
    g_array_sort(gaps, compare_gaps);
    guint middle = gaps->len / 2;
    space->live_bytes = map->live_bytes;
    space->idle_bytes = fmax(held_bytes - map->live_bytes - map->garbage_bytes - garbage_bytes, 0);
    space->median_gap_bytes = gaps->len ? (double)g_array_index(gaps, uint64_t, middle) : NAN;
    space->largest_gap_bytes =
        gaps->len ? (double)g_array_index(gaps, uint64_t, gaps->len - 1) : NAN;
    return fmax(stranded_bytes - garbage_bytes, 0);
}

static double usual_request_bytes(const double *bytes_by_bits)
{
    double all = 0, below = 0;
    int bits = 0;

    for (int i = 0; i < 64; i++)
        all += bytes_by_bits[i];
    while (below < all / 2)
        below += bytes_by_bits[bits++];
    return all > 0 ? ldexp(1, bits - 2) : NAN;
}

static const char *chief_type(struct gatherer *gatherer, struct heap *heap, enum space_role role)
{
    g_autoptr(GArray) rows = gatherer->error ? NULL : heap_read_generations(heap, &gatherer->error);
    const struct heap_generation_row *chief = NULL;

    for (guint i = 0; rows && i < rows->len; i++) {
        const struct heap_generation_row *row = &g_array_index(rows, struct heap_generation_row, i);
        if (heap_space_has_role(&heap->info.spaces[row->generation], role) &&
            (!chief || row->totals.live.bytes > chief->totals.live.bytes))
            chief = row;
    }
    return chief ? gather_keep(gatherer, heap->types[chief->type].name) : NULL;
}

static bool has_pins(struct heap *heap)
{
    struct heap_range roots = heap_edges_from(heap, HEAP_ROOT);
    for (uint32_t edge = roots.first; edge < roots.end; edge++) {
        if (heap_label(heap, heap_edge_label(heap, edge))->link == LINK_PINNING)
            return true;
    }
    return false;
}

/* Mapping every object takes long, and the totals mostly show that there is too little free space
 * to matter. Returns whether they do, and then gives that as a bound. */
static bool bound_idle_space(struct gatherer *gatherer, struct heap *heap,
                             const struct space_map *small, const struct space_map *large)
{
    struct fragmentation_evidence *holes = &gatherer->evidence->fragmentation;
    g_autoptr(GArray) rows = gatherer->error ? NULL : heap_read_generations(heap, &gatherer->error);
    double large_bytes = 0, garbage_bytes = (double)heap->info.left_out.bytes;

    for (guint i = 0; rows && i < rows->len; i++) {
        const struct heap_generation_row *row = &g_array_index(rows, struct heap_generation_row, i);
        if (heap_space_has_role(&heap->info.spaces[row->generation], SPACE_ROLE_LARGE))
            large_bytes += (double)row->totals.live.bytes;
    }
    double small_bytes = (double)heap->live.bytes - large_bytes;
    double free_small = fmax(small->committed_bytes - small_bytes - garbage_bytes, 0);
    double free_large = fmax(large->committed_bytes - large_bytes - garbage_bytes, 0);
    if (free_small >= fmax(WORTH_A_LOOK_BYTES, WORTH_A_LOOK_SHARE * small->committed_bytes) ||
        free_large >= fmax(WORTH_A_LOOK_BYTES, WORTH_A_LOOK_SHARE * large->committed_bytes) ||
        (free_small >= fmax(WORTH_A_LOOK_BYTES, holes->heap_bytes / 10) && has_pins(heap)))
        return false;

    holes->small.idle_bytes = free_small;
    holes->small.live_bytes = small_bytes;
    holes->large.idle_bytes = free_large;
    holes->large.live_bytes = large_bytes;
    holes->small.idle_is_bound = holes->large.idle_is_bound = true;
    holes->stranded_bytes = 0;
    return true;
}

static void examine(struct gatherer *gatherer, struct heap *heap, struct space_map *small,
                    struct space_map *large)
{
    struct fragmentation_evidence *holes = &gatherer->evidence->fragmentation;
    double garbage_bytes = (double)heap->info.left_out.bytes, young_bytes_by_bits[64] = { 0 };

    holes->heap_bytes = small->committed_bytes + large->committed_bytes;
    if (bound_idle_space(gatherer, heap, small, large))
        return;
    small->lines = g_malloc0((small->end - small->base) / LINE_BYTES + 1);
    large->lines = g_malloc0((large->end - large->base) / LINE_BYTES + 1);
    mark_objects(heap, small, large, young_bytes_by_bits);
    mark_pins(gatherer, heap, small);
    bool has_own_nursery = !heap->runtime->young_fills_old_gaps;
    holes->stranded_bytes = measure(small, garbage_bytes, has_own_nursery, &holes->small);
    measure(large, garbage_bytes, false, &holes->large);
    holes->small.survivor = chief_type(gatherer, heap, SPACE_ROLE_OLD);
    holes->large.survivor = chief_type(gatherer, heap, SPACE_ROLE_LARGE);
    if (isnan(holes->request_bytes)) {
        holes->request_bytes = usual_request_bytes(young_bytes_by_bits);
        holes->requester = chief_type(gatherer, heap, SPACE_ROLE_YOUNG);
    }
}

void gather_heap_layout(struct gatherer *gatherer, struct heap *heap)
{
    struct evidence *evidence = gatherer->evidence;
    struct space_map small, large;

    /* A full collection's own account is exact. */
    if (!evidence->runtime->dumps.layout || !isnan(evidence->fragmentation.small.idle_bytes))
        return;
    load_segments(gatherer, heap, "soh", &small);
    load_segments(gatherer, heap, "loh", &large);
    if (small.segments->len + large.segments->len > 0) {
        examine(gatherer, heap, &small, &large);
        evidence->memory.peak_bytes =
            fmax(evidence->memory.peak_bytes, evidence->fragmentation.heap_bytes);
    }
    g_array_unref(small.segments);
    g_array_unref(large.segments);
    g_free(small.lines);
    g_free(large.lines);
}
