#include "libgc/collect/policy.h"

#include "libgc/collect/observations.h"
#include "libgc/heap/cards.h"
#include "libgc/heap/config.h"
#include "libgc/heap/segment.h"
#include "libgc/observe/trace.h"
#include "libgc/os/memory_load.h"
#include "libgc/roots/pause.h"
#include "libgc/sizing/budgets.h"

#define LOAD_FRESH_NS (NS_PER_SECOND / 100) /* reading it takes several system calls */
#define TRIM_INTERVAL_NS (NS_PER_SECOND / 4)

/* A program that has outrun the marker helps it in one pause for each further step, and finishes
 * the marking once the heap has grown by its own budget and the most grace. */
#define GRACE_STEP_BYTES (2 * MB)
#define MOST_GRACE_BYTES (32 * MB)

/* Gen1 is collected at least this often, so that what dies there is finalized. */
enum { MOST_GEN0_IN_A_ROW = 64 };

static struct {
    struct young_history young;
    struct old_history old;
    struct heap_budgets budgets;
    size_t by_generation[GENERATION_COUNT];
    bool low_memory;    /* it is the machine's memory that is tight, and not the heap limit */
    unsigned since_old; /* the blocking collections from the latest gen2 collection on */

    enum hole_use holes;
    bool fragmented;
    bool promoted_garbage; /* at the end of an untraced phase, and no gen2 collection has begun
                              since */
    bool evacuates_old;    /* in the next blocking gen2 collection */
    unsigned gen0_in_a_row;
    size_t filled_bytes; /* promoted into holes since the latest gen2 collection */
    size_t grace_bytes;
    size_t old_before_marking; /* in lines, when the background collection began */
    uint64_t allocated_at_full;

    size_t pressure_bytes, pressure_baseline;
    size_t machine_ceiling, next_load_check_bytes;
    uint64_t load_read_ns, trimmed_ns;
} policy;

static size_t used_line_bytes(void)
{
    return heap.line_bytes[GEN0] + heap.line_bytes[GEN1] + heap.line_bytes[GEN2];
}

/* What counts against gen2's budget. */
static size_t old_bytes(void)
{
    return heap.line_bytes[GEN2] + policy.filled_bytes;
}

static size_t ceiling_bytes(void)
{
    return min_size(config.heap_limit, policy.machine_ceiling);
}

static bool has_spare_processor(void)
{
    return threads.count < config.processors;
}

static struct heap_situation situation(void)
{
    size_t other_spaces = heap.committed_bytes - heap.spaces[SPACE_SMALL].committed_bytes;

    return (struct heap_situation){
        .gen1_line_bytes = heap.line_bytes[GEN1],
        .old_line_bytes = heap.line_bytes[GEN2],
        .committed_bytes = heap.committed_bytes,
        .idle_elsewhere_bytes =
            excess(other_spaces, heap.object_bytes[GEN_LARGE] + heap.object_bytes[GEN_PINNED]),
        .ceiling_bytes = ceiling_bytes(),
        .fixed_gen0_bytes = config.gen0_size,
        .headroom_percent = config.headroom_percent,
        .workers = config.workers,
        .busy_threads = min_size(pause_usage.allocating_threads, config.processors),
        .has_spare_marker = config.background && has_spare_processor(),
        .holes = policy.holes,
        .is_marking = heap.marking,
        .just_swept_old = policy.since_old == 1,
    };
}

static void set_budgets(void)
{
    struct heap_situation now = situation();
    const struct heap_budgets *budgets = &policy.budgets;

    policy.budgets = budgets_decide(&policy.young, &policy.old, &now);
    policy.low_memory = budgets->is_tight && policy.machine_ceiling < config.heap_limit;
    policy.by_generation[GEN0] = budgets->young.gen0_bytes;
    policy.by_generation[GEN1] = budgets->young.gen1_bytes;
    for (size_t generation = GEN2; generation < GENERATION_COUNT; generation++)
        policy.by_generation[generation] = budgets->old_growth_bytes; /* the three share it */

    size_t next_peak = now.gen1_line_bytes + now.old_line_bytes + budgets->young.gen0_bytes +
                       policy.young.moved_bytes;
    heap.expected_bytes =
        max_size(next_peak, min_size(next_peak + (budgets->young.tenures ? 2 * GEN0_LEAST : 0),
                                     budgets->planned_bytes));
}

/* Leaves a sixteenth of the limit for the collector's tables and the rest of the program. */
static void read_memory_load(void)
{
    struct memory_usage load = memory_load_read("");
    size_t spare = excess(load.limit_bytes - load.limit_bytes / 16, load.used_bytes);
    size_t ceiling_before = ceiling_bytes();

    policy.load_read_ns = os_now_ns();
    policy.machine_ceiling = heap.committed_bytes + min_size(spare, SIZE_MAX / 2);
    policy.next_load_check_bytes = heap.committed_bytes + clamp(spare / 4, SEGMENT_BYTES, 256 * MB);
    if (load.limit_bytes != SIZE_MAX)
        TRACE(MemoryLoad, load.used_bytes, load.limit_bytes);
    if (ceiling_bytes() != ceiling_before)
        set_budgets();
}

void policy_init(void)
{
    policy.young = young_history_at_start();
    policy.old = old_history_at_start();
    policy.machine_ceiling = SIZE_MAX;
    policy.next_load_check_bytes = GEN0_LEAST;
    set_budgets();
}

static double marking_ns(void)
{
    return old_marking_ns(&policy.old, heap.object_bytes[GEN1] + heap.object_bytes[GEN2]);
}

static bool cards_cost_more_than_marking(void)
{
    return !policy.budgets.young.skips_trace &&
           old_is_cheaper_than_cards(marking_ns(), cards_whole_count() * LINE_WORDS);
}

static bool review_is_due(void)
{
    return old_review_is_due(&policy.old, heap.line_bytes[GEN1] + heap.line_bytes[GEN2],
                             allocated_total_bytes - policy.allocated_at_full, policy.low_memory);
}

static struct request request_for(enum generation generation, enum gc_reason reason)
{
    const struct young_wishes *young = &policy.budgets.young;
    struct request request = { .generation = generation,
                               .reason = reason,
                               .tenure = young->tenures,
                               .untraced = young->skips_trace,
                               .most_ns = young->is_trial ? policy.budgets.slice_ns : 0 };

    if (generation == GEN2 && policy.low_memory)
        request.reason = REASON_LOW_MEMORY;
    if (generation == GEN2 && config.background &&
        old_is_worth_background(marking_ns(), has_spare_processor()) && !policy.budgets.is_tight &&
        !policy.fragmented && !cards_cost_more_than_marking())
        request.flags = GCS_COLLECT_BACKGROUND;
    return request;
}

static enum generation generation_when_gen0_is_full(void)
{
    const struct young_wishes *young = &policy.budgets.young;
    bool collects_gen1 = young->tenures || heap.line_bytes[GEN1] >= young->gen1_bytes ||
                         policy.gen0_in_a_row >= MOST_GEN0_IN_A_ROW;
    size_t arriving = young->tenures ? policy.young.promoted_line_bytes : 0;

    if (collects_gen1)
        arriving += (size_t)(policy.young.gen1_survival * (double)heap.line_bytes[GEN1]);
    if (!heap.marking &&
        (old_bytes() + arriving > policy.budgets.old_limit_bytes || policy.fragmented ||
         policy.promoted_garbage || review_is_due() || cards_cost_more_than_marking()))
        return GEN2;
    return collects_gen1 ? GEN1 : GEN0;
}

bool policy_wants_collection(enum space_id space, size_t bytes, struct request *request)
{
    if (UNLIKELY(heap.committed_bytes + bytes >= policy.next_load_check_bytes))
        read_memory_load();
    if (space == SPACE_SMALL) {
        if (heap.line_bytes[GEN0] == 0 ||
            heap.line_bytes[GEN0] + bytes <= policy.budgets.young.gen0_bytes)
            return false;
        *request = request_for(generation_when_gen0_is_full(), REASON_ALLOC_SMALL);
        return true;
    }
    if (heap.marking || old_bytes() + bytes <= policy.budgets.old_limit_bytes ||
        used_line_bytes() == 0)
        return false;
    *request = request_for(GEN2, REASON_ALLOC_LARGE);
    return true;
}

bool policy_background_is_overdue(size_t bytes)
{
    size_t limit =
        max_size(policy.budgets.overdue_bytes, policy.old_before_marking + GRACE_STEP_BYTES);

    return old_bytes() + bytes > limit + policy.grace_bytes;
}

uint64_t policy_grant_grace(size_t bytes)
{
    size_t most = policy.budgets.old_growth_bytes + MOST_GRACE_BYTES;

    if (policy.grace_bytes > policy.budgets.old_growth_bytes / 2)
        policy.young = young_resume_tracing(policy.young);
    policy.grace_bytes += max_size(GRACE_STEP_BYTES, min_size(bytes, most + 1));
    return policy.grace_bytes <= most && used_line_bytes() < ceiling_bytes() / 2
               ? policy.budgets.slice_ns
               : 0;
}

bool policy_change_pressure(size_t added_bytes, size_t removed_bytes, struct request *request)
{
    size_t total = excess(policy.pressure_bytes, removed_bytes);

    total += min_size(added_bytes, SIZE_MAX - total);
    policy.pressure_bytes = total;
    policy.pressure_baseline = min_size(policy.pressure_baseline, total);
    TRACE(MemoryPressure, added_bytes, removed_bytes, total);

    size_t budget = old_pressure_budget(policy.pressure_baseline, heap.object_bytes[GEN2]);
    if (added_bytes == 0 || total - policy.pressure_baseline <= budget)
        return false;
    *request = request_for(GEN2, REASON_MEMORY_PRESSURE);
    policy.pressure_baseline = total;
    return true;
}

void policy_plan_trace(struct running_collection *gc)
{
    struct traversal *traversal = &gc->traversal;
    enum generation oldest = gc->request.generation;
    bool may_be_long =
        gc->request.reason == REASON_INDUCED || policy.fragmented || !config.background;
    bool evacuates_old =
        oldest == GEN2 && policy.evacuates_old && may_be_long && !policy.budgets.is_tight;
    bool is_checked = config.stress || config.verify;
    bool fills_holes =
        (policy.holes != HOLES_IGNORED || is_checked) && oldest < GEN2 && !heap.marking;
    bool seeks_holes = fills_holes && policy.holes == HOLES_SOUGHT && oldest == GEN1;
    size_t young_budget = is_checked ? SIZE_MAX : young_copy_budget(&policy.young, seeks_holes);

    if (!heap.marking)
        policy.old_before_marking = used_line_bytes() + policy.filled_bytes;
    traversal->destination[GEN0] = gc->request.tenure ? GEN2 : GEN1;
    traversal->destination[GEN1] = oldest == GEN0 ? GEN1 : GEN2;
    traversal->copy_budget_bytes = max_size(young_budget, evacuates_old ? 2 * MOST_EVACUATED : 0);
    traversal->fills_holes = fills_holes;
    gc->compacted = evacuates_old;

    /* A trace that may be given up must leave every object where it was. */
    traversal->moves = traversal->copy_budget_bytes > 0 && !gc->request.most_ns;
    traversal->oldest_moved = config.stress || evacuates_old ? LINE_GEN2 : LINE_GEN1;
    if (config.verify && !config.stress && gc->number % 4 == 0)
        traversal->copy_budget_bytes = 64 * KB; /* so that promotion in place is checked too */
}

/* Space within lines cannot be allocated. Free lines can, but only so many will be needed. */
static struct old_layout gen2_layout(void)
{
    const struct managed_space *small = &heap.spaces[SPACE_SMALL];
    size_t spare = excess(small->held_bytes, small->old_line_bytes + heap.line_bytes[GEN1]);
    size_t soon_used = policy.budgets.young.gen0_bytes + policy.budgets.young.gen1_bytes +
                       max_size(3 * GEN0_LEAST, small->old_line_bytes);

    return (struct old_layout){ heap.object_bytes[GEN2], small->old_line_bytes, policy.filled_bytes,
                                excess(spare, soon_used) };
}

bool policy_wants_compaction(void)
{
    struct old_layout layout = gen2_layout();
    return old_is_worth_compacting(&layout,
                                   policy.budgets.is_tight ? policy.budgets.old_growth_bytes : 0);
}

static void learn_from_gen2(const struct running_collection *gc)
{
    struct old_observation seen = observe_old(gc);
    struct old_layout layout = gen2_layout();

    seen.filled_bytes = policy.filled_bytes;
    seen.was_review = review_is_due();
    policy.old = old_learn(policy.old, &seen);
    policy.allocated_at_full = allocated_total_bytes;
    policy.grace_bytes = 0;
    policy.pressure_baseline = policy.pressure_bytes;
    policy.holes = old_use_of_holes(&layout, policy.holes);
    policy.evacuates_old = !gc->compacted && old_is_worth_evacuating(&layout);
    policy.fragmented = gc->kind == KIND_BACKGROUND && policy_wants_compaction();
    policy.filled_bytes = 0;
}

void policy_learn(const struct running_collection *gc)
{
    policy.filled_bytes += gc->traversal.filled_bytes;
    if (gc->kind != KIND_BACKGROUND)
        policy.gen0_in_a_row = gc->request.generation == GEN0 ? policy.gen0_in_a_row + 1 : 0;
    if (gc->kind != KIND_BACKGROUND && gc->gen0_line_bytes >= policy.budgets.young.gen0_bytes / 2) {
        struct young_observation seen = observe_young(gc);
        seen.heap_is_growing = old_is_growing(&policy.old);
        policy.young = young_learn(policy.young, &seen);
        policy.promoted_garbage |= !seen.untraced && policy.young.stopped_building;
    }
    /* A program tends to ask for a collection between two of its phases. */
    if (gc->request.reason == REASON_INDUCED || gc->request.reason == REASON_INDUCED_COMPACTING)
        policy.young = young_resume_tracing(policy.young);
    if (gc->request.precedes_marking ||
        (gc->kind != KIND_BACKGROUND && gc->request.generation == GEN2))
        policy.promoted_garbage = false;
    if (gc->request.generation == GEN2) {
        learn_from_gen2(gc);
        policy.since_old = 0;
    }
    policy.since_old += gc->kind != KIND_BACKGROUND;
    set_budgets();
}

void policy_trim(const struct request *request)
{
    bool is_full = request->generation == GEN2 && !heap.marking;
    size_t kept_bytes = policy.budgets.young.gen0_bytes + policy.budgets.young.gen1_bytes;

    if (is_full && (request->flags & GCS_COLLECT_COMPACT || policy.low_memory)) {
        segments_trim(TRIM_ALL, policy.low_memory ? kept_bytes : 0);
    } else if (is_full && request->reason == REASON_INDUCED) {
        segments_trim(TRIM_EMPTY, min_size(kept_bytes, 2 * GEN0_LEAST));
    } else if (heap.clock_ns - policy.trimmed_ns > TRIM_INTERVAL_NS) {
        segments_trim(TRIM_IDLE, max_size(kept_bytes,
                                          excess(policy.budgets.planned_bytes, used_line_bytes())));
    } else {
        return;
    }
    if (policy.low_memory || heap.clock_ns - policy.trimmed_ns > TRIM_INTERVAL_NS) {
        policy.trimmed_ns = heap.clock_ns;
        read_memory_load();
    }
}

bool policy_skips_trace(void)
{
    return policy.budgets.young.skips_trace;
}

const size_t *policy_budgets(void)
{
    return policy.by_generation;
}

size_t policy_room_bytes(void)
{
    if (os_now_ns() - policy.load_read_ns > LOAD_FRESH_NS)
        read_memory_load();
    return excess(ceiling_bytes(), used_line_bytes());
}
