/* The file that a program shares with its readers, without the program. */
#pragma once

#include "analyzer/import/cursor.h"
#include "libgc/events/ring.h"

#define FAKE_RING_THREADS (RING_LARGE_RINGS + 2)
extern const struct ring_geometry fake_ring_geometry;

struct fake_ring {
    int fd, program;
    uint8_t *file;
    struct ring_header *header;
};

/* The program counts as alive until it is ended, which must come before closing. */
struct fake_ring fake_ring_open(void);
void fake_ring_end_program(const struct fake_ring *ring);
void fake_ring_close(const struct fake_ring *ring);

struct ring_cursor *fake_ring_cursor(const struct fake_ring *ring, unsigned thread);
void fake_ring_add(const struct fake_ring *ring, unsigned thread, struct cursor bytes);
