#include "preload/sampler.h"

#include <errno.h>
#include <gcscope/gc.h>

#include "libgc/events/boehm.h"
#include "libgc/events/ring.h"
#include "libgc/observe/sample_distance.h"
#include "libgc/observe/trace.h"
#include "preload/followed.h"
#include "preload/process.h"
#include "preload/sites.h"
#include "preload/snapshot.h"
#include "preload/threads.h"

#define IDLE_BYTES MB /* between looks at whether a recorder has come */
#define LARGE_REQUEST_BYTES (32 * KB)

__thread uint64_t sampler_countdown;
__thread volatile bool sampler_is_busy;
size_t sampler_rounding = GRANULE_BYTES;

static __thread struct {
    uint64_t random, interval;
    /* Until the next sample point, while `sampler_countdown` is held at 0 to see every call. */
    int64_t distance;
    enum { UNDRAWN, COUNTS_DOWN, SEES_ALL } mode;
    bool is_known;
} own;

static void define_types(void)
{
#define DEFINE_TYPE(constant, id, name)         \
    trace_define_type(id, name, GCS_KIND_PLAIN, \
                      (id) == BOEHM_TYPE_BATCHED ? 0 : SNAPSHOT_TYPE_ARRAY, NULL, 0);
    BOEHM_TYPES(DEFINE_TYPE)
}

static void meet_thread(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved_errno = errno;

    own.is_known = true;
    pthread_once(&once, define_types);
    threads_add_self();
    errno = saved_errno;
}

/* A countdown of 0 that the thread did not reach by itself has lost its sample point. The other
 * case, in which it was used up exactly, cannot arise: a request that equals it does not pass. */
static int64_t distance_to_point(void)
{
    if (own.mode == SEES_ALL)
        return own.distance;
    if (own.mode == COUNTS_DOWN && sampler_countdown > 0)
        return (int64_t)sampler_countdown - 1;
    own.interval = trace_sample_interval();
    return sample_distance(&own.random, own.interval);
}

static NOINLINE void do_chores(void)
{
    process_ensure_started();
    if (boehm.missing)
        return;
    if (!own.is_known)
        meet_thread();
    /* With interior pointers, Boehm adds a byte so that a pointer past the end counts. */
    sampler_rounding = GRANULE_BYTES - !boehm.get_all_interior_pointers();
    process_wake_child();
    snapshot_serve_request();
}

struct sighting sampler_begin(size_t bytes, const void *caller)
{
    struct sighting sighting = { .caller = caller, .bytes = bytes, .sample_offset = -1 };

    if (own.mode != SEES_ALL || snapshot_is_requested) {
        process_ensure_started();
        if (!is_inner_call(caller))
            do_chores();
    }
    if (!TRACING(Allocation) || boehm.missing) {
        own.mode = UNDRAWN;
        sampler_countdown = IDLE_BYTES;
        return sighting;
    }
    if (own.mode == SEES_ALL && is_inner_call(caller))
        return sighting;

    int64_t distance = distance_to_point();
    sighting.interval = own.interval;
    if ((uint64_t)distance < bytes) {
        sighting.sample_offset = distance;
        own.interval = trace_sample_interval();
        distance = sample_distance(&own.random, own.interval);
    } else {
        distance -= (int64_t)bytes;
    }
    sighting.notes_site = trace_flags & RING_ALL_SITES;
    sighting.is_reported = sighting.interval == 0 || sighting.sample_offset >= 0;
    own.mode = sighting.notes_site || own.interval == 0 ? SEES_ALL : COUNTS_DOWN;
    own.distance = distance;
    sampler_countdown = own.mode == SEES_ALL ? 0 : (uint64_t)distance + 1;

    if (is_inner_call(caller))
        sighting.is_reported = sighting.notes_site = false;
    else if (bytes >= LARGE_REQUEST_BYTES && sighting.is_reported)
        sighting.heap_bytes = boehm.get_heap_size() + boehm.get_unmapped_bytes();
    return sighting;
}

static enum boehm_type type_of(const void *object)
{
    switch (boehm.get_kind_and_size(object, NULL)) {
    case BOEHM_ATOMIC:
        return BOEHM_TYPE_ATOMIC;
    case BOEHM_NORMAL:
        return BOEHM_TYPE_SCANNED;
    case BOEHM_UNCOLLECTABLE:
    case BOEHM_ATOMIC_UNCOLLECTABLE:
        return BOEHM_TYPE_UNCOLLECTABLE;
    default:
        return BOEHM_TYPE_CUSTOM;
    }
}

static void report(const struct sighting *sighting, void *object, enum boehm_type type,
                   size_t bytes, uint32_t stack, bool is_sample)
{
    uint32_t sample = is_sample && TRACING(SampleDied) ? followed_add((uintptr_t)object, stack) : 0;
    TRACE(Allocation, type, bytes, stack, SPACE_SMALL, sighting->interval, sample);
}

/* What was free before is what is free now, less the part of the new memory that was left over. */
static void report_growth(const struct sighting *sighting, uint32_t stack)
{
    size_t grown = excess(boehm.get_heap_size() + boehm.get_unmapped_bytes(), sighting->heap_bytes);

    if (grown >= sighting->bytes)
        TRACE(HeapGrowth, stack, sighting->bytes, grown,
              excess(boehm.get_free_bytes(), grown - sighting->bytes));
}

void *sampler_end(const struct sighting *sighting, void *object)
{
    if (!object || !(sighting->is_reported || sighting->notes_site))
        return object;
    sampler_is_busy = true;
    void *base = boehm.base(object);
    if (sighting->notes_site)
        sites_set((uintptr_t)base, trace_short_stack(sighting->caller));
    if (sighting->is_reported) {
        uint32_t stack = trace_stack(sighting->caller);
        report(sighting, base, type_of(base), sighting->bytes, stack, sighting->sample_offset >= 0);
        if (sighting->heap_bytes)
            report_growth(sighting, stack);
    }
    sampler_is_busy = false;
    return object;
}

/* Only the first point in a batch is known, so the later ones are drawn here. Those that fall
 * beyond the end of a short list are dropped. */
void sampler_end_batch(const struct sighting *sighting, void *first, size_t object_bytes)
{
    if (!(sighting->is_reported || sighting->notes_site))
        return;
    sampler_is_busy = true;
    uint32_t stack = sighting->is_reported ? trace_stack(sighting->caller) : 0;
    int64_t distance = sighting->sample_offset >= 0 ? sighting->sample_offset : INT64_MAX;

    for (void *object = first; object; object = GC_NEXT(object)) {
        bool is_sample = distance < (int64_t)object_bytes;
        if (sighting->notes_site)
            sites_set((uintptr_t)object, SITE_BATCH);
        if (is_sample || sighting->interval == 0)
            report(sighting, object, BOEHM_TYPE_BATCHED, object_bytes, stack, is_sample);
        distance = is_sample ? sample_distance(&own.random, sighting->interval)
                             : distance - (int64_t)object_bytes;
    }
    sampler_is_busy = false;
}

void sampler_interrupt(uint64_t *countdown)
{
    __atomic_store_n(countdown, 0, __ATOMIC_RELAXED);
}

void sampler_after_fork(void)
{
    own.random = 0;
    own.mode = UNDRAWN;
    own.is_known = false;
    sampler_countdown = IDLE_BYTES;
}
