#include "analyzer/import/import.h"
#include "analyzer/cli/command.h"

static gboolean one_process;

static const GOptionEntry options[] = {
    { "one-process", 0, 0, G_OPTION_ARG_NONE, &one_process,
      "The files come from the same process, in this order", NULL },
    { 0 },
};

static bool run(struct invocation *call, GError **error)
{
    if (!call->output_path)
        return FAIL(error, "import needs -o FILE, the recording to write");
    if (!cli_check_output_name(call, "a recording", ".gcs", error))
        return false;
    g_autoptr(Store) store = store_create(call->output_path, STORE_BULK, call->force, error);
    if (!store)
        return false;

    if (call->log_parts && !import_parts(store, call->log_parts, 0, error))
        return false;
    for (char **path = call->arguments + (call->log_parts != NULL); *path; path++)
        if (!import_file(store, *path, one_process ? 1 : 0, call->keep_values, error))
            return false;
    /* Opening the result passes its warnings on. */
    return store_finish(g_steal_pointer(&store), error) && cli_open(call, call->output_path, error);
}

const struct command command_import = {
    .name = "import",
    .usage = "FILE... -o FILE",
    .summary = "Turn dumps and traces into a recording to keep",
    .details = "Other commands read a dump or trace directly. A recording is smaller, holds no\n"
               "object's contents unless --values is given, and may hold several files, each as a\n"
               "process of its own.",
    .example = "gcscope import --one-process monday.hprof friday.hprof -o week.gcs",
    .takes = TAKES_OUTPUT | TAKES_VALUES,
    .min_arguments = 1,
    .max_arguments = ANY_NUMBER,
    .options = options,
    .run = run,
};
