/* The calls of the gcscope API over Boehm that are not on a fast path. */
#include "tests/bench/collector/boehm/gcscope/gc.h"

#include <stdlib.h>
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

const gcs_type *gcs_define_value_type(const char *name, const gcs_form *form)
{
    for (size_t i = 0; i < sizeof form->tags / sizeof *form->tags; i++)
        GC_register_displacement(form->tags[i]);
    return gcs_define_type(name, sizeof(uint64_t), &(gcs_field){ .form = form }, 1);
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

/* A weak table is chains of entries in malloc memory, whose objects are disappearing links. Boehm
 * clears those, and the next walk along a chain frees them. */
struct weak_entry {
    void *object;
    uint64_t hash;
    struct weak_entry *next;
};

struct gcs_weak_table {
    struct weak_entry **chains;
    size_t chain_count, entry_count;
};

gcs_weak_table *gcs_weak_table_new(void)
{
    return calloc(1, sizeof(gcs_weak_table));
}

/* The entry at `link`, once the cleared ones there have been freed. */
static struct weak_entry *next_live(gcs_weak_table *table, struct weak_entry **link)
{
    while (*link && !(*link)->object) {
        struct weak_entry *cleared = *link;
        *link = cleared->next;
        table->entry_count--;
        free(cleared);
    }
    return *link;
}

void *gcs_weak_table_find(gcs_weak_table *table, uint64_t hash,
                          int (*matches)(const void *object, const void *key), const void *key)
{
    if (table->chain_count == 0)
        return NULL;
    struct weak_entry **link = &table->chains[hash & (table->chain_count - 1)];
    for (struct weak_entry *entry; (entry = next_live(table, link)); link = &entry->next)
        if (entry->hash == hash && matches(entry->object, key))
            return entry->object;
    return NULL;
}

static void link_entry(struct weak_entry **chains, size_t count, struct weak_entry *entry)
{
    entry->next = chains[entry->hash & (count - 1)];
    chains[entry->hash & (count - 1)] = entry;
}

static int double_chains(gcs_weak_table *table)
{
    size_t count = table->chain_count ? 2 * table->chain_count : 1024;
    struct weak_entry **chains = calloc(count, sizeof(struct weak_entry *));

    if (!chains)
        return -1;
    for (size_t i = 0; i < table->chain_count; i++) {
        for (struct weak_entry *entry; (entry = next_live(table, &table->chains[i]));) {
            table->chains[i] = entry->next;
            link_entry(chains, count, entry);
        }
    }
    free(table->chains);
    table->chains = chains;
    table->chain_count = count;
    return 0;
}

int gcs_weak_table_add(gcs_weak_table *table, uint64_t hash, void *object)
{
    if (table->entry_count >= table->chain_count && double_chains(table) != 0)
        return -1;
    struct weak_entry *entry = malloc(sizeof *entry);
    if (!entry)
        return -1;
    *entry = (struct weak_entry){ .object = object, .hash = hash };
    link_entry(table->chains, table->chain_count, entry);
    table->entry_count++;
    /* The floor's objects are not Boehm's, and never die. */
    if (!GC_base(object))
        return 0;
    return GC_general_register_disappearing_link(&entry->object, object) == GC_SUCCESS ? 0 : -1;
}
