/* The values that advice gives to a runtime's flags.
 *
 * In any advice, {heap_size}, {young_size} and {size} become sizes with a unit, such as 512m.
 * {heap_megabytes} and {young_megabytes} become the same figures without one, and {number} becomes
 * a whole number. */
#pragma once

#include <glib.h>

#include "analyzer/rules/evidence.h"

struct advised_sizes {
    double heap_bytes, young_bytes, bytes, number;
};

/* For a rule that works out none of its own: a limit that leaves the live objects room, and a young
 * generation whose collections take little of the time. */
struct advised_sizes sizing_advise(const struct evidence *evidence);

/* Puts the figures in place of their names. */
void sizing_fill_in(GString *text, struct advised_sizes sizes);
