#include "analyzer/analysis/heap/type_groups.h"
#include "analyzer/cli/heap_question.h"

static char *by, *sort;

static const GOptionEntry options[] = {
    { "by", 0, 0, G_OPTION_ARG_FILENAME, &by, "What to add up in each row (default: type)",
      "type|generation|package|loader" },
    { "sort", 0, 0, G_OPTION_ARG_FILENAME, &sort, "What to list first (default: bytes)",
      "bytes|retained|count" },
    { 0 },
};

static bool run(struct invocation *call, GError **error)
{
    static const char *const groupings[] = { "type", "generation", "package", "loader", NULL };
    static typeof(heap_types_table) *const tables[] = { heap_types_table, heap_generations_table,
                                                        heap_packages_table,
                                                        heap_types_by_loader_table };
    static const char *const orders[] = { "bytes", "retained", "count", NULL };
    int grouping = 0, order = TYPES_BY_BYTES;
    g_auto(HeapQuestion) question = { 0 };
    return cli_parse_choice("--by", by, groupings, &grouping, error) &&
           cli_parse_choice("--sort", sort, orders, &order, error) &&
           heap_question_open(&question, call, error) &&
           tables[grouping](question.heap, question.selection, order, question.out, error);
}

const struct command command_types = {
    .name = "types",
    .usage = "FILE [SELECTOR]",
    .summary = "Show what is in a heap",
    .details = "A type's retained size is what its objects keep alive, each on its own, with "
               "nothing counted twice. " SELECTOR_HELP,
    .example = "gcscope types app.hprof --sort retained",
    .takes = TAKES_TABLE | TAKES_PROCESS,
    .min_arguments = 1,
    .max_arguments = 2,
    .options = options,
    .run = run,
};
