#include <gcscope/gc.h>
#include <stdlib.h>

#include "tests/bench/commands/calls/calls.h"

enum { STACK_BYTES = 4096, COPIED = 64 };

struct cell {
    void *next, *value;
};

static const gcs_field fields[] = { GCS_FIELD(struct cell, next), GCS_FIELD(struct cell, value) };
static const gcs_type *cell_type, *finalized_type;
static void **cells;

static void finalize(void *object)
{
    use(object);
}

void start_ours(void)
{
    if (gcs_init(NULL) != 0)
        exit(EXIT_FAILURE);
    cell_type = gcs_define_type("cell", sizeof(struct cell), fields, 2);
    finalized_type = gcs_define_type_from(&(gcs_type_spec){ .size = sizeof(gcs_type_spec),
                                                            .name = "finalized",
                                                            .object_size = sizeof(struct cell),
                                                            .finalizer = finalize });
    gcs_add_root(&cells, "cells");
}

static void make_cells(const gcs_type *type, size_t count)
{
    cells = gcs_new_refs(count);
    for (size_t i = 0; i < count; i++)
        GCS_STORE(cells[i], gcs_new(type));
    restart_clock();
}

static gcs_handle **make_handles(size_t count, gcs_handle_kind kind)
{
    gcs_handle **handles = calloc(count, sizeof(gcs_handle *));
    make_cells(cell_type, count);
    for (size_t i = 0; i < count; i++)
        handles[i] = gcs_handle_new(cells[i], kind);
    return handles;
}

static void free_handles(gcs_handle **handles, size_t count)
{
    for (size_t i = 0; i < count; i++)
        gcs_handle_free(handles[scattered(i, count)]);
    free(handles);
}

static void strong_handles(size_t count)
{
    free_handles(make_handles(count, GCS_HANDLE_STRONG), count);
}

static void weak_handles(size_t count)
{
    free_handles(make_handles(count, GCS_HANDLE_WEAK), count);
}

static void pins(size_t count)
{
    free_handles(make_handles(count, GCS_HANDLE_PINNED), count);
}

static void set_handles(size_t count)
{
    gcs_handle **handles = make_handles(count, GCS_HANDLE_STRONG);
    restart_clock();
    for (size_t i = 0; i < count; i++)
        gcs_handle_set(handles[i], gcs_handle_get(handles[count - 1 - i]));
    free(handles);
}

static void clear_weak_handles(size_t count)
{
    gcs_handle **handles = make_handles(count, GCS_HANDLE_WEAK);
    cells = NULL;
    restart_clock();
    gcs_collect(2);
    free(handles);
}

static void collect_among_pins(size_t count)
{
    gcs_handle **handles = make_handles(count, GCS_HANDLE_PINNED);
    restart_clock();
    gcs_collect(0);
    free_handles(handles, count);
}

/* Each value is another's key, in an order that no single pass follows. */
static void chain_of_ephemerons(size_t count)
{
    make_cells(cell_type, count + 1);
    for (size_t i = 0; i < count; i++)
        gcs_handle_new_dependent(cells[scattered(i, count)], cells[scattered(i, count) + 1]);
    void *first = cells[0];
    cells = NULL;
    restart_clock();
    gcs_collect(2);
    gcs_keep_alive(first);
}

static void young_collections(size_t count)
{
    for (size_t i = 0; i < count; i++) {
        use(gcs_new(cell_type));
        gcs_collect(0);
    }
}

static void young_collections_among_handles(size_t count)
{
    gcs_handle **handles = make_handles(count * 100, GCS_HANDLE_WEAK);
    make_cells(finalized_type, count * 100);
    gcs_collect(2);
    gcs_collect(2);
    restart_clock();
    young_collections(count);
    free(handles);
}

static void roots(size_t count)
{
    void **slots = calloc(count, 2 * sizeof *slots);
    for (size_t i = 0; i < count; i++)
        gcs_add_root(&slots[2 * scattered(i, count)], "slot");
    for (size_t i = 0; i < count; i++)
        gcs_remove_root(&slots[2 * i]);
    free(slots);
}

static void run_finalizers(size_t count)
{
    for (size_t i = 0; i < count; i++)
        use(gcs_new(finalized_type));
    gcs_collect(2);
    gcs_wait_for_finalizers();
}

static void suppress_finalizers(size_t count)
{
    make_cells(finalized_type, count);
    for (size_t i = 0; i < count; i++) {
        gcs_suppress_finalizer(cells[i]);
        gcs_reregister_finalizer(cells[i]);
    }
}

static void identity_hashes(size_t count)
{
    make_cells(cell_type, count);
    for (size_t i = 0; i < count; i++)
        use((void *)(uintptr_t)gcs_identity_hash(cells[i]));
}

static void inspect(size_t count)
{
    make_cells(cell_type, count);
    for (size_t i = 0; i < count; i++)
        use((void *)(gcs_length(cells[i]) + gcs_generation_of(cells[i]) +
                     (uintptr_t)gcs_type_of(cells[i])));
}

static void pinned_arrays(size_t count)
{
    for (size_t i = 0; i < count; i++)
        use(gcs_new_pinned(gcs_byte_type(), 256));
}

static void large_arrays(size_t count)
{
    for (size_t i = 0; i < count; i++)
        use(gcs_new_refs(16384));
}

static void copy_references(size_t count)
{
    make_cells(cell_type, count + COPIED);
    for (size_t i = 0; i < count; i++)
        gcs_copy_refs(cells + i, cells + count, COPIED);
}

static void copy_records(size_t count)
{
    struct cell *records = gcs_new_array(cell_type, count + COPIED);
    for (size_t i = 0; i < COPIED; i++)
        GCS_STORE(records[count + i].next, gcs_new(cell_type));
    restart_clock();
    for (size_t i = 0; i < count; i++)
        gcs_copy(records + i, records + count, cell_type, COPIED / 2);
}

static void compare_and_swap(size_t count)
{
    make_cells(cell_type, count);
    for (size_t i = 0; i < count; i++)
        gcs_compare_and_swap(&cells[i], cells[i], cells[0]);
}

static void define_types(size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!gcs_define_type("defined", sizeof(struct cell), fields, 2))
            exit(EXIT_FAILURE);
}

static void *attach_often(void *count)
{
    for (size_t i = 0; i < (size_t)count; i++) {
        gcs_thread_attach();
        use(gcs_new(cell_type));
        gcs_thread_detach();
    }
    return NULL;
}

static void attach_threads(size_t count)
{
    on_new_thread(attach_often, count);
}

static void blocking_calls(size_t count)
{
    for (size_t i = 0; i < count; i++)
        gcs_blocking(nothing, NULL);
}

static void fiber_stacks(size_t count)
{
    char *memory = calloc(count, STACK_BYTES);
    gcs_stack **stacks = calloc(count, sizeof(gcs_stack *));
    for (size_t i = 0; i < count; i++)
        stacks[i] = gcs_add_stack(memory + scattered(i, count) * STACK_BYTES, STACK_BYTES);
    for (size_t i = 0; i < count; i++)
        gcs_remove_stack(stacks[i]);
    free(stacks);
    free(memory);
}

static void switch_stacks(size_t count)
{
    for (size_t i = 0; i < count; i++)
        gcs_switch_stack(finalize, NULL);
}

static void marks(size_t count)
{
    for (size_t i = 0; i < count; i++) {
        gcs_span_begin("request");
        gcs_marker("step");
        gcs_span_end();
    }
}

static void memory_pressure(size_t count)
{
    for (size_t i = 0; i < count; i++) {
        gcs_add_memory_pressure(100);
        gcs_remove_memory_pressure(100);
    }
}

static void no_gc_regions(size_t count)
{
    for (size_t i = 0; i < count; i++) {
        gcs_no_gc_begin(4096);
        use(gcs_new(cell_type));
        gcs_no_gc_end();
    }
}

static void statistics(size_t count)
{
    for (size_t i = 0; i < count; i++)
        gcs_get_stats(&(gcs_stats){ 0 }, sizeof(gcs_stats));
}

static void full_collections(size_t count)
{
    for (size_t i = 0; i < count; i++)
        gcs_collect(2);
}

static void compact(size_t count)
{
    make_cells(cell_type, count);
    gcs_collect(2);
    for (size_t i = 0; i < count; i += 2)
        GCS_STORE(cells[i], NULL);
    restart_clock();
    gcs_collect_full(GCS_COLLECT_COMPACT | GCS_COLLECT_COMPACT_LARGE);
}

/* Those that leave much behind come last, for the sake of `time_calls --all`. */
const struct trial our_trials[] = {
    { "gcs_collect(0), empty", young_collections, 1000 },
    { "gcs_collect(2), empty", full_collections, 100 },
    { "thread: attach, allocate, detach", attach_threads, 10000 },
    { "gcs_blocking", blocking_calls, 100000 },
    { "fiber stack: add, remove", fiber_stacks, 10000 },
    { "gcs_switch_stack", switch_stacks, 100000 },
    { "span with a marker", marks, 100000 },
    { "memory pressure: add, remove", memory_pressure, 100000 },
    { "no-GC region", no_gc_regions, 10000 },
    { "gcs_get_stats", statistics, 100000 },
    { "gcs_define_type", define_types, 10000 },
    { "root: add, remove", roots, 2000 },
    { "gcs_new_pinned, 256 bytes", pinned_arrays, 100000 },
    { "gcs_new_refs, 128 KB", large_arrays, 1000 },
    { "gcs_copy_refs, 64", copy_references, 100000 },
    { "gcs_copy, 32 records", copy_records, 100000 },
    { "gcs_compare_and_swap", compare_and_swap, 100000 },
    { "gcs_identity_hash", identity_hashes, 100000 },
    { "type, length and generation", inspect, 100000 },
    { "finalizer: allocate, collect, run", run_finalizers, 100000 },
    { "finalizer: suppress, register", suppress_finalizers, 100000 },
    { "strong handle: new, free", strong_handles, 100000 },
    { "weak handle: new, free", weak_handles, 100000 },
    { "pin: new, free", pins, 100000 },
    { "pin: collect, free", collect_among_pins, 100000 },
    { "object in a compaction", compact, 100000 },
    { "handle: get, set", set_handles, 100000 },
    { "weak handle: cleared", clear_weak_handles, 100000 },
    { "ephemeron in a chain: collect", chain_of_ephemerons, 100000 },
    { "gcs_collect(0), 100 handles each", young_collections_among_handles, 1000 },
    { 0 },
};
