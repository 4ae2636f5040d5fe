/* A running HotSpot JVM, which may be in a container. */
#pragma once

#include "tracer/jvm/counters.h"
#include "tracer/process_watch.h"

struct jvm_target {
    pid_t pid;
    int64_t own_pid;     /* in its own pid namespace, as the names of its files have it */
    int64_t start_ticks; /* with the pid, this tells it from any later process */
    struct process_watch *watch;
    int root; /* the folder that is / to it */
};

/* NULL unless a JVM runs in the process. One that has only loaded the JVM's library is none. */
struct jvm_target *jvm_target_open(pid_t pid);
void jvm_target_free(struct jvm_target *target);

/* Opens a path as the JVM would find it, with links resolved within its root. Returns -1 for
 * anything but a plain file, unless `flags` has O_DIRECTORY or O_PATH. */
int jvm_target_open_path(const struct jvm_target *target, const char *path, int flags);

/* NULL if it shares none, as with -XX:-UsePerfData or -XX:+PerfDisableSharedMem. */
struct jvm_counters *jvm_target_counters(const struct jvm_target *target);

/* `name` is as the kernel keeps it, with at most 15 characters. */
bool jvm_target_has_thread(const struct jvm_target *target, const char *name);

typedef struct jvm_target JvmTarget; /* for g_autoptr(JvmTarget) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JvmTarget, jvm_target_free)
