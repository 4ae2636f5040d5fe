/* Tuning rules about memory that is no part of the heap: class metadata, buffers and the rest. */
#include "analyzer/model/timeline/facts.h"
#include "analyzer/rules/judge/pace.h"
#include "analyzer/rules/tuning/rules.h"

#define LEAST_NATIVE_RISE (32 * MB)
/* The runtime's compilers and classes take up to this much as a program warms up. */
#define WARM_UP_BYTES (128 * MB)

/* The threshold rises by about two thirds after each collection that unloads nothing. If classes
 * come and go, it has to be high enough to make the collections rare. */
static double metadata_threshold(const struct tuning_evidence *evidence)
{
    const struct metadata_evidence *metadata = &evidence->metadata;
    double first_bytes = evidence->tuning->first_metadata_threshold_bytes;
    double reached_bytes = fmin(first_bytes * pow(5.0 / 3, metadata->started.count + 1), 1024 * MB);
    double excess = metadata->started.ns / (LEAST_COST_SHARE / 2 * evidence->elapsed_ns);
    double room_bytes =
        metadata->freed_bytes / metadata->started.count * fmin(excess, metadata->started.count);

    return fmax(fmax(reached_bytes, 2 * metadata->peak_bytes),
                metadata->peak_bytes + 1.5 * room_bytes);
}

static enum verdict judge_metaspace(const struct tuning_evidence *evidence,
                                    const struct finding *general G_GNUC_UNUSED,
                                    struct finding *finding)
{
    const struct metadata_evidence *metadata = &evidence->metadata;
    const struct collection_set *started = &metadata->started;
    double rise = trend_rise(&metadata->trend);

    SAY(finding, "Metaspace started %s collection%s", COUNT(started->count),
        plural(started->count));
    if (started->count > 0)
        SAY(finding, ", %s of them full, which paused the program for %s",
            COUNT(metadata->full_count), TIME(started->ns));
    SAY(finding, ".");
    if (!isnan(metadata->peak_bytes))
        SAY(finding, " It took up to %s.", BYTES(metadata->peak_bytes));
    finding->blame = "class metadata";
    finding->cost_ns = started->ns;

    if (metadata->at_limit.count > 0) {
        double limit_bytes = fmax(evidence->metadata_limit_bytes, metadata->peak_bytes);
        SAY(finding, " %s came because it could grow no further.", COUNT(metadata->at_limit.count));
        finding->title = "Metaspace has reached its limit";
        finding->urgency = URGENCY_STUCK;
        advise(evidence, finding, TIP_METADATA_LIMIT,
               (struct advised_sizes){ .bytes = fmax(4 * limit_bytes, 256 * MB) });
        return VERDICT_FOUND;
    }
    if (rise >= fmax(LEAST_NATIVE_RISE, metadata->trend.lows[1] / 2) &&
        evidence->elapsed_ns >= LONG_RUN_NS) {
        SAY(finding, " It rose steadily, by %s in %s.", BYTES(rise),
            format_long_time(evidence->elapsed_ns).text);
        finding->title = "Metaspace keeps growing";
        finding->own_cause = "Classes are loaded all the time, and their loaders stay reachable.";
        finding->cost_bytes = rise;
        advise(evidence, finding, TIP_METADATA_LEAK,
               (struct advised_sizes){ .bytes = 2 * metadata->peak_bytes });
        return VERDICT_FOUND;
    }
    /* Any large program has a few as it starts. They are worth a flag only if they are long. */
    bool is_costly = started->count >= 3 && started->ns >= LEAST_PAUSED_NS &&
                     matters(evidence, started->ns) &&
                     (metadata->full_count >= 3 || started->count >= 8);
    if (!is_costly && started->longest_ns <= evidence->pause_goal_ns)
        return VERDICT_CLEAR;
    advise(evidence, finding, TIP_METADATA_THRESHOLD,
           (struct advised_sizes){ .bytes = metadata_threshold(evidence) });
    return VERDICT_FOUND;
}

static bool is_for_metadata(const struct collection *gc)
{
    return gc->cause == CAUSE_METADATA;
}

const struct tuning_rule tuning_metaspace = {
    .rule = { .id = "metaspace",
              .title = "Metaspace keeps starting collections",
              .cause = "Metaspace holds the loaded classes. Before it grows past a threshold, the "
                       "whole heap is collected to find classes to unload.",
              .see_more = SENTENCES(ALWAYS("pauses FILE --by reason")) },
    .judge = judge_metaspace,
    .explains = is_for_metadata,
};

static enum verdict judge_native_memory(const struct tuning_evidence *evidence,
                                        const struct finding *general, struct finding *finding)
{
    const struct native_evidence *native = &evidence->native;
    const struct trend *outside = &evidence->general->memory.native;
    double rise = native->last_bytes - native->first_bytes;

    if (general->verdict == VERDICT_FOUND && general->holding)
        return adopt(general, finding);
    if (rise >= LEAST_NATIVE_RISE) {
        bool is_buffers = strcmp(native->category, NATIVE_BUFFERS) == 0;
        SAY(finding, "By the runtime's own account, \"%s\" went from %s to %s.", native->category,
            BYTES(native->first_bytes), BYTES(native->last_bytes));
        finding->blame = native->category;
        finding->cost_bytes = rise;
        advise(evidence, finding, is_buffers ? TIP_BUFFERS : TIP_NATIVE,
               (struct advised_sizes){ .bytes = fmax(native->first_bytes, LEAST_NATIVE_RISE) });
        return VERDICT_FOUND;
    }
    if (isnan(trend_rise(outside)))
        return native->has_account ? VERDICT_CLEAR : lacking(finding, NEED_LIVE_RECORDING);

    SAY(finding, "Resident memory outside the heap went from %s to %s, of %s in all.",
        BYTES(fmax(outside->lows[1], 0)), BYTES(fmax(outside->lows[TREND_PARTS - 1], 0)),
        BYTES(evidence->general->memory.resident_bytes));
    /* Below zero, it is the heap's own pages that are coming into use. */
    rise = fmin(trend_rise(outside), outside->lows[TREND_PARTS - 1]);
    finding->blame = "memory outside the heap";
    finding->cost_bytes = rise;
    advise(evidence, finding, TIP_NATIVE, (struct advised_sizes){ 0 });
    return found_if(rise >= WARM_UP_BYTES && outside->lows[TREND_PARTS - 1] > 2 * WARM_UP_BYTES);
}

const struct tuning_rule tuning_native_memory = {
    .rule = { .id = "native-memory",
              .title = "Memory grows outside the heap",
              .cause = "The heap's limit does not bound this memory, and its growth starts no "
                       "collection." },
    .judge = judge_native_memory,
};
