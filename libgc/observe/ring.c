/* Writes events. A thread borrows a seat, which has one ring for each reader, and gives it back
 * when it exits; the next thread carries on in the same rings. Nothing here takes a lock. */
#include "libgc/observe/ring.h"

#include <errno.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "libgc/observe/trace.h"

enum { EVENT_ID_LIMIT = 64, PULSE_PATIENCE_NS = 2000000000 };

struct ring_writer {
    char *data;
    struct ring_cursor *cursor;
    uint64_t head;
    uint64_t limit; /* the head may reach this without another look at the tail */
    uint64_t mask;
};

struct seat {
    _Alignas(64) _Atomic bool taken;
    uint32_t thread;
    unsigned rundown_readers;
    struct ring_writer writers[RING_READERS];
};

static struct seat seats[RING_MAX_THREADS];
static _Atomic uint32_t seats_used;
static __thread struct seat *own_seat;
static pthread_key_t seat_key;

static _Atomic uint8_t readers_of_event[EVENT_ID_LIMIT];
static _Atomic uint32_t reader_flags[RING_READERS];

static void leave_seat(void *seat)
{
    own_seat = NULL;
    ((struct seat *)seat)->taken = false;
}

void trace_at_thread_exit(void)
{
    if (!own_seat)
        return;
    pthread_setspecific(seat_key, NULL);
    leave_seat(own_seat);
}

/* An early key needs no malloc in pthread_setspecific, which a pause could not call. */
__attribute__((constructor(101))) static void make_seat_key(void)
{
    pthread_key_create(&seat_key, leave_seat);
}

static void raise_to(_Atomic uint32_t *value, uint32_t least)
{
    uint32_t seen = *value;
    while (seen < least && !atomic_compare_exchange_weak(value, &seen, least))
        continue;
}

static struct seat *take_seat(void)
{
    for (uint32_t i = 0; i < ring_file.geometry.threads; i++) {
        if (seats[i].taken || atomic_exchange(&seats[i].taken, true))
            continue;
        raise_to(&seats_used, i + 1);
        raise_to(&ring_file.header->threads_used, i + 1);
        seats[i].thread = (uint32_t)gettid();
        pthread_setspecific(seat_key, &seats[i]);
        return own_seat = &seats[i];
    }
    return NULL;
}

static bool open_writer(struct seat *seat, unsigned reader)
{
    const struct ring_geometry *geometry = &ring_file.geometry;
    unsigned index = (unsigned)(seat - seats);
    char *base = (char *)ring_file.header;
    char *data = base + ring_data_offset(geometry, reader, index);

    if (mprotect(data, ring_span(geometry, index), PROT_READ | PROT_WRITE) != 0)
        return false;
    seat->writers[reader] = (struct ring_writer){
        .data = data,
        .cursor = (struct ring_cursor *)(base + ring_cursor_offset(geometry, reader, index)),
        .mask = ring_size(geometry, index) - 1,
    };
    return true;
}

static bool has_pulse(unsigned reader)
{
    static _Atomic uint64_t pulses[RING_READERS], changed_ns[RING_READERS];
    uint64_t pulse = ring_file.header->slots[reader].pulse + 1ull, now = ring_monotonic_ns();

    if (atomic_exchange(&pulses[reader], pulse) != pulse)
        changed_ns[reader] = now;
    return now < changed_ns[reader] + PULSE_PATIENCE_NS;
}

bool ring_reader_is_alive(unsigned reader)
{
    return ring_file_is_open() ? ring_is_locked(ring_file.fd, reader) : has_pulse(reader);
}

/* Returns false, having counted the loss, if the record cannot be written. */
static bool make_room(struct seat *seat, unsigned reader, size_t bytes)
{
    if (!seat || (!seat->writers[reader].data && !open_writer(seat, reader))) {
        ring_file.header->slots[reader].lost_without_ring++;
        return false;
    }
    struct ring_writer *writer = &seat->writers[reader];
    for (;;) {
        writer->limit = writer->cursor->tail + writer->mask + 1;
        if (writer->head + bytes <= writer->limit)
            return true;
        if (!(reader_flags[reader] & RING_WAIT))
            break;
        DEFER_CANCELLATION();
        if (ring_reader_is_alive(reader))
            poll(NULL, 0, 1);
        else
            reader_flags[reader] &= ~(uint32_t)RING_WAIT;
    }
    writer->cursor->lost++;
    return false;
}

static inline void write_record(struct seat *seat, unsigned reader, uint32_t id,
                                const uint64_t *fields, size_t field_count)
{
    struct ring_writer *writer = &seat->writers[reader];
    struct ring_record *record =
        (struct ring_record *)(writer->data + (writer->head & writer->mask));
    bool ticks = atomic_load_explicit(&reader_flags[reader], memory_order_relaxed) & RING_TICKS;

    cpu_prefetch_for_write((char *)record + 1024); /* the reader had that line last */
    record->time = ticks ? ring_ticks() : ring_monotonic_ns();
    record->thread = seat->thread;
    record->id = (uint16_t)id;
    record->field_count = (uint16_t)field_count;
    /* Word by word, as the caller stored them: wider loads would wait for those stores. */
    for (size_t i = 0; i < field_count; i++)
        record->fields[i] = ((const volatile uint64_t *)fields)[i];
    writer->head += sizeof *record + field_count * sizeof *fields;
    atomic_store_explicit(&writer->cursor->head, writer->head, memory_order_release);
}

__attribute__((noinline)) static void emit_to_each(unsigned readers, uint32_t id,
                                                   const void *fields, size_t bytes)
{
    int saved_errno = errno;
    struct seat *seat = own_seat || !readers ? own_seat : take_seat();
    size_t record_bytes = sizeof(struct ring_record) + bytes;

    if (seat && seat->rundown_readers && (id == EVENT_RuntimeInfo || id == EVENT_Segment))
        readers &= seat->rundown_readers;
    for (unsigned reader = 0; reader < RING_READERS; reader++) {
        if (readers >> reader & 1 && make_room(seat, reader, record_bytes))
            write_record(seat, reader, id, fields, bytes / sizeof(uint64_t));
    }
    errno = saved_errno;
}

void trace_emit(uint32_t id, const void *fields, size_t bytes)
{
    unsigned readers = atomic_load_explicit(&readers_of_event[id], memory_order_acquire);
    struct seat *seat = own_seat;

    if (readers == 1 && seat && !seat->rundown_readers &&
        seat->writers[0].head + sizeof(struct ring_record) + bytes <= seat->writers[0].limit)
        write_record(seat, 0, id, fields, bytes / sizeof(uint64_t));
    else
        emit_to_each(readers, id, fields, bytes);
}

void ring_direct_rundown(unsigned readers)
{
    struct seat *seat = own_seat || !readers ? own_seat : take_seat();
    if (seat)
        seat->rundown_readers = readers;
}

static void route_event(unsigned id, unsigned reader, bool wanted)
{
    if (wanted)
        readers_of_event[id] |= (uint8_t)(1 << reader);
    else
        readers_of_event[id] &= (uint8_t) ~(1 << reader);
}

void ring_route(unsigned reader, const struct ring_settings *settings)
{
    reader_flags[reader] = settings ? settings->flags : reader_flags[reader] & RING_TICKS;
#define ROUTE(name, id, version, keyword, level, ...)                                             \
    _Static_assert((id) < EVENT_ID_LIMIT && sizeof(struct event_##name) <= RING_MAX_FIELDS * 8ul, \
                   #name " does not fit the ring");                                               \
    route_event(id, reader, settings && settings->keywords[(level)-LEVEL_INFO] & (keyword));
    EVENTS(ROUTE)
}

void ring_forget_writers(void)
{
    for (unsigned reader = 0; reader < RING_READERS; reader++)
        ring_route(reader, NULL);
    for (uint32_t i = 0; i < seats_used; i++)
        seats[i] = (struct seat){ 0 };
    seats_used = 0;
    own_seat = NULL;
    pthread_setspecific(seat_key, NULL);
}
