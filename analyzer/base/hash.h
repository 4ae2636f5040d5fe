/* Numbers as the keys of hash tables. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Fibonacci hashing: the high bits are the well mixed ones. */
static inline uint64_t hash_spread(uint64_t key)
{
    return key * UINT64_C(0x9e3779b97f4a7c15);
}

/* Two 32-bit numbers as the key of a GHashTable. g_direct_hash would see only the second. */
static inline void *pair_key(uint32_t first, uint32_t second)
{
    return GSIZE_TO_POINTER((gsize)first << 32 | second);
}

static inline guint pair_hash(const void *key)
{
    return hash_spread(GPOINTER_TO_SIZE(key)) >> 32;
}
