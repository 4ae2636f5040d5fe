/* Makes a table's rows, one for each of perhaps millions of objects, on two cores.
 *
 * An object's id and references are stored in the order of the source, so finding them takes most
 * of a row's time. In a long listing another thread does that, through a heap of its own. The two
 * threads read different columns, so none is in memory twice. */
#pragma once

#include "analyzer/store/heap/prefetch.h"

struct listed_object {
    uint32_t node, depth;
    /* `look_up` fills in those that its table shows. */
    uint64_t id, dominator_id;
    uint32_t dominator, references_in, references_out;
    const char *via;
};

struct listing_steps {
    enum heap_prefetch_more looks_up;
    /* Runs on any thread, and may use only the heap that it is given. */
    void (*look_up)(struct heap *heap, struct listed_object *object);
    /* Runs on the caller's thread, in order. Returns whether more rows are wanted. */
    bool (*add_row)(struct heap *heap, const struct listed_object *object, void *context);
    void *context;
};

struct listing *listing_new(struct heap *heap, struct listing_steps steps);

/* The row is added some time later. Returns false once no more are wanted. */
bool listing_add(struct listing *listing, uint32_t node, unsigned depth);

/* Adds the rows that are left, and frees the listing. */
void listing_finish(struct listing *listing);
