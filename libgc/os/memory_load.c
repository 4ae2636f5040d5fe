#include "libgc/os/memory_load.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libgc/os/os.h"

/* Small, because this may run on a fiber's stack. A longer line is passed over. */
enum { TEXT_BYTES = 1024, PATH_BYTES = 512 };

struct cgroup_version {
    const char *controller; /* as /proc/self/cgroup lists it */
    const char *mount, *limit, *usage, *inactive_file;
};

static const struct cgroup_version versions[] = {
    { "", "/sys/fs/cgroup", "memory.max", "memory.current", "inactive_file " },
    { "memory", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
      "total_inactive_file " },
};

/* Each returns the part of a line that is sought, or NULL if it is another line. */
typedef const char *line_test(const char *line, const char *key);

static const char *after_label(const char *line, const char *label)
{
    return strncmp(line, label, strlen(label)) == 0 ? line + strlen(label) : NULL;
}

static const char *after_separator(const char *line, const char *separator)
{
    const char *found = strstr(line, separator);
    return found ? found + strlen(separator) : NULL;
}

/* A line reads "number:controller:path", and the path may hold colons. */
static const char *path_for_controller(const char *line, const char *controller)
{
    const char *listed = after_separator(line, ":");
    const char *rest = listed ? after_label(listed, controller) : NULL;
    return rest ? after_label(rest, ":") : NULL;
}

/* What `test` finds in the first line that passes it, or NULL. It lies within `text`. The kernel
 * ends every line, the last too. */
static const char *search_file(const char *folder, const char *name, line_test *test,
                               const char *key, char *text)
{
    snprintf(text, TEXT_BYTES, "%s/%s", folder, name);
    int fd = open(text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    const char *found = NULL;
    bool is_too_long = false;

    for (ssize_t held = 0, count;
         !found && (count = read(fd, text + held, TEXT_BYTES - held)) > 0;) {
        char *line = text, *end = text + held + count;
        for (char *line_end; !found && (line_end = memchr(line, '\n', end - line));
             line = line_end + 1) {
            *line_end = '\0';
            found = is_too_long ? NULL : test(line, key);
            is_too_long = false;
        }
        is_too_long |= end - line == TEXT_BYTES;
        held = found || is_too_long ? 0 : end - line;
        memmove(text, line, held);
    }
    close(fd);
    return found;
}

static size_t number_at(const char *digits, size_t absent)
{
    char *end = NULL;
    size_t number = digits ? strtoull(digits, &end, 10) : 0;
    return end == digits ? absent : number;
}

static size_t read_number(const char *folder, const char *name, const char *label, size_t absent)
{
    char text[TEXT_BYTES];
    return number_at(search_file(folder, name, after_label, label, text), absent);
}

static bool find_cgroup(const char *root, const struct cgroup_version *version, char *folder)
{
    char text[TEXT_BYTES];
    const char *path =
        search_file(root, "proc/self/cgroup", path_for_controller, version->controller, text);
    return path && snprintf(folder, PATH_BYTES, "%s%s%s", root, version->mount, path) < PATH_BYTES;
}

/* A limit can sit on any ancestor, and in a container the mount point is the process's own. */
static void tighten_by_cgroups(const char *root, const struct cgroup_version *version,
                               struct memory_usage *load)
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
            *load = (struct memory_usage){ used, limit };
    }
}

struct memory_usage memory_load_read(const char *root)
{
    struct memory_usage load = { 0, SIZE_MAX };
    size_t total_kb = read_number(root, "proc/meminfo", "MemTotal:", 0);

    if (total_kb) {
        size_t available_kb = read_number(root, "proc/meminfo", "MemAvailable:", total_kb);
        load = (struct memory_usage){ excess(total_kb, available_kb) * KB, total_kb * KB };
    }
    for (size_t i = 0; i < sizeof versions / sizeof *versions; i++)
        tighten_by_cgroups(root, &versions[i], &load);
    return load;
}

size_t memory_resident_bytes(void)
{
    char text[TEXT_BYTES];
    return number_at(search_file("", "proc/self/statm", after_separator, " ", text), 0) *
           os_page_bytes();
}
