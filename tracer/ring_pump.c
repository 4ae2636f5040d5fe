#include "tracer/ring_pump.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    IDLE_WAIT_MS = 8,
    BUSY_WAIT_MS = 1,
    EAGER_ROUNDS =
        20, /* the first have the short wait too, so that a small snapshot is soon taken */
    BUSY_BYTES = 32 << 10, /* a round that found this much is followed by a short wait */
    MOST_QUEUED_BYTES = 128 << 20,
    MOST_QUEUED_WHILE_WAITING = 8 << 20, /* when the program waits, a backlog saves nothing */
    MOST_UNHEARD = 256,                  /* connections that have yet to send their file */
};

struct ring_pump {
    struct ring_settings settings;
    void (*wake)(void *context);
    void *context;
    struct clock_pair since;
    uint64_t secret;
    int listener, stop_event;
    GThread *thread;
    GArray *connections; /* of int */
    GPtrArray *readers;
    GAsyncQueue *batches, *failures;
    _Atomic size_t queued_bytes;
};

struct ring_pump *ring_pump_new(const struct ring_settings *settings, void (*wake)(void *context),
                                void *context)
{
    struct ring_pump *pump = g_new(struct ring_pump, 1);
    *pump = (struct ring_pump){
        .settings = *settings,
        .wake = wake,
        .context = context,
        .since = clock_pair_now(),
        .listener = -1,
        .stop_event = eventfd(0, EFD_CLOEXEC),
        .connections = g_array_new(false, false, sizeof(int)),
        .readers = g_ptr_array_new(),
        .batches = g_async_queue_new_full((GDestroyNotify)ring_batch_free),
        .failures = g_async_queue_new_full((GDestroyNotify)g_error_free),
    };
    return pump;
}

char *ring_pump_listen(struct ring_pump *pump, GError **error)
{
    const struct ring_settings *settings = &pump->settings;
    unsigned long random[2] = { 0 };
    bool ok = getrandom(random, sizeof random, 0) == sizeof random;
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    int length = g_snprintf(address.sun_path + 1, sizeof address.sun_path - 1, RING_SOCKET_FORMAT,
                            random[0]);

    pump->secret = random[1];
    pump->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (!ok || pump->listener < 0 ||
        bind(pump->listener, (struct sockaddr *)&address,
             offsetof(struct sockaddr_un, sun_path) + 1 + length) != 0 ||
        listen(pump->listener, SOMAXCONN) != 0) {
        TRACER_FAIL(error, "cannot open a socket for the program: %s", g_strerror(errno));
        return NULL;
    }
    return g_strdup_printf(RING_LAUNCH_FORMAT, random[0], random[1], geteuid(),
                           settings->keywords[0], settings->keywords[1], settings->flags,
                           settings->sample_interval);
}

static size_t batch_bytes(const struct ring_batch *batch)
{
    return sizeof *batch + batch->record_bytes + batch->definition_bytes;
}

static void push(struct ring_pump *pump, struct ring_batch *batch)
{
    bool urgent = batch->ended || batch->has_snapshot || batch->time_ns == 0;
    pump->queued_bytes += batch_bytes(batch);
    g_async_queue_push(pump->batches, batch);
    if (urgent || pump->queued_bytes > 8 * BUSY_BYTES)
        pump->wake(pump->context);
}

void ring_pump_add(struct ring_pump *pump, struct ring_reader *reader)
{
    struct ring_batch *first = g_new0(struct ring_batch, 1);
    first->reader = reader;
    g_ptr_array_add(pump->readers, reader);
    push(pump, first);
}

/* Returns the bytes found. */
static size_t drain_all(struct ring_pump *pump)
{
    size_t bytes = 0;

    for (guint i = 0; i < pump->readers->len; i++) {
        struct ring_batch *batch = ring_reader_drain(pump->readers->pdata[i]);
        if (!batch)
            continue;
        bytes += batch->record_bytes;
        if (batch->ended)
            g_ptr_array_remove_index(pump->readers, i--);
        push(pump, batch);
    }
    return bytes;
}

/* Returns false while the connection has yet to speak. */
static bool receive_ring(struct ring_pump *pump, int connection)
{
    uint64_t secret = 0;
    int fd;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fd)];
    struct msghdr message = { .msg_iov = &(struct iovec){ &secret, sizeof secret },
                              .msg_iovlen = 1,
                              .msg_control = control,
                              .msg_controllen = CMSG_LEN(sizeof fd) };
    if (recvmsg(connection, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) < 0)
        return errno != EAGAIN;
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    if (!rights || rights->cmsg_type != SCM_RIGHTS || rights->cmsg_len != CMSG_LEN(sizeof fd))
        return true;
    memcpy(&fd, CMSG_DATA(rights), sizeof fd);

    struct ucred peer;
    if (secret != pump->secret ||
        getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer }) != 0) {
        close(fd);
        return true;
    }
    /* Processes are numbered as they show work, which for a forked one is not at its greeting. */
    drain_all(pump);
    GError *failure = NULL;
    struct ring_reader *reader =
        ring_reader_adopt(fd, peer.pid, &pump->settings, pump->since, &failure);
    if (reader)
        ring_pump_add(pump, reader);
    else
        g_async_queue_push(pump->failures, failure);
    return true;
}

static void accept_programs(struct ring_pump *pump)
{
    GArray *unheard = pump->connections;

    for (guint i = unheard->len; i-- > 0;) {
        if (receive_ring(pump, g_array_index(unheard, int, i)) || unheard->len > MOST_UNHEARD) {
            close(g_array_index(unheard, int, i));
            g_array_remove_index(unheard, i);
        }
    }
    for (int connection; (connection = accept4(pump->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        if (receive_ring(pump, connection))
            close(connection);
        else
            g_array_append_val(unheard, connection);
    }
}

static void *run(void *context)
{
    struct ring_pump *pump = context;
    size_t most_queued =
        pump->settings.flags & RING_WAIT ? MOST_QUEUED_WHILE_WAITING : MOST_QUEUED_BYTES;
    struct pollfd files[] = { { pump->stop_event, POLLIN, 0 }, { pump->listener, POLLIN, 0 } };
    uint64_t round = 0;

    for (bool busy = true; !files[0].revents; round++) {
        poll(files, G_N_ELEMENTS(files),
             busy || round < EAGER_ROUNDS ? BUSY_WAIT_MS : IDLE_WAIT_MS);
        if (files[0].revents || files[1].revents || pump->connections->len)
            accept_programs(pump);
        busy = (pump->queued_bytes >= most_queued && !files[0].revents) ||
               drain_all(pump) >= BUSY_BYTES || files[1].revents;
    }
    return NULL;
}

void ring_pump_start(struct ring_pump *pump)
{
    pump->thread = g_thread_new("ring pump", run, pump);
}

struct ring_batch *ring_pump_take(struct ring_pump *pump)
{
    struct ring_batch *batch = g_async_queue_try_pop(pump->batches);
    if (batch)
        pump->queued_bytes -= batch_bytes(batch);
    return batch;
}

GError *ring_pump_take_failure(struct ring_pump *pump)
{
    return g_async_queue_try_pop(pump->failures);
}

void ring_pump_stop(struct ring_pump *pump)
{
    if (pump->thread) {
        eventfd_write(pump->stop_event, 1);
        g_thread_join(g_steal_pointer(&pump->thread));
    }
}

void ring_pump_free(struct ring_pump *pump)
{
    ring_pump_stop(pump);
    for (guint i = 0; i < pump->connections->len; i++)
        close(g_array_index(pump->connections, int, i));
    if (pump->listener >= 0)
        close(pump->listener);
    close(pump->stop_event);
    g_array_unref(pump->connections);
    g_ptr_array_unref(pump->readers);
    g_async_queue_unref(pump->batches);
    g_async_queue_unref(pump->failures);
    g_free(pump);
}
