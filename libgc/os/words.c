#include "libgc/os/words.h"

#include <string.h>

#include "libgc/os/working_memory.h"

enum { FIRST_CAPACITY = 8192, KEPT_CAPACITY = 512 * 1024, FIRST_MAP_CAPACITY = 256 };

void words_grow(struct words *words, size_t more)
{
    size_t capacity = max_size(FIRST_CAPACITY, 2 * (words->count + more));
    size_t bytes = capacity * sizeof(uintptr_t);

    words->items = words->items ? working_memory_resize(words->items,
                                                        words->capacity * sizeof(uintptr_t), bytes)
                                : working_memory_map(bytes);
    words->capacity = capacity;
}

void words_clear(struct words *words)
{
    words->count = 0;
    if (words->capacity > KEPT_CAPACITY)
        words_free(words);
}

void words_free(struct words *words)
{
    os_unmap(words->items, words->capacity * sizeof(uintptr_t));
    *words = (struct words){ 0 };
}

void words_append(struct words *words, const uintptr_t *items, size_t count)
{
    if (count == 0)
        return;
    words_reserve(words, count);
    memcpy(words->items + words->count, items, count * sizeof *items);
    words->count += count;
}

static struct word_pair *probe(const struct word_map *map, uintptr_t key)
{
    size_t mask = map->capacity - 1, at = word_scramble(key) & mask;
    while (map->entries[at].key && map->entries[at].key != key)
        at = (at + 1) & mask;
    return &map->entries[at];
}

uintptr_t *word_map_find(const struct word_map *map, uintptr_t key)
{
    if (map->count == 0)
        return NULL;
    struct word_pair *entry = probe(map, key);
    return entry->key ? &entry->value : NULL;
}

static void grow_map(struct word_map *map)
{
    struct word_map old = *map;

    map->capacity = max_size(FIRST_MAP_CAPACITY, 4 * old.capacity);
    map->entries = working_memory_map(map->capacity * sizeof *map->entries);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].key)
            *probe(map, old.entries[i].key) = old.entries[i];
    word_map_free(&old);
}

uintptr_t *word_map_add(struct word_map *map, uintptr_t key)
{
    if (2 * map->count >= map->capacity)
        grow_map(map);
    struct word_pair *entry = probe(map, key);
    map->count += !entry->key;
    entry->key = key;
    return &entry->value;
}

void word_map_free(struct word_map *map)
{
    os_unmap(map->entries, map->capacity * sizeof *map->entries);
    *map = (struct word_map){ 0 };
}
