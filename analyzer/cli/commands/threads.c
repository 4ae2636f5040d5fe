#include "analyzer/analysis/heap/threads.h"
#include "analyzer/analysis/heap/pending_tasks.h"
#include "analyzer/cli/command.h"

static bool add_pending_methods(struct invocation *call, struct heap *heap, GError **error)
{
    if (call->arguments[1] || call->style.format == OUTPUT_CSV)
        return true;
    g_autoptr(GArray) methods = heap_pending_methods(heap);
    if (methods->len > 0)
        heap_pending_methods_table(heap, methods,
                                   cli_table(call, "pending", "Async methods that are waiting"));
    return heap_check(heap, error);
}

static bool run(struct invocation *call, GError **error)
{
    const struct scope *scope = cli_open(call, call->arguments[0], error);
    if (!scope)
        return false;
    struct table *out = cli_table(call, "rows", NULL);
    struct threads_question question = {
        .pattern = call->arguments[1],
        .thread_limit = out->limit,
        .is_brief = call->style.format == OUTPUT_TEXT && !call->arguments[1] &&
                    out->limit != TABLE_UNLIMITED,
    };
    out->limit = TABLE_UNLIMITED; /* so that no stack is cut in the middle */
    g_autoptr(Heap) heap = heap_open(scope, out, error);
    return heap && heap_threads_table(heap, &question, out, error) &&
           add_pending_methods(call, heap, error);
}

const struct command command_threads = {
    .name = "threads",
    .usage = "FILE [NAME]",
    .summary = "Show threads, their frames, and what their local variables keep",
    .details = "A thread that ran out of memory comes first, and then those that retain most. "
               "Virtual threads with the same stack are added up. NAME is a thread's name, or a "
               "glob such as 'pool-*'. Here --limit counts threads. Text folds long stacks and "
               "leaves out small variables, unless NAME or --limit 0 is given.",
    .example = "gcscope threads app.hprof\ngcscope threads app.hprof main",
    .takes = TAKES_TABLE | TAKES_PROCESS,
    .min_arguments = 1,
    .max_arguments = 2,
    .run = run,
};
