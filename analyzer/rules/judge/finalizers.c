/* Rules about objects that are left to their finalizers. */
#include "analyzer/rules/judge/judge.h"

/* By the finalizer queue in a snapshot. */
static enum verdict judge_waiting(const struct finalizer_evidence *all, double least_count,
                                  struct finding *finding)
{
    if (isnan(all->waiting))
        return lacking(finding, NEED_FINALIZERS);
    SAY(finding, "%s dead objects wait for their finalizers, and keep %s alive.",
        COUNT(all->waiting), BYTES(all->waiting_bytes));
    finding->blame = all->waiting_type;
    finding->cost_bytes = all->waiting_bytes;
    return found_if(all->waiting >= least_count);
}

static enum verdict judge_missed_dispose(const struct evidence *evidence, struct finding *finding)
{
    const struct finalizer_evidence *all = &evidence->finalizers;

    if (isnan(all->finalized))
        return judge_waiting(all, LEAST_FINALIZED, finding);
    if (!all->forgotten_type || all->finalized == 0) {
        SAY(finding, "%s objects were left to their finalizers.", COUNT(all->finalized));
        return VERDICT_CLEAR;
    }
    SAY(finding, "%s of %s were left to their finalizer", COUNT(all->finalized),
        all->forgotten_type);
    if (!isnan(all->suppressed))
        SAY(finding, ", and %s were disposed of", COUNT(all->suppressed));
    SAY(finding, ".");
    finding->blame = all->forgotten_type;
    finding->cost_ns = all->run_ns * fmin(evidence->collections.count / all->collections, 1);
    finding->cost_bytes = isnan(all->run_ns) ? all->finalized_bytes : NAN;
    /* A runtime itself finalizes some objects at every collection, and only a name tells them
     * apart. */
    double usual = (names_match(evidence->runtime->names.unnamed, all->forgotten_type) ? 40 : 5) *
                   all->collections;
    bool is_habit =
        isnan(all->suppressed) ? all->finalized > usual : 9 * all->finalized > all->suppressed;
    return found_if(all->finalized >= LEAST_FINALIZED && is_habit);
}

const struct rule rule_missed_dispose = {
    .id = "missed-dispose",
    .title = "Objects are left to their finalizers",
    .judge = judge_missed_dispose,
    .cause =
        "Such an object holds its resource until some later collection, and survives one more.",
    .remedy = SENTENCES(ALWAYS("Dispose of it on every path.")),
};

static enum verdict judge_blocked_finalizer(const struct evidence *evidence,
                                            struct finding *finding)
{
    const struct finalizer_evidence *all = &evidence->finalizers;

    blame(finding, all->waiting_type, NEED_FINALIZERS);
    if (!isnan(all->backlog)) {
        SAY(finding, "The last collection found %s finalizers still waiting from earlier ones",
            COUNT(all->backlog));
        SAY(finding, ", against %s halfway through.", COUNT(all->earlier_backlog));
        finding->cost_bytes = fmax(all->backlog_bytes, all->waiting > 0 ? all->waiting_bytes : NAN);
        finding->cost_ns = isnan(finding->cost_bytes) ? all->run_ns : NAN;
        return found_if(all->least_recent_backlog > 0 && all->backlog >= LEAST_FINALIZED &&
                        all->backlog > 1.25 * all->earlier_backlog);
    }
    return judge_waiting(all, 10 * LEAST_FINALIZED, finding);
}

const struct rule rule_blocked_finalizer = {
    .id = "blocked-finalizer",
    .title = "The finalizer queue is not draining",
    .judge = judge_blocked_finalizer,
    .cause = "One thread runs every finalizer, so one that waits holds up the rest, with all that "
             "they refer to.",
    .remedy = SENTENCES(ALWAYS("Take locks, sleeps and I/O out of finalizers, and dispose of "
                               "objects so that fewer need one.")),
};
