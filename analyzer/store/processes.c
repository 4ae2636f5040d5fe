#include "analyzer/store/processes.h"

#include "analyzer/store/query.h"

static const char *text_at(sqlite3_stmt *query, int column)
{
    return g_intern_string((const char *)sqlite3_column_text(query, column));
}

static int exit_at(sqlite3_stmt *query, int column)
{
    return sqlite3_column_type(query, column) == SQLITE_NULL ? UNRECORDED
                                                             : sqlite3_column_int(query, column);
}

#define SELECT_PROCESSES                                                                      \
    "SELECT id, pid, name, runtime, runtime_version, start_unix_ns, exit_status, exit_signal" \
    " FROM processes"

static GArray *list(struct store *store, const char *sql, int64_t parameter, GError **error)
{
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(struct process_entry));
    sqlite3_stmt *query = store_borrow(store, sql, PARAMS(cell_integer(parameter)), error);
    bool ok = query;

    while (ok && store_next(store, query, &ok, error)) {
        struct process_entry entry = {
            .id = sqlite3_column_int64(query, 0),
            .info = { .pid = sqlite3_column_int64(query, 1),
                      .name = text_at(query, 2),
                      .runtime = text_at(query, 3),
                      .runtime_version = text_at(query, 4),
                      .start_unix_ns = sqlite3_column_int64(query, 5) },
            .exit_status = exit_at(query, 6),
            .exit_signal = exit_at(query, 7),
        };
        g_array_append_val(entries, entry);
    }
    store_give_back(store, query);
    return ok ? g_steal_pointer(&entries) : NULL;
}

GArray *processes_list(struct store *store, GError **error)
{
    return list(store, SELECT_PROCESSES " ORDER BY id", 0, error);
}

GArray *processes_with_pid(struct store *store, int64_t pid, GError **error)
{
    return list(store, SELECT_PROCESSES " WHERE pid = ?1 ORDER BY id", pid, error);
}

bool processes_get(struct store *store, int64_t id, struct process_entry *entry, GError **error)
{
    g_autoptr(GArray) found = list(store, SELECT_PROCESSES " WHERE id = ?1", id, error);

    *entry = found && found->len ? g_array_index(found, struct process_entry, 0)
                                 : (struct process_entry){ .id = id,
                                                           .exit_status = UNRECORDED,
                                                           .exit_signal = UNRECORDED };
    return found;
}

bool processes_lack_input(struct store *store, int64_t id)
{
    int64_t any = 0;
    store_integer(
        store,
        "SELECT 1 FROM warnings WHERE incomplete AND (process IS NULL OR ?1 IN (0, process))",
        PARAMS(cell_integer(id)), &any, NULL);
    return any;
}

bool processes_snapshot_before(struct store *store, int64_t process, int64_t number, int64_t *id,
                               GError **error)
{
    *id = 0;
    return store_integer(
        store, "SELECT id FROM snapshots WHERE process = ?1 AND number < ?2 ORDER BY number DESC",
        PARAMS(cell_integer(process), cell_integer(number)), id, error);
}
