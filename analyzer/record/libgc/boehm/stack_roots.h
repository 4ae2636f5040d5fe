/* Names the words of stacks and registers: by their variables, where debug information has them. */
#pragma once

#include "analyzer/model/heap/terms.h"
#include "analyzer/record/libgc/boehm/marked_heap.h"

struct root_name {
    char *text; /* to be freed; NULL if the word should be left out */
    enum heap_link link;
    const struct debug_type *target; /* what it is declared to point to, or NULL */
};

struct stack_namer *stack_namer_new(const struct marked_heap *heap, struct code_map *code);
void stack_namer_free(struct stack_namer *namer);
struct root_name stack_namer_name(struct stack_namer *namer, const struct marked_root *root);

/* The word at an offset in a variable that has a type, as "config.hosts[]". */
char *root_name_within(const struct debug_variable *variable, uint64_t offset,
                       const struct debug_type **target);
