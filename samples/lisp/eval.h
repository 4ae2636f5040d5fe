/* Runs compiled nodes. A call in tail position takes no stack. */
#pragma once

#include "compile.h"

void evaluator_start(void);

value eval_top_level(const struct node *node);

/* Calls `function` with the items of the list `arguments`. */
value apply(value function, value arguments);
