#include "analyzer/analysis/timeline/segments.h"

const struct segment_change_list *segments_until_end(const struct period *period, GError **error)
{
    struct period from_start = *period;
    from_start.from_ns = INT64_MIN;
    return read_segment_changes(&from_start, error);
}

double segments_commit_of(const struct segment_change *change)
{
    return g_strcmp0(change->action, "commit") == 0     ? figure_of(change->bytes)
           : g_strcmp0(change->action, "decommit") == 0 ? -figure_of(change->bytes)
                                                        : NAN;
}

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
    const struct segment_change_list *changes = segments_until_end(period, error);
    struct sums commits = { 0 }; /* not every runtime tells of them */
    uint64_t count = 0;
    bool wants_more = true;

    table_set_columns(out, columns, G_N_ELEMENTS(columns));
    for (EACH_ROW(change, changes)) {
        sums_add(&commits, segments_commit_of(change));
        if (change->time_ns < period->from_ns)
            continue;
        count++;
        wants_more =
            wants_more &&
            TABLE_ADD(out, cell_from_ns(change->time_ns), cell_text(change->action),
                      cell_text(change->space),
                      change->address ? cell_integer((int64_t)change->address) : cell_null(),
                      cell_if_recorded(change->bytes), cell_whole(sums_total(commits)));
    }
    table_set_total(out, count);
    return changes;
}
