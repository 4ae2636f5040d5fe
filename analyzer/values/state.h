/* What the files of this folder share. */
#pragma once

#include "analyzer/values/values.h"

struct values {
    struct heap *heap;
    struct dump *dump; /* NULL if there are only references */
    const struct value_reader *reader;
    void *state; /* the reader's */
    char *lack;
    GError *error; /* the first that is neither the heap's nor the dump's */

    GHashTable *paths;   /* from a text in the runtime's description to its struct value_path */
    GHashTable *aliases; /* from a struct value_type to its struct alias */
    GHashTable *plans;   /* from a struct value_type to the layouts that it may have */
};

/* Stands in for the reader of a format that holds no values. It needs no dump. */
extern const struct value_reader references_reader;

/* The parsed form of a path in the runtime's description. NULL gives the empty path. */
const struct value_path *values_path(struct values *values, const char *text);
