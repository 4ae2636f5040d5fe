/* The segment map: each segment as a run of equal cells, and how much of each cell is alive. */
#include "analyzer/present/sections.h"
#include "analyzer/store/heap/by_address.h"
#include "analyzer/store/heap/summaries.h"
#include "table/format.h"

#define WANTED_CELLS 2400
#define MOST_SEGMENTS 4000 /* beyond this, neighbours are drawn as one */

struct drawn_segment {
    uint64_t address, bytes;
    size_t first_cell;
};

struct map_cell {
    uint64_t used_bytes, pins;
    uint64_t bytes_in[HEAP_MAX_SPACES];
};

struct map {
    GArray *segments;    /* in order of address */
    uint64_t cell_bytes; /* a power of two */
    struct map_cell *cells;
    size_t cell_count;
};

static bool read_segments(struct heap *heap, GArray *segments, GError **error)
{
    g_autoptr(GArray) stored = heap_read_segments(heap, NULL, error);
    guint together = stored ? (stored->len + MOST_SEGMENTS - 1) / MOST_SEGMENTS : 0;

    for (guint first = 0; stored && first < stored->len; first += together) {
        const struct heap_segment *run = &g_array_index(stored, struct heap_segment, first);
        struct drawn_segment segment = { .address = run->address };
        for (guint i = 0; i < MIN(together, stored->len - first); i++)
            segment.bytes = MAX(segment.bytes, run[i].address - run->address + run[i].bytes);
        segment.bytes = CLAMP(segment.bytes, 1, UINT64_C(1) << 48);
        g_array_append_val(segments, segment);
    }
    return stored;
}

static void cut_into_cells(struct map *map)
{
    struct drawn_segment *segments = &g_array_index(map->segments, struct drawn_segment, 0);
    uint64_t total = 0;
    for (guint i = 0; i < map->segments->len; i++)
        total += segments[i].bytes;
    for (map->cell_bytes = 256; total / map->cell_bytes > WANTED_CELLS;)
        map->cell_bytes *= 2;
    for (guint i = 0; i < map->segments->len; i++) {
        segments[i].first_cell = map->cell_count;
        map->cell_count += (segments[i].bytes + map->cell_bytes - 1) / map->cell_bytes;
    }
    map->cells = g_new0(struct map_cell, map->cell_count);
}

/* The last segment that starts at or before the address, or else the first. */
static const struct drawn_segment *segment_near(const struct map *map, uint64_t address)
{
    const struct drawn_segment *low = &g_array_index(map->segments, struct drawn_segment, 0);
    for (size_t count = map->segments->len; count > 1; count -= count / 2)
        low += low[count / 2].address <= address ? count / 2 : 0;
    return low;
}

static void place_object(void *context, uint64_t address, uint64_t bytes, unsigned state)
{
    struct map *map = context;
    const struct drawn_segment *segment = segment_near(map, address);
    uint64_t offset = address - segment->address;
    if (offset >= segment->bytes)
        return;
    struct map_cell *cell =
        &map->cells[segment->first_cell + (offset >> __builtin_ctzll(map->cell_bytes))];
    cell->pins += !!(state & STATE_PINNED);
    for (uint64_t end = offset + MIN(bytes, segment->bytes - offset); offset < end; cell++) {
        uint64_t part = MIN(end, (offset | (map->cell_bytes - 1)) + 1) - offset;
        cell->used_bytes += part;
        cell->bytes_in[state_space(state)] += part;
        offset += part;
    }
}

static unsigned main_generation(const struct map_cell *cell)
{
    unsigned most = 0;
    for (unsigned generation = 0; generation < HEAP_MAX_SPACES; generation++)
        most = cell->bytes_in[generation] > cell->bytes_in[most] ? generation : most;
    return most;
}

static void add_cells(const struct map *map, const struct heap_space *spaces, struct table *table)
{
    static const struct column columns[] = {
        { .name = "segment", .kind = COLUMN_NUMBER },
        { .name = "address", .kind = COLUMN_ID },
        { .name = "bytes", .kind = COLUMN_BYTES },
        { .name = "used_bytes", .kind = COLUMN_BYTES },
        { .name = "generation", .kind = COLUMN_TEXT },
        { .name = "pins", .kind = COLUMN_COUNT },
        { .name = "role", .kind = COLUMN_TEXT },
    };
    table_set_columns(table, columns, G_N_ELEMENTS(columns));
    const struct map_cell *cell = map->cells;
    for (guint i = 0; i < map->segments->len; i++) {
        const struct drawn_segment *segment =
            &g_array_index(map->segments, struct drawn_segment, i);
        for (uint64_t offset = 0; offset < segment->bytes; offset += map->cell_bytes, cell++)
            TABLE_ADD(table, cell_integer(i), cell_integer(segment->address + offset),
                      cell_integer(MIN(map->cell_bytes, segment->bytes - offset)),
                      cell_integer(cell->used_bytes), cell_text(spaces[main_generation(cell)].name),
                      cell_integer(cell->pins),
                      cell_text(heap_space_role_name(&spaces[main_generation(cell)])));
    }
    table_note(table,
               "Each frame is a segment, and each stripe up to %s of it, filled as far as live "
               "objects fill it.",
               format_bytes((int64_t)map->cell_bytes).text);
}

bool section_add_segment_map(struct page *page, struct heap *heap, GError **error)
{
    g_autoptr(GArray) segments = g_array_new(false, false, sizeof(struct drawn_segment));
    if (!read_segments(heap, segments, error))
        return false;
    /* The objects of a sampled dump would leave gaps that are not there. */
    if (segments->len == 0 || heap->info.sampled)
        return true;

    struct map map = { .segments = segments };
    cut_into_cells(&map);
    bool ok = heap_visit_by_address(heap, place_object, &map, error);

    g_autoptr(Table) table = table_new(TABLE_UNLIMITED);
    add_cells(&map, heap->info.spaces, table);
    page_add_table(page, "segments", table);
    g_free(map.cells);
    return ok;
}
