/* What gcscope and its agent inside a Node process say to each other. Both come from one build, so
 * nothing here has a version.
 *
 * Each of Node's heaps, that of the main thread or of a worker, has one agent. The agent connects
 * to a socket of gcscope's, and sends a greeting with the descriptor of a ring in shared memory. It
 * writes its records to that ring as things happen, so they outlast a crash. When gcscope's end of
 * the socket is shut, for whatever reason, the agent leaves the process. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

/* ---- Over the socket ---- */

#define NODE_ASK_FOR_SNAPSHOT 'S' /* all that gcscope ever sends */

/* Why an agent that was asked to sample allocations does not. */
enum node_sampling { NODE_SAMPLING_AS_ASKED, NODE_SAMPLER_TAKEN, NODE_SAMPLER_UNKNOWN };

/* The agent's first message. The texts need not be terminated. */
struct node_greeting {
    int64_t monotonic_ns, unix_ns; /* one moment by both of its clocks */
    int64_t thread;                /* a worker's thread id, or 0 for the main thread */
    int64_t sampling;              /* an enum node_sampling */
    int64_t heap_bytes;
    int64_t old_limit_bytes;
    int64_t semi_space_bytes; /* the greatest size of one, if it has been set; else 0 */
    char name[128], version[32];
};

/* Every later message. If the snapshot was written, the descriptor of its file comes along. */
struct node_snapshot_notice {
    int64_t pause_ns, is_at_exit;
    char problem[200];
};

/* ---- In the ring ---- */

#define NODE_RING_BYTES (UINT64_C(4) << 20)

/* The counters only grow, and a byte lies at its count modulo the size. */
struct node_ring {
    _Atomic uint64_t written, lost_records;
    _Alignas(64) _Atomic uint64_t read;
    _Alignas(64) uint8_t bytes[NODE_RING_BYTES];
};

enum node_record_kind { NODE_COLLECTION = 1, NODE_SAMPLES, NODE_SNAPSHOT_PAUSE };

/* Starts each record. Times are by the agent's CLOCK_MONOTONIC. */
struct node_record {
    uint32_t kind, size; /* the size includes this header */
    int64_t start_ns, end_ns;
};

enum node_space { NODE_YOUNG, NODE_OLD, NODE_LARGE, NODE_CODE, NODE_EXTERNAL, NODE_SPACE_COUNT };

struct node_sizes {
    int64_t used_bytes[NODE_SPACE_COUNT], committed_bytes[NODE_SPACE_COUNT];
};

/* V8's GCType and GCCallbackFlags. */
enum { V8_SCAVENGE = 1, V8_MINOR_MARK_SWEEP = 2, V8_MARK_COMPACT = 4, V8_INCREMENTAL_MARKING = 8 };
enum { V8_FORCED = 4, V8_ALL_GARBAGE = 16, V8_ALL_EXTERNAL_MEMORY = 32, V8_LAST_RESORT = 128 };

/* The rest of a NODE_COLLECTION. */
struct node_collection {
    uint32_t type, flags;
    uint32_t is_incremental; /* it finishes a marking that ran beside the program */
    uint32_t is_for_snapshot;
    struct node_sizes before, after;
};

/* The rest of NODE_SAMPLES is a call tree, in which each caller comes before its callees. Each call
 * is followed by its function's name, its script's name, and its sizes. */
struct node_call {
    uint32_t depth; /* 0 for the outermost */
    uint32_t line, function_length, script_length, size_count;
};

struct node_size_count {
    uint64_t bytes;
    uint64_t objects; /* V8's estimate from the samples of that size */
};

#define NODE_DEEPEST_STACK 32
#define NODE_LONGEST_NAME 1024
