/* Starts all live sources on a command or a process, and speaks to them as one. */
#pragma once

#include "analyzer/record/state.h"
#include "tracer/process_watch.h"

struct running_source {
    const struct live_source *source;
    void *state;
};

struct session {
    struct recorder recorder;
    const struct record_request *request;
    struct record_outcome *outcome;
    GArray *sources;              /* of struct running_source */
    guint inner_sources;          /* they come first in that */
    struct process_watch *target; /* with -p */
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

/* With `ok` false, nothing more is stored. */
bool session_stop(struct session *session, bool ok, GError **error);

/* Says that `what` has no runtime that any source knows. */
bool session_fail_for_runtime(const struct session *session, const char *what, GError **error);
