#include "analyzer/import/core/dac_names.h"

#include "analyzer/import/core/spelling.h"

#define MOST_NAME_UNITS 1024
#define FIELD_IS_CONSTANT 0x40 /* ECMA-335's Literal */

/* More positions and a record, from the same sources as those in dac_calls.h. */
enum {
    METADATA_ENUM_FIELDS = 20,
    METADATA_GET_CUSTOM_ATTRIBUTE_BY_NAME = 60,
    SOS_GET_CODE_HEADER_DATA = 26,
};

struct dac_code_header {
    uint64_t collector_info;
    uint32_t compiler;
    uint64_t method, places_and_sizes[4];
};

static void add_constant(struct com_object *metadata, uint32_t token, bool is_flag,
                         GArray *constants)
{
    char16_t units[MOST_NAME_UNITS + 1] = { 0 };
    uint32_t length, attributes = 0, kind = 0;
    const void *value = NULL;
    DAC_STATUS(metadata, METADATA_GET_FIELD_PROPS, token, NULL, units, MOST_NAME_UNITS, &length,
               &attributes, NULL, NULL, &kind, &value, NULL);
    if (!(attributes & FIELD_IS_CONSTANT) || !value || kind < CLR_INT8 || kind > CLR_UINT64)
        return;
    struct clr_constant constant = { g_utf16_to_utf8(units, -1, NULL, NULL, NULL), 0, is_flag };
    /* The kinds come in pairs, signed and unsigned, of 1, 2, 4 and 8 bytes. */
    memcpy(&constant.bits, value, (size_t)1 << (kind - CLR_INT8) / 2);
    g_array_append_val(constants, constant);
}

GArray *dac_read_constants(struct dac *dac, uint64_t address)
{
    GArray *constants = g_array_new(false, false, sizeof(struct clr_constant));
    struct dac_type type = { 0 };
    struct com_object *module = NULL;
    if (!DAC_CALL(dac->sos, SOS_GET_METHOD_TABLE_DATA, address, &type) ||
        !DAC_CALL(dac->sos, SOS_GET_MODULE, type.module, &module))
        return constants;

    struct com_object *metadata = dac_interface(module, (struct com_id)ID_METADATA);
    const void *arguments;
    uint32_t token, count;
    bool is_flag = DAC_STATUS(metadata, METADATA_GET_CUSTOM_ATTRIBUTE_BY_NAME, type.token,
                              u"System.FlagsAttribute", &arguments, &count) == 0;
    void *listing = NULL;
    while (DAC_STATUS(metadata, METADATA_ENUM_FIELDS, &listing, type.token, &token, 1, &count) == 0)
        add_constant(metadata, token, is_flag, constants);
    return constants;
}

char *dac_read_method(struct dac *dac, uint64_t code)
{
    /* The address may be that of a stub which leads to the method. Only this call follows those. */
    struct dac_code_header header = { 0 };
    if (!DAC_CALL(dac->sos, SOS_GET_METHOD_DESC_PTR_FROM_IP, code, &header.method) &&
        !DAC_CALL(dac->sos, SOS_GET_CODE_HEADER_DATA, code, &header))
        return NULL;
    g_autofree char *signature = dac_name(dac, SOS_GET_METHOD_DESC_NAME, header.method);
    return signature ? clr_spell_method(signature) : NULL;
}
