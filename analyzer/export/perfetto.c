#include "analyzer/export/perfetto.h"

#include "viewer/output/json.h"

/* Tracks of our own stand beside the program's threads, under numbers that no thread has. */
#define PAUSE_TRACK "2000000001"
#define COLLECTION_TRACK "2000000002"
#define BACKGROUND_TRACK "2000000003"

/* A row is an event: these members, then its arguments. Nulls are left out. */
static const char *const members[] = { "ph", "name", "tid", "ts", "dur" };

static const char *const queries[] = {
    "SELECT 'M', 'process_name', 0, NULL, NULL, coalesce(name, runtime, 'process') AS name"
    " FROM processes WHERE id = ?1",

    "SELECT 'M', 'thread_name', column1, NULL, NULL, column2 AS name FROM (VALUES"
    " (" PAUSE_TRACK ", 'GC pauses'), (" COLLECTION_TRACK ", 'Collections'),"
    " (" BACKGROUND_TRACK ", 'Background collections'))",

    "SELECT 'X', 'pause', " PAUSE_TRACK ", start_ns / 1e3, duration_ns / 1e3, reason, collection,"
    " suspend_ns / 1e6 AS suspend_ms FROM pauses WHERE" AT_TIME("start_ns"),

    "SELECT 'X', ifnull('gen' || generation, 'collection'),"
    " iif(kind = 'background', " BACKGROUND_TRACK ", " COLLECTION_TRACK "), start_ns / 1e3,"
    " ifnull(end_ns - start_ns, pause_ns) / 1e3, number, reason, kind, pause_ns / 1e6 AS pause_ms,"
    " before_bytes, after_bytes, promoted_bytes FROM collections WHERE" AT_TIME("start_ns"),

    "SELECT 'C', 'heap', 0, end_ns / 1e3, NULL,"
    " max(g.after_bytes) FILTER (WHERE g.generation = 0) AS gen0,"
    " max(g.after_bytes) FILTER (WHERE g.generation = 1) AS gen1,"
    " max(g.after_bytes) FILTER (WHERE g.generation = 2) AS gen2,"
    " max(g.after_bytes) FILTER (WHERE g.generation = 3) AS loh,"
    " max(g.after_bytes) FILTER (WHERE g.generation = 4) AS poh, committed_bytes AS committed"
    " FROM collections c JOIN generations g ON g.process = ?1 AND collection = number"
    " WHERE c.process = ?1 AND start_ns BETWEEN ?2 AND ?3 AND end_ns NOT NULL GROUP BY number",

    "SELECT 'C', 'memory', 0, time_ns / 1e3, NULL, resident_bytes AS resident"
    " FROM memory WHERE" AT_TIME("time_ns") " AND resident_bytes NOT NULL",

    "SELECT 'i', name, ifnull(thread, 0), time_ns / 1e3, NULL FROM markers WHERE" AT_TIME(
        "time_ns"),

    "SELECT 'X', name, ifnull(thread, 0), start_ns / 1e3, (end_ns - start_ns) / 1e3"
    " FROM spans WHERE" AT_TIME("start_ns") " AND end_ns NOT NULL",
};

static void append_event(GString *out, sqlite3_stmt *row)
{
    bool first_argument = true;
    for (int i = 0; i < sqlite3_column_count(row); i++) {
        struct cell cell = store_cell(row, i);
        if (cell.kind == CELL_NULL)
            continue;
        bool is_argument = i >= (int)G_N_ELEMENTS(members);
        g_string_append(out, is_argument && first_argument ? ",\"args\":{" : ",");
        first_argument &= !is_argument;
        json_append_string(out, is_argument ? sqlite3_column_name(row, i) : members[i]);
        json_append_cell(g_string_append_c(out, ':'), COLUMN_NUMBER, cell);
    }
    g_string_append(out, first_argument ? "}" : "}}");
}

bool export_perfetto(const struct period *period, FILE *stream, GError **error)
{
    struct params params = PERIOD_PARAMS(period);
    int64_t pid = period->process;
    bool ok = store_integer(period->store, "SELECT pid FROM processes WHERE id = ?1", params, &pid,
                            error);
    g_autofree char *opening = g_strdup_printf(",\n{\"pid\":%" G_GINT64_FORMAT, pid);
    g_autoptr(GString) event = g_string_new(NULL);
    bool first = true;

    fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[", stream);
    for (size_t i = 0; ok && i < G_N_ELEMENTS(queries); i++) {
        g_autoptr(sqlite3_stmt) query = store_prepare(period->store, queries[i], params, error);
        for (ok = query; ok && store_next(period->store, query, &ok, error); first = false) {
            append_event(g_string_assign(event, opening + first), query);
            fputs(event->str, stream);
        }
    }
    fputs("\n]}\n", stream);
    return ok;
}
