/* The files that processes have mapped as code, each read once. They are opened through the
 * process, so mount namespaces and deleted files make no difference. Any thread may call these. */
#pragma once

#include "tracer/bpf/loader.h"
#include "tracer/bpf/sites.h"

struct mapping {
    pid_t pid;
    uint64_t inode;
    char *range;    /* as in /proc/PID/maps */
    char *identity; /* device, inode and path */
    const char *path;
};

/* A file with a runtime in it. It lasts as long as the cache. */
struct runtime_file {
    int fd;
    GArray *runtimes; /* of struct runtime_sites, with cookies */
    struct timespec modified;
};

struct file_cache *file_cache_new(struct programs *programs);
void file_cache_free(struct file_cache *cache);

/* Of struct mapping: the process's code, but for files that are known to have no runtime. A
 * process that has gone has none. */
GArray *file_cache_candidates(struct file_cache *cache, pid_t pid, GError **error);

/* NULL without an error if the file has no runtime, or the process has gone. */
const struct runtime_file *file_cache_read(struct file_cache *cache, const struct mapping *mapping,
                                           GError **error);

/* By the cookie of an event. */
const struct probe_site *file_cache_site(const struct file_cache *cache, unsigned cookie);

/* Whether files with this inode number have been read, and none had a runtime. */
bool file_cache_lacks_runtime(struct file_cache *cache, uint64_t inode);
