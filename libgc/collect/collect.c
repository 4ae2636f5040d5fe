#include "libgc/collect/collect.h"

#include "libgc/collect/background.h"
#include "libgc/collect/blocking.h"
#include "libgc/collect/finalization.h"
#include "libgc/collect/policy.h"
#include "libgc/collect/workers.h"
#include "libgc/heap/config.h"
#include "libgc/heap/prefault.h"
#include "libgc/observe/trace.h"
#include "libgc/roots/pause.h"

/* The longest marking in a pause that comes because the marker seems done. */
enum { REMARK_NS = 500000 };

static struct {
    bool open, broken;
    uint64_t end_bytes;
} no_gc;

static void work_blocking(void *request)
{
    collect_blocking(*(const struct request *)request);
    heap_switch_barrier();
}

static void work_background_begin(void *data)
{
    const struct request *request = data;

    collect_blocking((struct request){ .generation = GEN1,
                                       .reason = request->reason,
                                       .precedes_marking = true,
                                       .tenure = true,
                                       .stack = request->stack,
                                       .untraced = request->untraced,
                                       .most_ns = request->most_ns });
    background_begin(*request);
    heap_switch_barrier();
}

static void work_background_finish(void *request)
{
    background_finish(((const struct request *)request)->most_ns);
    heap_switch_barrier();
}

static void run_pause(enum suspend_reason reason, void (*work)(void *), struct request *request)
{
    if (no_gc.open && !no_gc.broken) {
        no_gc.broken = true;
        TRACE(NoGCRegion, NO_GC_BROKEN, excess(no_gc.end_bytes, allocated_bytes_so_far()));
    }
    workers_start();
    prefault_start();
    pause_run(reason, work, request);
    finalization_resume();
    policy_trim(request);
}

static void finish_background(uint64_t most_ns)
{
    if (heap.marking)
        run_pause(SUSPEND_BACKGROUND_END, work_background_finish,
                  &(struct request){ .generation = GEN2, .most_ns = most_ns });
}

/* A program with one thread does not expect a signal. If that thread is safe, this keeps it so for
 * the pause, which then has to follow. */
static bool can_pause_unasked(void)
{
    struct thread *lone = NULL;
    size_t program_threads = 0;

    FOR_EACH_THREAD (thread) {
        program_threads += !thread->is_finalizer;
        lone = thread->is_finalizer ? lone : thread;
    }
    return program_threads != 1 || pause_hold_if_safe(lone);
}

static void finish_for_idle_program(void)
{
    heap_lock();
    if (heap.marking && background_is_ready() && (background_was_induced() || can_pause_unasked()))
        finish_background(REMARK_NS);
    heap_unlock();
}

void collect(struct request request)
{
    request = blocking_fit_to_cards(request);
    bool in_background = request.flags & GCS_COLLECT_BACKGROUND && config.background &&
                         !(request.flags & (GCS_COLLECT_COMPACT | GCS_COLLECT_COMPACT_LARGE));

    if (request.generation == GEN2)
        finish_background(0);
    run_pause(SUSPEND_GC,
              in_background && background_prepare(finish_for_idle_program) ? work_background_begin
                                                                           : work_blocking,
              &request);
}

void collect_if_due(enum space_id space, size_t bytes)
{
    struct request request;

    if (heap.marking && policy_background_is_overdue(space == SPACE_SMALL ? 0 : bytes))
        finish_background(policy_grant_grace(bytes));
    else if (background_is_ready())
        finish_background(REMARK_NS);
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
    enum { LAST = sizeof steps / sizeof *steps - 1, FINALIZER_ROUNDS = 3 };

    /* Only a gen2 collection frees large objects. */
    size_t step = attempt + (space != SPACE_SMALL);
    bool has_finalized = step > 0 && finalization_catch_up();
    if (step > LAST + (has_finalized ? FINALIZER_ROUNDS : 0))
        return false;
    struct request request = steps[min_size(step, LAST)];
    request.reason = space == SPACE_SMALL ? REASON_OUT_OF_SPACE_SMALL : REASON_OUT_OF_SPACE_LARGE;
    collect(request);
    return true;
}

uint64_t allocated_bytes_so_far(void)
{
    uint64_t bytes = allocated_total_bytes;

    FOR_EACH_THREAD (thread)
        bytes += __atomic_load_n(&thread->context.unreported_bytes, __ATOMIC_RELAXED);
    return bytes + context_uncounted_bytes(&thread_self.context);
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
    finish_background(0);
    if (!has_room_for(bytes)) {
        collect((struct request){ .generation = GEN2,
                                  .reason = REASON_NO_GC_REGION,
                                  .flags = GCS_COLLECT_COMPACT,
                                  .tenure = true });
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

/* A claim is for whole lines, and up to two more than its object needs. */
bool no_gc_forbids(size_t bytes)
{
    return no_gc.open && !no_gc.broken &&
           allocated_bytes_so_far() + excess(bytes, 2 * LINE_BYTES) <= no_gc.end_bytes;
}
