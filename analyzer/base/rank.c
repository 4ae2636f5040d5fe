#include "analyzer/base/rank.h"

#include <glib.h>
#include <math.h>
#include <string.h>

/* Finds the value a byte at a time, from the top. */
int64_t rank_select(const int64_t *values, size_t count, size_t rank)
{
    int64_t bits = 0, found = 0;
    for (size_t i = 0; i < count; i++)
        bits |= values[i];
    for (int shift = (int)(g_bit_storage((gulong)bits) - 1) / 8 * 8; shift >= 0; shift -= 8) {
        size_t counts[256] = { 0 };
        for (size_t i = 0; i < count; i++)
            if (values[i] >> shift >> 8 == found)
                counts[values[i] >> shift & 255]++;
        int byte = 0;
        for (; rank >= counts[byte]; byte++)
            rank -= counts[byte];
        found = found << 8 | byte;
    }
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
