#include "analyzer/analysis/heap/diff.h"
#include "analyzer/cli/command.h"
#include "analyzer/cli/raw_option.h"

static char *by;

static const GOptionEntry options[] = {
    { "by", 0, 0, G_OPTION_ARG_FILENAME, &by, "A row for each type, or each retention path",
      "type|path" },
    RAW_OPTION,
    { 0 },
};

static bool run(struct invocation *call, GError **error)
{
    static const char *const keys[] = { "type", "path", NULL };
    int key = DIFF_BY_TYPE;
    if (!cli_parse_choice("--by", by, keys, &key, error))
        return false;
    bool one_file = call->argument_count == 1;
    const struct scope *first = cli_open(call, call->arguments[0], error);
    const struct scope *last =
        first && !one_file ? cli_open(call, call->arguments[1], error) : first;
    if (!last)
        return false;

    struct scope earlier = *first, later = *last;
    if (one_file) {
        earlier.snapshot = MAX(first->snapshot, 1);
        later.snapshot = 0;
    }
    struct table *out = cli_table(call, "rows", NULL);
    g_autoptr(Heap) before = heap_open(&earlier, out, error);
    g_autoptr(Heap) after = before ? heap_open(&later, one_file ? NULL : out, error) : NULL;
    if (!after)
        return false;
    if (one_file && before->id == after->id)
        return FAIL(error, "diff needs two snapshots, and %s has no later one: give a second FILE",
                    call->arguments[0]);
    return heap_check_pair(before, after, out, error) &&
           heap_diff_table(before, after, key, out, error);
}

const struct command command_diff = {
    .name = "diff",
    .usage = "FILE [FILE]",
    .summary = "Show what grew between two snapshots",
    .details = "Give the earlier one first. With one FILE, its first and last snapshots are "
               "compared.",
    .example =
        "gcscope diff monday.hprof tuesday.hprof\ngcscope diff app.gcs@2 app.gcs@5 --by path",
    .takes = TAKES_TABLE | TAKES_PROCESS,
    .min_arguments = 1,
    .max_arguments = 2,
    .options = options,
    .run = run,
};
