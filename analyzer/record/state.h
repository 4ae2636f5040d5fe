/* What the recorder's own files share. */
#pragma once

#include "analyzer/record/recorder.h"
#include "analyzer/store/staging.h"
#include "tracer/process_watch.h"
#include "tracer/procfs.h"

struct tracked_process {
    struct recorded_process shown;
    struct process_watch *watch; /* NULL once nothing more can be learned */
    bool replaced;               /* by a later program with the same pid */
    bool ended;
    int64_t ended_ns;
};

struct recorder_state {
    const struct record_request *request;
    GPtrArray *processes; /* all, of struct tracked_process */
    GPtrArray *watched;   /* those that have a timeline or a watch */
    unsigned snapshots, failed_snapshots, open_timelines;
    guint said_failure;   /* the hash of the last failure of a snapshot that the user was told */
    GQueue imports;       /* snapshots that are not stored yet; the first may be under way */
    int64_t kept_from_ns; /* --max-size has dropped what came before */
    unsigned dropped_snapshots, oversized_snapshots; /* for --max-size */
    bool full;
    bool is_program_owned; /* some source owns the program that is launched */
    const char *served[8]; /* see recorder_serve_runtime */
    unsigned served_count;
};

/* Notes each process's memory, and how it ended if it has. */
bool recorder_check_processes(struct recorder *recorder, GError **error);
bool recorder_flush_processes(struct recorder *recorder, GError **error);

/* Whether a process that is being recorded still runs. */
bool recorder_has_survivors(const struct recorder *recorder);

/* Gives its status to the last process that had this pid. */
bool recorder_set_exit(struct recorder *recorder, pid_t pid, int wait_status, GError **error);

/* Closes the timelines that are still open. With `keep` false, only frees. */
bool recorder_close_processes(struct recorder *recorder, bool keep, GError **error);

/* ---- Snapshots ---- */

/* Takes the result of the import that is over, and starts the next. */
bool recorder_advance_snapshots(struct recorder *recorder, GError **error);

/* Waits for the import that is under way, and drops the others. */
void recorder_abandon_snapshots(struct recorder *recorder);

/* ---- --max-size ---- */

/* Makes room for a snapshot and copies it in, or else leaves it out and warns. */
bool recorder_admit_snapshot(struct recorder *recorder, const struct staging *staging,
                             bool *admitted, GError **error);

/* ---- Signals ---- */

struct interruption {
    unsigned count;
    int signal;
    bool from_terminal; /* so the launched command has had it too */
};

/* From now on a request to end is noted, and passed on to `child` if that is not 0. */
void interrupts_catch(pid_t child);
/* Whether the command was started with the signal ignored, and so will not act on it. */
bool interrupts_were_ignored(int signal);
struct interruption interrupts_seen(void);

/* Ends this process by the last signal that it was sent. */
G_NORETURN void interrupts_obey(void);

/* Returns early on a signal, or on recorder_wake. */
void interrupts_sleep(int ms);

/* True once, when the child has ended. */
bool interrupts_reap(pid_t child, int *wait_status);
