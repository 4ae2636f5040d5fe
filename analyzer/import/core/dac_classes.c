/* Asks the runtime's reader about one type and its fields. */
#include "analyzer/import/core/dac.h"
#include "analyzer/import/core/spelling.h"

#define MOST_NAME_UNITS 1024

/* What the library does not tell is read from the method table itself; see methodtable.h in the
 * runtime. Its first 32 bits are flags, and the next are the base size, which the library
 * understates for strings. */
#define HAS_ELEMENTS 0x80000000u /* the low 16 bits are then their size */
#define CATEGORY_MASK 0xc0000u
#define CATEGORY_VALUE 0x40000u
#define CATEGORY_ARRAY 0x80000u
#define ELEMENT_TYPE_OFFSET 0x30

#define FIELD_LIES_IN_IMAGE 0x100 /* ECMA-335's HasFieldRVA */

static struct com_object *metadata_of(struct dac *dac, uint64_t module)
{
    void *metadata = NULL;
    if (!g_hash_table_lookup_extended(dac->metadata, GSIZE_TO_POINTER(module), NULL, &metadata)) {
        struct com_object *object = NULL;
        if (DAC_CALL(dac->sos, SOS_GET_MODULE, module, &object))
            metadata = dac_interface(object, (struct com_id)ID_METADATA);
        g_hash_table_insert(dac->metadata, GSIZE_TO_POINTER(module), metadata);
    }
    return metadata;
}

static void add_field(struct dac *dac, GArray *fields, const struct dac_field *found)
{
    char16_t units[MOST_NAME_UNITS + 1] = { 0 };
    uint32_t length, attributes = 0;
    DAC_STATUS(metadata_of(dac, found->module), METADATA_GET_FIELD_PROPS, found->token, NULL, units,
               MOST_NAME_UNITS, &length, &attributes);
    if (attributes & FIELD_LIES_IN_IMAGE)
        return;

    g_autofree char *name = g_utf16_to_utf8(units, -1, NULL, NULL, NULL);
    struct clr_field field = {
        .name = name ? clr_spell_field(name) : NULL,
        .type = found->type,
        .offset = found->offset,
        .kind = found->kind,
        .storage = found->is_thread_static ? CLR_THREAD_STATIC
                   : found->is_static      ? CLR_STATIC
                                           : CLR_IN_INSTANCE,
    };
    g_array_append_val(fields, field);
}

static GArray *read_fields(struct dac *dac, uint64_t type, uint64_t parent)
{
    GArray *fields = g_array_new(false, false, sizeof(struct clr_field));
    struct dac_field_counts own = { 0 }, inherited = { 0 };
    if (!DAC_CALL(dac->sos, SOS_GET_METHOD_TABLE_FIELD_DATA, type, &own) ||
        (parent && !DAC_CALL(dac->sos, SOS_GET_METHOD_TABLE_FIELD_DATA, parent, &inherited)))
        return fields;

    struct dac_field found = { .next = own.first };
    for (int left = own.instance_count - inherited.instance_count + own.static_count;
         left > 0 && DAC_CALL(dac->sos, SOS_GET_FIELD_DESC_DATA, found.next, &found); left--)
        add_field(dac, fields, &found);
    return fields;
}

uint64_t dac_loader_allocator(struct dac *dac, uint64_t type)
{
    struct dac_collectible found = { 0 };
    return DAC_CALL(dac->sos6, SOS6_GET_METHOD_TABLE_COLLECTIBLE_DATA, type, &found) &&
                   found.is_collectible
               ? core_word(dac->core, found.loader_allocator_handle)
               : 0;
}

struct clr_class dac_read_class(struct dac *dac, uint64_t address)
{
    struct dac_type type = { 0 };
    if (!DAC_CALL(dac->sos, SOS_GET_METHOD_TABLE_DATA, address, &type))
        return (struct clr_class){ 0 };

    uint64_t first_word = core_word(dac->core, address);
    struct clr_class class = {
        .address = address,
        .parent = type.parent,
        .base_bytes = first_word >> 32,
        .element_bytes = first_word & HAS_ELEMENTS ? first_word & UINT16_MAX : 0,
        .is_string = address == dac->globals.string_type,
        .is_free_space = type.is_free != 0,
        .has_references = type.has_references != 0,
    };
    if (class.is_free_space)
        return class;

    uint32_t category = first_word & CATEGORY_MASK;
    g_autofree char *name = dac_name(dac, SOS_GET_METHOD_TABLE_NAME, address);
    class.name = name ? clr_spell_type(name) : NULL;
    class.is_value = category == CATEGORY_VALUE;
    if (category == CATEGORY_ARRAY)
        class.element = core_word(dac->core, address + ELEMENT_TYPE_OFFSET);
    else
        class.fields = read_fields(dac, address, type.parent);
    if (!DAC_CALL(dac->sos8, SOS8_GET_ASSEMBLY_LOAD_CONTEXT, address, &class.load_context))
        class.load_context = 0;
    class.loader_allocator = dac_loader_allocator(dac, address);
    return class;
}
