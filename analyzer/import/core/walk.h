/* Walks over every object in a .NET heap, and adds it and its references to the builder.
 *
 * Objects are added in order of address, with their addresses as ids. An object's offset in the
 * dump is that of its address. */
#pragma once

#include "analyzer/import/core/layouts.h"

struct clr_walk {
    GArray *thread_objects; /* of uint64_t: the addresses of the System.Threading.Thread objects */
    GArray *text_objects;   /* likewise, of those whose contents were noted, if that is asked for */
    bool saw_marks;         /* a collection had begun to mark objects */
    bool has_unsound_segments; /* which were left out */
    uint64_t absent_bytes;     /* of the segments, which the core does not have */
    uint64_t damaged_bytes;    /* which made no sense as objects */
    uint64_t first_damage;     /* an address */
};

void clr_walk_heap(struct clr_walk *walk, struct clr_layouts *layouts,
                   const struct clr_process *process, bool lists_texts);
void clr_walk_clear(struct clr_walk *walk);

/* After the walk: the node of the object in which an address lies, or HEAP_ROOT. It looks among
 * the nodes below `node_count`. */
uint32_t clr_node_around(const struct heap_builder *heap, size_t node_count, uint64_t address);
