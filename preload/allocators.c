/* The wrappers of the functions that allocate and free. */
#include <string.h>

#include "libgc/observe/trace.h"
#include "preload/collections.h"
#include "preload/followed.h"
#include "preload/process.h"
#include "preload/sampler.h"
#include "preload/snapshot.h"

/* The three that most programs use go straight to the function behind them all, which saves as
 * much as the countdown costs. No wrapped function is reached from there by a jump. */

static NOINLINE void *observe_kind(size_t size, int kind, const void *caller)
{
    struct sighting sighting = sampler_begin(sampler_footprint(size), caller);

    return sampler_end(&sighting, boehm.malloc_kind(size, kind));
}

static ALWAYS_INLINE void *allocate_kind(size_t size, int kind, const void *caller)
{
    return sampler_passes(sampler_footprint(size)) ? boehm.malloc_kind(size, kind)
                                                   : observe_kind(size, kind, caller);
}

WRAPPER void *GC_malloc(size_t size)
{
    return allocate_kind(size, BOEHM_NORMAL, CALLER);
}

WRAPPER void *GC_malloc_atomic(size_t size)
{
    return allocate_kind(size, BOEHM_ATOMIC, CALLER);
}

WRAPPER void *GC_malloc_kind(size_t size, int kind)
{
    return allocate_kind(size, kind, CALLER);
}

/* The others must call and not jump. Boehm may jump on to another wrapper, which would then take
 * the call for one of the program's. */
static inline void *after_call(void *result)
{
    __asm__ volatile("" : "+r"(result));
    return result;
}

/* `is_new` says of `object` whether it counts as an allocation. */
#define OBSERVE_IF(size, call, is_new)                       \
    size_t bytes = sampler_footprint(size);                  \
    if (sampler_passes(bytes))                               \
        return after_call(boehm.call);                       \
    struct sighting sighting = sampler_begin(bytes, CALLER); \
    void *object = boehm.call;                               \
    return (is_new) ? sampler_end(&sighting, object) : object

#define OBSERVE(size, call) OBSERVE_IF(size, call, true)

// clang-format off
#define WRAP(name, parameters, arguments, size) \
    WRAPPER void *GC_##name parameters /* NOLINT: a declaration takes no parentheses */ \
    { OBSERVE(size, name arguments); }
#define WRAP_PLAIN(name) WRAP(name, (size_t size), (size), size)
#define WRAP_WITH(name, type) WRAP(name, (size_t size, type detail), (size, detail), size)
#define WRAP_DEBUG(name) \
    WRAP(name, (size_t size, const char *file, int line), (size, file, line), size)

WRAP_PLAIN(malloc_atomic_ignore_off_page)
WRAP_PLAIN(malloc_atomic_uncollectable)
WRAP_PLAIN(malloc_ignore_off_page)
WRAP_PLAIN(malloc_uncollectable)
WRAP_PLAIN(debug_malloc_replacement)
WRAP_WITH(generic_malloc, int)
WRAP_WITH(generic_malloc_ignore_off_page, int)
WRAP_WITH(generic_malloc_uncollectable, int)
WRAP_WITH(generic_or_special_malloc, int)
WRAP_WITH(malloc_explicitly_typed, GC_descr)
WRAP_WITH(malloc_explicitly_typed_ignore_off_page, GC_descr)
WRAP_WITH(gcj_malloc, void *)
WRAP_WITH(finalized_malloc, const struct GC_finalizer_closure *)
WRAP_DEBUG(debug_malloc)
WRAP_DEBUG(debug_malloc_atomic)
WRAP_DEBUG(debug_malloc_atomic_ignore_off_page)
WRAP_DEBUG(debug_malloc_atomic_uncollectable)
WRAP_DEBUG(debug_malloc_ignore_off_page)
WRAP_DEBUG(debug_malloc_uncollectable)
WRAP(memalign, (size_t alignment, size_t size), (alignment, size), size)
WRAP(calloc_explicitly_typed, (size_t count, size_t size, GC_descr layout), (count, size, layout),
     count * size)
// clang-format on

WRAPPER void *GC_realloc(void *old, size_t size)
{
    OBSERVE_IF(size, realloc(old, size), object != old);
}

WRAPPER void *GC_debug_realloc(void *old, size_t size, const char *file, int line)
{
    OBSERVE(size, debug_realloc(old, size, file, line));
}

WRAPPER void *GC_debug_realloc_replacement(void *old, size_t size)
{
    OBSERVE(size, debug_realloc_replacement(old, size));
}

WRAPPER char *GC_strdup(const char *text)
{
    OBSERVE(text ? strlen(text) + 1 : 0, strdup(text));
}

WRAPPER char *GC_strndup(const char *text, size_t most)
{
    OBSERVE(strnlen(text, most) + 1, strndup(text, most));
}

WRAPPER char *GC_debug_strdup(const char *text, const char *file, int line)
{
    OBSERVE(text ? strlen(text) + 1 : 0, debug_strdup(text, file, line));
}

WRAPPER char *GC_debug_strndup(const char *text, size_t most, const char *file, int line)
{
    OBSERVE(strnlen(text, most) + 1, debug_strndup(text, most, file, line));
}

WRAPPER int GC_posix_memalign(void **object, size_t alignment, size_t size)
{
    struct sighting sighting = { 0 };

    if (!sampler_passes(sampler_footprint(size)))
        sighting = sampler_begin(sampler_footprint(size), CALLER);
    int error = boehm.posix_memalign(object, alignment, size);
    sampler_end(&sighting, error ? NULL : *object);
    return error;
}

/* The most that a batch can hold. Walking each list to find its true length would cost more than
 * all else that the observer does. */
static size_t batch_bytes(size_t object_bytes)
{
    return BLOCK_BYTES + object_bytes;
}

WRAPPER void GC_generic_malloc_many(size_t object_bytes, int kind, void **list)
{
    struct sighting sighting = { 0 };

    if (!is_inner_call(CALLER) && !sampler_passes(batch_bytes(object_bytes)))
        sighting = sampler_begin(batch_bytes(object_bytes), CALLER);
    boehm.generic_malloc_many(object_bytes, kind, list);
    sampler_end_batch(&sighting, *list, object_bytes);
}

WRAPPER void *GC_malloc_many(size_t size)
{
    struct sighting sighting = { 0 };

    if (!sampler_passes(batch_bytes(sampler_footprint(size))))
        sighting = sampler_begin(batch_bytes(sampler_footprint(size)), CALLER);
    void *list = boehm.malloc_many(size);
    sampler_end_batch(&sighting, list, sampler_footprint(size));
    return list;
}

WRAPPER void GC_free(void *object)
{
    process_ensure_started();
    if (UNLIKELY(followed_may_have((uintptr_t)object)))
        followed_note_free((uintptr_t)object, collections_latest());
    boehm.free(object);
}

static void *report_failure(size_t bytes)
{
    TRACE(OutOfMemory, 0, bytes, boehm.get_heap_size(), trace_stack(CALLER));
    snapshot_offer(trace_at_out_of_memory);
    return boehm.get_oom_fn()(bytes);
}

/* Boehm itself asks for the handler only when an allocation has failed. */
WRAPPER GC_oom_func GC_get_oom_fn(void)
{
    process_ensure_started();
    return is_in_boehm(CALLER) && !boehm.missing ? report_failure : boehm.get_oom_fn();
}
