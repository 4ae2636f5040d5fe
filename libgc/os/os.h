/* The collector's use of the kernel. All but os_start_thread are safe while threads are stopped. */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#define READS_ANY_MEMORY __attribute__((no_sanitize("address")))

#define KB ((size_t)1 << 10)
#define MB ((size_t)1 << 20)
#define NS_PER_SECOND UINT64_C(1000000000)

static inline size_t min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t max_size(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* a - b, but not below zero. */
static inline size_t excess(size_t a, size_t b)
{
    return a > b ? a - b : 0;
}

static inline size_t clamp(size_t value, size_t least, size_t most)
{
    return max_size(least, min_size(value, most));
}

static inline double share(size_t part, size_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

/* `unit` is a power of two. */
static inline size_t round_up(size_t value, size_t unit)
{
    return (value + unit - 1) & ~(unit - 1);
}

/* Both print "gcscope: ..." on stderr without stdio's lock, which a stopped thread may hold. */
__attribute__((format(printf, 1, 2), cold)) void os_complain(const char *format, ...);
#define FATAL(...) (os_complain(__VA_ARGS__), os_abort())
__attribute__((noreturn, cold)) void os_abort(void);

/* One of the collector's own invariants. The tests' build checks it, and a release does not. */
#ifdef GCS_ASSERTIONS
#define ASSERT(condition)  \
    ((condition) ? (void)0 \
                 : FATAL("%s:%d: an invariant does not hold: %s", __FILE__, __LINE__, #condition))
#else
#define ASSERT(condition) ((void)sizeof(!(condition)))
#endif

/* Inaccessible addresses, aligned to `bytes`, which is a power of two. NULL on failure. */
void *os_reserve_aligned(size_t bytes);

/* Zeroed memory that costs nothing until it is touched. NULL on failure. */
void *os_map(size_t bytes);
void os_unmap(void *memory, size_t bytes);

bool os_protect(uintptr_t start, size_t bytes, bool accessible);

/* Gives the pages back. They read as zero afterwards. */
void os_discard(void *start, size_t bytes);
void os_prefer_huge_pages(uintptr_t start, size_t bytes);
/* Takes the page faults now, without changing the contents. Does nothing before Linux 5.14. */
void os_populate(uintptr_t start, size_t bytes);
size_t os_page_bytes(void);

uint64_t os_now_ns(void);
unsigned os_processors(void);

/* Sleeps while *word is `value`, for at most `timeout_ns` unless that is 0. May return early. */
void os_wait(_Atomic uint32_t *word, uint32_t value, uint64_t timeout_ns);
void os_wake_all(_Atomic uint32_t *word);

/* The name of a thread, or "" if it cannot be read. A clone passes its parent's pid. */
void os_thread_name(pid_t pid, pid_t tid, char *name, size_t size);

/* A detached thread with every signal blocked, so that it takes none of the program's. */
bool os_start_thread(const char *name, void *(*run)(void *), void *argument);

/* Never more than are alive: one that ends takes itself off first. */
extern _Atomic int os_started_threads;

#define SIGNAL_STACK_DISARMS (1u << 31) /* SS_AUTODISARM, which glibc does not define */

/* Every signal but those that a thread's own instructions raise, which cannot wait. */
void os_signals_but_faults(sigset_t *set);

static inline void restore_cancellation(const int *state)
{
    pthread_setcancelstate(*state, NULL);
}

/* Until the end of the block: a thread that is cancelled in a system call would keep its locks. */
#define DEFER_CANCELLATION()                                          \
    __attribute__((cleanup(restore_cancellation))) int cancel_state_; \
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_)
