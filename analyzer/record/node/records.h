/* Puts the records of one agent inside Node on a timeline. See tracer/node/protocol.h. */
#pragma once

#include "analyzer/import/heapprofile/call_stacks.h"
#include "analyzer/import/tracegc/ledger.h"

struct node_records {
    struct v8_ledger ledger;
    struct call_stacks *stacks;
    int64_t origin_ns; /* the agent's clock at time 0 of the timeline */
    uint64_t sample_interval_bytes;
    GRand *chance;
};

struct node_records node_records_new(struct timeline *timeline, int64_t thread, int64_t origin_ns,
                                     uint64_t sample_interval_bytes);
void node_records_clear(struct node_records *records);

/* Takes whole records. False if they make no sense, and then the rest of them is dropped. */
bool node_records_read(struct node_records *records, const uint8_t *bytes, size_t size);
