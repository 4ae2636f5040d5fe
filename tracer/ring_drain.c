/* Merges a program's rings by time.
 *
 * The clock is read before the heads, and only older records are taken. Whatever led to such a
 * record was published before it was stamped, so no effect is delivered before its cause, unless
 * they lie within the fraction of a microsecond by which a processor reads its counter early. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tracer/ring_state.h"

struct merge {
    struct ring_reader *reader;
    struct ring_batch *batch;
    struct clock_pair now;
    uint64_t cutoff;
    uint64_t tick_length; /* in 2^-32 ns */
};

static const struct ring_record *record_at_tail(const struct ring_view *view)
{
    return (const struct ring_record *)(view->data + (view->tail & (view->size - 1)));
}

/* A record that was held back once is not held again, whatever its time says. */
static bool peek(const struct merge *merge, struct ring_view *view)
{
    if (view->tail == view->head)
        return false;
    view->next_time = *(const volatile uint64_t *)&record_at_tail(view)->time;
    return view->next_time <= merge->cutoff || view->tail < view->earlier_head;
}

static uint64_t time_in_ns(const struct merge *merge, uint64_t time)
{
    struct ring_reader *reader = merge->reader;

    if (reader->ticks) {
        uint64_t age = merge->now.ticks - MIN(time, merge->now.ticks);
        uint64_t age_ns = (uint64_t)((unsigned __int128)age * merge->tick_length >> 32);
        time = merge->now.ns - MIN(age_ns, merge->now.ns);
    }
    return reader->last_ns = MAX(MIN(time, merge->now.ns), reader->last_ns);
}

static void take_record(const struct merge *merge, struct ring_view *view)
{
    struct ring_batch *batch = merge->batch;
    const struct ring_record *shared = record_at_tail(view);
    uint16_t field_count = *(const volatile uint16_t *)&shared->field_count;
    size_t bytes = sizeof *shared + field_count * sizeof(uint64_t);

    if (field_count > RING_MAX_FIELDS || bytes > view->head - view->tail) {
        batch->damaged = true;
        view->tail = view->head;
        return;
    }
    struct ring_record *copy = (void *)(batch->records + batch->record_bytes);
    __builtin_prefetch((const char *)shared + 1024);
    /* Word by word, since memcpy would become an instruction that is slow to start. */
    for (size_t i = 0; i < field_count; i++)
        copy->fields[i] = ((const volatile uint64_t *)shared->fields)[i];
    copy->thread = shared->thread;
    copy->id = shared->id;
    copy->field_count = field_count;
    copy->time = time_in_ns(merge, view->next_time);
    batch->record_bytes += bytes;
    view->tail += bytes;
}

static void sift_down(struct ring_view **heap, size_t count, size_t at)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1]->next_time < heap[child]->next_time;
        if (heap[at]->next_time <= heap[child]->next_time)
            return;
        struct ring_view *parent = heap[at];
        heap[at] = heap[child];
        heap[child] = parent;
    }
}

/* On the first lap, makes the pages that the program is about to write, so that it need not. */
static void prepare_pages(struct ring_view *view)
{
    uint64_t end =
        MIN(ring_round_up(view->head + MIN(view->head, 256 << 10), RING_ALIGNMENT), view->size);

    if (view->head < RING_ALIGNMENT / 4 || end <= view->prepared)
        return;
    madvise((void *)(view->data + view->prepared), end - view->prepared, MADV_POPULATE_READ);
    view->prepared = end;
}

/* Returns the bytes that wait in the ring. */
static uint64_t look_at_ring(struct ring_reader *reader, unsigned thread, struct ring_batch *batch)
{
    struct ring_view *view = &g_array_index(reader->views, struct ring_view, thread);
    uint64_t lost = view->cursor->lost, head = view->cursor->head;

    batch->lost_events += (uint32_t)(lost - view->lost);
    view->lost = lost;
    view->earlier_head = view->head;
    if (head - view->tail > view->size || head % sizeof(uint64_t)) {
        batch->damaged = true;
        view->cursor->tail = view->tail = head -= head % sizeof(uint64_t);
    }
    if (head != view->tail && !view->data) {
        void *data =
            mmap(NULL, ring_span(&reader->geometry, thread), PROT_READ, MAP_SHARED, reader->fd,
                 (off_t)ring_data_offset(&reader->geometry, reader->slot, thread));
        if (data == MAP_FAILED)
            g_error("failed to allocate room for a ring");
        view->data = data;
    }
    view->head = head;
    if (view->data)
        prepare_pages(view);
    return head - view->tail;
}

static void merge_rings(struct merge *merge)
{
    struct ring_reader *reader = merge->reader;
    struct ring_view **heap = g_new(struct ring_view *, reader->views->len + 1);
    size_t count = 0, bytes = 0;

    for (unsigned thread = 0; thread < reader->views->len; thread++) {
        bytes += look_at_ring(reader, thread, merge->batch);
        heap[count] = &g_array_index(reader->views, struct ring_view, thread);
        count += peek(merge, heap[count]);
    }
    merge->batch->records = g_malloc(bytes);
    for (size_t i = count / 2; i-- > 0;)
        sift_down(heap, count, i);

    while (count > 0) {
        struct ring_view *view = heap[0];
        take_record(merge, view);
        if (!peek(merge, view)) {
            view->cursor->tail = view->tail;
            heap[0] = heap[--count];
        }
        sift_down(heap, count, 0);
    }
    g_free((void *)heap);
}

static void read_definitions(struct ring_reader *reader, struct ring_batch *batch)
{
    uint64_t end = reader->header->definitions_end;

    batch->definitions_full = !reader->definitions_full && reader->header->definitions_full;
    reader->definitions_full |= batch->definitions_full;
    if (end < reader->definitions_read || end > reader->geometry.definition_bytes || end % 8) {
        batch->damaged = true;
    } else if (end > reader->definitions_read) {
        batch->definition_bytes = end - reader->definitions_read;
        batch->definitions = g_malloc0(batch->definition_bytes);
        off_t offset =
            (off_t)(ring_definitions_offset(&reader->geometry) + reader->definitions_read);
        batch->damaged |= pread(reader->fd, batch->definitions, batch->definition_bytes, offset) !=
                          (ssize_t)batch->definition_bytes;
        reader->definitions_read = end;
    }
}

/* The number comes from the program, and could as well be that of a pipe or a device, or become
 * one at any moment. */
static int open_snapshot(pid_t pid, int number)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", pid, number);
    int held = open(path, O_PATH | O_CLOEXEC);
    if (held < 0)
        return -ESRCH;
    g_autofree char *same = g_strdup_printf("/proc/self/fd/%d", held);
    int fd = -ESRCH;
    if (g_file_test(same, G_FILE_TEST_IS_REGULAR) && (fd = open(same, O_RDONLY | O_CLOEXEC)) < 0)
        fd = -errno;
    close(held);
    return fd;
}

static void take_snapshot(struct ring_reader *reader, struct ring_batch *batch)
{
    struct ring_slot *slot = &reader->header->slots[reader->slot];
    uint32_t offered = slot->snapshots_offered;

    if (offered == reader->snapshots_taken)
        return;
    int number = *(volatile int32_t *)&slot->snapshot_fd;
    batch->has_snapshot = true;
    batch->snapshot_fd =
        number < 0 ? MAX(number, -4095) : open_snapshot(reader->identity.pid, number);
    slot->snapshots_taken = reader->snapshots_taken = offered;
}

struct ring_batch *ring_reader_drain(struct ring_reader *reader)
{
    struct ring_slot *slot = &reader->header->slots[reader->slot];
    struct ring_batch batch = { .reader = reader,
                                .ended = !ring_is_locked(reader->fd, RING_PROGRAM_LOCK) };

    slot->pulse++;
    /* First, so that every stack that the snapshot names is among the definitions below. */
    take_snapshot(reader, &batch);

    struct merge merge = { .reader = reader, .batch = &batch, .now = clock_pair_now() };
    merge.cutoff = batch.ended ? UINT64_MAX : reader->ticks ? merge.now.ticks : merge.now.ns;
    merge.tick_length = (uint64_t)(((unsigned __int128)(merge.now.ns - reader->clock.ns) << 32) /
                                   MAX(merge.now.ticks - reader->clock.ticks, 1));
    reader->last_ns = reader->last_ns ? reader->last_ns : reader->clock.ns;
    reader->clock = merge.now;
    batch.time_ns = merge.now.ns;
    ring_reader_find_rings(reader);
    merge_rings(&merge);
    read_definitions(reader, &batch);

    uint64_t lost = slot->lost_without_ring;
    batch.lost_events += (uint32_t)(lost - reader->lost_without_ring);
    reader->lost_without_ring = lost;

    if (batch.record_bytes || batch.definition_bytes || batch.lost_events || batch.damaged ||
        batch.definitions_full || batch.has_snapshot || batch.ended)
        return g_memdup2(&batch, sizeof batch);
    g_free(batch.records);
    return NULL;
}

void ring_batch_free(struct ring_batch *batch)
{
    if (batch->has_snapshot && batch->snapshot_fd >= 0)
        close(batch->snapshot_fd);
    g_free(batch->definitions);
    g_free(batch->records);
    g_free(batch);
}
