/* Adds up allocation samples. Each stands for its size over its chance of being picked, so the
 * sums are unbiased (the Horvitz-Thompson estimate), and their variance is a sum as well. */
#pragma once

#include <math.h>

#include "analyzer/model/timeline/terms.h"

struct estimate {
    int64_t samples, bytes, tick_bytes, followed_bytes;
    double count;    /* NaN if some object's size is unknown */
    double variance; /* of `bytes` */
};

static inline void estimate_add(struct estimate *sum, const struct allocation *sample)
{
    sum->samples++;
    sum->bytes += sample->weight_bytes;
    sum->followed_bytes += sample->followed_bytes;
    sum->tick_bytes += sample->tick_bytes == UNRECORDED ? 0 : sample->tick_bytes;
    if (sample->weight_bytes == sample->bytes) {
        sum->count++;
        return;
    }
    double weight = (double)sample->weight_bytes, own = (double)sample->bytes;
    sum->count += own > 0 ? weight / own : NAN;
    sum->variance += weight * fmax(weight - own, 0);
}

static inline void estimate_merge(struct estimate *sum, const struct estimate *part)
{
    sum->samples += part->samples;
    sum->bytes += part->bytes;
    sum->tick_bytes += part->tick_bytes;
    sum->followed_bytes += part->followed_bytes;
    sum->count += part->count;
    sum->variance += part->variance;
}

/* Half the width of a 95% confidence interval. */
static inline double estimate_error_bytes(const struct estimate *sum)
{
    return 1.96 * sqrt(sum->variance);
}

/* The bytes that an object stands for, if sample points fall at random `interval` bytes apart on
 * average. An interval of 0 picks every object. */
static inline int64_t estimate_weight(int64_t bytes, uint64_t interval)
{
    if (interval == 0 || bytes <= 0)
        return bytes;
    return llround((double)bytes / -expm1(-(double)bytes / (double)interval));
}
