/* Words one reference as the program's source has it: a field with its class, a variable with its
 * script, or a local with its frame and thread. All the texts are new. */
#pragma once

#include "analyzer/analysis/causes/walks.h"

#define LOCAL_OPENING "the local in "
#define AWAITING_OPENING "the local " /* of a call that waits; LOCAL_OPENING starts so too */
#define SCOPE_OPENING ", in scope at "

struct named_reference {
    uint32_t source, label, target;
};

static inline const struct heap_type *type_at(struct heap *heap, uint32_t node)
{
    return &heap->types[heap_type_of(heap, node)];
}

/* Whether the reference has a name that source code could have. */
bool reference_is_declared(struct heap *heap, struct named_reference reference);

typedef char *reference_namer(struct walker *walker, const struct item_trail *trail,
                              struct named_reference reference);

/* NULL if the reference is not the program's, or not a framework's. */
reference_namer reference_own_name, reference_framework_name;

/* Cuts "static" and a variable's place off a name, for a sentence beside which they are shown
 * anyway. */
void shorten_own_name(char *name);

/* As "the function tick at app.js:2:91". An object that has no place goes by its type. */
char *object_function_name(struct heap *heap, uint32_t node);
