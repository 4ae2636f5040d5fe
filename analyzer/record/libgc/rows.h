/* The events of libgcscope that are each one row of a table. */
#pragma once

#include "analyzer/record/libgc/collections.h"

/* Returns false, and does nothing, for any other event. */
bool libgc_rows_add(struct timeline *timeline, const struct libgc_names *names,
                    const struct libgc_event *event);
