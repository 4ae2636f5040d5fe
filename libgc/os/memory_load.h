/* How close the process is to the limit that would kill it. Uses no malloc and no stdio lock. */
#pragma once

#include <stddef.h>

struct memory_usage {
    size_t used_bytes, limit_bytes; /* reclaimable file pages are not counted as used */
};

/* Of the system and the process's cgroups, the one with the least room left. `root` is put before
 * /proc and /sys. The limit is SIZE_MAX if nothing could be read. */
struct memory_usage memory_load_read(const char *root);

size_t memory_resident_bytes(void);
