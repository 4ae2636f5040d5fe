/* The lines of unified logging that belong to no collection: how the JVM was set up, safepoints
 * and stalls. */
#include "analyzer/import/gclog/unified.h"

enum jvm_collector unified_banner(struct text message)
{
    static const char *const names[JVM_COLLECTOR_COUNT] = {
        [JVM_SERIAL] = "Serial",
        [JVM_PARALLEL] = "Parallel",
        [JVM_CMS] = "Concurrent Mark Sweep",
        [JVM_G1] = "G1",
        [JVM_Z] = "The Z Garbage Collector",
        [JVM_SHENANDOAH] = "Shenandoah",
        [JVM_EPSILON] = "Epsilon",
    };
    if (!take_words(&message, "Using ") && !take_words(&message, "Initializing "))
        return JVM_COLLECTOR_UNKNOWN;
    for (enum jvm_collector collector = 0; collector < JVM_COLLECTOR_COUNT; collector++) {
        if (names[collector] && text_is(message, names[collector]))
            return collector;
    }
    return JVM_COLLECTOR_UNKNOWN;
}

/* A JVM names its collector once, before it collects. */
static bool read_banner(struct log_reader *reader, const struct unified_line *line)
{
    enum jvm_collector collector = unified_banner(line->message);
    struct log_run *run = &reader->run;
    int64_t ns;

    if (collector == JVM_COLLECTOR_UNKNOWN)
        return false;
    if (run->heap.timeline && (run->highest_number != UNRECORDED || run->has_setup))
        run_close(reader);
    if (!unified_place(reader, line, &ns))
        return true;
    run->has_setup = text_starts(line->message, "Using ");
    if (run->heap.collector == JVM_COLLECTOR_UNKNOWN)
        jvm_heap_set_collector(&run->heap, collector);
    jvm_heap_set_region_size(&run->heap, run->region_bytes);
    if (run->clock == CLOCK_IS_UPTIME)
        timeline_observe(run->heap.timeline, 0);
    return true;
}

static bool read_setup(struct log_reader *reader, const struct unified_line *line)
{
    static const struct {
        const char *words, *fact;
    } facts[] = {
        { "Heap Max Capacity: ", FACT_HEAP_LIMIT },
        { "Max Capacity: ", FACT_HEAP_LIMIT },
        { "Heap Initial Capacity: ", FACT_INITIAL_HEAP },
        { "Initial Capacity: ", FACT_INITIAL_HEAP },
        { "Memory: ", FACT_MACHINE_BYTES },
        { "Parallel Workers: ", FACT_WORKERS },
        { "Concurrent Workers: ", FACT_CONCURRENT_WORKERS },
        { "GC Workers: ", FACT_CONCURRENT_WORKERS },
        { "GC Workers Max: ", FACT_CONCURRENT_WORKERS },
    };
    struct log_run *run = &reader->run;
    struct text text = line->message;
    const char *fact = NULL;
    int64_t value;

    if (take_words(&text, "Version: ") && !run->version) {
        run->version = g_utf8_make_valid(text.at, MIN((gssize)text_size(text), 64));
        run->version[strcspn(run->version, " -+")] = '\0';
        return true;
    }
    if (text_is(text, "Mode: Generational")) {
        jvm_heap_set_collector(&run->heap, JVM_SHENANDOAH_GENERATIONAL);
        return true;
    }
    if (take_words(&text, "CPUs: ") && take_through(&text, "total, "))
        fact = FACT_PROCESSORS;
    else if (take_words(&text, "Heap address: ") && take_through(&text, "size: ") &&
             take_scaled(&text, 1 << 20, &value))
        timeline_set_fact(run->heap.timeline, FACT_HEAP_LIMIT, value);
    for (size_t i = 0; !fact && i < G_N_ELEMENTS(facts); i++)
        fact = take_words(&text, facts[i].words) ? facts[i].fact : NULL;
    if (!fact || !(take_bytes(&text, &value) || take_count(&text, &value)))
        return false;
    timeline_set_fact(run->heap.timeline, fact, value);
    return true;
}

/* Until JDK 14 this comes before the collector's name. */
static bool read_region_size(struct log_reader *reader, const struct unified_line *line)
{
    struct log_run *run = &reader->run;
    struct text text = line->message;
    int64_t bytes, ns;

    if (!(take_words(&text, "Heap Region Size: ") || take_words(&text, "Heap region size: ")) ||
        !take_bytes(&text, &bytes))
        return false;
    if (run->highest_number != UNRECORDED)
        run_close(reader);
    if (unified_place(reader, line, &ns))
        jvm_heap_set_region_size(&run->heap, run->region_bytes = bytes);
    return true;
}

/* Safepoint "G1CollectFull", Time since last: 5 ns, Reaching safepoint: 881 ns, ... Total: 9 ns */
static void read_safepoint(struct log_reader *reader, const struct unified_line *line,
                           struct text text)
{
    struct safepoint stop = { .threads = UNRECORDED };
    struct text operation = { text.at, text_find(text, "\"") };
    int64_t end_ns;

    if (!operation.end || !take_through(&text, "Reaching safepoint: ") ||
        !take_duration(&text, &stop.suspend_ns) || !take_through(&text, "Total: ") ||
        !take_duration(&text, &stop.duration_ns)) {
        reader_count_unread(reader, reader->lines.number);
        return;
    }
    if (take_through(&text, "runnable, "))
        take_count(&text, &stop.threads);
    stop.operation = reader_name(reader, operation);
    if (unified_place(reader, line, &end_ns))
        run_add_safepoint(reader, stop, end_ns);
}

/* Allocation Stall (main) 23.930ms. A thread's name may have any brackets. */
static void read_stall(struct log_reader *reader, const struct unified_line *line, struct text text,
                       const char *kind)
{
    struct stall stall = { .thread = UNRECORDED, .kind = kind, .bytes = UNRECORDED };
    struct text name = { text.at, memrchr(text.at, ')', text_size(text)) };
    int64_t end_ns;

    text.at = name.end ? name.end : text.end;
    if (!take_words(&text, ") ") || !take_duration(&text, &stall.duration_ns)) {
        reader_count_unread(reader, reader->lines.number);
        return;
    }
    /* The collector's own threads wait for each other too, which holds up no program. */
    if (!unified_place(reader, line, &end_ns) || text_starts(name, "ZWorker"))
        return;
    stall.start_ns = MAX(end_ns - stall.duration_ns, 0);
    stall.thread_name = reader_name(reader, name);
    timeline_add_stall(reader->run.heap.timeline, &stall);
    reader->run.was_short_of_memory = true;
}

/* Shenandoah says why it starts a collection before it gives that a number. */
static void read_trigger(struct log_reader *reader, struct text text)
{
    struct text cause;

    if (text_find(text, "Handle Allocation Failure"))
        reader->run.next_reason = "Allocation Failure";
    else if (take_through(&text, "GC request ") && take_bracketed(&text, &cause))
        reader->run.next_reason = reader_name(reader, cause);
    else
        reader->run.next_reason = "Concurrent GC";
}

/* It comes inside the young collection that it is about, and may lack that one's number. */
static void note_failed_promotion(struct log_run *run)
{
    for (size_t i = 0; i < run->open_count; i++) {
        if (run->open[i].is_pausing && run->open[i].work == JVM_WORK_UNKNOWN)
            run->open[i].failure = FAILURE_PROMOTION;
    }
}

bool unified_read_notice(struct log_reader *reader, const struct unified_line *line)
{
    struct log_run *run = &reader->run;
    struct text text = line->message;
    bool is_open = run->heap.timeline, is_decorated = text_size(line->decorators) > 0;
    int64_t ns, pid;

    if (take_words(&text, "Allocation Stall (")) {
        read_stall(reader, line, text, STALL_ALLOCATION);
    } else if (take_words(&text, "Relocation Stall (")) {
        read_stall(reader, line, text, STALL_RELOCATION);
    } else if (is_open && text_is(text, "Promotion failed")) {
        note_failed_promotion(run);
    } else if (line->number != UNRECORDED) {
        return false;
    } else if (take_words(&text, "Safepoint \"")) {
        read_safepoint(reader, line, text);
    } else if (take_words(&text, "Entering safepoint region: ")) {
        run->operation = reader_name(reader, text);
    } else if (is_decorated && take_words(&text, STOPPED_TIME_WORDS)) {
        if (!read_stopped_time(reader, text, unified_time(line->decorators, &pid)))
            reader_count_unread(reader, reader->lines.number);
    } else if (text_starts(text, "Trigger: ") || text_starts(text, "Trigger (")) {
        read_trigger(reader, text);
    } else if (is_open && text_starts(text, "Out Of Memory (")) {
        if (unified_place(reader, line, &ns))
            run_add_failure(run);
    } else if (is_open && is_decorated && text_is(text, "Heap")) {
        if (unified_place(reader, line, &ns)) /* the JVM exits */
            timeline_set_fact(run->heap.timeline, "ended", 1);
    } else {
        return read_banner(reader, line) || read_region_size(reader, line) ||
               (is_open && run->highest_number == UNRECORDED && read_setup(reader, line));
    }
    return true;
}
