/* Finds out whether the objects that pile up say themselves that their work is over, in a field
 * such as `closed` or `status`. analyzer/runtimes/end_states.c has the words. */
#pragma once

#include "analyzer/analysis/causes/walks.h"

/* Returns a new sentence, if most of a sample of the items say so, or of the objects that come with
 * each. Otherwise, and if the dump has no values, NULL. `is_sure` is not set by a flag that is
 * false, which may never have been true. */
char *trail_end_state(struct walker *walker, const struct item_trail *trail, bool *is_sure);
