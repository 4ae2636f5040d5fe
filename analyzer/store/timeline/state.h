/* What the files of the timeline writer share. */
#pragma once

#include "analyzer/store/timeline/columns.h"
#include "analyzer/store/timeline/pack_queue.h"
#include "analyzer/store/timeline/packs.h"
#include "analyzer/store/timeline/row_inserter.h"
#include "analyzer/store/timeline/tables.h"
#include "analyzer/store/timeline/writer.h"

struct timeline {
    struct store *store;
    int64_t process;
    struct row_inserter rows;      /* its error is that of the whole timeline */
    GHashTable *packs;             /* of struct pack_writer, by struct row_table */
    struct pack_queue *only_packs; /* takes their place in a timeline that keeps only packs */
    int64_t start_ns, end_ns;
    uint64_t events, lost_events;
    struct tally tally;
    bool keeps_history;
    struct row_writer *allocations, *fates, *stacks, *raw_events;

    GArray *locations;       /* of uint64_t */
    GArray *named_locations; /* of bool, beside them */
    GArray *stack_locations; /* of uint32_t, by stack */
    GHashTable *interned;    /* of struct interned_step */

    GHashTable *sites; /* of struct site_total */
    struct site_total *recent_sites[256];
    GHashTable *finalizers; /* of struct running_finalizers, by type */

    GHashTable *texts;
    uint32_t event_kinds;
};

void timeline_add_row(struct timeline *timeline, const struct row_table *table, const void *row);

static inline void timeline_append(struct timeline *timeline, struct row_writer *writer,
                                   const uint64_t *row)
{
    if (!timeline->rows.error && (timeline->keeps_history || writer == timeline->stacks))
        row_writer_add(writer, row, &timeline->rows.error);
}

static inline void timeline_widen(struct timeline *timeline, int64_t time_ns)
{
    timeline->start_ns = MIN(timeline->start_ns, time_ns);
    timeline->end_ns = MAX(timeline->end_ns, time_ns);
}

void timeline_start_stacks(struct timeline *timeline);
/* Gives each location that was never named a frame that holds only its address. */
void timeline_finish_stacks(struct timeline *timeline);

void timeline_start_totals(struct timeline *timeline);
void timeline_flush_totals(struct timeline *timeline);
