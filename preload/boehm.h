/* Boehm's own functions, behind the wrappers that have their names.
 *
 * Every process under a recorder loads this library, and most never use Boehm. So Boehm is not
 * linked, but looked for when a wrapper is first called. */
#pragma once

#define GC_THREADS
#define GC_NO_THREAD_REDIRECTS
#include <gc/gc.h>
#include <gc/gc_disclaim.h>
#include <gc/gc_gcj.h>
#include <gc/gc_inline.h>
#include <gc/gc_mark.h>
#include <gc/gc_typed.h>

#include "libgc/events/boehm.h"
#include "libgc/os/os.h"

#define WRAPPER __attribute__((visibility("default")))
#define CALLER __builtin_return_address(0)

// clang-format off
/* Those that the observer calls for its own ends. Without any one of them it stays off. */
#define NEEDED_FUNCTIONS(X)                                                                       \
    X(base) X(enable) X(gcollect) X(get_all_interior_pointers) X(get_free_bytes)                  \
    X(get_heap_size) X(get_kind_and_size) X(get_oom_fn)                         \
    X(get_prof_stats_unsafe) X(get_push_other_roots) X(get_stop_func) X(get_suspend_signal)       \
    X(get_unmapped_bytes) X(get_version) X(enumerate_reachable_objects_inner) X(init)             \
    X(is_disabled) X(is_incremental_mode) X(is_init_called) X(is_marked) X(malloc_kind)           \
    X(register_has_static_roots_callback) X(register_my_thread) X(set_await_finalize_proc)        \
    X(set_finalize_on_demand) X(set_finalizer_notifier) X(set_on_collection_event)                \
    X(set_on_thread_event) X(set_push_other_roots) X(set_start_callback) X(set_stop_func)         \
    X(set_toggleref_func) X(set_warn_proc) X(ignore_warn_proc) X(start_world_external)            \
    X(stop_world_external) X(thread_is_registered) X(get_stack_base)

/* Those that are called only when the program calls their wrappers. */
#define WRAPPED_FUNCTIONS(X)                                                                      \
    X(allow_register_threads) X(calloc_explicitly_typed) X(debug_malloc) X(debug_malloc_atomic)   \
    X(debug_malloc_atomic_ignore_off_page) X(debug_malloc_atomic_uncollectable)                   \
    X(debug_malloc_ignore_off_page) X(debug_malloc_replacement) X(debug_malloc_uncollectable)     \
    X(debug_realloc) X(debug_realloc_replacement) X(debug_strdup) X(debug_strndup)                \
    X(finalized_malloc) X(free) X(gcj_malloc) X(gcollect_and_unmap) X(generic_malloc)             \
    X(generic_malloc_ignore_off_page) X(generic_malloc_many) X(generic_malloc_uncollectable)      \
    X(generic_or_special_malloc) X(malloc)       \
    X(malloc_atomic) X(malloc_atomic_ignore_off_page) X(malloc_atomic_uncollectable)              \
    X(malloc_explicitly_typed) X(malloc_explicitly_typed_ignore_off_page)                         \
    X(malloc_ignore_off_page) X(malloc_many) X(malloc_uncollectable) X(mark_and_push)             \
    X(memalign) X(posix_memalign) X(pthread_create) X(push_all) X(push_all_eager)                 \
    X(push_finalizer_structures) X(realloc) X(register_disclaim_proc) X(register_displacement)    \
    X(pthread_join) X(set_handle_fork) X(set_mark_bit) X(strdup) X(strndup) X(try_to_collect)

struct boehm {
#define BOEHM_POINTER(name) __typeof__(GC_##name) *name;
    NEEDED_FUNCTIONS(BOEHM_POINTER)
    WRAPPED_FUNCTIONS(BOEHM_POINTER)
    // clang-format on

    int *parallel;
    const GC_word *arrays; /* its private totals, or NULL */
    void *const *least_heap_address, *const *greatest_heap_address;
    const char *missing; /* the first needed name that this build lacks, or NULL */
};

extern struct boehm boehm;

/* Fills in `boehm`. Ends the program if there is no Boehm, since the call cannot be served. */
void boehm_find(void);

/* Whether the address lies in Boehm's library, and whether in this one. */
bool is_in_boehm(const void *address);
bool is_in_observer(const void *address);

/* Whether this thread runs a signal's handler that has interrupted Boehm, which may then have its
 * lock. It unwinds the whole stack. */
bool boehm_is_interrupted(void);

/* Boehm calls many of its own functions by name, and so through their wrappers. */
static inline bool is_inner_call(const void *caller)
{
    return is_in_boehm(caller) || is_in_observer(caller);
}
