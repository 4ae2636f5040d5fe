/* Hash tables that do not keep their objects alive, as for interning strings.
 *
 * A table keeps its entries in one list for each generation, in the order in which they came, and a
 * collection reads only the lists that it condemns, from end to end. It never touches the hash
 * indexes over those lists: it only notes which are out of date, and the program's next lookup
 * mends them. So a young pause costs a few nanoseconds for each young entry, and nothing for the
 * old ones. */
#pragma once

#include "libgc/collect/traversal.h"

/* After a trace, before its sweep: drops the dead from every table. */
void weak_tables_update(const struct traversal *traversal);

void weak_tables_visit(slot_visitor *visit, void *context);
