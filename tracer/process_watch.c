#include "tracer/process_watch.h"

#include <fcntl.h>
#include <mntent.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* struct pidfd_info, for headers older than Linux 6.15. */
struct exit_info {
    uint64_t mask, cgroup;
    uint32_t ids[11];
    int32_t exit_code;
};
#define GET_EXIT_INFO _IOWR(0xff, 11, struct exit_info)
#define EXIT_INFO_MASK 8

struct process_watch {
    pid_t pid;
    int fd;      /* a pidfd, or -1 */
    int maps_fd; /* of the program that was noted, or -1 */
    char *usage_path, *limit_path, *details_path, *cpu_path;
};

/* Version 1 of cgroups gives "no limit" as a huge number, and version 2 as "max": both are -1. */
static int64_t read_number(const char *path)
{
    g_autofree char *text = procfs_read_text(path);
    return procfs_amount_after(text, "", 1);
}

/* With `controller` NULL, the mount of version 2. */
static char *cgroup_mount(const char *controller)
{
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    char *folder = NULL;

    for (struct mntent *mount; mounts && !folder && (mount = getmntent(mounts));) {
        if (strcmp(mount->mnt_type, controller ? "cgroup" : "cgroup2") == 0 &&
            (!controller || hasmntopt(mount, controller)))
            folder = g_strdup(mount->mnt_dir);
    }
    if (mounts)
        endmntent(mounts);
    return folder;
}

/* The process's folder for a controller, which version 1 takes from version 2 if it has it. */
static char *cgroup_folder(pid_t pid, const char *controller, bool *version1)
{
    g_autofree char *text = procfs_read(pid, "cgroup");
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    g_autofree char *path = NULL;

    *version1 = false;
    for (char **line = lines; *line && !*version1; line++) {
        g_auto(GStrv) parts = g_strsplit(*line, ":", 3);
        if (g_strv_length(parts) < 3)
            continue;
        g_auto(GStrv) controllers = g_strsplit(parts[1], ",", -1);
        *version1 = g_strv_contains((const char *const *)controllers, controller);
        if (*version1 || !*parts[1]) {
            g_free(path);
            path = g_strdup(parts[2]);
        }
    }
    g_autofree char *mount = path ? cgroup_mount(*version1 ? controller : NULL) : NULL;
    return mount ? g_build_filename(mount, path, NULL) : NULL;
}

static char *parent_of(char *folder)
{
    char *parent = g_path_get_dirname(folder);
    if (strcmp(parent, folder) == 0)
        g_clear_pointer(&parent, g_free);
    g_free(folder);
    return parent;
}

/* Going up also finds the cgroup of a container that has only its own part mounted. */
static void find_memory_limit(struct process_watch *watch)
{
    bool version1;
    int64_t tightest = INT64_MAX;

    for (char *folder = cgroup_folder(watch->pid, "memory", &version1); folder;
         folder = parent_of(folder)) {
        g_autofree char *path =
            g_build_filename(folder, version1 ? "memory.limit_in_bytes" : "memory.max", NULL);
        int64_t limit = read_number(path);
        if (limit < 0 || limit >= tightest)
            continue;
        tightest = limit;
        g_free(watch->limit_path);
        g_free(watch->usage_path);
        g_free(watch->details_path);
        watch->details_path = g_build_filename(folder, "memory.stat", NULL);
        watch->limit_path = g_steal_pointer(&path);
        watch->usage_path =
            g_build_filename(folder, version1 ? "memory.usage_in_bytes" : "memory.current", NULL);
    }
}

static void find_cpu_quota(struct process_watch *watch)
{
    bool version1;

    for (char *folder = cgroup_folder(watch->pid, "cpu", &version1); folder;
         folder = parent_of(folder)) {
        g_autofree char *path =
            g_build_filename(folder, version1 ? "cpu.cfs_quota_us" : "cpu.max", NULL);
        if (!watch->cpu_path && read_number(path) > 0)
            watch->cpu_path = g_build_filename(folder, "cpu.stat", NULL);
    }
}

struct process_watch *process_watch_new(pid_t pid)
{
    struct process_watch *watch = g_new0(struct process_watch, 1);
    watch->pid = pid;
    watch->maps_fd = -1;
    watch->fd = (int)syscall(SYS_pidfd_open, pid, 0);
    find_memory_limit(watch);
    find_cpu_quota(watch);
    return watch;
}

void process_watch_free(struct process_watch *watch)
{
    if (watch->fd >= 0)
        close(watch->fd);
    if (watch->maps_fd >= 0)
        close(watch->maps_fd);
    g_free(watch->usage_path);
    g_free(watch->limit_path);
    g_free(watch->details_path);
    g_free(watch->cpu_path);
    g_free(watch);
}

bool process_watch_has_exited(const struct process_watch *watch)
{
    if (watch->fd >= 0)
        return poll(&(struct pollfd){ watch->fd, POLLIN, 0 }, 1, 0) > 0;
    g_autofree char *stat = procfs_read(watch->pid, "stat");
    const char *state = procfs_stat_field(stat, STAT_STATE);
    return !state || *state == 'Z';
}

bool process_watch_signal(const struct process_watch *watch, int signal)
{
    return watch->fd >= 0 ? syscall(SYS_pidfd_send_signal, watch->fd, signal, NULL, 0) == 0
                          : !process_watch_has_exited(watch) && kill(watch->pid, signal) == 0;
}

bool process_watch_has_memory(const struct process_watch *watch)
{
    g_autofree char *pages = procfs_read(watch->pid, "statm");
    return procfs_number_after(pages, "") > 0 && !process_watch_has_exited(watch);
}

/* An open maps file stays with the address space that it was opened on, and reads as empty once
 * that is gone. */
void process_watch_note_program(struct process_watch *watch)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/maps", watch->pid);

    if (watch->maps_fd >= 0)
        close(watch->maps_fd);
    watch->maps_fd = open(path, O_RDONLY | O_CLOEXEC);
}

bool process_watch_has_new_program(const struct process_watch *watch)
{
    return watch->maps_fd >= 0 && pread(watch->maps_fd, &(char){ 0 }, 1, 0) == 0 &&
           process_watch_has_memory(watch);
}

int process_watch_status(const struct process_watch *watch)
{
    g_autofree char *stat = procfs_read(watch->pid, "stat");
    const char *state = procfs_stat_field(stat, STAT_STATE);
    struct exit_info info = { .mask = EXIT_INFO_MASK };

    if (ioctl(watch->fd, GET_EXIT_INFO, &info) == 0 && info.mask & EXIT_INFO_MASK)
        return info.exit_code;
    return state && *state == 'Z'
               ? (int)procfs_number_after(procfs_stat_field(stat, STAT_EXIT_CODE), "")
               : -1;
}

/* Version 1 counts the cgroups below only in its "total_" lines. */
static int64_t read_cache_bytes(const char *path)
{
    g_autofree char *text = procfs_read_text(path);
    bool version1 = text && strstr(text, "\ntotal_active_file ");
    int64_t active =
        procfs_amount_after(text, version1 ? "\ntotal_active_file " : "\nactive_file ", 1);
    int64_t inactive =
        procfs_amount_after(text, version1 ? "\ntotal_inactive_file " : "\ninactive_file ", 1);
    return active < 0 || inactive < 0 ? -1 : active + inactive;
}

static int64_t read_page_faults(pid_t pid)
{
    g_autofree char *stat = procfs_read(pid, "stat");
    int64_t minor = procfs_amount_after(procfs_stat_field(stat, STAT_MINOR_FAULTS), "", 1);
    int64_t major = procfs_amount_after(procfs_stat_field(stat, STAT_MAJOR_FAULTS), "", 1);
    return minor < 0 || major < 0 ? -1 : minor + major;
}

bool process_watch_memory(const struct process_watch *watch, struct memory_reading *reading)
{
    g_autofree char *pages = procfs_read(watch->pid, "statm");
    g_autofree char *cpu = procfs_read_text(watch->cpu_path);
    int64_t resident_bytes = procfs_amount_after(pages, " ", getpagesize());
    int64_t throttled_ns = procfs_amount_after(cpu, "throttled_usec ", 1000);

    *reading = (struct memory_reading){
        .resident_bytes = resident_bytes,
        .cgroup_bytes = read_number(watch->usage_path),
        .limit_bytes = read_number(watch->limit_path),
        .cache_bytes = read_cache_bytes(watch->details_path),
        .page_faults = read_page_faults(watch->pid),
        .throttled_ns =
            throttled_ns >= 0 ? throttled_ns : procfs_amount_after(cpu, "throttled_time ", 1),
    };
    return resident_bytes > 0 && !process_watch_has_exited(watch);
}
