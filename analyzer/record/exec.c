/* `record -p` follows its target through exec. The new program does not know of the recorder, so it
 * is attached to like any running process, once its runtime has started. */
#include "analyzer/record/session.h"
#include "table/format.h"

#define MS INT64_C(1000000)
#define START_UP_NS (1000 * MS) /* for this long, every poll tries to attach */
#define LATER_TRIES_NS (250 * MS)

/* The old program's events must all be in first. */
static bool has_called_exec(const struct session *session)
{
    const GPtrArray *processes = session->recorder.state->processes;

    return session->target && session->program < processes->len &&
           ((const struct tracked_process *)processes->pdata[session->program])->ended &&
           process_watch_has_new_program(session->target);
}

static bool take_up_program(struct session *session, GError **error)
{
    struct recorder *recorder = &session->recorder;
    const GPtrArray *processes = recorder->state->processes;
    double gap_ms = (double)(recorder_now_ns(recorder) - session->exec.since_ns) / MS;

    session->exec = (struct exec_wait){ 0 };
    session->program = processes->len - 1;
    return catalog_warn(recorder->store, 0, false, error,
                        "process %d replaced its program (exec); the new one is #%u, and was "
                        "recorded from about %s later",
                        session->target_pid, processes->len, format_ms(gap_ms).text);
}

/* A try can fail only because the runtime is still starting, so a failure ends nothing. */
static bool try_to_attach(struct session *session, int64_t now_ns, GError **error)
{
    struct exec_wait *wait = &session->exec;
    bool is_late = now_ns - wait->since_ns > START_UP_NS;

    g_clear_error(&wait->failure);
    if (session_offer_program(session, &wait->failure) && session->inner_sources > 0)
        return take_up_program(session, error);
    wait->next_try_ns = is_late ? now_ns + LATER_TRIES_NS : 0;
    if (is_late && !wait->was_said && session->recorder.state->open_timelines == 0) {
        wait->was_said = true;
        session->request->say("the process has replaced its program (exec) with one that cannot be "
                              "recorded yet; waiting for that to change, or for Ctrl-C");
    }
    return true;
}

bool session_follow_exec(struct session *session, GError **error)
{
    struct exec_wait *wait = &session->exec;
    int64_t now_ns = recorder_now_ns(&session->recorder);

    if (!wait->is_waiting && session->request->follows_exec && has_called_exec(session)) {
        *wait = (struct exec_wait){ .is_waiting = true, .since_ns = now_ns };
        if (!session_leave_program(session, error))
            return false;
    }
    return !wait->is_waiting || now_ns < wait->next_try_ns || try_to_attach(session, now_ns, error);
}

bool session_note_last_exec(struct session *session, GError **error)
{
    const GError *failure = session->exec.failure;
    bool is_latest = session->program + 1 == session->recorder.state->processes->len;

    session->outcome->target_replaced =
        is_latest && (session->exec.is_waiting || has_called_exec(session));
    return !session->outcome->target_replaced ||
           catalog_warn(session->recorder.store, 0, false, error,
                        "the process replaced its program (exec), and the new one was not "
                        "recorded%s%s",
                        failure ? ": " : "", failure ? failure->message : "");
}
