/* Sorts a process's collections by what brought them on. */
#include "analyzer/rules/gather/gather.h"
#include "analyzer/analysis/together.h"
#include "analyzer/base/rank.h"
#include "analyzer/model/timeline/facts.h"
#include "analyzer/rules/tuning/evidence.h"

/* A heap that has committed less of its limit can still grow. */
#define GROWN_SHARE 0.75
#define LEAST_LARGE_BYTES (MB / 2)

static void add_to(struct collection_set *set, const struct collection *gc)
{
    double ns = (double)MAX(gc->pause_ns, 0);

    set->first_ns = set->count++ == 0 ? figure_of(gc->start_ns) : set->first_ns;
    set->last_ns = figure_of(gc->start_ns);
    set->ns += ns;
    set->longest_ns = fmax(set->longest_ns, ns);
}

static bool has_failure(const struct collection *gc, const char *failure)
{
    return gc->failure && strcmp(gc->failure, failure) == 0;
}

static void count_crowded(struct tuning_evidence *evidence, const struct collection *gc,
                          const struct collection *previous)
{
    bool lost_cycle =
        has_failure(gc, FAILURE_CONCURRENT_MODE) || has_failure(gc, FAILURE_DEGENERATED);
    bool is_full = history_group(gc) == (enum pause_group)GEN2;

    if (has_failure(gc, FAILURE_EVACUATION) || has_failure(gc, FAILURE_PROMOTION)) {
        add_to(&evidence->failed, gc);
        evidence->failure_name = gc->failure;
        evidence->failed_then_full += is_full;
    }
    /* One source tells of the failure with the cycle, and another with the pause that follows. */
    evidence->lost_cycles += lost_cycle;
    evidence->lost_cycle_name = lost_cycle ? gc->failure : evidence->lost_cycle_name;
    if (gc->kind == COLLECTION_BACKGROUND || !(is_full || lost_cycle) ||
        gc->cause == CAUSE_INDUCED || gc->cause == CAUSE_METADATA || gc->cause == CAUSE_OTHER)
        return;
    add_to(&evidence->crowded, gc);
    evidence->failed_then_full += previous && previous->failure && collection_is_young(previous);
    if (figure_of(gc->before_bytes) < GROWN_SHARE / 2 * evidence->limit_bytes ||
        figure_of(gc->committed_bytes) < GROWN_SHARE * evidence->limit_bytes)
        evidence->growing_ns += (double)MAX(gc->pause_ns, 0);
}

static void count_by_cause(struct tuning_evidence *evidence, const struct collection *gc)
{
    bool is_blocking = gc->kind != COLLECTION_BACKGROUND;
    bool is_full = history_group(gc) == (enum pause_group)GEN2;

    evidence->blocking_count += is_blocking;
    if (gc->cause == CAUSE_INDUCED) {
        evidence->forced_ns += (double)MAX(gc->pause_ns, 0);
        if (is_full)
            add_to(&evidence->forced, gc);
    } else if (gc->cause == CAUSE_METADATA) {
        /* A young collection comes with each of the others, so only its time counts. */
        if (gc->generation == GEN2)
            add_to(&evidence->metadata.started, gc);
        else
            evidence->metadata.started.ns += (double)MAX(gc->pause_ns, 0);
        evidence->metadata.full_count += is_full;
        if (is_full && names_match(evidence->tuning->metadata_limit_reasons, gc->reason))
            add_to(&evidence->metadata.at_limit, gc);
    } else if (gc->cause == CAUSE_LARGE_ALLOCATION && !is_blocking) {
        evidence->large.started.ns += (double)MAX(gc->pause_ns, 0);
        evidence->large.cycle_ns += fmax(figure_of(gc->end_ns) - figure_of(gc->start_ns), 0);
    }
}

/* A young collection leaves the heap larger than the one before it did by what it has promoted.
 * That needs no sizes of spaces, so the briefest log tells it. */
static void gather_promotion(const struct history *history, struct promotion_evidence *promotion)
{
    double previous_bytes = NAN, first_bytes = NAN;
    struct sums eden_bytes = { 0 };

    EACH_OWN_COLLECTION (history, gc) {
        double ns = (double)MAX(gc->pause_ns, 0), after_bytes = figure_of(gc->after_bytes);
        if (gc->generation == GEN0) {
            promotion->young_count++;
            promotion->young_ns += ns;
        } else if (gc->cause == CAUSE_ALLOCATION || gc->cause == CAUSE_UNKNOWN) {
            promotion->old_count += gc->generation == GEN2;
            promotion->old_ns += ns;
        }
        if (gc->kind == COLLECTION_BACKGROUND || isnan(after_bytes))
            continue;
        if (gc->generation == GEN0 && gc->cause != CAUSE_LARGE_ALLOCATION &&
            !isnan(previous_bytes)) {
            promotion->allocated_bytes += fmax(figure_of(gc->before_bytes) - previous_bytes, 0);
            promotion->promoted_bytes += fmax(after_bytes - previous_bytes, 0);
        }
        if (gc->generation == GEN0 &&
            (gc->cause == CAUSE_ALLOCATION || gc->cause == CAUSE_UNKNOWN) &&
            figure_of(gc->before_bytes) >= previous_bytes)
            sums_add(&eden_bytes, figure_of(gc->before_bytes) - previous_bytes);
        first_bytes = isnan(first_bytes) ? after_bytes : first_bytes;
        previous_bytes = after_bytes;
    }
    promotion->eden_bytes = eden_bytes.total / eden_bytes.count;
    promotion->died_bytes = promotion->promoted_bytes - fmax(previous_bytes - first_bytes, 0);
}

/* A large object is made once its collections are over, so the heap then grows by its size, less
 * what a cycle frees meanwhile. If a young collection has made no room for it, a full one follows
 * before anything grows. */
static void gather_large(const struct history *history, struct large_evidence *large)
{
    const struct collection *waiting =
        NULL; /* the latest collection, if it was for a large object */
    g_autofree double *grown_bytes = g_new(double, history->collections->count + 1);
    double all_bytes = 0;
    size_t count = 0;

    EACH_OWN_COLLECTION (history, gc) {
        if (gc->kind == COLLECTION_BACKGROUND)
            continue;
        double bytes =
            waiting ? figure_of(gc->before_bytes) - figure_of(waiting->after_bytes) : NAN;
        bool is_sequel = bytes <= 0 && gc->generation == GEN2 && gc->cause == CAUSE_ALLOCATION;
        if (bytes >= LEAST_LARGE_BYTES)
            all_bytes += grown_bytes[count++] = bytes;
        waiting = gc->cause == CAUSE_LARGE_ALLOCATION || is_sequel ? gc : NULL;
        if (waiting)
            add_to(&large->started, gc);
    }
    large->between_bytes = count ? all_bytes / (double)count : NAN;
    large->usual_between_bytes = count ? rank_median(grown_bytes, count) : NAN;
}

static void gather_causes(const struct history *history, struct tuning_evidence *evidence)
{
    g_autofree double *cycles_ns = g_new(double, history->collections->count + 1);
    const struct collection *previous = NULL;
    struct sums before_bytes = { 0 }, allocated_bytes = { 0 };
    size_t cycles = 0;

    EACH_OWN_COLLECTION (history, gc) {
        count_by_cause(evidence, gc);
        count_crowded(evidence, gc, previous);
        sums_take(&before_bytes, gc->before_bytes);
        sums_take(&allocated_bytes, gc->allocated_bytes);
        if (collection_is_young(gc))
            evidence->most_survived_bytes =
                fmax(evidence->most_survived_bytes, figure_of(gc->promoted_bytes));
        if (!evidence->longest || gc->pause_ns > evidence->longest->pause_ns)
            evidence->longest = gc;
        if (gc->kind != COLLECTION_BACKGROUND)
            previous = gc;
        else if (gc->end_ns != UNRECORDED && gc->start_ns != UNRECORDED)
            cycles_ns[cycles++] = (double)(gc->end_ns - gc->start_ns);
    }
    evidence->mean_before_bytes = before_bytes.total / before_bytes.count;
    evidence->allocated_per_ns = sums_range(allocated_bytes) / evidence->elapsed_ns;
    evidence->usual_cycle_ns = cycles ? rank_median(cycles_ns, cycles) : NAN;
}

/* A brief log does not give the limit. But a collector gives up on its cycles, or collects the
 * whole heap again and again at one size, only when the heap can grow no more. */
static void infer_limit(const struct history *history, struct tuning_evidence *evidence)
{
    double size_bytes = fmax(evidence->peak_committed_bytes, evidence->peak_bytes), at_peak = 0;

    EACH_OWN_COLLECTION (history, gc) {
        at_peak += history_group(gc) == (enum pause_group)GEN2 && gc->cause == CAUSE_ALLOCATION &&
                   figure_of(gc->committed_bytes) >= 0.85 * size_bytes;
    }
    evidence->limit_is_inferred =
        at_peak >= 3 || evidence->stalls.count > 0 ||
        (evidence->collector->style != COLLECTOR_BLOCKING &&
         evidence->crowded.count + evidence->failed.count > 0 && !isnan(size_bytes));
    if (evidence->limit_is_inferred)
        evidence->limit_bytes = size_bytes;
}

static void gather_setup(struct gatherer *gatherer, struct tuning_evidence *evidence)
{
    const struct evidence *general = evidence->general;
    const char *name = period_setting(&gatherer->period, SETTING_COLLECTOR);
    const char *goal_ms = period_setting(&gatherer->period, evidence->tuning->pause_goal_setting);

    evidence->collector = tuning_collector(evidence->tuning, name);
    evidence->collector_name = name ? name : "The collector";
    evidence->has_times = isnan(gather_fact(gatherer, FACT_UNTIMED));
    evidence->has_pauses = isnan(gather_fact(gatherer, FACT_PAUSES_UNTOLD));
    evidence->has_ended = ending_is_known(&general->ending) ||
                          (gatherer->period.whole && gather_fact(gatherer, "ended") > 0);
    evidence->elapsed_ns = evidence->has_times ? general->elapsed_ns : NAN;
    evidence->limit_bytes = gather_fact(gatherer, FACT_HEAP_LIMIT);
    evidence->young_limit_bytes = gather_fact(gatherer, FACT_YOUNG_LIMIT);
    evidence->peak_bytes = general->memory.peak_heap_bytes;
    evidence->peak_committed_bytes =
        general->memory.peak_committed_bytes > 0 ? general->memory.peak_committed_bytes : NAN;
    evidence->region_bytes = gather_fact(gatherer, FACT_REGION);
    evidence->machine_bytes = gather_fact(gatherer, FACT_MACHINE_BYTES);
    evidence->workers = gather_fact(gatherer, FACT_WORKERS);
    evidence->metadata_limit_bytes = gather_fact(gatherer, FACT_METADATA_LIMIT);

    /* A collector that has no goal says so with a huge one. A goal is kept only on the whole. */
    double goal_ns = goal_ms ? g_ascii_strtod(goal_ms, NULL) * MS : 0;
    evidence->pause_goal_ns =
        fmax(evidence->collector->pause_goal_ms * MS, goal_ns < 60 * SECOND ? 1.25 * goal_ns : 0);
}

/* These run side by side, and each fills in figures of its own. */
enum part { PART_SPACES, PART_FLOOR, PART_CAUSES, PART_WAITS, PART_COUNT };

struct tuning_parts {
    const struct gatherer *common;
    struct tuning_evidence *evidence;
};

static bool gather_part(size_t part, const struct scope *scope, void *context, GError **error)
{
    const struct tuning_parts *parts = context;
    struct tuning_evidence *evidence = parts->evidence;
    struct gatherer own = *parts->common;

    own.period.store = scope->store;
    if (part == PART_SPACES) {
        tuning_gather_spaces(&own, evidence);
    } else if (part == PART_FLOOR) {
        tuning_gather_floor(own.history, evidence);
    } else if (part == PART_CAUSES) {
        gather_causes(own.history, evidence);
        gather_large(own.history, &evidence->large);
        gather_promotion(own.history, &evidence->promotion);
    } else {
        tuning_gather_waits(&own, evidence);
        tuning_gather_outside(&own, evidence);
    }
    if (own.error)
        g_propagate_error(error, own.error);
    return !own.error;
}

bool tuning_gather(const struct period *period, const struct evidence *general, GStringChunk *names,
                   struct tuning_evidence *evidence, GError **error)
{
    struct gatherer gatherer = { .period = *period,
                                 .evidence = (struct evidence *)general,
                                 .names = names };

    *evidence = (struct tuning_evidence){ .general = general,
                                          .tuning = runtime_tuning(general->runtime),
                                          .names = names };
    const struct history *history = gatherer.history =
        evidence->tuning ? history_of(period, &gatherer.error) : NULL;
    if (history && (history->spaces.count > 0 || period_setting(period, SETTING_COLLECTOR))) {
        gather_setup(&gatherer, evidence);
        ask_together(&(struct scope){ .store = period->store }, PART_COUNT, gather_part,
                     &(struct tuning_parts){ &gatherer, evidence }, &gatherer.error);
        if (isnan(evidence->limit_bytes))
            infer_limit(history, evidence);
    } else {
        evidence->tuning = NULL;
    }
    if (gatherer.error)
        g_propagate_error(error, gatherer.error);
    return !gatherer.error;
}
