/* A runtime writes a whole heap dump into a buffer of its own before it sends any of it, so a dump
 * can take a process past its memory limit. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#define DUMP_MOST_MB 4096 /* the runtime holds no more, whatever it is asked for */

struct dump_room {
    int64_t heap_bytes;  /* all of its private memory, since the runtime cannot be asked */
    int64_t spare_bytes; /* that it can take on top */
    int64_t limit_bytes; /* of the cgroup that leaves it so little, or -1 if the machine does */
};

struct dump_room dump_room_measure(pid_t pid);

/* The bound to give the buffer, or 0 if a dump would not fit. */
uint32_t dump_room_buffer_mb(const struct dump_room *room);
