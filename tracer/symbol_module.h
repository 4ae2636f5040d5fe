/* What the files that read one module's symbols and debug information share. */
#pragma once

#include <elfutils/libdwfl.h>

#include "tracer/symbols.h"

enum { DEEPEST_SCOPE = 200 };

struct symbol_module {
    Dwfl *session;
    Dwfl_Module *module;
    GStringChunk *texts;
    GArray *ranges; /* sorted; NULL until needed */
    Dwarf_Addr dwarf_bias;
    bool names_only;
    struct debug_catalogue *catalogue; /* of types and variables; NULL until needed */
    void (*free_catalogue)(struct debug_catalogue *catalogue);
};

/* A new array of Dwarf_Die, which matches the frames of symbols_look_up unless it is empty. */
GArray *symbol_module_functions(struct symbol_module *module, uint64_t address);

const char *symbol_module_function_name(struct symbol_module *module, Dwarf_Die *function);
const char *symbol_module_demangle(struct symbol_module *module, const char *name);
