/* Finds the heap in a core that has lost the runtime's own data.
 *
 * A core is written in order of address. The collector's table of regions comes first, then the
 * objects, and only near the end the types and the data from which the runtime's reader starts. So
 * a core that is cut short usually has the table, and its records can be known by their shape.
 * Under a limit on the heap, as in a container, the table may come after the objects instead. */
#pragma once

#include "analyzer/import/core/facts.h"
#include "analyzer/import/core/memory.h"

/* The first word of the type that marks free space. That type lies apart from the others. */
#define CLR_FREE_SPACE_WORD UINT64_C(0x1880000001)

/* Of struct clr_segment, in order of address. The three generations of small objects are not told
 * apart, and all have CLR_GEN_2. Without the table, they take in the unused parts of regions too.
 */
GArray *clr_find_regions(const struct core *core, bool *has_table);
