/* What happens once the strong roots have been traced. */
#pragma once

#include "libgc/collect/collection.h"

/* Traces the values of the dependent handles whose keys are, or thereby become, reachable. Linear
 * in the number of handles, however they are chained. */
void weak_trace_dependents(struct traversal *traversal, const struct words *handles);

/* Dependent handles, short weak handles, finalization, long weak handles, samples: in that order.
 */
void weak_finish_trace(struct running_collection *gc);
