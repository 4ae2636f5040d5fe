/* The sampled objects that are alive. Boehm reuses addresses, so each is dropped when it dies. */
#pragma once

#include "libgc/os/words.h"

enum { FOLLOWED_FILTER_BITS = 18 };

/* Has a bit set for each followed object, so that most calls of GC_free need no look-up. */
extern uint64_t followed_filter[(1 << FOLLOWED_FILTER_BITS) / 64];

static inline size_t followed_filter_bit(uintptr_t object)
{
    return object * 0x9e3779b97f4a7c15u >> (64 - FOLLOWED_FILTER_BITS);
}

static inline bool followed_may_have(uintptr_t object)
{
    size_t bit = followed_filter_bit(object);
    return followed_filter[bit / 64] >> bit % 64 & 1;
}

/* Gives the sample's id. */
uint32_t followed_add(uintptr_t object, uint32_t stack);

void followed_note_free(uintptr_t object, uint64_t collection);

/* At a collection's end, with Boehm's lock: reports those that it has not marked. */
void followed_sweep(uint64_t collection);

/* In the child of a fork. */
void followed_forget(void);

/* In a snapshot's clone: the stack of a followed object, or 0. */
uint32_t followed_stack(uintptr_t object);
