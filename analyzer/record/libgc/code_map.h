/* Which module lies at each address of a recorded process, and which addresses its stacks have. */
#pragma once

#include "libgc/events/ring.h"
#include "tracer/symbols.h"

struct code_place {
    const char *module;            /* the file's own name; NULL if no module lies there */
    struct symbol_module *symbols; /* NULL as well if the file cannot be read */
    uint64_t address;              /* in the file, if there is one */
};

struct code_map *code_map_new(struct symbols *symbols, pid_t pid);
/* Symbols serve one thread at a time, so another thread takes a copy with symbols of its own. */
struct code_map *code_map_copy(const struct code_map *map, struct symbols *symbols);
void code_map_free(struct code_map *map);

enum module_change { MODULE_IS_DAMAGED, MODULE_IS_ADDED, MODULE_REPLACES_OTHERS };
enum module_change code_map_define_module(struct code_map *map,
                                          const struct definition *definition);

struct code_place code_map_find(struct code_map *map, uint64_t address);
bool code_map_has(const struct code_map *map, uint64_t address);

/* The paths of the modules whose files could not be read. */
const GPtrArray *code_map_unread_modules(const struct code_map *map);

/* Stacks are numbered from 1, in the order of these calls. */
void code_map_define_stack(struct code_map *map, uint64_t return_address);

/* The innermost return address of a stack, or 0 if there is no such stack. */
uint64_t code_map_return_address(const struct code_map *map, uint32_t stack);
