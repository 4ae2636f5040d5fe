#include "analyzer/analysis/causes/leaks.h"

#include "analyzer/analysis/causes/series.h"
#include "analyzer/analysis/heap/cells.h"
#include "analyzer/analysis/heap/diff.h"
#include "analyzer/analysis/heap/path_words.h"
#include "analyzer/analysis/heap/sites.h"
#include "table/format.h"

#define GROWTH_COLUMNS 6 /* the last ones */

static const struct column columns[] = {
    { .name = "holder", .kind = COLUMN_TEXT },
    { .name = "retained_bytes", .kind = COLUMN_BYTES },
    { .name = "share", .kind = COLUMN_SHARE },
    { .name = "item_count", .kind = COLUMN_COUNT, .heading = "items" },
    { .name = "item_type", .kind = COLUMN_TEXT, .heading = "of type" },
    { .name = "id", .kind = COLUMN_ID },
    { .name = "reached_bytes", .kind = COLUMN_BYTES, .heading = "leads to", .data_only = true },
    { .name = "path", .kind = COLUMN_PROSE, .data_only = true },
    { .name = "allocated_at", .kind = COLUMN_PROSE },
    { .name = "note", .kind = COLUMN_PROSE },
    { .name = "item_bytes", .kind = COLUMN_BYTES, .data_only = true },
    { .name = "held_by", .kind = COLUMN_TEXT, .data_only = true },
    COLUMN_HELD_BY_STEPS,
    COLUMN_WEIGHT_IN_STEPS,
    { .name = "weight", .kind = COLUMN_TEXT, .data_only = true },
    { .name = "pattern", .kind = COLUMN_TEXT, .data_only = true },
    { .name = "cause", .kind = COLUMN_PROSE, .heading = "Cause" },
    { .name = "fix", .kind = COLUMN_PROSE, .heading = "Fix" },
    { .name = "gained_bytes", .kind = COLUMN_BYTES_DELTA },
    { .name = "gained_items", .kind = COLUMN_COUNT_DELTA, .data_only = true },
    { .name = "bytes_per_second", .kind = COLUMN_BYTES_DELTA, .data_only = true },
    { .name = "bytes_per_step", .kind = COLUMN_BYTES_DELTA, .data_only = true },
    { .name = "at_every_step", .kind = COLUMN_FLAG },
    { .name = "survivors", .kind = COLUMN_COUNT, .data_only = true },
};

/* What a row has besides its holding. */
struct row_figures {
    uint32_t holder;
    double retained_bytes, reached_bytes, item_bytes;
    const char *note;
    struct cell growth[GROWTH_COLUMNS];
};

static bool add_row(struct heap *heap, struct heap_sites *sites, const struct heap_holding *holding,
                    const struct row_figures *row, struct table *out)
{
    const struct trail_reading *reading = &holding->reading;
    g_autofree char *path_text = heap_path_text(heap, holding->path);
    g_autofree char *site = heap_sites_of_route(sites, holding_item_route(holding));
    struct heap_id id = heap_id_text(heap, row->holder);
    struct cell cells[G_N_ELEMENTS(columns)] = {
        cell_text(heap_title(heap, row->holder)),
        cell_whole(row->retained_bytes),
        cell_heap_share(heap, (uint64_t)row->retained_bytes),
        cell_whole(holding->items),
        cell_text(heap->types[holding_item_type(holding)].name),
        cell_text(row->holder == HEAP_ROOT ? NULL : id.text),
        cell_whole(row->reached_bytes),
        cell_text(path_text),
        cell_text(site),
        cell_text(row->note),
        cell_whole(row->item_bytes),
        cell_text(reading->holder),
        cell_text(holding->held_by),
        cell_text(holding->weight_in),
        cell_text(reading->weight),
        cell_text(reading->pattern ? reading->pattern->id : NULL),
        cell_text(reading->cause),
        cell_text(reading->fix),
    };
    memcpy(cells + G_N_ELEMENTS(columns) - GROWTH_COLUMNS, row->growth, sizeof row->growth);
    return table_add_row(out, 0, cells, out->column_count);
}

static char *suspect_note(struct heap *heap, const struct heap_suspect *suspect)
{
    GString *note = g_string_new(heap_path_caveat(heap, suspect->path));
    if (suspect->ways_in > 1)
        g_string_append_printf(note,
                               "%sThe items hang from %s fields or roots; the path shows one.",
                               note->len ? " " : "", format_count(suspect->ways_in).text);
    if (heap_suspect_is_shared(suspect))
        g_string_append_printf(note,
                               "%sIt leads to %s, but others hold most of that too: `gcscope why "
                               "FILE %s` shows who else holds one of the items.",
                               note->len ? " " : "", format_bytes(suspect->reached_bytes).text,
                               heap_id_text(heap, suspect->items.example).text);
    return g_string_free(note, note->len == 0);
}

static bool add_suspect(struct walker *walker, struct heap_sites *sites,
                        const struct heap_suspect *suspect, struct table *out)
{
    struct heap *heap = walker_heap(walker);
    g_autoptr(Holding) holding = holding_of_suspect(walker, suspect);
    g_autofree char *note = suspect_note(heap, suspect);
    /* The row's figures are the suspect's own, even if its pattern is about other objects. */
    struct heap_holding own = *holding;
    own.path = suspect->path;
    own.items = (double)suspect->items.count;
    return add_row(heap, sites, &own,
                   &(struct row_figures){ suspect->holder, (double)suspect->retained_bytes,
                                          (double)suspect->reached_bytes,
                                          (double)suspect->items.bytes, .note = note },
                   out);
}

bool heap_leaks_table(struct heap *heap, struct table *out, GError **error)
{
    table_set_columns(out, columns, G_N_ELEMENTS(columns) - GROWTH_COLUMNS);
    g_autoptr(GArray) list = heap_suspects(heap);
    const struct heap_suspect *suspects = (const struct heap_suspect *)list->data;
    g_autoptr(Walker) walker = walker_new(heap);
    g_autoptr(HeapSites) sites = heap_sites_open(heap, error);
    if (!sites)
        return false;

    for (unsigned i = 0; i < MIN(list->len, out->limit); i++)
        if (heap_suspect_is_shared(&suspects[i]))
            out->columns[table_find_column(out, "reached_bytes")].data_only = false;
    table_set_total(out, list->len);
    for (unsigned i = 0; i < list->len; i++)
        if (!add_suspect(walker, sites, &suspects[i], out))
            break;
    table_note(
        out,
        list->len
            ? "One snapshot shows what is large; `gcscope leaks EARLIER LATER` shows what grows."
            : "No suspects: nothing of the program's piles up to a tenth of the heap.");
    return heap_check(heap, error);
}

static char *growth_note(const struct growing_place *place, guint steps, double seconds)
{
    GString *note = g_string_new("It went from ");
    for (guint i = 0; i <= steps; i++)
        g_string_append_printf(
            note, "%s%s", i ? " to " : "",
            format_bytes(llround(fmax(place->grower.bytes - place->gains[i], 0))).text);
    if (seconds > 0)
        g_string_append_printf(note, ", at %s", format_growth_rate(place->gains[0] / seconds).text);
    g_string_append_c(note, '.');
    if (!isnan(place->survivors))
        g_string_append_printf(
            note, " %s items that were made between the first two snapshots are still alive.",
            format_count(llround(place->survivors)).text);
    return g_string_free(note, false);
}

bool heap_growing_table(struct heap *heap, const GPtrArray *earlier, struct table *out,
                        GError **error)
{
    for (guint i = 0; i < earlier->len; i++) {
        if (!heap_check_paths_match(earlier->pdata[i], heap, error))
            return false;
    }
    g_autoptr(HeapSites) sites = heap_sites_open(heap, error);
    if (!sites)
        return false;
    g_autoptr(Walker) walker = walker_new(heap);
    g_autoptr(HeapSeries) series = heap_series_compare(walker, earlier);
    double seconds = heaps_seconds_between(earlier->pdata[0], heap);

    table_set_columns(out, columns, G_N_ELEMENTS(columns));
    out->columns[table_find_column(out, "retained_bytes")].heading = "leads to";
    out->columns[table_find_column(out, "at_every_step")].data_only = earlier->len < 2;
    table_set_total(out, series->places->len);
    for (guint i = 0; i < series->places->len; i++) {
        const struct growing_place *place = series->places->pdata[i];
        const struct heap_grower *grower = &place->grower;
        g_autofree char *note = growth_note(place, earlier->len, seconds);
        struct row_figures row = {
            place->holding->holder_node,
            grower->bytes,
            grower->bytes,
            NAN,
            note,
            { cell_whole(grower->gained_bytes),
              cell_whole(place->holding->is_restated ? NAN : grower->items - grower->items_before),
              cell_whole(seconds > 0 ? grower->gained_bytes / seconds : NAN),
              cell_whole(grower->gained_bytes / earlier->len), cell_integer(place->is_steady),
              cell_whole(place->survivors) },
        };
        if (!add_row(heap, sites, place->holding, &row, out))
            break;
    }
    if (series->places->len == 0)
        table_note(out, "Nothing of the program's grows over these %u snapshots.",
                   earlier->len + 1);
    for (guint i = 0; i < earlier->len; i++) {
        if (!heap_check(earlier->pdata[i], error))
            return false;
    }
    return heap_check(heap, error);
}
