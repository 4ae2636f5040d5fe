#include "analyzer/analysis/heap/leaks.h"
#include "analyzer/cli/heap_question.h"
#include "analyzer/cli/raw_option.h"

static bool run(struct invocation *call, GError **error)
{
    g_auto(HeapQuestion) question = { 0 };
    return heap_question_open(&question, call, error) &&
           heap_leaks_table(question.heap, question.out, error);
}

static const GOptionEntry options[] = { RAW_OPTION, { 0 } };

const struct command command_leaks = {
    .name = "leaks",
    .usage = "FILE",
    .summary = "Name the objects in which memory piles up",
    .details = "A suspect holds many alike objects, or one huge array, that make up a tenth of the "
               "heap or more. Its path leads from a root, through the holder, to those objects.",
    .example = "gcscope leaks app.hprof",
    .takes = TAKES_TABLE | TAKES_PROCESS,
    .min_arguments = 1,
    .max_arguments = 1,
    .options = options,
    .run = run,
};
