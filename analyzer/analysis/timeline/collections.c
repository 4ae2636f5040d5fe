#include "analyzer/analysis/timeline/collections.h"

#include "analyzer/analysis/timeline/sentences.h"

// clang-format off
#define KERNEL_COSTS \
    "(SELECT collection, sum(cpu_ns) / 1e6 AS cpu_ms, sum(runqueue_ns) / 1e6 AS runqueue_ms," \
    " sum(blocked_ns) / 1e6 AS blocked_ms, sum(page_faults) AS page_faults" \
    " FROM kernel_pauses WHERE" OF_COLLECTION("collection") "GROUP BY collection) k"
#define COLLECTION_ROWS \
    "SELECT number, generation, " TOLD_REASON ", kind, start_ns / 1e6," \
    " pause_ns / 1e6, suspend_ns / 1e6," \
    " (end_ns - start_ns) / 1e6, before_bytes, after_bytes, promoted_bytes, committed_bytes," \
    " compacted > 0, pinned_objects, finalizers_queued, cpu_ms, runqueue_ms, blocked_ms," \
    " page_faults FROM collections LEFT JOIN " KERNEL_COSTS " ON collection = number WHERE" OF_COLLECTION("number")
// clang-format on

bool collections_table(const struct period *period, enum collection_order order, struct table *out,
                       GError **error)
{
    static const struct column columns[] = {
        { .name = "number", .kind = COLUMN_NUMBER },
        { .name = "generation", .kind = COLUMN_NUMBER, .heading = "gen" },
        { .name = "reason", .kind = COLUMN_TEXT },
        { .name = "kind", .kind = COLUMN_TEXT },
        { .name = "start_ms", .kind = COLUMN_TIME_MS },
        { .name = "pause_ms", .kind = COLUMN_MS },
        { .name = "suspend_ms", .kind = COLUMN_MS, .data_only = true },
        { .name = "duration_ms", .kind = COLUMN_MS, .data_only = true },
        { .name = "before_bytes", .kind = COLUMN_BYTES },
        { .name = "after_bytes", .kind = COLUMN_BYTES },
        { .name = "promoted_bytes", .kind = COLUMN_BYTES },
        { .name = "committed_bytes", .kind = COLUMN_BYTES, .data_only = true },
        { .name = "compacted", .kind = COLUMN_FLAG, .data_only = true },
        { .name = "pinned_objects", .kind = COLUMN_COUNT, .data_only = true },
        { .name = "finalizers_queued", .kind = COLUMN_COUNT, .data_only = true },
        { .name = "cpu_ms", .kind = COLUMN_MS },
        { .name = "runqueue_ms", .kind = COLUMN_MS },
        { .name = "blocked_ms", .kind = COLUMN_MS, .data_only = true },
        { .name = "page_faults", .kind = COLUMN_COUNT, .heading = "faults" },
    };
    int64_t count = 0;

    if (!store_integer(period->store,
                       "SELECT count(*) FROM collections WHERE" OF_COLLECTION("number"),
                       PERIOD_PARAMS(period), &count, error))
        return false;
    table_set_total(out, (uint64_t)count);
    if (count == 0)
        table_note(out, "There was no collection.");
    /* With a limit, SQLite keeps only the best rows as it sorts. One more shows that there are
     * more. */
    g_autofree char *sql =
        g_strdup_printf(COLLECTION_ROWS "ORDER BY %snumber LIMIT %" G_GINT64_FORMAT,
                        order == COLLECTIONS_BY_PAUSE ? "pause_ns DESC, " : "",
                        out->limit < (uint64_t)count ? (int64_t)out->limit + 1 : -1);
    return period_fill(period, columns, G_N_ELEMENTS(columns), sql, out, error);
}

bool collections_narrow(struct period *period, int64_t number, GError **error)
{
    g_autoptr(Table) found = table_new(1);
    struct params params = PARAMS(cell_integer(period->process), cell_integer(number));

    if (!store_fill_table(period->store,
                          "SELECT min(number) AS first, max(number) AS last,"
                          " max(iif(number = ?2, start_ns, NULL)) AS start,"
                          " max(iif(number = ?2, ifnull(end_ns, start_ns), NULL)) AS end"
                          " FROM collections WHERE process = ?1",
                          params, found, error))
        return false;
    if (table_get(found, 0, "first").kind == CELL_NULL)
        return FAIL(error, "%s has no collection at all", period->store->name);
    if (table_get(found, 0, "start").kind == CELL_NULL)
        return FAIL(error, "%s has no collection %" G_GINT64_FORMAT "; they run from %.0f to %.0f",
                    period->store->name, number, cell_number(table_get(found, 0, "first")),
                    cell_number(table_get(found, 0, "last")));
    period->first_collection = period->last_collection = number;
    period->from_ns = table_get(found, 0, "start").integer;
    period->to_ns = table_get(found, 0, "end").integer;
    period->whole = false;
    return true;
}

// clang-format off
static const char story_sql[] =
    "SELECT c.*, stack_text(?1, stack) AS caller, pause_ns / 1e6 AS pause_ms,"
    " suspend_ns / 1e6 AS suspend_ms,"
    " iif(kind = 'background', (end_ns - start_ns) / 1e6, NULL) AS background_ms,"
    " iif(end_ns IS NULL, 1, NULL) AS unfinished,"
    " 1 + (SELECT count(*) FROM collections o WHERE o.process = ?1 AND o.pause_ns > c.pause_ns)"
    "  AS rank, (SELECT count(*) FROM collections WHERE process = ?1) AS total,"
    " (SELECT (c.start_ns - o.start_ns) / 1e6 FROM collections o"
    "  WHERE o.process = ?1 AND o.number = ?4 - 1) AS since_ms,"
    " (SELECT c.allocated_bytes - o.allocated_bytes FROM collections o"
    "  WHERE o.process = ?1 AND o.number = ?4 - 1) AS since_bytes,"
    " (SELECT last_thread FROM pauses WHERE process = ?1 AND collection = ?4"
    "  ORDER BY suspend_ns DESC) AS last_thread,"
    " (SELECT group_concat(name, ', ') FROM (SELECT DISTINCT name FROM spans WHERE process = ?1"
    "  AND start_ns <= ?2 AND ifnull(end_ns, ?2) >= ?2 LIMIT 8)) AS spans,"
    " (SELECT name FROM markers WHERE process = ?1 AND time_ns <= ?2 ORDER BY time_ns DESC)"
    "  AS marker,"
    " CASE compacted WHEN 1 THEN 'gen' || generation WHEN 2 THEN 'the large object heap'"
    "  WHEN 3 THEN 'gen2 and the large object heap' END AS compacted_what,"
    " nullif(card_slots, 0) AS cards, nullif(pinned_objects, 0) AS pins,"
    " nullif(finalizers_queued, 0) AS queued, h.strong, h.pinned, h.weak + h.weak_long AS weak,"
    " h.dependent, h.cleared, k.cpu_ms, k.runqueue_ms, k.blocked_ms, k.page_faults"
    " FROM collections c LEFT JOIN " KERNEL_COSTS " ON k.collection = ?4"
    " LEFT JOIN handles h ON h.process = ?1 AND h.collection = ?4"
    " WHERE c.process = ?1 AND c.number = ?4";

static const char *const story[] = {
    "It came {since_ms} after the one before[, in which time {since_bytes} were allocated].",
    "It was asked for at {caller}.",
    "It stopped the program for {pause_ms}, which ranks {rank} of {total}.",
    "The kernel saw {cpu_ms} on a CPU, {runqueue_ms} waiting for one and {blocked_ms} blocked.",
    "Page faults: {page_faults}.",
    "Waiting for threads to stop took {suspend_ms}[; thread {#last_thread} was the last].",
    "It ran beside the program for {background_ms}.",
    "{?unfinished}The recording ends before it does.",
    "It began inside: {spans}.",
    "The last marker before it was {marker}.",
    "It visited {cards} fields of old objects, of which {useful_card_slots} pointed to young ones.",
    "It compacted {compacted_what}[, moving {moved_bytes}].",
    "Objects pinned: {pins}.",
    "Finalizers queued: {queued}[, with {finalizers_pending} waiting].",
    "Handles: {strong} strong, {pinned} pinned, {weak} weak, {dependent} dependent; {cleared} cleared.",
};
// clang-format on

bool collections_tell(const struct period *period, struct table *out, GError **error)
{
    g_autoptr(Table) facts = table_new(1);
    if (!period_fill(period, NULL, 0, story_sql, facts, error))
        return false;

    for (size_t i = 0; facts->row_count && i < G_N_ELEMENTS(story); i++) {
        g_autofree char *sentence = sentence_from(story[i], facts);
        if (sentence)
            table_note(out, "%s", sentence);
    }
    return true;
}

bool collections_sizes_table(const struct period *period, struct table *out, GError **error)
{
    static const struct column columns[] = {
        { .name = "generation", .kind = COLUMN_TEXT },
        { .name = "before_bytes", .kind = COLUMN_BYTES },
        { .name = "after_bytes", .kind = COLUMN_BYTES },
        { .name = "promoted_bytes", .kind = COLUMN_BYTES, .heading = "survived" },
        { .name = "free_bytes", .kind = COLUMN_BYTES },
        { .name = "budget_bytes", .kind = COLUMN_BYTES },
    };
    return period_fill(
        period, columns, G_N_ELEMENTS(columns),
        "SELECT CASE generation WHEN 3 THEN 'loh' WHEN 4 THEN 'poh'"
        " ELSE 'gen' || generation END, before_bytes, after_bytes, promoted_bytes,"
        " free_bytes, budget_bytes FROM generations"
        " WHERE" OF_COLLECTION("collection") "ORDER BY collection, generations.generation",
        out, error);
}
