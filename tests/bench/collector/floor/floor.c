/* The floor's memory. It is touched before the program starts, and the time that is printed at exit
 * leaves that out. */
#include "tests/bench/collector/floor/gcscope/gc.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

enum {
    CHUNK_BYTES = 8192,
    OVERHANG_BYTES = 32 << 20, /* for an object that starts at the end of the ring */
};

_Thread_local uintptr_t floor_next, floor_limit;
volatile char floor_cards[FLOOR_CARDS];

static char *memory;
static size_t kept_bytes, ring_bytes;
static atomic_size_t used_bytes;
static double started_ms;

static double now_ms(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

static size_t setting_in_bytes(const char *name)
{
    const char *text = getenv(name);
    size_t megabytes = text ? strtoul(text, NULL, 10) : 0;
    if (megabytes == 0) {
        fprintf(stderr, "The floor needs %s.\n", name);
        exit(2);
    }
    return megabytes << 20;
}

__attribute__((constructor)) static void prepare_memory(void)
{
    kept_bytes = setting_in_bytes("FLOOR_KEPT_MB");
    ring_bytes = setting_in_bytes("FLOOR_RING_MB");
    size_t bytes = kept_bytes + ring_bytes + OVERHANG_BYTES;
    memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        perror("mmap");
        exit(1);
    }
    madvise(memory, bytes, MADV_HUGEPAGE);
    memset(memory, 1, bytes);
    started_ms = now_ms();
}

__attribute__((destructor)) static void print_time(void)
{
    fprintf(stderr, "net_ms=%.3f\nallocated_mb=%zu\n", now_ms() - started_ms, used_bytes >> 20);
}

void floor_refill(size_t footprint)
{
    size_t bytes = footprint < CHUNK_BYTES ? CHUNK_BYTES : footprint;
    size_t offset = atomic_fetch_add(&used_bytes, bytes);
    if (offset > kept_bytes)
        offset = kept_bytes + (offset - kept_bytes) % ring_bytes;
    floor_next = (uintptr_t)memset(memory + offset, 0, bytes);
    floor_limit = floor_next + bytes;
}
