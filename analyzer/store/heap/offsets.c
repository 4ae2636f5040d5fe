#include "analyzer/store/heap/offsets.h"

#include "analyzer/store/heap/reading.h"

/* A page is a range of ids. Its table has a cell for each 16 of them, since few objects are
 * smaller. A cell holds the id's low bits, and above those the offset's distance from the page's
 * base. Objects that do not fit in this way are found through the columns. */
#define PAGE_SHIFT 16
#define CELL_SHIFT 4
#define CELL_MASK ((1u << CELL_SHIFT) - 1)
#define CELLS (1u << (PAGE_SHIFT - CELL_SHIFT))
#define MOST_DISTANCE (UINT32_MAX >> CELL_SHIFT)

#define SEARCHES_BEFORE_TABLE 24 /* which together cost about as much as making it */
#define OBJECTS_PER_PAGE 1024    /* bounds the tables at 16 bytes an object */

struct offset_page {
    uint64_t number, base;
    uint32_t *cells; /* or NULL */
    unsigned searches;
};

struct offset_finder {
    struct heap *heap;
    struct offset_page *pages; /* each page has one place here, and pushes out what was there */
    uint64_t page_mask;
};

struct offset_finder *offset_finder_new(struct heap *heap)
{
    size_t count = (size_t)1 << g_bit_storage(heap->node_count / OBJECTS_PER_PAGE);
    struct offset_finder finder = { heap, g_new0(struct offset_page, count), count - 1 };
    return g_memdup2(&finder, sizeof finder);
}

void offset_finder_free(struct offset_finder *finder)
{
    for (uint64_t i = 0; i <= finder->page_mask; i++)
        g_free(finder->pages[i].cells);
    g_free(finder->pages);
    g_free(finder);
}

/* The first id in the range, as its position among all ids; `id_count` if there is none. */
static uint32_t find_rank(struct heap *heap, uint64_t least, uint64_t greatest)
{
    struct column_reader *ids = heap_reader(heap, ID_VALUE);
    uint64_t rank = 0;
    bool ok =
        ids && column_find(ids, (int64_t)least, (int64_t)greatest, &rank, &heap->reading->error);
    return ok ? MIN(rank, heap->reading->id_count) : heap->reading->id_count;
}

static uint64_t offset_at_rank(struct heap *heap, uint32_t rank)
{
    return heap_get(heap, PLACE_OFFSET, heap_get(heap, ID_PLACE, rank));
}

/* `near` is the offset of one of the page's objects. */
static void fill_page(struct heap *heap, struct offset_page *page, uint64_t near)
{
    uint64_t first_id = page->number << PAGE_SHIFT, id;
    page->cells = g_new0(uint32_t, CELLS);
    page->base = near - MIN(near, MOST_DISTANCE / 2);
    for (uint32_t rank = find_rank(heap, first_id, first_id + (1u << PAGE_SHIFT) - 1);
         rank < heap->reading->id_count && !heap->reading->error &&
         (id = heap_get(heap, ID_VALUE, rank)) >> PAGE_SHIFT == page->number;
         rank++) {
        uint64_t distance = offset_at_rank(heap, rank) - page->base;
        if (distance > 0 && distance <= MOST_DISTANCE)
            page->cells[(id >> CELL_SHIFT) % CELLS] = distance << CELL_SHIFT | (id & CELL_MASK);
    }
}

static uint64_t search(struct heap *heap, struct offset_page *page, uint64_t id)
{
    uint32_t rank = find_rank(heap, id, id);
    uint64_t offset = rank < heap->reading->id_count ? offset_at_rank(heap, rank) : 0;
    if (page->number != id >> PAGE_SHIFT) {
        g_free(page->cells);
        *page = (struct offset_page){ .number = id >> PAGE_SHIFT };
    }
    if (!page->cells && ++page->searches >= SEARCHES_BEFORE_TABLE)
        fill_page(heap, page, offset);
    return offset;
}

uint64_t offset_finder_find(struct offset_finder *finder, uint64_t id)
{
    struct offset_page *page = &finder->pages[id >> PAGE_SHIFT & finder->page_mask];
    uint32_t cell = page->cells && page->number == id >> PAGE_SHIFT
                        ? page->cells[(id >> CELL_SHIFT) % CELLS]
                        : 0;
    return cell && (cell & CELL_MASK) == (id & CELL_MASK) ? page->base + (cell >> CELL_SHIFT)
                                                          : search(finder->heap, page, id);
}
