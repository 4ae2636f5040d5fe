/* Stacks are interned as a tree: a stack is its innermost frame and the stack of its caller. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { STACK_MAX_FRAMES = 256 };

#define STACK_UNKNOWN UINT32_MAX /* the tree is full */

/* The stack of `frame` called from `caller`, which is 0 for the outermost. */
uint32_t stack_extend(uint32_t caller, uint64_t frame);

/* Starts a new tree, since addresses have changed their meaning. Needs definitions_lock. */
void stack_forget_all(void);

/* Grows whenever a library has been unloaded. */
extern _Atomic uint32_t stack_epoch;

/* Defines the modules that were loaded since the last call. Needs definitions_lock. */
void stack_modules_refresh(void);

/* Whether the code is in the program or in libc, which are never unloaded. */
bool stack_module_is_permanent(uintptr_t address);

/* Follows the stack by cached rules. Returns false if it holds a frame that has none. */
bool stack_walk_quickly(const void *frame_address, const void *return_address, uint32_t *stack);

/* Drops the rules of code that may have been unloaded. Needs definitions_lock. */
void stack_forget_rules(void);
