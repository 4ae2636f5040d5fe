/* One stretch of the sorted order of millions of keys, in one pass over them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Gives the indices of the keys that would stand from `first` on, `count` of them, if all were
 * sorted. Equal keys stay in order of index, in either direction. `first + count` is at most
 * `key_count`, which is below 2^32. */
void window_of_sorted(const uint64_t *keys, size_t key_count, bool is_descending, size_t first,
                      size_t count, uint32_t *indices);
