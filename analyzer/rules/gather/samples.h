/* What only the allocation samples themselves show, found in one pass over them. */
#pragma once

#include "analyzer/analysis/timeline/period.h"
#include "analyzer/store/timeline/stacks.h"

/* Runs of ever larger objects of one type, from one stack on one thread. */
struct run_totals {
    int64_t runs, longest_run;
    int64_t discarded_bytes; /* in all but the last of each run */
    uint32_t type;
};

struct stack_totals {
    int64_t bytes, large_bytes;
    int64_t resized_bytes; /* in objects whose size differs from the one before */
    struct run_totals appended, doubled;
};

#define SIZE_CLASSES 64

struct sample_totals {
    struct stack_totals *stacks; /* by id; free it with g_free */
    /* Small objects, by the number of bits in their size. */
    struct {
        int64_t bytes, largest_bytes;
        /* A majority vote: the stack that leads, which has at least `lead_bytes` of them. */
        uint32_t stack;
        int64_t lead_bytes;
    } sizes[SIZE_CLASSES];
    unsigned threads; /* most in any second, unless the samples are exact */
};

/* Of stacks that differ only in the address within one line, the first gets the totals. */
bool samples_add_up(const struct period *period, const struct stacks *stacks,
                    struct sample_totals *totals, GError **error);
