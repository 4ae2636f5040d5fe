#include "libgc/collect/blocking.h"

#include "libgc/collect/blame.h"
#include "libgc/collect/phases.h"
#include "libgc/collect/policy.h"
#include "libgc/collect/sweep.h"
#include "libgc/collect/verify.h"
#include "libgc/collect/workers.h"
#include "libgc/heap/cards.h"
#include "libgc/heap/config.h"
#include "libgc/heap/hot_cards.h"

/* Leaves in `targets` those on cards that a thread may have found hot. */
static void keep_hot_targets(struct words *targets)
{
    size_t kept = 0;

    for (size_t i = 0; i < targets->count; i++)
        if (hot_cards_were_hot(targets->items[i]))
            targets->items[kept++] = targets->items[i];
    targets->count = kept;
}

/* A stopped thread that has found its card hot will store without the barrier, so the card must
 * stay hot. After tenuring, what it stores is in gen2. */
static void reheat_targets(const struct running_collection *gc)
{
    for (size_t i = 0; i < gc->store_targets.count && !gc->request.tenure; i++)
        hot_cards_add(line_of(gc->store_targets.items[i]));
}

/* In batches, which bounds the traversal's stack. Leaves the useful slots in `slots`. Stops if a
 * deadline has left work on the stack. */
static void trace_remembered(struct running_collection *gc, struct words *slots)
{
    enum { BATCH = 16 * 1024 };

    gc->card_slots = slots->count;
    slots->count = 0;
    for (size_t first = 0; first < gc->card_slots && gc->traversal.stack.count == 0;
         first += BATCH) {
        traversal_visit_remembered(&gc->traversal, slots->items + first,
                                   min_size(BATCH, gc->card_slots - first), slots);
        workers_drain(&gc->traversal);
    }
    gc->useful_card_slots = slots->count;
    collection_end_phase(gc, PHASE_CARDS);
    blame_cards(gc, slots);
}

static void trace_condemned(struct running_collection *gc)
{
    static struct words slots;
    enum generation oldest = gc->request.generation;

    phase_find_pins(gc);

    /* The table is emptied before tracing starts to refill it. */
    keep_hot_targets(&gc->store_targets);
    phase_empty_logs(oldest, &slots);
    cards_take(oldest, oldest == GEN2 ? NULL : &slots);
    hot_cards_cool(oldest, &slots);
    collection_end_phase(gc, PHASE_CARDS);
    sweep_clear_marks(oldest);
    collection_end_phase(gc, PHASE_SWEEP);

    phase_trace_roots(gc, true);
    if (oldest < GEN2)
        trace_remembered(gc, &slots);
    words_clear(&slots);
}

static void promote_everything(struct running_collection *gc)
{
    gc->traversal.keeps_all = true;
    sweep_mark_all_young(gc);
    collection_end_phase(gc, PHASE_SWEEP);
}

/* Nothing moves, and the cards will not be needed again, so the trace can be given up at any point.
 */
static void trace_until_deadline(struct running_collection *gc)
{
    static struct words saved_marks;

    sweep_save_young_marks(&saved_marks);
    gc->traversal.deadline_ns = heap.clock_ns + gc->request.most_ns;
    trace_condemned(gc);
    gc->traversal.deadline_ns = 0;
    if (gc->traversal.stack.count > 0) {
        words_clear(&gc->traversal.stack);
        sweep_restore_marks(&saved_marks);
        promote_everything(gc);
    }
    words_clear(&saved_marks);
}

static void keep_all_young(struct running_collection *gc)
{
    static struct words slots;

    gc->handles = handles_select(GEN1);
    /* The marker must hear of each store to gen2, so no card may stay hot. */
    if (gc->request.precedes_marking)
        hot_cards_cool(GEN2, NULL);
    phase_empty_logs(GEN1, &slots);
    cards_take(GEN1, NULL);
    words_clear(&slots);
    collection_end_phase(gc, PHASE_CARDS);
    promote_everything(gc);
}

/* Once a program has asked for a young collection, its stores are always remembered. */
static bool young_was_induced;

struct request blocking_fit_to_cards(struct request request)
{
    bool is_induced = request.reason == REASON_INDUCED;

    young_was_induced |= is_induced && request.generation < GEN2;
    if (heap.ignores_cards) {
        request.generation = is_induced || request.generation == GEN2 ? GEN2 : GEN1;
        request.tenure = request.untraced = true;
        request.most_ns = 0;
    }
    return request;
}

static void prepare_cards_for_next(const struct running_collection *gc)
{
    bool skips_trace = config.stress ? gc->number % 2 : policy_skips_trace();

    /* The verifier looks for missing barriers, so it needs all of them to count. */
    heap.ignores_cards = gc->request.tenure && skips_trace && !young_was_induced && !config.verify;

    /* Cards stay hot from one untraced collection to the next, but a trace would read them all. */
    if (gc->request.untraced && !skips_trace)
        hot_cards_cool(GEN2, NULL);
}

void collect_blocking(struct request request)
{
    static struct running_collection gc;

    request.untraced &= request.generation == GEN1;
    if (request.generation != GEN1 || !request.tenure)
        request.most_ns = 0;
    ASSERT(!heap.ignores_cards || request.untraced || request.generation == GEN2);
    collection_begin(&gc, request, heap.marking ? KIND_FOREGROUND : KIND_BLOCKING);
    if (config.verify)
        verify_before(&gc);
    traversal_reset(&gc.traversal, heap.live, LINE_GEN0, (enum line_state)request.generation);
    policy_plan_trace(&gc);
    if (request.untraced)
        keep_all_young(&gc);
    else if (request.most_ns)
        trace_until_deadline(&gc);
    else
        trace_condemned(&gc);
    phase_finish(&gc);
    reheat_targets(&gc);
    prepare_cards_for_next(&gc);
}
