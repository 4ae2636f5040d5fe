/* The rank of each id in a set, without sorting the ids.
 *
 * Ids are addresses or serial numbers, so they crowd together. Each occupied page of 512 possible
 * ids has a bitmap, and a rank is a count of bits. For a real heap that takes about a byte an
 * object, little enough for the cache, in whatever order the ids came. */
#pragma once

#include <stddef.h>

#include "analyzer/model/heap/terms.h"

#define ID_PAGE_WORDS 8
#define ID_PAGE_SHIFT 9

struct id_page {
    uint64_t key;
    uint32_t first_rank;
    uint16_t bits_before[ID_PAGE_WORDS];
    uint64_t words[ID_PAGE_WORDS];
};

struct id_index {
    unsigned shift;    /* low bits that all ids have in common */
    uint64_t low_bits; /* and their value */
    struct id_page *pages;
    size_t page_count;
    uint32_t *slots; /* open addressing: a page's position + 1, or 0 */
    unsigned slot_shift;
    size_t slot_mask;
    uint32_t id_count; /* without repeats */
};

void id_index_build(struct id_index *index, const uint64_t *ids, size_t count);
void id_index_clear(struct id_index *index);

/* Writes the `id_count` ids in ascending order. */
void id_index_list(const struct id_index *index, uint64_t *ids);

static inline uint32_t *id_index_slot(const struct id_index *index, uint64_t key)
{
    size_t slot = key * UINT64_C(0x9e3779b97f4a7c15) >> index->slot_shift;
    while (index->slots[slot] && index->pages[index->slots[slot] - 1].key != key)
        slot = (slot + 1) & index->slot_mask;
    return &index->slots[slot];
}

/* HEAP_NONE if the id is not in the set. */
static inline uint32_t id_index_rank(const struct id_index *index, uint64_t id)
{
    uint64_t unit = id >> index->shift;
    uint32_t slot = *id_index_slot(index, unit >> ID_PAGE_SHIFT);
    if (!slot || (unit << index->shift | index->low_bits) != id)
        return HEAP_NONE;

    const struct id_page *page = &index->pages[slot - 1];
    unsigned word = unit / 64 % ID_PAGE_WORDS;
    uint64_t up_to_id = page->words[word] << (63 - unit % 64);
    if (!(up_to_id >> 63))
        return HEAP_NONE;
    return page->first_rank + page->bits_before[word] + __builtin_popcountll(up_to_id) - 1;
}
