/* The names of facts, settings and capabilities that tell how a collector was set up. A source sets
 * those that it knows, and the doctor works out its advice from them. */
#pragma once

/* For timeline_set_setting. */
#define SETTING_COLLECTOR "collector"

/* For timeline_set_fact. */
#define FACT_PROCESSORS "processors"       /* that the process may use */
#define FACT_MACHINE_BYTES "machine_bytes" /* the memory of the machine or the container */
#define FACT_WORKERS "workers"             /* the threads that work in a pause */
#define FACT_CONCURRENT_WORKERS "concurrent_workers"
#define FACT_HEAP_LIMIT "heap_limit_bytes"
#define FACT_INITIAL_HEAP "initial_heap_bytes"
#define FACT_YOUNG_LIMIT "young_limit_bytes"
#define FACT_REGION "region_bytes"
#define FACT_LARGE_OBJECT "loh_threshold_bytes"
#define FACT_METADATA_LIMIT "metadata_limit_bytes"
#define FACT_METADATA_THRESHOLD "metadata_threshold_bytes" /* at which it is first collected */
#define FACT_BUFFER_LIMIT "buffer_limit_bytes"             /* of buffers outside the heap */
#define FACT_TENURING_AGE "tenuring_age" /* the most collections that an object stays young */
#define FACT_CYCLE_THRESHOLD \
    "cycle_threshold_percent"          /* how full the heap is when a cycle starts */
#define FACT_RESERVE "reserve_percent" /* of the heap, kept free for survivors */

/* Each is 1 if it holds. Without times, pauses follow one another without a gap. */
#define FACT_UNTIMED "untimed"
#define FACT_PAUSES_UNTOLD "pauses_untold" /* the source has collections, but not their pauses */

/* The source tells of every safepoint or stall, so none in the table means that there was none. */
#define CAPABILITY_SAFEPOINTS "safepoints"
#define CAPABILITY_STALLS "stalls"

/* The kinds of stall. */
#define STALL_ALLOCATION "allocation"
#define STALL_RELOCATION "relocation"

/* What can go wrong in a collection, for its `failure`. */
#define FAILURE_EVACUATION "Evacuation Failure" /* no free region for the survivors */
#define FAILURE_PINNED "Pinned Regions"         /* survivors stayed where they were, by design */
#define FAILURE_PROMOTION "Promotion Failure"   /* no room for them in the old generation */
#define FAILURE_CONCURRENT_MODE "Concurrent Mode Failure" /* the heap filled during a cycle */
#define FAILURE_DEGENERATED "Degenerated" /* likewise, and the cycle was finished in a pause */

/* A category of native_memory. Its bytes are also counted in one of the runtime's own categories.
 */
#define NATIVE_BUFFERS "Direct buffers"
