/* The shared memory through which a program hands its events to tools.
 *
 * It is one sparse, sealed memfd, which a tool opens as /proc/PID/fd/N:
 *
 *     header | cursors of every ring | definitions | reader 0's rings | reader 1's rings | ...
 *
 * Each reader has a ring of its own for each thread, so a slow reader costs no other an event.
 * Definitions are a log that only grows, so they cannot be lost, and one is in place before any
 * event names it. Who is alive is told by open-file locks, which the kernel drops on death: a
 * reader locks the byte with its slot's number, and the program locks RING_PROGRAM_LOCK.
 *
 * The seals come last. A sealed file that is empty says that the program had no room for more. */
#pragma once

#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "libgc/os/cpu.h"

#define RING_FILE_NAME "gcscope-events"
#define RING_MAGIC 0x474e495253434721ull
/* Set by a recorder for the programs that it launches; RING_LAUNCH_FORMAT gives its fields. */
#define RING_LAUNCH_VARIABLE "GCS_RECORDER"
/* The abstract socket's number, a secret to send there, the recorder's uid, and ring_settings. */
#define RING_LAUNCH_FORMAT "%lx:%lx:%x:%x:%x:%x:%lx"
#define RING_SOCKET_FORMAT "gcscope-%lx"
/* Starts the `library_version` of a program on Boehm's collector, whose own version follows. */
#define RING_BOEHM_PREFIX "boehm "

enum {
    RING_VERSION = 1,
    RING_READERS = 4,
    RING_PROGRAM_LOCK = RING_READERS,
    RING_MAX_THREADS = 4096,
    RING_LARGE_RINGS = 16, /* later threads get rings an eighth the size */
    RING_MAX_BYTES = 4 << 20,
    RING_MIN_BYTES = 32 << 10,
    RING_ALIGNMENT = 64 << 10, /* the largest page size */
    RING_MAX_FIELDS = 16,
};

enum ring_flags {
    RING_WAIT = 1,  /* a full ring makes the program wait instead of losing events */
    RING_TICKS = 2, /* times are ring_ticks(), not CLOCK_MONOTONIC */
    RING_SNAPSHOT_AT_EXIT = 4,
    RING_SNAPSHOT_AT_OOM = 8,
    RING_ELASTIC = 16, /* the sample interval may grow, up to fourfold, if samples prove costly */
    RING_SNAPSHOT_VALUES = 32, /* this reader's snapshots carry their objects' values */
    RING_ALL_SITES = 64, /* a heap without types notes where each object is made, for snapshots */
};

struct ring_settings {
    uint32_t keywords[2]; /* at LEVEL_INFO and LEVEL_VERBOSE */
    uint32_t flags;
    uint64_t sample_interval;
};

/* A reader locks its slot, fills in the settings, sets `session` to a number that the slot has not
 * had, and rings the doorbell. To ask for a snapshot it adds one to `snapshots_asked` and rings.
 * A snapshot is an unnamed file of the program's, which stays open until it is taken. */
struct ring_slot {
    struct ring_settings settings;
    _Atomic uint32_t session, session_accepted;
    _Atomic uint32_t snapshots_asked, snapshots_offered, snapshots_taken;
    int32_t snapshot_fd; /* or minus an errno value */
    uint32_t snapshot_cause;
    /* Grows while the reader lives. It stands in for the lock if the program closed its file. */
    _Atomic uint32_t pulse;
    _Atomic uint64_t lost_without_ring;
};

struct ring_geometry {
    uint32_t threads, ring_bytes;
    uint64_t definition_bytes;
};

struct ring_header {
    uint64_t magic;
    uint32_t version;
    uint32_t forked; /* the process began as a copy of its parent */
    struct ring_geometry geometry;
    char program[64], library_version[16]; /* NUL-padded */
    _Atomic uint32_t doorbell;             /* a futex */
    _Atomic uint32_t threads_used;
    _Atomic uint64_t definitions_end;
    _Atomic uint32_t definitions_full;
    struct ring_slot slots[RING_READERS];
};

/* Positions count bytes from the start of time. */
struct ring_cursor {
    _Alignas(64) _Atomic uint64_t head;
    _Atomic uint64_t lost;
    _Alignas(64) _Atomic uint64_t tail;
};

/* A record starts at its position modulo the ring's size, and may run on past the ring's end. */
struct ring_record {
    uint64_t time;
    uint32_t thread;
    uint16_t id, field_count;
    uint64_t fields[];
};

enum { RING_MAX_RECORD = sizeof(struct ring_record) + RING_MAX_FIELDS * sizeof(uint64_t) };

/* Names, frames and stacks are each numbered from 1, in the order of the log. */
enum definition_kind {
    DEFINITION_STACK = 1, /* `small` is the caller's stack, `large` a return address or a frame */
    DEFINITION_NAME,      /* text */
    DEFINITION_FRAME,     /* of a language runtime: `small` is the line; function and file */
    DEFINITION_TYPE,      /* `small` is the id, `large` kind << 32 | flags; name and field names */
    DEFINITION_MODULE,    /* `large` is the load bias; definition_module, then the path */
};

/* Texts follow, each ending in NUL, and then padding to a multiple of 8 bytes. */
struct definition {
    uint32_t kind : 4, bytes : 28; /* the whole record, without padding */
    uint32_t small;
    uint64_t large;
};

/* It replaces earlier modules at its addresses, for the stacks that follow. */
struct definition_module {
    uint64_t start, end;
    uint8_t build_id_bytes, build_id[39];
};

#define STACK_RUNTIME_FRAME (1ull << 63) /* plus a frame's number */
#define STACK_TRUNCATED 1                /* stands for the callers that did not fit */

static inline uint64_t ring_round_up(uint64_t bytes, uint64_t unit)
{
    return (bytes + unit - 1) / unit * unit;
}

static inline uint64_t ring_cursor_offset(const struct ring_geometry *geometry, unsigned reader,
                                          unsigned thread)
{
    return ring_round_up(sizeof(struct ring_header), sizeof(struct ring_cursor)) +
           ((uint64_t)reader * geometry->threads + thread) * sizeof(struct ring_cursor);
}

static inline uint64_t ring_definitions_offset(const struct ring_geometry *geometry)
{
    return ring_round_up(ring_cursor_offset(geometry, RING_READERS, 0), RING_ALIGNMENT);
}

static inline uint32_t ring_size(const struct ring_geometry *geometry, unsigned thread)
{
    return thread < RING_LARGE_RINGS ? geometry->ring_bytes : geometry->ring_bytes / 8;
}

/* With the room that a last record may run into. */
static inline uint64_t ring_span(const struct ring_geometry *geometry, unsigned thread)
{
    return ring_round_up(ring_size(geometry, thread) + RING_MAX_RECORD, RING_ALIGNMENT);
}

/* Reader RING_READERS, thread 0 gives the size of the file. */
static inline uint64_t ring_data_offset(const struct ring_geometry *geometry, unsigned reader,
                                        unsigned thread)
{
    uint64_t large = ring_span(geometry, 0), small = ring_span(geometry, RING_LARGE_RINGS);
    uint64_t of_reader = geometry->threads * small + RING_LARGE_RINGS * (large - small);
    unsigned large_before = thread < RING_LARGE_RINGS ? thread : RING_LARGE_RINGS;

    return ring_definitions_offset(geometry) + geometry->definition_bytes + reader * of_reader +
           thread * small + large_before * (large - small);
}

static inline bool ring_lock(int fd, unsigned byte, short type)
{
    struct flock lock = { .l_type = type, .l_start = byte, .l_len = 1 };
    return fcntl(fd, F_OFD_SETLK, &lock) == 0;
}

/* Whether some other opening of the file holds the byte. */
static inline bool ring_is_locked(int fd, unsigned byte)
{
    struct flock lock = { .l_type = F_WRLCK, .l_start = byte, .l_len = 1 };
    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

static inline uint64_t ring_monotonic_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* The processor's own counter, which is read in a third of the time of the kernel's clock. */
static inline uint64_t ring_ticks(void)
{
    return cpu_ticks();
}
