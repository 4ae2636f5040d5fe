/* The timeline's chunk tables. Each has one part for each process. */
#pragma once

#include "analyzer/model/timeline/terms.h"
#include "analyzer/store/chunks.h"

/* A sample's weight is stored as what it adds to the object's own size, which for an exact
 * recording is always 0 and so takes no room. */
enum {
    ALLOCATION_TIME,
    ALLOCATION_THREAD,
    ALLOCATION_TYPE,
    ALLOCATION_STACK,
    ALLOCATION_SPACE,
    ALLOCATION_BYTES,
    ALLOCATION_UNSEEN_BYTES,
    ALLOCATION_TICK_BYTES,
    ALLOCATION_FOLLOWED_BYTES,
    ALLOCATION_COLUMNS
};

enum {
    FATE_TIME,
    FATE_AGE,
    FATE_TYPE,
    FATE_STACK,
    FATE_FOLLOWED_BYTES,
    FATE_DIED,
    FATE_GENERATION,
    FATE_COLLECTIONS,
    FATE_COLUMNS
};

/* A stack's id is its row; row 0 is the empty stack. */
enum { STACK_CALLER, STACK_LOCATION, STACK_COLUMNS };

enum { RAW_TIME, RAW_THREAD, RAW_KIND, RAW_VALUES, RAW_COLUMNS = RAW_VALUES + EVENT_FIELDS };

extern const struct chunk_table allocation_chunks, fate_chunks, stack_chunks, raw_event_chunks;
