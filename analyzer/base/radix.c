#include "analyzer/base/radix.h"

#include <glib.h>
#include <stdint.h>
#include <string.h>

#define DIGIT_BITS 11
#define LEAST_FOR_RADIX 256

static int compare_keys(const void *first, const void *second, void *unused G_GNUC_UNUSED)
{
    uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

static void sort_by_digit(const uint64_t *from, uint64_t *to, size_t count, size_t words, int shift)
{
    const uint64_t mask = (1 << DIGIT_BITS) - 1;
    size_t places[1 << DIGIT_BITS] = { 0 }, sum = 0;

    for (size_t i = 0; i < count; i++)
        places[from[i * words] >> shift & mask]++;
    for (size_t digit = 0; digit <= mask; digit++) {
        sum += places[digit];
        places[digit] = sum - places[digit];
    }
    for (size_t i = 0; i < count; i++) {
        size_t place = places[from[i * words] >> shift & mask]++;
        to[place * words] = from[i * words];
        to[place * words + words - 1] = from[i * words + words - 1];
    }
}

void radix_sort(void *items, size_t count, size_t item_bytes)
{
    size_t words = item_bytes / sizeof(uint64_t);
    uint64_t *from = items, differing = 0;

    g_assert(item_bytes == 8 || item_bytes == 16);
    if (count < LEAST_FOR_RADIX) {
        if (count > 1)
            g_qsort_with_data(items, (int)count, item_bytes, compare_keys, NULL);
        return;
    }
    for (size_t i = 1; i < count; i++)
        differing |= from[i * words] ^ from[0];

    g_autofree uint64_t *spare = g_malloc_n(count, item_bytes);
    uint64_t *to = spare;
    while (differing) {
        int shift = __builtin_ctzll(differing);
        sort_by_digit(from, to, count, words, shift);
        to = from;
        from = from == items ? spare : items;
        differing = differing >> shift >> DIGIT_BITS << DIGIT_BITS << shift;
    }
    if (from != items)
        memcpy(items, from, count * item_bytes);
}
