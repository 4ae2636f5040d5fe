/* The rule about memory that runs short, or has run out. */
#include <signal.h>
#include <string.h>

#include "analyzer/rules/judge/judge.h"

#define HIGH_LOAD 0.9
/* The rest of a heap's limit has to hold new objects and the gaps, so it is reached sooner. */
#define NEAR_HEAP_LIMIT 0.8
/* A small heap can fail at this share already, since it takes its memory in large pieces. */
#define WELL_FILLED 0.6

bool is_near_heap_limit(const struct evidence *evidence)
{
    return evidence->memory.peak_live_bytes >= NEAR_HEAP_LIMIT * evidence->memory.heap_limit_bytes;
}

bool is_near_untold_limit(const struct evidence *evidence)
{
    const struct collection_evidence *all = &evidence->collections;
    return isnan(evidence->memory.heap_limit_bytes) && all->cramped_count >= 5 &&
           all->cramped_ns > HIGH_PAUSE_SHARE / 2 * all->cramped_span_ns;
}

/* A shell, and a runtime that catches a signal, give 128 and its number as the status. */
static bool was_asked_to_stop(const struct ending_evidence *ending)
{
    double signal = ending->exit_signal > 0 ? ending->exit_signal : ending->exit_status - 128;
    return signal == SIGINT || signal == SIGTERM || signal == SIGHUP;
}

static bool ended_badly(const struct ending_evidence *ending)
{
    return (ending->exit_status > 0 || ending->exit_signal > 0) && !was_asked_to_stop(ending);
}

static void say_ending(const struct ending_evidence *ending, struct finding *finding)
{
    const char *signal =
        ending->exit_signal > 0 ? sigabbrev_np((int)fmin(ending->exit_signal, NSIG)) : NULL;

    if (signal)
        SAY(finding, "The process was killed by SIG%s", signal);
    else if (ending->exit_signal > 0)
        SAY(finding, "The process was killed by signal %.0f", ending->exit_signal);
    else
        SAY(finding, "The process exited with status %.0f", ending->exit_status);
}

static bool tell_of_failures(const struct evidence *evidence, struct finding *finding)
{
    const struct memory_evidence *memory = &evidence->memory;
    if (!(memory->failures > 0))
        return false;

    finding->title = "The program ran out of memory";
    finding->blame = memory->failure_site;
    SAY(finding, "An allocation failed at %.3f s", memory->first_failure_ns / SECOND);
    if (memory->failure_site)
        SAY(finding, ", in %s", memory->failure_site);
    if (memory->failures > 1)
        SAY(finding, ", and %s more after it", COUNT(memory->failures - 1));
    SAY(finding, ". ");
    if (ended_badly(&evidence->ending)) {
        say_ending(&evidence->ending, finding);
        SAY(finding, " %s later. ", TIME(fmax(evidence->end_ns - memory->first_failure_ns, 0)));
    }
    return true;
}

/* The last large objects were certainly still in the heap. If a collection came after them, it is
 * enough that large objects brought on collections, and that one site made most of them. */
static void blame_large_objects(const struct evidence *evidence, struct finding *finding)
{
    struct culprit last = evidence->ending.last_large.first;
    struct top_culprits all = evidence->allocations.hottest_large;
    double least_bytes = LEAST_BLAMED_SHARE * evidence->ending.heap_bytes;

    if (last.amount >= least_bytes) {
        SAY(finding, "%s of that had just been allocated in %s. ", BYTES(last.amount), last.name);
        finding->blame = last.name;
    } else if (evidence->collections.large_count > evidence->collections.count / 2 &&
               all.first.amount >= fmax(least_bytes, all.total / 2)) {
        SAY(finding, "Large objects started most collections, and %s allocated %s of them. ",
            all.first.name, BYTES(all.first.amount));
        finding->blame = all.first.name;
    }
}

/* Each of these is a sign, and no proof, since the failure itself is not in the recording. */
static bool tell_of_death(const struct evidence *evidence, struct finding *finding)
{
    const struct memory_evidence *memory = &evidence->memory;
    const struct ending_evidence *ending = &evidence->ending;
    bool by_kernel = ending->exit_signal == SIGKILL;
    bool at_cgroup_limit =
        by_kernel && memory->resident_bytes >= NEAR_HEAP_LIMIT * memory->limit_bytes;
    bool at_heap_limit =
        !by_kernel && ending->heap_bytes >= NEAR_HEAP_LIMIT * memory->heap_limit_bytes;
    bool thrashed = !by_kernel && ending->full_share > 0.5 &&
                    ending->since_collection_ns < fmax(2 * SECOND, evidence->elapsed_ns / 10);
    /* A runtime may abort as soon as one full collection fails to make room. But it also aborts on
     * other errors, so the heap must be well filled, or that collection surely the last. */
    bool gave_up = ending->exit_signal == SIGABRT && ending->last_was_full &&
                   ending->since_collection_ns < SECOND / 2 &&
                   (isnan(memory->heap_limit_bytes)
                        ? !evidence->incomplete
                        : ending->heap_bytes >= WELL_FILLED * memory->heap_limit_bytes);
    /* This holds even if the last events are missing, since the runtime itself said so before. */
    bool had_no_room = ending->exit_signal == SIGABRT && ending->last_resort &&
                       ending->since_last_resort_ns < 2 * SECOND;
    if (!ended_badly(ending) ||
        !(at_cgroup_limit || at_heap_limit || thrashed || gave_up || had_no_room))
        return false;

    finding->title = "The program probably died for lack of memory";
    finding->blame = "the heap limit";
    say_ending(ending, finding);
    if (at_cgroup_limit) {
        SAY(finding, " with %s resident, of the %s that it may use. ",
            BYTES(memory->resident_bytes), BYTES(memory->limit_bytes));
        finding->blame = "the memory of the machine or the cgroup";
        finding->circumstances &= ~HEAP_LIMIT;
    } else if (at_heap_limit) {
        SAY(finding, " with at least %s in a heap that is limited to %s. ",
            BYTES(ending->heap_bytes), BYTES(memory->heap_limit_bytes));
    } else if (had_no_room) {
        SAY(finding,
            " soon after a full collection for the reason %s, which means that the heap could not "
            "grow. ",
            ending->last_resort);
    } else if (!thrashed) {
        SAY(finding, " right after a full collection. ");
    } else {
        SAY(finding, " after a last stretch in which full collections took %s of the time. ",
            SHARE(ending->full_share, 1));
    }
    if (at_heap_limit)
        blame_large_objects(evidence, finding);
    return true;
}

static void tell_of_cramped_heap(const struct collection_evidence *all, struct finding *finding)
{
    SAY(finding,
        "Each of the last %s full collections came before the heap had grown by a tenth, as "
        "happens near its limit, and the last left %s. The input does not give that limit. ",
        COUNT(all->cramped_count), BYTES(all->cramped_live_bytes));
    finding->circumstances |= HEAP_LIMIT;
}

/* Nothing was seen to be short. That is a pass only if the limit that counts was in view. */
static enum verdict judge_unseen(const struct evidence *evidence, double load,
                                 struct finding *finding)
{
    const struct memory_evidence *memory = &evidence->memory;
    const struct ending_evidence *ending = &evidence->ending;

    if (ending->exit_signal == SIGABRT && evidence->incomplete && memory->heap_limit_bytes > 0) {
        say_ending(ending, finding);
        SAY(finding,
            ", and its last events are missing. It may have reached its heap's limit of %s; its "
            "own last message will say. ",
            BYTES(memory->heap_limit_bytes));
        finding->urgency = URGENCY_FATAL;
        return lacking(finding, NEED_COMPLETE_INPUT);
    }
    if (!evidence->runtime->records.details && isnan(memory->heap_limit_bytes))
        return lacking_run(evidence, finding);
    if (memory->heap_limit_bytes > 0 && isnan(memory->peak_live_bytes))
        return memory->peak_heap_bytes < NEAR_HEAP_LIMIT * memory->heap_limit_bytes
                   ? VERDICT_CLEAR
                   : lacking(finding, NEED_FULL_COLLECTION);
    return isnan(load) && isnan(memory->heap_limit_bytes) ? lacking_run(evidence, finding)
                                                          : VERDICT_CLEAR;
}

static enum verdict judge_memory_pressure(const struct evidence *evidence, struct finding *finding)
{
    const struct memory_evidence *memory = &evidence->memory;
    double load = fmax(memory->load, memory->peak_resident_bytes / memory->limit_bytes);
    bool ran_out = tell_of_failures(evidence, finding) || tell_of_death(evidence, finding);
    bool is_cramped = is_near_untold_limit(evidence);
    bool is_short = is_near_heap_limit(evidence) || is_cramped || load >= HIGH_LOAD;

    if (is_cramped)
        tell_of_cramped_heap(&evidence->collections, finding);
    if (!isnan(memory->peak_live_bytes + memory->heap_limit_bytes))
        SAY(finding, "Live objects took up to %s of the heap's limit of %s. ",
            SHARE(memory->peak_live_bytes, memory->heap_limit_bytes),
            BYTES(memory->heap_limit_bytes));
    else if (!ran_out && !isnan(memory->peak_heap_bytes + memory->heap_limit_bytes))
        SAY(finding, "The heap, with its garbage, took up to %s of its limit of %s. ",
            SHARE(memory->peak_heap_bytes, memory->heap_limit_bytes),
            BYTES(memory->heap_limit_bytes));
    if (load >= HIGH_LOAD || (!isnan(load) && !ran_out && !is_short))
        SAY(finding, "The machine's or the cgroup's memory was %s full at most. ", SHARE(load, 1));

    enum verdict verdict =
        ran_out || is_short ? VERDICT_FOUND : judge_unseen(evidence, load, finding);
    g_string_truncate(finding->evidence, strlen(g_strchomp(finding->evidence->str)));
    if (ran_out) {
        finding->urgency = URGENCY_FATAL;
    } else if (is_cramped) {
        finding->blame = "the heap limit";
        finding->cost_ns = evidence->collections.cramped_ns;
    } else if (is_near_heap_limit(evidence)) {
        finding->blame = "the heap limit";
        finding->cost_ns = evidence->collections.blocking_full_ns;
    } else {
        finding->blame = "the memory of the machine or the cgroup";
        finding->circumstances &= ~HEAP_LIMIT;
        finding->cost_ns = evidence->collections.blocking_full_ns;
    }
    return verdict;
}

const struct rule rule_memory_pressure = {
    .id = "memory-pressure",
    .title = "Memory is nearly used up",
    .judge = judge_memory_pressure,
    .cause = "Near its limit the collector runs ever more often, and then allocation fails.",
    .remedy = SENTENCES(ALWAYS("Keep less alive, or raise the limit.")),
    .see_more = SENTENCES(WHEN(HAS_SNAPSHOT, "leaks FILE"),
                          WHEN(HAS_ALLOCATIONS, "allocations FILE"), ALWAYS("collections FILE")),
};
