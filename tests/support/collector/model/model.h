/* The model-based test: threads do random things to the heap, and the same things to a shadow graph
 * in malloc memory, which no collector touches. Any difference prints "model: ..." and aborts.
 *
 * A run is a series of epochs. In each, new threads work side by side and compare whatever they
 * read. Between epochs no thread's stack holds a reference, so the comparison is exact both ways:
 * all that the shadow reaches is intact, and all else has been finalized and freed.
 *
 * The seed fixes each thread's random numbers, but not how the threads interleave. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum model_fault { FAULT_NONE, FAULT_MISSING_BARRIER, FAULT_MISSED_ROOT };

struct model_options {
    uint64_t seed;
    int threads, epochs;
    int steps;                /* of each thread, in each epoch */
    int steps_a_collection;   /* that a thread asks for, on average */
    size_t live_bytes;        /* roughly what stays reachable */
    bool exhaust_memory;      /* now and then, allocate until that fails; needs a heap limit */
    enum model_fault planted; /* a mistake to make on purpose */
};

/* What a run came across, for tests that it was worth running. */
struct model_counts {
    _Atomic uint64_t checked, moved, freed, finalized, resurrected, weak_cleared, refused, detours;
};

/* Starts the collector, so it works once a process. */
const struct model_counts *model_run(const struct model_options *options);
