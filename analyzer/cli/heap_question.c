#include "analyzer/cli/heap_question.h"

bool heap_question_open(struct heap_question *question, struct invocation *call, GError **error)
{
    const struct scope *scope = cli_open(call, call->arguments[0], error);
    if (!scope)
        return false;
    question->out = cli_table(call, "rows", NULL);
    question->heap = heap_open(scope, question->out, error);
    if (!question->heap || call->argument_count == 1)
        return question->heap;
    question->selection = heap_select(question->heap, call->arguments[1], error);
    return question->selection;
}

void heap_question_clear(struct heap_question *question)
{
    heap_selection_free(question->selection);
    heap_close(question->heap);
}
