/* What a collection holds, found by the layout in its runtime's description. */
#pragma once

#include "analyzer/values/values.h"

struct value_entry {
    struct value key; /* VALUE_ABSENT except in a map */
    struct value value;
};

struct value_collection {
    enum collection_form form;
    struct value owner;
    const struct collection_plan *plan;
};

/* Returns false if the value is no collection, or has a layout that is not known. */
bool value_as_collection(struct values *values, struct value value,
                         struct value_collection *collection);

/* The number of entries. It walks through those of a collection that does not store it. */
uint64_t collection_size(struct values *values, const struct value_collection *collection);

/* Returns false to stop the walk. */
typedef bool entry_visitor(void *context, struct value_entry *entry);

/* Visits the entries in the collection's own order, but for the first `skip`. Returns false if its
 * inner objects turn out not to have the layout. A chain without an end fails values_check. */
bool collection_walk(struct values *values, const struct value_collection *collection,
                     uint64_t skip, entry_visitor *visit, void *context);
