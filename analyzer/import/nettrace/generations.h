/* Which addresses belong to which generation, as the runtime tells it after a collection. */
#pragma once

#include "analyzer/import/nettrace/events.h"

struct generation_range {
    uint64_t start, bytes;
    unsigned generation; /* an enum generation */
};

/* `ranges` holds struct generation_range, in order of address. */
void generation_ranges_read(GArray *ranges, const struct clr_event *event);

/* NULL if no range holds the address. */
const struct generation_range *generation_range_at(const GArray *ranges, uint64_t address);
