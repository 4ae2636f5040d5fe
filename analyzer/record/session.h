/* Starts all live sources on a command or a process, and speaks to them as one. */
#pragma once

#include "analyzer/record/state.h"
#include "tracer/process_watch.h"

struct running_source {
    const struct live_source *source;
    void *state;
};

/* With -p: the target has called exec, and no source has taken up its new program yet. */
struct exec_wait {
    bool is_waiting, was_said;
    int64_t since_ns, next_try_ns;
    GError *failure; /* why the latest try failed, if a source knew the program */
};

struct session {
    struct recorder recorder;
    const struct record_request *request;
    struct record_outcome *outcome;
    GArray *sources;              /* of struct running_source */
    guint inner_sources;          /* they come first in that */
    struct process_watch *target; /* with -p */
    pid_t target_pid;
    guint program; /* the target's latest attached program, as an index into the processes */
    struct exec_wait exec;
    pid_t launched;
    bool changes_identity, reaped;
    bool committed; /* some process is in the file */
    char *replaced; /* where the file that --force overwrites is kept until then, or NULL */
    int64_t next_memory_ns, next_commit_ns, next_snapshot_ns, give_up_ns;
};

bool session_launch(struct session *session, const char *program, GError **error);
bool session_attach(struct session *session, pid_t pid, GError **error);
bool session_poll(struct session *session, GError **error);
bool session_ask_for_snapshots(struct session *session, GError **error);

/* Offers the target's present program to the sources. One has taken it up if `inner_sources` is
 * then above 0. */
bool session_offer_program(struct session *session, GError **error);

/* Stops the sources that belong to the target's former program. */
bool session_leave_program(struct session *session, GError **error);

/* Notices an exec of the target, and attaches to its new program as soon as a source knows it. */
bool session_follow_exec(struct session *session, GError **error);

/* At the end: warns if the target's last program was not recorded. */
bool session_note_last_exec(struct session *session, GError **error);

/* With `ok` false, nothing more is stored. */
bool session_stop(struct session *session, bool ok, GError **error);

/* Says that `what` has no runtime that any source knows. */
bool session_fail_for_runtime(const struct session *session, const char *what, GError **error);
