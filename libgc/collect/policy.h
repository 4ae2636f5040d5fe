/* When to collect, what, and how. This gathers observations for the pure functions of libgc/sizing,
 * keeps what they return, and turns it into requests. Guarded by the heap lock. */
#pragma once

#include "libgc/collect/collection.h"

void policy_init(void);

/* Whether a collection should come before `bytes` more are claimed in a space. */
bool policy_wants_collection(enum space_id space, size_t bytes, struct request *request);

/* Whether the program has outrun the background marker, and must wait for it. */
bool policy_background_is_overdue(size_t bytes);

/* If there is room, lets the heap grow a little before it is overdue again, and returns how long
 * the program should help the marker now. Otherwise returns 0: the marking has to be finished. */
uint64_t policy_grant_grace(size_t bytes);

/* Notes a change in declared native memory. Returns whether that calls for a collection. */
bool policy_change_pressure(size_t added_bytes, size_t removed_bytes, struct request *request);

/* Decides what the collection's traversal moves and where survivors go. */
void policy_plan_trace(struct running_collection *gc);

/* After a gen2 sweep: whether moving objects would pay. */
bool policy_wants_compaction(void);

void policy_learn(const struct running_collection *gc);

/* After a pause: reads the memory load if it is time to, and gives spare memory back. */
void policy_trim(const struct request *request);

/* Whether the next young collection is likely to promote everything untraced. */
bool policy_skips_trace(void);

/* By generation. */
const size_t *policy_budgets(void);

/* How much more the heap can hold before it meets its limit, or the machine's. */
size_t policy_room_bytes(void);
