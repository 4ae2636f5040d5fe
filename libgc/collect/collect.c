#include "libgc/collect/collect.h"

#include "libgc/collect/background.h"
#include "libgc/collect/blame.h"
#include "libgc/collect/finalization.h"
#include "libgc/collect/phases.h"
#include "libgc/collect/policy.h"
#include "libgc/collect/sweep.h"
#include "libgc/collect/verify.h"
#include "libgc/collect/workers.h"
#include "libgc/heap/cards.h"
#include "libgc/heap/config.h"
#include "libgc/heap/hot_cards.h"
#include "libgc/heap/prefault.h"
#include "libgc/observe/trace.h"
#include "libgc/roots/pause.h"

static struct {
    bool open, broken;
    uint64_t end_bytes;
} no_gc;

/* Leaves in `targets` those on hot cards. */
static void keep_hot_targets(struct words *targets)
{
    size_t kept = 0;

    for (size_t i = 0; i < targets->count; i++)
        if (state_at(targets->items[i]) != LINE_GEN0 &&
            !heap.barrier_calls[line_of(targets->items[i])])
            targets->items[kept++] = targets->items[i];
    targets->count = kept;
}

/* A stopped thread that has found its card hot will store without the barrier, so the card must
 * stay hot. After tenuring, what it stores is in gen2. */
static void reheat_targets(const struct collection *gc)
{
    for (size_t i = 0; i < gc->store_targets.count && !gc->request.tenure; i++)
        hot_cards_add(line_of(gc->store_targets.items[i]));
}

/* In batches, which bounds the tracer's stack. Leaves the useful slots in `slots`. */
static void trace_remembered(struct collection *gc, struct words *slots)
{
    enum { BATCH = 128 * 1024 };

    gc->card_slots = slots->count;
    slots->count = 0;
    for (size_t first = 0; first < gc->card_slots; first += BATCH) {
        tracer_visit_remembered(&gc->tracer, slots->items + first,
                                min_size(BATCH, gc->card_slots - first), slots);
        workers_drain(&gc->tracer);
    }
    gc->useful_card_slots = slots->count;
    collection_end_phase(gc, PHASE_CARDS);
    blame_cards(gc, slots);
}

static void collect_blocking(struct request request)
{
    static struct collection gc;
    static struct words slots;
    enum generation oldest = request.generation;

    collection_begin(&gc, request, heap.marking ? KIND_FOREGROUND : KIND_BLOCKING);
    if (config.verify)
        verify_before(&gc);
    tracer_reset(&gc.tracer, heap.live, LINE_GEN0, (enum line_state)oldest);
    policy_plan_trace(&gc);
    phase_find_pins(&gc);

    /* The table is emptied before tracing starts to refill it. */
    keep_hot_targets(&gc.store_targets);
    hot_cards_cool(oldest, &slots);
    phase_empty_logs(oldest, &slots);
    cards_take(oldest, oldest == GEN2 ? NULL : &slots);
    collection_end_phase(&gc, PHASE_CARDS);
    sweep_clear_marks(oldest);
    collection_end_phase(&gc, PHASE_SWEEP);

    phase_trace_roots(&gc, true);
    if (oldest < GEN2)
        trace_remembered(&gc, &slots);
    words_clear(&slots);
    phase_finish(&gc);
    reheat_targets(&gc);
}

static void work_blocking(void *request)
{
    collect_blocking(*(const struct request *)request);
}

static void work_background_begin(void *data)
{
    const struct request *request = data;

    collect_blocking((struct request){ GEN1, request->reason, 0, true, request->stack });
    background_begin(*request);
}

static void work_background_finish(void *unused)
{
    (void)unused;
    background_finish();
}

static void run_pause(enum suspend_reason reason, void (*work)(void *), struct request *request)
{
    if (no_gc.open && !no_gc.broken) {
        no_gc.broken = true;
        TRACE(NoGCRegion, NO_GC_BROKEN, excess(no_gc.end_bytes, allocated_bytes_so_far()));
    }
    workers_start();
    prefault_start();
    if (config.verify)
        verify_prepare();
    pause_run(reason, work, request);
    finalization_resume();
    policy_trim(request);
}

static void finish_background(void)
{
    if (heap.marking)
        run_pause(SUSPEND_BACKGROUND_END, work_background_finish,
                  &(struct request){ .generation = GEN2 });
}

/* A program with one thread does not expect EINTR. Unless it asked for this collection, or is in
 * gcs_blocking, the end waits for its next allocation. */
static void finish_for_idle_program(void)
{
    heap_lock();
    if (background_is_ready() &&
        (background_was_induced() || threads.count != 1 || threads.first->state == THREAD_SAFE))
        finish_background();
    heap_unlock();
}

void collect(struct request request)
{
    bool in_background = request.flags & GCS_COLLECT_BACKGROUND && config.background &&
                         !(request.flags & (GCS_COLLECT_COMPACT | GCS_COLLECT_COMPACT_LARGE));

    if (request.generation == GEN2)
        finish_background();
    run_pause(SUSPEND_GC,
              in_background && background_prepare(finish_for_idle_program) ? work_background_begin
                                                                           : work_blocking,
              &request);
}

void collect_if_due(enum space_id space, size_t bytes)
{
    struct request request;

    if (heap.marking &&
        (background_is_ready() || policy_background_is_overdue(space == SPACE_SMALL ? 0 : bytes)))
        finish_background();
    if (policy_wants_collection(space, bytes, &request) && !no_gc_forbids(bytes))
        collect(request);
}

bool collect_for_room(enum space_id space, unsigned attempt)
{
    static const struct request steps[] = {
        { .generation = GEN1 },
        { .generation = GEN2 },
        { .generation = GEN2,
          .flags = GCS_COLLECT_COMPACT | GCS_COLLECT_COMPACT_LARGE,
          .tenure = true },
    };
    /* Only a gen2 collection frees large objects. */
    size_t step = attempt + (space != SPACE_SMALL);
    if (step >= sizeof steps / sizeof *steps)
        return false;
    struct request request = steps[step];
    request.reason = space == SPACE_SMALL ? REASON_OUT_OF_SPACE_SMALL : REASON_OUT_OF_SPACE_LARGE;
    collect(request);
    return true;
}

uint64_t allocated_bytes_so_far(void)
{
    const struct context *own = &thread_self.context;
    uint64_t bytes = allocated_total_bytes;

    FOR_EACH_THREAD (thread)
        bytes += __atomic_load_n(&thread->context.unreported_bytes, __ATOMIC_RELAXED);
    return bytes + (own->run_end ? own->shared->next - own->counted_end : 0);
}

/* With a margin for the ends of runs, which objects do not fill. */
static bool has_room_for(size_t bytes)
{
    size_t room = policy_room_bytes();
    return bytes <= room && bytes / 8 + MB <= room - bytes;
}

bool no_gc_begin(size_t bytes)
{
    if (no_gc.open)
        return false;
    finish_background();
    if (!has_room_for(bytes)) {
        collect((struct request){ GEN2, REASON_NO_GC_REGION, GCS_COLLECT_COMPACT, true, 0 });
        if (!has_room_for(bytes))
            return false;
    }
    no_gc.open = true;
    no_gc.broken = false;
    no_gc.end_bytes = allocated_bytes_so_far() + bytes;
    TRACE(NoGCRegion, NO_GC_BEGIN, bytes);
    return true;
}

bool no_gc_end(void)
{
    if (!no_gc.open)
        return false;
    no_gc.open = false;
    TRACE(NoGCRegion, NO_GC_END, excess(no_gc.end_bytes, allocated_bytes_so_far()));
    return !no_gc.broken;
}

bool no_gc_forbids(size_t bytes)
{
    return no_gc.open && !no_gc.broken && allocated_bytes_so_far() + bytes <= no_gc.end_bytes;
}
