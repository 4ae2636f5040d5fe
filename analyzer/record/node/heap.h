/* One of Node's heaps in a recording: that of a process's main thread, or of a worker. */
#pragma once

#include "analyzer/record/node/records.h"
#include "analyzer/record/source.h"
#include "tracer/node/link.h"
#include "tracer/node/script.h"

struct node_heap {
    struct recorder *recorder;
    struct node_link *link;
    struct recorded_process *process; /* NULL until its agent has greeted */
    struct node_records records;
    uint64_t lost_records;
    bool awaits_snapshot;
    int64_t rested_ns; /* when it has run for as long as its last snapshot took */
};

/* What to ask of an agent. */
struct node_request node_request_of(const struct record_options *options);

/* Takes over a socket on which an agent has called. */
struct node_heap *node_heap_new(struct recorder *recorder, int socket);
void node_heap_free(struct node_heap *heap);

/* Takes in what has arrived. Nothing more comes once the link is closed. */
bool node_heap_poll(struct node_heap *heap, GError **error);

/* The snapshot comes with a later poll. */
bool node_heap_ask_for_snapshot(struct node_heap *heap, GError **error);
