/* Order statistics in a few passes, where a sort would take twenty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* What would stand at `rank`, which is below `count`, if the values were sorted. None is negative.
 */
int64_t rank_select(const int64_t *values, size_t count, size_t rank);

/* The same for several ranks, which ascend, in little more time than one takes. */
void rank_select_many(const int64_t *values, size_t count, const size_t *ranks, size_t rank_count,
                      int64_t *found);

/* The upper one if there are two, and NaN if there is none. A negative value counts as zero. */
double rank_median(const double *values, size_t count);
