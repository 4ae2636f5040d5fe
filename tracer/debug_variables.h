/* A module's variables and functions, as its debug information describes them. Addresses are those
 * of the file, and texts last as long as the symbols. */
#pragma once

#include "tracer/debug_types.h"

struct debug_variable {
    const char *name;              /* NULL if there is none */
    const struct debug_type *type; /* may be NULL */
    uint64_t address;              /* of a global; or of a local, in the process */
    const char *function;          /* of a local */
    int register_number;           /* of a local that is in one, else -1 */
};

struct debug_variable debug_global_at(struct symbol_module *module, uint64_t address);

struct frame_registers {
    uint64_t sp, bp, callers_sp;
};

/* A new array of the locals that are in scope at an address, or NULL if its function has no debug
 * information. One that is kept in pieces is listed for each piece, without a type. */
GArray *debug_locals_at(struct symbol_module *module, uint64_t address,
                        struct frame_registers registers);

struct debug_function {
    bool is_described;   /* else only its size may be known */
    bool gives_memory;   /* it takes an integer and returns a void pointer */
    uint64_t code_bytes; /* 0 if it was inlined, or if that is not known */
};

/* `depth` is a position among the frames of symbols_look_up. */
struct debug_function debug_function_at(struct symbol_module *module, uint64_t address,
                                        unsigned depth);

/* What that function's result points to, or NULL. */
const struct debug_type *debug_result_at(struct symbol_module *module, uint64_t address,
                                         unsigned depth);
