/* The course of a recording: its clock, its end and its file. */
#include <glib/gstdio.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analyzer/record/session.h"
#include "analyzer/store/pages.h"
#include "analyzer/store/retention.h"
#include "libgc/events/ring.h"
#include "table/format.h"
#include "tracer/launch.h"
#include "tracer/privileges.h"
#include "tracer/process_watch.h"

#define MS INT64_C(1000000)
#define POLL_MS 50
#define MEMORY_EVERY_NS (100 * MS)
#define COMMIT_EVERY_NS (400 * MS)
#define SHUTDOWN_GRACE_NS (3000 * MS) /* for a program that was told to end to do so */

static bool is_due(int64_t *next_ns, int64_t now_ns, int64_t every_ns)
{
    if (now_ns < *next_ns)
        return false;
    *next_ns = now_ns + every_ns;
    return true;
}

static void drop_replaced(struct session *session)
{
    if (session->replaced)
        unlink(session->replaced);
    g_clear_pointer(&session->replaced, g_free);
}

static bool commit(struct session *session, GError **error)
{
    struct recorder *recorder = &session->recorder;

    if (!recorder_flush_processes(recorder, error) || !recorder_make_room(recorder, error) ||
        !store_commit(recorder->store, error))
        return false;
    session->committed = recorder->state->processes->len > 0;
    if (session->committed)
        drop_replaced(session);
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
        !(commit(session, error) && session_ask_for_snapshots(session, error)))
        return false;
    if (!recorder_advance_snapshots(recorder, error) || !recorder_make_room(recorder, error))
        return false;
    bool should_commit = is_due(&session->next_commit_ns, now_ns, COMMIT_EVERY_NS) ||
                         store_is_behind(recorder->store);
    return !should_commit || commit(session, error);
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
    bool has_gone_quiet =
        state->processes->len > 0 && state->open_timelines == 0 && !session->exec.is_waiting;
    if (session->target && (process_watch_has_exited(session->target) || has_gone_quiet))
        return true;
    return state->full || (options->snapshot_only && state->snapshots > 0) ||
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
    if (session->request->options.snapshot_only && !session_ask_for_snapshots(session, error))
        return false;
    const struct record_request *request = session->request;
    for (bool stop = false; !stop && !is_over(session);) {
        interrupts_sleep(POLL_MS);
        if (!session_poll(session, error) || !session_follow_exec(session, error) ||
            !keep_time(session, error) ||
            (request->watch &&
             !request->watch(&session->recorder, request->watch_context, &stop, error)))
            return false;
    }
    return true;
}

/* A snapshot that was asked for and never came is said, so that nobody looks for it in vain. */
static bool check_result(struct session *session, bool stopped_early, GError **error)
{
    const struct recorder_state *state = session->recorder.state;
    const struct record_request *request = session->request;

    if (state->processes->len == 0)
        return session_fail_for_runtime(
            session, request->command ? request->command[0] : "the process", error);
    if (request->options.snapshot_only && state->snapshots == 0)
        return FAIL(error, "no snapshot of process %d: %s", request->pid,
                    interrupts_seen().count ? "interrupted" : "it ended first");
    if (stopped_early)
        return catalog_warn(session->recorder.store, 0, true, error,
                            "the recording stopped early: its snapshots, stacks and names leave "
                            "too little of its --max-size of %s",
                            format_bytes((int64_t)request->options.max_bytes).text);
    bool at_exit;
    if (!retention_has_exit_snapshot(session->recorder.store, &at_exit, error))
        return false;
    return !request->options.snapshot_at_exit || at_exit || state->failed_snapshots > 0 ||
           catalog_warn(
               session->recorder.store, 0, false, error,
               "there is no snapshot at exit: the program did not call exit or return from "
               "main while it was recorded, or it did so in a signal's handler that had "
               "interrupted the collector");
}

static bool note_ending(struct session *session, GError **error)
{
    struct recorder *recorder = &session->recorder;

    return recorder_set_exit(recorder, session->launched, session->outcome->wait_status, error) &&
           (!recorder_has_survivors(recorder) ||
            catalog_warn(recorder->store, 0, false, error,
                         "the command left a process running, which was recorded only until then; "
                         "record -p PID follows such a one"));
}

/* An import cannot be called off, so a user who will not wait ends the recorder itself. */
static void sleep_or_give_up(struct store *store, unsigned heeded_interruptions)
{
    if (interrupts_seen().count > heeded_interruptions) {
        store_abandon(store);
        interrupts_obey();
    }
    interrupts_sleep(POLL_MS);
}

static bool await_snapshots(struct session *session, GError **error)
{
    struct recorder *recorder = &session->recorder;
    unsigned heeded = recorder->options->snapshot_only ? 0 : interrupts_seen().count;
    bool ok = g_queue_is_empty(&recorder->state->imports) || commit(session, error);

    while (ok && !g_queue_is_empty(&recorder->state->imports)) {
        ok = recorder_advance_snapshots(recorder, error) && recorder_make_room(recorder, error) &&
             (!store_is_behind(recorder->store) || commit(session, error));
        if (ok && !g_queue_is_empty(&recorder->state->imports))
            sleep_or_give_up(recorder->store, heeded);
    }
    return ok && recorder_make_room(recorder, error);
}

static bool finish(struct session *session, bool ok, GError **error)
{
    struct recorder *recorder = &session->recorder;
    struct record_outcome *outcome = session->outcome;

    ok = session_stop(session, ok, error) &&
         (session->reaped ? note_ending : session_note_last_exec)(session, error);
    ok = recorder_close_processes(recorder, ok, ok ? error : NULL);
    bool stopped_early = recorder->state->full;
    ok = ok && await_snapshots(session, error) && check_result(session, stopped_early, error);
    recorder_abandon_snapshots(recorder);

    bool is_live = !recorder->options->snapshot_only;
    outcome->new_path = store_new_path(recorder->store);
    if (ok) {
        ok = store_finish(recorder->store, error);
        outcome->kept = ok || is_live;
    } else {
        outcome->kept = session->committed && is_live;
        (outcome->kept ? store_close : store_discard)(recorder->store);
    }
    return ok;
}

/* Returns the old file's new name, or NULL if it stays where it is. */
static char *set_aside(const char *path)
{
    g_autofree char *name = g_strdup_printf("%s.%d.old", path, getpid());
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) && g_rename(path, name) == 0
               ? g_steal_pointer(&name)
               : NULL;
}

static struct store *create_store(struct session *session, GError **error)
{
    const struct record_request *request = session->request;
    bool is_live = !request->options.snapshot_only;

    if (!request->path)
        return store_create_in_memory(error);
    if (!store_check_not_live(request->path, error))
        return NULL;
    if (is_live && request->overwrite)
        session->replaced = set_aside(request->path);
    struct store *store =
        store_create(request->path, is_live ? STORE_LIVE : STORE_BULK, request->overwrite, error);
    if (store && request->options.max_bytes && !store_allow_shrinking(store, error))
        g_clear_pointer(&store, store_discard);
    return store;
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

    g_autoptr(GPtrArray) processes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) watched = g_ptr_array_new();
    g_autoptr(GArray) sources = g_array_new(false, false, sizeof(struct running_source));
    struct recorder_state state = { .request = request,
                                    .processes = processes,
                                    .watched = watched };
    struct session session = {
        .recorder = { NULL, &request->options, (int64_t)ring_monotonic_ns(),
                      g_get_real_time() * 1000, &state },
        .request = request,
        .outcome = outcome,
        .sources = sources,
        .next_snapshot_ns = (int64_t)request->options.snapshot_every_ns,
    };
    bool ok = (session.recorder.store = create_store(&session, error));
    if (ok) {
        ok = program ? session_launch(&session, program, error)
                     : session_attach(&session, pid, error);
        ok = finish(&session, ok && follow(&session, error), error);
    }
    if (session.replaced && !outcome->kept) {
        g_rename(session.replaced, request->path);
        g_clear_pointer(&session.replaced, g_free);
    }
    drop_replaced(&session);
    g_clear_error(&session.exec.failure);
    g_clear_pointer(&session.target, process_watch_free);
    return ok;
}
