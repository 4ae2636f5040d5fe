#include "analyzer/analysis/heap/waste.h"
#include "analyzer/cli/heap_question.h"

static bool run(struct invocation *call, GError **error)
{
    g_auto(HeapQuestion) question = { 0 };
    if (!heap_question_open(&question, call, error) ||
        !heap_waste_table(question.heap, call->keep_values, question.out, error))
        return false;
    if (!call->keep_values)
        return true;

    int64_t kept = 0;
    if (!store_integer(question.heap->store,
                       "SELECT count(value) > 0 OR count(*) = 0 FROM heap_waste"
                       " WHERE snapshot = ?1 AND kind = 'duplicates'",
                       PARAMS(cell_integer(question.heap->id)), &kept, error))
        return false;
    if (!kept)
        table_warn(question.out, false, "%s holds no values", question.heap->store->name);
    return true;
}

const struct command command_waste = {
    .name = "waste",
    .usage = "FILE",
    .summary = "Find duplicate strings and sparse arrays",
    .details = "Lists the largest 1,000 of each kind. Values may be secret, so only --values shows "
               "them: it reads the dump again, and caches nothing.",
    .example = "gcscope waste app.hprof --values",
    .takes = TAKES_TABLE | TAKES_PROCESS | TAKES_VALUES,
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run,
};
