#include "tracer/jvm/target.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Of the counters that the process writes. A monitoring tool also maps those of others. */
static char *find_counters(const struct jvm_target *target, const char *maps)
{
    g_autofree char *pattern =
        g_strdup_printf(" rw-s .*/(hsperfdata_[^/\\n]*/%" G_GINT64_FORMAT ")$", target->own_pid);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    if (!maps || !g_regex_match(regex, maps, 0, &match))
        return NULL;
    g_autofree char *name = g_match_info_fetch(match, 1);
    return g_strconcat("/tmp/", name, NULL);
}

bool jvm_target_has_thread(const struct jvm_target *target, const char *name)
{
    g_autofree char *folder = g_strdup_printf("/proc/%d/task", target->pid);
    g_autoptr(GDir) threads = g_dir_open(folder, 0, NULL);

    for (const char *thread; threads && (thread = g_dir_read_name(threads));) {
        g_autofree char *entry = g_strdup_printf("task/%s/comm", thread);
        g_autofree char *own = procfs_read(target->pid, entry);
        if (own && g_str_equal(g_strchomp(own), name))
            return true;
    }
    return false;
}

/* A child that a JVM has just forked has the same mappings, but another pid and a single thread. */
struct jvm_target *jvm_target_open(pid_t pid)
{
    g_autofree char *maps = procfs_read(pid, "maps");
    if (!maps || !strstr(maps, "/libjvm.so"))
        return NULL;

    g_autofree char *root = g_strdup_printf("/proc/%d/root", pid);
    g_autoptr(JvmTarget) target = g_new(struct jvm_target, 1);
    *target = (struct jvm_target){ .pid = pid, .watch = process_watch_new(pid) };
    target->own_pid = procfs_own_pid(pid);
    target->start_ticks = procfs_start_ticks(pid);
    target->root = open(root, O_PATH | O_CLOEXEC);

    g_autofree char *counters = find_counters(target, maps);
    bool is_jvm = counters || jvm_target_has_thread(target, "VM Thread");
    return is_jvm && target->root >= 0 && !process_watch_has_exited(target->watch)
               ? g_steal_pointer(&target)
               : NULL;
}

void jvm_target_free(struct jvm_target *target)
{
    process_watch_free(target->watch);
    if (target->root >= 0)
        close(target->root);
    g_free(target);
}

int jvm_target_open_path(const struct jvm_target *target, const char *path, int flags)
{
    /* O_NONBLOCK keeps a named pipe in a file's place from holding us up. */
    int fd = procfs_open_in_root(target->root, path, flags | (flags & O_PATH ? 0 : O_NONBLOCK));
    struct stat status;

    if (fd < 0 || flags & (O_DIRECTORY | O_PATH) ||
        (fstat(fd, &status) == 0 && S_ISREG(status.st_mode)))
        return fd;
    close(fd);
    return -1;
}

struct jvm_counters *jvm_target_counters(const struct jvm_target *target)
{
    g_autofree char *maps = procfs_read(target->pid, "maps");
    g_autofree char *path = find_counters(target, maps);
    int fd = path ? jvm_target_open_path(target, path, O_RDONLY) : -1;

    return fd < 0 ? NULL : jvm_counters_new(fd);
}
