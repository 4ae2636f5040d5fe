#include "analyzer/model/heap/flat.h"

#include <sys/mman.h>

#include "analyzer/base/parallel.h"
#include "analyzer/base/thread.h"

#define HUGE_PAGE_BYTES ((size_t)2 << 20)
#define MAX_KEPT 16
#define RANGE_LENGTH (1u << 17)

struct mapped_block {
    char *start;
    size_t bytes; /* whole huge pages, in one mapping; 0 for a small block from malloc */
};

/* Lies just before each array. */
struct array_header {
    struct mapped_block block;
    size_t array_bytes, padding;
};

static GMutex lock;
static struct mapped_block kept[MAX_KEPT];

static struct array_header *header_of(void *array)
{
    return (struct array_header *)array - 1;
}

static size_t whole_pages(size_t bytes)
{
    return (bytes + HUGE_PAGE_BYTES - 1) & -HUGE_PAGE_BYTES;
}

/* Moves a block, or none, to a larger one. Both are aligned, so its huge pages stay whole. */
static struct mapped_block grow_block(struct mapped_block old, size_t bytes)
{
    char *area = mmap(NULL, bytes + HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    size_t lead = -(uintptr_t)area % HUGE_PAGE_BYTES;
    if (area == MAP_FAILED ||
        (old.bytes && mremap(old.start, old.bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED,
                             area + lead) == MAP_FAILED))
        g_error("failed to allocate %zu bytes", bytes);
    if (lead)
        munmap(area, lead);
    munmap(area + lead + bytes, HUGE_PAGE_BYTES - lead);
    madvise(area + lead, bytes, MADV_HUGEPAGE);
    return (struct mapped_block){ area + lead, bytes };
}

/* Cuts up to `bytes` from the kept block that fits best. */
static struct mapped_block take_kept(size_t bytes)
{
    g_mutex_lock(&lock);
    struct mapped_block *best = kept;
    for (struct mapped_block *block = kept; block < kept + MAX_KEPT; block++)
        if (best->bytes < bytes ? block->bytes > best->bytes
                                : block->bytes >= bytes && block->bytes < best->bytes)
            best = block;
    best->bytes -= bytes = MIN(bytes, best->bytes);
    struct mapped_block taken = { bytes ? best->start + best->bytes : NULL, bytes };
    g_mutex_unlock(&lock);
    return taken;
}

static void release_kept(size_t bytes)
{
    for (struct mapped_block block; bytes && (block = take_kept(bytes)).bytes; bytes -= block.bytes)
        munmap(block.start, block.bytes);
}

void flat_release_kept(void)
{
    release_kept(SIZE_MAX);
}

static void keep(struct mapped_block block)
{
    g_mutex_lock(&lock);
    struct mapped_block *slot = kept;
    while (slot < kept + MAX_KEPT && slot->bytes)
        slot++;
    if (slot < kept + MAX_KEPT)
        *slot = block;
    else
        munmap(block.start, block.bytes);
    g_mutex_unlock(&lock);
}

static void *place_array(struct mapped_block block, size_t offset, size_t bytes)
{
    *header_of(block.start + offset) =
        (struct array_header){ .block = block, .array_bytes = bytes };
    return block.start + offset;
}

enum use { WILL_BE_FILLED, WILL_BE_PART_FILLED, MAY_STAY_EMPTY };

static void *allocate(size_t bytes, enum use use)
{
    if (bytes < HUGE_PAGE_BYTES)
        return place_array(
            (struct mapped_block){ g_malloc(sizeof(struct array_header) + bytes), 0 },
            sizeof(struct array_header), bytes);

    /* Arrays that are walked side by side should not all fall into the same cache sets. */
    static int serial;
    size_t offset = 64 * (1 + 5 * ((unsigned)g_atomic_int_add(&serial, 1) % 64));
    size_t needed = whole_pages(offset + bytes);
    struct mapped_block block = take_kept(use == MAY_STAY_EMPTY ? 0 : needed);
    if (block.bytes == needed)
        return place_array(block, offset, bytes);
    release_kept(use == WILL_BE_FILLED ? needed - block.bytes : 0);
    void *array = place_array(grow_block(block, needed), offset, bytes);
    if (use == WILL_BE_FILLED)
        flat_warm(array, block.bytes + HUGE_PAGE_BYTES, 1);
    return array;
}

void *flat_new_partial(size_t count, size_t width)
{
    return allocate(count * width, WILL_BE_PART_FILLED);
}

void *flat_new(size_t count, size_t width)
{
    return allocate(count * width, WILL_BE_FILLED);
}

void *flat_zeroed(size_t count, size_t width)
{
    return memset(flat_new(count, width), 0, count * width);
}

void *flat_resize(void *array, size_t count, size_t width)
{
    size_t bytes = count * width;
    struct array_header old = array ? *header_of(array) : (struct array_header){ 0 };
    if (!old.block.bytes) {
        void *resized = allocate(bytes, MAY_STAY_EMPTY);
        if (array)
            memcpy(resized, array, MIN(bytes, old.array_bytes));
        flat_free(array);
        return resized;
    }
    size_t offset = (char *)array - old.block.start, needed = whole_pages(offset + bytes);
    if (needed < old.block.bytes)
        munmap(old.block.start + needed, old.block.bytes - needed);
    return place_array(needed > old.block.bytes ? grow_block(old.block, needed)
                                                : (struct mapped_block){ old.block.start, needed },
                       offset, bytes);
}

/* The array may have moved since. That does no harm, as populating changes no contents. */
static void *populate(void *pointer)
{
    g_autofree struct mapped_block *block = pointer;
    for (size_t offset = 0; offset < block->bytes; offset += HUGE_PAGE_BYTES)
        if (madvise(block->start + offset, HUGE_PAGE_BYTES, MADV_POPULATE_WRITE) != 0)
            break;
    return NULL;
}

void flat_warm(void *array, size_t first, size_t width)
{
    struct mapped_block block = header_of(array)->block;
    size_t skipped = whole_pages(first * width);
    if (block.bytes <= skipped)
        return;
    block = (struct mapped_block){ block.start + skipped, block.bytes - skipped };
    void *copy = g_memdup2(&block, sizeof block);
    pthread_t thread;
    if (thread_start_elsewhere(&thread, populate, copy))
        pthread_detach(thread);
    else
        g_free(copy);
}

void flat_free(void *array)
{
    if (array && header_of(array)->block.bytes)
        keep(header_of(array)->block);
    else if (array)
        g_free(header_of(array)->block.start);
}

void flat_clear_pointer(void *pointer)
{
    void *array;
    memcpy(&array, pointer, sizeof array);
    memset(pointer, 0, sizeof array);
    flat_free(array);
}

struct range_work {
    size_t count;
    void (*work)(void *context, size_t first, size_t end);
    void *context;
};

static bool run_range(size_t index, void *context, GError **error G_GNUC_UNUSED)
{
    const struct range_work *ranges = context;
    ranges->work(ranges->context, index * RANGE_LENGTH,
                 MIN((index + 1) * RANGE_LENGTH, ranges->count));
    return true;
}

void flat_for_ranges(size_t count, void (*work)(void *context, size_t first, size_t end),
                     void *context)
{
    struct range_work ranges = { count, work, context };
    parallel_for((count + RANGE_LENGTH - 1) / RANGE_LENGTH, run_range, &ranges, NULL);
}

struct reordering {
    uint32_t *to;
    const uint32_t *from, *order;
};

static void gather_range(void *context, size_t first, size_t end)
{
    struct reordering job = *(struct reordering *)context;
    for (size_t i = first; i < end; i++)
        job.to[i] = job.from[job.order[i]];
}

void flat_gather(uint32_t *to, const uint32_t *from, const uint32_t *order, size_t count)
{
    flat_for_ranges(count, gather_range, &(struct reordering){ to, from, order });
}
