#include "analyzer/store/timeline/reader.h"

#include <string.h>

#include "analyzer/model/heap/flat.h"
#include "analyzer/store/shared.h"
#include "analyzer/store/timeline/row_scan.h"
#include "analyzer/store/timeline/tables.h"

struct period period_of_process(struct store *store, int64_t process)
{
    return (struct period){ .store = store,
                            .process = process,
                            .from_ns = INT64_MIN,
                            .to_ns = INT64_MAX,
                            .first_collection = INT64_MIN,
                            .last_collection = INT64_MAX,
                            .whole = true };
}

struct period period_of_collections(const struct period *period, int64_t first, int64_t last)
{
    struct period narrow = *period;
    narrow.first_collection = first;
    narrow.last_collection = last;
    narrow.whole = false;
    return narrow;
}

static bool take_numbers(const void *rows, size_t count, void *context)
{
    struct period *period = context;

    for (const struct collection *gc = rows; count-- > 0; gc++) {
        if (gc->start_ns == UNRECORDED || gc->start_ns < period->from_ns ||
            gc->start_ns > period->to_ns)
            continue;
        if (period->first_collection > period->last_collection)
            period->first_collection = gc->number;
        period->last_collection = gc->number;
    }
    return true;
}

bool period_find_collections(struct period *period, GError **error)
{
    struct row_range all = { period->store, &collection_table, period->process, INT64_MIN,
                             INT64_MAX };

    if (row_range_has_only_packs(&all)) {
        period->first_collection = 1;
        period->last_collection = 0;
        return row_scan(&all, take_numbers, period, error);
    }
    g_autoptr(sqlite3_stmt) query =
        store_prepare(period->store,
                      "SELECT ifnull(min(number), 1), ifnull(max(number), 0) FROM collections"
                      " WHERE process = ?1 AND start_ns BETWEEN ?2 AND ?3",
                      PARAMS(cell_integer(period->process), cell_integer(period->from_ns),
                             cell_integer(period->to_ns)),
                      error);
    bool ok = query;

    if (ok && store_next(period->store, query, &ok, error)) {
        period->first_collection = sqlite3_column_int64(query, 0);
        period->last_collection = sqlite3_column_int64(query, 1);
    }
    return ok;
}

static struct row_range range_of(const struct period *period, const struct row_table *table)
{
    struct row_range range = { period->store, table, period->process, INT64_MIN, INT64_MAX };

    if (table->key == KEY_COLLECTION) {
        range.least_key = period->first_collection;
        range.greatest_key = period->last_collection;
    } else if (table->key == KEY_TIME) {
        range.least_key = period->from_ns;
        range.greatest_key = period->to_ns;
    }
    return range;
}

/* ---- Lists ---- */

/* It begins as each typed list does. */
struct row_list {
    char *rows;
    size_t count, capacity, row_bytes;
};

static bool append_rows(const void *rows, size_t count, void *context)
{
    struct row_list *list = context;

    if (list->count + count > list->capacity) {
        list->capacity = 2 * list->capacity + count;
        list->rows = flat_resize(list->rows, list->capacity, list->row_bytes);
    }
    memcpy(list->rows + list->count * list->row_bytes, rows, count * list->row_bytes);
    list->count += count;
    return true;
}

static void free_list(void *list)
{
    flat_free(((struct row_list *)list)->rows);
    g_free(list);
}

static void *load_list(const void *context, GError **error)
{
    const struct row_range *range = context;
    struct row_list *list = g_new0(struct row_list, 1);

    list->row_bytes = range->table->row_bytes;
    if (!row_scan(range, append_rows, list, error))
        g_clear_pointer(&list, free_list);
    return list;
}

static const void *read_list(const struct period *period, const struct row_table *table,
                             GError **error)
{
    struct row_range range = range_of(period, table);
    struct shared_key key = { { range.process, range.least_key, range.greatest_key,
                                (intptr_t)table } };
    return error && *error ? NULL
                           : store_shared(period->store, load_list, free_list, key, &range, error);
}

static const void *read_last_list(const struct period *period, const struct row_table *table,
                                  GError **error)
{
    struct row_range range = range_of(period, table);
    if ((error && *error) || !row_range_shrink(&range, error))
        return NULL;
    struct period last =
        period_of_collections(period, MAX(range.least_key, range.greatest_key), range.greatest_key);
    return read_list(&last, table, error);
}

// clang-format off
#define DEFINE_READER(function, type) \
    const struct type##_list *function(const struct period *period, GError **error) \
    { \
        return read_list(period, &type##_table, error); \
    }

/* A function may be called only through a pointer of its own type, hence the step between. */
#define DEFINE_VISITOR(function, type) \
    struct function##_call { type##_taker *take; void *context; }; \
    static bool function##_step(const void *rows, size_t count, void *context) \
    { \
        const struct function##_call *call = context; \
        return call->take(rows, count, call->context); \
    } \
    bool function(const struct period *period, type##_taker *take, void *context, GError **error) \
    { \
        struct row_range range = range_of(period, &type##_table); \
        return !(error && *error) && \
               row_scan(&range, function##_step, &(struct function##_call){ take, context }, error); \
    }
// clang-format on
EACH_TIMELINE_READER(DEFINE_READER)
EACH_TIMELINE_VISITOR(DEFINE_VISITOR)

const struct collection_list *read_last_collection(const struct period *period, GError **error)
{
    return read_last_list(period, &collection_table, error);
}

const struct handle_counts_list *read_last_handle_counts(const struct period *period,
                                                         GError **error)
{
    return read_last_list(period, &handle_counts_table, error);
}

const struct free_gaps_list *read_last_free_gaps(const struct period *period, GError **error)
{
    return read_last_list(period, &free_gaps_table, error);
}

/* ---- Counts and single rows ---- */

static bool count_rows(const struct period *period, const struct row_table *table, int64_t *count,
                       GError **error)
{
    struct row_range range = range_of(period, table);
    return !(error && *error) && row_range_count(&range, count, error);
}

bool count_collections(const struct period *period, int64_t *count, GError **error)
{
    return count_rows(period, &collection_table, count, error);
}

bool count_markers(const struct period *period, int64_t *count, GError **error)
{
    return count_rows(period, &marker_table, count, error);
}

bool count_program_spans(const struct period *period, int64_t *count, GError **error)
{
    return count_rows(period, &program_span_table, count, error);
}

static bool copy_first(const struct collection *rows, size_t count G_GNUC_UNUSED, void *collection)
{
    *(struct collection *)collection = rows[0];
    return false;
}

bool read_collection(const struct period *period, int64_t number, struct collection *collection,
                     GError **error)
{
    struct period own = period_of_collections(period, number, number);
    *collection = collection_unrecorded();
    return visit_collections(&own, copy_first, collection, error);
}

bool read_spaces(const struct period *period, struct spaces *spaces, GError **error)
{
    const struct row_list *list = read_list(period, &space_table, error);

    *spaces = (struct spaces){ 0 };
    for (size_t id = 0; list && id < list->count; id++) {
        const struct space *space = (const struct space *)(const void *)list->rows + id;
        if (id == MOST_SPACES || space->id != (int64_t)id || !space->name)
            return FAIL(error, "%s is damaged: its spaces do not add up", period->store->name);
        spaces->each[spaces->count++] = *space;
    }
    return list;
}
