/* Fills in the evidence from a recording. The first error sticks, and later questions do nothing.
 */
#pragma once

#include "analyzer/analysis/timeline/history_totals.h"
#include "analyzer/rules/evidence.h"
#include "analyzer/store/heap/heap.h"
#include "analyzer/store/timeline/stacks.h"

/* `earlier` is as for diagnosis_make. The evidence's names
 * are kept in `names`. `notes` hears of other processes. */
bool evidence_gather(const struct scope *scope, const struct scope *const *earlier,
                     struct table *notes, GStringChunk *names, struct evidence *evidence,
                     GError **error);

/* ---- For the files of this folder ---- */

struct gatherer {
    struct period period;
    const struct stacks *stacks;
    double large_bytes;            /* the least size of a large object; 0 if there are none */
    const struct history *history; /* if there are collections */
    GHashTable *late_survivors;    /* a tally by site, filled in if the heap grows */
    struct evidence *evidence;
    GStringChunk *names;
    GError *error;
};

/* The first row of one of the timeline's own tables. */
struct culprit gather_worst(struct gatherer *gatherer,
                            bool (*fill)(const struct period *, struct table *, GError **),
                            const char *name_column, const char *amount_column);

/* Amounts by name. A name has to outlast the tally, and NULL counts for nobody. */
GHashTable *tally_new(void);
void tally_add(GHashTable *tally, const char *name, double amount);
struct culprit tally_worst(struct gatherer *gatherer, GHashTable *tally);
/* `total` includes what counted for nobody. The tally loses its worst. */
struct top_culprits tally_rank(struct gatherer *gatherer, GHashTable *tally, double total);

/* A frame's label, or NULL if that is a bare address. */
const char *gather_frame(struct gatherer *gatherer, const struct named_frame *frame);

/* A stack's site, and if that is in the runtime's library, the nearest caller that is not. NULL if
 * no frame has a name. */
const char *gather_site(struct gatherer *gatherer, uint32_t stack);

/* "Type.field", or "Type[]" for an array's elements. */
const char *gather_field(struct gatherer *gatherer, const struct heap *heap, uint32_t type,
                         uint32_t label);

double gather_fact(const struct gatherer *gatherer, const char *name);
const char *gather_name(struct gatherer *gatherer, const char *format, ...) G_GNUC_PRINTF(2, 3);
const char *gather_keep(struct gatherer *gatherer, const char *name); /* NULL stays NULL */

/* These run side by side, so none touches what another fills in, except as it says. */
void gather_pauses(struct gatherer *gatherer);
void gather_collections(struct gatherer *gatherer);
void gather_finalizers(struct gatherer *gatherer); /* a part of the above */
void gather_survival(struct gatherer *gatherer);
void gather_memory(struct gatherer *gatherer); /* after gather_survival */
void gather_holes(struct gatherer *gatherer);  /* a part of the above */
void gather_ending(struct gatherer *gatherer); /* after gather_memory */
void gather_splintering(struct gatherer *gatherer);
void gather_growth(struct gatherer *gatherer, const struct heap *heap); /* `heap` may be NULL */
void gather_old_objects(struct gatherer *gatherer);                     /* a part of the above */
void gather_allocations(struct gatherer *gatherer);                     /* after gather_growth */
void gather_heap_contents(struct gatherer *gatherer, struct heap *heap);
void gather_suspects(struct gatherer *gatherer, struct heap *heap); /* a part of the above */

/* These then add to what the timeline told. `earlier` is from heaps_open_before. */
void gather_heap(struct gatherer *gatherer, struct heap *heap);
void gather_heap_growth(struct gatherer *gatherer, const GPtrArray *earlier, struct heap *heap);
void gather_outside(struct gatherer *gatherer, const GPtrArray *earlier, struct heap *heap);
void gather_conservative(struct gatherer *gatherer, struct heap *heap);
void gather_heap_layout(struct gatherer *gatherer, struct heap *heap);
