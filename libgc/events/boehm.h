/* What the observer of Boehm's collector and the recorder agree on, besides the events. */
#pragma once

#include <errno.h>

#include "libgc/events/snapshot.h"

/* The types of its Allocation events: X(constant, id, name). */
#define BOEHM_TYPES(X)                                     \
    X(BOEHM_TYPE_SCANNED, 1, "scanned object")             \
    X(BOEHM_TYPE_ATOMIC, 2, "pointer-free object")         \
    X(BOEHM_TYPE_UNCOLLECTABLE, 3, "uncollectable object") \
    X(BOEHM_TYPE_CUSTOM, 4, "object of a custom kind")     \
    X(BOEHM_TYPE_BATCHED, 5, BOEHM_BATCHED_NAME)
#define BOEHM_BATCHED_NAME "object dealt out of a batch"

#define BOEHM_ENUMERATOR(constant, id, name) constant = (id),
enum boehm_type { BOEHM_TYPES(BOEHM_ENUMERATOR) };

/* Boehm's own numbers. Higher ones are kinds that it or the program has added. */
enum boehm_kind { BOEHM_ATOMIC, BOEHM_NORMAL, BOEHM_UNCOLLECTABLE, BOEHM_ATOMIC_UNCOLLECTABLE };
enum { GRANULE_BYTES = 16, BLOCK_BYTES = 4096 };

/* Why there is no snapshot, beside the errors of writing a file. ECANCELED: the clone died. */
enum {
    BOEHM_NOT_OBSERVED = ENOSYS,
    BOEHM_ROOTS_UNSEEN = ENOTSUP,
    BOEHM_NO_ROOM = ENOMEM,
    BOEHM_NO_SAFE_POINT = EBUSY,
    BOEHM_LOST_THREADS = EOWNERDEAD,
};

/* A snapshot is handed over as a snapshot_header and then records, in the notation of snapshot.h.
 * It is never stored: its addresses and stacks mean something only beside the process's ring. */
enum boehm_record {
    /* u boehm_root, u place, u the word. Its target may be missing from the file. */
    BOEHM_RECORD_ROOT = 1,
    /* u tid or 0, text name. The frames and the stack's roots that follow are this thread's. */
    BOEHM_RECORD_STACK,
    /* u address in the function, u stack pointer, u frame pointer; the innermost first. The roots
     * in registers that follow are this frame's. */
    BOEHM_RECORD_FRAME,
    /* u boehm_finalizer, u Boehm's entry, u the object, u the finalizer's data */
    BOEHM_RECORD_FINALIZER,
    /* s words from the previous object, u bytes, u kind, u site's stack + 1 (0 for a batch),
     * u stack if sampled, u first word if it may be the address of a table of virtual functions.
     * Then for each reference u slot + 1, s words to its target, and u offset into that. Then u 0,
     * and u the words that are neither zero nor references. The objects of a block come together,
     * in order. */
    BOEHM_RECORD_OBJECT,
    BOEHM_RECORD_END,
};

/* Each says what its `place` is. */
enum boehm_root {
    BOEHM_ROOT_DATA,     /* the word's address */
    BOEHM_ROOT_STACK,    /* the word's address */
    BOEHM_ROOT_REGISTER, /* its DWARF number */
    BOEHM_ROOT_PUSHED,   /* the program's code that pushed the range */
    BOEHM_ROOT_MARKED,   /* the program's code that marked the object */
    BOEHM_ROOT_LINK_TABLE,
    BOEHM_ROOT_FINALIZER_TABLE,
    BOEHM_ROOT_COUNT
};

enum boehm_finalizer {
    BOEHM_FINALIZER_REGISTERED,
    BOEHM_FINALIZER_JUST_DIED, /* the snapshot's own collection found it dead */
    BOEHM_FINALIZER_WAITING,   /* an earlier collection did */
};
