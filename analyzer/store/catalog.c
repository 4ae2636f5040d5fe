#include "analyzer/store/catalog.h"

#include <string.h>
#include <sys/wait.h>

#include "analyzer/store/query.h"

static struct cell unless_zero(int64_t value)
{
    return value ? cell_integer(value) : cell_null();
}

bool catalog_put_process(struct store *store, const struct process_info *info, int64_t *process,
                         GError **error)
{
    return store_integer(store,
                         "INSERT INTO processes"
                         " (id, pid, name, runtime, runtime_version, start_unix_ns)"
                         " VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (id) DO UPDATE SET"
                         " pid = ifnull(pid, ?2), name = ifnull(name, ?3),"
                         " runtime = ifnull(runtime, ?4),"
                         " runtime_version = ifnull(runtime_version, ?5),"
                         " start_unix_ns = ifnull(start_unix_ns, ?6) RETURNING id",
                         PARAMS(unless_zero(*process), unless_zero(info->pid),
                                cell_text(info->name), cell_text(info->runtime),
                                cell_text(info->runtime_version), unless_zero(info->start_unix_ns)),
                         process, error);
}

const struct runtime_description *catalog_runtime(struct store *store, int64_t process)
{
    g_autoptr(sqlite3_stmt) query =
        store_prepare(store, "SELECT runtime FROM processes WHERE ?1 IN (0, id) ORDER BY id",
                      PARAMS(cell_integer(process)), NULL);
    bool ok = query;
    return runtime_described(ok && store_next(store, query, &ok, NULL)
                                 ? (const char *)sqlite3_column_text(query, 0)
                                 : NULL);
}

struct process_info *catalog_get_process(struct store *store, int64_t process, GError **error)
{
    enum { TEXTS = 3, PID = 3, START = 4 };
    g_autoptr(sqlite3_stmt) row = store_prepare(
        store,
        "SELECT name, runtime, runtime_version, pid, start_unix_ns FROM processes WHERE id = ?1",
        PARAMS(cell_integer(process)), error);
    bool ok = row;
    if (!ok || !store_next(store, row, &ok, error))
        return ok ? g_new0(struct process_info, 1) : NULL;

    size_t text_bytes = 0;
    for (int i = 0; i < TEXTS; i++)
        text_bytes += (size_t)sqlite3_column_bytes(row, i) + 1;
    struct process_info *info = g_malloc(sizeof *info + text_bytes);
    *info = (struct process_info){ .pid = sqlite3_column_int64(row, PID),
                                   .start_unix_ns = sqlite3_column_int64(row, START) };
    const char **texts[TEXTS] = { &info->name, &info->runtime, &info->runtime_version };
    char *next_text = (char *)(info + 1);
    for (int i = 0; i < TEXTS; i++) {
        const char *text = (const char *)sqlite3_column_text(row, i);
        if (text) {
            *texts[i] = next_text;
            next_text = stpcpy(next_text, text) + 1;
        }
    }
    return info;
}

bool catalog_set_exit(struct store *store, int64_t process, int wait_status, GError **error)
{
    struct cell status =
        WIFEXITED(wait_status) ? cell_integer(WEXITSTATUS(wait_status)) : cell_null();
    struct cell signal = unless_zero(WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0);
    return store_run(store, "UPDATE processes SET exit_status = ?2, exit_signal = ?3 WHERE id = ?1",
                     PARAMS(cell_integer(process), status, signal), error);
}

bool catalog_add_source(struct store *store, int64_t process, const char *format, const char *name,
                        GError **error)
{
    return store_run(store, "INSERT INTO sources VALUES (?1, ?2, ?3)",
                     PARAMS(cell_integer(process), cell_text(format), cell_text(name)), error);
}

bool catalog_add_capability(struct store *store, int64_t process, const char *name, GError **error)
{
    return store_run(store, "INSERT OR IGNORE INTO capabilities VALUES (?1, ?2)",
                     PARAMS(cell_integer(process), cell_text(name)), error);
}

bool catalog_has_capability(struct store *store, int64_t process, const char *name)
{
    int64_t found = 0;
    store_integer(store, "SELECT 1 FROM capabilities WHERE ?1 IN (0, process) AND name = ?2",
                  PARAMS(cell_integer(process), cell_text(name)), &found, NULL);
    return found;
}

bool catalog_warn(struct store *store, int64_t process, bool incomplete, GError **error,
                  const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return store_run(store, "INSERT INTO warnings VALUES (?1, ?2, ?3)",
                     PARAMS(unless_zero(process), cell_integer(incomplete), cell_text(message)),
                     error);
}

bool catalog_remove_warnings(struct store *store, const char *opening, GError **error)
{
    return store_run(store, "DELETE FROM warnings WHERE instr(message, ?1) = 1",
                     PARAMS(cell_text(opening)), error);
}

bool catalog_read_warnings(struct store *store, int64_t process, warning_taker *take, void *context,
                           GError **error)
{
    g_autoptr(sqlite3_stmt) query =
        store_prepare(store,
                      "SELECT incomplete, message FROM warnings"
                      " WHERE message NOT NULL AND (process IS NULL OR ?1 IN (0, process))"
                      " ORDER BY incomplete DESC LIMIT 100",
                      PARAMS(cell_integer(process)), error);
    bool ok = query;
    while (ok && store_next(store, query, &ok, error))
        take(sqlite3_column_int(query, 0), (const char *)sqlite3_column_text(query, 1), context);
    return ok;
}

/* Lists the processes that meet a condition, as "#1 server (pid 20), #2 ...". */
static bool describe_processes(struct store *store, const char *condition, struct params params,
                               GString *list, int64_t *first, unsigned *count, GError **error)
{
    enum { MOST_LISTED = 8 };
    g_autofree char *sql = g_strdup_printf(
        "SELECT id, '#' || id || ifnull(' ' || name, '') || ifnull(' (pid ' || pid || ')', '')"
        " FROM processes WHERE %s ORDER BY id",
        condition);
    g_autoptr(sqlite3_stmt) query = store_prepare(store, sql, params, error);
    bool ok = query;
    for (*count = 0; ok && store_next(store, query, &ok, error); ++*count) {
        if (*count == 0)
            *first = sqlite3_column_int64(query, 0);
        if (*count < MOST_LISTED)
            g_string_append_printf(list, "%s%s", *count ? ", " : "", sqlite3_column_text(query, 1));
    }
    if (*count > MOST_LISTED)
        g_string_append_printf(list, " and %u more", *count - MOST_LISTED);
    return ok;
}

bool scope_pick_process(const struct scope *scope, const char *capability, const char *missing,
                        struct table *out, int64_t *process, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    unsigned count;
    if (!describe_processes(scope->store,
                            "?1 IN (0, id) AND id IN (SELECT process FROM capabilities"
                            " WHERE capabilities.name = ?2)",
                            PARAMS(cell_integer(scope->process), cell_text(capability)), list,
                            process, &count, error))
        return false;
    if (count == 0)
        return FAIL_WITH(error, ERROR_NOT_RECORDED, "%s%s has no %s",
                         scope->process ? "that process in " : "", scope->store->name, missing);
    if (count > 1 && out)
        table_warn(out, false, "this is the first of %u processes, and --process picks another: %s",
                   count, list->str);
    return true;
}

bool scope_pick_recorded(const struct scope *scope, const char *capability, const char *missing,
                         enum need need, struct table *out, int64_t *process, GError **error)
{
    const struct runtime_description *runtime = catalog_runtime(scope->store, scope->process);
    const char *how = runtime_need(runtime, need);
    /* An error's message has no full stop at its end. */
    g_autofree char *text =
        how ? g_strdup_printf("%s. %.*s", missing, (int)strlen(how) - 1, how)
            : g_strdup_printf("%s, and gcscope cannot get any from %s", missing, runtime->title);
    return scope_pick_process(scope, capability, text, out, process, error);
}

bool catalog_find_process(struct store *store, const char *text, int64_t *process, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    unsigned count;
    if (!describe_processes(store, "?1 IN (CAST(pid AS TEXT), name, '#' || id)",
                            PARAMS(cell_text(text)), list, process, &count, error))
        return false;
    if (count > 1)
        return FAIL(error, "%s has %u processes that \"%s\" could mean: %s", store->name, count,
                    text, list->str);
    if (count == 1)
        return true;
    return describe_processes(store, "1", NO_PARAMS, list, process, &count, error) &&
           FAIL(error, "%s has no process \"%s\"; it has %s", store->name, text,
                count ? list->str : "none");
}
