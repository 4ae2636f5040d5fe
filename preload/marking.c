#include "preload/marking.h"

#include <link.h>
#include <unistd.h>

#include "libgc/observe/clone.h"
#include "libgc/observe/trace.h"
#include "preload/heap_file.h"
#include "preload/process.h"

enum { LOADER_PATIENCE_S = 2, LEAST_PATIENCE_S = 30, MOST_KINDS = 64 };

static GC_stop_func never_stop;
static GC_push_other_roots_proc push_other_roots;
static uint64_t kinds_with_disclaim, kinds_marked_unconditionally;

/* Which roots Boehm is pushing. */
static enum { NOT_WATCHED, STATIC_DATA, FINALIZER_TABLES, STACKS, PAST_ROOTS } stage;
static const void *own_stack_top;
static bool has_seen_boehm_push;

void marking_prepare(void)
{
    never_stop = boehm.get_stop_func();
}

static void watch_other_roots(void)
{
    stage = STACKS;
    if (push_other_roots)
        push_other_roots();
    stage = PAST_ROOTS;
}

static void on_event(GC_EventType event)
{
    if (event != GC_EVENT_END)
        return;
    alarm(0);
    stage = NOT_WATCHED;
    clone_exit(has_seen_boehm_push ? heap_file_end() : BOEHM_ROOTS_UNSEEN);
}

/* An incremental collection that is under way is finished first, and its roots are not wanted. */
static void on_full_collection(void)
{
    stage = STATIC_DATA;
}

static int disclaim_nothing(void *object)
{
    (void)object;
    return 0;
}

/* Nothing that the program has asked Boehm to call may run here, but for what marks. */
static void silence_program(void)
{
    boehm.set_warn_proc(boehm.ignore_warn_proc);
    boehm.set_finalize_on_demand(true);
    boehm.set_finalizer_notifier(NULL);
    boehm.set_await_finalize_proc(NULL);
    boehm.set_toggleref_func(NULL);
    boehm.set_on_thread_event(NULL);
    boehm.set_stop_func(never_stop);
    for (int kind = 0; kind < MOST_KINDS; kind++) {
        if (kinds_with_disclaim >> kind & 1)
            boehm.register_disclaim_proc(kind, disclaim_nothing,
                                         (int)(kinds_marked_unconditionally >> kind & 1));
    }
}

static int stop_listing(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)module, (void)size, (void)unused;
    return 1;
}

void marking_run(int fd, const struct snapshot_header *header, pid_t tid, const void *stack_top)
{
    trace_keywords[0] = trace_keywords[1] = 0;
    signal(SIGALRM, SIG_DFL);
    alarm(LOADER_PATIENCE_S);
    dl_iterate_phdr(stop_listing, NULL);
    alarm(LEAST_PATIENCE_S + boehm.get_heap_size() / (4 * MB));

    /* The other threads are gone, which Boehm takes in its stride, and their stacks stay as they
     * were when they stopped. But it would wait for its markers. */
    *boehm.parallel = 0;
    boehm.start_world_external();
    silence_program();
    if (!boehm.thread_is_registered())
        boehm.register_my_thread(&(struct GC_stack_base){ (void *)stack_top });
    while (boehm.is_disabled())
        boehm.enable();

    own_stack_top = stack_top;
    heap_file_begin(fd, header, tid);
    push_other_roots = boehm.get_push_other_roots();
    boehm.set_push_other_roots(watch_other_roots);
    boehm.set_start_callback(on_full_collection);
    boehm.set_on_collection_event(on_event);
    boehm.gcollect();
    clone_exit(BOEHM_NOT_OBSERVED);
}

/* ---- Wrappers ---- */

/* Returns where the range should start. */
static NOINLINE void *watch_range(void *low, void *high, bool is_eager, const void *caller)
{
    bool is_boehms = is_in_boehm(caller);
    bool is_own_stack = low < own_stack_top && own_stack_top <= high &&
                        (char *)own_stack_top - (char *)low < (ptrdiff_t)MB;

    has_seen_boehm_push |= is_boehms;
    /* The frames of this very collection are no part of the program. */
    if (high <= own_stack_top && (char *)own_stack_top - (char *)low < (ptrdiff_t)MB &&
        low >= __builtin_frame_address(0))
        return high;
    if (stage == FINALIZER_TABLES) {
        heap_file_add_tables(low, high);
    } else if (stage == STACKS && is_boehms) {
        low = is_own_stack ? (void *)own_stack_top : low;
        heap_file_add_stack(low, high, is_own_stack);
    } else {
        heap_file_add_range(low, high, is_eager, is_inner_call(caller) ? NULL : caller);
    }
    return low;
}

WRAPPER void GC_push_all(void *low, void *high)
{
    process_ensure_started();
    boehm.push_all(stage ? watch_range(low, high, false, CALLER) : low, high);
}

WRAPPER void GC_push_all_eager(void *low, void *high)
{
    process_ensure_started();
    boehm.push_all_eager(stage ? watch_range(low, high, true, CALLER) : low, high);
}

WRAPPER void GC_push_finalizer_structures(void)
{
    process_ensure_started();
    if (stage != STATIC_DATA) {
        boehm.push_finalizer_structures();
        return;
    }
    stage = FINALIZER_TABLES;
    boehm.push_finalizer_structures();
    stage = STATIC_DATA;
}

WRAPPER struct GC_ms_entry *GC_mark_and_push(void *object, struct GC_ms_entry *top,
                                             struct GC_ms_entry *limit, void **slot)
{
    if (UNLIKELY(stage != NOT_WATCHED) && !is_in_boehm(CALLER))
        heap_file_add_marked(object, CALLER);
    return boehm.mark_and_push(object, top, limit, slot);
}

WRAPPER void GC_set_mark_bit(const void *object)
{
    process_ensure_started();
    /* Later on, Boehm itself marks what it keeps for finalizers, which is no root. */
    if (stage == STATIC_DATA || (stage != NOT_WATCHED && !is_in_boehm(CALLER)))
        heap_file_add_marked(object, CALLER);
    boehm.set_mark_bit(object);
}

WRAPPER void GC_register_disclaim_proc(int kind, GC_disclaim_proc procedure, int marks_all)
{
    process_ensure_started();
    if (kind >= 0 && kind < MOST_KINDS) {
        kinds_with_disclaim |= UINT64_C(1) << kind;
        kinds_marked_unconditionally |= (uint64_t)(marks_all != 0) << kind;
    }
    boehm.register_disclaim_proc(kind, procedure, marks_all);
}

WRAPPER void GC_register_displacement(size_t offset)
{
    process_ensure_started();
    heap_file_allow_displacement(offset);
    boehm.register_displacement(offset);
}
