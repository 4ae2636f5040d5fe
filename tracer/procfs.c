#include "tracer/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define NS_PER_SECOND INT64_C(1000000000)

char *procfs_read_text(const char *path)
{
    char *text = NULL;
    return path && g_file_get_contents(path, &text, NULL, NULL) ? text : NULL;
}

char *procfs_read(pid_t pid, const char *entry)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, entry);
    return procfs_read_text(path);
}

char **procfs_read_list(pid_t pid, const char *entry)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, entry);
    g_autofree char *text = NULL;
    size_t size;

    if (!g_file_get_contents(path, &text, &size, NULL))
        return NULL;
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();
    for (const char *item = text; item < text + size; item += strlen(item) + 1)
        g_strv_builder_add(list, item);
    return g_strv_builder_end(list);
}

int64_t procfs_number_after(const char *text, const char *label)
{
    const char *found = text ? strstr(text, label) : NULL;
    char *end = NULL;
    int64_t number = found ? g_ascii_strtoll(found + strlen(label), &end, 10) : -1;
    return found && end > found + strlen(label) ? number : -1;
}

int64_t procfs_amount_after(const char *text, const char *label, int64_t unit)
{
    int64_t number = procfs_number_after(text, label);
    return number < 0 || number > PROCFS_MOST / unit ? -1 : number * unit;
}

/* The name, in field 2, may hold spaces and brackets. */
const char *procfs_stat_field(const char *stat, int field)
{
    const char *at = stat ? strrchr(stat, ')') : NULL;
    for (int i = 2; at && i < field; i++)
        at = strchr(at + 1, ' ');
    return at ? at + 1 : NULL;
}

char *procfs_name(pid_t pid)
{
    char *name = procfs_read(pid, "comm");
    return name ? g_strchomp(name) : NULL;
}

pid_t procfs_process_of(pid_t thread)
{
    g_autofree char *status = procfs_read(thread, "status");
    return (pid_t)procfs_number_after(status, "\nTgid:");
}

/* The last of its pids is the one in its own namespace. */
int64_t procfs_own_pid(pid_t pid)
{
    g_autofree char *status = procfs_read(pid, "status");
    char *line = status ? strstr(status, "\nNSpid:\t") : NULL;

    if (!line)
        return pid;
    *strchrnul(line + 1, '\n') = '\0';
    return g_ascii_strtoll(strrchr(line, '\t'), NULL, 10);
}

/* Linux has had openat2 since 5.6, and some containers' filters forbid it. */
int procfs_open_in_root(int root, const char *path, int flags)
{
    struct open_how how = { .flags = flags | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };
    int fd = (int)syscall(SYS_openat2, root, path, &how, sizeof how);

    return fd >= 0 || (errno != ENOSYS && errno != EPERM)
               ? fd
               : openat(root, path + strspn(path, "/"), flags | O_NOFOLLOW | O_CLOEXEC);
}

int64_t procfs_start_ticks(pid_t pid)
{
    g_autofree char *stat = procfs_read(pid, "stat");
    return procfs_number_after(procfs_stat_field(stat, STAT_START_TICKS), "");
}

int64_t procfs_age_ns(pid_t pid)
{
    g_autofree char *stat = procfs_read(pid, "stat");
    int64_t start_ns = procfs_amount_after(procfs_stat_field(stat, STAT_START_TICKS), "",
                                           NS_PER_SECOND / sysconf(_SC_CLK_TCK));
    struct timespec now;

    clock_gettime(CLOCK_BOOTTIME, &now);
    return start_ns < 0 ? -1 : now.tv_sec * NS_PER_SECOND + now.tv_nsec - start_ns;
}

/* The first line reads "monotonic SECONDS NANOSECONDS", and only the seconds have a sign. */
int64_t procfs_clock_offset_ns(void)
{
    g_autofree char *text = procfs_read_text("/proc/self/timens_offsets");
    if (!text || !g_str_has_prefix(text, "monotonic"))
        return 0;
    char *rest;
    int64_t seconds = g_ascii_strtoll(text + strlen("monotonic"), &rest, 10);
    int64_t ns = procfs_amount_after(rest, "", 1), most = INT64_MAX / 2 / NS_PER_SECOND;
    return seconds < -most || seconds > most || ns < 0 ? 0 : seconds * NS_PER_SECOND + ns;
}
