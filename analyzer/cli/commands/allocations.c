#include "analyzer/analysis/timeline/allocations.h"
#include "analyzer/cli/command.h"

static char *by;

static const GOptionEntry options[] = {
    { "by", 0, 0, G_OPTION_ARG_FILENAME, &by, "What a row stands for (default: type, if recorded)",
      "type|site|caller|stack" },
    { 0 },
};

static bool run(struct invocation *call, GError **error)
{
    int key = PROFILE_BY_TYPE;
    if (!cli_parse_choice("--by", by, (const char *[]){ "type", "site", "caller", "stack", NULL },
                          &key, error))
        return false;
    struct scope *scope = cli_open(call, call->arguments[0], error);
    if (!scope)
        return false;
    struct table *out = cli_table(call, "allocations", NULL);
    struct period period;
    if (!period_open(scope, CAPABILITY_ALLOCATIONS, out, &period, error))
        return false;
    if (!by && period_has(&period, CAPABILITY_UNTYPED_ALLOCATIONS))
        key = PROFILE_BY_SITE;
    return allocations_table(&period, key, out, error);
}

const struct command command_allocations = {
    .name = "allocations",
    .usage = "FILE",
    .summary = "Show what allocates, and what becomes of it",
    .details =
        "\"died\" gives the share of the bytes that died in each generation, \"alive\" the share\n"
        "that no collection found dead, and \"lived\" the median age of the dead.\n"
        "--by caller counts what a library allocates for your line that called it.",
    .example = "gcscope allocations run.gcs --by site",
    .takes = TAKES_TABLE | TAKES_PROCESS | TAKES_TIME,
    .min_arguments = 1,
    .max_arguments = 1,
    .options = options,
    .run = run,
};
