/* The floor: the gcscope API with no collector at all. What is left is the program's own work, a
 * one-word header, zeroing, bump allocation and a card-marking barrier.
 *
 * The first FLOOR_KEPT_MB megabytes that are allocated are never reused. Later objects go round a
 * ring of FLOOR_RING_MB, whether they are alive or not, so a run counts only if its checksum is
 * right. ../sizes has the pairs that are known to work. The calls that allocate nothing come
 * from the shim over Boehm, whose collector never runs. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { FLOOR_CARDS = 1 << 22, FLOOR_CARD_SHIFT = 9 };

extern _Thread_local uintptr_t floor_next __attribute__((tls_model("local-exec")));
extern _Thread_local uintptr_t floor_limit __attribute__((tls_model("local-exec")));
extern volatile char floor_cards[FLOOR_CARDS];

void floor_refill(size_t footprint);

static inline void *floor_allocate(size_t size)
{
    size_t footprint = (size + 15) & ~(size_t)7;
    if (__builtin_expect(floor_next + footprint > floor_limit, 0))
        floor_refill(footprint);
    size_t *header = (size_t *)floor_next;
    floor_next += footprint;
    *header = size;
    return header + 1;
}

static inline void floor_mark_card(const volatile void *slot)
{
    volatile char *card = &floor_cards[((uintptr_t)slot >> FLOOR_CARD_SHIFT) % FLOOR_CARDS];
    if (!*card)
        *card = 1;
}

#define GCS_FLOOR
#include "tests/bench/collector/boehm/gcscope/gc.h"

#undef GCS_STORE
#define GCS_STORE(lvalue, value)                   \
    __extension__({                                \
        __typeof__(lvalue) gcs_value_ = (value);   \
        __typeof__(lvalue) *gcs_slot_ = &(lvalue); \
        *gcs_slot_ = gcs_value_;                   \
        floor_mark_card(gcs_slot_);                \
    })
