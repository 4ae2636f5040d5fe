/* The rank of each id in a set, without sorting the ids.
 *
 * Ids are addresses or serial numbers, so they crowd together. Each occupied page of 256 possible
 * ids has a bitmap, and a rank is a count of bits. For a real heap that takes a few bytes an
 * object, little enough for the cache, in whatever order the ids came. */
#pragma once

#include <stddef.h>

#include "analyzer/base/hash.h"
#include "analyzer/model/heap/terms.h"

#define ID_PAGE_WORDS 4
#define ID_PAGE_SHIFT 8

/* One cache line. */
struct id_page {
    uint64_t words[ID_PAGE_WORDS];
    uint32_t first_ranks[ID_PAGE_WORDS];
    uint64_t key, padding;
};

struct id_slot {
    uint64_t key;
    uint32_t page; /* 0, which is always empty, if the slot is free */
};

struct id_index {
    unsigned shift;    /* low bits that all ids have in common */
    uint64_t low_bits; /* and their value */
    struct id_page *pages;
    size_t page_count;
    struct id_slot *slots; /* open addressing */
    unsigned slot_shift;
    size_t slot_mask;
    uint32_t id_count; /* without repeats */
};

void id_index_build(struct id_index *index, const uint64_t *ids, size_t count);
void id_index_clear(struct id_index *index);

/* Writes the `id_count` ids in ascending order. */
void id_index_list(const struct id_index *index, uint64_t *ids);

static inline uint64_t id_index_key(const struct id_index *index, uint64_t id)
{
    return id >> index->shift >> ID_PAGE_SHIFT;
}

static inline struct id_slot *id_index_first_slot(const struct id_index *index, uint64_t key)
{
    return &index->slots[hash_spread(key) >> index->slot_shift];
}

static inline struct id_slot *id_index_slot(const struct id_index *index, uint64_t key)
{
    struct id_slot *slot = id_index_first_slot(index, key);
    while (slot->key != key && slot->page)
        slot = &index->slots[(slot - index->slots + 1) & index->slot_mask];
    return slot;
}

/* For a baseline x86-64, __builtin_popcountll is a call, which costs more than the counting. */
static inline unsigned count_bits(uint64_t word)
{
    word -= word >> 1 & UINT64_C(0x5555555555555555);
    word = (word & UINT64_C(0x3333333333333333)) + (word >> 2 & UINT64_C(0x3333333333333333));
    return ((word + (word >> 4)) & UINT64_C(0x0f0f0f0f0f0f0f0f)) * UINT64_C(0x0101010101010101) >>
           56;
}

static inline uint32_t id_index_rank_in(const struct id_index *index, uint32_t page, uint64_t id)
{
    uint64_t unit = id >> index->shift;
    unsigned word = unit / 64 % ID_PAGE_WORDS;
    uint64_t up_to_id = index->pages[page].words[word] << (63 - unit % 64);
    if (!(up_to_id >> 63) || (unit << index->shift | index->low_bits) != id)
        return HEAP_NONE;
    return index->pages[page].first_ranks[word] + count_bits(up_to_id) - 1;
}

/* HEAP_NONE if the id is not in the set. */
static inline uint32_t id_index_rank(const struct id_index *index, uint64_t id)
{
    return id_index_rank_in(index, id_index_slot(index, id_index_key(index, id))->page, id);
}
