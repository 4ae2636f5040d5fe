/* What the timeline plots: the heap's sizes and floor, the process's memory, and the pauses. */
#include "analyzer/analysis/timeline/floor.h"
#include "analyzer/base/order.h"
#include "analyzer/model/timeline/facts.h"
#include "analyzer/present/sections.h"
#include "analyzer/present/thinning.h"
#include "table/format.h"

/* Several for each pixel, which leaves room to zoom. */
#define MOST_PAUSES 12000
#define MOST_SIZES 5000
#define MOST_MEMORY_SAMPLES 3000
#define MOST_FLOOR_MEASURES 1000
#define MOST_MARKERS 1000
#define WIDEST_REASON 40
#define WIDEST_MARKER 100

struct table *section_new_table(const struct column *columns, size_t count)
{
    struct table *table = table_new(TABLE_UNLIMITED);
    table_set_columns(table, columns, count);
    return table;
}

/* The page takes each name from the data, and each colour from a role. */
static void add_spaces(struct page *page, const struct spaces *spaces)
{
    static const struct column columns[] = { { .name = "name", .kind = COLUMN_TEXT },
                                             { .name = "role", .kind = COLUMN_TEXT } };
    g_autoptr(Table) table = section_new_table(columns, G_N_ELEMENTS(columns));

    for (size_t id = 0; id < spaces->count; id++)
        TABLE_ADD(table, cell_text(spaces->each[id].name),
                  cell_text(space_role_names[spaces->each[id].role]));
    page_add_table(page, "spaces", table);
}

const char *section_role_of_group(enum pause_group group)
{
    static const char *const roles[PAUSES_ALL] = { "young", "aging", "old", "concurrent" };
    return roles[group];
}

static bool offer_pauses(const struct pause *pauses, size_t count, void *thinning)
{
    for (const struct pause *pause = pauses; pause < pauses + count; pause++)
        thinning_offer(thinning, pause->start_ns, pause->duration_ns, pause);
    return true;
}

static bool add_pauses(struct page *page, const struct period *period,
                       const struct history *history, GError **error)
{
    static const struct column columns[] = {
        { .name = "start_ms", .kind = COLUMN_MS },   { .name = "pause_ms", .kind = COLUMN_MS },
        { .name = "number", .kind = COLUMN_NUMBER }, { .name = "generation", .kind = COLUMN_TEXT },
        { .name = "role", .kind = COLUMN_TEXT },     { .name = "reason", .kind = COLUMN_TEXT },
        { .name = "name", .kind = COLUMN_TEXT },
    };
    g_autoptr(Table) table = section_new_table(columns, G_N_ELEMENTS(columns));
    g_autoptr(Thinning) thinning = thinning_new(period, MOST_PAUSES, sizeof(struct pause));
    if (!visit_pauses(period, offer_pauses, thinning, error))
        return false;

    GPtrArray *chosen = thinning_finish(thinning, "pauses, the longest", table);
    for (guint i = 0; i < chosen->len; i++) {
        const struct pause *pause = chosen->pdata[i];
        const struct collection *gc = history_find_any(history, pause->collection);
        bool is_for_snapshot = pause_is_for_snapshot(pause);
        const char *reason = gc && gc->reason && !is_for_snapshot ? gc->reason : pause->reason;
        g_autofree char *shown = reason ? format_visible(reason, WIDEST_REASON) : NULL;
        TABLE_ADD(
            table, cell_of_time(pause->start_ns), cell_of_time(pause->duration_ns),
            cell_if_recorded(gc ? gc->number : UNRECORDED),
            cell_text(is_for_snapshot ? "for a snapshot"
                      : gc            ? history_group_name(history, history_group(gc))
                                      : NULL),
            cell_text(gc && !is_for_snapshot ? section_role_of_group(history_group(gc)) : NULL),
            cell_text(shown), cell_text(pause->name));
    }
    page_add_table(page, "pauses", table);
    return true;
}

struct sized_collection {
    const struct collection *collection;
    struct cell before[MOST_SPACES], after[MOST_SPACES];
};

struct sized_collections {
    struct sized_collection *next, *end; /* in order of number */
};

static bool find_sizes(const struct space_sizes *rows, size_t count, void *context)
{
    struct sized_collections *sizing = context;

    for (const struct space_sizes *row = rows; row < rows + count; row++) {
        while (sizing->next < sizing->end && sizing->next->collection->number < row->collection)
            sizing->next++;
        if (sizing->next == sizing->end)
            return false;
        if (sizing->next->collection->number == row->collection &&
            (uint64_t)row->space < MOST_SPACES) {
            sizing->next->before[row->space] = cell_if_recorded(row->before_bytes);
            sizing->next->after[row->space] = cell_if_recorded(row->after_bytes);
        }
    }
    return true;
}

static int64_t end_of(const struct collection *collection)
{
    return collection->end_ns == UNRECORDED ? collection->start_ns : collection->end_ns;
}

static int by_number(const void *first, const void *second)
{
    const struct sized_collection *a = first, *b = second;
    return COMPARE_ASCENDING(a->collection->number, b->collection->number);
}

static int by_end(const void *first, const void *second)
{
    const struct sized_collection *a = first, *b = second;
    return COMPARE_ASCENDING(end_of(a->collection), end_of(b->collection));
}

/* A space's columns are named after its id, as "2_before". */
static void fill_sizes(struct table *table, const GArray *sized, size_t space_count)
{
    enum { FIXED = 6, MOST_COLUMNS = FIXED + 2 * MOST_SPACES };
    char names[MOST_COLUMNS][16];
    size_t count = FIXED + 2 * space_count;
    struct column columns[MOST_COLUMNS] = {
        { .name = "number", .kind = COLUMN_NUMBER },
        { .name = "start_ms", .kind = COLUMN_MS },
        { .name = "end_ms", .kind = COLUMN_MS },
        { .name = "committed_bytes", .kind = COLUMN_BYTES },
        { .name = "heap_before", .kind = COLUMN_BYTES },
        { .name = "heap_after", .kind = COLUMN_BYTES },
    };
    for (size_t i = FIXED; i < count; i++) {
        g_snprintf(names[i], sizeof names[i], "%zu_%s", (i - FIXED) / 2,
                   (i - FIXED) % 2 ? "after" : "before");
        columns[i] = (struct column){ .name = names[i], .kind = COLUMN_BYTES };
    }
    table_set_columns(table, columns, count);

    for (guint i = 0; i < sized->len; i++) {
        const struct sized_collection *row = &g_array_index(sized, struct sized_collection, i);
        const struct collection *gc = row->collection;
        struct cell cells[MOST_COLUMNS] = {
            cell_integer(gc->number),           cell_of_time(gc->start_ns),
            cell_of_time(end_of(gc)),           cell_if_recorded(gc->committed_bytes),
            cell_if_recorded(gc->before_bytes), cell_if_recorded(gc->after_bytes),
        };
        for (size_t id = 0; id < space_count; id++) {
            cells[FIXED + 2 * id] = row->before[id];
            cells[FIXED + 2 * id + 1] = row->after[id];
        }
        table_add_row(table, 0, cells, count);
    }
}

static bool add_sizes(struct page *page, const struct period *period, const struct history *history,
                      GError **error)
{
    g_autoptr(Table) table = table_new(TABLE_UNLIMITED);
    g_autoptr(Thinning) thinning = thinning_new(period, MOST_SIZES, sizeof(void *));
    g_autoptr(GArray) sized = g_array_sized_new(false, false, sizeof(struct sized_collection), 1);

    EACH_COLLECTION (history, gc) {
        if (gc->after_bytes != UNRECORDED)
            thinning_offer(thinning, gc->start_ns,
                           gc->before_bytes == UNRECORDED ? gc->after_bytes : gc->before_bytes,
                           &gc);
    }
    GPtrArray *chosen =
        thinning_finish(thinning, "collections, the one with the largest heap", table);
    for (guint i = 0; i < chosen->len; i++) {
        struct sized_collection row = { .collection =
                                            *(const struct collection **)chosen->pdata[i] };
        g_array_append_val(sized, row);
    }
    g_array_sort(sized, by_number);
    struct sized_collection *first = (void *)sized->data;
    if (!visit_space_sizes(period, find_sizes,
                           &(struct sized_collections){ first, first + sized->len }, error))
        return false;
    g_array_sort(sized, by_end);
    fill_sizes(table, sized, history->spaces.count);
    page_add_table(page, "sizes", table);
    return true;
}

static void add_floor(struct page *page, const struct period *period, const struct history *history)
{
    static const struct column columns[] = { { .name = "time_ms", .kind = COLUMN_MS },
                                             { .name = "bytes", .kind = COLUMN_BYTES },
                                             { .name = "is_certain", .kind = COLUMN_FLAG } };
    g_autoptr(Table) table = section_new_table(columns, G_N_ELEMENTS(columns));
    g_autoptr(GArray) measures = floor_of_period(period, history);
    g_autoptr(Thinning) thinning =
        thinning_new(period, MOST_FLOOR_MEASURES, sizeof(struct floor_measure));

    for (guint i = 0; i < measures->len; i++) {
        const struct floor_measure *measure = &g_array_index(measures, struct floor_measure, i);
        thinning_offer(thinning, measure->at->start_ns, -(int64_t)measure->bytes, measure);
    }
    GPtrArray *chosen = thinning_finish(thinning, "measures of the floor, the lowest", table);
    for (guint i = 0; i < chosen->len; i++) {
        const struct floor_measure *measure = chosen->pdata[i];
        TABLE_ADD(table, cell_of_time(end_of(measure->at)), cell_whole(measure->bytes),
                  cell_integer(measure->is_certain));
    }
    page_add_table(page, "floor", table);
}

static bool add_memory(struct page *page, const struct period *period, GError **error)
{
    static const struct column columns[] = { { .name = "time_ms", .kind = COLUMN_MS },
                                             { .name = "resident_bytes", .kind = COLUMN_BYTES },
                                             { .name = "limit_bytes", .kind = COLUMN_BYTES } };
    g_autoptr(Table) table = section_new_table(columns, G_N_ELEMENTS(columns));
    g_autoptr(Thinning) thinning =
        thinning_new(period, MOST_MEMORY_SAMPLES, sizeof(struct memory_sample));
    const struct memory_sample_list *samples = read_memory_samples(period, error);

    for (EACH_ROW(sample, samples))
        thinning_offer(thinning, sample->time_ns, sample->resident_bytes, sample);
    GPtrArray *chosen = thinning_finish(thinning, "samples of resident memory, the largest", table);
    for (guint i = 0; i < chosen->len; i++) {
        const struct memory_sample *sample = chosen->pdata[i];
        TABLE_ADD(table, cell_of_time(sample->time_ns), cell_if_recorded(sample->resident_bytes),
                  cell_if_recorded(sample->limit_bytes));
    }
    page_add_table(page, "memory", table);
    return samples;
}

static bool offer_markers(const struct marker *markers, size_t count, void *thinning)
{
    for (const struct marker *marker = markers; marker < markers + count; marker++)
        thinning_offer(thinning, marker->time_ns, 0, marker);
    return true;
}

static bool add_markers(struct page *page, const struct period *period, GError **error)
{
    static const struct column columns[] = { { .name = "start_ms", .kind = COLUMN_MS },
                                             { .name = "name", .kind = COLUMN_TEXT } };
    g_autoptr(Table) table = section_new_table(columns, G_N_ELEMENTS(columns));
    g_autoptr(Thinning) thinning = thinning_new(period, MOST_MARKERS, sizeof(struct marker));
    if (!visit_markers(period, offer_markers, thinning, error))
        return false;

    GPtrArray *chosen = thinning_finish(thinning, "markers, the first", table);
    for (guint i = 0; i < chosen->len; i++) {
        const struct marker *marker = chosen->pdata[i];
        g_autofree char *name = format_visible(marker->name ? marker->name : "", WIDEST_MARKER);
        TABLE_ADD(table, cell_of_time(marker->time_ns), cell_text(name));
    }
    page_add_table(page, "markers", table);
    return true;
}

bool section_add_timeline(struct page *page, const struct period *period, GError **error)
{
    static const struct column columns[] = {
        { .name = "from_ms", .kind = COLUMN_MS },
        { .name = "to_ms", .kind = COLUMN_MS },
        { .name = "limit_bytes", .kind = COLUMN_BYTES },
        { .name = "is_untimed", .kind = COLUMN_FLAG },
        { .name = "lacks_pauses", .kind = COLUMN_FLAG },
    };
    g_autoptr(Table) extent = section_new_table(columns, G_N_ELEMENTS(columns));
    const struct history *history = history_of(period, error);
    if (!history)
        return false;

    TABLE_ADD(extent, cell_from_ns(period->from_ns), cell_from_ns(period->to_ns),
              cell_if_recorded(period_fact(period, FACT_HEAP_LIMIT)),
              cell_integer(period_fact(period, FACT_UNTIMED) > 0),
              cell_integer(period_fact(period, FACT_PAUSES_UNTOLD) > 0));
    page_add_table(page, "extent", extent);
    add_spaces(page, &history->spaces);
    add_floor(page, period, history);
    section_add_distribution(page, history);
    return add_pauses(page, period, history, error) && add_sizes(page, period, history, error) &&
           add_memory(page, period, error) && add_markers(page, period, error) &&
           section_add_lanes(page, period, history, error);
}
