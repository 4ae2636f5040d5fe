/* Where a source puts one process's timeline. Memory grows with types and call sites, never with
 * the number of events.
 *
 * The first error sticks and is returned by timeline_flush or timeline_close; until then further
 * calls do nothing. A source declares its CAPABILITY_ words with timeline_declare. */
#pragma once

#include "analyzer/model/timeline/rows.h"
#include "analyzer/model/timeline/tally.h"
#include "analyzer/store/catalog.h"

struct timeline;

/* The process exists already. Fails if it has a timeline. In a store that has no file, it keeps
 * only names and totals. */
struct timeline *timeline_new(struct store *store, int64_t process, GError **error);

/* Stores whatever is held in memory, as before a commit. */
bool timeline_flush(struct timeline *timeline, GError **error);

/* Flushes, warns of lost events, and frees the timeline, also on failure. */
bool timeline_close(struct timeline *timeline, GError **error);

/* For a source with much to add at once: plain rows are then inserted by another thread, and are
 * in the store only after a flush. Flush before any other use of the store that adds rows. */
void timeline_queue_rows(struct timeline *timeline);

/* For an import that only gcscope will read, and not through SQL: see packs.h. Call it before
 * adding any row. The texts of rows must then last until the timeline is closed. */
void timeline_keep_only_packs(struct timeline *timeline);

bool timeline_has_failed(const struct timeline *timeline);

struct tally *timeline_tally(struct timeline *timeline);

void timeline_declare(struct timeline *timeline, const char *capability);

/* Widens the stretch of time that was observed. Events, allocations and pauses do so too. */
void timeline_observe(struct timeline *timeline, int64_t time_ns);

/* The run was over at this time, whatever has been observed since. */
void timeline_end_at(struct timeline *timeline, int64_t time_ns);

void timeline_count_lost(struct timeline *timeline, uint64_t events);

/* A fact about the whole run; a later value replaces an earlier one. Analyses know "server" and
 * "background" (0 or 1), "workers", "processors", "heap_limit_bytes", "loh_threshold_bytes",
 * "sample_interval_bytes", and the runtime's exact counter as "allocated_bytes_at_start" and
 * "allocated_bytes_at_exit". */
void timeline_set_fact(struct timeline *timeline, const char *name, int64_t value);

/* The same for a fact that is a text. "collector" is the name of the collector in use. */
void timeline_set_setting(struct timeline *timeline, const char *name, const char *value);

/* ---- Collections ---- */

/* Comes before any sizes of spaces. It may come again, with more spaces after the same ones. */
void timeline_declare_spaces(struct timeline *timeline, const struct spaces *spaces);

/* Collections and their parts may come in any order, and a collection that comes again replaces
 * its earlier self. A size of the whole heap that is UNRECORDED is added up from `sizes`. Of those,
 * a space that has no size before or after is left out. */
void timeline_add_collection(struct timeline *timeline, const struct collection *collection,
                             const struct space_sizes *sizes, size_t count);
/* Replaces the row of a collection that was added, and is equal in its times and sizes. */
void timeline_amend_collection(struct timeline *timeline, const struct collection *row);
void timeline_add_pause(struct timeline *timeline, const struct pause *pause);
void timeline_add_phase(struct timeline *timeline, const struct phase *row);
void timeline_add_handle_counts(struct timeline *timeline, const struct handle_counts *row);
void timeline_add_free_gaps(struct timeline *timeline, const struct free_gaps *row);
void timeline_add_card_blame(struct timeline *timeline, const struct card_blame *row);
void timeline_add_pin_blame(struct timeline *timeline, const struct pin_blame *row);

/* ---- Other rows, in order of time. Give UNRECORDED for what is not known, never 0. ---- */

void timeline_add_segment_change(struct timeline *timeline, const struct segment_change *row);
void timeline_add_memory_sample(struct timeline *timeline, const struct memory_sample *row);
void timeline_add_memory_load(struct timeline *timeline, const struct memory_load *row);
void timeline_add_memory_pressure(struct timeline *timeline, const struct memory_pressure *row);
void timeline_add_native_memory(struct timeline *timeline, const struct native_memory *row);
void timeline_add_no_gc_change(struct timeline *timeline, const struct no_gc_change *row);
void timeline_add_failed_allocation(struct timeline *timeline, const struct failed_allocation *row);
void timeline_add_thread_change(struct timeline *timeline, const struct thread_change *row);
void timeline_add_marker(struct timeline *timeline, const struct marker *row);
void timeline_add_program_span(struct timeline *timeline, const struct program_span *row);
void timeline_add_safepoint(struct timeline *timeline, const struct safepoint *row);
void timeline_add_stall(struct timeline *timeline, const struct stall *row);
void timeline_add_old_object(struct timeline *timeline, const struct old_object *row);

/* ---- Types and stacks ---- */

/* The source picks the ids, from 1 and below 2^24. It may define one after using it, or again. */
void timeline_define_type(struct timeline *timeline, uint32_t id, const struct timeline_type *type);

/* A location is a place in the code: one frame, or several if some were inlined. Each call makes
 * a new one. Its frames may be added at any later time, innermost first from depth 0. */
uint32_t timeline_add_location(struct timeline *timeline, uint64_t address);
void timeline_add_frame(struct timeline *timeline, uint32_t location, unsigned depth,
                        const struct frame *frame);

/* A new stack: `location`, reached from the stack `caller`. Ids count up from 1. */
uint32_t timeline_add_stack(struct timeline *timeline, uint32_t caller, uint32_t location);

/* For a source that has whole stacks, innermost first: the same addresses give the same id, and
 * each address becomes one location. */
uint32_t timeline_intern_stack(struct timeline *timeline, const uint64_t *addresses, size_t count);

/* Of uint64_t: the address of each location, at the index of its id. */
const GArray *timeline_locations(const struct timeline *timeline);

/* ---- Allocation and finalization, in order of time ---- */

/* It also shows among the raw events, so a source does not add it there. */
void timeline_add_allocation(struct timeline *timeline, const struct allocation *allocation);
void timeline_add_fate(struct timeline *timeline, const struct fate *fate);

/* Added to the type's totals. A figure that is never recorded stays null. */
void timeline_count_finalizers(struct timeline *timeline, uint32_t type,
                               const struct finalizer_counts *counts);

/* ---- Raw events, in order of time ---- */

/* Gives a new kind of event. `fields` are up to EVENT_FIELDS names, split by spaces, and may be
 * empty. A suffix says how the value reads: "address:hex", "type:type" and "stack:stack" (ids),
 * "name:text" (from timeline_intern_text), or "reason:0=gc,6=background-end". */
uint32_t timeline_define_event(struct timeline *timeline, const char *name, const char *fields);
uint32_t timeline_intern_text(struct timeline *timeline, const char *text);
void timeline_add_event(struct timeline *timeline, int64_t time_ns, int64_t thread, uint32_t kind,
                        const uint64_t *values, size_t count);
