#include "libgc/os/memory_load.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libgc/os/os.h"

/* Small, because this may run on a fiber's stack. What is read lies near the start of each file. */
enum { TEXT_BYTES = 2048, PATH_BYTES = 512 };

struct cgroup_version {
    const char *membership; /* what precedes the path in /proc/self/cgroup */
    const char *mount, *limit, *usage, *inactive_file;
};

static const struct cgroup_version versions[] = {
    { "0::", "/sys/fs/cgroup", "memory.max", "memory.current", "\ninactive_file " },
    { ":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
      "\ntotal_inactive_file " },
};

/* Returns what follows `label` in the file, or NULL. */
static char *read_after(const char *folder, const char *name, const char *label, char *text)
{
    char path[PATH_BYTES + 32];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    ssize_t length = read(fd, text, TEXT_BYTES - 1);
    close(fd);
    text[length < 0 ? 0 : length] = '\0';
    char *found = strstr(text, label);
    return found ? found + strlen(label) : NULL;
}

static size_t read_number(const char *folder, const char *name, const char *label, size_t absent)
{
    char text[TEXT_BYTES], *end;
    const char *digits = read_after(folder, name, label, text);
    if (!digits)
        return absent;
    size_t number = strtoull(digits, &end, 10);
    return end == digits ? absent : number;
}

static bool find_cgroup(const char *root, const struct cgroup_version *version, char *folder)
{
    char text[TEXT_BYTES];
    const char *path = read_after(root, "proc/self/cgroup", version->membership, text);
    return path && snprintf(folder, PATH_BYTES, "%s%s%.*s", root, version->mount,
                            (int)strcspn(path, "\n"), path) < PATH_BYTES;
}

/* A limit can sit on any ancestor, and in a container the mount point is the process's own. */
static void tighten_by_cgroups(const char *root, const struct cgroup_version *version,
                               struct memory_load *load)
{
    char folder[PATH_BYTES];
    if (!find_cgroup(root, version, folder))
        return;
    size_t system_bytes = load->limit_bytes, mount_length = strlen(root) + strlen(version->mount);

    for (; strlen(folder) >= mount_length; *strrchr(folder, '/') = '\0') {
        size_t limit = read_number(folder, version->limit, "", SIZE_MAX);
        if (limit >= system_bytes)
            continue;
        size_t used = excess(read_number(folder, version->usage, "", 0),
                             read_number(folder, "memory.stat", version->inactive_file, 0));
        if (excess(limit, used) < excess(load->limit_bytes, load->used_bytes))
            *load = (struct memory_load){ used, limit };
    }
}

struct memory_load memory_load_read(const char *root)
{
    struct memory_load load = { 0, SIZE_MAX };
    size_t total_kb = read_number(root, "proc/meminfo", "MemTotal:", 0);

    if (total_kb) {
        size_t available_kb = read_number(root, "proc/meminfo", "MemAvailable:", total_kb);
        load = (struct memory_load){ excess(total_kb, available_kb) * KB, total_kb * KB };
    }
    for (size_t i = 0; i < sizeof versions / sizeof *versions; i++)
        tighten_by_cgroups(root, &versions[i], &load);
    return load;
}

size_t memory_resident_bytes(void)
{
    return read_number("", "proc/self/statm", " ", 0) * os_page_bytes();
}
