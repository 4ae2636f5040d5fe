#include "analyzer/analysis/timeline/events.h"
#include "analyzer/cli/command.h"

static bool run(struct invocation *call, GError **error)
{
    struct scope *scope = cli_open(call, call->arguments[0], error);
    if (!scope)
        return false;
    struct table *out = cli_table(call, "events", NULL);
    struct period period;
    return period_open(scope, CAPABILITY_EVENTS, out, &period, error) &&
           events_table(&period, call->arguments[1], out, error);
}

const struct command command_events = {
    .name = "events",
    .usage = "FILE [NAME]",
    .summary = "List the raw events",
    .details = "NAME is an event's name or a glob, in any case.",
    .example = "gcscope events run.gcs 'GC*' --from 1.5s --to 1.6s",
    .takes = TAKES_TABLE | TAKES_PROCESS | TAKES_TIME,
    .min_arguments = 1,
    .max_arguments = 2,
    .run = run,
};
