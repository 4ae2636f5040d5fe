#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "analyzer/record/state.h"
#include "libgc/events/ring.h"
#include "tracer/bpf/runtimes.h"
#include "tracer/launch.h"
#include "tracer/privileges.h"
#include "viewer/table/format.h"

#define MS INT64_C(1000000)
#define POLL_MS 50
#define MEMORY_EVERY_NS (100 * MS)
#define COMMIT_EVERY_NS (400 * MS)
#define SHUTDOWN_GRACE_NS (3000 * MS) /* for a program that was told to end to do so */
#define START_UP_NS (1000 * MS)       /* a process this young may not have started its runtime */

extern const struct live_source *const __start_live_sources[], *const __stop_live_sources[];

struct running_source {
    const struct live_source *source;
    void *state;
};

struct session {
    struct recorder recorder;
    const struct record_request *request;
    struct record_outcome *outcome;
    GArray *sources;
    guint inner_sources;          /* they come first in that */
    struct process_watch *target; /* with -p */
    pid_t launched;
    bool reaped;
    bool committed; /* some process is in the file */
    int64_t next_memory_ns, next_commit_ns, next_snapshot_ns, give_up_ns;
};

static struct running_source *source_at(struct session *session, guint index)
{
    return &g_array_index(session->sources, struct running_source, index);
}

static bool fail_for_runtime(const struct session *session, const char *what, GError **error)
{
    g_autoptr(GString) runtimes = g_string_new(NULL);

    for (const struct live_source *const *s = __start_live_sources; s < __stop_live_sources; s++) {
        if ((*s)->runtime)
            g_string_append_printf(runtimes, "%s%s", runtimes->len ? " or " : "", (*s)->runtime);
    }
    return FAIL(error, "nothing was recorded: %s does not use %s%s", what, runtimes->str,
                session->request->options.kernel ? ", nor " PROBED_RUNTIMES
                                                 : "; --kernel also records " PROBED_RUNTIMES);
}

/* Offers the launch or the pid to the sources that surround the others, or to those others. */
static bool offer(struct session *session, bool surrounding, char ***environment, pid_t pid,
                  GError **error)
{
    for (const struct live_source *const *s = __start_live_sources; s < __stop_live_sources; s++) {
        if ((*s)->surrounds != surrounding)
            continue;
        GError *failure = NULL;
        struct running_source running = {
            *s, environment ? (*s)->prepare(&session->recorder, environment, &failure)
                            : (*s)->attach(&session->recorder, pid, &failure)
        };
        if (running.state)
            g_array_insert_val(session->sources, surrounding ? 0 : session->inner_sources++,
                               running);
        if (failure) {
            g_propagate_error(error, failure);
            return false;
        }
    }
    return true;
}

static bool poll_sources(struct session *session, GError **error)
{
    for (guint i = 0; i < session->sources->len; i++) {
        if (!source_at(session, i)->source->poll(source_at(session, i)->state, error))
            return false;
    }
    return true;
}

/* Each process takes a few descriptors. The command keeps the limit that it was given. */
static void allow_many_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

static bool launch(struct session *session, const char *program, GError **error)
{
    g_auto(GStrv) environment = g_get_environ();
    struct launch child;

    if (!offer(session, true, &environment, 0, error) ||
        !offer(session, false, &environment, 0, error) ||
        !launch_begin(&child, program, session->request->command, environment, error))
        return false;
    interrupts_catch(child.pid);
    allow_many_files();
    for (guint i = 0; i < session->sources->len; i++) {
        struct running_source *running = source_at(session, i);
        if (running->source->launched &&
            !running->source->launched(running->state, child.pid, error)) {
            launch_cancel(&child);
            return false;
        }
    }
    if (!launch_release(&child, error))
        return false;
    session->launched = session->outcome->child = child.pid;
    return true;
}

static bool attach(struct session *session, pid_t pid, GError **error)
{
    g_autofree char *name = procfs_name(pid);

    interrupts_catch(0);
    session->target = process_watch_new(pid);
    if (!offer(session, true, NULL, pid, error))
        return false;
    for (;; interrupts_sleep(10)) {
        if (process_watch_has_exited(session->target))
            return FAIL(error, "process %d has ended", pid);
        if (!offer(session, false, NULL, pid, error))
            return false;
        if (session->inner_sources > 0)
            return true;
        if (!poll_sources(session, error))
            return false;
        if (session->recorder.state->processes->len > 0)
            return true;
        if (procfs_age_ns(pid) > START_UP_NS) {
            g_autofree char *what = g_strdup_printf("process %d (%s)", pid, name ? name : "?");
            return fail_for_runtime(session, what, error);
        }
    }
}

static bool ask_for_snapshots(struct session *session, GError **error)
{
    for (guint i = 0; i < session->sources->len; i++) {
        struct running_source *running = source_at(session, i);
        if (running->source->snapshot && !running->source->snapshot(running->state, error))
            return false;
    }
    return true;
}

/* It stops a little early, to leave room for the rows that are still in memory. */
bool recorder_is_full(struct recorder *recorder)
{
    uint64_t most_bytes = recorder->options->max_bytes;
    int64_t pages = 0, page_bytes = 0;

    if (most_bytes && !recorder->state->full &&
        store_integer(recorder->store, "PRAGMA page_count", NO_PARAMS, &pages, NULL) &&
        store_integer(recorder->store, "PRAGMA page_size", NO_PARAMS, &page_bytes, NULL))
        recorder->state->full = (uint64_t)(pages * page_bytes) >= most_bytes - most_bytes / 8;
    return recorder->state->full;
}

static bool is_due(int64_t *next_ns, int64_t now_ns, int64_t every_ns)
{
    if (now_ns < *next_ns)
        return false;
    *next_ns = now_ns + every_ns;
    return true;
}

static bool keep_time(struct session *session, GError **error)
{
    struct recorder *recorder = &session->recorder;
    int64_t now_ns = recorder_now_ns(recorder);
    int64_t snapshot_every_ns = (int64_t)recorder->options->snapshot_every_ns;

    if (is_due(&session->next_memory_ns, now_ns, MEMORY_EVERY_NS) &&
        !recorder_check_processes(recorder, error))
        return false;
    if (snapshot_every_ns && is_due(&session->next_snapshot_ns, now_ns, snapshot_every_ns) &&
        !ask_for_snapshots(session, error))
        return false;
    if (is_due(&session->next_commit_ns, now_ns, COMMIT_EVERY_NS)) {
        if (!recorder_flush_processes(recorder, error) || !store_commit(recorder->store, error))
            return false;
        session->committed = recorder->state->processes->len > 0;
    }
    return true;
}

/* A launched program gets a moment to shut down, so that its last events are in the recording. */
static bool was_interrupted(struct session *session, int64_t now_ns)
{
    struct interruption seen = interrupts_seen();
    if (seen.count == 0)
        return false;
    if (!session->give_up_ns)
        session->give_up_ns = now_ns + SHUTDOWN_GRACE_NS;
    if (session->launched && seen.count == 1 && !interrupts_were_ignored(seen.signal) &&
        now_ns < session->give_up_ns)
        return false;

    /* The terminal stays with a program that takes Ctrl-C for something else. */
    if (!seen.from_terminal)
        session->outcome->child = 0;
    session->outcome->wait_status = W_EXITCODE(0, seen.signal);
    return true;
}

static bool is_over(struct session *session)
{
    const struct recorder_state *state = session->recorder.state;
    const struct record_options *options = &session->request->options;
    int64_t now_ns = recorder_now_ns(&session->recorder);

    if (session->launched && interrupts_reap(session->launched, &session->outcome->wait_status)) {
        session->outcome->child = 0;
        return session->reaped = true;
    }
    if (session->target && (process_watch_has_exited(session->target) ||
                            (state->processes->len > 0 && state->open_timelines == 0)))
        return true;
    return recorder_is_full(&session->recorder) ||
           (options->snapshot_only && state->snapshots > 0) ||
           (options->duration_ns && now_ns >= (int64_t)options->duration_ns) ||
           was_interrupted(session, now_ns);
}

/* Storing can wait for a processor, and a collector's thread in a pause cannot. This lowers only
 * the calling thread: those that read from the processes have started already. */
static void give_way(const struct record_options *options)
{
    if (options->allocations == ALLOCATIONS_ALL || options->snapshot_only)
        return;
    if (sched_getscheduler(0) == SCHED_OTHER)
        sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 });
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 5);
}

static bool follow(struct session *session, GError **error)
{
    give_way(&session->request->options);
    if (session->request->options.snapshot_only && !ask_for_snapshots(session, error))
        return false;
    const struct record_request *request = session->request;
    for (bool stop = false; !stop && !is_over(session);) {
        interrupts_sleep(POLL_MS);
        if (!poll_sources(session, error) || !keep_time(session, error) ||
            (request->watch &&
             !request->watch(&session->recorder, request->watch_context, &stop, error)))
            return false;
    }
    return true;
}

/* A snapshot that was asked for and never came is said, so that nobody looks for it in vain. */
static bool check_result(struct session *session, GError **error)
{
    const struct recorder_state *state = session->recorder.state;
    const struct record_request *request = session->request;

    if (state->processes->len == 0)
        return fail_for_runtime(session, request->command ? request->command[0] : "the process",
                                error);
    if (request->options.snapshot_only && state->snapshots == 0)
        return FAIL(error, "no snapshot of process %d: %s", request->pid,
                    interrupts_seen().count ? "interrupted" : "it ended first");
    if (state->full)
        return catalog_warn(session->recorder.store, 0, true, error,
                            "the recording stopped early, at its --max-size of %s",
                            format_bytes((int64_t)request->options.max_bytes).text);
    if (session->reaped && recorder_has_survivors(&session->recorder) &&
        !catalog_warn(session->recorder.store, 0, false, error,
                      "the command left a process running, which was recorded only until then; "
                      "record -p PID follows such a one"))
        return false;
    return !request->options.snapshot_at_exit || state->snapshots > 0 ||
           catalog_warn(
               session->recorder.store, 0, false, error,
               "there is no snapshot at exit: the program did not call exit or return from "
               "main while it was recorded");
}

static bool finish(struct session *session, bool ok, GError **error)
{
    struct recorder *recorder = &session->recorder;
    struct record_outcome *outcome = session->outcome;

    for (guint i = 0; i < session->sources->len; i++) {
        struct running_source *running = source_at(session, i);
        ok = running->source->stop(running->state, ok, ok ? error : NULL) && ok;
    }
    if (ok && session->reaped)
        ok = recorder_set_exit(recorder, session->launched, outcome->wait_status, error);
    ok = ok && check_result(session, error);
    ok = recorder_close_processes(recorder, ok, ok ? error : NULL);

    outcome->kept = ok || (session->committed && !recorder->options->snapshot_only);
    if (ok)
        return store_finish(recorder->store, error);
    if (outcome->kept)
        store_close(recorder->store);
    else
        store_discard(recorder->store);
    return false;
}

/* A full disk can undo the open transaction. Rows that were stored after it would leave a gap. */
static void note_rollback(void *state)
{
    ((struct recorder_state *)state)->rolled_back = true;
}

static int refuse_after_rollback(void *state)
{
    return ((struct recorder_state *)state)->rolled_back;
}

bool recorder_run(const struct record_request *request, struct record_outcome *outcome,
                  GError **error)
{
    *outcome = (struct record_outcome){ 0 };
    if (!privileges_become_sudo_user(error))
        return false;
    g_autofree char *program = request->command ? launch_find(request->command[0], error) : NULL;
    pid_t pid = request->command ? 0 : procfs_process_of(request->pid);
    if (request->command ? !program : pid <= 0)
        return !request->command && FAIL(error, "there is no process %d", request->pid);
    struct store *store =
        !request->path
            ? store_create_in_memory(error)
            : store_create(request->path, request->options.snapshot_only ? STORE_BULK : STORE_LIVE,
                           request->overwrite, error);
    if (!store)
        return false;

    g_autoptr(GPtrArray) processes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) watched = g_ptr_array_new();
    g_autoptr(GArray) sources = g_array_new(false, false, sizeof(struct running_source));
    struct recorder_state state = { .request = request,
                                    .processes = processes,
                                    .watched = watched };
    struct session session = {
        .recorder = { store, &request->options, (int64_t)ring_monotonic_ns(),
                      g_get_real_time() * 1000, &state },
        .request = request,
        .outcome = outcome,
        .sources = sources,
        .next_snapshot_ns = (int64_t)request->options.snapshot_every_ns,
    };
    sqlite3_rollback_hook(store->db, note_rollback, &state);
    sqlite3_commit_hook(store->db, refuse_after_rollback, &state);
    bool ok = program ? launch(&session, program, error) : attach(&session, pid, error);
    ok = finish(&session, ok && follow(&session, error), error);
    g_clear_pointer(&session.target, process_watch_free);
    return ok;
}
