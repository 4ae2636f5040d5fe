#include "analyzer/analysis/timeline/segments.h"
#include "analyzer/analysis/heap/occupancy.h"
#include "analyzer/cli/command.h"

static bool is_about_snapshot(const struct scope *scope)
{
    int64_t process;
    return scope->snapshot > 0 ||
           (!scope_pick_process(scope, CAPABILITY_SEGMENTS, "segments", NULL, &process, NULL) &&
            scope_pick_process(scope, CAPABILITY_HEAP, "snapshot", NULL, &process, NULL));
}

static bool run(struct invocation *call, GError **error)
{
    struct scope *scope = cli_open(call, call->arguments[0], error);
    if (!scope)
        return false;
    struct table *out = cli_table(call, "segments", NULL);
    if (is_about_snapshot(scope)) {
        g_autoptr(Heap) heap = heap_open(scope, out, error);
        return heap && heap_occupancy_table(heap, out, error);
    }
    struct period period;
    return period_open(scope, CAPABILITY_SEGMENTS, out, &period, error) &&
           segments_table(&period, out, error);
}

const struct command command_segments = {
    .name = "segments",
    .usage = "FILE",
    .summary = "List the heap's segments: how they changed, or how full they are",
    .details =
        "For a recording or trace, it lists each reserve, commit, decommit and release. For a "
        "dump, or for FILE@N, it shows each segment's free space and pinned objects.",
    .example = "gcscope segments run.gcs --from 2s",
    .takes = TAKES_TABLE | TAKES_PROCESS | TAKES_TIME,
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run,
};
