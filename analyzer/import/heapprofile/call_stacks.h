/* Turns the call trees of V8's allocation sampler into a timeline's stacks. A call that comes
 * again, in the same tree or a later one, gets the same stack. */
#pragma once

#include "analyzer/store/timeline/writer.h"

struct call_stacks *call_stacks_new(struct timeline *timeline);
void call_stacks_free(struct call_stacks *stacks);

/* `caller` is 0 for an outermost call. The names may be empty. `line` is where the function starts,
 * from 1, or 0: V8 does not tell the line that allocated. */
uint32_t call_stacks_enter(struct call_stacks *stacks, uint32_t caller, const char *function,
                           const char *script, int64_t line);

typedef struct call_stacks CallStacks; /* for g_autoptr(CallStacks) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallStacks, call_stacks_free)
