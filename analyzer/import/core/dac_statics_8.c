/* Where .NET 8 keeps statics. A module has one storage for its ordinary types, and a table of
 * "dynamic" storages for its generic and collectible ones. The library tells where that table is,
 * but not how to read it, so this file knows those layouts of .NET 8, which will not change any
 * more. They are in the runtime's appdomain.hpp, threadstatics.h, methodtable.h and class.h. */
#include "analyzer/import/core/dac.h"

#define FIRST_ELEMENT_OFFSET 16 /* in an array */
#define TABLE_ROW_BYTES 16      /* the address of a storage, and flags */
#define NO_ROW UINT64_MAX

/* A method table ends with optional parts. A generic type's first is the address of its static
 * fields' descriptors, each of which starts with the type's address, and then its row. */
static uint64_t row_of_generic(const struct core *core, uint64_t type)
{
    enum { FIXED_BYTES = 0x40, MOST_WORDS = 1024 };
    for (uint64_t i = 0; i < MOST_WORDS; i++) {
        uint64_t at = type + FIXED_BYTES + i * CLR_WORD_BYTES;
        if (core_word(core, core_word(core, at)) == type)
            return core_word(core, at + CLR_WORD_BYTES);
    }
    return NO_ROW;
}

static uint64_t row_of(const struct core *core, uint64_t address, const struct dac_type *type)
{
    enum { IS_GENERIC = 0x30, OPTIONAL_FIELDS_OFFSET = 8, ROW_OFFSET = 16 };
    if (core_word(core, address) & IS_GENERIC)
        return row_of_generic(core, address);
    uint64_t optional = core_word(core, type->shared_part + OPTIONAL_FIELDS_OFFSET);
    return optional ? (uint32_t)core_word(core, optional + ROW_OFFSET) : NO_ROW;
}

/* The table's length follows its address, in the few words before the classes' flags. */
static uint64_t count_rows(const struct core *core, const struct dac_module_statics *module)
{
    enum { MOST_WORDS = 8 };
    for (uint64_t i = 2; module->dynamic_classes && i <= MOST_WORDS; i++) {
        uint64_t at = module->class_flags - i * CLR_WORD_BYTES;
        if (core_word(core, at) == module->dynamic_classes)
            return core_word(core, at + CLR_WORD_BYTES);
    }
    return 0;
}

static uint64_t elements_of(uint64_t array)
{
    return array ? array + FIRST_ELEMENT_OFFSET : 0;
}

/* The array in which a loader allocator keeps what its types own. */
static uint64_t slots_of(struct dac *dac, uint64_t allocator)
{
    struct clr_class class =
        dac_read_class(dac, clr_type_in_header(core_word(dac->core, allocator)));
    for (guint i = 0; class.fields && i < class.fields->len; i++) {
        const struct clr_field *field = &g_array_index(class.fields, struct clr_field, i);
        if (g_strcmp0(field->name, "m_slots") == 0)
            return core_word(dac->core, allocator + CLR_WORD_BYTES + field->offset);
    }
    return 0;
}

/* A collectible storage has two arrays. Each is given as twice its slot's number, from 1. */
static void read_collectible(struct dac *dac, uint64_t storage, uint64_t allocator,
                             struct clr_statics *statics)
{
    uint64_t slots = elements_of(slots_of(dac, allocator)), bases[2] = { 0 };
    for (uint64_t i = 0; slots && i < G_N_ELEMENTS(bases); i++) {
        uint64_t number = core_word(dac->core, storage + i * CLR_WORD_BYTES) / 2;
        if (number)
            bases[i] = elements_of(core_word(dac->core, slots + (number - 1) * CLR_WORD_BYTES));
    }
    statics->references_base = bases[0];
    statics->numbers_base = bases[1] ? bases[1] - CLR_WORD_BYTES : 0;
}

/* Any other has the numbers in itself. It starts with the address of its references, or on a
 * thread with a handle of their array. */
static void read_storage(struct dac *dac, uint64_t storage, struct clr_statics *statics)
{
    uint64_t allocator = dac_loader_allocator(dac, statics->type);
    uint64_t references = core_word(dac->core, storage);
    if (allocator) {
        read_collectible(dac, storage, allocator, statics);
        return;
    }
    statics->references_base =
        statics->thread ? elements_of(core_word(dac->core, references)) : references;
    statics->numbers_base = storage;
}

void dac_locate_statics_8(struct dac *dac, const struct dac_module *module,
                          const struct dac_type *type, struct clr_statics *statics)
{
    struct dac_module_statics found = { 0 };
    if (statics->thread ? !DAC_CALL(dac->sos, SOS_GET_THREAD_LOCAL_MODULE_DATA, statics->thread,
                                    module->index, &found)
                        : !DAC_CALL(dac->sos, SOS_GET_DOMAIN_LOCAL_MODULE_DATA_FROM_MODULE,
                                    module->address, &found))
        return;
    if (!type->has_dynamic_statics) {
        statics->references_base = found.references_base;
        statics->numbers_base = found.numbers_base;
        return;
    }
    uint64_t row = row_of(dac->core, statics->type, type);
    uint64_t storage = row < count_rows(dac->core, &found)
                           ? core_word(dac->core, found.dynamic_classes + row * TABLE_ROW_BYTES)
                           : 0;
    if (storage)
        read_storage(dac, storage, statics);
}
