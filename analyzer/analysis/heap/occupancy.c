#include "analyzer/analysis/heap/occupancy.h"

#include "analyzer/base/hash.h"
#include "analyzer/base/order.h"
#include "analyzer/model/heap/builder.h"
#include "analyzer/store/heap/by_address.h"
#include "analyzer/store/heap/summaries.h"
#include "table/format.h"

#define ALIGNMENT 8 /* sizes may be given without the padding up to this */

struct occupancy {
    struct heap_segment segment;
    unsigned spaces; /* a bit for each that has an object here */
    uint64_t live_bytes, garbage_bytes, largest_gap_bytes;
    uint64_t filled_to; /* the end of the last object that was seen */
    uint32_t pins, commonest_pins, commonest_pinned_type;
};

struct occupancy_survey {
    struct occupancy *all;
    guint count, next; /* objects come in order of address, so `next` only moves forward */
};

static uint64_t end_of(const struct occupancy *one)
{
    return one->segment.address + one->segment.bytes;
}

static uint64_t free_bytes_of(const struct occupancy *one)
{
    return one->segment.bytes - one->live_bytes - one->garbage_bytes;
}

static void note_gap_before(struct occupancy *one, uint64_t address)
{
    one->largest_gap_bytes = MAX(one->largest_gap_bytes, address - one->filled_to);
}

static void note_object(void *context, uint64_t address, uint64_t bytes, unsigned state)
{
    struct occupancy_survey *survey = context;
    while (survey->next < survey->count && end_of(&survey->all[survey->next]) <= address)
        survey->next++;
    if (survey->next == survey->count || address < survey->all[survey->next].filled_to)
        return;

    struct occupancy *one = &survey->all[survey->next];
    bytes = MIN((bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT, end_of(one) - address);
    note_gap_before(one, address);
    one->filled_to = address + bytes;
    one->spaces |= 1u << state_space(state);
    *(state_hold(state) == HOLD_UNREACHABLE ? &one->garbage_bytes : &one->live_bytes) += bytes;
}

static void note_pins(struct heap *heap, struct occupancy_survey *survey)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(pair_hash, NULL); /* by segment and type */
    for (uint32_t node = 1; node < heap->reachable_end; node++) {
        if (!(heap_state(heap, node) & STATE_PINNED))
            continue;
        uint64_t address = heap_id(heap, node);
        guint found = LOWER_BOUND(i, 0, survey->count, end_of(&survey->all[i]) <= address);
        if (found == survey->count || address < survey->all[found].segment.address)
            continue;
        struct occupancy *one = &survey->all[found];
        uint32_t type = heap_type_of(heap, node);
        uint32_t count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, pair_key(found, type))) + 1;
        g_hash_table_insert(counts, pair_key(found, type), GUINT_TO_POINTER(count));
        one->pins++;
        one->commonest_pinned_type =
            count > one->commonest_pins ? type : one->commonest_pinned_type;
        one->commonest_pins = MAX(one->commonest_pins, count);
    }
}

/* The generation of its objects, if they all have the same. */
static const char *generation_of(const struct heap *heap, const struct occupancy *one)
{
    for (unsigned space = HEAP_FIRST_SPACE; space < HEAP_MAX_SPACES; space++)
        if (one->spaces == 1u << space)
            return heap->info.spaces[space].name;
    return NULL;
}

static int compare_free_bytes(const void *first, const void *second)
{
    const struct occupancy *a = first, *b = second;
    return free_bytes_of(a) != free_bytes_of(b)
               ? COMPARE_DESCENDING(free_bytes_of(a), free_bytes_of(b))
               : COMPARE_ASCENDING(a->segment.address, b->segment.address);
}

static bool add_row(const struct heap *heap, const struct occupancy *one, struct table *out)
{
    uint64_t bytes = one->segment.bytes;
    return TABLE_ADD(out, cell_integer((int64_t)one->segment.address),
                     cell_text(one->segment.space), cell_text(generation_of(heap, one)),
                     cell_integer(bytes), cell_integer(one->live_bytes),
                     heap->info.left_out.count ? cell_null() : cell_integer(one->garbage_bytes),
                     cell_integer(free_bytes_of(one)),
                     cell_real((double)free_bytes_of(one) / (double)MAX(bytes, 1)),
                     cell_integer(one->largest_gap_bytes),
                     heap->info.has_pins ? cell_integer(one->pins) : cell_null(),
                     cell_text(one->pins ? heap->types[one->commonest_pinned_type].name : NULL));
}

static void note_space(const struct occupancy_survey *survey, const char *space, struct table *out)
{
    uint64_t count = 0, bytes = 0, free_bytes = 0;
    for (const struct occupancy *one = survey->all; one < survey->all + survey->count; one++) {
        if (g_strcmp0(one->segment.space, space) != 0)
            continue;
        count++;
        bytes += one->segment.bytes;
        free_bytes += free_bytes_of(one);
    }
    table_note(out, "%s has %s in %s segment%s, of which %s is free, %s.", space,
               format_bytes(bytes).text, format_count(count).text, count == 1 ? "" : "s",
               format_bytes(free_bytes).text,
               format_share((double)free_bytes / (double)MAX(bytes, 1)).text);
}

static void note_totals(const struct heap *heap, const struct occupancy_survey *survey,
                        struct table *out)
{
    g_autoptr(GHashTable) noted = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < survey->count && g_hash_table_size(noted) < HEAP_MAX_SPACES; i++) {
        const char *space = survey->all[i].segment.space;
        if (space && g_hash_table_add(noted, (char *)space))
            note_space(survey, space, out);
    }
    if (heap->info.left_out.count)
        table_note(out, "This snapshot does not place its %s of garbage, which counts as free.",
                   format_bytes(heap->info.left_out.bytes).text);
}

bool heap_occupancy_table(struct heap *heap, struct table *out, GError **error)
{
    static const struct column columns[] = {
        { .name = "address", .kind = COLUMN_ID },
        { .name = "space", .kind = COLUMN_TEXT },
        { .name = "generation", .kind = COLUMN_TEXT },
        { .name = "bytes", .kind = COLUMN_BYTES },
        { .name = "live_bytes", .kind = COLUMN_BYTES },
        { .name = "garbage_bytes", .kind = COLUMN_BYTES },
        { .name = "free_bytes", .kind = COLUMN_BYTES },
        { .name = "free_share", .kind = COLUMN_SHARE, .heading = "share" },
        { .name = "largest_gap_bytes", .kind = COLUMN_BYTES },
        { .name = "pinned", .kind = COLUMN_COUNT },
        { .name = "pinned_type", .kind = COLUMN_TEXT, .heading = "mostly" },
    };
    g_autoptr(GArray) segments = heap_read_segments(heap, NULL, error);
    if (!segments)
        return false;
    if (segments->len == 0)
        return FAIL_WITH(error, ERROR_NOT_RECORDED, "%s does not record the heap's segments",
                         heap->store->name);

    g_autofree struct occupancy *all = g_new0(struct occupancy, segments->len);
    struct occupancy_survey survey = { all, segments->len, 0 };
    for (guint i = 0; i < survey.count; i++) {
        all[i].segment = g_array_index(segments, struct heap_segment, i);
        all[i].filled_to = all[i].segment.address;
    }
    if (!heap_visit_all_by_address(heap, note_object, &survey, error))
        return false;
    note_pins(heap, &survey);
    for (guint i = 0; i < survey.count; i++)
        note_gap_before(&all[i], end_of(&all[i]));
    qsort(all, survey.count, sizeof *all, compare_free_bytes);

    table_set_columns(out, columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < survey.count && add_row(heap, &all[i], out);)
        i++;
    table_set_total(out, survey.count);
    note_totals(heap, &survey, out);
    return heap_check(heap, error);
}
