#include "tests/fuzz/ring_script.h"

#include <unistd.h>

#include "analyzer/import/cursor.h"
#include "analyzer/record/libgc/events.h"
#include "tests/fuzz/fake_ring.h"
#include "tests/fuzz/target.h"
#include "tracer/ring_reader.h"
#include "tracer/symbols.h"

/* The first byte of a step, and what follows it. */
enum {
    STEP_RECORD,   /* u8 thread, u8 size, bytes */
    STEP_DEFINE,   /* u8 size, bytes */
    STEP_SCRIBBLE, /* u8 thread, u8 word, u32 value: in that thread's cursor, or else the header */
    STEP_DRAIN,
    STEP_KINDS,
};

struct play {
    struct fake_ring ring;
    uint64_t defined_bytes;
    struct ring_reader *reader;
    struct timeline *timeline;
    struct libgc_names *names;
    struct libgc_events *events;
    bool sound;
};

/* A module's path could name any file. */
FUZZ_REPLACE(symbols_open);
struct symbol_module *fake_symbols_open(struct symbols *symbols G_GNUC_UNUSED,
                                        pid_t pid G_GNUC_UNUSED, const char *path G_GNUC_UNUSED,
                                        const uint8_t *id G_GNUC_UNUSED,
                                        size_t id_bytes G_GNUC_UNUSED)
{
    return NULL;
}

static void add_definition(struct play *play, struct cursor bytes)
{
    if (play->defined_bytes + cursor_left(&bytes) > fake_ring_geometry.definition_bytes)
        return;
    memcpy(play->ring.file + ring_definitions_offset(&fake_ring_geometry) + play->defined_bytes,
           bytes.data + bytes.offset, cursor_left(&bytes));
    play->ring.header->definitions_end = play->defined_bytes +=
        ring_round_up(cursor_left(&bytes), 8);
}

static void scribble(struct play *play, struct cursor *in)
{
    unsigned thread = cursor_u8(in), word = cursor_u8(in);
    uint32_t *words = thread < FAKE_RING_THREADS ? (void *)fake_ring_cursor(&play->ring, thread)
                                                 : (void *)play->ring.header;
    size_t bytes =
        thread < FAKE_RING_THREADS ? sizeof(struct ring_cursor) : sizeof(struct ring_header);
    words[word % (bytes / sizeof *words)] = cursor_le32(in);
}

/* The reader joins at the first drain, so earlier steps can spoil the header that it checks. */
static void drain(struct play *play)
{
    static const struct ring_settings settings = { .keywords = { 0xff, 0xff } };
    if (!play->reader) {
        g_autoptr(GError) error = NULL;
        play->reader = ring_reader_adopt(dup(play->ring.fd), getpid(), &settings,
                                         (struct clock_pair){ 0 }, &error);
        g_assert_true(!play->reader != !error);
        play->sound &= !error;
        if (!play->reader)
            return;
        play->names = libgc_names_new(play->timeline, NULL, getpid(), false);
        play->events = libgc_events_new(play->timeline, play->names, &settings, 0, false);
    }
    struct ring_batch *batch = ring_reader_drain(play->reader);
    if (!batch)
        return;
    play->sound &= libgc_names_read(play->names, batch->definitions, batch->definition_bytes) &&
                   !batch->damaged;
    libgc_events_read(play->events, batch->records, batch->record_bytes);
    timeline_count_lost(play->timeline, batch->lost_events);
    ring_batch_free(batch);
}

static void take_step(struct play *play, struct cursor *in)
{
    unsigned kind = cursor_u8(in) % STEP_KINDS;
    if (kind == STEP_RECORD) {
        unsigned thread = cursor_u8(in) % FAKE_RING_THREADS;
        fake_ring_add(&play->ring, thread, cursor_slice(in, cursor_u8(in)));
    } else if (kind == STEP_DEFINE) {
        add_definition(play, cursor_slice(in, cursor_u8(in)));
    } else if (kind == STEP_SCRIBBLE) {
        scribble(play, in);
    } else {
        drain(play);
    }
}

bool ring_script_play(struct store *store, const uint8_t *steps, size_t size)
{
    if (!steps)
        return false;
    struct play play = { fake_ring_open(), .timeline = timeline_new(store, 1, NULL),
                         .sound = true };
    for (struct cursor in = cursor_over(steps, size); cursor_left(&in) > 0;)
        take_step(&play, &in);
    fake_ring_end_program(&play.ring);
    drain(&play);

    if (play.reader) {
        libgc_events_close(play.events);
        libgc_names_free(play.names);
        ring_reader_close(play.reader);
    }
    GError *error = NULL;
    timeline_close(play.timeline, &error);
    g_assert_no_error(error);
    fake_ring_close(&play.ring);
    return play.sound;
}

static void put_definition(GByteArray *steps, struct definition head, const void *rest, size_t size)
{
    head.bytes = sizeof head + size;
    g_byte_array_append(steps, (uint8_t[]){ STEP_DEFINE, head.bytes }, 2);
    g_byte_array_append(steps, (const uint8_t *)&head, sizeof head);
    g_byte_array_append(steps, rest, size);
}
#define DEFINE(what, small_value, large_value, texts)                                            \
    put_definition(steps, (struct definition){ DEFINITION_##what, 0, small_value, large_value }, \
                   texts, sizeof(texts))

static void put_definitions(GByteArray *steps)
{
    struct {
        struct definition_module extent;
        char path[8];
    } module = { { .start = 0x1000, .end = 0x2000 }, "program" };
    put_definition(steps, (struct definition){ .kind = DEFINITION_MODULE }, &module, sizeof module);
    DEFINE(NAME, 0, 0, "request");
    DEFINE(FRAME, 12, 0, "main\0main.lisp");
    DEFINE(TYPE, 1, 2, "Owner\0items");
    DEFINE(STACK, 0, STACK_TRUNCATED, "");
    DEFINE(STACK, 1, STACK_RUNTIME_FRAME + 1, "");
    DEFINE(STACK, 2, 0x1234, "");
}

static void put_event(GByteArray *steps, unsigned id, const void *fields, size_t size)
{
    struct ring_record head = { steps->len * UINT64_C(1000), 100, id, size / sizeof(uint64_t) };
    unsigned thread = id == EVENT_Allocation ? FAKE_RING_THREADS - 1 : 0;
    g_byte_array_append(steps, (uint8_t[]){ STEP_RECORD, thread, sizeof head + size }, 3);
    g_byte_array_append(steps, (const uint8_t *)&head, sizeof head);
    g_byte_array_append(steps, fields, size);
}
#define SEND(name, ...)                                                   \
    put_event(steps, EVENT_##name, &(struct event_##name){ __VA_ARGS__ }, \
              sizeof(struct event_##name))

static void put_collection(GByteArray *steps, uint64_t number, uint64_t generation)
{
    SEND(Allocation, 1, 32, 3, SPACE_SMALL, 4096, number);
    SEND(SuspendBegin, SUSPEND_GC);
    SEND(SuspendEnd, 2, 101);
    SEND(GCStart, number, generation, REASON_INDUCED, KIND_BLOCKING, 3);
    SEND(GCPhase, number, PHASE_CARDS, 1500, 64);
    SEND(GenerationStats, number, generation, 4096, 1024, 1024, 512, 8192);
    SEND(HeapStats, number, 3 << 20, number << 20, 1, 1, 30, 20, 1, 64);
    SEND(SamplePromoted, number, GEN1, number);
    SEND(SampleDied, number - 1, GEN1, number);
    SEND(CardBlame, number, 1, 0, 20);
    SEND(PinBlame, number, 1, 3, 3, 96, 5000, 2);
    SEND(FinalizerQueued, number, 1, 4, 128);
    SEND(HandleStats, number, 1, 2, 3, 4, 5, 6);
    SEND(FreeGaps, number, SPACE_LARGE, 6, 6144, 1024, 2048);
    SEND(GCEnd, number, generation, 1, 1024);
    SEND(RestartEnd, SUSPEND_GC);
}

GByteArray *ring_script_write(void)
{
    GByteArray *steps = g_byte_array_new();
    put_definitions(steps);
    SEND(RuntimeInfo, 1, 1, 2, 2, 64 << 20, 85000, 1000);
    SEND(Segment, SEGMENT_COMMIT, SPACE_SMALL, 0x1000, 3 << 20);
    SEND(ThreadAttach, 2);
    SEND(Marker, 1);
    SEND(SpanBegin, 1);
    put_collection(steps, 1, GEN0);
    SEND(SpanEnd, 1);
    g_byte_array_append(steps, (uint8_t[]){ STEP_DRAIN, STEP_SCRIBBLE, 1, 2, 0, 0, 0, 0 }, 8);

    SEND(SuspendBegin, SUSPEND_GC);
    SEND(GCStart, 2, GEN2, REASON_ALLOC_LARGE, KIND_BACKGROUND, 0);
    SEND(RestartEnd, SUSPEND_GC);
    SEND(SuspendBegin, SUSPEND_BACKGROUND_END);
    SEND(WorldStopped, 7000);
    SEND(HeapSizes, 2, 4096, 1024, 512, 512, 3 << 20, 8192);
    SEND(GCEnd, 2, GEN2, 0, 0);
    SEND(RestartEnd, SUSPEND_BACKGROUND_END);
    SEND(HeapGrowth, 3, 1 << 20, 2 << 20, 4096);
    SEND(MissingFunction, 1);
    put_collection(steps, 3, GEN2);
    SEND(FinalizerRun, 1, 250000);
    SEND(FinalizerSuppressed, 1);
    SEND(FinalizerReregistered, 1);
    SEND(NoGCRegion, NO_GC_BEGIN, 4096);
    SEND(MemoryPressure, 7 << 20, 0, 7 << 20);
    SEND(MemoryLoad, 3, 4);
    SEND(OutOfMemory, 1, 9 << 20, 2 << 20, 3);
    SEND(ThreadDetach, 1, 64);
    SEND(RuntimeExit, 5 << 20, 3 << 20);
    return steps;
}
