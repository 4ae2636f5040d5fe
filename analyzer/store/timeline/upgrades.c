#include "analyzer/store/timeline/upgrades.h"

#include "analyzer/store/timeline/row_inserter.h"
#include "analyzer/store/timeline/tables.h"

#define AMBIGUOUS_REASON "Induced"
#define CONCURRENT_PHASE "background-mark"

/* In format 1, every source that told of sizes numbered its spaces as libgcscope does. */
static bool declare_spaces(struct store *store, GError **error)
{
    struct spaces spaces = spaces_of_runtime(runtime_described("libgc"));
    g_autoptr(sqlite3_stmt) processes =
        store_prepare(store,
                      "SELECT process FROM main.timelines t WHERE EXISTS"
                      " (SELECT 1 FROM main.generations WHERE process = t.process)",
                      NO_PARAMS, error);
    struct row_inserter inserter;
    bool ok = processes;

    row_inserter_open(&inserter, store);
    while (ok && store_next(store, processes, &ok, error)) {
        for (size_t id = 0; id < spaces.count; id++)
            row_insert(&inserter, &space_table, sqlite3_column_int64(processes, 0),
                       &spaces.each[id]);
    }
    ok = ok && row_inserter_check(&inserter, error);
    row_inserter_close(&inserter);
    return ok;
}

/* Format 1 tells a snapshot's collection from an induced one only by the pause that it began in. */
static const char cause_sql[] =
    "iif(reason = '" AMBIGUOUS_REASON "' AND (SELECT p.reason = '" PAUSE_FOR_SNAPSHOT "'"
    "  AND p.collection = collections.number FROM main.pauses p"
    "  WHERE p.process = collections.process AND p.start_ns <= collections.start_ns"
    "  ORDER BY p.start_ns DESC LIMIT 1), 'snapshot', cause_of_reason(reason))";

const struct upgrade timeline_upgrades[] = {
    { 2, "collections", "cause", .sql = cause_sql },
    { 2, "phases", "concurrent", .sql = "phase = '" CONCURRENT_PHASE "'" },
    { 2, .run = declare_spaces },
    { 0 },
};

bool timeline_upgrade_rows(const struct row_table *table, void *rows, size_t count)
{
    /* The texts of rows are interned. */
    const char *ambiguous = g_intern_static_string(AMBIGUOUS_REASON);
    const char *concurrent = g_intern_static_string(CONCURRENT_PHASE);
    struct collection *collections = rows;
    struct phase *phases = rows;

    for (size_t i = 0; table == &phase_table && i < count; i++)
        phases[i].concurrent = phases[i].name == concurrent;
    for (size_t i = 0; table == &collection_table && i < count; i++) {
        if (collections[i].reason == ambiguous)
            return false;
        collections[i].cause = cause_of_reason(collections[i].reason);
    }
    return true;
}

static void name_cause(sqlite3_context *call, int count G_GNUC_UNUSED, sqlite3_value **arguments)
{
    enum collection_cause cause = cause_of_reason((const char *)sqlite3_value_text(arguments[0]));
    sqlite3_result_text(call, collection_cause_names[cause], -1, SQLITE_STATIC);
}

bool timeline_add_upgrade_functions(struct store *store, GError **error)
{
    return sqlite3_create_function(store->db, "cause_of_reason", 1,
                                   SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, NULL,
                                   name_cause, NULL, NULL) == SQLITE_OK ||
           store_fail(store, error);
}
