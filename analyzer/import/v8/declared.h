/* Tells the names that code declares from those that data made.
 *
 * In JavaScript any string can become the name of a property, a symbol, a class or a function, and
 * a token looks much like an identifier. So a name counts as declared only if the snapshot shows
 * it in the program's code or in the runtime's own tables. Every other name is treated as data. */
#pragma once

#include "analyzer/import/v8/snapshot.h"

/* Fills `snapshot->declared_names`. It must run before the edges are named. */
void v8_find_declared_names(struct v8_snapshot *snapshot);

/* The last step of v8_find_declared_names. */
void v8_declare_fields_of_cold_classes(struct v8_snapshot *snapshot);

/* Whether a name may be stored. Every name may if the user asked for values. */
bool v8_may_show(const struct v8_snapshot *snapshot, const char *name);
