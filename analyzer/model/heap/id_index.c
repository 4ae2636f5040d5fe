#include "analyzer/model/heap/id_index.h"

#include <stdlib.h>

#include "analyzer/base/order.h"
#include "analyzer/model/heap/flat.h"

#define FIRST_SLOT_BITS 8

/* There is room for half as many pages as there are slots. */
static void hash_pages(struct id_index *index, unsigned slot_bits)
{
    flat_free(index->slots);
    index->slots = FLAT_NEW0(struct id_slot, (size_t)1 << slot_bits);
    index->slot_shift = 64 - slot_bits;
    index->slot_mask = ((size_t)1 << slot_bits) - 1;
    FLAT_RESIZE(index->pages, (size_t)1 << (slot_bits - 1));
    for (size_t page = 1; page < index->page_count; page++)
        *id_index_slot(index, index->pages[page].key) =
            (struct id_slot){ index->pages[page].key, page };
}

static struct id_page *page_for(struct id_index *index, uint64_t key)
{
    if (index->page_count > index->slot_mask / 2)
        hash_pages(index, 64 - index->slot_shift + 1);
    struct id_slot *slot = id_index_slot(index, key);
    if (!slot->page) {
        *slot = (struct id_slot){ key, index->page_count++ };
        index->pages[slot->page] = (struct id_page){ .key = key };
    }
    return &index->pages[slot->page];
}

static int compare_pages(const void *a, const void *b)
{
    uint64_t left = ((const struct id_page *)a)->key, right = ((const struct id_page *)b)->key;
    return COMPARE_ASCENDING(left, right);
}

static void count_ranks(struct id_index *index)
{
    for (size_t i = 0; i < index->page_count; i++) {
        struct id_page *page = &index->pages[i];
        for (int word = 0; word < ID_PAGE_WORDS; word++) {
            page->first_ranks[word] = index->id_count;
            index->id_count += __builtin_popcountll(page->words[word]);
        }
    }
}

void id_index_build(struct id_index *index, const uint64_t *ids, size_t count)
{
    uint64_t differing = 0;
    for (size_t i = 0; i < count; i++)
        differing |= ids[i] ^ ids[0];
    *index = (struct id_index){ .shift = differing ? __builtin_ctzll(differing) : 0 };
    index->low_bits = count ? ids[0] & ((UINT64_C(1) << index->shift) - 1) : 0;
    hash_pages(index, FIRST_SLOT_BITS);
    index->pages[index->page_count++] = (struct id_page){ 0 };

    struct id_page *page = NULL;
    for (size_t i = 0; i < count; i++) {
        uint64_t unit = ids[i] >> index->shift;
        if (!page || page->key != unit >> ID_PAGE_SHIFT)
            page = page_for(index, unit >> ID_PAGE_SHIFT);
        page->words[unit / 64 % ID_PAGE_WORDS] |= UINT64_C(1) << unit % 64;
    }
    qsort(index->pages + 1, index->page_count - 1, sizeof *index->pages, compare_pages);
    hash_pages(index, 64 - index->slot_shift);
    count_ranks(index);
}

void id_index_clear(struct id_index *index)
{
    FLAT_FREE(index->pages);
    FLAT_FREE(index->slots);
}

void id_index_list(const struct id_index *index, uint64_t *ids)
{
    for (size_t i = 0; i < index->page_count; i++) {
        for (uint64_t word = 0; word < ID_PAGE_WORDS; word++) {
            uint64_t first_unit = (index->pages[i].key << ID_PAGE_SHIFT) + word * 64;
            for (uint64_t bits = index->pages[i].words[word]; bits; bits &= bits - 1)
                *ids++ = (first_unit + __builtin_ctzll(bits)) << index->shift | index->low_bits;
        }
    }
}
