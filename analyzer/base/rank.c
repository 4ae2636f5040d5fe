#include "analyzer/base/rank.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "analyzer/base/radix.h"

#define MANTISSA_BITS 6
#define SIZE_CLASSES (64 << MANTISSA_BITS)

/* Classes are in the order of their values, and each spans under 2% of them. */
static unsigned class_of(uint64_t value)
{
    int exponent = MAX((int)g_bit_storage(value) - 1 - MANTISSA_BITS, 0);
    return (unsigned)(exponent << MANTISSA_BITS) + (unsigned)(value >> exponent);
}

/* One pass counts the values by class, and a second picks out the classes that hold the ranks. */
void rank_select_many(const int64_t *values, size_t count, const size_t *ranks, size_t rank_count,
                      int64_t *found)
{
    g_autofree size_t *counts = g_new0(size_t, SIZE_CLASSES);
    g_autofree size_t *places = g_new0(size_t, rank_count);
    bool wanted[SIZE_CLASSES] = { false };
    size_t below = 0, picked_below = 0, picked = 0;

    for (size_t i = 0; i < count; i++)
        counts[class_of((uint64_t)values[i])]++;
    for (size_t class = 0, next = 0; class < SIZE_CLASSES; below += counts[class ++]) {
        for (; next < rank_count && ranks[next] < below + counts[class]; next++) {
            wanted[class] = true;
            places[next] = picked_below + ranks[next] - below;
        }
        picked_below += wanted[class] ? counts[class] : 0;
    }

    g_autofree int64_t *candidates = g_new(int64_t, picked_below + 1);
    for (size_t i = 0; i < count; i++) {
        candidates[picked] = values[i];
        picked += wanted[class_of((uint64_t)values[i])];
    }
    radix_sort(candidates, picked, sizeof *candidates);
    for (size_t i = 0; i < rank_count; i++)
        found[i] = candidates[places[i]];
}

int64_t rank_select(const int64_t *values, size_t count, size_t rank)
{
    int64_t found;
    rank_select_many(values, count, &rank, 1, &found);
    return found;
}

/* Positive doubles have the order of their bits. */
double rank_median(const double *values, size_t count)
{
    if (count == 0)
        return NAN;
    g_autofree int64_t *bits = g_memdup2(values, count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        bits[i] = MAX(bits[i], 0);

    int64_t middle = rank_select(bits, count, count / 2);
    double median;
    memcpy(&median, &middle, sizeof median);
    return median;
}
