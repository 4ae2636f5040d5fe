/* Follows sampled objects until they die. */
#pragma once

#include "libgc/collect/collection.h"

/* Without the heap lock. Returns the sample's id. */
uint64_t lifetimes_follow(uintptr_t object, uint32_t stack);

/* After a trace, before its sweep: emits who died and who was promoted. */
void lifetimes_update(struct running_collection *gc);

void lifetimes_visit(slot_visitor *visit, void *context);

/* Adds each followed object and its allocation's stack. */
void lifetimes_list_stacks(struct word_map *stacks);

/* With the heap lock, when nobody is listening any more. */
void lifetimes_forget(void);

/* Held across fork. */
void lifetimes_lock(void);
void lifetimes_unlock(void);
