/* The columns of a digested heap. Nodes are numbered in preorder of the dominator tree. An
 * object's place is its number in the source's own order: what is stored by place does not have to
 * wait for the dominators. */
#pragma once

#include "analyzer/base/error.h"
#include "analyzer/model/heap/terms.h"

enum heap_column {
    /* A row for each node. */
    NODE_TYPE,
    NODE_STATE,
    NODE_BYTES,
    NODE_RETAINED,
    NODE_EXTENT, /* how many nodes it dominates, itself included */
    NODE_DOMINATOR,
    NODE_PARENT,
    NODE_ROUTE,
    NODE_PLACE,
    NODE_BY_TYPE, /* the nodes in order of type */

    /* A row for each place. */
    PLACE_NODE,
    PLACE_ID_RANK,
    PLACE_FIRST_EDGE,
    PLACE_FIRST_INCOMING,
    PLACE_OFFSET,   /* in the dump; 0 if not recorded */
    PLACE_LOCATION, /* a row of the locations, plus one; 0 if it has none */

    /* A row for each reference, in order of its source's place. */
    EDGE_TARGET, /* a place */
    EDGE_LABEL,
    EDGE_BY_TARGET, /* the references in order of target */
    EDGE_DETAIL,    /* one more than an element's index, a local's frame or a key's row; or 0 */

    /* A row for each id, in ascending order. */
    ID_VALUE,
    ID_PLACE,

    /* A row for each route. */
    ROUTE_PARENT,
    ROUTE_LABEL,
    ROUTE_TYPE,
    ROUTE_REPEAT_LABEL,
    ROUTE_FLAGS,
    ROUTE_EXAMPLE,
    ROUTE_COUNT,
    ROUTE_BYTES,
    ROUTE_RETAINED,
    ROUTE_OWN_BYTES,

    /* HEAP_PICKS rows. */
    PICK_NODE,

    /* A row for each string of a V8 snapshot: where in the dump a withheld key can be read. */
    KEY_OFFSET,

    /* A row for each place in the source code at which a function is defined. */
    LOCATION_SCRIPT,
    LOCATION_LINE,
    LOCATION_COLUMN,

    /* A row for each byte of the dump, if the snapshot keeps a copy of it for its values. */
    COPY_BYTE,

    HEAP_COLUMN_COUNT,
};

/* ROUTE_FLAGS; the low bits are the hold. */
#define ROUTE_HOLD_MASK STATE_HOLD_MASK
#define ROUTE_IN_CYCLE 0x08u
#define ROUTE_ELIDED 0x10u

/* Takes each column once, as soon as it is known, so that they are never all in memory. It is
 * called from several threads. NODE_STATE and COPY_BYTE have 1 byte a value, ids, offsets and sums
 * of bytes have 8, and the others 4. */
struct column_sink {
    bool (*write)(void *context, enum heap_column column, const void *values, size_t count,
                  bool on_one_core, GError **error);
    void *context;
    bool on_one_core; /* the others are busy with more urgent work */
};

static inline bool sink_write(const struct column_sink *sink, enum heap_column column,
                              const void *values, size_t count, GError **error)
{
    return sink->write(sink->context, column, values, count, sink->on_one_core, error);
}
