/* A live source gets one runtime's, or the kernel's, events out of running processes. Each is a
 * file that ends with LIVE_SOURCE(its_struct). `record` and `snapshot` offer every launch and every
 * pid to all of them, so the user never names the runtime.
 *
 * Every call in either direction is made on the recorder's one thread, which owns the store. A
 * source that must not fall behind, as while debug information is read, reads on a thread of its
 * own and hands the bytes over in `poll`. */
#pragma once

#include <sys/types.h>

#include "analyzer/store/timeline/writer.h"

enum allocation_mode { ALLOCATIONS_OFF, ALLOCATIONS_SAMPLED, ALLOCATIONS_ALL };

/* How `gcscope snapshot` gets a heap from a runtime that has two ways. */
enum snapshot_route { SNAPSHOT_BY_EITHER, SNAPSHOT_BY_COPY, SNAPSHOT_BY_COLLECTION };

struct record_options {
    enum allocation_mode allocations;
    uint64_t sample_interval_bytes; /* 0: the source's default */
    uint32_t keywords;              /* of enum event_keyword; all of them by default */
    enum event_level level;
    bool snapshot_at_exit, snapshot_at_oom;
    bool keep_values; /* snapshots carry their objects' values, if the runtime can give them */
    uint64_t snapshot_every_ns; /* the recorder keeps the time, and calls `snapshot` */
    bool snapshot_only;         /* `gcscope snapshot`: no keywords, and one snapshot */
    enum snapshot_route snapshot_route;
    uint64_t duration_ns, max_bytes;
    bool kernel;
};

struct recorded_process {
    int64_t id; /* in the store */
    pid_t pid;
    struct timeline *timeline; /* flushed and closed by the recorder; NULL once it has ended */
    bool claimed;              /* set by a source that cannot share it with a later caller */
    bool exiting;              /* set by a source: what it does from here on is not its run */
    unsigned unsaved_snapshots;
};

struct recorder {
    struct store *store;
    const struct record_options *options;
    int64_t origin_ns; /* CLOCK_MONOTONIC at time 0 of every process's timeline */
    int64_t origin_unix_ns;
    struct recorder_state *state;
};

/* Adds a process, or gives the one with that pid that has not ended, and fills in what it lacks.
 * The recorder notes its memory and how it ends. The result lasts as long as the recorder. */
struct recorded_process *recorder_add_process(struct recorder *recorder,
                                              const struct process_info *given, GError **error);

/* The same for a thread that has a heap of its own, with the thread's id as its pid. Its process's
 * memory and end are not its own, so they are not noted. */
struct recorded_process *recorder_add_thread(struct recorder *recorder,
                                             const struct process_info *given, GError **error);

/* A source says that it reports the pauses of this runtime, as "v8", before the process runs or as
 * it attaches. --kernel then adds its figures to those pauses, and records none of its own. */
void recorder_serve_runtime(struct recorder *recorder, const char *runtime);
bool recorder_serves_runtime(const struct recorder *recorder, const char *runtime);

/* Its events are all in: it has exited, or replaced its program. */
bool recorder_end_process(struct recorder *recorder, struct recorded_process *process,
                          GError **error);

/* Stores a snapshot on another thread, so that events go on being committed meanwhile. */
typedef bool snapshot_saver(struct store *store, int64_t process, void *content, GError **error);
void recorder_save_snapshot(struct recorder *recorder, struct recorded_process *process,
                            snapshot_saver *save, void *content, GDestroyNotify free_content);

/* Warns, unless the snapshot is all that was asked for: then it fails. */
bool recorder_snapshot_failed(struct recorder *recorder, struct recorded_process *process,
                              const GError *failure, GError **error);

/* For a process that can give no snapshots at all. Warns if any were asked for. */
bool recorder_forgo_snapshots(struct recorder *recorder, struct recorded_process *process,
                              const char *reason, GError **error);

/* Keeps to --max-size by dropping what is oldest. A source with a backlog calls it as it goes. */
bool recorder_make_room(struct recorder *recorder, GError **error);

/* No more room can be made. The recording then ends, and a source should drop its backlog. */
bool recorder_is_full(const struct recorder *recorder);

/* Ends the wait before the next `poll`. May be called from any thread. */
void recorder_wake(struct recorder *recorder);

struct live_source {
    const char *runtime; /* for "PID uses neither libgcscope nor .NET" */
    bool
        surrounds; /* it adds to what the others store: it joins before them, and is called after */

    /* Whether the file is certainly a program of its runtime. May be NULL. */
    bool (*owns_program)(const char *program);

    /* Before a launch. May change the environment, with g_environ_setenv. Returns its state, or
     * NULL: without an error to stay out of this recording. */
    void *(*prepare)(struct recorder *recorder, char ***environment, GError **error);
    /* The child exists, and runs its command once this returns. May be NULL. */
    bool (*launched)(void *state, pid_t pid, GError **error);

    /* For -p. Returns its state, or NULL: without an error if the process is none of its kind. */
    void *(*attach)(struct recorder *recorder, pid_t pid, GError **error);

    /* Why nothing came from a program of its runtime, as a new text to follow the program's name;
     * or NULL if the program is none of its kind. `pid` is 0 after a launch. May be NULL. */
    char *(*explain_silence)(const char *program, pid_t pid);

    /* Takes in what has arrived, and returns soon. Called at least every 50 ms. */
    bool (*poll)(void *state, GError **error);
    /* Asks each of its processes for a snapshot, unless one is on its way. May be NULL. */
    bool (*snapshot)(void *state, GError **error);
    /* Leaves the processes running and untraced, takes in the rest, and frees the state, also on
     * failure. It is called after an error too, and then `keep` is false: store nothing more. */
    bool (*stop)(void *state, bool keep, GError **error);
};

#define LIVE_SOURCE(source)                                    \
    static const struct live_source *const registered_##source \
        __attribute__((used, section("live_sources"))) = &(source)
