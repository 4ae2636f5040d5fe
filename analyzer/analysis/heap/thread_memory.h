/* What each thread keeps alive, and through which of its variables. */
#pragma once

#include "analyzer/store/heap/heap.h"

/* In place of a frame's position: the thread's own fields, as for its thread-local variables. */
#define FRAME_OF_FIELDS (HEAP_NONE - 1)

/* The variables of one frame that refer to objects of one type, or else one field of the thread. */
struct thread_variable {
    uint32_t frame; /* the position in its stack; FRAME_OF_FIELDS; or HEAP_NONE if not recorded */
    uint32_t label, type;
    uint32_t node;  /* the object that keeps most */
    uint64_t count; /* of objects */
    /* What is freed when the frame returns. So what several frames lead to counts for the
     * outermost of them, and what a field leads to counts for no frame. */
    uint64_t bytes;
    /* Something outside the thread holds the objects too. Then `bytes` is 0, and this is what the
     * largest of them retains. */
    bool is_shared;
    uint64_t largest_bytes;
};

/* One thread, or all the virtual threads that have one stack. */
struct thread_group {
    struct heap_thread thread; /* the one that retains most; its node may be HEAP_NONE */
    uint64_t count;
    uint64_t retained_bytes, largest_bytes;
    GArray *nodes;     /* of its live thread objects */
    GArray *variables; /* of struct thread_variable, by frame, and in each the largest first */
};

/* What the groups from position `first` on retain. One thread may own another, and counts once. */
uint64_t thread_groups_retained_bytes(struct heap *heap, const GArray *groups, guint first);

/* Returns an array of struct thread_group: a thread that ran out of memory first, and then those
 * that retain most. If `pattern` is not NULL, only threads with a name that it matches count.
 * A source that scans stacks conservatively has no thread objects or frames. There, each stack
 * that has roots stands for a thread. */
GArray *heap_thread_groups(struct heap *heap, const char *pattern);
