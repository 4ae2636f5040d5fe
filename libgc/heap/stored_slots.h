/* For GCS_VERIFY: the slots that the program has stored a reference into since the last check.
 *
 * Plain data may look like a reference, so only a store through the barrier proves that a word is
 * one. Which object the slot lies in can be found only in a pause, so the slots wait here. */
#pragma once

#include "libgc/heap/heap.h"

/* Makes every GCS_STORE call the library from now on. */
void stored_slots_init(void);

/* In a critical section. `source` is the store's text and place, or NULL. */
void stored_slots_add(uintptr_t slot, const char *source);

/* In a pause, before any object moves. Visits each slot and forgets it. `source` is NULL where it
 * is no longer known, and may lie in a library that has been unloaded. */
void stored_slots_take(void (*visit)(uintptr_t slot, const char *source, void *context),
                       void *context);
