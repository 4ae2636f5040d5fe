/* Boehm's events come in this order, all under its lock:
 *
 *     START  PRE_STOP_WORLD  POST_STOP_WORLD  MARK_START  MARK_END
 *     PRE_START_WORLD  POST_START_WORLD  RECLAIM_START  RECLAIM_END  END
 *
 * An incremental collection has no START and no END. Marking that runs out of time has no MARK_END
 * and stops after POST_START_WORLD. A pause lasts for as long as the collecting thread is kept from
 * its work, since any other that needs the lock waits with it. */
#include "preload/collections.h"

#include <errno.h>

#include "libgc/observe/trace.h"
#include "libgc/os/memory_load.h"
#include "preload/followed.h"
#include "preload/process.h"

/* Where Boehm 8.2 keeps these in GC_arrays, in words. It has no function that gives the last two.
 */
enum {
    ARRAYS_HEAP = 0,
    ARRAYS_FREE = 3,
    ARRAYS_ALLOCATED_BEFORE = 6,
    ARRAYS_FROM_SYSTEM = 7,
    ARRAYS_MARKED_SCANNED = 20,
    ARRAYS_MARKED_ATOMIC = 21,
};

static GC_on_collection_event_proc program_on_event;
static GC_start_callback_proc program_on_start;
static GC_has_static_roots_func program_has_roots;

/* Guarded by Boehm's lock. */
static struct {
    uint64_t latest, marked_bytes; /* of the last collection that ended */
    uint64_t before_bytes, phase_start_ns, phase_ns[PHASE_COUNT];
    bool is_full, has_marked, is_announced;
} state;

static __thread struct {
    bool is_paused, is_starting_boehm, has_asked;
    uint32_t asking_stack;
} own;

static struct GC_prof_stats_s read_stats(void)
{
    struct GC_prof_stats_s stats;
    boehm.get_prof_stats_unsafe(&stats, sizeof stats);
    return stats;
}

static struct heap_totals totals_of(const struct GC_prof_stats_s *stats)
{
    return (struct heap_totals){ stats->allocd_bytes_before_gc + stats->bytes_allocd_since_gc,
                                 stats->heapsize_full - stats->unmapped_bytes };
}

struct heap_totals collections_totals(void)
{
    struct GC_prof_stats_s stats = read_stats();
    return totals_of(&stats);
}

uint64_t collections_latest(void)
{
    return state.latest;
}

bool collections_is_running_here(void)
{
    return own.is_paused;
}

static void end_phase(enum gc_phase phase)
{
    uint64_t now_ns = os_now_ns();

    if (phase < PHASE_COUNT)
        state.phase_ns[phase] += now_ns - state.phase_start_ns;
    state.phase_start_ns = now_ns;
}

static void begin_pause(void)
{
    if (own.is_paused)
        return;
    own.is_paused = true;
    TRACE(SuspendBegin, state.is_announced ? SUSPEND_BACKGROUND_END : SUSPEND_GC);
    end_phase(PHASE_COUNT);
}

static void end_pause(void)
{
    if (own.is_paused)
        TRACE(RestartEnd, SUSPEND_GC);
    own.is_paused = false;
}

/* Whether a collection takes one pause or several is known only once it has tried to mark. */
static void announce(uint64_t number, enum gc_kind kind)
{
    enum gc_reason reason = own.is_starting_boehm ? REASON_START_UP
                            : own.has_asked       ? REASON_INDUCED
                                                  : REASON_ALLOCATION;
    if (!state.is_announced)
        TRACE(GCStart, number, state.is_full ? GEN2 : GEN0, reason, kind,
              own.has_asked ? own.asking_stack : 0);
    state.is_announced = true;
}

/* The private totals are believed only if their neighbours equal the public ones. */
static bool arrays_are_known(const struct GC_prof_stats_s *stats)
{
    const GC_word *words = boehm.arrays;

    return words && boehm.get_version() >> 8 == 0x0802 &&
           words[ARRAYS_HEAP] == stats->heapsize_full &&
           words[ARRAYS_FREE] == stats->free_bytes_full &&
           words[ARRAYS_ALLOCATED_BEFORE] == stats->allocd_bytes_before_gc &&
           words[ARRAYS_FROM_SYSTEM] == stats->obtained_from_os_bytes &&
           words[ARRAYS_MARKED_SCANNED] + words[ARRAYS_MARKED_ATOMIC] <= stats->heapsize_full;
}

/* Reading the load takes several files, so it is done only when the heap has grown by an eighth. */
static void report_load(uint64_t committed_bytes)
{
    static uint64_t reported_at_bytes;

    if (!TRACING(MemoryLoad) || committed_bytes <= reported_at_bytes + reported_at_bytes / 8)
        return;
    reported_at_bytes = committed_bytes;
    struct memory_usage load = memory_load_read("");
    if (load.limit_bytes != SIZE_MAX)
        TRACE(MemoryLoad, load.used_bytes, load.limit_bytes);
}

static void end_collection(void)
{
    struct GC_prof_stats_s stats = read_stats();
    struct heap_totals totals = totals_of(&stats);
    bool is_exact = arrays_are_known(&stats);
    uint64_t scanned = is_exact ? boehm.arrays[ARRAYS_MARKED_SCANNED] : UINT64_MAX;
    uint64_t atomic = is_exact ? boehm.arrays[ARRAYS_MARKED_ATOMIC] : UINT64_MAX;

    state.latest = stats.gc_no;
    state.marked_bytes = is_exact ? scanned + atomic : stats.heapsize_full - stats.free_bytes_full;
    followed_sweep(state.latest);
    report_load(totals.committed_bytes);
    end_phase(PHASE_PROFILE);
    for (enum gc_phase phase = 0; phase < PHASE_COUNT; phase++) {
        if (state.phase_ns[phase])
            TRACE(GCPhase, state.latest, phase, state.phase_ns[phase],
                  phase == PHASE_MARK ? state.marked_bytes : 0);
        state.phase_ns[phase] = 0;
    }
    TRACE(HeapSizes, state.latest, max_size(state.before_bytes, state.marked_bytes),
          state.marked_bytes, scanned, atomic, totals.committed_bytes, totals.allocated_bytes);
    TRACE(GCEnd, state.latest, state.is_full ? GEN2 : GEN0, 0, 0);
    state.is_full = state.is_announced = false;
}

static void end_marking(void)
{
    struct GC_prof_stats_s stats = read_stats();

    state.has_marked = true;
    state.before_bytes =
        excess(state.marked_bytes + stats.bytes_allocd_since_gc, stats.expl_freed_bytes_since_gc);
    announce(stats.gc_no, KIND_BLOCKING);
}

static void abandon_marking(void)
{
    if (boehm.is_incremental_mode())
        announce(read_stats().gc_no + 1, KIND_BACKGROUND);
    end_pause();
}

static void note_event(GC_EventType event)
{
    switch (event) {
    case GC_EVENT_START:
        begin_pause();
        break;
    case GC_EVENT_PRE_STOP_WORLD:
        begin_pause();
        end_phase(PHASE_PREPARE);
        state.has_marked = false;
        break;
    case GC_EVENT_POST_STOP_WORLD:
        TRACE(WorldStopped, os_now_ns() - state.phase_start_ns);
        end_phase(PHASE_COUNT);
        break;
    case GC_EVENT_MARK_END:
        end_marking();
        break;
    case GC_EVENT_PRE_START_WORLD:
        end_phase(PHASE_MARK);
        break;
    case GC_EVENT_POST_START_WORLD:
        end_phase(PHASE_COUNT);
        if (!state.has_marked)
            abandon_marking();
        break;
    case GC_EVENT_RECLAIM_END:
        end_phase(PHASE_SWEEP);
        end_collection();
        end_pause();
        break;
    default:
        break;
    }
}

static void on_event(GC_EventType event)
{
    int saved_errno = errno;

    note_event(event);
    errno = saved_errno;
    if (program_on_event)
        program_on_event(event);
}

/* Boehm calls this as a full collection begins, and not for a partial one. */
static void on_start(void)
{
    state.is_full = true;
    if (program_on_start)
        program_on_start();
}

/* Boehm paces itself by the size of its roots, to which the observer's tables must not add. */
static int has_roots(const char *module, void *start, size_t bytes)
{
    return !is_in_observer(start) &&
           (!program_has_roots || program_has_roots(module, start, bytes));
}

void collections_hook(void)
{
    boehm.register_has_static_roots_callback(has_roots);
    boehm.set_on_collection_event(on_event);
    boehm.set_start_callback(on_start);
}

/* ---- Wrappers ---- */

#define WRAP_SETTER(name, type, kept) \
    WRAPPER void GC_##name(type hook) \
    {                                 \
        process_ensure_started();     \
        (kept) = hook;                \
        if (boehm.missing)            \
            boehm.name(hook);         \
    }

WRAP_SETTER(set_on_collection_event, GC_on_collection_event_proc, program_on_event)
WRAP_SETTER(set_start_callback, GC_start_callback_proc, program_on_start)
WRAP_SETTER(register_has_static_roots_callback, GC_has_static_roots_func, program_has_roots)

WRAPPER GC_on_collection_event_proc GC_get_on_collection_event(void)
{
    return program_on_event;
}

WRAPPER GC_start_callback_proc GC_get_start_callback(void)
{
    return program_on_start;
}

WRAPPER void GC_init(void)
{
    process_ensure_started();
    own.is_starting_boehm = true;
    boehm.init();
    own.is_starting_boehm = false;
}

static void begin_request(const void *caller)
{
    process_ensure_started();
    own.has_asked = true;
    own.asking_stack = TRACING(GCStart) ? trace_stack(caller) : 0;
}

/* A request that is called off before threads are stopped gets no event to end its pause. */
static void end_request(void)
{
    own.has_asked = false;
    end_pause();
}

WRAPPER void GC_gcollect(void)
{
    begin_request(CALLER);
    boehm.gcollect();
    end_request();
}

WRAPPER void GC_gcollect_and_unmap(void)
{
    begin_request(CALLER);
    boehm.gcollect_and_unmap();
    end_request();
}

WRAPPER int GC_try_to_collect(GC_stop_func should_stop)
{
    begin_request(CALLER);
    int has_collected = boehm.try_to_collect(should_stop);
    end_request();
    return has_collected;
}
