/* Finds the large arrays that hold no references. The graph does not depend on their contents, so a
 * copy can take those after the pause. */
#pragma once

#include "analyzer/import/core/reader.h"

/* Of struct large_array, in order of address. The core may be torn; then some are not found. */
GArray *large_arrays_find(const struct core *core, struct clr_reader *reader);

struct large_array {
    uint64_t address;
    uint64_t type, length; /* its first two words */
    uint64_t start, end;   /* the whole pages of its contents */
    bool is_in_one_piece;  /* in the core in which it was found */
};

/* The first that ends above the address, or NULL. `arrays` may be NULL. */
const struct large_array *large_array_from(const GArray *arrays, uint64_t address);

/* Removes those that a later core no longer has in the same place, and tells if there were any. */
bool large_arrays_drop_gone(GArray *arrays, const struct core *core);
