/* Questions about one object. */
#include "libgc/roots/thread.h"

const gcs_type *gcs_type_of(const void *object)
{
    return heap_holds((uintptr_t)object) ? object_type((uintptr_t)object) : NULL;
}

size_t gcs_length(const void *object)
{
    return heap_holds((uintptr_t)object) ? object_length((uintptr_t)object) : 0;
}

int gcs_generation_of(const void *object)
{
    int generation = heap_holds((uintptr_t)object) ? (int)reference_age((uintptr_t)object) : -1;
    gcs_keep_alive(object);
    return generation;
}

static uint32_t next_hash(void)
{
    static _Atomic uint64_t streams;
    static __thread uint64_t counter;

    if (!counter)
        counter = ++streams << 40;
    return word_scramble(++counter) % HEADER_MAP_MASK + 1;
}

/* The hash takes the place of the header's reference map, which the type can stand in for. */
uint32_t gcs_identity_hash(const void *object)
{
    uintptr_t address = (uintptr_t)object;
    if (!heap_holds(address))
        return word_scramble(address) & HEADER_MAP_MASK;

    uint64_t header = object_header(address);
    while (!(header & HEADER_BY_TYPE) || header_map(header) == 0) {
        uint64_t hashed = header_without_map(header) | (uint64_t)next_hash() << HEADER_MAP_SHIFT;
        if (__atomic_compare_exchange_n(header_of(address), &header, hashed, false,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            header = hashed;
    }
    return header_map(header);
}
