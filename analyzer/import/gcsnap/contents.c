/* Reads objects' values from a .gcsnap that was taken with them.
 *
 * The `at` of an object, and of its tail, is where the object's section starts. That of an element
 * is where its own values start. */
#include "analyzer/import/gcsnap/layouts.h"

#define TAG_BITS 7u
#define BYTES_TO_JUDGE_TEXT 4096

struct gcsnap_contents {
    struct heap *heap;
    struct dump *dump;
    GHashTable *layouts;
    GHashTable *arrays; /* from a struct layout_member to its struct member_array */
};

/* The type of a member that is an array of characters or bytes. */
struct member_array {
    struct layout_view view; /* with no layout */
    uint64_t length;
    char name[32];
};

/* Where the values of an object or an element lie. */
struct place {
    const struct layout *layout;
    uint64_t members, elements, length;
};

static void close_contents(void *state)
{
    struct gcsnap_contents *contents = state;
    g_hash_table_unref(contents->layouts);
    g_hash_table_unref(contents->arrays);
    g_free(contents);
}

static void *open_contents(struct heap *heap, struct dump *dump, GError **error)
{
    struct gcsnap_contents *contents = g_new(struct gcsnap_contents, 1);
    *contents = (struct gcsnap_contents){ heap, dump, layouts_read(dump),
                                          g_hash_table_new_full(NULL, NULL, NULL, g_free) };
    if (dump_check(dump, error) &&
        (g_hash_table_size(contents->layouts) > 0 ||
         FAIL_WITH(error, ERROR_NOT_RECORDED, "This snapshot was taken without values.")))
        return contents;
    close_contents(contents);
    return NULL;
}

/* The layout is NULL if the section is damaged. */
static struct place read_section(const struct gcsnap_contents *contents, uint64_t offset)
{
    uint64_t end = 0, tail_bytes;
    struct cursor in = section_at(contents->dump, offset, SNAPSHOT_SECTION_VALUES, &end);
    const struct layout *layout =
        g_hash_table_lookup(contents->layouts, GSIZE_TO_POINTER(cursor_varint(&in)));
    uint64_t length = cursor_varint(&in);
    if (layout && !in.overrun && layout->member_bytes <= end - in.offset &&
        length <= HEAP_MAX_OBJECT_BYTES &&
        !__builtin_mul_overflow(length, layout->element_bytes, &tail_bytes) &&
        tail_bytes == end - in.offset - layout->member_bytes)
        return (struct place){ layout, in.offset, in.offset + layout->member_bytes, length };
    dump_note_damage(contents->dump, "the values at byte %" PRIu64 " do not fit their type",
                     offset);
    return (struct place){ 0 };
}

static struct place place_of(const struct gcsnap_contents *contents, const struct value *value)
{
    const struct layout_view *view = (const struct layout_view *)value->type;
    if (!view->layout)
        return (struct place){ .elements = value->at,
                               .length = ((const struct member_array *)view)->length };
    if (view->role == VIEW_ELEMENT)
        return (struct place){ .layout = view->layout, .members = value->at };
    return read_section(contents, value->at);
}

/* Whether a tail of bytes starts with readable UTF-8, and has only zeros after the first one. */
static bool spells_text(const struct gcsnap_contents *contents, struct place place)
{
    if (!place.layout->has_byte_tail)
        return false;
    struct cursor in =
        dump_at(contents->dump, place.elements, MIN(place.length, BYTES_TO_JUDGE_TEXT));
    size_t size = cursor_left(&in);
    if (size == 0)
        return place.length == 0;
    const char *start = (const char *)cursor_take(&in, size), *end;
    size_t length = strnlen(start, size);
    bool is_cut = length == size && size < place.length; /* perhaps inside a character */
    if (!g_utf8_validate_len(start, length, &end) && !(is_cut && start + length - end < 4))
        return false;
    for (size_t i = 0; i < size; i++)
        if (i < length ? g_ascii_iscntrl(start[i]) && !g_ascii_isspace(start[i]) : start[i] != 0)
            return false;
    return length > 0 || size == 1;
}

static bool locate(void *state, struct value *object)
{
    const struct gcsnap_contents *contents = state;
    uint32_t node = heap_find_id(contents->heap, object->id);
    if (node == HEAP_NONE) {
        *object = (struct value){ .kind = VALUE_WORD, .word = "(not in the snapshot)" };
        return true;
    }
    uint64_t offset = heap_source_offset(contents->heap, node);
    struct place place = offset ? read_section(contents, offset) : (struct place){ 0 };
    if (!place.layout)
        return false;
    bool is_string = contents->heap->types[heap_type_of(contents->heap, node)].kind == KIND_STRING;
    bool is_text = is_string
                       ? place.layout->has_byte_tail
                       : place.layout->as_object[1].type.has_text && spells_text(contents, place);
    object->type = &place.layout->as_object[is_text].type;
    object->at = offset;
    return true;
}

static const struct value_type *number_type(enum snapshot_form form, uint64_t bytes)
{
    static const struct value_type integers[2][4] = {
        { { .name = "uint8" }, { .name = "uint16" }, { .name = "uint32" }, { .name = "uint64" } },
        { { .name = "int8" }, { .name = "int16" }, { .name = "int32" }, { .name = "int64" } },
    };
    static const struct value_type reals[] = { { .name = "float" }, { .name = "double" } };
    static const struct value_type boolean = { .name = "bool" };
    if (form == SNAPSHOT_FORM_BOOLEAN)
        return &boolean;
    if (form == SNAPSHOT_FORM_FLOAT)
        return &reals[bytes == sizeof(double)];
    return &integers[form == SNAPSHOT_FORM_SIGNED][__builtin_ctzll(bytes)];
}

static struct value tagged_value(uint64_t word)
{
    static const struct value_type tagged = { .name = "tagged word" };
    return (struct value){ .kind = VALUE_INTEGER, .integer = (int64_t)word, .type = &tagged };
}

static struct value reference_value(uint64_t word)
{
    if (word & TAG_BITS)
        return tagged_value(word);
    return (struct value){ .kind = word ? VALUE_OBJECT : VALUE_NULL, .id = word };
}

static struct value read_word(const struct gcsnap_contents *contents, enum snapshot_form form,
                              uint64_t bytes, uint64_t offset)
{
    struct cursor in = dump_at(contents->dump, offset, bytes);
    const uint8_t *source = cursor_take(&in, bytes);
    union {
        uint64_t bits;
        float single;
        double real;
    } word = { 0 };
    if (!source)
        return (struct value){ .kind = VALUE_ABSENT };
    memcpy(&word, source, MIN(bytes, sizeof word));
    if (form == SNAPSHOT_FORM_TAGGED && !word.bits) {
        memcpy(&word, source + sizeof word, sizeof word);
        return tagged_value(word.bits);
    }
    if (form == SNAPSHOT_FORM_REFERENCE || form == SNAPSHOT_FORM_TAGGED)
        return reference_value(word.bits);

    struct value value = { .kind = VALUE_UNSIGNED,
                           .integer = (int64_t)word.bits,
                           .type = number_type(form, bytes) };
    unsigned unused_bits = 64 - 8 * bytes;
    if (form == SNAPSHOT_FORM_BOOLEAN) {
        value.kind = VALUE_BOOLEAN;
    } else if (form == SNAPSHOT_FORM_SIGNED) {
        value.kind = VALUE_INTEGER;
        value.integer = (int64_t)(word.bits << unused_bits) >> unused_bits;
    } else if (form == SNAPSHOT_FORM_FLOAT) {
        value.kind = bytes == sizeof(double) ? VALUE_DOUBLE : VALUE_FLOAT;
        value.real = bytes == sizeof(double) ? word.real : word.single;
    }
    return value;
}

static struct value read_member(const struct gcsnap_contents *contents,
                                const struct layout_member *member, uint64_t members)
{
    bool is_text = member->form == SNAPSHOT_FORM_TEXT;
    if (!is_text && member->form != SNAPSHOT_FORM_BYTES)
        return read_word(contents, member->form, member->bytes, members + member->offset);

    struct member_array *array = g_hash_table_lookup(contents->arrays, member);
    if (!array) {
        array = g_new0(struct member_array, 1);
        array->length = member->bytes;
        g_snprintf(array->name, sizeof array->name, "%s[%" PRIu64 "]", is_text ? "char" : "uint8",
                   member->bytes);
        array->view.type = (struct value_type){
            .name = array->name, .has_elements = true, .has_text = is_text, .has_bytes = true
        };
        g_hash_table_insert(contents->arrays, (void *)member, array);
    }
    return (struct value){ .kind = VALUE_STRUCT,
                           .type = &array->view.type,
                           .at = members + member->offset };
}

static struct value tail_of(const struct gcsnap_contents *contents, const struct value *owner,
                            struct place place)
{
    bool is_text = owner->type->has_text || spells_text(contents, place);
    return (struct value){ .kind = VALUE_STRUCT,
                           .type = &place.layout->as_tail[is_text].type,
                           .at = owner->at };
}

static void list_fields(void *state, const struct value *owner, GArray *fields)
{
    struct place place = place_of(state, owner);
    if (!place.layout || owner->type->has_elements)
        return;
    for (guint i = 0; i < place.layout->members->len; i++) {
        const struct layout_member *member =
            &g_array_index(place.layout->members, struct layout_member, i);
        struct value_field field = { .name = member->name,
                                     .value = read_member(state, member, place.members) };
        g_array_append_val(fields, field);
    }
    if (place.layout->element && place.elements) {
        struct value_field tail = { .name = place.layout->tail_name,
                                    .value = tail_of(state, owner, place) };
        g_array_append_val(fields, tail);
    }
}

static struct value find_field(void *state, const struct value *owner, const char *name)
{
    struct place place = place_of(state, owner);
    if (!place.layout || owner->type->has_elements)
        return (struct value){ .kind = VALUE_ABSENT };
    for (guint i = 0; i < place.layout->members->len; i++) {
        const struct layout_member *member =
            &g_array_index(place.layout->members, struct layout_member, i);
        if (member->name == name)
            return read_member(state, member, place.members);
    }
    if (place.layout->element && place.elements && place.layout->tail_name == name)
        return tail_of(state, owner, place);
    return (struct value){ .kind = VALUE_ABSENT };
}

static uint64_t length_of(void *state, const struct value *owner)
{
    return place_of(state, owner).length;
}

static struct value element_of(void *state, const struct value *owner, uint64_t index)
{
    struct place place = place_of(state, owner);
    if (!place.layout || place.layout->has_byte_tail)
        return read_word(state, SNAPSHOT_FORM_UNSIGNED, 1, place.elements + index);

    const struct layout *element = place.layout->element;
    uint64_t at = place.elements + index * place.layout->element_bytes;
    if (!element || element->members->len == 0)
        return (struct value){ .kind = VALUE_UNKNOWN,
                               .type = element ? &element->as_element.type : NULL };
    /* An element whose one member has no name is just that value. */
    const struct layout_member *first = &g_array_index(element->members, struct layout_member, 0);
    if (element->members->len == 1 && !*first->name)
        return read_member(state, first, at);
    return (struct value){ .kind = VALUE_STRUCT, .type = &element->as_element.type, .at = at };
}

/* A text ends at its first NUL. A byte that is not UTF-8 becomes the replacement character. */
static uint64_t text_of(void *state, const struct value *owner, uint64_t limit, GString *text)
{
    const struct gcsnap_contents *contents = state;
    struct place place = place_of(contents, owner);
    /* A character has at most four bytes, and one more shows whether the text goes on. */
    uint64_t wanted = limit < place.length / 4 ? 4 * limit + 1 : place.length;
    struct cursor in = dump_at(contents->dump, place.elements, wanted);
    uint64_t count = 0;
    while (cursor_left(&in) > 0 && in.data[in.offset] != 0) {
        if (count++ == limit)
            break;
        const char *start = (const char *)in.data + in.offset;
        gunichar character = g_utf8_get_char_validated(start, (gssize)MIN(cursor_left(&in), 4));
        bool is_valid = g_unichar_validate(character);
        text_append_character(text, character);
        cursor_take(&in, is_valid ? g_utf8_next_char(start) - start : 1);
    }
    return count;
}

const struct value_reader value_reader_gcsnap = {
    .open = open_contents,
    .close = close_contents,
    .locate = locate,
    .fields = list_fields,
    .field = find_field,
    .length = length_of,
    .element = element_of,
    .text = text_of,
};
