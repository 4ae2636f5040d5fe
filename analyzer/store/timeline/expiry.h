/* Drops the oldest part of the timelines in a store that is being written. They are to be flushed
 * first. Names, stacks and totals stay, and so do a few older rows, which no question sees. */
#pragma once

#include "analyzer/store/store.h"

/* Sets FACT_KEPT_FROM in each timeline that began before `until_ns`. */
bool timelines_expire(struct store *store, int64_t until_ns, GError **error);

/* Removes what is left of a closed timeline that has expired as a whole. */
bool timeline_forget(struct store *store, int64_t process, GError **error);

/* For a row of `snapshots`. Only such a one is ever dropped: the others cannot come again. */
#define SNAPSHOT_IS_PERIODIC "ifnull(trigger, '') NOT IN ('oom', 'exit')"

/* About the size of what does not expire: stacks and snapshots. */
bool timelines_lasting_bytes(struct store *store, bool with_periodic_snapshots, int64_t *bytes,
                             GError **error);
