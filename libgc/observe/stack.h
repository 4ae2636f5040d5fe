/* Stacks are interned as a tree: a stack is its innermost frame and the stack of its caller. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { STACK_MAX_FRAMES = 256, STACK_SHORT_FRAMES = 4 };

/* Grows whenever a library has been unloaded, since addresses may then change their meaning. */
extern _Atomic uint32_t stack_epoch;

extern _Atomic uint32_t stack_next_id;

/* A stack is an array of these, outermost first. */
struct stack_step {
    uint64_t frame;
    uint64_t hash; /* of the epoch, this frame and all its callers */
};

static inline uint64_t stack_empty_hash(void)
{
    return (stack_epoch + 1ull) * 0xd6e8feb86659fd93;
}

static inline struct stack_step stack_step_from(uint64_t caller_hash, uint64_t frame)
{
    unsigned __int128 product = (unsigned __int128)(caller_hash ^ frame) * 0x9e3779b97f4a7c15;
    return (struct stack_step){ frame, (uint64_t)product ^ (uint64_t)(product >> 64) };
}

/* Both give a stack's id, or 0 if there is no room for it. A program tends to repeat its calls in
 * the order that it first made them, so the ids after its `latest` are tried first. `hash` is
 * that of the last step. */
uint32_t stack_intern(uint64_t hash, const struct stack_step *steps, size_t count, uint32_t latest);
/* Keeps the innermost STACK_MAX_FRAMES. */
uint32_t stack_intern_frames(const uint64_t *innermost_first, size_t count);

/* Defines the modules that were loaded since the last call. Needs globals_enter_loader. */
void stack_modules_refresh(void);

/* For a constructor that runs before main: the modules loaded so far stay for good. */
void stack_modules_note_start(void);

/* Whether the code is in one of those, in the program or in libc, which are never unloaded. */
bool stack_module_is_permanent(uintptr_t address);

/* Follows the stack by cached rules. Returns false if it holds a frame that has none. */
bool stack_walk_quickly(const void *frame_address, const void *return_address, uint32_t *stack);

/* The same for the innermost STACK_SHORT_FRAMES, or as many of them as have rules. */
uint32_t stack_walk_briefly(const void *frame_address, const void *return_address);

/* Drops the rules of code that may have been unloaded. Needs definitions_lock. */
void stack_forget_rules(void);
