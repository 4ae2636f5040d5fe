/* Gives roots to orphans: the objects that nothing in the file leads to, but that may be alive.
 *
 * In a file that is cut short, an orphan has most likely just lost its owner. And some formats
 * never list certain roots, so that in a dump taken after a collection every orphan is alive. Such
 * a file does not say how it was taken, which has to be judged from the orphans themselves. */
#pragma once

#include "analyzer/model/heap/graph.h"

/* The labels of such roots. They have to be made before the graph takes the builder's labels. */
struct orphan_labels {
    uint32_t doubtful; /* of what may as well be garbage */
    uint32_t alive;
};

struct orphan_labels heap_orphan_labels(struct heap_builder *builder);

/* Adds LINK_UNKNOWN roots, as few as it readily can, as the builder's `lacks_roots` and
 * `omitted_roots` ask for. Sets its `may_count_garbage`. */
void heap_graph_adopt_orphans(struct heap_graph *graph, struct heap_builder *builder,
                              const struct orphan_labels *labels);
