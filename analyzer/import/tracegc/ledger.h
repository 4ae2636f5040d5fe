/* Puts the collections of one V8 heap on a timeline. Logs and live programs both go through this,
 * so that they are told in the same words. */
#pragma once

#include "analyzer/store/timeline/writer.h"

enum v8_work { V8_WORK_SCAVENGE, V8_WORK_MINOR_MARK_SWEEP, V8_WORK_MARK_COMPACT };

/* V8 stops the program once for each collection. */
struct v8_collection {
    int64_t start_ns, pause_ns;
    int64_t before_bytes, after_bytes, committed_bytes;
    const char *reason; /* V8's own words, or NULL */
    enum v8_work work;
    bool is_incremental; /* most of its marking ran beside the program, before the pause */
    bool lacks_pause;    /* it lies within a longer pause, which is added apart */
};

/* It owns nothing. */
struct v8_ledger {
    struct timeline *timeline;
    int64_t thread;
    int64_t count, used_bytes, allocated_bytes;
};

/* Declares the capabilities of collections, and V8's spaces. `thread` may be UNRECORDED. */
struct v8_ledger v8_ledger_new(struct timeline *timeline, int64_t thread);

/* Takes collections in order of time. */
void v8_ledger_add(struct v8_ledger *ledger, const struct v8_collection *given,
                   const struct space_sizes *sizes, size_t count);

/* The reason of V8's that the text starts with, or else the only one that the text is the start of.
 * NULL if there is none. */
const char *v8_reason_in(const char *text, size_t length);

#define V8_REASON_ALLOCATION "allocation failure"
#define V8_REASON_MARKING "finalize incremental marking"
#define V8_REASON_CALLED "testing" /* what V8 says of a call to gc() */
#define V8_REASON_LAST_RESORT "last resort"
#define V8_REASON_LOW_MEMORY "low memory notification"
#define V8_REASON_EXTERNAL "external memory pressure"
#define V8_REASON_SNAPSHOT "heap profiler"
