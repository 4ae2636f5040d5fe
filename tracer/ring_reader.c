#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tracer/ring_state.h"

/* The kernel chooses the counter only if it runs evenly and in step on every processor. */
uint32_t ring_clock_flag(void)
{
    g_autofree char *source = NULL;
    g_file_get_contents("/sys/devices/system/clocksource/clocksource0/current_clocksource", &source,
                        NULL, NULL);
    return g_strcmp0(source, CPU_CLOCK_SOURCE "\n") == 0 ? RING_TICKS : 0;
}

/* The tightest of a few tries, in case this thread is interrupted between the two clocks. */
struct clock_pair clock_pair_now(void)
{
    struct clock_pair best = { 0 };
    uint64_t best_gap = UINT64_MAX;

    for (int i = 0; i < 4; i++) {
        uint64_t before = ring_ticks(), ns = ring_monotonic_ns(), gap = ring_ticks() - before;
        if (gap < best_gap) {
            best = (struct clock_pair){ before + gap / 2, ns };
            best_gap = gap;
        }
    }
    return best;
}

static bool geometry_is_sound(const struct ring_geometry *geometry, int fd)
{
    struct stat status;
    int seals = fcntl(fd, F_GET_SEALS); /* a file that shrank would fault its reader */

    return geometry->threads >= RING_LARGE_RINGS && geometry->threads <= RING_MAX_THREADS &&
           geometry->ring_bytes >= RING_MIN_BYTES && geometry->ring_bytes <= RING_MAX_BYTES &&
           (geometry->ring_bytes & (geometry->ring_bytes - 1)) == 0 &&
           geometry->definition_bytes <= UINT32_MAX &&
           geometry->definition_bytes % RING_ALIGNMENT == 0 && seals >= 0 &&
           seals & F_SEAL_SHRINK && fstat(fd, &status) == 0 &&
           (uint64_t)status.st_size >= ring_data_offset(geometry, RING_READERS, 0);
}

static bool check_header(int fd, pid_t pid, struct ring_header *header, GError **error)
{
    ssize_t bytes = pread(fd, header, sizeof *header, 0);
    if (bytes == 0)
        return TRACER_FAIL(
            error,
            "process %d uses libgcscope, but its limit on file size (ulimit -f) or on "
            "memory (ulimit -v) left no room for its events",
            pid);
    if (bytes != sizeof *header)
        header->magic = 0;
    if (header->magic == RING_MAGIC && header->version != RING_VERSION)
        return TRACER_FAIL(error,
                           "the libgcscope of process %d writes version %u of the event ring, and "
                           "this gcscope reads version %d",
                           pid, header->version, RING_VERSION);
    return (header->magic == RING_MAGIC && geometry_is_sound(&header->geometry, fd)) ||
           TRACER_FAIL(error, "the event ring of process %d is damaged", pid);
}

/* Takes over `fd`, also on failure. */
static struct ring_reader *open_reader(int fd, pid_t pid, GError **error)
{
    struct ring_header header;
    void *mapping = MAP_FAILED;

    if (check_header(fd, pid, &header, error)) {
        mapping = mmap(NULL, ring_definitions_offset(&header.geometry), PROT_READ | PROT_WRITE,
                       MAP_SHARED, fd, 0);
        if (mapping == MAP_FAILED)
            TRACER_FAIL(error, "cannot map the events of process %d: %s", pid, g_strerror(errno));
    }
    if (mapping == MAP_FAILED) {
        close(fd);
        return NULL;
    }
    struct ring_reader *reader = g_new(struct ring_reader, 1);
    *reader = (struct ring_reader){
        .identity = { pid, header.forked, g_strndup(header.program, sizeof header.program),
                      g_strndup(header.library_version, sizeof header.library_version) },
        .fd = fd,
        .header = mapping,
        .geometry = header.geometry,
        .views = g_array_new(false, false, sizeof(struct ring_view)),
    };
    return reader;
}

void ring_reader_find_rings(struct ring_reader *reader)
{
    uint32_t used = reader->header->threads_used;

    for (unsigned thread = reader->views->len; thread < MIN(used, reader->geometry.threads);
         thread++) {
        uint64_t offset = ring_cursor_offset(&reader->geometry, reader->slot, thread);
        struct ring_view view = { .cursor = (void *)((char *)reader->header + offset),
                                  .size = ring_size(&reader->geometry, thread) };
        g_array_append_val(reader->views, view);
    }
}

static void ring_doorbell(struct ring_reader *reader)
{
    reader->header->doorbell++;
    syscall(SYS_futex, &reader->header->doorbell, FUTEX_WAKE, 1);
}

/* Passes over whatever the slot's previous reader left. */
static void begin_session(struct ring_reader *reader, const struct ring_settings *settings)
{
    struct ring_slot *slot = &reader->header->slots[reader->slot];

    reader->ticks = settings->flags & RING_TICKS;
    reader->clock = clock_pair_now();
    ring_reader_find_rings(reader);
    for (unsigned i = 0; i < reader->views->len; i++) {
        struct ring_view *view = &g_array_index(reader->views, struct ring_view, i);
        view->cursor->tail = view->tail = view->head = view->cursor->head & -sizeof(uint64_t);
        view->lost = view->cursor->lost;
    }
    reader->lost_without_ring = slot->lost_without_ring;
    slot->snapshots_taken = reader->snapshots_taken = slot->snapshots_offered;
    slot->snapshots_asked = 0;
    slot->settings = *settings;
    slot->session = reader->session = (uint32_t)g_random_int_range(2, G_MAXINT32);
    ring_doorbell(reader);
}

/* Gives -1 without an error if the process has no such file. */
static int open_ring_file(pid_t pid, GError **error)
{
    g_autofree char *folder = g_strdup_printf("/proc/%d/fd", pid);
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    int failure = files ? 0 : errno;

    for (const char *name; !failure && (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autofree char *target = g_file_read_link(path, NULL);
        if (!target && errno == EACCES)
            failure = errno;
        if (g_strcmp0(target, "/memfd:" RING_FILE_NAME " (deleted)") != 0)
            continue;
        int fd = open(path, O_RDWR | O_CLOEXEC);
        if (fd < 0)
            failure = errno;
        else if (fcntl(fd, F_GET_SEALS) != 0)
            return fd;
        else
            close(fd); /* it is still being made */
    }
    if (failure == EACCES || failure == EPERM)
        TRACER_FAIL(error, "process %d belongs to another user, or may not be traced; try sudo",
                    pid);
    return -1;
}

struct ring_reader *ring_reader_attach(pid_t pid, const struct ring_settings *settings,
                                       GError **error)
{
    int fd = open_ring_file(pid, error);
    struct ring_reader *reader = fd < 0 ? NULL : open_reader(fd, pid, error);
    if (!reader)
        return NULL;

    for (; reader->slot < RING_READERS; reader->slot++) {
        if (ring_lock(fd, reader->slot, F_WRLCK)) {
            begin_session(reader, settings);
            return reader;
        }
    }
    ring_reader_close(reader);
    TRACER_FAIL(error, "%d tools read process %d already, which is the most", RING_READERS, pid);
    return NULL;
}

struct ring_reader *ring_reader_adopt(int fd, pid_t pid, const struct ring_settings *settings,
                                      struct clock_pair since, GError **error)
{
    struct ring_reader *reader = open_reader(fd, pid, error);
    if (reader) {
        reader->session = 1;
        reader->ticks = settings->flags & RING_TICKS;
        reader->clock = since;
    }
    return reader;
}

void ring_reader_close(struct ring_reader *reader)
{
    const struct ring_geometry *geometry = &reader->geometry;

    for (unsigned i = 0; i < reader->views->len; i++) {
        const uint8_t *data = g_array_index(reader->views, struct ring_view, i).data;
        if (data)
            munmap((void *)data, ring_span(geometry, i));
    }
    if (reader->session) {
        reader->header->slots[reader->slot].session = 0;
        ring_doorbell(reader);
        /* The rings' memory counts against the program, so it is given back. */
        uint64_t start = ring_data_offset(geometry, reader->slot, 0);
        fallocate(reader->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)start,
                  (off_t)(ring_data_offset(geometry, reader->slot + 1, 0) - start));
    }
    munmap(reader->header, ring_definitions_offset(geometry));
    close(reader->fd);
    g_array_unref(reader->views);
    g_free(reader->identity.program);
    g_free(reader->identity.library_version);
    g_free(reader);
}

const struct ring_identity *ring_reader_identity(const struct ring_reader *reader)
{
    return &reader->identity;
}

bool ring_reader_is_accepted(const struct ring_reader *reader)
{
    return reader->header->slots[reader->slot].session_accepted == reader->session;
}

void ring_reader_ask_snapshot(struct ring_reader *reader)
{
    reader->header->slots[reader->slot].snapshots_asked++;
    ring_doorbell(reader);
}
