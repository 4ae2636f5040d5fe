#include "analyzer/import/core/scalars.h"

#define TICKS_PER_SECOND 10000000
#define SECONDS_BEFORE_1970 INT64_C(62135596800)

static const struct {
    const char *name;
    uint8_t bytes;
    enum value_kind kind;
} numbers[] = {
    [CLR_BOOLEAN] = { "System.Boolean", 1, VALUE_BOOLEAN },
    [CLR_CHAR] = { "System.Char", 2, VALUE_CHARACTER },
    [CLR_INT8] = { "System.SByte", 1, VALUE_INTEGER },
    [CLR_UINT8] = { "System.Byte", 1, VALUE_UNSIGNED },
    [CLR_INT16] = { "System.Int16", 2, VALUE_INTEGER },
    [CLR_UINT16] = { "System.UInt16", 2, VALUE_UNSIGNED },
    [CLR_INT32] = { "System.Int32", 4, VALUE_INTEGER },
    [CLR_UINT32] = { "System.UInt32", 4, VALUE_UNSIGNED },
    [CLR_INT64] = { "System.Int64", 8, VALUE_INTEGER },
    [CLR_UINT64] = { "System.UInt64", 8, VALUE_UNSIGNED },
    [CLR_FLOAT] = { "System.Single", 4, VALUE_FLOAT },
    [CLR_DOUBLE] = { "System.Double", 8, VALUE_DOUBLE },
    [CLR_POINTER] = { NULL, 8, VALUE_UNSIGNED },
    [CLR_NATIVE_INT] = { "System.IntPtr", 8, VALUE_INTEGER },
    [CLR_NATIVE_UINT] = { "System.UIntPtr", 8, VALUE_UNSIGNED },
    [CLR_FUNCTION_POINTER] = { NULL, 8, VALUE_UNSIGNED },
};

unsigned clr_number_kind(const char *name)
{
    for (unsigned kind = 0; name && kind < G_N_ELEMENTS(numbers); kind++)
        if (g_strcmp0(numbers[kind].name, name) == 0)
            return kind;
    return 0;
}

struct value clr_number_at(struct clr_contents *contents, enum clr_kind kind, uint64_t address)
{
    union {
        uint64_t bits;
        float as_float;
        double as_double;
    } read = { 0 };
    unsigned bytes = kind < G_N_ELEMENTS(numbers) ? numbers[kind].bytes : 0;
    if (bytes == 0 || !clr_read_bytes(contents, address, &read, bytes))
        return CLR_UNKNOWN;

    struct value value = { .kind = numbers[kind].kind, .integer = (int64_t)read.bits };
    unsigned unused_bits = 64 - 8 * bytes;
    if (value.kind == VALUE_INTEGER)
        value.integer = (int64_t)(read.bits << unused_bits) >> unused_bits;
    else if (value.kind == VALUE_FLOAT || value.kind == VALUE_DOUBLE)
        value.real = value.kind == VALUE_FLOAT ? read.as_float : read.as_double;
    return value;
}

/* Takes the text. */
static struct value word_of(struct clr_contents *contents, char *text)
{
    g_autofree char *taken = text;
    return (struct value){ .kind = VALUE_WORD,
                           .word = g_string_chunk_insert_const(contents->words, taken) };
}

/* The names of the single bits that make up a number, or NULL unless each of them has one. */
static char *name_flags(const GArray *constants, uint64_t bits)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < constants->len; i++) {
        const struct clr_constant *constant = &g_array_index(constants, struct clr_constant, i);
        if (constant->name && __builtin_popcountll(constant->bits) == 1 && bits & constant->bits) {
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", constant->name);
            bits -= constant->bits;
        }
    }
    return bits == 0 && names->len ? g_strdup(names->str) : NULL;
}

static struct value enum_at(struct clr_contents *contents, struct clr_shape *shape,
                            uint64_t address)
{
    if (shape->fields->len != 1)
        return CLR_UNKNOWN;
    enum clr_kind kind = g_array_index(shape->fields, struct clr_field, 0).kind;
    struct value number = clr_number_at(contents, kind, address);
    if (number.kind == VALUE_UNKNOWN)
        return number;
    if (!shape->constants) {
        shape->constants = clr_reader_constants(contents->reader, shape->class->address);
        clr_check_reader(contents);
    }

    uint64_t mask = UINT64_MAX >> (64 - 8 * numbers[kind].bytes), bits = number.integer & mask;
    bool has_flags = false;
    for (guint i = 0; i < shape->constants->len; i++) {
        const struct clr_constant *constant =
            &g_array_index(shape->constants, struct clr_constant, i);
        if (constant->name && constant->bits == bits)
            return (struct value){ .kind = VALUE_WORD, .word = constant->name };
        has_flags = constant->is_flag;
    }
    char *flags = has_flags ? name_flags(shape->constants, bits) : NULL;
    return flags ? word_of(contents, flags) : number;
}

static struct value nullable_at(struct clr_contents *contents, const struct clr_shape *shape,
                                uint64_t address)
{
    if (shape->fields->len != 2)
        return CLR_UNKNOWN;
    const struct clr_field *has_value = &g_array_index(shape->fields, struct clr_field, 0);
    const struct clr_field *value = has_value + 1;
    const struct clr_shape *inner = clr_shape_at(contents, value->type);
    struct value flag = clr_number_at(contents, CLR_BOOLEAN, address + has_value->offset);
    /* No real nullable holds another, and a damaged one may hold itself. */
    if (flag.kind == VALUE_UNKNOWN || (inner && inner->form == SHAPE_NULLABLE))
        return CLR_UNKNOWN;
    return flag.integer ? clr_value_at(contents, value, address + value->offset)
                        : (struct value){ .kind = VALUE_NULL };
}

union scalar_bytes {
    int64_t ticks;
    struct {
        uint32_t flags, high; /* the flags have the sign, and the number of decimal places */
        uint64_t low;
    } decimal;
    struct {
        uint32_t first;
        uint16_t second, third;
        uint8_t rest[8];
    } guid;
};

static char *spell_decimal(const union scalar_bytes *read)
{
    __extension__ unsigned __int128 digits =
        (unsigned __int128)read->decimal.high << 64 | read->decimal.low;
    unsigned places = read->decimal.flags >> 16 & 0xff;
    GString *text = g_string_new(NULL);
    for (unsigned place = 0; digits > 0 || place <= places; place++, digits /= 10) {
        if (place == places && places > 0)
            g_string_prepend_c(text, '.');
        g_string_prepend_c(text, (char)('0' + digits % 10));
    }
    return g_string_free(g_string_prepend(text, read->decimal.flags >> 31 ? "-" : ""), false);
}

/* The top two bits tell the kind of time, and are 1 for UTC. */
static char *spell_date(uint64_t bits)
{
    int64_t ticks = (int64_t)(bits & UINT64_MAX >> 2);
    time_t seconds = ticks / TICKS_PER_SECOND - SECONDS_BEFORE_1970;
    struct tm date = { 0 };
    gmtime_r(&seconds, &date);
    return g_strdup_printf("%04d-%02d-%02dT%02d:%02d:%02d.%07d%s", date.tm_year + 1900,
                           date.tm_mon + 1, date.tm_mday, date.tm_hour, date.tm_min, date.tm_sec,
                           (int)(ticks % TICKS_PER_SECOND), bits >> 62 == 1 ? "Z" : "");
}

static char *spell_time_span(int64_t signed_ticks)
{
    uint64_t ticks = signed_ticks < 0 ? -(uint64_t)signed_ticks : (uint64_t)signed_ticks;
    uint64_t seconds = ticks / TICKS_PER_SECOND, hours = seconds / 3600;
    GString *text = g_string_new(signed_ticks < 0 ? "-" : "");
    if (hours >= 24)
        g_string_append_printf(text, "%d.", (int)(hours / 24));
    g_string_append_printf(text, "%02d:%02d:%02d", (int)(hours % 24), (int)(seconds / 60 % 60),
                           (int)(seconds % 60));
    if (ticks % TICKS_PER_SECOND)
        g_string_append_printf(text, ".%07d", (int)(ticks % TICKS_PER_SECOND));
    return g_string_free(text, false);
}

static char *spell_guid(const union scalar_bytes *read)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%08x-%04x-%04x", read->guid.first, read->guid.second, read->guid.third);
    for (size_t i = 0; i < sizeof read->guid.rest; i++)
        g_string_append_printf(text, "%s%02x", i == 0 || i == 2 ? "-" : "", read->guid.rest[i]);
    return g_string_free(text, false);
}

static struct value spelled_at(struct clr_contents *contents, enum clr_shape_form form,
                               uint64_t address)
{
    union scalar_bytes read;
    bool is_ticks = form == SHAPE_DATE || form == SHAPE_TIME_SPAN;
    if (!clr_read_bytes(contents, address, &read, is_ticks ? sizeof read.ticks : sizeof read))
        return CLR_UNKNOWN;
    return word_of(contents, form == SHAPE_DATE        ? spell_date(read.ticks)
                             : form == SHAPE_TIME_SPAN ? spell_time_span(read.ticks)
                             : form == SHAPE_DECIMAL   ? spell_decimal(&read)
                                                       : spell_guid(&read));
}

struct value clr_scalar_at(struct clr_contents *contents, struct clr_shape *shape, uint64_t address)
{
    struct value value;
    if (shape->form == SHAPE_NULLABLE)
        return nullable_at(contents, shape, address);
    if (shape->form == SHAPE_NUMBER)
        value = clr_number_at(contents, clr_number_kind(shape->type.name), address);
    else if (shape->form == SHAPE_ENUM)
        value = enum_at(contents, shape, address);
    else
        value = spelled_at(contents, shape->form, address);
    value.type = &shape->type;
    return value;
}
