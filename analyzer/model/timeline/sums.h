/* Arithmetic on figures that may not have been recorded. In a double such a figure is NaN, so that
 * whatever is worked out from it is NaN too, and in a table it is null. */
#pragma once

#include <math.h>

#include "analyzer/model/timeline/terms.h"
#include "table/table.h"

static inline double figure_of(int64_t value)
{
    return value == UNRECORDED ? NAN : (double)value;
}

static inline struct cell cell_if_recorded(int64_t value)
{
    return value == UNRECORDED ? cell_null() : cell_integer(value);
}

/* For a column of milliseconds. */
static inline struct cell cell_of_time(int64_t ns)
{
    return cell_real(figure_of(ns) / 1e6);
}

/* Of the figures that were recorded. It starts as zeros. */
struct sums {
    double count, total, least, greatest;
};

static inline void sums_add(struct sums *sums, double figure)
{
    if (isnan(figure))
        return;
    bool is_first = sums->count++ == 0;
    sums->least = is_first || figure < sums->least ? figure : sums->least;
    sums->greatest = is_first || figure > sums->greatest ? figure : sums->greatest;
    sums->total += figure;
}

static inline void sums_take(struct sums *sums, int64_t value)
{
    if (value != UNRECORDED)
        sums_add(sums, (double)value);
}

/* Each of these is NaN if nothing was recorded. */
static inline double sums_total(struct sums sums)
{
    return sums.count > 0 ? sums.total : NAN;
}

static inline double sums_least(struct sums sums)
{
    return sums.count > 0 ? sums.least : NAN;
}

static inline double sums_greatest(struct sums sums)
{
    return sums.count > 0 ? sums.greatest : NAN;
}

/* How far a running total went. */
static inline double sums_range(struct sums sums)
{
    return sums_greatest(sums) - sums_least(sums);
}
