/* Order statistics in a few passes, where a sort would take twenty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* What would stand at `rank`, which is below `count`, if the values were sorted. None is negative.
 */
int64_t rank_select(const int64_t *values, size_t count, size_t rank);

/* The upper one if there are two, and NaN if there is none. A negative value counts as zero. */
double rank_median(const double *values, size_t count);
