/* Works out the types of a heap from its objects alone, for a core that has lost the runtime's.
 *
 * An object starts with the address of its type, and the types lie together in memory that a core
 * lists even if it has lost the contents. So the start of an object can be recognised, and the
 * distances between starts tell a type's size, and whether it is a string or an array. */
#pragma once

#include "analyzer/import/core/facts.h"
#include "analyzer/import/core/memory.h"

/* Returns a table of struct clr_class, by address. They have no fields, and but for System.String
 * their names only describe them. `segments` is from clr_find_regions. */
GHashTable *clr_guess_types(const struct core *core, const GArray *segments);
