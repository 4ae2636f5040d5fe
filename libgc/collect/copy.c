#include "libgc/collect/copy.h"

#include <pthread.h>

#include "libgc/heap/config.h"
#include "libgc/heap/space.h"

enum {
    COPY_REGION_LINES = 64,
    LARGEST_MOVED_BYTES = 8192, /* a larger object has its lines mostly to itself already */
};

bool copy_region_refill(struct traversal *traversal, struct copy_region *region,
                        enum line_state state, size_t size)
{
    static pthread_mutex_t workers_lock = PTHREAD_MUTEX_INITIALIZER;

    if (size == HEADER_WIDE || (size > LARGEST_MOVED_BYTES && !config.stress))
        return false;
    size_t least = lines_for(payload_footprint(size));
    pthread_mutex_lock(&workers_lock);
    struct line_run run =
        space_claim(SPACE_SMALL, least, max_size(least, COPY_REGION_LINES), state).lines;
    pthread_mutex_unlock(&workers_lock);

    size_t bytes = (run.end - run.first) * LINE_BYTES;
    traversal->copy_budget_bytes = bytes ? excess(traversal->copy_budget_bytes, bytes) : 0;
    if (bytes == 0)
        return false;
    if (line_address(run.first) != region->end)
        region->next = line_address(run.first);
    region->end = line_address(run.end);
    return true;
}
