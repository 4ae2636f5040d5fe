/* Runs the live sources and writes what they find to one recording. */
#pragma once

#include "analyzer/record/source.h"

struct record_request {
    struct record_options options;
    const char *path; /* NULL keeps only running totals, in memory */
    bool overwrite;
    char **command;    /* to launch, or else NULL and... */
    pid_t pid;         /* ...a process to attach to */
    bool follows_exec; /* with `pid`: go on with the next program that it runs */
    /* For what the user should hear at once, since a recording can take long. */
    void (*say)(const char *text);
    /* May be NULL. Called whenever the sources have been polled; `*stop` ends the recording. */
    bool (*watch)(struct recorder *recorder, void *context, bool *stop, GError **error);
    void *watch_context;
};

struct record_outcome {
    bool kept;            /* the file is there, even if there was an error */
    char *new_path;       /* if the file was renamed meanwhile, or else NULL; to be freed */
    bool target_replaced; /* with -p: it went on to run a program that was not recorded */
    pid_t child;          /* a launched command that still runs and is to be waited for, or 0 */
    int wait_status;      /* of the launched command, or of the signal that stopped the recorder */
};

/* Returns when the file is finished: the program has ended, a limit is reached, or a signal asks
 * for it. A file with no process in it is an error, and is removed. */
bool recorder_run(const struct record_request *request, struct record_outcome *outcome,
                  GError **error);

/* Waits for `outcome->child`, if there is one, passing signals on to it. */
void recorder_await_child(struct record_outcome *outcome);

/* ---- For `watch` ---- */

int64_t recorder_now_ns(const struct recorder *recorder);

/* A new array of the struct recorded_process that still have a timeline. */
GPtrArray *recorder_running_processes(const struct recorder *recorder);
