#include "libgc/observe/control.h"

#include <errno.h>
#include <linux/futex.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "libgc/observe/ring.h"
#include "libgc/observe/stack.h"
#include "libgc/os/locks.h"
#include "libgc/os/starter.h"

enum { MANY_STACKS = 4096, NOT_ELASTIC = 0 };
enum { FREE_STACKS = 1024, NS_PER_STACK = 500000, MOST_DOUBLINGS = 4 };
enum { WATCH_NS = 200000000, HANDOVER_MS = 10000 };

/* The program's own copy of a slot: what it acts on does not change under it. */
struct reader_session {
    uint32_t number; /* 0 while there is no reader */
    uint32_t snapshots_served;
    _Atomic uint32_t flags;
    struct ring_settings settings;
};

_Atomic uint32_t trace_keywords[2], trace_flags;

static _Atomic uint64_t sample_interval = DEFAULT_SAMPLE_INTERVAL_BYTES;
static _Atomic uint32_t elastic_from =
    NOT_ELASTIC; /* stack_next_id when the readers last changed */
static _Atomic uint64_t elastic_since_ns;
static const struct trace_host *host;
static struct reader_session sessions[RING_READERS];
static pthread_mutex_t snapshot_lock = PTHREAD_MUTEX_INITIALIZER;

/* A new stack costs several times what a known one does, and deep recursion makes them without
 * end. So the interval grows with their number, and further while they come fast. */
static unsigned doublings_for(uint32_t new_stacks)
{
    uint64_t allowed = FREE_STACKS + (ring_monotonic_ns() - elastic_since_ns) / NS_PER_STACK;
    unsigned doublings = (new_stacks > MANY_STACKS) + (new_stacks > 2 * MANY_STACKS);

    while (doublings < MOST_DOUBLINGS && new_stacks > allowed * (doublings + 1))
        doublings++;
    return doublings;
}

/* Each sample carries its interval, so the estimates stay unbiased. This runs for every few
 * kilobytes, which is too often to read the clock. */
uint64_t trace_sample_interval(void)
{
    static __thread unsigned calls, doublings;
    uint32_t from = elastic_from, made = from == NOT_ELASTIC ? 0 : stack_next_id - from;

    if (made <= FREE_STACKS)
        return sample_interval;
    if (calls++ % 64 == 0)
        doublings = doublings_for(made);
    return sample_interval << doublings;
}

/* The collector produces what any reader wants; the rings filter it for each. */
static void combine_settings(void)
{
    uint32_t keywords[2] = { 0 }, flags = 0;
    uint64_t interval = UINT64_MAX;
    bool elastic = true;

    for (unsigned reader = 0; reader < RING_READERS; reader++) {
        const struct ring_settings *settings = &sessions[reader].settings;
        keywords[0] |= settings->keywords[0];
        keywords[1] |= settings->keywords[1];
        flags |= settings->flags;
        if (!(settings->keywords[0] & KEYWORD_ALLOCATION))
            continue;
        interval = settings->sample_interval < interval ? settings->sample_interval : interval;
        elastic = elastic && settings->flags & RING_ELASTIC;
    }
    elastic_since_ns = ring_monotonic_ns();
    elastic_from = elastic ? stack_next_id : NOT_ELASTIC;
    sample_interval = interval == UINT64_MAX ? DEFAULT_SAMPLE_INTERVAL_BYTES : interval;
    trace_flags = flags;
    trace_keywords[0] = keywords[0];
    trace_keywords[1] = keywords[1];
}

/* Returns whether there is any reader. */
static bool update_sessions(void)
{
    unsigned changed = 0, joined = 0, present = 0;

    for (unsigned reader = 0; reader < RING_READERS; reader++) {
        struct ring_slot *slot = &ring_file.header->slots[reader];
        struct reader_session *session = &sessions[reader];
        uint32_t number = slot->session;
        if (number && !ring_reader_is_alive(reader))
            number = 0;
        present |= number;
        if (number == session->number)
            continue;
        session->number = number;
        session->settings = number ? slot->settings : (struct ring_settings){ 0 };
        session->flags = session->settings.flags;
        session->snapshots_served = 0;
        ring_route(reader, number ? &session->settings : NULL);
        changed |= 1u << reader;
        joined |= number ? 1u << reader : 0;
    }
    if (changed) {
        combine_settings();
        ring_direct_rundown(joined);
        host->session_changed(joined);
        ring_direct_rundown(0);
        for (unsigned reader = 0; reader < RING_READERS; reader++)
            ring_file.header->slots[reader].session_accepted = sessions[reader].number;
    }
    return present;
}

/* On disk if at all possible: a file in memory counts against the program's limit. */
static int open_unnamed_file(void)
{
    const char *folders[] = { secure_getenv("TMPDIR"), "/var/tmp", "/tmp" };

    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
        int fd = folders[i] ? open(folders[i], O_TMPFILE | O_RDWR | O_CLOEXEC, 0600) : -1;
        if (fd >= 0)
            return fd;
    }
    return memfd_create("gcscope-snapshot", MFD_CLOEXEC);
}

static void offer_snapshot(unsigned reader, enum snapshot_cause cause)
{
    struct ring_slot *slot = &ring_file.header->slots[reader];

    DEFER_CANCELLATION();
    lock_counted(&snapshot_lock);
    int fd = descriptor_move_aside(open_unnamed_file());
    bool with_values = sessions[reader].flags & RING_SNAPSHOT_VALUES;
    int failure = fd < 0 ? errno : host->write_snapshot(fd, cause, with_values);
    slot->snapshot_fd = failure ? -failure : fd;
    slot->snapshot_cause = cause;
    uint32_t offered = ++slot->snapshots_offered;
    for (int waited = 0; waited < HANDOVER_MS; waited++) {
        if (slot->snapshots_taken == offered || !ring_reader_is_alive(reader))
            break;
        poll(NULL, 0, 1);
    }
    slot->snapshot_fd = -ETIMEDOUT; /* for a reader that comes too late */
    if (fd >= 0)
        close(fd);
    unlock_counted(&snapshot_lock);
}

void control_offer_snapshots(uint32_t flag, enum snapshot_cause cause)
{
    int saved_errno = errno;

    /* Once for each reader: a program that is out of memory tends to fail again and again. */
    for (unsigned reader = 0; reader < RING_READERS; reader++) {
        if (atomic_fetch_and(&sessions[reader].flags, ~flag) & flag && ring_reader_is_alive(reader))
            offer_snapshot(reader, cause);
    }
    errno = saved_errno;
}

static void serve_snapshots(void)
{
    for (unsigned reader = 0; reader < RING_READERS; reader++) {
        struct reader_session *session = &sessions[reader];
        struct ring_slot *slot = &ring_file.header->slots[reader];
        uint32_t asked = slot->snapshots_asked;
        if (session->number && session->number == slot->session &&
            asked != session->snapshots_served) {
            session->snapshots_served = asked;
            offer_snapshot(reader, SNAPSHOT_BY_TOOL);
        }
    }
}

static void *listen_for_tools(void *unused)
{
    (void)unused;
    _Atomic uint32_t *doorbell = &ring_file.header->doorbell;

    for (;;) {
        uint32_t rung = *doorbell;
        starter_serve();
        bool watching = update_sessions();
        serve_snapshots();
        syscall(SYS_futex, doorbell, FUTEX_WAIT, rung,
                watching ? &(struct timespec){ .tv_nsec = WATCH_NS } : NULL);
    }
    return NULL;
}

static void ring_doorbell(void)
{
    ring_file.header->doorbell++;
    syscall(SYS_futex, &ring_file.header->doorbell, FUTEX_WAKE, 1);
}

void control_start(const struct trace_host *collector)
{
    host = collector;
    update_sessions();
    if (os_start_thread(TRACE_THREAD_PREFIX "control", listen_for_tools, NULL))
        starter_delegate(ring_doorbell);
}

const struct trace_host *control_reset(void)
{
    memset(sessions, 0, sizeof sessions);
    pthread_mutex_init(&snapshot_lock, NULL);
    combine_settings();
    return host;
}
