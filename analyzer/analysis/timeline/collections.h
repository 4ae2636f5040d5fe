/* Collections, one a row, and the parts of one collection's story. */
#pragma once

#include "analyzer/analysis/timeline/period.h"

enum collection_order { COLLECTIONS_BY_NUMBER, COLLECTIONS_BY_PAUSE };

bool collections_table(const struct period *period, enum collection_order order, struct table *out,
                       GError **error);

/* What the kernel saw in the pauses of each of the period's collections. Free it with
 * g_hash_table_unref. A collection that it did not watch has a cost that is UNRECORDED. */
GHashTable *collections_costs(const struct period *period, GError **error);
struct pause_cost collections_cost_of(GHashTable *costs, int64_t number);

/* Narrows a period to one collection and its pauses. */
bool collections_narrow(struct period *period, int64_t number, GError **error);

/* For a narrowed period: sentences on what happened, as notes; and the sizes of its spaces. */
bool collections_tell(const struct period *period, struct table *out, GError **error);
bool collections_sizes_table(const struct period *period, struct table *out, GError **error);
