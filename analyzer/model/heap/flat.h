/* Arrays with an element for each object or reference. They are read at random, so they ask for
 * huge pages. Free them with g_free. */
#pragma once

#include <glib.h>

/* Neither clears the memory. */
void *flat_resize(void *array, size_t count, size_t width);
#define FLAT_NEW(type, count) ((type *)flat_resize(NULL, count, sizeof(type)))

void *flat_zeroed(size_t count, size_t width);
#define FLAT_NEW0(type, count) ((type *)flat_zeroed(count, sizeof(type)))

#define FLAT_RESIZE(array, count) ((array) = flat_resize(array, count, sizeof *(array)))
#define FLAT_FREE(array) g_clear_pointer(&(array), g_free)
