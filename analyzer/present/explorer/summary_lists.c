/* The lists that sum a heap up: types, threads, loaders, waste and growth. */
#include "analyzer/analysis/heap/diff.h"
#include "analyzer/analysis/heap/loaders.h"
#include "analyzer/analysis/heap/pending_tasks.h"
#include "analyzer/analysis/heap/threads.h"
#include "analyzer/analysis/heap/types.h"
#include "analyzer/analysis/heap/waste.h"
#include "analyzer/present/explorer/lists.h"
#include "analyzer/present/explorer/rows.h"

static const struct column type_number = { .name = "number",
                                           .kind = COLUMN_NUMBER,
                                           .data_only = true };

static void add_type_number(void *families, const struct table *from, size_t row,
                            struct cell *cells)
{
    void *family = g_hash_table_lookup(families, table_get(from, row, "name").text);
    cells[from->column_count] = cell_integer(GPOINTER_TO_UINT(family));
}

bool list_types(struct question *question, struct row_source *source, GError **error)
{
    struct heap *heap = question->heap;
    g_autoptr(HeapSelection) selection = NULL;
    g_autoptr(Table) table = table_new(TABLE_UNLIMITED);
    if ((question->terms.selector && !(selection = question_select(question, error))) ||
        !heap_types_table(heap, selection, TYPES_BY_RETAINED, table, error))
        return false;

    g_autoptr(GHashTable) families = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t type = 0; type < heap->type_count; type++)
        g_hash_table_insert(families, (char *)heap->types[type].name,
                            GUINT_TO_POINTER(heap->families[type]));
    source_of_table(source, rows_amended(table, &type_number, 1, add_type_number, families));
    return true;
}

/* The selector is the thread's name or a glob. Stacks are whole only if there is one. */
bool list_threads(struct question *question, struct row_source *source, GError **error)
{
    struct threads_question asked = { .pattern = question->terms.selector,
                                      .thread_limit = TABLE_UNLIMITED,
                                      .is_brief = !question->terms.selector };
    g_autoptr(Table) table = table_new(TABLE_UNLIMITED);
    if (!heap_threads_table(question->heap, &asked, table, error))
        return false;
    source_of_table(source, rows_with_depths(table));
    return true;
}

bool list_pending(struct question *question, struct row_source *source,
                  GError **error G_GNUC_UNUSED)
{
    g_autoptr(GArray) methods = heap_pending_methods(question->heap);
    struct table *table = table_new(TABLE_UNLIMITED);
    heap_pending_methods_table(question->heap, methods, table);
    source_of_table(source, table);
    return true;
}

static bool list_of_loaders(struct heap *heap, bool wants_duplicates, struct row_source *source,
                            GError **error)
{
    g_autoptr(Table) loaders = table_new(TABLE_UNLIMITED);
    g_autoptr(Table) duplicates = table_new(TABLE_UNLIMITED);
    if (!heap_loaders_tables(heap, loaders, duplicates, error))
        return false;
    source_of_table(source,
                    wants_duplicates ? g_steal_pointer(&duplicates) : g_steal_pointer(&loaders));
    return true;
}

bool list_loaders(struct question *question, struct row_source *source, GError **error)
{
    return list_of_loaders(question->heap, false, source, error);
}

bool list_duplicates(struct question *question, struct row_source *source, GError **error)
{
    return list_of_loaders(question->heap, true, source, error);
}

struct waste_reading {
    struct values *values;
    GString *buffer;
};

/* An import keeps no text unless it is asked to, so that of a duplicate is read from the dump. */
static void add_wasted_value(void *state, const struct table *from, size_t row, struct cell *cells)
{
    const struct waste_reading *reading = state;
    struct cell *value = &cells[table_find_column(from, "value")];
    uint64_t id;
    if (value->kind != CELL_NULL || !heap_parse_id(table_get(from, row, "example").text, &id))
        return;
    uint32_t node = heap_find_id(values_heap(reading->values), id);
    *value = value_cell(reading->values, value_of_node(reading->values, node), &EXPLORER_STYLE,
                        reading->buffer);
}

bool list_waste(struct question *question, struct row_source *source, GError **error)
{
    g_autoptr(Table) table = table_new(TABLE_UNLIMITED);
    if (!heap_waste_table(question->heap, true, table, error))
        return false;
    g_autoptr(GString) buffer = g_string_new(NULL);
    struct waste_reading reading = { explored_values(question->snapshot), buffer };
    source_of_table(source, rows_amended(table, NULL, 0, add_wasted_value, &reading));
    return true;
}

/* There may be very many paths, so they are put into words only when they are shown. */
struct growth_list {
    struct heap *before, *after;
    enum diff_key key;
    GArray *rows;              /* of struct heap_growth */
    const uint32_t *positions; /* of the rows that are being made */
};

static void free_growth(void *state)
{
    g_array_unref(((struct growth_list *)state)->rows);
    g_free(state);
}

/* The number is that of the type or route in the later heap, and null if that has none. */
static void add_growth_number(void *state, const struct table *from, size_t row, struct cell *cells)
{
    const struct growth_list *list = state;
    uint32_t after = g_array_index(list->rows, struct heap_growth, list->positions[row]).after;
    if (after != HEAP_NONE)
        cells[from->column_count] =
            cell_integer(list->key == DIFF_BY_TYPE ? list->after->families[after] : after);
}

static struct table *pick_growth(void *state, const uint32_t *positions, size_t count,
                                 GError **error)
{
    struct growth_list *list = state;
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct heap_growth));
    for (size_t i = 0; i < count; i++)
        g_array_append_val(rows, g_array_index(list->rows, struct heap_growth, positions[i]));
    g_autoptr(Table) table = table_new(TABLE_UNLIMITED);
    list->positions = positions;
    return heap_check_pair(list->before, list->after, table, error) &&
                   heap_growth_table(list->before, list->after, list->key, rows, table, error)
               ? rows_amended(table, &type_number, 1, add_growth_number, list)
               : NULL;
}

static bool growth_keys(void *state, const char *column, const uint32_t *positions, size_t count,
                        uint64_t *keys)
{
    static const char *const columns[] = { "count_delta", "bytes_delta", "count", "bytes" };
    const struct growth_list *list = state;
    size_t chosen = 0;
    while (chosen < G_N_ELEMENTS(columns) && !g_str_equal(columns[chosen], column))
        chosen++;
    for (size_t i = 0; chosen < G_N_ELEMENTS(columns) && i < count; i++) {
        const struct heap_growth *row =
            &g_array_index(list->rows, struct heap_growth, positions[i]);
        const uint64_t figures[] = { growth_count(row), growth_bytes(row), row->amount_after.count,
                                     row->amount_after.bytes };
        keys[i] = figures[chosen] ^ UINT64_C(1) << 63; /* so that losses sort below gains */
    }
    return chosen < G_N_ELEMENTS(columns);
}

static void keep_paths_to(struct heap *heap, const struct heap_selection *selection, GArray *rows)
{
    guint kept = 0;
    for (guint i = 0; i < rows->len; i++) {
        struct heap_growth row = g_array_index(rows, struct heap_growth, i);
        if (row.after != HEAP_NONE && selection->has_type[heap_route_type(heap, row.after)])
            g_array_index(rows, struct heap_growth, kept++) = row;
    }
    g_array_set_size(rows, kept);
}

/* With a type, it lists the paths to that type that have changed. */
bool list_growth(struct question *question, struct row_source *source, GError **error)
{
    const struct question_terms *terms = &question->terms;
    if (!question->earlier)
        return FAIL(error, "growth needs an earlier snapshot to compare with");
    struct growth_list list = { .before = question->earlier->heap,
                                .after = question->heap,
                                .key = terms->by_path ? DIFF_BY_PATH : DIFF_BY_TYPE };
    g_autoptr(HeapSelection) selection = NULL;
    if (terms->by_path && (!heap_check_paths_match(list.before, list.after, error) ||
                           ((terms->selector || terms->type != HEAP_NONE) &&
                            !(selection = question_select(question, error)))))
        return false;

    list.rows = heap_growth(list.before, list.after, list.key);
    if (selection)
        keep_paths_to(list.after, selection, list.rows);
    *source = (struct row_source){ .count = list.rows->len,
                                   .state = g_memdup2(&list, sizeof list),
                                   .free_state = free_growth,
                                   .pick = pick_growth,
                                   .keys = growth_keys };
    return true;
}
