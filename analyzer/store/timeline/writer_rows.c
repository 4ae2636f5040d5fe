/* The typed functions that add rows to the plain tables. */
#include "analyzer/store/timeline/state.h"

void timeline_add_row(struct timeline *timeline, const struct row_table *table, const void *row)
{
    if (timeline->rows.error || (!timeline->keeps_history && !table->bounded))
        return;
    if (table->packed && timeline->only_packs) {
        pack_queue_add(timeline->only_packs, table, row);
        return;
    }
    row_insert(&timeline->rows, table, timeline->process, row);
    if (!table->packed || timeline->rows.error)
        return;

    struct pack_writer *packs = g_hash_table_lookup(timeline->packs, table);
    if (!packs)
        g_hash_table_insert(timeline->packs, (void *)table,
                            packs =
                                pack_writer_new(timeline->store, table, timeline->process, NULL));
    pack_writer_add(packs, row, &timeline->rows.error);
}

void timeline_declare(struct timeline *timeline, const char *capability)
{
    timeline_add_row(timeline, &capability_row_table, &(struct capability_row){ capability });
}

void timeline_set_fact(struct timeline *timeline, const char *name, int64_t value)
{
    timeline_add_row(timeline, &fact_table, &(struct fact){ .name = name, .value = value });
}

void timeline_set_setting(struct timeline *timeline, const char *name, const char *value)
{
    timeline_add_row(timeline, &setting_table, &(struct setting){ .name = name, .value = value });
}

void timeline_declare_spaces(struct timeline *timeline, const struct spaces *spaces)
{
    struct spaces *kept = &timeline->tally.spaces;

    g_assert(spaces->count <= MOST_SPACES && spaces->count >= kept->count);
    *kept = *spaces;
    for (size_t id = 0; id < kept->count; id++) {
        kept->each[id].id = (int64_t)id;
        kept->each[id].name = g_intern_string(kept->each[id].name);
        timeline_add_row(timeline, &space_table, &kept->each[id]);
    }
}

void timeline_add_collection(struct timeline *timeline, const struct collection *collection,
                             const struct space_sizes *sizes, size_t count)
{
    struct space_sizes heap = space_sizes_unrecorded(0);
    struct collection whole = *collection;

    for (size_t i = 0; i < count; i++) {
        const struct space *space = spaces_find(&timeline->tally.spaces, sizes[i].space);
        struct space_sizes row = sizes[i];
        g_assert(space);
        if (row.before_bytes == UNRECORDED && row.after_bytes == UNRECORDED)
            continue;
        row.collection = collection->number;
        timeline_add_row(timeline, &space_sizes_table, &row);
        if (space->role == SPACE_ROLE_OUTSIDE)
            continue;
        add_to_total(&heap.before_bytes, row.before_bytes);
        add_to_total(&heap.after_bytes, row.after_bytes);
        add_to_total(&heap.promoted_bytes, row.promoted_bytes);
    }
    if (whole.before_bytes == UNRECORDED)
        whole.before_bytes = heap.before_bytes;
    if (whole.after_bytes == UNRECORDED)
        whole.after_bytes = heap.after_bytes;
    if (whole.promoted_bytes == UNRECORDED)
        whole.promoted_bytes = heap.promoted_bytes;
    tally_add_collection(&timeline->tally, &whole, sizes, count);
    timeline_add_row(timeline, &collection_table, &whole);
}

void timeline_add_pause(struct timeline *timeline, const struct pause *pause)
{
    tally_add_pause(&timeline->tally, pause);
    timeline_widen(timeline, pause->start_ns);
    timeline_widen(timeline, pause->start_ns + pause->duration_ns);
    timeline_add_row(timeline, &pause_table, pause);
}

void timeline_define_type(struct timeline *timeline, uint32_t id, const struct timeline_type *type)
{
    timeline_add_row(timeline, &defined_type_table,
                     &(struct defined_type){ .id = id, .type = *type });
}

// clang-format off
#define DEFINE_ADDER(function, type) \
    void function(struct timeline *timeline, const struct type *row) \
    { \
        timeline_add_row(timeline, &type##_table, row); \
    }
// clang-format on
DEFINE_ADDER(timeline_amend_collection, collection)
DEFINE_ADDER(timeline_add_phase, phase)
DEFINE_ADDER(timeline_add_handle_counts, handle_counts)
DEFINE_ADDER(timeline_add_free_gaps, free_gaps)
DEFINE_ADDER(timeline_add_card_blame, card_blame)
DEFINE_ADDER(timeline_add_pin_blame, pin_blame)
DEFINE_ADDER(timeline_add_segment_change, segment_change)
DEFINE_ADDER(timeline_add_memory_sample, memory_sample)
DEFINE_ADDER(timeline_add_memory_load, memory_load)
DEFINE_ADDER(timeline_add_memory_pressure, memory_pressure)
DEFINE_ADDER(timeline_add_native_memory, native_memory)
DEFINE_ADDER(timeline_add_no_gc_change, no_gc_change)
DEFINE_ADDER(timeline_add_failed_allocation, failed_allocation)
DEFINE_ADDER(timeline_add_thread_change, thread_change)
DEFINE_ADDER(timeline_add_marker, marker)
DEFINE_ADDER(timeline_add_program_span, program_span)
DEFINE_ADDER(timeline_add_safepoint, safepoint)
DEFINE_ADDER(timeline_add_stall, stall)
DEFINE_ADDER(timeline_add_old_object, old_object)
