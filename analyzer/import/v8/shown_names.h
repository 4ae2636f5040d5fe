/* Takes the program's data out of the names that V8 gives to nodes and properties. */
#pragma once

#include "analyzer/import/v8/snapshot.h"

/* Returns what may be stored of a node's name, as a new string. It is empty for a function whose
 * name is withheld, and NULL if the file was cut short before the name. */
char *v8_shown_node_name(const struct v8_snapshot *snapshot, enum v8_node_type type,
                         uint32_t name_number);

/* Whether a property's name may be stored. It may be "x", "get x", "set x" or "<symbol x>". */
bool v8_may_show_property(const struct v8_snapshot *snapshot, const char *name);

/* V8 names an object after its Symbol.toStringTag, which can be any string. This gives each object
 * whose name is withheld that of its constructor. It must run before the edges are named. */
void v8_replace_withheld_tags(struct v8_snapshot *snapshot);
