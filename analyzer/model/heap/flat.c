#include "analyzer/model/heap/flat.h"

#include <sys/mman.h>
#include <unistd.h>

#include "analyzer/base/parallel.h"

#define HUGE_PAGE_BYTES (2u << 20)
#define RANGE_LENGTH (1u << 18)

/* The advice covers whole pages, so a block that malloc mapped stays one mapping and can still
 * grow without a copy. It changes no contents, and may be refused. */
static void *prefer_huge_pages(void *array, size_t bytes)
{
    if (bytes >= 2 * HUGE_PAGE_BYTES) {
        size_t lead = (uintptr_t)array % (size_t)getpagesize();
        madvise((char *)array - lead, lead + bytes, MADV_HUGEPAGE);
    }
    return array;
}

void *flat_resize(void *array, size_t count, size_t width)
{
    return prefer_huge_pages(g_realloc_n(array, MAX(count, 1), width), count * width);
}

void *flat_zeroed(size_t count, size_t width)
{
    return prefer_huge_pages(g_malloc0_n(MAX(count, 1), width), count * width);
}

struct ranges {
    size_t count;
    void (*work)(void *context, size_t first, size_t end);
    void *context;
};

static bool run_range(size_t index, void *context, GError **error G_GNUC_UNUSED)
{
    const struct ranges *ranges = context;
    ranges->work(ranges->context, index * RANGE_LENGTH,
                 MIN((index + 1) * RANGE_LENGTH, ranges->count));
    return true;
}

void flat_for_ranges(size_t count, void (*work)(void *context, size_t first, size_t end),
                     void *context)
{
    struct ranges ranges = { count, work, context };
    parallel_for((count + RANGE_LENGTH - 1) / RANGE_LENGTH, run_range, &ranges, NULL);
}

struct gathering {
    uint32_t *to;
    const uint32_t *from, *order;
};

static void gather_range(void *context, size_t first, size_t end)
{
    struct gathering job = *(struct gathering *)context;
    for (size_t i = first; i < end; i++)
        job.to[i] = job.from[job.order[i]];
}

void flat_gather(uint32_t *to, const uint32_t *from, const uint32_t *order, size_t count)
{
    flat_for_ranges(count, gather_range, &(struct gathering){ to, from, order });
}
