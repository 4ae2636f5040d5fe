/* The program's side of the shared memory: the file, the rings and the log of definitions. */
#pragma once

#include <pthread.h>
#include <stddef.h>

#include "libgc/events/ring.h"
#include "libgc/os/os.h"

struct ring_file {
    struct ring_header *header; /* NULL if there is no file */
    struct ring_geometry geometry;
    int fd;
    uint64_t inode;
};

extern struct ring_file ring_file;
extern const char *ring_library_version; /* may be changed before the file is made */

/* Guards the log and whatever is interned in it. Never taken in a pause. */
extern pthread_mutex_t definitions_lock;

/* Makes the file, if that has not been tried. The caller holds definitions_lock. */
bool ring_open(void);

/* In a forked child: leaves the parent's file for a new one with the same definitions. */
void ring_replace_file(void);

/* In a forked child: forgets the parent's readers and threads. */
void ring_forget_writers(void);

/* Whether the program has left the file's descriptor alone. */
bool ring_file_is_open(void);

/* Sends a reader the events that its settings ask for; none if they are NULL. */
void ring_route(unsigned reader, const struct ring_settings *settings);

/* Until called with 0, this thread's rundown events go only to this set of readers. */
void ring_direct_rundown(unsigned readers);

/* May be called from any thread, also in a pause. */
bool ring_reader_is_alive(unsigned reader);

/* The rest need definitions_lock. */

/* Room for a definition with `extra_bytes` after it, or NULL if the log is full. */
struct definition *definition_begin(enum definition_kind kind, size_t extra_bytes);
void definition_publish(const struct definition *definition);

/* The number of a DEFINITION_NAME or DEFINITION_FRAME, or 0 if the log is full. */
uint32_t definition_intern(enum definition_kind kind, uint32_t small, const char *first,
                           const char *second);

/* Copies the parent's log into a forked child's new file. */
void definitions_inherit(const char *old_log);

/* Gives the descriptor a high number if it can, and returns that. A daemon that closes all its
 * descriptors gets the low numbers again for its own files, to which we must never write. */
int descriptor_move_aside(int fd);
