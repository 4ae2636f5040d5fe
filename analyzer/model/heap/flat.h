/* Arrays with an element for each object or reference.
 *
 * They are read at random, so large ones lie on huge pages. Having the kernel clear fresh pages
 * costs as much as most passes over them, so freed ones are kept for the next array, but never
 * so as to raise the peak of memory. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* An array that will be filled. It is not cleared. */
void *flat_new(size_t count, size_t width);
#define FLAT_NEW(type, count) ((type *)flat_new(count, sizeof(type)))

/* One of which a good part will be filled, from the front. */
void *flat_new_partial(size_t count, size_t width);

void *flat_zeroed(size_t count, size_t width);
#define FLAT_NEW0(type, count) ((type *)flat_zeroed(count, sizeof(type)))

/* Takes NULL too. What it adds costs no memory until it is used. */
void *flat_resize(void *array, size_t count, size_t width);
#define FLAT_RESIZE(array, count) ((array) = flat_resize(array, count, sizeof *(array)))
#define FLAT_RESERVE(type, count) ((type *)flat_resize(NULL, count, sizeof(type)))

/* Has another thread get the pages of an array ready, from element `first` on. */
void flat_warm(void *array, size_t first, size_t width);
#define FLAT_WARM(array, first) flat_warm(array, first, sizeof *(array))

void flat_free(void *array);
void flat_clear_pointer(void *pointer);
#define FLAT_FREE(array) flat_clear_pointer(&(array))
#define FLAT_AUTO __attribute__((cleanup(flat_clear_pointer))) /* as g_autofree */

/* Gives the kept pages back to the system. */
void flat_release_kept(void);

/* Without the empty statement, gcc drops calls to a function that only prefetches. */
static inline void flat_prefetch(const void *address)
{
    __builtin_prefetch(address);
    __asm__ volatile("");
}

/* Calls `work` for ranges that together cover 0 to `count`, on all cores if it is large. */
void flat_for_ranges(size_t count, void (*work)(void *context, size_t first, size_t end),
                     void *context);

/* Sets to[i] = from[order[i]] for each i below `count`. */
void flat_gather(uint32_t *to, const uint32_t *from, const uint32_t *order, size_t count);
