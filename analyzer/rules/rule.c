#include "analyzer/rules/rule.h"

#define RULE_ADDRESS(name) &rule_##name,
const struct rule *const all_rules[] = { EACH_RULE(RULE_ADDRESS) NULL };

#define ALL_EVENTS \
    "Record with `gcscope record` and all its --events, until there have been collections."
#define LEVEL_5 "Record with `gcscope record`, or trace the GC keyword at level 5."
#define FOR_A_SECOND "Record the running program with `gcscope record`, for a second or more."
#define JAVA_DUMP "Take a heap dump with `jcmd PID GC.heap_dump FILE`."
#define TWO_DUMPS "Take two dumps some time apart, and run `gcscope doctor EARLIER LATER`."
#define ANY_RUNTIME(text)            \
    {                                \
        text, text, text, text, text \
    }

/* How to get what is needed. NULL where a runtime cannot give it. */
static const char *const needs[NEED_COUNT][RUNTIMES] = {
    [NEED_COLLECTIONS] = {
        "Record the running program with `sudo gcscope record --kernel`.",
        [RUNTIME_LIBGC] = "Record the running program with `gcscope record`.",
        [RUNTIME_DOTNET] = "Record the running program with `gcscope record`, or give a .nettrace.",
        [RUNTIME_JAVA] = "A dump has no pauses. For those, record the running JVM: "
                         "`sudo gcscope record --kernel -p PID`.",
        [RUNTIME_V8] = "A snapshot has no pauses. For those of a Node program, record it as it "
                       "runs: `sudo gcscope record --kernel -p PID`.",
    },
    [NEED_MORE_COLLECTIONS] =
        ANY_RUNTIME("Record for longer, under load: ten collections are needed."),
    [NEED_DETAILS] = { [RUNTIME_LIBGC] = ALL_EVENTS, [RUNTIME_DOTNET] = LEVEL_5 },
    [NEED_FULL_COLLECTION] = {
        [RUNTIME_LIBGC] = "Record until there has been a full collection, or add --snapshot exit.",
        [RUNTIME_DOTNET] = "Record until there has been a full collection.",
    },
    [NEED_ALLOCATIONS] = {
        [RUNTIME_LIBGC] = "Record with `gcscope record`, and leave --allocations on.",
        [RUNTIME_DOTNET] = LEVEL_5,
    },
    [NEED_EXACT_ALLOCATIONS] = { [RUNTIME_LIBGC] = "Record with --allocations all." },
    [NEED_LIFETIMES] = {
        [RUNTIME_LIBGC] = ALL_EVENTS,
        [RUNTIME_DOTNET] = "Record with `gcscope record --events all:verbose`.",
    },
    [NEED_FINALIZERS] = {
        [RUNTIME_LIBGC] = "Record for longer, with all --events, or add --snapshot exit.",
        [RUNTIME_DOTNET] = "Record with `gcscope record --snapshot every=10s`.",
        [RUNTIME_JAVA] = JAVA_DUMP,
    },
    [NEED_SNAPSHOT] = {
        [RUNTIME_LIBGC] = "Take a snapshot: `gcscope record --snapshot exit`, or "
                          "`gcscope snapshot -p PID`.",
        [RUNTIME_DOTNET] = "Take a snapshot with `gcscope snapshot -p PID`, or give a .gcdump.",
        [RUNTIME_JAVA] = JAVA_DUMP,
        [RUNTIME_V8] = "Take a heap snapshot, as with `node --heapsnapshot-signal=SIGUSR2`.",
    },
    [NEED_GROWTH] = {
        [RUNTIME_LIBGC] = "Record for longer, or with --snapshot every=10s, or run "
                          "`gcscope doctor EARLIER LATER` on two snapshots.",
        [RUNTIME_DOTNET] = "Record for longer, or run `gcscope doctor EARLIER LATER` on two dumps.",
        [RUNTIME_JAVA] = TWO_DUMPS,
        [RUNTIME_V8] = TWO_DUMPS,
    },
    [NEED_HOLDER] = {
        [RUNTIME_LIBGC] = "Record with `gcscope record --snapshot every=10s`.",
        [RUNTIME_DOTNET] = "Record with `gcscope record --snapshot every=10s` for the holder, or "
                           "with --events all:verbose for the site.",
    },
    [NEED_LIVE_RECORDING] = { [RUNTIME_LIBGC] = FOR_A_SECOND, [RUNTIME_DOTNET] = FOR_A_SECOND },
    [NEED_COMPLETE_INPUT] = ANY_RUNTIME("Nothing showed in what was kept, but some input is "
                                        "missing: record or dump it again."),
    [NEED_BLAME] = { [RUNTIME_LIBGC] = "Record with `gcscope record` and all its --events." },
    [NEED_TYPE_NAMES] = { [RUNTIME_DOTNET] = "Record with `gcscope record`, or add the keywords "
                                             "0x1080000 to the trace." },
};

static void ask_for_name(struct finding *finding, enum runtime runtime)
{
    if (is_type_address(finding->blame) && needs[NEED_TYPE_NAMES][runtime])
        g_string_append_printf(finding->evidence, " The type's name was not recorded. %s",
                               needs[NEED_TYPE_NAMES][runtime]);
    else if (!finding->blame && needs[finding->need][runtime])
        g_string_append_printf(finding->evidence, " What is to blame was not recorded. %s",
                               needs[finding->need][runtime]);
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
    if (finding.verdict == VERDICT_UNKNOWN && !needs[finding.need][evidence->runtime])
        finding.need = NEED_ANOTHER_RUNTIME;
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
    if (finding->verdict == VERDICT_UNKNOWN)
        return finding->need == NEED_ANOTHER_RUNTIME ? "Nothing that this runtime records can tell."
                                                     : needs[finding->need][runtime];
    const char *const *remedies = finding->rule->remedies;
    return remedies[runtime] ? remedies[runtime] : remedies[RUNTIME_OTHER];
}
