/* A small picture of where a heap's bytes hang: the best paths to objects picked at even steps
 * through the live bytes, merged into one tree. What is held only softly or weakly is left out.
 *
 * A list or cycle is flattened, so that it looks like an array. Its members hang directly from the
 * first of them if that one retains them, and otherwise from the object before the list. */
#pragma once

#include "analyzer/store/heap/heap.h"

struct sampled_node {
    uint32_t node, route, type;
    uint32_t entry; /* the member by which its path enters its list; outside a list, `node` */
    bool in_cycle;
    unsigned own_samples, samples; /* in the object itself, and with all below it */
    struct sampled_node *parent, *first_child, *next_sibling;

    /* These start at zero, and are for the search for suspects. */
    unsigned least_samples;   /* what a suspect needs here */
    unsigned claimed_samples; /* of `samples`, those that suspects have already */
    bool is_taken;            /* the node and all below it belong to suspects */
};

/* Of struct sampled_node *, parents before their children; the first is HEAP_ROOT. */
GPtrArray *heap_sample_paths(struct heap *heap);
