/* What a recorder asks of its own recording, to decide what to keep. A periodic snapshot is one
 * that could be taken again: any but those at exit and on running out of memory. */
#pragma once

#include "analyzer/store/store.h"

/* The time of the latest event in any timeline, or 0. */
bool retention_latest_ns(struct store *store, int64_t *latest_ns, GError **error);

bool retention_has_exit_snapshot(struct store *store, bool *has_one, GError **error);

/* Both give a `snapshots.id`, or 0 if there is no such snapshot. */

/* The periodic snapshot that is missed least when `process` is about to get a new one. Those in the
 * middle go first, then a process's first, which is the baseline for growth, and last its latest.
 */
bool retention_least_missed_snapshot(struct store *store, int64_t process, int64_t *snapshot,
                                     GError **error);

/* A periodic snapshot of the process that is neither its first nor among its `recent` latest. */
bool retention_surplus_snapshot(struct store *store, int64_t process, unsigned recent,
                                int64_t *snapshot, GError **error);
