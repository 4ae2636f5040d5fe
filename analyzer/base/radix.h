/* Sorts long arrays by a number, several times as fast as a sort that compares. */
#pragma once

#include <stddef.h>

/* Each item is 8 or 16 bytes, and begins with its key, a uint64_t. The least comes first, and items
 * with equal keys keep their order. */
void radix_sort(void *items, size_t count, size_t item_bytes);
