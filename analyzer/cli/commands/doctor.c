#include "analyzer/rules/doctor.h"
#include "analyzer/cli/raw_option.h"
#include "analyzer/cli/series.h"

static gboolean all;

static const GOptionEntry options[] = {
    { "all", 0, 0, G_OPTION_ARG_NONE, &all,
      "Show the evidence for every rule, as JSON and CSV always do", NULL },
    RAW_OPTION,
    { 0 },
};

static bool run(struct invocation *call, GError **error)
{
    g_autofree const struct scope **earlier = NULL;
    const struct scope *last = cli_open_series(call, &earlier, error);
    if (!last)
        return false;

    struct table *out = cli_table(call, "rows", NULL);
    g_autoptr(Diagnosis) diagnosis = diagnosis_make(last, earlier, out, error);
    if (!diagnosis)
        return false;
    if (all)
        out->limit = TABLE_UNLIMITED;
    bool is_text = call->style.format == OUTPUT_TEXT;
    diagnosis_table(diagnosis, is_text ? DIAGNOSIS_TO_READ : DIAGNOSIS_EVERY_RULE, out);
    if (is_text)
        diagnosis_note_rest(diagnosis, out);
    if (is_text && all) {
        struct table *rules = cli_table(call, "rules", NULL);
        rules->limit = TABLE_UNLIMITED;
        diagnosis_rules_table(diagnosis, rules);
    }
    return true;
}

const struct command command_doctor = {
    .name = "doctor",
    .usage = "[EARLIER...] FILE",
    .summary = "Find known problems, with their cause and their fix",
    .details = "Each rule is found, clear or unknown; findings come first, costliest at the top.\n"
               "EARLIER dumps of the same program, oldest first, show what grows.",
    .example = "gcscope doctor run.gcs\ngcscope doctor monday.hprof tuesday.hprof",
    .takes = TAKES_TABLE | TAKES_PROCESS | TAKES_TIME,
    .min_arguments = 1,
    .max_arguments = ANY_NUMBER,
    .options = options,
    .run = run,
};
