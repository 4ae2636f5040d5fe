/* What a program on Boehm's collector does for the same ends. Its objects never move, so a pin, a
 * hash and a copy need no call, and have no trial here. */
#define GC_THREADS
#define GC_NO_THREAD_REDIRECTS
#include <gc/gc.h>
#include <gc/gc_mark.h>
#include <gc/gc_typed.h>
#include <stdlib.h>
#include <string.h>

#include "tests/bench/commands/calls/calls.h"

enum { CELL_BYTES = 2 * sizeof(void *) };

static void **cells;

void start_boehm(void)
{
    GC_INIT();
    GC_allow_register_threads();
}

static void make_cells(size_t count)
{
    cells = GC_MALLOC(count * sizeof *cells);
    for (size_t i = 0; i < count; i++)
        cells[i] = GC_MALLOC(CELL_BYTES);
    restart_clock();
}

static void strong_handles(size_t count)
{
    void ***handles = calloc(count, sizeof *handles);
    make_cells(count);
    for (size_t i = 0; i < count; i++) {
        handles[i] = GC_MALLOC_UNCOLLECTABLE(sizeof(void *));
        *handles[i] = cells[i];
    }
    for (size_t i = 0; i < count; i++)
        GC_FREE(handles[scattered(i, count)]);
    free(handles);
}

static void **make_links(size_t count)
{
    static void **links;
    links = calloc(count, sizeof *links);
    make_cells(count);
    for (size_t i = 0; i < count; i++)
        GC_general_register_disappearing_link(&links[i], links[i] = cells[i]);
    return links;
}

static void weak_handles(size_t count)
{
    void **links = make_links(count);
    for (size_t i = 0; i < count; i++)
        GC_unregister_disappearing_link(&links[scattered(i, count)]);
}

static void clear_weak_handles(size_t count)
{
    make_links(count);
    for (size_t i = 0; i < count; i++)
        cells[i] = NULL;
    restart_clock();
    GC_gcollect();
}

static void roots(size_t count)
{
    void **slots = calloc(count, 2 * sizeof *slots);
    for (size_t i = 0; i < count; i++)
        GC_add_roots(&slots[2 * scattered(i, count)], &slots[2 * scattered(i, count) + 1]);
    for (size_t i = 0; i < count; i++)
        GC_remove_roots(&slots[2 * i], &slots[2 * i + 1]);
    free(slots);
}

static void finalize(void *object, void *context)
{
    use(object);
    use(context);
}

static void run_finalizers(size_t count)
{
    for (size_t i = 0; i < count; i++)
        GC_REGISTER_FINALIZER_NO_ORDER(GC_MALLOC(CELL_BYTES), finalize, NULL, NULL, NULL);
    GC_gcollect();
    GC_invoke_finalizers();
}

static void suppress_finalizers(size_t count)
{
    make_cells(count);
    for (size_t i = 0; i < count; i++)
        GC_REGISTER_FINALIZER_NO_ORDER(cells[i], finalize, NULL, NULL, NULL);
    restart_clock();
    for (size_t i = 0; i < count; i++) {
        GC_REGISTER_FINALIZER_NO_ORDER(cells[i], NULL, NULL, NULL, NULL);
        GC_REGISTER_FINALIZER_NO_ORDER(cells[i], finalize, NULL, NULL, NULL);
    }
}

static void inspect(size_t count)
{
    make_cells(count);
    for (size_t i = 0; i < count; i++) {
        size_t size;
        use((char *)GC_base(cells[i]) + GC_get_kind_and_size(cells[i], &size));
    }
}

static void pinned_arrays(size_t count)
{
    for (size_t i = 0; i < count; i++)
        use(memset(GC_MALLOC_ATOMIC(256), 0, 256));
}

static void large_arrays(size_t count)
{
    for (size_t i = 0; i < count; i++)
        use(GC_MALLOC(16384 * sizeof(void *)));
}

static void define_types(size_t count)
{
    for (size_t i = 0; i < count; i++)
        use((void *)GC_make_descriptor(&(GC_word){ 3 }, 2));
}

static void *attach_often(void *count)
{
    for (size_t i = 0; i < (size_t)count; i++) {
        struct GC_stack_base base;
        GC_get_stack_base(&base);
        GC_register_my_thread(&base);
        use(GC_MALLOC(CELL_BYTES));
        GC_unregister_my_thread();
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
        GC_do_blocking(nothing, NULL);
}

static void no_gc_regions(size_t count)
{
    for (size_t i = 0; i < count; i++) {
        GC_disable();
        use(GC_MALLOC(CELL_BYTES));
        GC_enable();
    }
}

static void statistics(size_t count)
{
    for (size_t i = 0; i < count; i++)
        GC_get_prof_stats(&(struct GC_prof_stats_s){ 0 }, sizeof(struct GC_prof_stats_s));
}

static void full_collections(size_t count)
{
    for (size_t i = 0; i < count; i++)
        GC_gcollect();
}

const struct trial boehm_trials[] = {
    { .name = "gcs_collect(2), empty", .run = full_collections },
    { .name = "thread: attach, allocate, detach", .run = attach_threads },
    { .name = "gcs_blocking", .run = blocking_calls },
    { .name = "no-GC region", .run = no_gc_regions },
    { .name = "gcs_get_stats", .run = statistics },
    { .name = "gcs_define_type", .run = define_types },
    { .name = "root: add, remove", .run = roots },
    { .name = "gcs_new_pinned, 256 bytes", .run = pinned_arrays },
    { .name = "gcs_new_refs, 128 KB", .run = large_arrays },
    { .name = "type, length and generation", .run = inspect },
    { .name = "finalizer: allocate, collect, run", .run = run_finalizers },
    { .name = "finalizer: suppress, register", .run = suppress_finalizers },
    { .name = "strong handle: new, free", .run = strong_handles },
    { .name = "weak handle: new, free", .run = weak_handles },
    { .name = "weak handle: cleared", .run = clear_weak_handles },
    { 0 },
};
