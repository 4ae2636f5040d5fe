/* The types of C and C++ data, from a module's debug information. All of it lasts as long as the
 * symbols do. */
#pragma once

#include "tracer/symbols.h"

struct debug_type {
    const char *name;
    uint64_t bytes;    /* 0 if it is only declared */
    bool is_record;    /* a struct, class or union */
    bool has_tail;     /* its last member is an array of any length */
    bool has_pointers; /* also true where that is not known */
};

/* A word inside a variable or an object. */
struct debug_field {
    const char *name; /* as "head.next" or "slots[].key"; "" for the whole; NULL if not known */
    const struct debug_type *target; /* what it is declared to point to, or NULL */
};

/* An offset beyond the type's end lies in its tail, or else in a further element of an array. */
struct debug_field debug_type_field(const struct debug_type *type, uint64_t offset);
