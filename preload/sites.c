#include "preload/sites.h"

#include <stdatomic.h>

#include "preload/boehm.h"

enum { ADDRESS_BITS = 48, CHUNK_BITS = 28 };
#define CHUNK_SITES (((size_t)1 << CHUNK_BITS) / GRANULE_BYTES)

/* Only the pages that are touched cost anything. */
static void *_Atomic chunks;

static void *map_once(void *_Atomic *place, size_t bytes)
{
    void *held = NULL, *mapped = os_map(bytes);

    if (!mapped || atomic_compare_exchange_strong(place, &held, mapped))
        return mapped;
    os_unmap(mapped, bytes);
    return held;
}

static inline uint32_t *site_of(uintptr_t object, bool may_map)
{
    void *_Atomic *table = chunks;

    if (UNLIKELY(!table) && may_map)
        table = map_once(&chunks, sizeof *table << (ADDRESS_BITS - CHUNK_BITS));
    if (!table || object >> ADDRESS_BITS)
        return NULL;
    uint32_t *chunk = table[object >> CHUNK_BITS];
    if (UNLIKELY(!chunk) && may_map)
        chunk = map_once(&table[object >> CHUNK_BITS], CHUNK_SITES * sizeof *chunk);
    return chunk ? &chunk[object / GRANULE_BYTES % CHUNK_SITES] : NULL;
}

void sites_set(uintptr_t object, uint32_t stack)
{
    uint32_t *site = site_of(object, true);
    if (site)
        *site = stack;
}

uint32_t sites_get(uintptr_t object)
{
    const uint32_t *site = site_of(object, false);
    return site ? *site : 0;
}
