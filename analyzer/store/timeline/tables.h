/* The description of each plain table of a timeline. */
#pragma once

#include "analyzer/model/timeline/kernel.h"
#include "analyzer/model/timeline/rows.h"
#include "analyzer/model/timeline/spaces.h"
#include "analyzer/store/timeline/row_table.h"

struct capability_row {
    const char *name;
};

struct frame_row {
    uint32_t location, depth;
    uint64_t address;
    struct frame frame;
};

/* Each is named after its struct. */
extern const struct row_table collection_table, space_table, space_sizes_table, phase_table,
    pause_table, handle_counts_table, free_gaps_table, card_blame_table, pin_blame_table,
    segment_change_table, memory_sample_table, memory_load_table, memory_pressure_table,
    native_memory_table, no_gc_change_table, failed_allocation_table, thread_change_table,
    marker_table, program_span_table, safepoint_table, stall_table, timeline_extent_table,
    fact_table, setting_table, capability_row_table, defined_type_table, frame_row_table,
    site_totals_table, finalizer_totals_table, event_kind_name_table, event_field_table,
    event_label_table, event_text_table, kernel_pause_table, mapping_call_table, old_object_table;
