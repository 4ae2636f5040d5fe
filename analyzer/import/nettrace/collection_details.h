/* What the runtime reports within one collection: sizes, phases and mechanisms. */
#pragma once

#include "analyzer/import/nettrace/events.h"
#include "analyzer/store/timeline/writer.h"

#define CLR_MOST_HEAPS 1024

struct clr_phase {
    int64_t ns, bytes;
};

struct clr_collection {
    bool open;
    bool has_stats;     /* they come at its end */
    bool is_concurrent; /* the program has run since it began */
    struct collection told;
    struct space_sizes sizes[GENERATION_COUNT];
    int64_t heaps, heap_histories, memory_load_percent;
    int64_t charged_from_ns; /* in the pause in which it began, or UNRECORDED after that */

    /* Each heap marks for itself, so these are sums over `marking_heaps`. */
    struct clr_phase marks[PHASE_FINALIZATION + 1];
    int64_t phase_ns[PHASE_COUNT];
    unsigned marking_heaps;
    int64_t marked_until_ns[CLR_MOST_HEAPS];
};

void clr_collection_begin(struct clr_collection *gc, const struct clr_event *start);
void clr_collection_read(struct clr_collection *gc, struct clr_event *event);

/* A server's background collection gives its histories after its statistics. */
bool clr_collection_is_told(const struct clr_collection *gc);

/* Once, after its last event. */
void clr_collection_close(struct clr_collection *gc);
void clr_collection_store(const struct clr_collection *gc, struct timeline *timeline);
