#include "analyzer/import/nettrace/generations.h"

#include "analyzer/base/order.h"
#include "libgc/events/schema.h"

static int compare_starts(const void *first, const void *second)
{
    const struct generation_range *a = first, *b = second;
    return COMPARE_ASCENDING(a->start, b->start);
}

/* They come before a collection too, and those after it lie between its history and its end. */
void generation_ranges_read(GArray *ranges, const struct clr_event *event)
{
    const uint64_t *field = event->fields;

    if (event->kind == CLR_GLOBAL_HISTORY) {
        g_array_set_size(ranges, 0);
    } else if (event->kind == CLR_GC_END) {
        g_array_sort(ranges, compare_starts);
    } else if (event->kind == CLR_GENERATION_RANGE && field[0] < GENERATION_COUNT && field[2]) {
        struct generation_range range = { field[1], field[2], (unsigned)field[0] };
        g_array_append_val(ranges, range);
    }
}

static int compare_with_range(const void *key, const void *element)
{
    const struct generation_range *range = element;
    uint64_t address = *(const uint64_t *)key;
    return address < range->start ? -1 : address - range->start >= range->bytes;
}

const struct generation_range *generation_range_at(const GArray *ranges, uint64_t address)
{
    return ranges->len ? bsearch(&address, ranges->data, ranges->len,
                                 sizeof(struct generation_range), compare_with_range)
                       : NULL;
}
