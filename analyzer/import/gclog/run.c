/* One run of a JVM in a log: its process, its clock and its end. */
#include "analyzer/import/gclog/reader.h"

/* More than this are the lines of several JVMs that write to one place at once. */
#define MOST_RUNS 1000

/* Threads stamp their lines before they wait to write them, so times may go back a little. */
#define MOST_DISORDER_NS (10 * NS_PER_SECOND)
#define LEAST_RESTART_NS (50 * NS_PER_MS)

struct log_run run_new(void)
{
    return (struct log_run){ .first_number = UNRECORDED,
                             .highest_number = UNRECORDED,
                             .pause = pause_unrecorded(),
                             .safepoint_ns = UNRECORDED,
                             .reclaimed_bytes = UNRECORDED };
}

static void open_run(struct log_reader *reader)
{
    struct import *import = reader->import;
    struct log_run *run = &reader->run;

    *run = run_new();
    run->process = reader->runs == 0 ? import->process : 0;
    if (++reader->runs > MOST_RUNS && !reader->error)
        FAIL(&reader->error,
             "its times start over more than %d times, as when several JVMs write to one log; "
             "give each a log of its own, as with -Xlog:gc*:file=gc-%%p.log",
             MOST_RUNS);
    struct timeline *timeline =
        !reader->error && catalog_put_process(import->store, &(struct process_info){ 0 },
                                              &run->process, &reader->error)
            ? timeline_new(import->store, run->process, &reader->error)
            : NULL;
    if (!timeline)
        return;
    timeline_queue_rows(timeline);
    if (import->may_keep_only_packs)
        timeline_keep_only_packs(timeline);
    run->heap = jvm_heap_new(timeline);
}

static bool has_restarted(const struct log_run *run, struct log_time time)
{
    int64_t back_ns = run->latest_ns - (time.uptime_ns - run->origin_ns);

    return run->clock == CLOCK_IS_UPTIME && time.uptime_ns != UNRECORDED &&
           (back_ns > MOST_DISORDER_NS || back_ns > MAX(run->latest_ns / 2, LEAST_RESTART_NS));
}

static void choose_clock(struct log_run *run, struct log_time time)
{
    if (time.uptime_ns != UNRECORDED) {
        run->clock = CLOCK_IS_UPTIME;
        run->origin_ns = time.may_be_monotonic ? time.uptime_ns : 0;
    } else if (time.unix_ns != UNRECORDED) {
        run->clock = CLOCK_IS_DATE;
        run->origin_ns = run->start_unix_ns = time.unix_ns;
    }
}

int64_t run_place(struct log_reader *reader, struct log_time time)
{
    struct log_run *run = &reader->run;

    if (run->heap.timeline && has_restarted(run, time))
        run_close(reader);
    if (!run->heap.timeline)
        open_run(reader);
    if (!run->heap.timeline)
        return UNRECORDED;

    bool needs_date = run->clock != CLOCK_IS_UPTIME || !run->start_unix_ns;
    if (needs_date && time.unix_ns == UNRECORDED && reader->line.stamp)
        log_read_time(reader->line.stamp, reader->lines.end, &time.unix_ns);
    if (run->clock == CLOCK_IS_UNKNOWN)
        choose_clock(run, time);

    int64_t ns = run->latest_ns;
    if (run->clock == CLOCK_IS_UPTIME && time.uptime_ns != UNRECORDED) {
        ns = MAX(time.uptime_ns - run->origin_ns, 0);
        if (!run->start_unix_ns && time.unix_ns > ns)
            run->start_unix_ns = time.unix_ns - ns;
    } else if (run->clock == CLOCK_IS_DATE && time.unix_ns != UNRECORDED) {
        ns = CLAMP(time.unix_ns - run->origin_ns, run->latest_ns, GREATEST_IN_LOG);
    }
    run->latest_ns = MAX(run->latest_ns, ns);
    timeline_observe(run->heap.timeline, ns);
    return ns;
}

void run_add_safepoint(struct log_reader *reader, struct safepoint safepoint, int64_t end_ns)
{
    struct log_run *run = &reader->run;

    if (!run->heap.timeline)
        return;
    if (run->safepoint_ns == UNRECORDED)
        timeline_declare(run->heap.timeline, CAPABILITY_SAFEPOINTS);
    /* Lines are stamped to the millisecond, and several safepoints may fit in one. */
    safepoint.start_ns = run->safepoint_ns =
        MAX(end_ns - safepoint.duration_ns, run->safepoint_ns + 1);
    timeline_add_safepoint(run->heap.timeline, &safepoint);
}

void run_add_failure(struct log_run *run)
{
    timeline_add_failed_allocation(run->heap.timeline,
                                   &(struct failed_allocation){ .time_ns = run->latest_ns,
                                                                .bytes = UNRECORDED,
                                                                .committed_bytes = UNRECORDED });
    run->was_short_of_memory = false;
}

static bool warn_of_omissions(struct log_reader *reader, GError **error)
{
    const struct log_run *run = &reader->run;
    struct store *store = reader->import->store;

    if (run->collections == 0)
        return true;
    return (run->clock != CLOCK_IS_UNKNOWN ||
            catalog_warn(store, run->process, true, error,
                         "the log has no times, so rates and shares of time are unknown; add "
                         "uptime to -Xlog's decorators, or on JDK 8 use -XX:+PrintGCTimeStamps")) &&
           (run->pauses > 0 || !jvm_collector_is_z(run->heap.collector) ||
            catalog_warn(store, run->process, true, error,
                         "the log has no pauses, because ZGC tells of them only with -Xlog:gc*"));
}

void run_close(struct log_reader *reader)
{
    struct log_run *run = &reader->run;
    struct timeline *timeline = run->heap.timeline;
    if (!timeline || run->is_live)
        return;

    run_store_pause(run);
    run_store_collections(reader, false);
    reader->knows_collections |= run->collections > 0 || run->has_setup;
    if (run->clock == CLOCK_IS_UNKNOWN)
        timeline_set_fact(timeline, FACT_UNTIMED, true);
    if (jvm_collector_is_z(run->heap.collector)) {
        timeline_declare(timeline, CAPABILITY_STALLS);
        if (run->pauses == 0 && run->collections > 0)
            timeline_set_fact(timeline, FACT_PAUSES_UNTOLD, true);
    }

    struct process_info info = { .pid = run->pid,
                                 .runtime = "java",
                                 .runtime_version = run->version,
                                 .start_unix_ns = run->start_unix_ns };
    GError **error = reader->error ? NULL : &reader->error;
    if (timeline_close(timeline, error) &&
        catalog_put_process(reader->import->store, &info, &run->process, error))
        warn_of_omissions(reader, error);
    run->heap.timeline = NULL;
    g_clear_pointer(&run->version, g_free);
}
