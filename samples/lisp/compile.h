/* Forms to trees of nodes, with syntax checked and each variable's position worked out.
 *
 * An environment is an array: the enclosing environment, and then the variables. */
#pragma once

#include "calls.h"

enum operation {
    OP_CONSTANT,   /* `datum` */
    OP_LOCAL,      /* variable `slot`, `depth` environments out; `datum` is its name */
    OP_GLOBAL,     /* the symbol `datum` */
    OP_SET_LOCAL,  /* like those two, from the one child */
    OP_SET_GLOBAL, /* which must be defined */
    OP_DEFINE_GLOBAL,
    OP_IF, /* test, then, else */
    OP_AND,
    OP_OR,
    OP_SEQUENCE,
    OP_LET,    /* the values, then the body, which runs in a new environment of `slots` */
    OP_LAMBDA, /* the body, likewise; `datum` is its name, or NULL */
    OP_CALL,   /* the function, then the arguments */
};

struct node {
    enum operation operation;
    uint32_t count; /* of children */
    union {
        struct {
            uint32_t depth, slot;
        };
        struct {
            uint32_t slots, parameters; /* the latter without a rest parameter */
            bool has_rest;
        };
    };
    struct place place;
    value datum;
    struct node *children[];
};

void compiler_start(void);

/* Moves `place` through the form's lines, so that errors are reported at the right one. */
struct node *compile_top_level(value form, struct place *place);

/* A call of the first of `values` with the others, none of which is evaluated again. */
struct node *compile_application(value values, struct place where);

static inline const char *function_name(const struct node *lambda)
{
    return lambda->datum ? ((struct symbol *)lambda->datum)->name : "lambda";
}
