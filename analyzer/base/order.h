/* Sorting numbers, and searching what is sorted. */
#pragma once

/* For a comparison function. Each evaluates its arguments twice. */
#define COMPARE_ASCENDING(left, right) (((left) > (right)) - ((left) < (right)))
#define COMPARE_DESCENDING(left, right) COMPARE_ASCENDING(right, left)

/* The first `at` from `first` on for which `is_before` is false, or else `end`. It must be true up
 * to some point, and false from there on. bsearch finds only what is there, and only in memory. */
#define LOWER_BOUND(at, first, end, is_before)                \
    ({                                                        \
        __auto_type high_ = (end);                            \
        __typeof__(high_) low_ = (first);                     \
        while (low_ < high_) {                                \
            __typeof__(low_)(at) = low_ + (high_ - low_) / 2; \
            if (is_before)                                    \
                low_ = (at) + 1;                              \
            else                                              \
                high_ = (at);                                 \
        }                                                     \
        low_;                                                 \
    })
