#include "tracer/bpf/pump.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "libgc/events/ring.h"
#include "tracer/procfs.h"

enum {
    EVERY_MS = 25,
    MOST_QUEUED_BYTES = 256 << 20,
    SETTLING_NS = 10000000, /* an event has its time a moment before it can be read */
};

struct kernel_pump {
    struct ring_buffer *ring;
    int stop_event;
    GThread *thread;
    GAsyncQueue *batches;
    _Atomic size_t queued_bytes;

    int64_t clock_offset_ns, latest_ns, round_ns;
    GByteArray *filling;
};

/* A negative result ends the round, which a busy process would otherwise keep going for ever. */
static int copy_event(void *context, void *data, size_t size)
{
    struct kernel_pump *pump = context;
    struct kernel_event head = *(const struct kernel_event *)data;

    /* Two CPUs can take their places in the ring in one order, and read the clock in the other. */
    pump->latest_ns = MAX(pump->latest_ns + 1, (int64_t)head.time_ns + pump->clock_offset_ns);
    head.time_ns = (uint64_t)pump->latest_ns;
    g_byte_array_append(pump->filling, (const uint8_t *)&head, sizeof head);
    g_byte_array_append(pump->filling, (const uint8_t *)data + sizeof head, size - sizeof head);
    return pump->latest_ns > pump->round_ns ? -EAGAIN : 0;
}

static void drain(struct kernel_pump *pump, int64_t settling_ns)
{
    pump->round_ns = (int64_t)ring_monotonic_ns();
    pump->filling = g_byte_array_new();
    ring_buffer__consume(pump->ring);

    struct kernel_batch batch = { g_steal_pointer(&pump->filling), pump->round_ns - settling_ns };
    pump->queued_bytes += batch.events->len;
    g_async_queue_push(pump->batches, g_memdup2(&batch, sizeof batch));
}

static void *run(void *context)
{
    struct kernel_pump *pump = context;

    while (poll(&(struct pollfd){ pump->stop_event, POLLIN, 0 }, 1, EVERY_MS) <= 0) {
        if (pump->queued_bytes < MOST_QUEUED_BYTES)
            drain(pump, SETTLING_NS);
    }
    drain(pump, 0);
    return NULL;
}

struct kernel_pump *kernel_pump_start(struct programs *programs, GError **error)
{
    struct kernel_pump *pump = g_new0(struct kernel_pump, 1);

    pump->batches = g_async_queue_new_full((GDestroyNotify)kernel_batch_free);
    pump->clock_offset_ns = procfs_clock_offset_ns();
    pump->stop_event = eventfd(0, EFD_CLOEXEC);
    pump->ring = ring_buffer__new(programs_map(programs, "events"), copy_event, pump, NULL);
    if (!pump->ring || pump->stop_event < 0) {
        TRACER_FAIL(error, "cannot read from the kernel: %s", g_strerror(errno));
        kernel_pump_free(pump);
        return NULL;
    }
    pump->thread = g_thread_new("kernel pump", run, pump);
    return pump;
}

void kernel_pump_stop(struct kernel_pump *pump)
{
    if (pump->thread) {
        eventfd_write(pump->stop_event, 1);
        g_thread_join(g_steal_pointer(&pump->thread));
    }
}

void kernel_pump_free(struct kernel_pump *pump)
{
    kernel_pump_stop(pump);
    ring_buffer__free(pump->ring);
    close(pump->stop_event);
    g_async_queue_unref(pump->batches);
    g_free(pump);
}

struct kernel_batch *kernel_pump_take(struct kernel_pump *pump)
{
    struct kernel_batch *batch = g_async_queue_try_pop(pump->batches);
    if (batch)
        pump->queued_bytes -= batch->events->len;
    return batch;
}

void kernel_batch_free(struct kernel_batch *batch)
{
    g_byte_array_unref(batch->events);
    g_free(batch);
}
