#include "analyzer/analysis/timeline/pauses.h"
#include "analyzer/analysis/timeline/blame.h"
#include "analyzer/analysis/timeline/waits.h"
#include "analyzer/cli/sections.h"

static char *by;

static const GOptionEntry options[] = {
    { "by", 0, 0, G_OPTION_ARG_FILENAME, &by, "Show only this table",
      "generation|reason|phase|field|pin|thread|caller|span|finalizer|safepoint|stall" },
    { 0 },
};

static const char *const keys[] = { "generation", "reason",    "phase",  "field",
                                    "pin",        "thread",    "caller", "span",
                                    "finalizer",  "safepoint", "stall",  NULL };

static const struct report_section sections[] = {
    { "generations", NULL, CAPABILITY_COLLECTIONS, pauses_generations_table },
    { "reasons", "Why collections started", CAPABILITY_COLLECTIONS, blame_reasons_table },
    { "phases", "Where the time went", CAPABILITY_COLLECTIONS, blame_phases_table },
    { "fields", "Old fields that pointed to young objects", CAPABILITY_BLAME, blame_fields_table },
    { "pins", "Pins, at their worst", CAPABILITY_BLAME, blame_pins_table },
    { "threads", "Threads that were last to stop", CAPABILITY_COLLECTIONS, blame_threads_table },
    { "callers", "Induced collections", CAPABILITY_COLLECTIONS, blame_callers_table },
    { "spans", "Pauses inside the program's spans", CAPABILITY_MARKERS, pauses_spans_table },
    { "finalizers", "Finalizers", CAPABILITY_FINALIZERS, blame_finalizers_table },
    { "safepoints", "Safepoints, for collections and all else", CAPABILITY_COLLECTIONS,
      waits_safepoints_table },
    { "stalls", "Threads that waited for the collector", CAPABILITY_COLLECTIONS,
      waits_stalls_table },
};

static bool run(struct invocation *call, GError **error)
{
    int key = 0;
    if (!cli_parse_choice("--by", by, keys, &key, error))
        return false;
    struct scope *scope = cli_open(call, call->arguments[0], error);
    if (!scope)
        return false;
    struct table *out = cli_table(call, sections[key].name, NULL);
    struct period period;
    if (!period_open(scope, sections[key].capability, out, &period, error) ||
        !sections[key].fill(&period, out, error))
        return false;

    return by || cli_add_sections(call, &period, sections + 1, G_N_ELEMENTS(sections) - 1, error);
}

const struct command command_pauses = {
    .name = "pauses",
    .usage = "FILE",
    .summary = "Show where pause time goes, and which code is behind it",
    .example = "gcscope pauses run.gcs\n"
               "gcscope pauses run.gcs --by field --format csv",
    .takes = TAKES_TABLE | TAKES_PROCESS | TAKES_TIME,
    .min_arguments = 1,
    .max_arguments = 1,
    .options = options,
    .run = run,
};
