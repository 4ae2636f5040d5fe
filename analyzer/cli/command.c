#include "analyzer/cli/command.h"

#include <string.h>

#include "analyzer/cli/raw_option.h"
#include "analyzer/import/import.h"

gboolean cli_raw_paths;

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

/* The warning is of the file that was opened last. */
static void pass_on_warning(bool incomplete, const char *message, void *context)
{
    const struct invocation *call = context;
    const struct scope *scope = call->scopes->pdata[call->scopes->len - 1];
    g_autofree char *text = g_strconcat(scope->store->name, ": ", message, NULL);

    output_warn(call->output, incomplete, text);
}

bool cli_check_reads(const struct invocation *call, GError **error)
{
    for (guint i = 0; i < call->scopes->len; i++) {
        const struct store *store = ((struct scope *)call->scopes->pdata[i])->store;
        if (store && !import_check_reads(store, error))
            return false;
    }
    return true;
}

struct scope *cli_open(struct invocation *call, const char *argument, GError **error)
{
    g_autofree char *path = g_strdup(argument);
    struct scope *scope = g_new(struct scope, 1);
    *scope = (struct scope){ .from_ns = call->from_ns,
                             .to_ns = call->to_ns,
                             .raw_paths = cli_raw_paths };
    g_ptr_array_add(call->scopes, scope);

    if (!split_snapshot(path, &scope->snapshot, error) ||
        !(scope->store = call->log_parts && strcmp(argument, call->arguments[0]) == 0
                             ? import_open_parts(call->log_parts, error)
                             : import_open(path, call->keep_values, error)))
        return NULL;
    if (call->process && !catalog_find_process(scope->store, call->process, &scope->process, error))
        return NULL;
    return catalog_read_warnings(scope->store, scope->process, pass_on_warning, call, error) ? scope
                                                                                             : NULL;
}

struct table *cli_table(struct invocation *call, const char *name, const char *title)
{
    return output_table(call->output, name, title);
}
