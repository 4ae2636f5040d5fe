#include "libgc/collect/phases.h"

#include "libgc/collect/blame.h"
#include "libgc/collect/compact.h"
#include "libgc/collect/finalization.h"
#include "libgc/collect/policy.h"
#include "libgc/collect/sweep.h"
#include "libgc/collect/verify.h"
#include "libgc/collect/weak.h"
#include "libgc/collect/workers.h"
#include "libgc/heap/cards.h"
#include "libgc/heap/config.h"
#include "libgc/heap/poison.h"
#include "libgc/heap/walk.h"
#include "libgc/roots/roots.h"
#include "libgc/roots/stacks.h"

static void add_pin(uintptr_t object, const struct gcs_stack *stack, void *pins)
{
    (void)stack;
    words_push(pins, object);
}

void phase_find_pins(struct running_collection *gc)
{
    gc->stack_bytes = stacks_visit(gc->request.generation, add_pin, &gc->pins, &gc->store_targets);
    roots_pin_unsettled(gc->request.generation, &gc->pins);
    collection_end_phase(gc, PHASE_STACKS);

    gc->handles = handles_select(gc->request.generation);
    const struct words *pinned = &gc->handles->of_kind[GCS_HANDLE_PINNED];
    for (size_t i = 0; i < pinned->count; i++)
        if (heap_holds(handle_at(pinned, i)->object))
            words_push(&gc->pins, handle_at(pinned, i)->object);
    collection_end_phase(gc, PHASE_HANDLES);
}

static void end_root_phase(struct running_collection *gc, enum gc_phase phase, bool drain)
{
    if (drain)
        workers_drain(&gc->traversal);
    collection_end_phase(gc, phase);
}

/* Pins come first: an object cannot be pinned once it has moved. */
void phase_trace_roots(struct running_collection *gc, bool drain)
{
    struct traversal *traversal = &gc->traversal;
    const struct words *strong = &gc->handles->of_kind[GCS_HANDLE_STRONG];

    /* The loop that cannot move objects is faster. */
    if (traversal->oldest_moved < LINE_GEN2 && heap.line_bytes[GEN0] + heap.line_bytes[GEN1] == 0)
        traversal->moves = false;
    for (size_t i = 0; i < gc->pins.count; i++)
        gc->pinned_objects += traversal_pin(traversal, gc->pins.items[i]);
    end_root_phase(gc, PHASE_STACKS, drain);

    roots_visit(traversal_visit_reference, traversal);
    end_root_phase(gc, PHASE_ROOTS, drain);

    for (size_t i = 0; i < strong->count; i++)
        traversal_visit(&handle_at(strong, i)->object, traversal);
    end_root_phase(gc, PHASE_HANDLES, drain);

    finalization_visit_queue(gc->request.generation, traversal_visit, traversal);
    end_root_phase(gc, PHASE_FINALIZATION, drain);
}

void phase_empty_logs(enum generation oldest, struct words *slots)
{
    FOR_EACH_THREAD (thread)
        store_log_empty(&thread->log, oldest, slots);
}

/* A background sweep frees objects whose slots are remembered, and objects that those point to. */
static void forget_freed_slots(void)
{
    static struct words slots;

    cards_take(GEN1, &slots);
    for (size_t i = 0; i < slots.count; i++) {
        uintptr_t slot = slots.items[i];
        ASSERT(state_at(slot) >= LINE_FREE || heap_find_object(slot)); /* or a hole could have it */
        if (state_at(slot) < LINE_FREE && reference_age(*(uintptr_t *)slot) < reference_age(slot))
            cards_remember(slot, reference_age(*(uintptr_t *)slot));
    }
    words_clear(&slots);
}

static void compact_if_it_pays(struct running_collection *gc)
{
    bool large = gc->request.flags & GCS_COLLECT_COMPACT_LARGE;
    bool small = gc->request.flags & GCS_COLLECT_COMPACT || policy_wants_compaction();

    collection_end_phase(gc, PHASE_PLAN);
    if (small || large)
        compact(gc, small, large);
}

void phase_finish(struct running_collection *gc)
{
    weak_finish_trace(gc);
    ASSERT(gc->traversal.stack.count == 0 && !gc->traversal.shared);
    if (gc->request.generation < GEN2 && !gc->traversal.keeps_all)
        poison_young_garbage(gc->request.generation);
    sweep(gc);
    if (gc->kind == KIND_BACKGROUND) {
        heap.marking = false;
        forget_freed_slots();
    }
    collection_end_phase(gc, PHASE_SWEEP);

    if (gc->request.generation == GEN2) {
        if (gc->kind != KIND_BACKGROUND)
            compact_if_it_pays(gc);
        blame_free_space(gc, policy_budgets()[GEN0]);
    }
    if (gc->request.generation == GEN2 || gc->traversal.fills_holes)
        poison_all_garbage();
    if (config.verify)
        verify_after(gc);
    policy_learn(gc);
    collection_end(gc, policy_budgets(), finalization_pending());
}
