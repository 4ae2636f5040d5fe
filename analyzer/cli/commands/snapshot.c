#include "analyzer/cli/recording.h"

static char *pid_text, *route_text;

static const GOptionEntry options[] = {
    { "pid", 'p', 0, G_OPTION_ARG_FILENAME, &pid_text, "The process to take it of", "PID" },
    { "by", 0, 0, G_OPTION_ARG_FILENAME, &route_text,
      "For .NET: copy, collection or either (default)", "WAY" },
    { 0 },
};

static bool run(struct invocation *call, GError **error)
{
    struct record_request request = { .options = { .snapshot_only = true, .level = LEVEL_INFO } };
    struct record_outcome outcome;

    if (!pid_text)
        return FAIL(error, "snapshot needs -p PID; to take one of a command that it starts, use "
                           "gcscope record --snapshot exit");
    static const char *const routes[] = { "either", "copy", "collection", NULL };
    int route = SNAPSHOT_BY_EITHER;
    if (!cli_parse_choice("--by", route_text, routes, &route, error))
        return false;
    request.options.snapshot_route = route;
    return cli_parse_pid(pid_text, &request.pid, error) &&
           cli_record(call, &request, &outcome, error);
}

const struct command command_snapshot = {
    .name = "snapshot",
    .usage = "-p PID [-o FILE]",
    .summary = "Capture the heap of a running process",
    .details =
        "The process pauses and then carries on. Java and Node pause for seconds if their heap\n"
        "is large. The file holds the objects' types, sizes and references, and none of their\n"
        "contents unless --values is given.",
    .example = "gcscope snapshot -p 4711 -o before.gcs",
    .takes = TAKES_OUTPUT | TAKES_VALUES,
    .options = options,
    .run = run,
};
