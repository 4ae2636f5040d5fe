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

#include "libgc/heap/heap.h"

/* NULL unless the program has the sanitizer's runtime. */
#define FROM_SANITIZER __attribute__((weak, visibility("default")))
FROM_SANITIZER void __asan_poison_memory_region(const volatile void *start, size_t bytes);
FROM_SANITIZER void __asan_unpoison_memory_region(const volatile void *start, size_t bytes);
FROM_SANITIZER void __lsan_register_root_region(const void *start, size_t bytes);

#if defined(__SANITIZE_ADDRESS__)
#define LIBRARY_IS_SANITIZED true
#elif defined(__has_feature)
#define LIBRARY_IS_SANITIZED __has_feature(address_sanitizer)
#else
#define LIBRARY_IS_SANITIZED false
#endif

static inline bool poison_is_on(void)
{
    return !LIBRARY_IS_SANITIZED && UNLIKELY(__asan_poison_memory_region);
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
