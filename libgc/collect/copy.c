#include "libgc/collect/copy.h"

#include <pthread.h>

#include "libgc/heap/config.h"
#include "libgc/heap/space.h"

enum {
    COPY_REGION_LINES = 64,
    LARGEST_MOVED_BYTES = 8192, /* a larger object has its lines mostly to itself already */
};

static bool claim_lines(struct traversal *traversal, struct copy_region *region, size_t footprint,
                        enum line_state state, size_t lane)
{
    static pthread_mutex_t workers_lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    size_t least = lines_for(footprint);

    pthread_mutex_lock(&workers_lock);
    struct line_run run =
        space_claim(SPACE_SMALL, least, max_size(least, COPY_REGION_LINES), state).lines;
    pthread_mutex_unlock(&workers_lock);

    size_t bytes = (run.end - run.first) * LINE_BYTES;
    traversal->copy_budget_bytes = bytes ? excess(traversal->copy_budget_bytes, bytes) : 0;
    if (bytes == 0)
        return false;
    if (line_address(run.first) != region->end || heap.states[run.first - 1] != state)
        region->next = line_address(run.first);
    region->end = line_address(run.end);
    lines_prefetch(run, COPY_PREFETCH_BYTES);
    lines_note_lane(line_address(run.first), region->end, lane);
    return true;
}

struct copy_region *copy_find_room(struct traversal *traversal, uint64_t header,
                                   enum line_state state)
{
    size_t size = header_size(header), footprint = payload_footprint(size);
    size_t lane = header_lane(header);
    struct copy_region *region = &traversal->regions[state][lane];

    if (size == HEADER_WIDE || (size > LARGEST_MOVED_BYTES && !config.stress))
        return NULL;
    if (traversal->fills_holes && traversal->destination[state] == GEN2) {
        if (footprint > LINE_BYTES) {
            region = &traversal->regions[state][LANES];
        } else {
            struct hole hole = holes_find(&traversal->searches[lane], lane, footprint);
            *region = (struct copy_region){ hole.start, hole.end };
            traversal->filled_bytes += hole.end - hole.start;
        }
        if (footprint <= region->end - region->next)
            return region;
    }
    return claim_lines(traversal, region, footprint, state, lane) ? region : NULL;
}
