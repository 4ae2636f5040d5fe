#include "analyzer/store/timeline/tables.h"

// clang-format off
/* ROW is the struct of the table that is being described. */
#define PLACE(member) .offset = offsetof(ROW, member), .width = sizeof(((ROW *)0)->member)
#define NAMED(column, member_kind, member) { .name = #column, .kind = MEMBER_##member_kind, PLACE(member) }
#define FIGURE(member) NAMED(member, FIGURE, member)
#define ID(member) NAMED(member, ID, member)
#define PLAIN(member) NAMED(member, PLAIN, member)
#define TEXT(member) NAMED(member, TEXT, member)
#define CHOICE(member, names) \
    { .name = #member, .kind = MEMBER_CHOICE, PLACE(member), .choices = (names), .choice_count = G_N_ELEMENTS(names) }
#define COLUMNS(...) \
    .row_bytes = sizeof(ROW), .columns = (const struct row_column[]){ __VA_ARGS__ }, \
    .column_count = sizeof((const struct row_column[]){ __VA_ARGS__ }) / sizeof(struct row_column)

#define ROW struct collection
const struct row_table collection_table = {
    .name = "collections", .key = KEY_COLLECTION, .unique_columns = 1, .packed = true,
    COLUMNS(FIGURE(number), FIGURE(generation), TEXT(reason), CHOICE(kind, collection_kind_names),
            FIGURE(start_ns), FIGURE(end_ns), FIGURE(pause_ns), FIGURE(suspend_ns), FIGURE(thread),
            ID(stack), FIGURE(before_bytes), FIGURE(after_bytes), FIGURE(promoted_bytes),
            FIGURE(committed_bytes), FIGURE(allocated_bytes), FIGURE(compacted),
            FIGURE(moved_bytes), FIGURE(pinned_objects), FIGURE(finalizers_queued),
            FIGURE(finalizers_pending), FIGURE(card_slots), FIGURE(useful_card_slots),
            FIGURE(allocating_threads), FIGURE(unused_context_bytes),
            CHOICE(cause, collection_cause_names), TEXT(collector), TEXT(failure)),
};
#undef ROW

#define ROW struct space
const struct row_table space_table = {
    .name = "spaces", .unique_columns = 1, .bounded = true,
    COLUMNS(FIGURE(id), TEXT(name), CHOICE(role, space_role_names), FIGURE(generation)),
};
#undef ROW

#define ROW struct space_sizes
const struct row_table space_sizes_table = {
    .name = "generations", .key = KEY_COLLECTION, .unique_columns = 2, .packed = true,
    COLUMNS(FIGURE(collection), NAMED(generation, FIGURE, space), FIGURE(before_bytes),
            FIGURE(after_bytes), FIGURE(promoted_bytes), FIGURE(free_bytes), FIGURE(budget_bytes),
            FIGURE(committed_bytes)),
};
#undef ROW

#define ROW struct phase
const struct row_table phase_table = {
    .name = "phases", .key = KEY_COLLECTION, .unique_columns = 3, .packed = true,
    COLUMNS(FIGURE(collection), NAMED(phase, TEXT, name), FIGURE(occurrence), PLAIN(concurrent),
            FIGURE(start_ns), FIGURE(duration_ns), FIGURE(bytes)),
};
#undef ROW

#define ROW struct pause
const struct row_table pause_table = {
    .name = "pauses", .key = KEY_TIME, .unique_columns = 1, .packed = true,
    COLUMNS(FIGURE(start_ns), FIGURE(duration_ns), FIGURE(suspend_ns), TEXT(reason),
            FIGURE(collection), FIGURE(thread), FIGURE(threads), FIGURE(last_thread), TEXT(name),
            FIGURE(user_ns), FIGURE(system_ns)),
};
#undef ROW

#define ROW struct handle_counts
const struct row_table handle_counts_table = {
    .name = "handles", .key = KEY_COLLECTION, .unique_columns = 1,
    COLUMNS(FIGURE(collection), FIGURE(strong), FIGURE(pinned), FIGURE(weak), FIGURE(weak_long),
            FIGURE(dependent), FIGURE(cleared)),
};
#undef ROW

#define ROW struct free_gaps
const struct row_table free_gaps_table = {
    .name = "free_gaps", .key = KEY_COLLECTION,
    COLUMNS(FIGURE(collection), TEXT(space), FIGURE(gaps), FIGURE(bytes), FIGURE(median_bytes),
            FIGURE(largest_bytes)),
};
#undef ROW

#define ROW struct card_blame
const struct row_table card_blame_table = {
    .name = "card_blame", .key = KEY_COLLECTION, .packed = true,
    COLUMNS(FIGURE(collection), ID(type), TEXT(field), FIGURE(slots)),
};
#undef ROW

#define ROW struct pin_blame
const struct row_table pin_blame_table = {
    .name = "pin_blame", .key = KEY_COLLECTION, .packed = true,
    COLUMNS(FIGURE(collection), ID(type), ID(stack), FIGURE(count), FIGURE(bytes),
            FIGURE(stranded_bytes), FIGURE(oldest_collections)),
};
#undef ROW

#define ROW struct segment_change
const struct row_table segment_change_table = {
    .name = "segments", .key = KEY_TIME,
    COLUMNS(FIGURE(time_ns), TEXT(action), TEXT(space), ID(address), FIGURE(bytes)),
};
#undef ROW

#define ROW struct memory_sample
const struct row_table memory_sample_table = {
    .name = "memory", .key = KEY_TIME,
    COLUMNS(FIGURE(time_ns), FIGURE(resident_bytes), FIGURE(cgroup_bytes), FIGURE(limit_bytes),
            FIGURE(throttled_ns), FIGURE(cache_bytes), FIGURE(page_faults)),
};
#undef ROW

#define ROW struct memory_load
const struct row_table memory_load_table = {
    .name = "memory_load", .key = KEY_TIME,
    COLUMNS(FIGURE(time_ns), FIGURE(used_bytes), FIGURE(limit_bytes)),
};
#undef ROW

#define ROW struct memory_pressure
const struct row_table memory_pressure_table = {
    .name = "memory_pressure", .key = KEY_TIME,
    COLUMNS(FIGURE(time_ns), FIGURE(added_bytes), FIGURE(removed_bytes), FIGURE(total_bytes)),
};
#undef ROW

#define ROW struct native_memory
const struct row_table native_memory_table = {
    .name = "native_memory", .key = KEY_TIME,
    COLUMNS(FIGURE(time_ns), TEXT(category), FIGURE(reserved_bytes), FIGURE(committed_bytes)),
};
#undef ROW

#define ROW struct no_gc_change
const struct row_table no_gc_change_table = {
    .name = "no_gc_regions", .key = KEY_TIME,
    COLUMNS(FIGURE(time_ns), TEXT(action), FIGURE(bytes)),
};
#undef ROW

#define ROW struct failed_allocation
const struct row_table failed_allocation_table = {
    .name = "out_of_memory", .key = KEY_TIME,
    COLUMNS(FIGURE(time_ns), ID(type), ID(stack), FIGURE(bytes), FIGURE(committed_bytes)),
};
#undef ROW

#define ROW struct thread_change
const struct row_table thread_change_table = {
    .name = "threads", .key = KEY_TIME,
    COLUMNS(FIGURE(time_ns), FIGURE(thread), TEXT(action), FIGURE(threads),
            FIGURE(allocated_bytes)),
};
#undef ROW

#define ROW struct marker
const struct row_table marker_table = {
    .name = "markers", .key = KEY_TIME,
    COLUMNS(FIGURE(time_ns), FIGURE(thread), TEXT(name)),
};
#undef ROW

#define ROW struct program_span
const struct row_table program_span_table = {
    .name = "spans", .key = KEY_TIME,
    COLUMNS(FIGURE(start_ns), FIGURE(end_ns), FIGURE(thread), FIGURE(depth), TEXT(name)),
};
#undef ROW

#define ROW struct safepoint
const struct row_table safepoint_table = {
    .name = "safepoints", .key = KEY_TIME, .packed = true,
    COLUMNS(FIGURE(start_ns), FIGURE(duration_ns), FIGURE(suspend_ns), TEXT(operation),
            FIGURE(threads)),
};
#undef ROW

#define ROW struct stall
const struct row_table stall_table = {
    .name = "stalls", .key = KEY_TIME,
    COLUMNS(FIGURE(start_ns), FIGURE(duration_ns), FIGURE(thread), TEXT(thread_name), TEXT(kind),
            FIGURE(bytes)),
};
#undef ROW

#define ROW struct old_object
const struct row_table old_object_table = {
    .name = "old_objects",
    COLUMNS(FIGURE(time_ns), FIGURE(born_ns), ID(type), ID(stack), FIGURE(bytes), TEXT(holder),
            TEXT(path)),
};
#undef ROW

#define ROW struct timeline_extent
const struct row_table timeline_extent_table = {
    .name = "timelines", .bounded = true,
    COLUMNS(FIGURE(start_ns), FIGURE(end_ns), FIGURE(events), FIGURE(lost_events)),
};
#undef ROW

#define ROW struct fact
const struct row_table fact_table = {
    .name = "facts", .unique_columns = 1, .bounded = true,
    COLUMNS(TEXT(name), FIGURE(value)),
};
#undef ROW

#define ROW struct setting
const struct row_table setting_table = {
    .name = "settings", .unique_columns = 1, .bounded = true,
    COLUMNS(TEXT(name), TEXT(value)),
};
#undef ROW

#define ROW struct capability_row
const struct row_table capability_row_table = {
    .name = "capabilities", .unique_columns = 1, .bounded = true,
    COLUMNS(TEXT(name)),
};
#undef ROW

#define ROW struct defined_type
const struct row_table defined_type_table = {
    .name = "timeline_types", .unique_columns = 1, .bounded = true,
    COLUMNS(PLAIN(id), NAMED(name, TEXT, type.name), NAMED(kind, TEXT, type.kind),
            NAMED(is_array, FIGURE, type.is_array),
            NAMED(is_finalizable, FIGURE, type.is_finalizable)),
};
#undef ROW

#define ROW struct frame_row
const struct row_table frame_row_table = {
    .name = "frames", .unique_columns = 2, .bounded = true,
    COLUMNS(PLAIN(location), PLAIN(depth), ID(address), NAMED(function, TEXT, frame.function),
            NAMED(file, TEXT, frame.file), NAMED(line, ID, frame.line),
            NAMED(module, TEXT, frame.module)),
};
#undef ROW

#define ROW struct site_totals
const struct row_table site_totals_table = {
    .name = "sites", .unique_columns = 2, .bounded = true,
    COLUMNS(PLAIN(location), PLAIN(type), NAMED(samples, FIGURE, sum.samples),
            NAMED(count, REAL, sum.count), NAMED(bytes, FIGURE, sum.bytes),
            NAMED(variance, REAL, sum.variance), NAMED(tick_bytes, FIGURE, sum.tick_bytes),
            NAMED(followed_bytes, FIGURE, sum.followed_bytes)),
};
#undef ROW

#define ROW struct finalizer_totals
const struct row_table finalizer_totals_table = {
    .name = "finalizers", .unique_columns = 1,
    COLUMNS(PLAIN(type), NAMED(queued, FIGURE, counts.queued),
            NAMED(queued_bytes, FIGURE, counts.queued_bytes), NAMED(run, FIGURE, counts.run),
            NAMED(run_ns, FIGURE, counts.run_ns), FIGURE(longest_ns),
            NAMED(suppressed, FIGURE, counts.suppressed),
            NAMED(reregistered, FIGURE, counts.reregistered)),
};
#undef ROW

#define ROW struct event_kind_name
const struct row_table event_kind_name_table = {
    .name = "event_kinds", .unique_columns = 1,
    COLUMNS(NAMED(id, FIGURE, kind), TEXT(name)),
};
#undef ROW

#define ROW struct event_field
const struct row_table event_field_table = {
    .name = "event_kind_fields", .unique_columns = 2,
    COLUMNS(FIGURE(kind), FIGURE(position), TEXT(name), TEXT(form)),
};
#undef ROW

#define ROW struct event_label
const struct row_table event_label_table = {
    .name = "event_labels", .unique_columns = 3,
    COLUMNS(FIGURE(kind), FIGURE(position), PLAIN(value), TEXT(label)),
};
#undef ROW

#define ROW struct event_text
const struct row_table event_text_table = {
    .name = "event_texts", .unique_columns = 1,
    COLUMNS(FIGURE(id), TEXT(text)),
};
#undef ROW

#define ROW struct kernel_pause
const struct row_table kernel_pause_table = {
    .name = "kernel_pauses", .key = KEY_TIME, .unique_columns = 1,
    COLUMNS(FIGURE(start_ns), FIGURE(collection), NAMED(cpu_ns, FIGURE, cost.cpu_ns),
            NAMED(runqueue_ns, FIGURE, cost.runqueue_ns),
            NAMED(blocked_ns, FIGURE, cost.blocked_ns),
            NAMED(page_faults, FIGURE, cost.page_faults),
            NAMED(major_faults, FIGURE, cost.major_faults)),
};
#undef ROW

#define ROW struct mapping_call
const struct row_table mapping_call_table = {
    .name = "memory_calls", .key = KEY_TIME,
    COLUMNS(FIGURE(time_ns), FIGURE(thread), TEXT(call), TEXT(effect), PLAIN(address),
            FIGURE(bytes), TEXT(detail)),
};
#undef ROW
// clang-format on
