#include "analyzer/store/timeline/row_queue.h"
#include "analyzer/store/timeline/state.h"
#include "table/format.h"

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

struct timeline *timeline_new(struct store *store, int64_t process, GError **error)
{
    int64_t exists = 0;
    if (!store_integer(store, "SELECT 1 FROM timelines WHERE process = ?1",
                       PARAMS(cell_integer(process)), &exists, error))
        return NULL;
    if (exists) {
        FAIL(error, "a process can have only one trace, and this would be its second");
        return NULL;
    }

    struct timeline *timeline = g_new(struct timeline, 1);
    *timeline = (struct timeline){
        .store = store,
        .process = process,
        .inserts = g_hash_table_new_full(NULL, NULL, NULL, finalize),
        .start_ns = INT64_MAX,
        .tally = tally_empty(),
        .keeps_history = !store_is_in_memory(store),
        .allocations = row_writer_new(store, &allocation_chunks, process),
        .fates = row_writer_new(store, &fate_chunks, process),
        .stacks = row_writer_new(store, &stack_chunks, process),
        .raw_events = row_writer_new(store, &raw_event_chunks, process),
        .texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    timeline_start_stacks(timeline);
    timeline_start_totals(timeline);
    return timeline;
}

void timeline_queue_rows(struct timeline *timeline)
{
    timeline->queue = row_queue_new(timeline->store);
}

bool timeline_has_failed(const struct timeline *timeline)
{
    return timeline->error;
}

bool timeline_flush(struct timeline *timeline, GError **error)
{
    struct row_writer *writers[] = { timeline->stacks, timeline->allocations, timeline->fates,
                                     timeline->raw_events };
    for (size_t i = 0; i < G_N_ELEMENTS(writers) && !timeline->error; i++)
        row_writer_flush(writers[i], &timeline->error);
    timeline_flush_totals(timeline);
    TIMELINE_ADD(timeline, "timelines", cell_integer(MIN(timeline->start_ns, timeline->end_ns)),
                 cell_integer(timeline->end_ns), cell_integer(timeline->events),
                 cell_integer(timeline->lost_events));
    if (timeline->queue)
        row_queue_drain(timeline->queue, timeline->error ? NULL : &timeline->error);
    if (timeline->error)
        g_propagate_error(error, g_error_copy(timeline->error));
    return !timeline->error;
}

bool timeline_close(struct timeline *timeline, GError **error)
{
    timeline_finish_stacks(timeline);
    bool ok = timeline_flush(timeline, error) &&
              (!timeline->lost_events ||
               catalog_warn(timeline->store, timeline->process, true, error,
                            "%s events were lost, so counts and totals are too low",
                            format_count((int64_t)timeline->lost_events).text));

    g_clear_pointer(&timeline->queue, row_queue_free);
    row_writer_free(timeline->allocations);
    row_writer_free(timeline->fates);
    row_writer_free(timeline->stacks);
    row_writer_free(timeline->raw_events);
    g_array_unref(timeline->locations);
    g_array_unref(timeline->named_locations);
    g_array_unref(timeline->stack_locations);
    g_hash_table_unref(timeline->interned);
    g_hash_table_unref(timeline->sites);
    g_hash_table_unref(timeline->finalizers);
    g_hash_table_unref(timeline->texts);
    g_hash_table_unref(timeline->inserts);
    g_clear_error(&timeline->error);
    g_free(timeline);
    return ok;
}

static sqlite3_stmt *prepare_insert(struct timeline *timeline, const char *table, size_t cells)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "REPLACE INTO %s VALUES (%" G_GINT64_FORMAT, table, timeline->process);
    for (size_t i = 0; i < cells; i++)
        g_string_append(sql, ", ?");
    g_string_append_c(sql, ')');
    return store_prepare(timeline->store, sql->str, NO_PARAMS, &timeline->error);
}

static bool grows_with_time(const char *table)
{
    static const char *const bounded[] = { "timelines", "capabilities", "facts", "timeline_types",
                                           "frames",    "sites",        NULL };
    return !g_strv_contains(bounded, table);
}

void timeline_add_row(struct timeline *timeline, const char *table, struct params cells)
{
    if (timeline->error || (!timeline->keeps_history && grows_with_time(table)))
        return;
    sqlite3_stmt *insert = g_hash_table_lookup(timeline->inserts, table);
    if (!insert && (insert = prepare_insert(timeline, table, cells.count)))
        g_hash_table_insert(timeline->inserts, (char *)table, insert);
    if (insert && timeline->queue)
        row_queue_add(timeline->queue, insert, cells);
    else if (insert)
        store_rerun(timeline->store, insert, cells, &timeline->error);
}

struct tally *timeline_tally(struct timeline *timeline)
{
    return &timeline->tally;
}

void timeline_declare(struct timeline *timeline, const char *capability)
{
    TIMELINE_ADD(timeline, "capabilities", cell_text(capability));
}

void timeline_observe(struct timeline *timeline, int64_t time_ns)
{
    timeline_widen(timeline, time_ns);
}

void timeline_end_at(struct timeline *timeline, int64_t time_ns)
{
    timeline->end_ns = time_ns;
}

void timeline_count_lost(struct timeline *timeline, uint64_t events)
{
    timeline->lost_events += events;
    timeline->tally.lost_events = (int64_t)timeline->lost_events;
}

void timeline_set_fact(struct timeline *timeline, const char *name, int64_t value)
{
    TIMELINE_ADD(timeline, "facts", cell_text(name), cell_integer(value));
}

static struct generation_sizes add_generations(struct timeline *timeline,
                                               const struct collection *collection)
{
    struct generation_sizes heap = { UNRECORDED, UNRECORDED, UNRECORDED, UNRECORDED, UNRECORDED };

    for (int generation = 0; generation < GENERATION_COUNT; generation++) {
        const struct generation_sizes *sizes = &collection->generations[generation];
        if (sizes->before_bytes == UNRECORDED && sizes->after_bytes == UNRECORDED)
            continue;
        TIMELINE_ADD(timeline, "generations", cell_integer(collection->number),
                     cell_integer(generation), cell_if_recorded(sizes->before_bytes),
                     cell_if_recorded(sizes->after_bytes), cell_if_recorded(sizes->promoted_bytes),
                     cell_if_recorded(sizes->free_bytes), cell_if_recorded(sizes->budget_bytes));
        add_to_total(&heap.before_bytes, sizes->before_bytes);
        add_to_total(&heap.after_bytes, sizes->after_bytes);
        add_to_total(&heap.promoted_bytes, sizes->promoted_bytes);
    }
    return heap;
}

void timeline_add_collection(struct timeline *timeline, const struct collection *gc)
{
    struct generation_sizes heap = add_generations(timeline, gc);

    tally_add_collection(&timeline->tally, gc);
    TIMELINE_ADD(
        timeline, "collections", cell_integer(gc->number), cell_if_recorded(gc->generation),
        cell_text(gc->reason), cell_text(gc->kind), cell_if_recorded(gc->start_ns),
        cell_if_recorded(gc->end_ns), cell_if_recorded(gc->pause_ns),
        cell_if_recorded(gc->suspend_ns), cell_if_recorded(gc->thread), cell_unless_zero(gc->stack),
        cell_if_recorded(heap.before_bytes), cell_if_recorded(heap.after_bytes),
        cell_if_recorded(heap.promoted_bytes), cell_if_recorded(gc->committed_bytes),
        cell_if_recorded(gc->allocated_bytes), cell_if_recorded(gc->compacted),
        cell_if_recorded(gc->moved_bytes), cell_if_recorded(gc->pinned_objects),
        cell_if_recorded(gc->finalizers_queued), cell_if_recorded(gc->finalizers_pending),
        cell_if_recorded(gc->card_slots), cell_if_recorded(gc->useful_card_slots),
        cell_if_recorded(gc->allocating_threads), cell_if_recorded(gc->unused_context_bytes));
}

void timeline_add_pause(struct timeline *timeline, const struct pause *pause)
{
    tally_add_pause(&timeline->tally, pause);
    timeline_widen(timeline, pause->start_ns);
    timeline_widen(timeline, pause->start_ns + pause->duration_ns);
    TIMELINE_ADD(timeline, "pauses", cell_integer(pause->start_ns),
                 cell_integer(pause->duration_ns), cell_if_recorded(pause->suspend_ns),
                 cell_text(pause->reason), cell_if_recorded(pause->collection),
                 cell_if_recorded(pause->thread), cell_if_recorded(pause->threads),
                 cell_if_recorded(pause->last_thread));
}

void timeline_define_type(struct timeline *timeline, uint32_t id, const struct timeline_type *type)
{
    TIMELINE_ADD(timeline, "timeline_types", cell_integer(id), cell_text(type->name),
                 cell_text(type->kind), cell_if_recorded(type->is_array),
                 cell_if_recorded(type->is_finalizable));
}
