/* Turns what the kernel saw into rows of the recording. The first error sticks. */
#pragma once

#include "analyzer/store/timeline/kernel_writer.h"
#include "tracer/bpf/events.h"

struct kernel_tables {
    struct store *store;
    struct kernel_writer *writer;
    GError *error;
};

void kernel_tables_open(struct kernel_tables *tables, struct store *store);
void kernel_tables_close(struct kernel_tables *tables);

/* Where to report an error: nowhere, if there has been one. */
GError **kernel_tables_error(struct kernel_tables *tables);

/* `collection` may be UNRECORDED. */
void kernel_tables_add_pause(struct kernel_tables *tables, int64_t process, int64_t start_ns,
                             int64_t collection, const struct pause_cost *cost);
void kernel_tables_add_call(struct kernel_tables *tables, int64_t process, int64_t time_ns,
                            const struct call_event *call);
