#include "analyzer/analysis/timeline/collections.h"
#include "analyzer/analysis/timeline/blame.h"
#include "analyzer/cli/sections.h"

static char *number_text, *order_text;

static const GOptionEntry options[] = {
    { "number", 'n', 0, G_OPTION_ARG_FILENAME, &number_text, "Tell one collection's story", "N" },
    { "sort", 0, 0, G_OPTION_ARG_FILENAME, &order_text,
      "In order (the default), or the longest first", "number|pause" },
    { 0 },
};

static const struct report_section story[] = {
    { "generations", "Generations", CAPABILITY_COLLECTIONS, collections_sizes_table },
    { "phases", "Where the time went", CAPABILITY_COLLECTIONS, blame_phases_table },
    { "fields", "Old fields that pointed to young objects", CAPABILITY_BLAME, blame_fields_table },
    { "pins", "Pins", CAPABILITY_BLAME, blame_pins_table },
};

static bool tell_story(struct invocation *call, struct period *period, struct table *out,
                       GError **error)
{
    int64_t number;
    if (!g_ascii_string_to_signed(number_text + (*number_text == '#'), 10, 0, INT64_MAX, &number,
                                  NULL))
        return FAIL(error, "--number takes a collection's number, not \"%s\"", number_text);
    return collections_narrow(period, number, error) &&
           collections_table(period, COLLECTIONS_BY_NUMBER, out, error) &&
           collections_tell(period, out, error) &&
           cli_add_sections(call, period, story, G_N_ELEMENTS(story), error);
}

static bool run(struct invocation *call, GError **error)
{
    int order = COLLECTIONS_BY_NUMBER;
    if (!cli_parse_choice("--sort", order_text, (const char *[]){ "number", "pause", NULL }, &order,
                          error))
        return false;
    struct scope *scope = cli_open(call, call->arguments[0], error);
    if (!scope)
        return false;
    struct table *out = cli_table(call, "collections", NULL);
    struct period period;
    return period_open(scope, CAPABILITY_COLLECTIONS, out, &period, error) &&
           (number_text ? tell_story(call, &period, out, error)
                        : collections_table(&period, order, out, error));
}

const struct command command_collections = {
    .name = "collections",
    .usage = "FILE",
    .summary = "List every collection, or tell the story of one",
    .example = "gcscope collections run.gcs --sort pause\n"
               "gcscope collections run.gcs --number 42",
    .takes = TAKES_TABLE | TAKES_PROCESS | TAKES_TIME,
    .min_arguments = 1,
    .max_arguments = 1,
    .options = options,
    .run = run,
};
