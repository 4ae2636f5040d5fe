/* The processes of a recording: their timelines, memory and ends. */
#include "analyzer/record/state.h"
#include "libgc/events/ring.h"
#include "tracer/process_watch.h"

enum { STATUS_PATIENCE_MS = 200 };

int64_t recorder_now_ns(const struct recorder *recorder)
{
    return (int64_t)ring_monotonic_ns() - recorder->origin_ns;
}

static bool note_memory(struct recorder *recorder, struct tracked_process *process)
{
    struct timeline *timeline = process->shown.timeline;
    struct memory_reading reading;

    if (!timeline || process->shown.exiting || !process->watch ||
        !process_watch_memory(process->watch, &reading))
        return false;
    int64_t now_ns = recorder_now_ns(recorder);
    timeline_observe(timeline, now_ns);
    timeline_tally(timeline)->resident_bytes = reading.resident_bytes;
    struct memory_sample sample = { .time_ns = now_ns,
                                    .resident_bytes = reading.resident_bytes,
                                    .cgroup_bytes = reading.cgroup_bytes,
                                    .limit_bytes = reading.limit_bytes,
                                    .throttled_ns = reading.throttled_ns,
                                    .cache_bytes = reading.cache_bytes,
                                    .page_faults = reading.page_faults };
    timeline_add_memory_sample(timeline, &sample);
    return true;
}

static struct recorded_process *add(struct recorder *recorder, const struct process_info *given,
                                    bool is_process, GError **error)
{
    struct recorder_state *state = recorder->state;
    struct process_info info = *given;
    int64_t id = 0;

    info.start_unix_ns = recorder->origin_unix_ns;
    for (guint i = 0; i < state->watched->len; i++) {
        struct tracked_process *known = state->watched->pdata[i];
        if (known->shown.pid != info.pid)
            continue;
        if (known->shown.timeline && !known->shown.claimed)
            return catalog_put_process(recorder->store, &info, &known->shown.id, error)
                       ? &known->shown
                       : NULL;
        if (!known->replaced && known->watch && !known->shown.timeline)
            g_clear_pointer(&known->watch, process_watch_free);
        known->replaced = true;
    }

    struct timeline *timeline = catalog_put_process(recorder->store, &info, &id, error)
                                    ? timeline_new(recorder->store, id, error)
                                    : NULL;
    if (!timeline)
        return NULL;
    struct tracked_process *process = g_new(struct tracked_process, 1);
    *process = (struct tracked_process){
        .shown = { .id = id, .pid = (pid_t)info.pid, .timeline = timeline },
        .watch = is_process ? process_watch_new((pid_t)info.pid) : NULL,
    };
    g_ptr_array_add(state->processes, process);
    g_ptr_array_add(state->watched, process);
    state->open_timelines++;
    if (note_memory(recorder, process))
        timeline_declare(timeline, CAPABILITY_MEMORY);
    return &process->shown;
}

struct recorded_process *recorder_add_process(struct recorder *recorder,
                                              const struct process_info *given, GError **error)
{
    return add(recorder, given, true, error);
}

struct recorded_process *recorder_add_thread(struct recorder *recorder,
                                             const struct process_info *given, GError **error)
{
    return add(recorder, given, false, error);
}

void recorder_serve_runtime(struct recorder *recorder, const char *runtime)
{
    struct recorder_state *state = recorder->state;

    if (recorder_serves_runtime(recorder, runtime))
        return;
    g_assert(state->served_count < G_N_ELEMENTS(state->served));
    state->served[state->served_count++] = runtime;
}

bool recorder_serves_runtime(const struct recorder *recorder, const char *runtime)
{
    for (unsigned i = 0; i < recorder->state->served_count; i++) {
        if (g_str_equal(recorder->state->served[i], runtime))
            return true;
    }
    return false;
}

bool recorder_end_process(struct recorder *recorder, struct recorded_process *process,
                          GError **error)
{
    if (!process->timeline)
        return true;
    struct tracked_process *tracked = (struct tracked_process *)process;
    tracked->ended = true;
    tracked->ended_ns = recorder_now_ns(recorder);
    recorder->state->open_timelines--;
    timeline_set_fact(process->timeline, "ended", 1);
    return timeline_close(g_steal_pointer(&process->timeline), error);
}

static bool collect_status(struct recorder *recorder, struct tracked_process *process,
                           GError **error)
{
    if (!process->watch || !process_watch_has_exited(process->watch))
        return true;
    int status = process->replaced ? -1 : process_watch_status(process->watch);
    g_clear_pointer(&process->watch, process_watch_free);
    return status < 0 || catalog_set_exit(recorder->store, process->shown.id, status, error);
}

bool recorder_check_processes(struct recorder *recorder, GError **error)
{
    GPtrArray *watched = recorder->state->watched;

    for (guint i = watched->len; i-- > 0;) {
        struct tracked_process *process = watched->pdata[i];
        if (!note_memory(recorder, process) && !collect_status(recorder, process, error))
            return false;
        if (!process->watch && !process->shown.timeline)
            g_ptr_array_remove_index(watched, i);
    }
    return true;
}

GPtrArray *recorder_running_processes(const struct recorder *recorder)
{
    const GPtrArray *watched = recorder->state->watched;
    GPtrArray *running = g_ptr_array_new();

    for (guint i = 0; i < watched->len; i++) {
        struct tracked_process *process = watched->pdata[i];
        if (process->shown.timeline && !process->replaced)
            g_ptr_array_add(running, &process->shown);
    }
    return running;
}

bool recorder_flush_processes(struct recorder *recorder, GError **error)
{
    GPtrArray *watched = recorder->state->watched;

    for (guint i = 0; i < watched->len; i++) {
        struct timeline *timeline = ((struct recorded_process *)watched->pdata[i])->timeline;
        if (timeline && !timeline_flush(timeline, error))
            return false;
    }
    return true;
}

bool recorder_has_survivors(const struct recorder *recorder)
{
    const GPtrArray *watched = recorder->state->watched;

    for (guint i = 0; i < watched->len; i++) {
        const struct tracked_process *process = watched->pdata[i];
        if (process->shown.timeline && process->watch && !process_watch_has_exited(process->watch))
            return true;
    }
    return false;
}

bool recorder_set_exit(struct recorder *recorder, pid_t pid, int wait_status, GError **error)
{
    GPtrArray *processes = recorder->state->processes;

    for (guint i = processes->len; i-- > 0;) {
        struct tracked_process *process = processes->pdata[i];
        if (process->shown.pid != pid)
            continue;
        g_clear_pointer(&process->watch, process_watch_free);
        return catalog_set_exit(recorder->store, process->shown.id, wait_status, error);
    }
    return true;
}

/* A process lets go of its files a moment before it has a status. */
static void await_exits(const GPtrArray *watched)
{
    int patience_ms = STATUS_PATIENCE_MS;

    for (guint i = 0; i < watched->len; i++) {
        const struct tracked_process *process = watched->pdata[i];
        while (process->ended && !process->replaced && process->watch &&
               !process_watch_has_exited(process->watch) && patience_ms-- > 0)
            g_usleep(1000);
    }
}

bool recorder_close_processes(struct recorder *recorder, bool keep, GError **error)
{
    GPtrArray *watched = recorder->state->watched;

    if (keep)
        await_exits(watched);
    bool ok = keep && recorder_check_processes(recorder, error);
    for (guint i = 0; i < watched->len; i++) {
        struct tracked_process *process = watched->pdata[i];
        if (process->shown.timeline)
            ok = timeline_close(g_steal_pointer(&process->shown.timeline), ok ? error : NULL) && ok;
        g_clear_pointer(&process->watch, process_watch_free);
    }
    g_ptr_array_set_size(watched, 0);
    return ok;
}
