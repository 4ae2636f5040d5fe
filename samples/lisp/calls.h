/* The stack of Lisp calls, which errors print and gcscope's profiles show. */
#pragma once

#include "value.h"

struct place {
    const char *file;
    uint32_t line;
};

/* Lives in the C frame that evaluates the function's body. A tail call reuses it. */
struct call {
    struct call *caller;
    const char *function;
    const struct place *place; /* what it is doing now */
};

extern struct call *current_call;
extern uintptr_t stack_limit;

void calls_start(void);

/* Both print the message, its place and the calls that led there, and exit with status 1. */
_Noreturn __attribute__((format(printf, 1, 2))) void fail(const char *format, ...);
_Noreturn void fail_expecting(const char *expected, value got);

extern const char *const tag_names[];

static inline void *expect(value any, enum tag tag)
{
    if (tag_of(any) != tag)
        fail_expecting(tag_names[tag], any);
    return any;
}

static inline void *allocated(void *object)
{
    if (!object)
        fail("out of memory");
    return object;
}

/* Every recursive function calls this. */
static inline void check_stack(void)
{
    if ((uintptr_t)__builtin_frame_address(0) < stack_limit)
        fail("recursion is too deep");
}
