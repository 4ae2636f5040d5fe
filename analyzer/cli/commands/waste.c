#include "analyzer/analysis/heap/waste.h"
#include "analyzer/cli/heap_question.h"
#include "analyzer/cli/raw_option.h"
#include "analyzer/store/heap/summaries.h"

/* Whether there are duplicates, and none of them has its value. */
static bool lacks_values(const GArray *piles)
{
    bool has_duplicates = false;

    for (guint i = 0; i < piles->len; i++) {
        const struct heap_waste *pile = &g_array_index(piles, struct heap_waste, i);
        if (pile->kind == WASTE_DUPLICATES && pile->value)
            return false;
        has_duplicates |= pile->kind == WASTE_DUPLICATES;
    }
    return has_duplicates;
}

static bool run(struct invocation *call, GError **error)
{
    g_auto(HeapQuestion) question = { 0 };
    if (!heap_question_open(&question, call, error) ||
        !heap_waste_table(question.heap, call->keep_values, question.out, error))
        return false;
    if (!call->keep_values)
        return true;

    g_autoptr(GArray) piles = heap_read_waste(question.heap, error);
    if (!piles)
        return false;
    if (lacks_values(piles))
        table_warn(question.out, false, "%s holds no values", question.heap->store->name);
    return true;
}

static const GOptionEntry options[] = { RAW_OPTION, { 0 } };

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
    .options = options,
    .run = run,
};
