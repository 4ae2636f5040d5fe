/* What the collector needs from the event machinery, and what it gives in return.
 *
 * trace_emit may run while other threads are stopped anywhere, also inside malloc, stdio, the
 * unwinder or this module. So it takes no lock that they could hold. The other calls are made only
 * outside pauses, but their caller may itself be stopped at any point. */
#ifndef LIBGC_OBSERVE_TRACE_H
#define LIBGC_OBSERVE_TRACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "libgc/events/schema.h"
#include "libgc/events/snapshot.h"

/* The collector's side. Both may be called from any thread, attached or not. */
struct trace_host {
    /* A recorder has joined or left, and the keywords and the interval have their new values.
     * Emits the rundown if `joined`, and makes running threads take up the new interval. */
    void (*session_changed)(bool joined);
    /* Writes a .gcsnap to `fd` and returns when it is whole. Returns 0 or an errno value. */
    int (*write_snapshot)(int fd, enum snapshot_cause cause, bool with_values);
};

/* The name of each of the library's threads starts with this. No executable's name can have the
 * slash. */
#define TRACE_THREAD_PREFIX "gcs/"

/* Called last in gcs_init. If the program was launched by a recorder, tracing is on when this
 * returns. A failure leaves tracing off and the program running. */
void trace_start(const struct trace_host *host);

/* Around fork(), in the forking thread, while it holds the collector's locks. The child's call
 * comes after those are released. */
void trace_before_fork(void);
void trace_after_fork_in_parent(void);
void trace_after_fork_in_child(void);
/* In place of the last, for a child that calls trace_start later or never. Gives the parent's host,
 * or NULL if tracing never started. */
const struct trace_host *trace_leave_parent(void);

/* Each takes the snapshot that a recorder asked to have at this moment, if one did. */
void trace_at_exit(void);
void trace_at_out_of_memory(void);

/* After the calling thread's last event, if no further round of key destructors may come. */
void trace_at_thread_exit(void);

/* The keywords that are on at LEVEL_INFO and at LEVEL_VERBOSE. */
extern _Atomic uint32_t trace_keywords[2];

/* The ring_flags that any reader has set. */
extern _Atomic uint32_t trace_flags;

/* Mean bytes between allocation samples, or 0 to report every allocation. */
uint64_t trace_sample_interval(void);

static inline bool trace_enabled(uint32_t keyword, int level)
{
    return __builtin_expect((trace_keywords[level - LEVEL_INFO] & keyword) != 0, 0);
}

/* Any thread may emit. Its ring is made on first use, and given up when the thread exits. */
void trace_emit(uint32_t id, const void *fields, size_t bytes);

#define TRACING(name) trace_enabled(EVENT_KEYWORD_##name, EVENT_LEVEL_##name)

/* TRACE(GCEnd, .number = 7, ...) evaluates nothing while the event is off. */
#define TRACE(name, ...)                                      \
    do {                                                      \
        if (TRACING(name)) {                                  \
            struct event_##name event_ = { __VA_ARGS__ };     \
            trace_emit(EVENT_##name, &event_, sizeof event_); \
        }                                                     \
    } while (0)

/* Called for every type, recorder or not, before any event names it. Ids are under 2^18. `kind` is
 * a gcs_type_kind and `flags` are snapshot_type_flags. */
void trace_define_type(uint32_t id, const char *name, uint32_t kind, uint32_t flags,
                       const char *const *field_names, size_t field_count);

/* The id of the calling stack, from the frame that `return_address` lies in outwards: the library's
 * own frames are left out. Uses the program's frame walker, if it set one. 0 if unknown. */
uint32_t trace_stack(const void *return_address);

/* The same for its innermost frames only, at a cost that does not grow with its depth. */
uint32_t trace_short_stack(const void *return_address);

#endif
