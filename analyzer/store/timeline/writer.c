#include "analyzer/store/timeline/row_queue.h"
#include "analyzer/store/timeline/state.h"
#include "table/format.h"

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
        .packs = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)pack_writer_free),
        .start_ns = INT64_MAX,
        .tally = tally_empty(),
        .keeps_history = !store_is_in_memory(store),
        .allocations = row_writer_new(store, &allocation_chunks, process),
        .fates = row_writer_new(store, &fate_chunks, process),
        .stacks = row_writer_new(store, &stack_chunks, process),
        .raw_events = row_writer_new(store, &raw_event_chunks, process),
        .texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    row_inserter_open(&timeline->rows, store);
    timeline_start_stacks(timeline);
    timeline_start_totals(timeline);
    return timeline;
}

void timeline_queue_rows(struct timeline *timeline)
{
    timeline->rows.queue = row_queue_new(timeline->store);
}

void timeline_keep_only_packs(struct timeline *timeline)
{
    timeline->only_packs = pack_queue_new(timeline->store, timeline->process);
    timeline_set_fact(timeline, FACT_ONLY_PACKS, true);
}

bool timeline_has_failed(const struct timeline *timeline)
{
    return timeline->rows.error;
}

bool timeline_flush(struct timeline *timeline, GError **error)
{
    struct row_writer *writers[] = { timeline->stacks, timeline->allocations, timeline->fates,
                                     timeline->raw_events };
    for (size_t i = 0; i < G_N_ELEMENTS(writers) && !timeline->rows.error; i++)
        row_writer_flush(writers[i], &timeline->rows.error);
    timeline_flush_totals(timeline);
    timeline_add_row(
        timeline, &timeline_extent_table,
        &(struct timeline_extent){ .start_ns = MIN(timeline->start_ns, timeline->end_ns),
                                   .end_ns = timeline->end_ns,
                                   .events = (int64_t)timeline->events,
                                   .lost_events = (int64_t)timeline->lost_events });
    if (timeline->only_packs)
        pack_queue_drain(timeline->only_packs, timeline->rows.error ? NULL : &timeline->rows.error);
    if (timeline->rows.queue)
        row_queue_drain(timeline->rows.queue, timeline->rows.error ? NULL : &timeline->rows.error);
    return row_inserter_check(&timeline->rows, error);
}

bool timeline_close(struct timeline *timeline, GError **error)
{
    if (timeline->only_packs)
        pack_queue_close(g_steal_pointer(&timeline->only_packs),
                         timeline->rows.error ? NULL : &timeline->rows.error);
    timeline_finish_stacks(timeline);
    bool ok = timeline_flush(timeline, error) &&
              (!timeline->lost_events ||
               catalog_warn(timeline->store, timeline->process, true, error,
                            "%s events were lost, so counts and totals are too low",
                            format_count((int64_t)timeline->lost_events).text));

    row_inserter_close(&timeline->rows);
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
    g_hash_table_unref(timeline->packs);
    g_free(timeline);
    return ok;
}

struct tally *timeline_tally(struct timeline *timeline)
{
    return &timeline->tally;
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
