#include "tracer/dotnet/dump_room.h"

#include <unistd.h>

#include "tracer/process_watch.h"
#include "tracer/procfs.h"

#define MB (INT64_C(1) << 20)

static int64_t bytes_after(const char *text, const char *label)
{
    return MAX(procfs_amount_after(text, label, 1024), 0);
}

struct dump_room dump_room_measure(pid_t pid)
{
    g_autofree char *status = procfs_read(pid, "status");
    g_autofree char *machine = procfs_read_text("/proc/meminfo");
    g_autofree char *its_groups = procfs_read(pid, "cgroup");
    g_autofree char *our_groups = procfs_read(getpid(), "cgroup");
    struct process_watch *watch = process_watch_new(pid);
    struct memory_reading memory;

    struct dump_room room = {
        .heap_bytes = bytes_after(status, "\nRssAnon:") + bytes_after(status, "\nVmSwap:"),
        .spare_bytes = machine ? bytes_after(machine, "\nMemAvailable:") : INT64_MAX,
        .limit_bytes = -1,
    };
    if (process_watch_memory(watch, &memory) && memory.limit_bytes > 0) {
        int64_t used_bytes = memory.cgroup_bytes - MAX(memory.cache_bytes, 0);
        int64_t spare_bytes = MAX(memory.limit_bytes - MAX(used_bytes, room.heap_bytes), 0);
        /* What gcscope builds from the dump is as large, and may count against the same limit. */
        if (g_strcmp0(its_groups, our_groups) == 0)
            spare_bytes /= 2;
        if (spare_bytes < room.spare_bytes)
            room = (struct dump_room){ room.heap_bytes, spare_bytes, memory.limit_bytes };
    }
    process_watch_free(watch);
    return room;
}

/* An object takes 32 bytes in the buffer, a reference 12, and a stretch of survivors 24. That is
 * about the heap's size as a rule, and at worst, for objects of 24 bytes, under three times it. */
uint32_t dump_room_buffer_mb(const struct dump_room *room)
{
    int64_t usable_bytes = room->spare_bytes - room->spare_bytes / 10;
    int64_t worst_bytes = 3 * room->heap_bytes + 64 * MB;

    if (usable_bytes < MIN(room->heap_bytes, DUMP_MOST_MB * MB))
        return 0;
    return (uint32_t)MIN(MIN(worst_bytes, usable_bytes) / MB, DUMP_MOST_MB);
}
