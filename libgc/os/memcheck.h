/* What the collector tells Valgrind. Each request is a few instructions that do nothing elsewhere.
 *
 * A conservative scan reads words that the program never wrote, by design. */
#pragma once

#include <valgrind/memcheck.h>

#include "libgc/os/os.h"

/* Otherwise all that is computed from the word would count as undefined too, even a new address. */
static inline uintptr_t memcheck_defined(uintptr_t word)
{
    VALGRIND_MAKE_MEM_DEFINED(&word, sizeof word);
    return word;
}

static inline void memcheck_resume(const bool *unused)
{
    (void)unused;
    VALGRIND_ENABLE_ERROR_REPORTING;
}

/* Until the end of the block, on this thread. */
#define MEMCHECK_LOOKS_AWAY()         \
    VALGRIND_DISABLE_ERROR_REPORTING; \
    __attribute__((cleanup(memcheck_resume), unused)) const bool looks_away_ = true
