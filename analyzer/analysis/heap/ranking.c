#include "analyzer/analysis/heap/ranking.h"

#include "analyzer/base/order.h"
#include "analyzer/base/radix.h"

#define SLACK 256

struct ranked_entry {
    uint64_t lightness; /* the weight with its bits inverted, so that the heaviest sorts first */
    uint32_t item;
};

struct ranking ranking_new(uint64_t limit)
{
    return (struct ranking){ .limit = MIN(limit, UINT32_MAX),
                             .entries = g_array_new(false, false, sizeof(struct ranked_entry)) };
}

static int compare_entries(const void *a, const void *b)
{
    const struct ranked_entry *left = a, *right = b;
    return left->lightness != right->lightness
               ? COMPARE_ASCENDING(left->lightness, right->lightness)
               : COMPARE_ASCENDING(left->item, right->item);
}

static bool items_ascend(const GArray *entries)
{
    const struct ranked_entry *all = (const void *)entries->data;
    guint i = 1;
    while (i < entries->len && all[i - 1].item <= all[i].item)
        i++;
    return i >= entries->len;
}

static void drop_lightest(struct ranking *ranking)
{
    /* A whole listing offers its items in order, so a stable sort by weight is enough. */
    if (items_ascend(ranking->entries))
        radix_sort(ranking->entries->data, ranking->entries->len, sizeof(struct ranked_entry));
    else
        g_array_sort(ranking->entries, compare_entries);
    if (ranking->entries->len <= ranking->limit)
        return;
    /* Ties with the last one kept are turned away too, or equal items would all be sorted. */
    size_t last = MAX(ranking->limit, 1) - 1;
    ranking->least_weight =
        ~g_array_index(ranking->entries, struct ranked_entry, last).lightness + 1;
    g_array_set_size(ranking->entries, ranking->limit);
}

void ranking_offer(struct ranking *ranking, uint32_t item, uint64_t weight)
{
    ranking->offered++;
    if (weight < ranking->least_weight)
        return;
    struct ranked_entry entry = { ~weight, item };
    g_array_append_val(ranking->entries, entry);
    if (ranking->entries->len >= 2 * ranking->limit + SLACK)
        drop_lightest(ranking);
}

GArray *ranking_finish(struct ranking *ranking, uint64_t *offered)
{
    drop_lightest(ranking);
    g_autoptr(GArray) entries = g_steal_pointer(&ranking->entries);
    GArray *items = g_array_sized_new(false, false, sizeof(uint32_t), entries->len);
    for (unsigned i = 0; i < entries->len; i++)
        g_array_append_val(items, g_array_index(entries, struct ranked_entry, i).item);
    if (offered)
        *offered = ranking->offered;
    return items;
}
