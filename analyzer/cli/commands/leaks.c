#include "analyzer/analysis/causes/leaks.h"
#include "analyzer/analysis/causes/series.h"
#include "analyzer/analysis/heap/diff.h"
#include "analyzer/analysis/timeline/old_objects.h"
#include "analyzer/cli/raw_option.h"
#include "analyzer/cli/series.h"

static bool has_only_old_objects(const struct scope *scope, struct period *period)
{
    int64_t process;
    return !scope_pick_process(scope, CAPABILITY_HEAP, "heap", NULL, &process, NULL) &&
           period_open(scope, CAPABILITY_OLD_OBJECTS, NULL, period, NULL);
}

/* One recording gives its last snapshot's suspects, and then what grew over its snapshots. */
static bool run(struct invocation *call, GError **error)
{
    g_autofree const struct scope **earlier = NULL;
    const struct scope *last = cli_open_series(call, &earlier, error);
    if (!last)
        return false;
    struct table *out = cli_table(call, "rows", NULL);
    struct period period;
    if (!earlier && has_only_old_objects(last, &period))
        return old_objects_table(&period, out, error);
    g_autoptr(Heap) heap = heap_open(last, out, error);
    g_autoptr(GPtrArray) before = heap ? heaps_open_before(heap, earlier, out, error) : NULL;
    if (!before)
        return false;
    if (earlier)
        return heap_growing_table(heap, before, out, error);
    if (!heap_leaks_table(heap, out, error))
        return false;

    bool can_compare = before->len > 0 && call->style.format != OUTPUT_CSV;
    for (guint i = 0; i < before->len; i++)
        can_compare &= heap_paths_match(before->pdata[i], heap);
    return !can_compare ||
           heap_growing_table(heap, before,
                              cli_table(call, "growth", "What grows over the snapshots"), error);
}

static const GOptionEntry options[] = { RAW_OPTION, { 0 } };

const struct command command_leaks = {
    .name = "leaks",
    .usage = "[EARLIER...] FILE",
    .summary = "Name the objects in which memory piles up",
    .details = "A suspect holds many alike objects, or one huge array, that make up a tenth of the "
               "heap or more. Its path leads from a root, through the holder, to those objects.\n"
               "With EARLIER dumps of the same program, oldest first, it lists what grows.\n"
               "A Java recording with no snapshot gives the sampled objects that stayed alive.",
    .example = "gcscope leaks app.hprof\ngcscope leaks monday.hprof tuesday.hprof",
    .takes = TAKES_TABLE | TAKES_PROCESS,
    .min_arguments = 1,
    .max_arguments = ANY_NUMBER,
    .options = options,
    .run = run,
};
