/* From a built heap to all that is stored about it. */
#pragma once

#include "analyzer/model/heap/builder.h"
#include "analyzer/model/heap/columns.h"

struct heap_generation_totals {
    struct heap_amount live;
    uint64_t retained_bytes;
};

enum waste_kind { WASTE_DUPLICATES, WASTE_SPARSE, WASTE_KIND_COUNT };

/* Objects with equal contents, or the mostly empty arrays of one route. */
struct heap_waste {
    enum waste_kind kind;
    uint32_t example; /* node */
    uint32_t type;
    uint64_t count;
    uint64_t wasted_bytes; /* in all copies but one, or in empty slots */
    uint64_t slots, used_slots;
    char *value; /* only if the user asked for values */
};

void heap_waste_clear(void *row); /* frees the value of a struct heap_waste */

struct sampled_object {
    uint32_t node, route, stack;
    uint64_t bytes;
};

/* What is small enough for plain tables. */
struct heap_digest {
    uint32_t node_count, reachable_count;
    struct heap_amount held[HOLD_COUNT];
    struct heap_type_totals *types;
    struct heap_generation_totals (
        *generations)[HEAP_MAX_SPACES];      /* of each type; NULL if unknown */
    GArray *waste;                           /* the largest of each kind */
    uint64_t wasted_bytes[WASTE_KIND_COUNT]; /* all of it */
    GArray *sampled;
};

/* Uses up the builder's objects and references; its types and labels remain. Clear the digest also
 * after a failure. */
bool heap_digest_make(struct heap_digest *digest, struct heap_builder *builder,
                      const struct column_sink *sink, GError **error);
void heap_digest_clear(struct heap_digest *digest);
