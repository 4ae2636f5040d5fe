/* A vector and a hash map of words that take memory straight from the kernel, because a stopped
 * thread may hold malloc's lock. Zeroed means empty. */
#pragma once

#include "libgc/os/os.h"

struct words {
    uintptr_t *items;
    size_t count, capacity;
};

void words_grow(struct words *words, size_t more);

/* Empties it, and gives back the memory of a large one. */
void words_clear(struct words *words);
void words_free(struct words *words);

static inline void words_reserve(struct words *words, size_t more)
{
    if (UNLIKELY(words->capacity - words->count < more))
        words_grow(words, more);
}

static inline void words_push(struct words *words, uintptr_t word)
{
    words_reserve(words, 1);
    words->items[words->count++] = word;
}

void words_append(struct words *words, const uintptr_t *items, size_t count);

/* Keys are not zero. An entry with a zero key is unused. */
struct word_map {
    struct word_pair {
        uintptr_t key, value;
    } * entries;
    size_t count, capacity;
};

/* The key's value: NULL if absent, or else added as zero. Valid until the next addition. */
uintptr_t *word_map_find(const struct word_map *map, uintptr_t key);
uintptr_t *word_map_add(struct word_map *map, uintptr_t key);
void word_map_free(struct word_map *map);

/* A bijection whose every output bit depends on every input bit (SplitMix64's constants). */
static inline uint64_t word_scramble(uint64_t word)
{
    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9u;
    word = (word ^ word >> 27) * 0x94d049bb133111ebu;
    return word ^ word >> 31;
}
