#include "libgc/collect/policy.h"

#include <math.h>

#include "libgc/collect/young.h"
#include "libgc/heap/cards.h"
#include "libgc/heap/config.h"
#include "libgc/heap/segment.h"
#include "libgc/observe/trace.h"
#include "libgc/os/memory_load.h"
#include "libgc/roots/pause.h"

#define YOUNG_ALLOWANCE (32 * MB) /* for gen0 and gen1 together */
#define OLD_GROWTH_LEAST (12 * MB)
#define GRACE_BYTES (8 * MB)
#define SMALLEST_BUDGET (256 * KB)
#define PRESSURE_LEAST (32 * MB)
#define WORTH_COMPACTING (8 * MB)
#define WORTH_BACKGROUND_NS 2e6
#define CARD_SLOT_NS 16
#define MOST_EVACUATED (24 * MB)
#define LOAD_FRESH_NS (NS_PER_SECOND / 100) /* reading it takes several system calls */
#define TRIM_INTERVAL_NS (NS_PER_SECOND / 4)

enum { MOST_GEN0_IN_A_ROW = 64, FIRST_REVIEW_FACTOR = 16 };

static struct {
    size_t budgets[GENERATION_COUNT];
    size_t wanted_growth;   /* before the room is considered */
    size_t old_live_bytes;  /* in lines, after the latest gen2 collection */
    bool tight, low_memory; /* the room cut gen2's budget; the machine's did */

    double mark_ns_per_byte, latest_mark_ns;
    bool fragmented;
    bool evacuates_old; /* in the next blocking gen2 collection */
    unsigned gen0_in_a_row;
    size_t grace_bytes;
    size_t old_before_marking; /* in lines, when the background collection began */

    /* Gen2 can die without growing. It is reviewed once this many times its size are allocated. */
    size_t review_factor;
    uint64_t allocated_at_full;

    size_t pressure_bytes, pressure_baseline;
    size_t machine_ceiling, next_load_check_bytes;
    uint64_t load_read_ns, trimmed_ns;
} policy;

static size_t used_line_bytes(void)
{
    return heap.line_bytes[GEN0] + heap.line_bytes[GEN1] + heap.line_bytes[GEN2];
}

static size_t ceiling_bytes(void)
{
    return min_size(config.heap_limit, policy.machine_ceiling);
}

/* Gen0 gives way as the older generations fill, so that the heap's peak is not the sum of all. But
 * it may use what is committed anyway, apart from what was committed ahead. */
static size_t affordable_gen0(void)
{
    size_t other_spaces = heap.committed_bytes - heap.spaces[SPACE_SMALL].committed_bytes;
    size_t idle_elsewhere =
        excess(other_spaces, heap.object_bytes[GEN_LARGE] + heap.object_bytes[GEN_PINNED]);
    size_t taken = heap.line_bytes[GEN1] + heap.line_bytes[GEN2] + young.moved_bytes +
                   idle_elsewhere + (policy.evacuates_old ? heap.object_bytes[GEN2] : 0);
    size_t planned = policy.old_live_bytes + policy.budgets[GEN2] + YOUNG_ALLOWANCE * young_scale();
    size_t left = excess(
        max_size(planned, excess(heap.committed_bytes, heap.committed_bytes / 8 + 8 * MB)), taken);

    return min_size(young.wanted_gen0, max_size(left, 2 * GEN0_LEAST));
}

static void set_budgets(void)
{
    size_t room = excess(ceiling_bytes(), policy.old_live_bytes), *budgets = policy.budgets;

    budgets[GEN1] = clamp(room / 8, SMALLEST_BUDGET, young.wanted_gen1);
    budgets[GEN2] = clamp(room / 2, max_size(SMALLEST_BUDGET, policy.old_live_bytes / 16),
                          policy.wanted_growth);
    budgets[GEN_LARGE] = budgets[GEN_PINNED] = budgets[GEN2]; /* the three share it */

    budgets[GEN0] =
        config.gen0_size ? config.gen0_size : clamp(room / 4, SMALLEST_BUDGET, affordable_gen0());
    heap.expected_bytes = heap.line_bytes[GEN1] + heap.line_bytes[GEN2] + budgets[GEN0] +
                          young.moved_bytes + (young.tenuring ? 2 * GEN0_LEAST : 0);
    policy.tight = budgets[GEN2] < policy.wanted_growth;
    policy.low_memory = policy.tight && policy.machine_ceiling < config.heap_limit;
}

/* Leaves a sixteenth of the limit for the collector's tables and the rest of the program. */
static void read_memory_load(void)
{
    struct memory_usage load = memory_load_read("");
    size_t spare = excess(load.limit_bytes - load.limit_bytes / 16, load.used_bytes);

    policy.load_read_ns = os_now_ns();
    policy.machine_ceiling = heap.committed_bytes + min_size(spare, SIZE_MAX / 2);
    policy.next_load_check_bytes = heap.committed_bytes + clamp(spare / 4, SEGMENT_BYTES, 256 * MB);
    if (load.limit_bytes != SIZE_MAX)
        TRACE(MemoryLoad, load.used_bytes, load.limit_bytes);
    set_budgets();
}

void policy_init(void)
{
    policy.wanted_growth = OLD_GROWTH_LEAST;
    policy.mark_ns_per_byte = 0.5;
    policy.review_factor = FIRST_REVIEW_FACTOR;
    policy.machine_ceiling = SIZE_MAX;
    policy.next_load_check_bytes = GEN0_LEAST;
    set_budgets();
}

static size_t old_limit(void)
{
    return policy.old_live_bytes + policy.budgets[GEN2];
}

/* The rate is that of small objects. Large arrays show only in the latest time. */
static double old_marking_ns(void)
{
    return fmax(policy.latest_mark_ns, policy.mark_ns_per_byte * (double)(heap.object_bytes[GEN1] +
                                                                          heap.object_bytes[GEN2]));
}

/* Large arrays that are filled and dropped leave many cards, which a blocking gen2 collection need
 * not read. */
static bool cards_cost_more_than_marking(void)
{
    double cards_ns = (double)cards_whole_count() * LINE_WORDS * CARD_SLOT_NS;
    return cards_ns > WORTH_BACKGROUND_NS && cards_ns > old_marking_ns() && !young.skips_trace;
}

static struct request full_request(enum gc_reason reason)
{
    bool in_background = config.background && old_marking_ns() > WORTH_BACKGROUND_NS &&
                         !policy.tight && !policy.fragmented && !cards_cost_more_than_marking();

    return (struct request){ .generation = GEN2,
                             .reason = policy.low_memory ? REASON_LOW_MEMORY : reason,
                             .flags = in_background ? GCS_COLLECT_BACKGROUND : 0,
                             .tenure = young.tenuring > 0,
                             .untraced = young.skips_trace };
}

static bool review_is_due(void)
{
    size_t old_bytes = heap.line_bytes[GEN1] + heap.line_bytes[GEN2];
    uint64_t allocated = allocated_total_bytes - policy.allocated_at_full;

    if (policy.low_memory)
        return old_bytes > WORTH_COMPACTING && allocated / (policy.review_factor / 8) > old_bytes;
    return old_bytes > 2 * OLD_GROWTH_LEAST && allocated / policy.review_factor > old_bytes;
}

static struct request request_when_gen0_is_full(void)
{
    bool collects_gen1 = young.tenuring || heap.line_bytes[GEN1] >= policy.budgets[GEN1] ||
                         policy.gen0_in_a_row >= MOST_GEN0_IN_A_ROW;
    size_t arriving = young.tenuring ? young.promoted_line_bytes : 0;

    if (collects_gen1)
        arriving += (size_t)(young.survival[GEN1] * (double)heap.line_bytes[GEN1]);
    if (!heap.marking && (heap.line_bytes[GEN2] + arriving > old_limit() || policy.fragmented ||
                          review_is_due() || cards_cost_more_than_marking()))
        return full_request(REASON_ALLOC_SMALL);
    return (struct request){ .generation = collects_gen1 ? GEN1 : GEN0,
                             .reason = REASON_ALLOC_SMALL,
                             .tenure = young.tenuring > 0,
                             .untraced = young.skips_trace };
}

bool policy_wants_collection(enum space_id space, size_t bytes, struct request *request)
{
    if (UNLIKELY(heap.committed_bytes + bytes >= policy.next_load_check_bytes))
        read_memory_load();
    if (space == SPACE_SMALL) {
        if (heap.line_bytes[GEN0] == 0 || heap.line_bytes[GEN0] + bytes <= policy.budgets[GEN0])
            return false;
        *request = request_when_gen0_is_full();
        return true;
    }
    if (heap.marking || heap.line_bytes[GEN2] + bytes <= old_limit() || used_line_bytes() == 0)
        return false;
    *request = full_request(REASON_ALLOC_LARGE);
    return true;
}

bool policy_background_is_overdue(size_t bytes)
{
    size_t start = max_size(old_limit(), policy.old_before_marking);
    size_t allowance =
        min_size((policy.budgets[GEN2] + GEN0_MOST) / 2, excess(ceiling_bytes(), start) / 2);

    return heap.line_bytes[GEN2] + bytes > start + allowance + policy.grace_bytes;
}

bool policy_grant_grace(size_t bytes)
{
    young.skips_trace = false; /* perhaps it has fallen behind on garbage */
    policy.grace_bytes += GRACE_BYTES;
    return bytes <= GRACE_BYTES && policy.grace_bytes <= policy.budgets[GEN2] + GEN0_MOST &&
           used_line_bytes() < ceiling_bytes() / 2;
}

bool policy_change_pressure(size_t added_bytes, size_t removed_bytes, struct request *request)
{
    size_t total = excess(policy.pressure_bytes, removed_bytes);

    total += min_size(added_bytes, SIZE_MAX - total);
    policy.pressure_bytes = total;
    policy.pressure_baseline = min_size(policy.pressure_baseline, total);
    TRACE(MemoryPressure, added_bytes, removed_bytes, total);

    size_t budget =
        max_size(PRESSURE_LEAST, policy.pressure_baseline / 2 + heap.object_bytes[GEN2] / 2);
    if (added_bytes == 0 || total - policy.pressure_baseline <= budget)
        return false;
    *request = full_request(REASON_MEMORY_PRESSURE);
    policy.pressure_baseline = total;
    return true;
}

void policy_plan_trace(struct running_collection *gc)
{
    struct traversal *traversal = &gc->traversal;
    enum generation oldest = gc->request.generation;

    if (!heap.marking)
        policy.old_before_marking = heap.line_bytes[GEN2] + heap.line_bytes[GEN1];
    traversal->destination[GEN0] = gc->request.tenure ? GEN2 : GEN1;
    traversal->destination[GEN1] = oldest == GEN0 ? GEN1 : GEN2;
    bool evacuates_old = oldest == GEN2 && policy.evacuates_old && !policy.tight;
    traversal->copy_budget_bytes =
        max_size(young_copy_budget(), evacuates_old ? 2 * MOST_EVACUATED : 0);
    gc->compacted = evacuates_old;
    traversal->moves = traversal->copy_budget_bytes > 0;
    traversal->oldest_moved = config.stress || evacuates_old ? LINE_GEN2 : LINE_GEN1;
    if (config.verify && !config.stress && gc->number % 4 == 0)
        traversal->copy_budget_bytes = 64 * KB; /* so that promotion in place is checked too */
}

/* Copying is some three times as fast as sliding, but needs room for what is live. */
static bool is_worth_evacuating(void)
{
    size_t live = heap.object_bytes[GEN2];
    return live <= MOST_EVACUATED && heap.spaces[SPACE_SMALL].old_line_bytes > live + live / 2 + MB;
}

bool policy_wants_compaction(void)
{
    size_t live = heap.object_bytes[GEN2], lines = heap.spaces[SPACE_SMALL].old_line_bytes;
    size_t spare = excess(heap.spaces[SPACE_SMALL].held_bytes, lines + heap.line_bytes[GEN1]);
    size_t soon_used =
        policy.budgets[GEN0] + policy.budgets[GEN1] + max_size(OLD_GROWTH_LEAST, lines);

    /* Space within lines cannot be allocated; free lines can, but only so many will be needed. */
    size_t wasted = excess(lines, live) + excess(spare, soon_used);
    if (policy.tight)
        return wasted > live / 8 && wasted > policy.budgets[GEN2] / 2;
    return wasted > live * 3 / 4 + WORTH_COMPACTING;
}

static void learn_from_gen2(const struct running_collection *gc)
{
    size_t before = 0, survived = 0, now = 0;
    uint64_t mark_ns = gc->phases[PHASE_BACKGROUND_MARK].ns + gc->phases[PHASE_REMARK].ns;

    for (size_t generation = GEN2; generation < GENERATION_COUNT; generation++) {
        before += gc->size_before[generation];
        survived += gc->traversal.survived_bytes[generation];
        now += heap.object_bytes[generation];
    }
    for (size_t phase = PHASE_STACKS; phase <= PHASE_WEAK; phase++)
        mark_ns += gc->phases[phase].ns;
    size_t traced = gc->traversal.survived_bytes[GEN0] + gc->traversal.survived_bytes[GEN1] +
                    gc->traversal.survived_bytes[GEN2];
    policy.latest_mark_ns = (double)mark_ns / (gc->traversal.moves ? 2 : 1);
    if (traced > MB && !gc->compacted)
        policy.mark_ns_per_byte = share(mark_ns, traced);

    /* What arrived during a background collection has not been shown to be alive. */
    size_t unproven = gc->kind == KIND_BACKGROUND ? now - survived : 0;
    double survival = share(survived, before);
    policy.old_live_bytes = excess(heap.line_bytes[GEN2], unproven);
    policy.wanted_growth =
        max_size(OLD_GROWTH_LEAST, (size_t)((double)(now - unproven) * (0.5 + 0.25 * survival)));
    policy.review_factor = survival > 0.75 && review_is_due()
                               ? min_size(2 * policy.review_factor, 1024)
                               : FIRST_REVIEW_FACTOR;
    policy.allocated_at_full = allocated_total_bytes;
    policy.grace_bytes = 0;
    policy.pressure_baseline = policy.pressure_bytes;
    policy.evacuates_old = !gc->compacted && is_worth_evacuating();
    policy.fragmented = gc->kind == KIND_BACKGROUND && policy_wants_compaction();
}

void policy_learn(const struct running_collection *gc)
{
    if (gc->kind != KIND_BACKGROUND)
        policy.gen0_in_a_row = gc->request.generation == GEN0 ? policy.gen0_in_a_row + 1 : 0;
    if (gc->kind != KIND_BACKGROUND && gc->gen0_line_bytes >= policy.budgets[GEN0] / 2)
        young_learn(gc, policy.tight);
    if (gc->request.generation == GEN2) {
        learn_from_gen2(gc);
        young_recheck_if_due();
    }
    set_budgets();
}

void policy_trim(const struct request *request)
{
    bool is_full = request->generation == GEN2 && !heap.marking;
    size_t kept_bytes = policy.budgets[GEN0] + policy.budgets[GEN1];

    if (is_full && (request->flags & GCS_COLLECT_COMPACT || policy.low_memory)) {
        segments_trim(TRIM_ALL, policy.low_memory ? kept_bytes : 0);
    } else if (is_full && request->reason == REASON_INDUCED) {
        segments_trim(TRIM_EMPTY, min_size(kept_bytes, 2 * GEN0_LEAST));
    } else if (heap.clock_ns - policy.trimmed_ns > TRIM_INTERVAL_NS) {
        segments_trim(TRIM_IDLE, kept_bytes + excess(old_limit(), heap.line_bytes[GEN2]));
    } else {
        return;
    }
    if (policy.low_memory || heap.clock_ns - policy.trimmed_ns > TRIM_INTERVAL_NS) {
        policy.trimmed_ns = heap.clock_ns;
        read_memory_load();
    }
}

const size_t *policy_budgets(void)
{
    return policy.budgets;
}

size_t policy_room_bytes(void)
{
    if (os_now_ns() - policy.load_read_ns > LOAD_FRESH_NS)
        read_memory_load();
    return excess(ceiling_bytes(), used_line_bytes());
}
