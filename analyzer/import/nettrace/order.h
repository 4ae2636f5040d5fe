/* Puts events in order of time. A trace has them in runs that are in order, one thread after
 * another, so the runs are merged. Equal times keep the order of the file. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Followed by its payload. */
struct held_event {
    int64_t time_ns, thread;
    uint32_t stack, kind;
    size_t payload_bytes;
};

/* Zeroed, it is empty. */
struct event_order {
    uint8_t *bytes;
    size_t used, capacity;
    struct event_run *runs; /* a binary heap, oldest first */
    size_t run_count, run_capacity;
    size_t open_run; /* where the run starts that is still growing, and not in the heap */
    int64_t last_ns;
};

void event_order_add(struct event_order *order, const struct held_event *event,
                     const uint8_t *payload);

/* Removes the oldest event, unless it is later than `until_ns`. It lasts until the next call. */
const struct held_event *event_order_take(struct event_order *order, int64_t until_ns);

void event_order_clear(struct event_order *order);
