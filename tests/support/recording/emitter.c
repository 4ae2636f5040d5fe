/* Stands in for the collector, so that tests know exactly which events there were.
 *
 *     emitter script | boehm | flood COUNT | relay COUNT | scribble SEED
 */
#include <gcscope/gc.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "libgc/observe/ring.h"
#include "libgc/observe/trace.h"

enum { WIDGET = 5, RELAY_THREADS = 4 };

static _Atomic long baton;
static long relay_length;

static void session_changed(bool joined)
{
    if (!joined)
        return;
    TRACE(RuntimeInfo, .server = 1, .workers = 2, .heap_limit = 64 << 20, .allocated_bytes = 1000);
    TRACE(Segment, .action = SEGMENT_COMMIT, .address = 0x10000, .bytes = 3 << 20);
}

static void wait_ms(int ms)
{
    usleep(ms * 1000);
}

static void young_collection(uint64_t number, uint64_t generation, uint64_t kind, uint32_t stack)
{
    TRACE(GCStart, number, generation, stack ? REASON_INDUCED : REASON_ALLOC_SMALL, kind, stack);
    wait_ms(2);
    TRACE(GCPhase, number, PHASE_CARDS, 1500000, 64);
    TRACE(GenerationStats, number, GEN0, 4096, 0, 1024, 0, 8192);
    TRACE(GenerationStats, number, GEN1, 0, 1024, 0, 0, 0);
    TRACE(HeapStats, number, 3 << 20, number * 4096, 1, 0, 30, 20, 1, 0);
    TRACE(GCEnd, number, generation, 0, 1024);
}

static void begin_pause(uint64_t reason)
{
    TRACE(SuspendBegin, reason);
    TRACE(SuspendEnd, .threads = 2, .last_thread = 77);
}

/* A gen1 collection and a background one share a pause, and a young one runs beside the latter. */
static void collections(uint32_t stack)
{
    begin_pause(SUSPEND_GC);
    young_collection(1, 1, KIND_BLOCKING, stack);
    TRACE(GCStart, 2, 2, REASON_ALLOC_LARGE, KIND_BACKGROUND, 0);
    TRACE(SamplePromoted, .sample = 2, .generation = GEN1, .number = 1);
    TRACE(SampleDied, .sample = 1, .generation = GEN0, .number = 1);
    TRACE(CardBlame, .number = 1, .type = WIDGET, .field = 1, .slots = 20);
    TRACE(PinBlame, 1, WIDGET, stack, 3, 96, 5000, 2);
    TRACE(RestartEnd, SUSPEND_GC);
    wait_ms(5);

    begin_pause(SUSPEND_GC);
    young_collection(3, 0, KIND_FOREGROUND, 0);
    TRACE(RestartEnd, SUSPEND_GC);

    begin_pause(SUSPEND_BACKGROUND_END);
    wait_ms(1);
    TRACE(FinalizerQueued, .number = 2, .type = WIDGET, .count = 4, .bytes = 128);
    TRACE(HandleStats, 2, 11, 12, 13, 14, 15, 16);
    TRACE(FreeGaps, 2, SPACE_LARGE, 6, 6 << 10, 1024, 2048);
    TRACE(GCEnd, .number = 2, .generation = 2);
    TRACE(RestartEnd, SUSPEND_BACKGROUND_END);

    begin_pause(SUSPEND_SNAPSHOT);
    wait_ms(30);
    TRACE(RestartEnd, SUSPEND_SNAPSHOT);
}

/* Every event of the schema, but for those of Boehm's observer. */
__attribute__((noinline)) static void script(void)
{
    uint32_t stack = trace_stack(__builtin_return_address(0));

    TRACE(ThreadAttach, .threads = 2);
    gcs_marker("start");
    for (uint64_t sample = 1; sample <= 2; sample++)
        TRACE(Allocation, WIDGET, 32, stack, SPACE_SMALL, DEFAULT_SAMPLE_INTERVAL_BYTES, sample);
    gcs_span_begin("outer");
    collections(stack);
    gcs_span_begin("inner");
    gcs_span_end();
    gcs_span_end();
    TRACE(FinalizerRun, WIDGET, 250000);
    TRACE(FinalizerSuppressed, WIDGET);
    TRACE(FinalizerReregistered, WIDGET);
    TRACE(Segment, .action = SEGMENT_DECOMMIT, .address = 0x10000, .bytes = 1 << 20);
    TRACE(NoGCRegion, NO_GC_BEGIN, 4096);
    TRACE(MemoryPressure, .added_bytes = 7 << 20, .total_bytes = 7 << 20);
    TRACE(MemoryLoad, .used_bytes = 3, .limit_bytes = 4);
    TRACE(OutOfMemory, WIDGET, 9 << 20, 2 << 20, stack);
    TRACE(ThreadDetach, .threads = 1, .allocated_bytes = 64);
    TRACE(RuntimeExit, .allocated_bytes = 1000 + (5 << 20));
}

static void boehm_script(void)
{
    TRACE(SuspendBegin, SUSPEND_GC);
    TRACE(GCStart, .number = 1, .generation = GEN2);
    TRACE(WorldStopped, .duration_ns = 7000);
    TRACE(HeapSizes, .number = 1, .size_before = 4096, .size_after = 1024);
    TRACE(GCEnd, .number = 1, .generation = GEN2);
    TRACE(RestartEnd, SUSPEND_GC);
    TRACE(HeapGrowth, .bytes = 1 << 20, .grown_bytes = 2 << 20);
    TRACE(MissingFunction, .name = 0);
}

/* The recorder is stopped meanwhile, and for a moment longer than the events take. */
static void flood(long count)
{
    pid_t recorder = getppid();

    kill(recorder, SIGSTOP);
    if (fork() == 0) {
        wait_ms(300);
        kill(recorder, SIGCONT);
        _exit(0);
    }
    for (long i = 0; i < count; i++)
        TRACE(Allocation, .type = WIDGET, .bytes = 32);
}

static void *run_relay(void *turn)
{
    for (long next = (long)turn; next < relay_length; next += RELAY_THREADS) {
        while (baton != next)
            sched_yield();
        sched_yield(); /* or the processor could read its counter before the baton */
        TRACE(MemoryLoad, .used_bytes = (uint64_t)next);
        baton++;
    }
    return NULL;
}

static void relay(long count)
{
    pthread_t threads[RELAY_THREADS];

    relay_length = count;
    for (long i = 0; i < RELAY_THREADS; i++)
        pthread_create(&threads[i], NULL, run_relay, (void *)i);
    for (long i = 0; i < RELAY_THREADS; i++)
        pthread_join(threads[i], NULL);
}

/* A stray pointer's writes, over what the recorder has yet to read. */
static void scribble(unsigned seed)
{
    const struct ring_geometry *geometry = &ring_file.geometry;
    const struct {
        uint64_t offset, bytes;
    } targets[] = {
        { ring_data_offset(geometry, 0, 0), 16 << 10 },
        { ring_definitions_offset(geometry), 512 },
        { ring_cursor_offset(geometry, 0, 0), 16 },
        { offsetof(struct ring_header, threads_used), 16 },
    };
    pid_t recorder = getppid();

    wait_ms(10);
    kill(recorder, SIGSTOP);
    trace_stack(__builtin_return_address(0));
    for (int i = 0; i < 400; i++) {
        uint64_t fields[10];
        for (int f = 0; f < 10; f++)
            fields[f] =
                rand_r(&seed) % 4 ? (uint64_t)rand_r(&seed) % 8 : (uint64_t)rand_r(&seed) << 33;
        trace_emit(1 + (unsigned)rand_r(&seed) % 31, fields, sizeof fields);
    }
    for (int i = 0; i < 6; i++) {
        size_t target = (size_t)rand_r(&seed) % (i < 5 ? 2 : 4);
        char *start = (char *)ring_file.header + targets[target].offset;
        start[(uint64_t)rand_r(&seed) % targets[target].bytes] = (char)rand_r(&seed);
    }
    kill(recorder, SIGCONT);
    _exit(0);
}

int main(int argc, char **argv)
{
    static const struct trace_host host = { .session_changed = session_changed };
    const char *scenario = argc > 1 ? argv[1] : "";
    long number = argc > 2 ? atol(argv[2]) : 0;

    trace_define_type(WIDGET, "Widget", GCS_KIND_PLAIN, 0, (const char *[]){ "left", "right" }, 2);
    trace_start(&host);
    if (strcmp(scenario, "script") == 0)
        script();
    else if (strcmp(scenario, "boehm") == 0)
        boehm_script();
    else if (strcmp(scenario, "flood") == 0)
        flood(number);
    else if (strcmp(scenario, "relay") == 0)
        relay(number);
    else if (strcmp(scenario, "scribble") == 0)
        scribble((unsigned)number);
    else
        return 2;
    return 0;
}
