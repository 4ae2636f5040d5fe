/* Arrays with an element for each object or reference. They are read at random, so they ask for
 * huge pages. Free them with g_free. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Neither clears the memory. */
void *flat_resize(void *array, size_t count, size_t width);
#define FLAT_NEW(type, count) ((type *)flat_resize(NULL, count, sizeof(type)))

void *flat_zeroed(size_t count, size_t width);
#define FLAT_NEW0(type, count) ((type *)flat_zeroed(count, sizeof(type)))

#define FLAT_RESIZE(array, count) ((array) = flat_resize(array, count, sizeof *(array)))
#define FLAT_FREE(array) g_clear_pointer(&(array), g_free)

/* Calls `work` for ranges that together cover 0 to `count`, on all cores if it is large. */
void flat_for_ranges(size_t count, void (*work)(void *context, size_t first, size_t end),
                     void *context);

/* Sets to[i] = from[order[i]] for each i below `count`. */
void flat_gather(uint32_t *to, const uint32_t *from, const uint32_t *order, size_t count);
