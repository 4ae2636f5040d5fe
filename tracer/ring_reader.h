/* Reads one program's rings. The program can write anything there at any time, so every value is
 * copied out once and checked. A reader is used by one thread at a time, but for the calls that
 * say otherwise. */
#pragma once

#include <sys/types.h>

#include "libgc/events/ring.h"
#include "tracer/error.h"

/* Both clocks, read at one moment. */
struct clock_pair {
    uint64_t ticks, ns;
};

struct ring_identity {
    pid_t pid;
    bool forked;
    char *program, *library_version;
};

/* All that has come since the previous batch. */
struct ring_batch {
    struct ring_reader *reader;
    uint8_t *definitions; /* they come before the events */
    size_t definition_bytes;
    uint8_t *records; /* whole ring_records, in order of their time, which is CLOCK_MONOTONIC */
    size_t record_bytes;
    uint64_t lost_events;
    uint64_t time_ns; /* 0 in the empty batch that announces a reader */
    bool damaged, definitions_full;
    bool has_snapshot;
    int snapshot_fd; /* or minus an errno value */
    bool ended;      /* the program has exited, or replaced itself; this is the last batch */
};

/* RING_TICKS if the processor's counter can be trusted on this machine, else 0. */
uint32_t ring_clock_flag(void);
struct clock_pair clock_pair_now(void);

/* Joins a running program. Returns NULL without an error if it has no ring. */
struct ring_reader *ring_reader_attach(pid_t pid, const struct ring_settings *settings,
                                       GError **error);

/* Takes over the file that a launched program sent; `since` is from before the launch. */
struct ring_reader *ring_reader_adopt(int fd, pid_t pid, const struct ring_settings *settings,
                                      struct clock_pair since, GError **error);

/* Leaves the program untraced. */
void ring_reader_close(struct ring_reader *reader);

/* Returns NULL if there is nothing new. */
struct ring_batch *ring_reader_drain(struct ring_reader *reader);
void ring_batch_free(struct ring_batch *batch);

/* Any thread may call these. */
const struct ring_identity *ring_reader_identity(const struct ring_reader *reader);
bool ring_reader_is_accepted(const struct ring_reader *reader);
void ring_reader_ask_snapshot(struct ring_reader *reader);
