/* The slots outside the heap that the program has registered. Guarded by the heap lock. */
#pragma once

#include "libgc/heap/references.h"
#include "libgc/roots/ranges.h"

struct thread;

struct root {
    struct range range; /* all that it has room for */
    const struct gcs_type *element;
    const uintptr_t *top; /* the program's variable that says how much is in use, or NULL */
    const void *length;   /* likewise */
    size_t length_bytes;
    const struct thread *added_by; /* only to compare: the thread may be gone */
    char name[];
};

/* Of struct root. */
extern struct ranges roots;

/* Of struct root: those whose memory may have gone with a thread. They are scanned as stacks are,
 * which is right whether or not it has. */
extern struct ranges roots_orphaned;

/* Without the lock, at the calling thread's exit. The thread-locals of a library that came by
 * dlopen are not on the thread's stack, but in memory from malloc. */
void roots_remove_own_thread_locals(void);

void roots_remove_within(const struct range *memory);
void roots_orphan_within(const struct range *memory);

/* Any root that another thread added may be one of its thread-locals. */
void roots_orphan_unless_added_by(const struct thread *one, const struct thread *other);

/* A thread that a signal has stopped may be halfway through a change to a root: between a union's
 * tag and its pointer, or between a stack's element and its top. Each pause says how to cope. */
extern enum roots_trust {
    ROOTS_SETTLED, /* no thread was stopped so */
    ROOTS_PINNED,  /* such roots are scanned as stacks are, to their full capacity */
    ROOTS_CHECKED, /* for a snapshot, which frees nothing: a word that is no object is skipped */
} roots_trust;

/* With ROOTS_PINNED, appends the objects up to `oldest` that any word of such a root may refer to.
 * Needs heap.live as it is between collections. */
void roots_pin_unsettled(enum generation oldest, struct words *pins);

/* In a pause. These visit the elements in use, but for those that the call above has pinned. */
void root_visit(const struct root *root, reference_visitor *visit, void *context);
void roots_visit(reference_visitor *visit, void *context);

/* Of the elements in use, as of the latest roots_visit. */
extern size_t roots_visited_bytes;
