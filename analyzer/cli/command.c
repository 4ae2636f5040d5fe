#include "analyzer/cli/command.h"

#include <string.h>

#include "analyzer/import/import.h"

/* A file whose own name ends in @N is that file. */
static bool split_snapshot(char *path, int64_t *snapshot, GError **error)
{
    char *at = strrchr(path, '@');
    if (!at || at == path || !at[1] || at[1 + strspn(at + 1, "0123456789")] ||
        g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    if (!g_ascii_string_to_signed(at + 1, 10, 1, G_MAXINT, snapshot, NULL))
        return FAIL(error, "%s names no snapshot: they are numbered from 1", path);
    *at = '\0';
    return true;
}

static bool pass_on_warnings(struct invocation *call, const struct scope *scope, GError **error)
{
    struct store *store = scope->store;
    g_autoptr(sqlite3_stmt) query =
        store_prepare(store,
                      "SELECT incomplete, ?2 || ': ' || message FROM warnings"
                      " WHERE message NOT NULL AND (process IS NULL OR ?1 IN (0, process))"
                      " ORDER BY incomplete DESC LIMIT 100",
                      PARAMS(cell_integer(scope->process), cell_text(store->name)), error);
    bool ok = query;
    while (ok && store_next(store, query, &ok, error))
        output_warn(call->output, sqlite3_column_int(query, 0),
                    (const char *)sqlite3_column_text(query, 1));
    return ok;
}

bool cli_check_reads(const struct invocation *call, GError **error)
{
    for (guint i = 0; i < call->scopes->len; i++) {
        const struct store *store = ((struct scope *)call->scopes->pdata[i])->store;
        if (store && !store_check_reads(store, error))
            return false;
    }
    return true;
}

struct scope *cli_open(struct invocation *call, const char *argument, GError **error)
{
    g_autofree char *path = g_strdup(argument);
    struct scope *scope = g_new(struct scope, 1);
    *scope = (struct scope){ .from_ns = call->from_ns, .to_ns = call->to_ns };
    g_ptr_array_add(call->scopes, scope);

    if (!split_snapshot(path, &scope->snapshot, error) ||
        !(scope->store = import_open(path, call->keep_values, error)))
        return NULL;
    if (call->process && !catalog_find_process(scope->store, call->process, &scope->process, error))
        return NULL;
    return pass_on_warnings(call, scope, error) ? scope : NULL;
}

struct table *cli_table(struct invocation *call, const char *name, const char *title)
{
    return output_table(call->output, name, title);
}
