/* What the workloads share. Each prints its name and a checksum that no collector may change.
 *
 * The one optional argument is how many times to halve the work and the live data, for runs under
 * GCS_STRESS and GCS_VERIFY. */
#pragma once

#include <gcscope/gc.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_HALVINGS = 12 };

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Starts the collector, and returns the number of halvings. */
static inline int workload_start(int argc, char **argv)
{
    char *end = "";
    long halvings = argc > 1 ? strtol(argv[1], &end, 10) : 0;
    if (argc > 2 || *end || halvings < 0 || halvings > MOST_HALVINGS) {
        fprintf(stderr, "usage: %s [HALVINGS, 0 to %d]\n", argv[0], MOST_HALVINGS);
        exit(2);
    }
    if (gcs_init(NULL) != 0)
        exit(1);
    return (int)halvings;
}

static inline int workload_finish(const char *name, uint64_t checksum)
{
    printf("%s %016" PRIx64 "\n", name, checksum);
    return 0;
}

static inline uint64_t next_random(void)
{
    static uint64_t state = 88172645463325252u;
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    return state;
}

static inline const gcs_type *define_flexible(const char *name, size_t tail_offset,
                                              const gcs_type *tail)
{
    return gcs_define_type_from(&(gcs_type_spec){
        .size = sizeof(gcs_type_spec), .name = name, .object_size = tail_offset, .tail = tail });
}
