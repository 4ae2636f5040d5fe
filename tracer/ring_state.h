/* What the two halves of the ring reader share: ring_reader.c joins, ring_drain.c reads. */
#pragma once

#include "tracer/ring_reader.h"

struct ring_view {
    struct ring_cursor *cursor;
    const uint8_t *data; /* mapped on first use */
    uint64_t size;
    uint64_t tail, head;
    uint64_t earlier_head; /* at the previous drain */
    uint64_t lost;         /* already counted */
    uint64_t prepared;     /* bytes from the start that have their pages */
    uint64_t next_time;    /* of the record at the tail, while merging */
};

struct ring_reader {
    struct ring_identity identity;
    int fd;
    struct ring_header *header;
    struct ring_geometry geometry;
    unsigned slot;
    uint32_t session, snapshots_taken;
    bool ticks, definitions_full;
    struct clock_pair clock;
    uint64_t last_ns, definitions_read, lost_without_ring;
    GArray *views; /* of struct ring_view, one for each thread's seat */
};

/* Adds a view for each seat that the program has begun to use. */
void ring_reader_find_rings(struct ring_reader *reader);
