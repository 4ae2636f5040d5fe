/* Finds every type that has static fields, and asks the runtime's reader where those are.
 *
 * The library cannot list the instantiations of generic types, and each has statics of its own. So
 * types are found by searching the memory in which the runtime keeps its method tables. Each has
 * the address of a module at a fixed place, and the library tells which such finds are real. */
#include "analyzer/import/core/dac.h"

#define MODULE_OFFSET 0x18
#define MOST_ASSEMBLIES (1 << 20)
#define MOST_LOADER_HEAPS 32
#define TYPES_HEAP "HighFrequencyHeap"

struct static_search {
    struct dac *dac;
    GHashTable *modules; /* of struct dac_module, by address */
    GArray *threads, *statics;
};

struct static_block {
    uint64_t address, bytes;
};

/* The library's callback takes no context. */
static GArray *noted_blocks;

static void note_block(uint64_t address, size_t bytes, int is_current G_GNUC_UNUSED)
{
    struct static_block block = { address, bytes };
    g_array_append_val(noted_blocks, block);
}

static void note_blocks_of(struct dac *dac, uint64_t loader_allocator)
{
    const char *names[MOST_LOADER_HEAPS] = { 0 };
    uint64_t heaps[MOST_LOADER_HEAPS] = { 0 };
    int32_t kinds[MOST_LOADER_HEAPS] = { 0 }, count = 0;
    if (!DAC_CALL(dac->sos13, SOS13_GET_LOADER_ALLOCATOR_HEAP_NAMES, MOST_LOADER_HEAPS, names,
                  &count) ||
        !DAC_CALL(dac->sos13, SOS13_GET_LOADER_ALLOCATOR_HEAPS, loader_allocator, MOST_LOADER_HEAPS,
                  heaps, kinds, &count))
        return;
    for (int i = 0; i < MOST_LOADER_HEAPS; i++)
        if (g_strcmp0(names[i], TYPES_HEAP) == 0)
            DAC_STATUS(dac->sos13, SOS13_TRAVERSE_LOADER_HEAP, heaps[i], kinds[i], note_block);
}

/* Lists the modules, and notes the blocks of memory that have their types. */
static void read_modules(struct static_search *search)
{
    struct dac *dac = search->dac;
    g_autoptr(GHashTable) allocators = g_hash_table_new(NULL, NULL);
    uint64_t domain = 0;
    uint32_t count = 0, needed;
    if (!DAC_CALL(dac->sos, SOS_GET_APP_DOMAIN_LIST, 1, &domain, &needed) ||
        !DAC_CALL(dac->sos, SOS_GET_ASSEMBLY_LIST, domain, 0, NULL, &count) ||
        count > MOST_ASSEMBLIES)
        return;

    g_autofree uint64_t *assemblies = g_new0(uint64_t, count + 1);
    DAC_STATUS(dac->sos, SOS_GET_ASSEMBLY_LIST, domain, count, assemblies, &needed);
    for (uint32_t i = 0; i < count; i++) {
        struct dac_module module = { 0 };
        uint64_t address = 0;
        if (!DAC_CALL(dac->sos, SOS_GET_ASSEMBLY_MODULE_LIST, assemblies[i], 1, &address,
                      &needed) ||
            !DAC_CALL(dac->sos, SOS_GET_MODULE_DATA, address, &module))
            continue;
        g_hash_table_insert(search->modules, GSIZE_TO_POINTER(address),
                            g_memdup2(&module, sizeof module));
        if (g_hash_table_add(allocators, GSIZE_TO_POINTER(module.loader_allocator)))
            note_blocks_of(dac, module.loader_allocator);
    }
}

/* Since .NET 9, each type has its own storage. */
static bool locate_by_type(struct dac *dac, struct clr_statics *statics)
{
    return statics->thread
               ? DAC_CALL(dac->sos14, SOS14_GET_THREAD_STATIC_BASE_ADDRESS, statics->type,
                          statics->thread, &statics->numbers_base, &statics->references_base)
               : DAC_CALL(dac->sos14, SOS14_GET_STATIC_BASE_ADDRESS, statics->type,
                          &statics->numbers_base, &statics->references_base);
}

static void add_statics(struct static_search *search, const struct dac_type *type,
                        struct clr_statics statics)
{
    struct dac *dac = search->dac;
    uint64_t module = core_word(dac->core, statics.type + MODULE_OFFSET);
    if (!dac->sos14)
        dac_locate_statics_8(dac, g_hash_table_lookup(search->modules, GSIZE_TO_POINTER(module)),
                             type, &statics);
    else if (!locate_by_type(dac, &statics))
        return;
    if (statics.references_base || statics.numbers_base)
        g_array_append_val(search->statics, statics);
}

static void consider(struct static_search *search, uint64_t address)
{
    struct com_object *sos = search->dac->sos;
    struct dac_field_counts counts = { 0 };
    struct dac_type type = { 0 };
    if (!DAC_CALL(sos, SOS_GET_METHOD_TABLE_FIELD_DATA, address, &counts) ||
        !DAC_CALL(sos, SOS_GET_METHOD_TABLE_DATA, address, &type))
        return;

    /* This makes its load context known, even if none of the context's types has an object. */
    if (dac_loader_allocator(search->dac, address))
        g_array_append_val(search->statics, ((struct clr_statics){ .type = address }));
    if (counts.static_count > counts.thread_static_count)
        add_statics(search, &type, (struct clr_statics){ .type = address });
    for (guint i = 0; counts.thread_static_count > 0 && i < search->threads->len; i++) {
        uint64_t thread = g_array_index(search->threads, struct listed_dac_thread, i).address;
        add_statics(search, &type, (struct clr_statics){ .type = address, .thread = thread });
    }
}

static void search_block(struct static_search *search, struct static_block block)
{
    const struct core *core = search->dac->core;
    for (uint64_t at = block.address; at - block.address < block.bytes; at += CLR_WORD_BYTES) {
        const struct core_range *range = core_range_from(core, at);
        if (!range || range->is_lost)
            return;
        at = MAX(at, range->address);
        if (g_hash_table_contains(search->modules, GSIZE_TO_POINTER(core_word(core, at))))
            consider(search, at - MODULE_OFFSET);
    }
}

GArray *dac_read_statics(struct dac *dac)
{
    bool is_whole;
    g_autoptr(GArray) threads = dac_list_threads(dac, &is_whole);
    g_autoptr(GHashTable) modules = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct static_search search = { dac, modules, threads,
                                    g_array_new(false, false, sizeof(struct clr_statics)) };

    noted_blocks = g_array_new(false, false, sizeof(struct static_block));
    read_modules(&search);
    for (guint i = 0; i < noted_blocks->len; i++)
        search_block(&search, g_array_index(noted_blocks, struct static_block, i));
    g_clear_pointer(&noted_blocks, g_array_unref);
    return search.statics;
}
