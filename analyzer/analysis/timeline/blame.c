#include "analyzer/analysis/timeline/blame.h"

#define FILL(sql) period_fill(period, columns, G_N_ELEMENTS(columns), sql, out, error)

// clang-format off
bool blame_reasons_table(const struct period *period, struct table *out, GError **error)
{
    static const struct column columns[] = {
        { .name = "reason", .kind = COLUMN_TEXT },
        { .name = "collections", .kind = COLUMN_COUNT },
        { .name = "full_collections", .kind = COLUMN_COUNT, .heading = "of gen2" },
        { .name = "pause_ms", .kind = COLUMN_MS, .heading = "paused" },
        { .name = "share", .kind = COLUMN_SHARE },
    };
    return FILL("SELECT reason, count(*), sum(generation = 2), sum(pause_ns) / 1e6 AS ms,"
                " sum(pause_ns) / total(sum(pause_ns)) OVER ()"
                " FROM collections WHERE" OF_COLLECTION("number") "AND NOT " IS_FOR_SNAPSHOT
                " GROUP BY reason ORDER BY ms DESC");
}

bool blame_phases_table(const struct period *period, struct table *out, GError **error)
{
    static const struct column columns[] = {
        { .name = "phase", .kind = COLUMN_TEXT },
        { .name = "total_ms", .kind = COLUMN_MS, .heading = "time" },
        { .name = "share", .kind = COLUMN_SHARE, .heading = "of pauses" },
        { .name = "max_ms", .kind = COLUMN_MS, .heading = "longest" },
        { .name = "bytes", .kind = COLUMN_BYTES, .heading = "found or moved" },
    };
    return FILL(
        "WITH stopped AS (SELECT total(pause_ns) AS ns, sum(suspend_ns) AS waited,"
        "  max(suspend_ns) AS longest FROM collections WHERE" OF_COLLECTION("number")
        "  AND NOT " IS_FOR_SNAPSHOT "),"
        " named AS (SELECT phase, sum(duration_ns) AS ns, max(duration_ns) AS longest,"
        "  sum(bytes) AS bytes, phase = 'background-mark' AS concurrent FROM phases"
        "  WHERE" OF_COLLECTION("collection") "AND collection NOT IN " FOR_SNAPSHOTS " GROUP BY phase"
        "  UNION ALL SELECT 'suspension', waited, longest, 0, 0 FROM stopped WHERE waited NOT NULL),"
        " parts AS (SELECT * FROM named UNION ALL SELECT 'the rest',"
        "  ns - (SELECT total(ns) FROM named WHERE NOT concurrent), NULL, 0, 0 FROM stopped"
        "  WHERE EXISTS (SELECT 1 FROM named))"
        " SELECT phase, ns / 1e6, iif(concurrent, NULL, ns / (SELECT ns FROM stopped)),"
        " longest / 1e6, bytes FROM parts WHERE ns > 0 ORDER BY concurrent, ns DESC");
}

bool blame_fields_table(const struct period *period, struct table *out, GError **error)
{
    static const struct column columns[] = {
        { .name = "name", .kind = COLUMN_TEXT, .heading = "field" },
        { .name = "slots", .kind = COLUMN_COUNT },
        { .name = "share", .kind = COLUMN_SHARE },
        { .name = "collections", .kind = COLUMN_COUNT },
    };
    return FILL("SELECT " TYPE_NAME("b.type") " || CASE WHEN field IS NULL THEN ''"
                "  WHEN field <> '[]' THEN '.' || field"
                "  WHEN " TYPE_NAME("b.type") " LIKE '%]' THEN '' ELSE field END,"
                " sum(slots), sum(slots) / total(sum(slots)) OVER (), count(*)"
                " FROM card_blame b WHERE" OF_COLLECTION("collection")
                "GROUP BY type, field ORDER BY 2 DESC");
}

bool blame_pins_table(const struct period *period, struct table *out, GError **error)
{
    static const struct column columns[] = {
        { .name = "site", .kind = COLUMN_TEXT, .heading = "pinned at" },
        { .name = "type", .kind = COLUMN_TEXT },
        { .name = "stranded_bytes", .kind = COLUMN_BYTES },
        { .name = "count", .kind = COLUMN_COUNT, .heading = "pins" },
        { .name = "bytes", .kind = COLUMN_BYTES },
        { .name = "oldest_collections", .kind = COLUMN_COUNT, .heading = "collections held" },
    };
    return FILL("SELECT site, " TYPE_NAME("b.type") ", max(stranded), max(count), max(bytes),"
                " max(oldest) FROM (SELECT stack_site(?1, stack) AS site, type,"
                "  sum(stranded_bytes) AS stranded, sum(count) AS count, sum(bytes) AS bytes,"
                "  max(oldest_collections) AS oldest FROM pin_blame"
                "  WHERE" OF_COLLECTION("collection") "GROUP BY collection, site, type) b"
                " GROUP BY site, type ORDER BY 3 DESC, 4 DESC");
}

bool blame_threads_table(const struct period *period, struct table *out, GError **error)
{
    static const struct column columns[] = {
        { .name = "thread", .kind = COLUMN_NUMBER },
        { .name = "count", .kind = COLUMN_COUNT, .heading = "times last" },
        { .name = "total_ms", .kind = COLUMN_MS, .heading = "waited for" },
        { .name = "max_ms", .kind = COLUMN_MS, .heading = "longest" },
    };
    return FILL("SELECT last_thread, count(*), sum(suspend_ns) / 1e6, max(suspend_ns) / 1e6"
                " FROM pauses WHERE" AT_TIME("start_ns") "AND last_thread NOT NULL"
                " AND reason IS NOT '" PAUSE_FOR_SNAPSHOT "' GROUP BY last_thread ORDER BY 3 DESC");
}

bool blame_callers_table(const struct period *period, struct table *out, GError **error)
{
    static const struct column columns[] = {
        { .name = "site", .kind = COLUMN_TEXT, .heading = "asked for at" },
        { .name = "collections", .kind = COLUMN_COUNT },
        { .name = "pause_ms", .kind = COLUMN_MS, .heading = "paused" },
        { .name = "stack", .kind = COLUMN_TEXT, .data_only = true },
    };
    return FILL("SELECT stack_site(?1, stack), count(*), sum(pause_ns) / 1e6,"
                " stack_text(?1, min(stack)) FROM collections WHERE" OF_COLLECTION("number")
                "AND " SQL_IS_INDUCED " AND NOT " IS_FOR_SNAPSHOT " GROUP BY 1 ORDER BY 3 DESC");
}

bool blame_finalizers_table(const struct period *period, struct table *out, GError **error)
{
    static const struct column columns[] = {
        { .name = "type", .kind = COLUMN_TEXT },
        { .name = "queued", .kind = COLUMN_COUNT },
        { .name = "run", .kind = COLUMN_COUNT },
        { .name = "suppressed", .kind = COLUMN_COUNT },
        { .name = "reregistered", .kind = COLUMN_COUNT },
        { .name = "total_ms", .kind = COLUMN_MS, .heading = "time" },
        { .name = "max_ms", .kind = COLUMN_MS, .heading = "longest" },
    };
    if (!period->whole)
        table_note(out, "These are totals of the whole recording.");
    return FILL("SELECT " TYPE_NAME("f.type") ", queued, run, suppressed, reregistered,"
                " run_ns / 1e6, longest_ns / 1e6 FROM finalizers f WHERE process = ?1"
                " ORDER BY run DESC, queued DESC, suppressed DESC");
}
// clang-format on
