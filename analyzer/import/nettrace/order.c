#include "analyzer/import/nettrace/order.h"

#include <string.h>

struct event_run {
    int64_t time_ns; /* of its next event */
    size_t next, end;
};

static struct held_event *event_at(const struct event_order *order, size_t offset)
{
    return (struct held_event *)(void *)(order->bytes + offset);
}

static size_t room_for(const struct held_event *event)
{
    return sizeof *event + (event->payload_bytes + 7) / 8 * 8;
}

static bool is_before(const struct event_run *a, const struct event_run *b)
{
    return a->time_ns != b->time_ns ? a->time_ns < b->time_ns : a->next < b->next;
}

static void close_run(struct event_order *order)
{
    if (order->open_run == order->used)
        return;
    if (order->run_count == order->run_capacity) {
        order->run_capacity = 2 * order->run_capacity + 16;
        order->runs = g_renew(struct event_run, order->runs, order->run_capacity);
    }
    struct event_run run = { event_at(order, order->open_run)->time_ns, order->open_run,
                             order->used };
    size_t at = order->run_count++;
    for (; at > 0 && is_before(&run, &order->runs[(at - 1) / 2]); at = (at - 1) / 2)
        order->runs[at] = order->runs[(at - 1) / 2];
    order->runs[at] = run;
    order->open_run = order->used;
}

static void replace_oldest(struct event_order *order, struct event_run run)
{
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < order->run_count; at = child) {
        if (child + 1 < order->run_count && is_before(&order->runs[child + 1], &order->runs[child]))
            child++;
        if (!is_before(&order->runs[child], &run))
            break;
        order->runs[at] = order->runs[child];
    }
    order->runs[at] = run;
}

void event_order_add(struct event_order *order, const struct held_event *event,
                     const uint8_t *payload)
{
    if (event->time_ns < order->last_ns)
        close_run(order);
    order->last_ns = event->time_ns;

    if (room_for(event) > order->capacity - order->used) {
        order->capacity = 2 * (order->used + room_for(event));
        order->bytes = g_realloc(order->bytes, order->capacity);
    }
    *event_at(order, order->used) = *event;
    memcpy(order->bytes + order->used + sizeof *event, payload, event->payload_bytes);
    order->used += room_for(event);
}

const struct held_event *event_order_take(struct event_order *order, int64_t until_ns)
{
    close_run(order);
    if (order->run_count == 0)
        order->used = order->open_run = 0;
    if (order->run_count == 0 || order->runs[0].time_ns > until_ns)
        return NULL;

    struct event_run run = order->runs[0];
    const struct held_event *event = event_at(order, run.next);
    run.next += room_for(event);
    if (run.next == run.end)
        run = order->runs[--order->run_count];
    else
        run.time_ns = event_at(order, run.next)->time_ns;
    replace_oldest(order, run);
    return event;
}

void event_order_clear(struct event_order *order)
{
    g_free(order->bytes);
    g_free(order->runs);
    *order = (struct event_order){ 0 };
}
