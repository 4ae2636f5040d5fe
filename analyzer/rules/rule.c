#include "analyzer/rules/rule.h"

#define RULE_ADDRESS(name) &rule_##name,
const struct rule *const all_rules[] = { EACH_RULE(RULE_ADDRESS) NULL };

static const char *const needs[NEED_COUNT][RUNTIMES] = {
    [NEED_COLLECTIONS] = {
        "Record the running program with `gcscope record --kernel`.",
        [RUNTIME_LIBGC] = "Record the running program with `gcscope record`.",
        [RUNTIME_DOTNET] = "Record the running program with `gcscope record`, or give a .nettrace.",
    },
    [NEED_MORE_COLLECTIONS] = { "Record for longer, under load: ten collections are needed." },
    [NEED_DETAILS] = {
        "Only libgcscope and .NET record what this needs.",
        [RUNTIME_LIBGC] = "Record with `gcscope record` and all its --events, until there have "
                          "been collections.",
        [RUNTIME_DOTNET] = "Record with `gcscope record`, or trace the GC keyword at level 5.",
    },
    [NEED_FULL_COLLECTION] = {
        "Only libgcscope and .NET record what this needs.",
        [RUNTIME_LIBGC] = "Record until there has been a full collection, or add --snapshot exit.",
        [RUNTIME_DOTNET] = "Record until there has been a full collection.",
    },
    [NEED_ALLOCATIONS] = {
        "Only libgcscope and .NET record what this needs.",
        [RUNTIME_LIBGC] = "Record with `gcscope record`, and leave --allocations on.",
        [RUNTIME_DOTNET] = "Record with `gcscope record`, or trace the GC keyword at level 5.",
    },
    [NEED_EXACT_ALLOCATIONS] = {
        "Only libgcscope can record every allocation, which this needs.",
        [RUNTIME_LIBGC] = "Record with --allocations all.",
    },
    [NEED_GAPS] = { "Only libgcscope records the sizes of gaps." },
    [NEED_LIFETIMES] = {
        "Only libgcscope and .NET record what this needs.",
        [RUNTIME_DOTNET] = "Record with `gcscope record --events all:verbose`.",
        [RUNTIME_LIBGC] = "Record with `gcscope record` and all its --events, until there have "
                          "been collections.",
    },
    [NEED_FINALIZERS] = {
        "Only libgcscope and .NET record what this needs.",
        [RUNTIME_LIBGC] = "Record for longer, with all --events, or add --snapshot exit.",
        [RUNTIME_DOTNET] = "Record with `gcscope record --snapshot every=10s`.",
    },
    [NEED_SNAPSHOT] = {
        "Give a heap dump.",
        [RUNTIME_LIBGC] = "Take a snapshot: `gcscope record --snapshot exit`, or "
                          "`gcscope snapshot -p PID`.",
        [RUNTIME_DOTNET] = "Take a snapshot with `gcscope snapshot -p PID`, or give a .gcdump.",
        [RUNTIME_JAVA] = "Give a heap dump, from `jcmd PID GC.heap_dump FILE`.",
    },
    [NEED_CONTENTS] = { "This kind of dump does not hold the contents of objects." },
    [NEED_GROWTH] = {
        "Take a later dump too, and run `gcscope doctor EARLIER LATER`.",
        [RUNTIME_LIBGC] = "Record for longer, or with --snapshot every=10s, or run "
                          "`gcscope doctor EARLIER LATER` on two snapshots.",
        [RUNTIME_DOTNET] = "Record for longer, or run `gcscope doctor EARLIER LATER` on two dumps.",
    },
    [NEED_LIVE_RECORDING] = {
        "Only libgcscope and .NET record what this needs.",
        [RUNTIME_LIBGC] = "Record the running program with `gcscope record`, for a second or more.",
        [RUNTIME_DOTNET] = "Record the running program with `gcscope record`, for a second or more.",
    },
    [NEED_COMPLETE_INPUT] = { "Nothing showed in what was kept, but some input is missing: record "
                              "again." },
    [NEED_BLAME] = {
        "Only libgcscope records that.",
        [RUNTIME_LIBGC] = "Record with `gcscope record` and all its --events.",
    },
    [NEED_TYPE_NAMES] = { "Record with `gcscope record`, or add the keywords 0x1080000 to the "
                          "trace." },
};

static const char *for_runtime(const char *const texts[RUNTIMES], enum runtime runtime)
{
    return texts[runtime] ? texts[runtime] : texts[RUNTIME_OTHER];
}

static void ask_for_name(struct finding *finding, enum runtime runtime)
{
    if (is_type_address(finding->blame))
        g_string_append_printf(finding->evidence, " The type's name was not recorded. %s",
                               for_runtime(needs[NEED_TYPE_NAMES], runtime));
    else if (!finding->blame && finding->need != NEED_NOTHING)
        g_string_append_printf(finding->evidence, " What is to blame was not recorded. %s",
                               for_runtime(needs[finding->need], runtime));
}

const struct rule *rule_named(const char *id)
{
    const struct rule *const *rule = all_rules;
    while (*rule && g_ascii_strcasecmp((*rule)->id, id) != 0)
        rule++;
    return *rule;
}

struct finding rule_apply(const struct rule *rule, const struct evidence *evidence)
{
    struct finding finding = {
        .rule = rule, .evidence = g_string_new(NULL), .cost_ns = NAN, .cost_bytes = NAN
    };

    finding.verdict = rule->judge(evidence, &finding);
    if (finding.verdict == VERDICT_CLEAR && evidence->incomplete) {
        finding.verdict = VERDICT_UNKNOWN;
        finding.need = NEED_COMPLETE_INPUT;
    }
    if (finding.verdict == VERDICT_FOUND) {
        ask_for_name(&finding, evidence->runtime);
    } else {
        finding.blame = NULL;
        finding.cost_ns = finding.cost_bytes = NAN;
    }
    finding.cost_share = fmax(finding.cost_ns / evidence->elapsed_ns,
                              finding.cost_bytes / evidence->memory.peak_bytes);
    if (finding.cost_share > 1)
        finding.cost_share = 1;
    return finding;
}

const char *verdict_name(enum verdict verdict)
{
    return verdict == VERDICT_FOUND ? "found" : verdict == VERDICT_CLEAR ? "clear" : "unknown";
}

const char *finding_advice(const struct finding *finding, enum runtime runtime)
{
    if (finding->verdict == VERDICT_CLEAR)
        return NULL;
    return for_runtime(finding->verdict == VERDICT_FOUND ? finding->rule->remedies
                                                         : needs[finding->need],
                       runtime);
}
