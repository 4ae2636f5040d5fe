/* What the entries of a collection show about a leak. `values` may be NULL, for a dump that cannot
 * be opened, and then no object is a collection. */
#pragma once

#include "analyzer/values/entries.h"

bool contents_open(struct values *values, uint32_t node, struct value_collection *collection);

/* Whether it has at least this many entries. It does not count the rest. */
bool contents_reach(struct values *values, const struct value_collection *collection,
                    unsigned entries);

/* A "key" is a map's key, or an element of any other collection. */

/* The type of the first key, or NULL. */
const char *contents_key_type(struct values *values, uint32_t node);

/* Whether most keys are objects, other than texts, that only the collection at `node` retains. */
bool contents_have_lost_keys(struct values *values, struct heap *heap, uint32_t node);

/* Whether three in four of a map's values are collections that are empty. */
bool contents_have_empty_values(struct values *values, const struct value_collection *map);

/* Whether a third of the keys or more repeat the contents of another that is a separate object. */
bool contents_have_equal_keys(struct values *values, uint32_t node);
