#include "analyzer/store/timeline/expiry.h"

#include "analyzer/store/heap/heap.h"
#include "analyzer/store/query.h"
#include "analyzer/store/timeline/columns.h"

#define EXPIRING_CHUNKS "('allocation_rows', 'fates', 'event_rows')"
#define ENDLESS "9223372036854775807"

/* Rows are added in about the order of their time, so the search ends at the first that stays. */
#define FIRST_THAT(table, stays) \
    "ifnull((SELECT rowid FROM " table " t WHERE " stays " ORDER BY rowid LIMIT 1), " ENDLESS ")"
#define UNTIL(table, stays) "DELETE FROM " table " WHERE rowid < " FIRST_THAT(table, stays)
#define BY_TIME(table) UNTIL(table, "time_ns >= ?1")
#define PACKED_BY_TIME "('pauses', 'safepoints')"
#define FIRST_COLLECTION(process) \
    "(SELECT min(number) FROM collections WHERE process = " process ")"
#define BY_COLLECTION(table) UNTIL(table, "collection >= " FIRST_COLLECTION("t.process"))
#define WITH_COLLECTION(table) \
    "DELETE FROM " table       \
    " WHERE process = ?2 AND collection < ifnull(" FIRST_COLLECTION("?2") ", " ENDLESS ")"

// clang-format off
/* ?1 is the time, and ?2 the process. */
static const char *const for_each_process[] = {
    ("DELETE FROM collections WHERE process = ?2 AND number < ifnull((SELECT number"
     " FROM collections WHERE process = ?2 AND start_ns >= ?1 ORDER BY number LIMIT 1), " ENDLESS ")"),
    WITH_COLLECTION("generations"),
    WITH_COLLECTION("phases"),
    WITH_COLLECTION("handles"),
    "DELETE FROM pauses WHERE process = ?2 AND start_ns < ?1",
    ("DELETE FROM packs WHERE process = ?2 AND name IN " PACKED_BY_TIME " AND first_key < ?1"),
    ("DELETE FROM packs WHERE process = ?2 AND name NOT IN " PACKED_BY_TIME
     " AND first_key < ifnull(" FIRST_COLLECTION("?2") ", " ENDLESS ")"),
    "DELETE FROM kernel_pauses WHERE process = ?2 AND start_ns < ?1",
    ("WITH kept AS MATERIALIZED (SELECT column1 AS name, ifnull((SELECT first_row FROM chunks"
     "  WHERE name = column1 AND part = ?2 AND field = 'time_ns' AND greatest >= ?1"
     "  ORDER BY first_row LIMIT 1), " ENDLESS ") AS first_row"
     "  FROM (VALUES ('allocation_rows'), ('fates'), ('event_rows')))"
     " DELETE FROM chunks WHERE id IN (SELECT id FROM kept CROSS JOIN chunks c"
     "  WHERE c.name = kept.name AND part = ?2 AND c.first_row < kept.first_row)"),
    ("REPLACE INTO facts VALUES (?2, '" FACT_KEPT_FROM "', ?1)"),
    NULL,
};

static const char *const for_all[] = {
    BY_COLLECTION("free_gaps"), BY_COLLECTION("card_blame"), BY_COLLECTION("pin_blame"),
    BY_TIME("memory"), BY_TIME("memory_load"), BY_TIME("memory_pressure"), BY_TIME("memory_calls"),
    BY_TIME("no_gc_regions"), BY_TIME("out_of_memory"), BY_TIME("threads"), BY_TIME("markers"),
    BY_TIME("native_memory"), UNTIL("safepoints", "start_ns >= ?1"), UNTIL("stalls", "start_ns >= ?1"),
    UNTIL("spans", "ifnull(end_ns, start_ns) >= ?1"),

    /* What is committed is a running sum, so a process's old commits become one at the start. */
    ("UPDATE segments SET space = NULL, address = NULL, action = 'commit', bytes = old.total"
     " FROM (SELECT max(rowid) AS last, sum(iif(action = 'commit', bytes, -bytes)) AS total"
     "  FROM segments WHERE rowid < " FIRST_THAT("segments", "time_ns >= ?1")
     "  AND action IN ('commit', 'decommit') GROUP BY process) old WHERE segments.rowid = old.last"),
    ("DELETE FROM segments WHERE rowid < " FIRST_THAT("segments", "time_ns >= ?1")
     " AND rowid NOT IN (SELECT max(rowid) FROM segments WHERE action = 'commit'"
     "  AND rowid < " FIRST_THAT("segments", "time_ns >= ?1") " GROUP BY process)"),
    ("UPDATE segments SET time_ns = ?1 WHERE rowid < " FIRST_THAT("segments", "time_ns >= ?1")),
    NULL,
};

#define OF_PROCESS(table) "DELETE FROM " table " WHERE process = ?2"
static const char *const for_forgotten[] = {
    OF_PROCESS("timelines"), OF_PROCESS("facts"), OF_PROCESS("sites"), OF_PROCESS("finalizers"),
    OF_PROCESS("old_objects"),
    OF_PROCESS("event_kinds"), OF_PROCESS("event_kind_fields"), OF_PROCESS("event_labels"),
    OF_PROCESS("event_texts"), OF_PROCESS("timeline_types"), OF_PROCESS("segments"),
    OF_PROCESS("spaces"), OF_PROCESS("settings"), OF_PROCESS("packs"),
    (OF_PROCESS("capabilities") " AND name != '" CAPABILITY_HEAP "'"),
    /* A snapshot names the stacks of its objects. */
    (OF_PROCESS("frames") " AND ?2 NOT IN (SELECT process FROM snapshots)"),
    ("DELETE FROM chunks WHERE name = 'stacks' AND part = ?2"
     " AND ?2 NOT IN (SELECT process FROM snapshots)"),
    NULL,
};
// clang-format on

static bool run_all(struct store *store, const char *const *statements, int64_t until_ns,
                    int64_t process, GError **error)
{
    for (; *statements; statements++) {
        if (!store_run(store, *statements, PARAMS(cell_integer(until_ns), cell_integer(process)),
                       error))
            return false;
    }
    return true;
}

bool timelines_expire(struct store *store, int64_t until_ns, GError **error)
{
    g_autoptr(sqlite3_stmt) older =
        store_prepare(store, "SELECT process FROM timelines WHERE start_ns < ?1",
                      PARAMS(cell_integer(until_ns)), error);
    bool ok = older;

    while (ok && store_next(store, older, &ok, error))
        ok = run_all(store, for_each_process, until_ns, sqlite3_column_int64(older, 0), error);
    return ok && run_all(store, for_all, until_ns, 0, error);
}

bool timeline_forget(struct store *store, int64_t process, GError **error)
{
    return run_all(store, for_forgotten, 0, process, error);
}

bool timelines_lasting_bytes(struct store *store, bool with_periodic_snapshots, int64_t *bytes,
                             GError **error)
{
    return store_integer(store,
                         "SELECT total(length(data)) FROM chunks WHERE id IN (SELECT id FROM chunks"
                         " INDEXED BY chunks_in_order WHERE name NOT IN " EXPIRING_CHUNKS
                         " AND (?1 OR name = 'stacks' OR part NOT IN"
                         " (SELECT id FROM snapshots WHERE " SNAPSHOT_IS_PERIODIC ")))",
                         PARAMS(cell_integer(with_periodic_snapshots)), bytes, error);
}
