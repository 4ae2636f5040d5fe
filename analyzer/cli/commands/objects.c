#include "analyzer/analysis/heap/objects.h"
#include "analyzer/cli/heap_question.h"
#include "analyzer/values/lookup.h"

static char *field_list, *dump_path;

static const GOptionEntry options[] = {
    { "fields", 0, 0, G_OPTION_ARG_FILENAME, &field_list,
      "Add these fields' values, as in name,owner.id", "PATHS" },
    DUMP_OPTION(dump_path),
    { 0 },
};

static bool list_with_fields(const struct invocation *call, struct heap_question *question,
                             GError **error)
{
    g_auto(GStrv) paths = g_strsplit(field_list, ",", -1);
    for (char **path = paths; *path; path++)
        if (!*g_strstrip(*path) || g_strv_contains((const char *const *)path + 1, *path))
            return FAIL(error, "--fields takes different paths, with commas between, not \"%s\"",
                        field_list);
    bool for_people = call->style.format == OUTPUT_TEXT;
    struct value_style style = { .text_limit =
                                     for_people ? CHARACTERS_FOR_PEOPLE : CHARACTERS_AS_DATA,
                                 .for_people = for_people };
    g_autoptr(FieldLookup) lookup = field_lookup_new(question->heap->store, dump_path, &style);
    return heap_objects_table(question->heap, question->selection,
                              &(struct field_columns){ lookup, paths }, question->out, error) &&
           field_lookup_finish(lookup, question->out, error);
}

static bool run(struct invocation *call, GError **error)
{
    g_auto(HeapQuestion) question = { 0 };
    if (!heap_question_open(&question, call, error) ||
        !(field_list
              ? list_with_fields(call, &question, error)
              : heap_objects_table(question.heap, question.selection, NULL, question.out, error)))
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
    .options = options,
    .run = run,
};
