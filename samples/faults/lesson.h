/* What the lessons share. Each has a fault, and runs its repaired twin when given --fixed. */
#pragma once

#include <gcscope/gc.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KB ((size_t)1024)
#define MB (1024 * KB)

/* Keeps a function's own frame, so that it is easy to find in a finding. */
#define NAMED __attribute__((noinline))

static inline bool is_fixed(int argc, char **argv)
{
    if (argc > 2 || (argc == 2 && strcmp(argv[1], "--fixed") != 0)) {
        fprintf(stderr, "usage: %s [--fixed]\n", argv[0]);
        exit(2);
    }
    return argc == 2;
}

/* Gen0 has a set size, so that a lesson takes the same course on every machine. */
static inline void start(gcs_config config)
{
    config.size = sizeof config;
    config.gen0_size = config.gen0_size ? config.gen0_size : 4 * MB;
    if (gcs_init(&config) != 0)
        exit(1);
}

/* A server's healthy work: each request makes 64 KB of garbage, then waits for the next. */
static inline void serve(int requests)
{
    for (int i = 0; i < 64 * requests; i++) {
        gcs_keep_alive(gcs_new_bytes(KB));
        if (i % 64 == 63)
            usleep(50);
    }
}

static inline void use_one_processor(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
}

static inline size_t random_below(size_t limit)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005 + 1442695040888963407;
    return (state >> 33) % limit;
}

/* The plainest linked object. */
struct item {
    struct item *next;
    long value;
};

static inline const gcs_type *define_item(const char *name)
{
    static const gcs_field next = GCS_FIELD(struct item, next);
    return gcs_define_type(name, sizeof(struct item), &next, 1);
}

/* Gives the program some lasting data, so that a full collection has work to do. */
static inline void load_data(void)
{
    static struct item *data;
    const gcs_type *type = define_item("Record");

    gcs_add_root(&data, "data");
    for (int i = 0; i < 100000; i++) {
        struct item *item = gcs_new(type);
        GCS_STORE(item->next, data);
        data = item;
    }
}

static inline const gcs_type *define_kind(const char *name, size_t size, gcs_type_kind kind,
                                          void (*finalizer)(void *))
{
    return gcs_define_type_from(&(gcs_type_spec){ .size = sizeof(gcs_type_spec),
                                                  .name = name,
                                                  .object_size = size,
                                                  .kind = kind,
                                                  .finalizer = finalizer });
}
