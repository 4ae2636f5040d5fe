/* The calls of the gcscope API over Boehm that are not on a fast path. */
#include "tests/bench/collector/boehm/gcscope/gc.h"

#include <time.h>

_Thread_local void **gcs_boehm_lists;

static uint64_t pause_start_ns, pause_total_ns, pause_longest_ns;

/* Boehm sweeps lazily, inside allocations; that time is not counted as a pause. */
static void time_pause(GC_EventType event)
{
    if (event != GC_EVENT_START && event != GC_EVENT_END)
        return;
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    uint64_t now_ns = (uint64_t)time.tv_sec * 1000000000 + time.tv_nsec;
    if (event == GC_EVENT_START) {
        pause_start_ns = now_ns;
        return;
    }
    pause_total_ns += now_ns - pause_start_ns;
    if (now_ns - pause_start_ns > pause_longest_ns)
        pause_longest_ns = now_ns - pause_start_ns;
}

static int make_free_lists(void)
{
    gcs_boehm_lists = GC_MALLOC_UNCOLLECTABLE(GCS_BOEHM_LISTS * sizeof(void *));
    return gcs_boehm_lists ? 0 : -1;
}

int gcs_init(const gcs_config *config)
{
    (void)config;
    GC_set_all_interior_pointers(0);
    GC_INIT();
    GC_allow_register_threads();
    GC_set_on_collection_event(time_pause);
    return make_free_lists();
}

int gcs_thread_attach(void)
{
    struct GC_stack_base base;
    if (GC_get_stack_base(&base) != GC_SUCCESS || GC_register_my_thread(&base) != GC_SUCCESS)
        return -1;
    return make_free_lists();
}

const gcs_type *gcs_define_type_from(const gcs_type_spec *spec)
{
    gcs_type *type = GC_malloc_atomic_uncollectable(sizeof *type);
    if (type)
        *type = (gcs_type){
            .size = spec->object_size,
            .element_size = spec->tail ? spec->tail->size : 0,
            .has_references = spec->field_count > 0 || (spec->tail && spec->tail->has_references),
        };
    return type;
}

const gcs_type *gcs_define_type(const char *name, size_t size, const gcs_field *fields,
                                size_t field_count)
{
    return gcs_define_type_from(&(gcs_type_spec){
        .name = name, .object_size = size, .fields = fields, .field_count = field_count });
}

const gcs_type *gcs_reference_type(void)
{
    static const gcs_type reference = { .size = sizeof(void *), .has_references = 1 };
    return &reference;
}

const gcs_type *gcs_byte_type(void)
{
    static const gcs_type byte = { .size = 1 };
    return &byte;
}

void gcs_get_stats(gcs_stats *stats, size_t size)
{
    (void)size;
    *stats = (gcs_stats){
        .collections[2] = GC_get_gc_no(),
        .pause_total_ns = pause_total_ns,
        .pause_longest_ns = pause_longest_ns,
        .allocated_bytes = GC_get_total_bytes(),
        .committed_bytes = GC_get_heap_size(),
    };
}
