/* What else a timeline holds, besides collections and allocations. Each struct is a row of one of
 * the tables in docs/sql-timeline.md, which explains the figures.
 *
 * Any signed figure may be UNRECORDED. A type, a stack or an address is 0 if it is not known. */
#pragma once

#include "analyzer/model/timeline/estimate.h"

/* ---- Of one collection ---- */

struct handle_counts {
    int64_t collection, strong, pinned, weak, weak_long, dependent, cleared;
};

struct free_gaps {
    int64_t collection;
    const char *space;
    int64_t gaps, bytes, median_bytes, largest_bytes;
};

/* A field of old objects that pointed to young ones. */
struct card_blame {
    int64_t collection;
    uint32_t type;
    const char *field;
    int64_t slots;
};

struct pin_blame {
    int64_t collection;
    uint32_t type, stack;
    int64_t count, bytes, stranded_bytes, oldest_collections;
};

/* ---- At a moment ---- */

struct segment_change {
    int64_t time_ns;
    const char *action; /* "reserve", "commit", "decommit" or "release" */
    const char *space;
    uint64_t address;
    int64_t bytes;
};

struct memory_sample {
    int64_t time_ns, resident_bytes, cgroup_bytes, limit_bytes, throttled_ns, cache_bytes;
    int64_t page_faults;
};

struct memory_load {
    int64_t time_ns, used_bytes, limit_bytes;
};

struct memory_pressure {
    int64_t time_ns, added_bytes, removed_bytes, total_bytes;
};

/* The runtime's own account of one use of memory outside the heap. */
struct native_memory {
    int64_t time_ns;
    const char *category;
    int64_t reserved_bytes, committed_bytes;
};

struct no_gc_change {
    int64_t time_ns;
    const char *action; /* "begin", "end" or "broken" */
    int64_t bytes;
};

struct failed_allocation {
    int64_t time_ns;
    uint32_t type, stack;
    int64_t bytes, committed_bytes;
};

struct thread_change {
    int64_t time_ns, thread;
    const char *action; /* "attach" or "detach" */
    int64_t threads, allocated_bytes;
};

struct marker {
    int64_t time_ns, thread;
    const char *name;
};

/* ---- For a while ---- */

/* A stretch of its own work that the program has named. */
struct program_span {
    int64_t start_ns, end_ns, thread, depth;
    const char *name;
};

/* The runtime stopped all threads, for a collection or for any other operation. */
struct safepoint {
    int64_t start_ns, duration_ns;
    int64_t suspend_ns; /* of that, the time until the last thread had stopped */
    const char *operation;
    int64_t threads;
};

/* One thread waited for the collector, while the others ran on. */
struct stall {
    int64_t start_ns, duration_ns, thread;
    const char *thread_name;
    const char *kind; /* as "allocation" or "relocation" */
    int64_t bytes;
};

/* ---- Of the whole run ---- */

#define CAPABILITY_OLD_OBJECTS "old-objects"

/* A sampled object that was still alive when the runtime was asked. */
struct old_object {
    int64_t time_ns; /* of that question */
    int64_t born_ns;
    uint32_t type, stack;
    int64_t bytes;
    /* The field that it piles up under, and the way from a root as a COLUMN_STEPS has it. Both are
     * NULL unless the runtime searched for paths. */
    const char *holder, *path;
};

struct timeline_extent {
    int64_t start_ns, end_ns, events, lost_events;
};

struct fact {
    const char *name;
    int64_t value;
};

/* A fact that is a text, such as the collector's name or the value of a flag. */
struct setting {
    const char *name, *value;
};

struct timeline_type {
    const char *name;
    const char *kind; /* "string", "boxed", "closure", "plain", or NULL if unknown */
    int64_t is_array, is_finalizable;
};

struct defined_type {
    uint32_t id;
    struct timeline_type type;
};

/* What one place in the code allocated of one type. */
struct site_totals {
    uint32_t location, type;
    struct estimate sum; /* its tick_bytes may be UNRECORDED */
};

struct finalizer_counts {
    int64_t queued, queued_bytes, run, run_ns, suppressed, reregistered;
};

struct finalizer_totals {
    uint32_t type;
    struct finalizer_counts counts;
    int64_t longest_ns;
};

/* ---- How raw events read ---- */

struct event_kind_name {
    int64_t kind;
    const char *name;
};

struct event_field {
    int64_t kind, position;
    const char *name;
    const char *form; /* "hex", "type", "stack", "text", "label", or NULL for a number */
};

struct event_label {
    int64_t kind, position;
    uint64_t value;
    const char *label;
};

struct event_text {
    int64_t id;
    const char *text;
};
