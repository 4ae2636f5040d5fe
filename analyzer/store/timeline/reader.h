/* Reads a timeline's rows back, as the structs that were written.
 *
 *     const struct marker_list *markers = read_markers(period, error);
 *     for (EACH_ROW(marker, markers))
 *         puts(marker->name);
 *     return markers;
 *
 * A read_ function gives a list that belongs to the store, and is read once for all the parts of an
 * answer. It gives NULL on failure, and also if `*error` is set already; EACH_ROW takes that as an
 * empty list. A visit_ function is for rows that are too many to keep.
 *
 * Rows come in the order of their collections or their times. Equal texts are the same pointer, and
 * last as long as the program. No figure is beyond 2^61, but one may be anything else: the file is
 * a stranger's. */
#pragma once

#include "analyzer/model/timeline/kernel.h"
#include "analyzer/model/timeline/rows.h"
#include "analyzer/model/timeline/spaces.h"
#include "analyzer/store/store.h"

/* The stretch of one process's timeline that a question is about. A row that belongs to a
 * collection is picked by its number, and any other by the time at which it starts. */
struct period {
    struct store *store;
    int64_t process;
    int64_t from_ns, to_ns;                    /* within what was observed */
    int64_t first_collection, last_collection; /* of those that start in it */
    bool whole;                                /* it is all that was observed */
    bool is_story; /* it is one collection that was asked about, so that counts even if it was for a
                      snapshot */
};

/* A period that picks every row of the process. */
struct period period_of_process(struct store *store, int64_t process);

/* The same period, but with only the collections that have these numbers. */
struct period period_of_collections(const struct period *period, int64_t first, int64_t last);

/* Sets the period's collections to those that start within its times. */
bool period_find_collections(struct period *period, GError **error);

// clang-format off
#define EACH_ROW(row, list) \
    __typeof__(*(list)->rows) *(row) = (list) ? (list)->rows : NULL, \
                              *end_of_##row = (row) ? (row) + (list)->count : NULL; \
    (row) != end_of_##row; (row)++

/* X(function, struct) */
#define EACH_TIMELINE_READER(X) \
    X(read_collections, collection) \
    X(read_space_sizes, space_sizes) \
    X(read_phases, phase) \
    X(read_handle_counts, handle_counts) \
    X(read_free_gaps, free_gaps) \
    X(read_pin_blame, pin_blame) \
    X(read_segment_changes, segment_change) \
    X(read_memory_samples, memory_sample) \
    X(read_memory_loads, memory_load) \
    X(read_memory_pressure, memory_pressure) \
    X(read_native_memory, native_memory) \
    X(read_no_gc_changes, no_gc_change) \
    X(read_failed_allocations, failed_allocation) \
    X(read_thread_changes, thread_change) \
    X(read_safepoints, safepoint) \
    X(read_stalls, stall) \
    X(read_kernel_pauses, kernel_pause) \
    /* These are about the whole run, whatever the period. */ \
    X(read_timeline_extent, timeline_extent) \
    X(read_facts, fact) \
    X(read_old_objects, old_object) \
    X(read_settings, setting) \
    X(read_defined_types, defined_type) \
    X(read_site_totals, site_totals) \
    X(read_finalizer_totals, finalizer_totals) \
    X(read_event_kinds, event_kind_name) \
    X(read_event_fields, event_field) \
    X(read_event_labels, event_label) \
    X(read_event_texts, event_text)

/* `take` gets the rows in order, some thousands at a time. It is called on any thread, but on one
 * at a time, and must not read from the store. It returns false to want no more. */
#define EACH_TIMELINE_VISITOR(X) \
    X(visit_collections, collection) \
    X(visit_space_sizes, space_sizes) \
    X(visit_phases, phase) \
    X(visit_pauses, pause) \
    X(visit_card_blame, card_blame) \
    X(visit_markers, marker) \
    X(visit_program_spans, program_span) \
    X(visit_mapping_calls, mapping_call)

#define DECLARE_TIMELINE_READER(function, type) \
    struct type##_list { const struct type *rows; size_t count; }; \
    const struct type##_list *function(const struct period *period, GError **error);
#define DECLARE_TIMELINE_VISITOR(function, type) \
    typedef bool type##_taker(const struct type *rows, size_t count, void *context); \
    bool function(const struct period *period, type##_taker *take, void *context, GError **error);
// clang-format on
EACH_TIMELINE_READER(DECLARE_TIMELINE_READER)
EACH_TIMELINE_VISITOR(DECLARE_TIMELINE_VISITOR)

/* These count the period's rows without reading them. */
bool count_collections(const struct period *period, int64_t *count, GError **error);
bool count_markers(const struct period *period, int64_t *count, GError **error);
bool count_program_spans(const struct period *period, int64_t *count, GError **error);

/* The rows of the period's last collection that has any. */
const struct collection_list *read_last_collection(const struct period *period, GError **error);
const struct handle_counts_list *read_last_handle_counts(const struct period *period,
                                                         GError **error);
const struct free_gaps_list *read_last_free_gaps(const struct period *period, GError **error);

/* Copies one collection of the process. Its number is UNRECORDED if there is no such collection. */
bool read_collection(const struct period *period, int64_t number, struct collection *collection,
                     GError **error);

bool read_spaces(const struct period *period, struct spaces *spaces, GError **error);
