/* Showing AddressSanitizer where objects end, in a program that was built with it.
 *
 * All of the heap is poisoned but the payloads of objects. So the header that follows an object
 * serves as its red zone, and an object that has moved or died cannot be used until its memory is
 * reused. Inline code would write poisoned headers, so every allocation goes through the library.
 *
 * The collector's own code is not instrumented, and may touch poisoned memory. Its calls of memset
 * and memmove are checked, though, so those on the heap go through the functions here. A library
 * that is itself built with the sanitizer poisons nothing. */
#pragma once

#include <sanitizer/asan_interface.h>

#include "libgc/heap/heap.h"

#pragma weak __asan_poison_memory_region
#pragma weak __asan_unpoison_memory_region

static inline bool poison_is_on(void)
{
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
    return false;
#else
    return UNLIKELY(__asan_poison_memory_region);
#endif
}

static inline void poison_add(uintptr_t start, size_t bytes)
{
    if (poison_is_on())
        __asan_poison_memory_region((void *)start, bytes);
}

static inline void poison_remove(uintptr_t start, size_t bytes)
{
    if (poison_is_on())
        __asan_unpoison_memory_region((void *)start, bytes);
}

/* memset, for heap memory that holds no object yet. */
static inline void poison_fill(uintptr_t start, int byte, size_t bytes)
{
    poison_remove(start, bytes);
    memset((void *)start, byte, bytes);
    poison_add(start, bytes);
}

/* When it is committed. */
void poison_segment(size_t index);

/* Between the trace of a young collection and its sweep: leaves only the survivors usable. */
void poison_young_garbage(enum generation oldest);

/* The same for the whole heap, at the end of a collection that has changed gen2. */
void poison_all_garbage(void);
