/* Running totals and latest values of a timeline, in constant memory, for those who watch it live.
 */
#pragma once

#include "analyzer/model/timeline/spaces.h"

#define TALLY_RECENT_PAUSES 256
#define TALLY_BUCKETS 16

/* The upper bounds of the histogram's buckets; a further one takes the rest. */
extern const int64_t tally_bucket_ns[TALLY_BUCKETS];

struct tally {
    struct spaces spaces;
    int64_t collections[GEN2 + 1];
    int64_t pauses, pause_ns, longest_pause_ns; /* without those for snapshots */
    int64_t pauses_in_bucket[TALLY_BUCKETS + 1];
    int64_t recent_pause_ns[TALLY_RECENT_PAUSES]; /* pause n is at n modulo the length */
    int64_t sampled_bytes, promoted_bytes, lost_events;

    /* As of the latest collection, or UNRECORDED. */
    int64_t latest_collection, allocated_bytes, committed_bytes;
    struct space_sizes sizes[MOST_SPACES]; /* by the id of the space */
    int64_t resident_bytes;
};

struct tally tally_empty(void);
/* `sizes` are of spaces that the tally has. */
void tally_add_collection(struct tally *tally, const struct collection *collection,
                          const struct space_sizes *sizes, size_t count);
void tally_add_pause(struct tally *tally, const struct pause *pause);
