#include "analyzer/analysis/timeline/segments.h"

bool segments_table(const struct period *period, struct table *out, GError **error)
{
    static const struct column columns[] = {
        { .name = "time_ms", .kind = COLUMN_TIME_MS },
        { .name = "action", .kind = COLUMN_TEXT },
        { .name = "space", .kind = COLUMN_TEXT },
        { .name = "address", .kind = COLUMN_ID },
        { .name = "bytes", .kind = COLUMN_BYTES },
        { .name = "committed_bytes", .kind = COLUMN_BYTES },
    };
    int64_t count = 0;

    if (!store_integer(period->store, "SELECT count(*) FROM segments WHERE" AT_TIME("time_ns"),
                       PERIOD_PARAMS(period), &count, error))
        return false;
    table_set_total(out, (uint64_t)count);
    return period_fill(period, columns, G_N_ELEMENTS(columns),
                       "SELECT time_ns / 1e6, action, space, address, bytes, committed FROM"
                       " (SELECT *, " SEGMENTS_COMMITTED " AS committed FROM segments"
                       "  WHERE process = ?1) WHERE time_ns BETWEEN ?2 AND ?3",
                       out, error);
}
