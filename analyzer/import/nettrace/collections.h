/* Pairs suspensions with collections.
 *
 * A pause lasts from the request to suspend until the restart, and is divided as
 * PerfView's GCStats does it: where a background collection begins with a young one, the first
 * gets the wait for threads and the second the time from its own start. Unlike there, a background
 * collection that is over before the program runs again gets its whole pause. */
#pragma once

#include "analyzer/import/nettrace/collection_details.h"

struct clr_collections {
    struct timeline *timeline;
    /* At most one of each is under way, and a young one can run within a background one. */
    struct clr_collection blocking, background;
    int64_t latest_number;
    int64_t snapshot_number; /* a collection that is known to have been made for a heap dump */

    /* PerfView counts until CLR_RESTART_END, and the runtime until CLR_RESTART_BEGIN. They differ
     * when the threads that wake take the processor from the one that is waking them. */
    enum clr_event_kind pause_ends_at;
    bool paused, pause_is_for_remark;
    struct pause pause;
    int64_t restarted_ns;
    uint32_t trigger_stack;

    /* Called for each collection when all is known of it, before it is stored. */
    void (*finishing)(void *context, struct clr_collection *gc);
    void *context;
};

/* `stack` is the timeline's id, for a trigger. */
void clr_collections_read(struct clr_collections *state, struct clr_event *event, uint32_t stack);

/* The one that events now belong to, or NULL. */
struct clr_collection *clr_collections_current(struct clr_collections *state);

/* A background collection that is still running is stored only if the trace `is_whole`. */
void clr_collections_finish(struct clr_collections *state, bool is_whole);
