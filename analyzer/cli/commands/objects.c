#include "analyzer/analysis/heap/objects.h"
#include "analyzer/cli/heap_question.h"

static bool run(struct invocation *call, GError **error)
{
    g_auto(HeapQuestion) question = { 0 };
    if (!heap_question_open(&question, call, error) ||
        !heap_objects_table(question.heap, question.selection, question.out, error))
        return false;

    uint32_t node = question.selection->node;
    if (node == HEAP_NONE && question.selection->live.count == 1) {
        g_autoptr(GArray) only =
            heap_selection_largest(question.heap, question.selection, false, 1, NULL);
        node = only->len ? g_array_index(only, uint32_t, 0) : HEAP_NONE;
    }
    /* CSV has room for one table. */
    if (node == HEAP_NONE || call->style.format == OUTPUT_CSV)
        return true;
    return heap_references_table(question.heap, node, REFERENCES_IN,
                                 cli_table(call, "references_in", "Referred to by"), error) &&
           heap_references_table(question.heap, node, REFERENCES_OUT,
                                 cli_table(call, "references_out", "Refers to"), error);
}

const struct command command_objects = {
    .name = "objects",
    .usage = "FILE SELECTOR",
    .summary = "List objects, with their references in and out",
    .details = "Those that retain most come first. If SELECTOR picks one object, its references "
               "are listed too. " SELECTOR_HELP,
    .example = "gcscope objects app.hprof 'byte[]'\ngcscope objects app.heapsnapshot @40213",
    .takes = TAKES_TABLE | TAKES_PROCESS,
    .min_arguments = 2,
    .max_arguments = 2,
    .run = run,
};
