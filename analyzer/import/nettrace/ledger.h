/* The running accounts of a process, which single events add to and each collection gets a reading
 * of: segments, committed memory, pins, finalizers, threads and memory pressure. */
#pragma once

#include "analyzer/import/nettrace/collection_details.h"
#include "analyzer/import/nettrace/names.h"

struct clr_ledger *clr_ledger_new(struct timeline *timeline, struct clr_names *names);
void clr_ledger_free(struct clr_ledger *ledger);

/* `gc` is the collection under way, or NULL. */
void clr_ledger_read(struct clr_ledger *ledger, struct clr_event *event,
                     const struct clr_collection *gc);

/* Completes a collection. `sampled_bytes` have been allocated so far, or that is UNRECORDED. */
void clr_ledger_settle(struct clr_ledger *ledger, struct clr_collection *gc, int64_t sampled_bytes);
