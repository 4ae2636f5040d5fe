#include "analyzer/analysis/timeline/period.h"

#include <string.h>

#include "analyzer/store/query.h"

static bool pick_process(const struct scope *scope, const char *capability, struct table *notes,
                         int64_t *process, GError **error)
{
    enum need need = strcmp(capability, CAPABILITY_ALLOCATIONS) == 0 ? NEED_ALLOCATIONS
                     : strcmp(capability, CAPABILITY_SEGMENTS) == 0  ? NEED_DETAILS
                                                                     : NEED_COLLECTIONS;
    const char *missing = need == NEED_DETAILS ? "segment events" : capability;
    return scope_pick_recorded(scope, capability, missing, need, notes, process, error);
}

bool period_read_pair(const struct period *period, const char *sql, int64_t *first, int64_t *second,
                      GError **error)
{
    g_autoptr(sqlite3_stmt) query = store_prepare(period->store, sql, PERIOD_PARAMS(period), error);
    bool ok = query;

    if (ok && store_next(period->store, query, &ok, error)) {
        *first = sqlite3_column_int64(query, 0);
        *second = sqlite3_column_int64(query, 1);
    }
    return ok;
}

bool period_open(const struct scope *scope, const char *capability, struct table *notes,
                 struct period *period, GError **error)
{
    int64_t start_ns = 0, end_ns = 0;

    *period = (struct period){ .store = scope->store, .last_collection = INT64_MAX };
    if (!pick_process(scope, capability, notes, &period->process, error) ||
        !period_read_pair(period, "SELECT start_ns, end_ns FROM timelines WHERE process = ?1",
                          &start_ns, &end_ns, error))
        return false;
    if (end_ns < MAX(start_ns, 0) || end_ns > INT64_MAX / 2)
        return FAIL(error, "%s is damaged: its timeline ends at an impossible time",
                    scope->store->name);
    int64_t kept_from_ns = period_fact(period, FACT_KEPT_FROM);
    start_ns = MAX(start_ns, kept_from_ns);
    period->from_ns = MAX(scope->from_ns, start_ns);
    period->to_ns = MIN(scope->to_ns, end_ns);
    period->whole =
        kept_from_ns == UNRECORDED && scope->from_ns <= start_ns && scope->to_ns >= end_ns;
    if (period->whole)
        return true;
    if (period->from_ns > period->to_ns)
        return FAIL(error, "%s covers only %.3f s to %.3f s", scope->store->name,
                    (double)start_ns / 1e9, (double)end_ns / 1e9);
    return period_read_pair(period,
                            "SELECT ifnull(min(number), 1), ifnull(max(number), 0) FROM collections"
                            " WHERE" AT_TIME("start_ns"),
                            &period->first_collection, &period->last_collection, error);
}

bool period_has(const struct period *period, const char *capability)
{
    return catalog_has_capability(period->store, period->process, capability);
}

int64_t period_fact(const struct period *period, const char *name)
{
    int64_t value = UNRECORDED;
    store_integer(period->store, "SELECT value FROM facts WHERE process = ?1 AND name = ?2",
                  PARAMS(cell_integer(period->process), cell_text(name)), &value, NULL);
    return value;
}

bool period_fill(const struct period *period, const struct column *columns, size_t count,
                 const char *sql, struct table *out, GError **error)
{
    if (columns)
        table_set_columns(out, columns, count);
    return store_fill_table(period->store, sql, PERIOD_PARAMS(period), out, error);
}

GHashTable *period_type_names(const struct period *period, GError **error)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(sqlite3_stmt) query = store_prepare(
        period->store, "SELECT id, name FROM timeline_types WHERE process = ?1 AND name NOT NULL",
        PERIOD_PARAMS(period), error);
    bool ok = query;

    while (ok && store_next(period->store, query, &ok, error))
        g_hash_table_insert(names, GUINT_TO_POINTER((uint32_t)sqlite3_column_int64(query, 0)),
                            g_strdup((const char *)sqlite3_column_text(query, 1)));
    return ok ? g_steal_pointer(&names) : NULL;
}

const void *period_shared(const struct period *period, shared_maker *read, GDestroyNotify destroy,
                          GError **error)
{
    struct shared_key key = { { period->process, period->from_ns, period->to_ns,
                                period->first_collection, period->last_collection } };
    return store_shared(period->store, read, destroy, key, period, error);
}
