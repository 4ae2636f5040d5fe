#include "analyzer/store/retention.h"

#include "analyzer/store/query.h"
#include "analyzer/store/timeline/expiry.h"

static bool integer_or_zero(struct store *store, const char *sql, struct params params,
                            int64_t *value, GError **error)
{
    *value = 0;
    return store_integer(store, sql, params, value, error);
}

bool retention_latest_ns(struct store *store, int64_t *latest_ns, GError **error)
{
    return integer_or_zero(store, "SELECT max(end_ns) FROM timelines", NO_PARAMS, latest_ns, error);
}

bool retention_has_exit_snapshot(struct store *store, bool *has_one, GError **error)
{
    int64_t found;
    bool ok = integer_or_zero(store, "SELECT 1 FROM snapshots WHERE trigger = 'exit'", NO_PARAMS,
                              &found, error);
    *has_one = found;
    return ok;
}

bool retention_least_missed_snapshot(struct store *store, int64_t process, int64_t *snapshot,
                                     GError **error)
{
    return integer_or_zero(store,
                           "SELECT id FROM snapshots s WHERE " SNAPSHOT_IS_PERIODIC
                           " ORDER BY process != ?1 AND number = (SELECT max(number) FROM snapshots"
                           " WHERE process = s.process), number = 1, id",
                           PARAMS(cell_integer(process)), snapshot, error);
}

bool retention_surplus_snapshot(struct store *store, int64_t process, unsigned recent,
                                int64_t *snapshot, GError **error)
{
    return integer_or_zero(store,
                           "SELECT id FROM snapshots WHERE process = ?1 AND number > 1"
                           " AND " SNAPSHOT_IS_PERIODIC " ORDER BY number DESC LIMIT 1 OFFSET ?2",
                           PARAMS(cell_integer(process), cell_integer(recent)), snapshot, error);
}
