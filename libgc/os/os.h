/* The collector's use of the kernel. All but os_start_thread are safe while threads are stopped. */
#pragma once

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

/* Inaccessible addresses, aligned to `bytes`, which is a power of two. NULL on failure. */
void *os_reserve_aligned(size_t bytes);

/* Zeroed memory that costs nothing until it is touched. NULL on failure. */
void *os_map(size_t bytes);

/* For the collector's working memory, without which it can neither go on nor back out. */
void *os_map_or_die(size_t bytes);
void os_unmap(void *memory, size_t bytes);

bool os_protect(uintptr_t start, size_t bytes, bool accessible);

/* Gives the pages back. They read as zero afterwards. */
void os_discard(void *start, size_t bytes);
void os_prefer_huge_pages(uintptr_t start, size_t bytes);
/* Takes the page faults now, without changing the contents. Does nothing before Linux 5.14. */
void os_populate(uintptr_t start, size_t bytes);
/* The first readable address of a stack. */
uintptr_t os_skip_guard_pages(uintptr_t low, uintptr_t high);
size_t os_page_bytes(void);

uint64_t os_now_ns(void);
unsigned os_processors(void);

/* Sleeps while *word is `value`, for at most `timeout_ns` unless that is 0. May return early. */
void os_wait(_Atomic uint32_t *word, uint32_t value, uint64_t timeout_ns);
void os_wake_all(_Atomic uint32_t *word);

/* A detached thread with every signal blocked, so that it takes none of the program's. */
bool os_start_thread(const char *name, void *(*run)(void *), void *argument);
