#include "tracer/procfs.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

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

int64_t procfs_number_after(const char *text, const char *label)
{
    const char *found = text ? strstr(text, label) : NULL;
    char *end = NULL;
    int64_t number = found ? g_ascii_strtoll(found + strlen(label), &end, 10) : -1;
    return found && end > found + strlen(label) ? number : -1;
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

int64_t procfs_start_ticks(pid_t pid)
{
    g_autofree char *stat = procfs_read(pid, "stat");
    return procfs_number_after(procfs_stat_field(stat, STAT_START_TICKS), "");
}

int64_t procfs_age_ns(pid_t pid)
{
    int64_t ticks = procfs_start_ticks(pid);
    struct timespec now;

    clock_gettime(CLOCK_BOOTTIME, &now);
    return ticks < 0 ? -1
                     : now.tv_sec * 1000000000 + now.tv_nsec -
                           ticks * (1000000000 / sysconf(_SC_CLK_TCK));
}
