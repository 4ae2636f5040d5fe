/* The conversion of a ring's ticks to nanoseconds. The input is the clocks at the start, and steps
 * of a byte and a number: either clock jumps, a thread stamps an event, or the reader drains. */
#include <unistd.h>

#include "tests/fuzz/fake_ring.h"
#include "tests/fuzz/target.h"
#include "tracer/ring_reader.h"

enum { ADD_TICKS, ADD_NS, STAMP_NOW, STAMP_ANY, DRAIN, STEP_KINDS };
enum { MOST_STEPS = 64 };
#define MOST_STEP_NS (UINT64_C(1) << 54)

/* The monotonic clock never goes back. The counter may, as when a machine wakes. */
static const struct clock_pair *clocks;

FUZZ_REPLACE(clock_pair_now);
struct clock_pair fake_clock_pair_now(void)
{
    return clocks ? *clocks : real_clock_pair_now();
}

struct play {
    struct fake_ring ring;
    struct ring_reader *reader;
    struct clock_pair now, drained;
    uint64_t latest_ns;
    unsigned undelivered;
};

static void stamp(struct play *play, unsigned thread, uint64_t ticks)
{
    const struct ring_record head = { .time = ticks, .field_count = 1 };
    fake_ring_add(&play->ring, thread, cursor_over(&head, sizeof head));
    fake_ring_add(&play->ring, thread, cursor_over(&ticks, sizeof ticks));
    play->undelivered++;
}

/* Between two drains, time lies on the straight line through both, but never goes back. A tick's
 * length is rounded to 2^-32 ns, and one of seconds is that of a counter that has stopped. */
static void check_time(const struct play *play, uint64_t ticks, uint64_t ns)
{
    struct clock_pair from = play->drained, to = play->now;

    g_assert_true(ns >= play->latest_ns && ns <= to.ns);
    if (ticks <= from.ticks || ticks > to.ticks)
        return;
    long double tick_ns = (long double)(to.ns - from.ns) / (to.ticks - from.ticks);
    long double wanted = MAX(from.ns + (ticks - from.ticks) * tick_ns, play->latest_ns);
    if (tick_ns < 1e9)
        g_assert_true(ABS(ns - wanted) <= 2 + (to.ticks - ticks) * 0x1p-32L);
}

static void drain(struct play *play)
{
    struct ring_batch *batch = ring_reader_drain(play->reader);

    for (size_t at = 0; batch && at < batch->record_bytes; play->undelivered--) {
        const struct ring_record *record = (const void *)(batch->records + at);
        check_time(play, record->fields[0], record->time);
        play->latest_ns = record->time;
        at += sizeof *record + sizeof *record->fields;
    }
    g_assert_true(!batch || (!batch->damaged && batch->time_ns == play->now.ns));
    g_clear_pointer(&batch, ring_batch_free);
    play->drained = play->now;
}

static void take_step(struct play *play, unsigned step, uint64_t number)
{
    unsigned kind = step % STEP_KINDS, thread = step / STEP_KINDS % FAKE_RING_THREADS;

    if (kind == ADD_TICKS)
        play->now.ticks += number;
    else if (kind == ADD_NS)
        play->now.ns += number % MOST_STEP_NS;
    else if (kind == DRAIN)
        drain(play);
    else
        stamp(play, thread, kind == STAMP_NOW ? play->now.ticks : number);
}

static bool run(const uint8_t *data, size_t size)
{
    struct cursor in = cursor_over(data, size);
    struct play play = { fake_ring_open(), .now.ticks = cursor_varint(&in) };

    play.latest_ns = play.now.ns = cursor_varint(&in) % MOST_STEP_NS;
    play.drained = play.now;
    play.reader = ring_reader_adopt(dup(play.ring.fd), getpid(),
                                    &(struct ring_settings){ .flags = RING_TICKS }, play.now, NULL);
    clocks = &play.now;
    for (int steps = 0; steps < MOST_STEPS && cursor_left(&in) > 0; steps++) {
        unsigned step = cursor_u8(&in);
        take_step(&play, step, cursor_varint(&in));
    }
    fake_ring_end_program(&play.ring);
    drain(&play);
    clocks = NULL;

    g_assert_cmpuint(play.undelivered, ==, 0);
    ring_reader_close(play.reader);
    fake_ring_close(&play.ring);
    return !in.overrun;
}

/* Counters of 3 GHz and of 25 MHz. */
static void add_seeds(GPtrArray *seeds)
{
#define LARGE(top) 0x80, 0x80, 0x80, 0x80, (top)
#define ROUND(ticks, ns)                                                                       \
    ADD_TICKS, LARGE(ticks), STAMP_NOW, 0, ADD_TICKS, LARGE(ticks), STAMP_NOW + STEP_KINDS, 0, \
        STAMP_ANY, LARGE(127), ADD_NS, LARGE(2 * (ns)), DRAIN, 0
    static const uint8_t fast[] = { LARGE(9), LARGE(3), ROUND(3, 1), ROUND(6, 2) };
    static const uint8_t slow[] = { LARGE(1), LARGE(40), ROUND(1, 40), ROUND(1, 40) };
    fuzz_add_seed(seeds, fast, sizeof fast);
    fuzz_add_seed(seeds, slow, sizeof slow);
}

FUZZ_TARGET(ticks, .add_seeds = add_seeds, .run = run, .quick_rounds = 500)
