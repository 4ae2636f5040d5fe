/* Rules about objects that are left to their finalizers. */
#include "analyzer/rules/judge/judge.h"

#define LEAST_BLOCKED (10 * LEAST_FINALIZED) /* objects that wait, in one snapshot */

/* By the finalizer queue in a snapshot. */
static enum verdict judge_waiting(const struct evidence *evidence, double least_count,
                                  struct finding *finding)
{
    const struct finalizer_evidence *all = &evidence->finalizers;
    if (isnan(all->waiting))
        return lacking(finding, NEED_FINALIZERS);

    SAY(finding, "%s dead objects wait for their finalizers, and keep %s alive.",
        COUNT(all->waiting), BYTES(all->waiting_bytes));
    if (all->waiting_type)
        SAY(finding, " The commonest is %s.", all->waiting_type);
    finding->cost_bytes = all->waiting_bytes;
    return found_if(all->waiting >= least_count);
}

static enum verdict judge_missed_dispose(const struct evidence *evidence, struct finding *finding)
{
    const struct finalizer_evidence *all = &evidence->finalizers;
    const struct runtime_names *names = &evidence->runtime->names;

    if (isnan(all->finalized)) {
        finding->blame = all->waiting_type;
        bool are_its_own = names_match(names->own_finalizable, all->waiting_type);
        enum verdict verdict =
            judge_waiting(evidence, are_its_own ? INFINITY : LEAST_FINALIZED, finding);
        /* Those that wait behind a finalizer are only its victims. */
        if (verdict == VERDICT_FOUND && all->running && all->waiting >= LEAST_BLOCKED)
            finding->same_as = &rule_blocked_finalizer;
        return verdict == VERDICT_FOUND ? found_if_it_matters(evidence, finding, true) : verdict;
    }
    /* Where only runs are told, the objects that still wait have no type yet. */
    double unnamed = isnan(all->suppressed) ? fmax(all->backlog, 0) : 0;
    if (!all->forgotten_type || all->finalized == 0) {
        SAY(finding, "No finalizer ran but the runtime's own.");
        return unnamed >= LEAST_FINALIZED ? lacking(finding, NEED_FINALIZERS) : VERDICT_CLEAR;
    }
    bool has_name = !names_match(names->unnamed, all->forgotten_type);
    SAY(finding, "%s of %s were left to their finalizer", COUNT(all->finalized),
        has_name ? all->forgotten_type : "one type");
    if (!isnan(all->suppressed))
        SAY(finding, ", and %s were disposed of", COUNT(all->suppressed));
    else if (unnamed > 0)
        SAY(finding, ", and %s more objects of any type still wait for theirs", COUNT(unnamed));
    SAY(finding, ".");
    finding->blame = all->forgotten_type;
    finding->cost_ns =
        all->pause_ns + all->run_ns * fmin(evidence->collections.count / all->collections, 1);
    finding->cost_bytes = isnan(all->run_ns) ? all->finalized_bytes : NAN;

    /* A runtime itself finalizes some objects at every collection, and only a name tells them
     * apart. */
    double usual = (has_name ? 5 : 40) * all->collections, count = all->finalized + unnamed;
    bool is_habit = isnan(all->suppressed) ? count > usual : 9 * count > all->suppressed;
    return found_if_it_matters(evidence, finding, count >= LEAST_FINALIZED && is_habit);
}

const struct rule rule_missed_dispose = {
    .id = "missed-dispose",
    .title = "Objects are left to their finalizers",
    .judge = judge_missed_dispose,
    .cause =
        "Such an object holds its resource until some later collection, and survives one more.",
    .remedy = SENTENCES(ALWAYS("Dispose of it on every path.")),
    .see_more = SENTENCES(WHEN(HAS_SNAPSHOT, "types FILE"), ALWAYS("pauses FILE")),
};

static enum verdict judge_blocked_in_snapshot(const struct evidence *evidence,
                                              struct finding *finding)
{
    const struct finalizer_evidence *all = &evidence->finalizers;
    enum verdict verdict = judge_waiting(evidence, LEAST_BLOCKED, finding);
    /* The collection that precedes a dump queues whatever has died since the last one. */
    if (!all->running)
        return verdict == VERDICT_FOUND && all->waiting_bytes < MB
                   ? lacking(finding, NEED_LIVE_RECORDING)
                   : verdict;
    SAY(finding, " The finalizer thread is in %s", all->running);
    if (all->running_callee)
        SAY(finding, ", at a call of %s", all->running_callee);
    SAY(finding, ".");
    finding->blame = all->running;
    return verdict;
}

static enum verdict judge_blocked_finalizer(const struct evidence *evidence,
                                            struct finding *finding)
{
    const struct finalizer_evidence *all = &evidence->finalizers;

    if (isnan(all->backlog))
        return judge_blocked_in_snapshot(evidence, finding);

    SAY(finding, "The last collection found %s finalizers still waiting from earlier ones",
        COUNT(all->backlog));
    SAY(finding, ", against %s halfway through.", COUNT(all->earlier_backlog));
    const char *type = names_match(evidence->runtime->names.unnamed, all->blocking_type)
                           ? "one type"
                           : all->blocking_type;
    if (type && isnan(all->blocking_ns))
        SAY(finding, " The finalizer of %s was never seen to return.", type);
    else if (type)
        SAY(finding, " The finalizer of %s has run for %s.", type, TIME(all->blocking_ns));
    else if (all->backlog > 0)
        SAY(finding, " The recording does not show which finalizer holds them up.");
    finding->blame = all->blocking_type;
    finding->cost_bytes = fmax(all->backlog_bytes, all->waiting > 0 ? all->waiting_bytes : NAN);
    finding->cost_ns = isnan(finding->cost_bytes) ? all->blocking_ns : NAN;
    bool is_stuck = all->least_recent_backlog > 0 && all->backlog >= LEAST_FINALIZED &&
                    all->backlog > 1.25 * all->earlier_backlog;
    finding->urgency = is_stuck ? URGENCY_STUCK : URGENCY_USUAL;
    return found_if(is_stuck);
}

const struct rule rule_blocked_finalizer = {
    .id = "blocked-finalizer",
    .title = "The finalizer queue is not draining",
    .judge = judge_blocked_finalizer,
    .cause =
        "One thread runs every finalizer, so one that blocks or is slow holds up the rest, with "
        "all that they refer to.",
    .remedy = SENTENCES(ALWAYS("Take locks, sleeps and I/O out of finalizers, and dispose of "
                               "objects so that fewer need one.")),
    .see_more = SENTENCES(WHEN(HAS_SNAPSHOT, "types FILE"), ALWAYS("pauses FILE")),
};
