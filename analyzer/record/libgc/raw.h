/* Keeps each of libgcscope's events as it came, described from the schema. */
#pragma once

#include "analyzer/record/libgc/collections.h"

/* Starts as zeros, but for the first two. */
struct libgc_raw {
    struct timeline *timeline;
    const struct libgc_names *names;
    uint32_t kinds[64]; /* by event id; 0 until one has come */
};

/* Returns false, and skips the event, if it is unknown or lacks fields. */
bool libgc_raw_add(struct libgc_raw *raw, const struct libgc_event *event, size_t field_count);
