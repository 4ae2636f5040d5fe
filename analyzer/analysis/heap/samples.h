/* A small picture of where a heap's bytes hang: the best paths to objects picked at even steps
 * through the live bytes, merged into one tree. The members of a list or cycle all hang directly
 * from the object before it, as an array's do. What is held only softly or weakly is left out. */
#pragma once

#include "analyzer/store/heap/heap.h"

struct sampled_node {
    uint32_t node, route, type;
    bool in_cycle;
    unsigned own_samples, samples; /* in the object itself, and with all below it */
    struct sampled_node *parent, *first_child, *next_sibling;
};

/* Of struct sampled_node *, parents before their children; the first is HEAP_ROOT. */
GPtrArray *heap_sample_paths(struct heap *heap);
