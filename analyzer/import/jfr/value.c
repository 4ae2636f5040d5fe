#include "analyzer/import/jfr/value.h"

#include "analyzer/model/timeline/terms.h"

/* Sizes and counts up to this can be added up many times without overflow. */
#define GREATEST_AMOUNT (INT64_C(1) << 46)
enum { MOST_WRAPPINGS = 8 };

static const struct jfr_value absent;

static struct jfr_value find_constant(const struct jfr_chunk *chunk, const struct jfr_type *type,
                                      uint64_t key)
{
    for (; chunk; chunk = chunk->previous) {
        size_t offset = jfr_chunk_find(chunk, type, key);
        if (offset)
            return (struct jfr_value){
                .chunk = chunk,
                .type = type,
                .at = { .data = chunk->data, .offset = offset, .size = chunk->indexed },
            };
    }
    return absent;
}

struct jfr_value jfr_constant(const struct jfr_chunk *chunk, const struct jfr_type *owner,
                              const char *name, uint64_t key)
{
    int field = jfr_type_field(owner, name);
    return field < 0 ? absent : find_constant(chunk, owner->fields[field].type, key);
}

uint64_t jfr_key(struct jfr_value value)
{
    return value.type && value.is_pooled && !value.is_array ? jfr_read_number(&value.at) : 0;
}

struct jfr_value jfr_resolve(struct jfr_value value)
{
    return value.type && value.is_pooled && !value.is_array
               ? find_constant(value.chunk, value.type, jfr_key(value))
               : value;
}

static struct jfr_value member_at(struct jfr_value value, int position)
{
    const struct jfr_field *fields = value.type->fields;

    for (int i = 0; i < position; i++)
        jfr_skip_field(&value.at, &fields[i]);
    value.type = fields[position].type;
    value.is_pooled = fields[position].is_pooled;
    value.is_array = fields[position].is_array;
    return cursor_left(&value.at) ? value : absent;
}

struct jfr_value jfr_member(struct jfr_value value, const char *name)
{
    value = jfr_resolve(value);
    int position = value.type && !value.is_array ? jfr_type_field(value.type, name) : -1;
    return position < 0 ? absent : member_at(value, position);
}

int64_t jfr_integer(struct jfr_value value, int64_t otherwise)
{
    if (!value.type || value.is_array || value.is_pooled)
        return otherwise;
    switch (value.type->layout) {
    case JFR_BYTE:
        return (int8_t)cursor_u8(&value.at);
    case JFR_SHORT:
        return (int16_t)jfr_read_number(&value.at);
    case JFR_INT:
        return (int32_t)jfr_read_number(&value.at);
    case JFR_LONG:
        return (int64_t)jfr_read_number(&value.at);
    default:
        return otherwise;
    }
}

int64_t jfr_figure(struct jfr_value value, const char *name)
{
    int64_t figure = jfr_integer(jfr_member(value, name), UNRECORDED);
    return figure >= 0 && figure <= GREATEST_AMOUNT ? figure : UNRECORDED;
}

char *jfr_text(struct jfr_value value)
{
    for (int i = 0; i < MOST_WRAPPINGS; i++) {
        value = jfr_resolve(value);
        if (!value.type || value.is_array)
            return NULL;
        if (value.type->field_count == 1) {
            value = member_at(value, 0);
            continue;
        }
        if (value.type->layout != JFR_STRING)
            return NULL;
        struct cursor start = value.at;
        if (cursor_u8(&value.at) != JFR_STRING_POOLED)
            return jfr_read_string(&start);
        value.is_pooled = true;
    }
    return NULL;
}

char *jfr_member_text(struct jfr_value value, const char *name)
{
    value = jfr_member(value, name);
    if (!value.type || value.is_pooled || value.type->layout == JFR_STRING)
        return jfr_text(value);
    if (strcmp(value.type->name, "boolean") == 0)
        return g_strdup(jfr_integer(value, 0) ? "true" : "false");
    return g_strdup_printf("%" PRId64, jfr_integer(value, UNRECORDED));
}

static void prepare_picker(struct jfr_picker *picker, const struct jfr_type *type)
{
    picker->type = type;
    memset(picker->slots, -1, sizeof picker->slots);
    for (size_t i = 0; i < G_N_ELEMENTS(picker->names) && picker->names[i]; i++) {
        int field = jfr_type_field(type, picker->names[i]);
        if (field >= 0 && field < (int)sizeof picker->slots &&
            jfr_field_is_number(&type->fields[field]))
            picker->slots[field] = (int8_t)i;
    }
}

void jfr_pick(struct jfr_picker *picker, const struct jfr_type *type, struct cursor *in,
              uint64_t numbers[JFR_MOST_PICKED])
{
    if (G_UNLIKELY(picker->type != type))
        prepare_picker(picker, type);
    memset(numbers, 0, JFR_MOST_PICKED * sizeof *numbers);
    for (unsigned i = 0; i < type->field_count && !in->overrun; i++) {
        if (i < sizeof picker->slots && picker->slots[i] >= 0)
            numbers[picker->slots[i]] = jfr_read_number(in);
        else if (type->only_numbers)
            jfr_read_number(in);
        else
            jfr_skip_field(in, &type->fields[i]);
    }
}
