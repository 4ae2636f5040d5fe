#include "analyzer/analysis/heap/why.h"
#include "analyzer/cli/heap_question.h"
#include "analyzer/cli/raw_option.h"

static bool run(struct invocation *call, GError **error)
{
    g_auto(HeapQuestion) question = { 0 };
    return heap_question_open(&question, call, error) &&
           heap_why_table(question.heap, question.selection, question.out, error);
}

static const GOptionEntry options[] = { RAW_OPTION, { 0 } };

const struct command command_why = {
    .name = "why",
    .usage = "FILE SELECTOR",
    .summary = "Show what keeps objects alive",
    .details = "Each path leads from a root down to the objects. For a type, paths of one shape "
               "are merged, with the share that each holds. For one object, a few different "
               "paths are shown. " SELECTOR_HELP,
    .example = "gcscope why app.gcdump Widget\ngcscope why app.hprof 0x7400d8558",
    .takes = TAKES_TABLE | TAKES_PROCESS,
    .min_arguments = 2,
    .max_arguments = 2,
    .options = options,
    .run = run,
};
