/* The contents of a trace's blocks; stream.c finds where each one lies. */
#pragma once

#include "analyzer/import/nettrace/order.h"
#include "analyzer/import/nettrace/stream.h"

/* As version 6 numbers them. */
enum block_kind {
    BLOCK_END,
    BLOCK_TRACE,
    BLOCK_EVENTS,
    BLOCK_METADATA,
    BLOCK_SEQUENCE_POINT,
    BLOCK_STACKS,
    BLOCK_THREADS,
    BLOCK_REMOVED_THREADS,
    BLOCK_OTHER,
};

struct trace_thread {
    uint64_t key; /* its id, or in version 6 its index */
    int64_t id, pid;
    uint32_t sequence; /* of the last event that it wrote */
};

struct nettrace_stream {
    struct nettrace_facts facts;
    nettrace_consumer *consume;
    void *context;
    struct event_order order;
    struct event_order symbols; /* until it is known which process is read; `thread` is their pid */
    GHashTable *kinds;          /* a metadata id to its enum clr_event_kind */
    GHashTable *threads;        /* of struct trace_thread */
    GHashTable *stack_positions; /* a stack's id to its index in `stacks`, plus 1 */
    GArray *stacks, *addresses;
};

/* `in` is the whole block, and begins at a multiple of 4 in versions 4 and 5. It is false if the
 * block is damaged. */
bool nettrace_read_block(struct nettrace_stream *stream, enum block_kind kind, struct cursor *in);
