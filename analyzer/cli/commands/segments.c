#include "analyzer/analysis/timeline/segments.h"
#include "analyzer/cli/command.h"

static bool run(struct invocation *call, GError **error)
{
    struct scope *scope = cli_open(call, call->arguments[0], error);
    if (!scope)
        return false;
    struct table *out = cli_table(call, "segments", NULL);
    struct period period;
    return period_open(scope, CAPABILITY_SEGMENTS, out, &period, error) &&
           segments_table(&period, out, error);
}

const struct command command_segments = {
    .name = "segments",
    .usage = "FILE",
    .summary = "List the heap's reserves, commits, decommits and releases",
    .example = "gcscope segments run.gcs --from 2s",
    .takes = TAKES_TABLE | TAKES_PROCESS | TAKES_TIME,
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run,
};
