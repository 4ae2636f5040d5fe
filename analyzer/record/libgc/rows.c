#include "analyzer/record/libgc/rows.h"

static void add_segment(struct timeline *timeline, const struct libgc_event *event)
{
    const struct event_Segment *told = &event->Segment;
    struct segment_change row = {
        .time_ns = event->time_ns,
        .action = SCHEMA_NAME(SEGMENT_ACTIONS, told->action),
        .space = SCHEMA_NAME(SPACES, told->space),
        .address = told->address,
        .bytes = (int64_t)told->bytes,
    };
    timeline_add_segment_change(timeline, &row);
}

static void add_card_blame(struct timeline *timeline, const struct libgc_names *names,
                           const struct libgc_event *event)
{
    const struct event_CardBlame *told = &event->CardBlame;
    struct card_blame row = {
        .collection = (int64_t)told->number,
        .type = libgc_names_type(names, told->type),
        .field = libgc_names_field(names, told->type, told->field),
        .slots = (int64_t)told->slots,
    };
    timeline_add_card_blame(timeline, &row);
}

static void add_pin_blame(struct timeline *timeline, const struct libgc_names *names,
                          const struct libgc_event *event)
{
    const struct event_PinBlame *told = &event->PinBlame;
    struct pin_blame row = {
        .collection = (int64_t)told->number,
        .type = libgc_names_type(names, told->type),
        .stack = libgc_names_stack(names, told->stack),
        .count = (int64_t)told->count,
        .bytes = (int64_t)told->bytes,
        .stranded_bytes = (int64_t)told->stranded_bytes,
        .oldest_collections = (int64_t)told->oldest,
    };
    timeline_add_pin_blame(timeline, &row);
}

static void add_attach(struct timeline *timeline, const struct libgc_event *event)
{
    const struct event_ThreadAttach *told = &event->ThreadAttach;
    struct thread_change row = {
        .time_ns = event->time_ns,
        .thread = event->thread,
        .action = "attach",
        .threads = (int64_t)told->threads,
        .allocated_bytes = UNRECORDED,
    };
    timeline_add_thread_change(timeline, &row);
}

static void add_detach(struct timeline *timeline, const struct libgc_event *event)
{
    const struct event_ThreadDetach *told = &event->ThreadDetach;
    struct thread_change row = {
        .time_ns = event->time_ns,
        .thread = event->thread,
        .action = "detach",
        .threads = (int64_t)told->threads,
        .allocated_bytes = (int64_t)told->allocated_bytes,
    };
    timeline_add_thread_change(timeline, &row);
}

static void add_marker(struct timeline *timeline, const struct libgc_names *names,
                       const struct libgc_event *event)
{
    const struct event_Marker *told = &event->Marker;
    struct marker row = {
        .time_ns = event->time_ns,
        .thread = event->thread,
        .name = libgc_names_text(names, told->name),
    };
    timeline_add_marker(timeline, &row);
}

static void add_no_gc_change(struct timeline *timeline, const struct libgc_event *event)
{
    const struct event_NoGCRegion *told = &event->NoGCRegion;
    struct no_gc_change row = {
        .time_ns = event->time_ns,
        .action = SCHEMA_NAME(NO_GC_ACTIONS, told->action),
        .bytes = (int64_t)told->bytes,
    };
    timeline_add_no_gc_change(timeline, &row);
}

static void add_pressure(struct timeline *timeline, const struct libgc_event *event)
{
    const struct event_MemoryPressure *told = &event->MemoryPressure;
    struct memory_pressure row = {
        .time_ns = event->time_ns,
        .added_bytes = (int64_t)told->added_bytes,
        .removed_bytes = (int64_t)told->removed_bytes,
        .total_bytes = (int64_t)told->total_bytes,
    };
    timeline_add_memory_pressure(timeline, &row);
}

static void add_load(struct timeline *timeline, const struct libgc_event *event)
{
    const struct event_MemoryLoad *told = &event->MemoryLoad;
    struct memory_load row = {
        .time_ns = event->time_ns,
        .used_bytes = (int64_t)told->used_bytes,
        .limit_bytes = (int64_t)told->limit_bytes,
    };
    timeline_add_memory_load(timeline, &row);
}

static void add_failure(struct timeline *timeline, const struct libgc_names *names,
                        const struct libgc_event *event)
{
    const struct event_OutOfMemory *told = &event->OutOfMemory;
    struct failed_allocation row = {
        .time_ns = event->time_ns,
        .type = libgc_names_type(names, told->type),
        .stack = libgc_names_stack(names, told->stack),
        .bytes = (int64_t)told->bytes,
        .committed_bytes = (int64_t)told->committed_bytes,
    };
    timeline_add_failed_allocation(timeline, &row);
}

bool libgc_rows_add(struct timeline *timeline, const struct libgc_names *names,
                    const struct libgc_event *event)
{
    if (event->id == EVENT_Segment)
        add_segment(timeline, event);
    else if (event->id == EVENT_CardBlame)
        add_card_blame(timeline, names, event);
    else if (event->id == EVENT_PinBlame)
        add_pin_blame(timeline, names, event);
    else if (event->id == EVENT_ThreadAttach)
        add_attach(timeline, event);
    else if (event->id == EVENT_ThreadDetach)
        add_detach(timeline, event);
    else if (event->id == EVENT_Marker)
        add_marker(timeline, names, event);
    else if (event->id == EVENT_NoGCRegion)
        add_no_gc_change(timeline, event);
    else if (event->id == EVENT_MemoryPressure)
        add_pressure(timeline, event);
    else if (event->id == EVENT_MemoryLoad)
        add_load(timeline, event);
    else if (event->id == EVENT_OutOfMemory)
        add_failure(timeline, names, event);
    else
        return false;
    return true;
}
