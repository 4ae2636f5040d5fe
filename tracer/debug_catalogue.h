/* A module's types and global variables, for debug_types.c and debug_variables.c. */
#pragma once

#include <dwarf.h>

#include "tracer/debug_types.h"
#include "tracer/symbol_module.h"

struct global_variable {
    uint64_t address;
    Dwarf_Die entry;
};

struct debug_catalogue {
    GHashTable *types;       /* by the address of their entries */
    GHashTable *definitions; /* of Dwarf_Die: the records that have members, by name */
    GArray *globals;         /* in order of address */
};

/* The first call reads all the module's units. */
struct debug_catalogue *debug_catalogue_of(struct symbol_module *module);

/* The type of a variable, a member or a function's result; NULL for void. */
const struct debug_type *debug_type_of(struct symbol_module *module, Dwarf_Die *owner);

/* The same entry without typedefs and qualifiers. Returns false for void. */
bool debug_plain_type(Dwarf_Die *owner, Dwarf_Die *type);
