#include <string.h>

#include "analyzer/cli/command.h"
#include "analyzer/rules/budgets.h"
#include "analyzer/rules/tuning/tuning.h"

static struct {
    char *pause, *p99_pause, *pause_share, *allocated, *baseline, *growth;
    char **counts, **rules;
} given;

static const GOptionEntry options[] = {
    { "max-pause", 0, 0, G_OPTION_ARG_FILENAME, &given.pause, "The longest pause, such as 5ms",
      "TIME" },
    { "max-p99-pause", 0, 0, G_OPTION_ARG_FILENAME, &given.p99_pause, "The 99th-percentile pause",
      "TIME" },
    { "max-pause-share", 0, 0, G_OPTION_ARG_FILENAME, &given.pause_share,
      "The share of the time spent paused, such as 5%", "PERCENT" },
    { "max-allocated", 0, 0, G_OPTION_ARG_FILENAME, &given.allocated,
      "The bytes allocated, such as 2G", "SIZE" },
    { "max-count", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.counts,
      "Live objects of a type in the last snapshot; may be repeated", "TYPE=N" },
    { "baseline", 0, 0, G_OPTION_ARG_FILENAME, &given.baseline,
      "The recording or dump that --max-growth compares with", "FILE" },
    { "max-growth", 0, 0, G_OPTION_ARG_FILENAME, &given.growth,
      "Growth of the live heap over the baseline, such as 10M or 5%", "SIZE|PERCENT" },
    { "fail-on", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.rules,
      "Rules of gcscope doctor that must be clear, or \"any\" for no finding at all", "RULE,..." },
    { 0 },
};

/* A bare 5 or 0.5 could be a fraction or a percentage, so the sign is required. */
static bool parse_percent(const char *option, const char *text, double *share, GError **error)
{
    if (!text)
        return true;
    char *end;
    *share = g_ascii_strtod(text, &end) / 100;
    return (end > text && strcmp(end + strspn(end, " "), "%") == 0 && *share >= 0 &&
            isfinite(*share)) ||
           FAIL(error, "%s takes a percentage with its sign, such as 5%%, not \"%s\"", option,
                text);
}

static bool parse_ms(const char *option, const char *text, double *ms, GError **error)
{
    uint64_t ns = 0;
    bool ok = cli_parse_duration(option, text, &ns, error);
    *ms = text ? (double)ns / MS : NAN;
    return ok;
}

static bool parse_size(const char *option, const char *text, double *size, GError **error)
{
    uint64_t bytes = 0;
    bool ok = cli_parse_bytes(option, text, &bytes, error);
    *size = text ? (double)bytes : NAN;
    return ok;
}

static bool parse_growth(struct budgets *budgets, GError **error)
{
    budgets->growth_bytes = budgets->growth_share = NAN;
    if (!given.growth != !given.baseline)
        return FAIL(error, "--max-growth and --baseline go together");
    return given.growth && strchr(given.growth, '%')
               ? parse_percent("--max-growth", given.growth, &budgets->growth_share, error)
               : parse_size("--max-growth", given.growth, &budgets->growth_bytes, error);
}

static bool parse_counts(GArray *counts, GError **error)
{
    for (char **text = given.counts; text && *text; text++) {
        char *equals = strrchr(*text, '=');
        uint64_t most;
        if (!equals || equals == *text ||
            !g_ascii_string_to_unsigned(equals + 1 + strspn(equals + 1, " "), 10, 0, G_MAXINT64,
                                        &most, NULL))
            return FAIL(error, "--max-count takes TYPE=N, such as Session=0, not \"%s\"", *text);
        *equals = '\0';
        struct count_limit limit = { g_strstrip(*text), (double)most };
        g_array_append_val(counts, limit);
    }
    return true;
}

static bool parse_rules(struct budgets *budgets, GError **error)
{
    if (!given.rules)
        return true;
    g_autofree char *list = g_strjoinv(",", given.rules);
    g_auto(GStrv) ids = g_strsplit(*list ? list : " ", ",", -1);

    for (char **id = ids; *id; id++) {
        const struct rule *rule = rule_named(g_strstrip(*id));
        rule = rule ? rule : tuning_rule_named(*id);
        if (rule)
            g_ptr_array_add(budgets->rules, (void *)rule);
        else if (g_ascii_strcasecmp(*id, "any") == 0)
            budgets->no_findings = true;
        else
            return FAIL(error, "no rule is named \"%s\"; gcscope doctor --all FILE lists them",
                        *id);
    }
    return true;
}

static bool parse_budgets(struct budgets *budgets, GError **error)
{
    if (!given.pause && !given.p99_pause && !given.pause_share && !given.allocated &&
        !given.growth && !given.baseline && !given.counts && !given.rules)
        return FAIL(error, "check needs a budget, such as --max-pause 5ms or --fail-on any");
    budgets->pause_share = NAN;
    return parse_ms("--max-pause", given.pause, &budgets->pause_ms, error) &&
           parse_ms("--max-p99-pause", given.p99_pause, &budgets->p99_pause_ms, error) &&
           parse_percent("--max-pause-share", given.pause_share, &budgets->pause_share, error) &&
           parse_size("--max-allocated", given.allocated, &budgets->allocated_bytes, error) &&
           parse_growth(budgets, error) && parse_counts(budgets->counts, error) &&
           parse_rules(budgets, error);
}

static bool run(struct invocation *call, GError **error)
{
    g_autoptr(GArray) counts = g_array_new(false, false, sizeof(struct count_limit));
    g_autoptr(GPtrArray) rules = g_ptr_array_new();
    struct budgets budgets = { .counts = counts, .rules = rules };
    const struct scope *scope =
        parse_budgets(&budgets, error) ? cli_open(call, call->arguments[0], error) : NULL;
    enum outcome worst;

    if (!scope || (given.baseline && !(budgets.baseline = cli_open(call, given.baseline, error))))
        return false;
    struct table *out = cli_table(call, "rows", NULL);
    out->limit = TABLE_UNLIMITED; /* or a failure could be left out */
    if (!budgets_check(scope, &budgets, out, &worst, error))
        return false;
    if (worst == OUTCOME_NOT_RECORDED)
        table_warn(out, false, "a budget needs something that was not recorded");
    if (worst != OUTCOME_PASS)
        call->status = worst == OUTCOME_FAIL           ? EXIT_OVER_BUDGET
                       : worst == OUTCOME_NOT_RECORDED ? EXIT_ERROR
                                                       : EXIT_INCOMPLETE;
    return true;
}

const struct command command_check = {
    .name = "check",
    .usage = "FILE BUDGET...",
    .summary = "Fail a build that goes over its budgets",
    .details =
        "The status is 0 if every budget is kept and 1 if one is broken. One that cannot be\n"
        "checked never passes: 2 if its data was not recorded, 3 if that is incomplete.",
    .example =
        "gcscope check run.gcs --max-pause 5ms --max-pause-share 5% --fail-on leak\n"
        "gcscope check new.hprof --baseline old.hprof --max-growth 10% --max-count Session=0",
    .takes = TAKES_TABLE | TAKES_PROCESS | TAKES_TIME,
    .min_arguments = 1,
    .max_arguments = 1,
    .options = options,
    .run = run,
};
