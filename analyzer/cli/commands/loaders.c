#include "analyzer/analysis/heap/loaders.h"
#include "analyzer/cli/sections.h"

static gboolean only_duplicates;

static const GOptionEntry options[] = {
    { "duplicates", 0, 0, G_OPTION_ARG_NONE, &only_duplicates,
      "List only the classes that are loaded more than once", NULL },
    { 0 },
};

static bool run(struct invocation *call, GError **error)
{
    const struct scope *scope = cli_open(call, call->arguments[0], error);
    if (!scope)
        return false;
    g_autoptr(Table) loaders = cli_begin_section(call, 0);
    g_autoptr(Table) duplicates = cli_begin_section(call, 0);
    struct table *first = only_duplicates ? duplicates : loaders;
    g_autoptr(Heap) heap = heap_open(scope, first, error);
    if (!heap || !heap_loaders_tables(heap, loaders, duplicates, error))
        return false;
    cli_add_table(call, "rows", first);
    if (!only_duplicates)
        cli_end_section(call, "duplicates", "Classes that are loaded more than once", duplicates);
    return true;
}

const struct command command_loaders = {
    .name = "loaders",
    .usage = "FILE",
    .summary = "Show class loaders, and classes that are loaded more than once",
    .details = "For each live loader: how many classes it defined, how many of them another loader "
               "defined too, how many objects those classes have, and what the loader and its "
               "classes retain.",
    .example = "gcscope loaders app.hprof",
    .takes = TAKES_TABLE | TAKES_PROCESS,
    .min_arguments = 1,
    .max_arguments = 1,
    .options = options,
    .run = run,
};
