#include "analyzer/analysis/heap/dominators.h"
#include "analyzer/cli/heap_question.h"

static int depth;

static const GOptionEntry options[] = {
    { "depth", 0, 0, G_OPTION_ARG_INT, &depth, "Show at most N levels", "N" },
    { 0 },
};

static bool run(struct invocation *call, GError **error)
{
    if (depth < 0)
        return FAIL(error, "--depth is %d, but cannot be negative", depth);
    g_auto(HeapQuestion) question = { 0 };
    return heap_question_open(&question, call, error) &&
           heap_dominators_table(question.heap, question.selection, depth, question.out, error);
}

const struct command command_dominators = {
    .name = "dominators",
    .usage = "FILE [SELECTOR]",
    .summary = "Show which objects own the most memory",
    .details = "Each object is listed under its nearest owner: the one without which it would be "
               "freed. JSON and CSV hold the whole tree, unless --limit or --depth cuts "
               "it. " SELECTOR_HELP,
    .example = "gcscope dominators app.hprof\ngcscope dominators app.hprof SessionCache --depth 3",
    .takes = TAKES_TABLE | TAKES_PROCESS,
    .min_arguments = 1,
    .max_arguments = 2,
    .options = options,
    .run = run,
};
