/* What every recording says about itself: its processes, where their data came from, what that
 * data can tell, and what is wrong with it.
 *
 *     processes(id, pid, name, runtime, runtime_version, start_unix_ns, exit_status, exit_signal)
 *     sources(process, format, name)
 *     capabilities(process, name)
 *     warnings(process, incomplete, message)
 */
#pragma once

#include "analyzer/runtimes/runtime.h"
#include "analyzer/store/store.h"
#include "table/table.h"

/* Zero and NULL mean not recorded. */
struct process_info {
    int64_t pid;
    const char *name;    /* the program's name, without arguments */
    const char *runtime; /* "libgc", "dotnet", "java", "v8"... */
    const char *runtime_version;
    int64_t start_unix_ns; /* when its timeline starts */
};

/* With `*process` 0, adds a process and gives its id, from 1. Otherwise fills in what that
 * process still lacks. */
bool catalog_put_process(struct store *store, const struct process_info *info, int64_t *process,
                         GError **error);

/* The description of the process's runtime. Process 0 is the first one. */
const struct runtime_description *catalog_runtime(struct store *store, int64_t process);

/* What is known of a process. One g_free frees it with its texts. NULL on failure. */
struct process_info *catalog_get_process(struct store *store, int64_t process, GError **error);

/* `wait_status` is as from waitpid. */
bool catalog_set_exit(struct store *store, int64_t process, int wait_status, GError **error);

bool catalog_add_source(struct store *store, int64_t process, const char *format, const char *name,
                        GError **error);

/* A capability is a word such as "collections" or "heap", defined by the model that it is about. */
bool catalog_add_capability(struct store *store, int64_t process, const char *name, GError **error);
bool catalog_has_capability(struct store *store, int64_t process, const char *name);

/* Every command repeats the warning; `incomplete` makes its status 3. Process 0 is all of them. */
bool catalog_warn(struct store *store, int64_t process, bool incomplete, GError **error,
                  const char *format, ...) G_GNUC_PRINTF(5, 6);

/* Removes the warnings that begin with these words. */
bool catalog_remove_warnings(struct store *store, const char *opening, GError **error);

/* Gives the warnings that concern a process, or all for 0: the gravest first, and at most 100. */
typedef void warning_taker(bool incomplete, const char *message, void *context);
bool catalog_read_warnings(struct store *store, int64_t process, warning_taker *take, void *context,
                           GError **error);

/* The part of a recording that a question is about. */
struct scope {
    struct store *store;
    int64_t process;        /* processes.id from --process, or 0 */
    int64_t snapshot;       /* N of FILE@N, from 1, or 0 for the last */
    int64_t from_ns, to_ns; /* since the start; 0 and INT64_MAX by default */
    bool raw_paths;         /* --raw: paths are to have every step */
};

/* The process to answer for: the one asked for, or else the first with the capability. If others
 * have it too, `out` (which may be NULL) gets a note naming them. Fails with ERROR_NOT_RECORDED
 * and "FILE has no <missing>". */
bool scope_pick_process(const struct scope *scope, const char *capability, const char *missing,
                        struct table *out, int64_t *process, GError **error);

/* The same, for something that `need` says how to get. If it is missing, the error goes on to say
 * how the process's runtime can supply it, or that it cannot. */
bool scope_pick_recorded(const struct scope *scope, const char *capability, const char *missing,
                         enum need need, struct table *out, int64_t *process, GError **error);

/* Finds a process by its pid, its name, or #id. */
bool catalog_find_process(struct store *store, const char *text, int64_t *process, GError **error);
