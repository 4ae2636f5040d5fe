#include "analyzer/import/v8/values/reader.h"

#define CONS_STRING_BYTES 32 /* without compressed pointers */
#define LONGEST_WITH_GAPS_LISTED 1024

/* The layouts in analyzer/runtimes/v8.c know a collection by these, whatever its class is named. */
static const struct value_type bases[JS_FORM_COUNT] = {
    [JS_MAP] = { .name = "(keyed collection)" },
    [JS_WEAK_MAP] = { .name = "(keyed collection)" },
    [JS_SET] = { .name = "(collection of keys)" },
    [JS_WEAK_SET] = { .name = "(collection of keys)" },
};

static const char *const explanations[GAP_COUNT] = {
    [GAP_NUMBER] = "This snapshot lacks numbers. To get them, take one with "
                   "v8.writeHeapSnapshot(file, { exposeNumericValues: true }).",
    [GAP_VARIABLE] = "A variable that holds a small integer is not listed, unless the snapshot was "
                     "taken with exposeNumericValues.",
    [GAP_ARRAY] =
        "V8 does not record an array's length, or the elements of one that has only numbers.",
    [GAP_ELEMENT] =
        "V8 does not record a number that is stored under an index, as in a typed array.",
    [GAP_TABLE] =
        "In a Map or Set, V8 does not record small integers, booleans, null or undefined. "
        "An entry that has nothing else is not listed.",
    [GAP_BIGINT] = "V8 does not record the value of a BigInt.",
    [GAP_CUT] = "V8 has cut a string short, where … follows it. To get more, run Node with "
                "--heap-snapshot-string-limit=N.",
    [GAP_SLICE] = "A sliced string keeps the whole of another alive. V8 does not record which part "
                  "of that it stands for.",
    [GAP_EMOJI] =
        "V8 writes only 16 bits of each character, so an emoji such as U+1F600 appears as "
        "U+F600.",
};

/* This undoes analyzer/import/v8/node_names.c. */
static enum js_form form_of(const struct heap_type *type)
{
    static const char *const titles[JS_FORM_COUNT] = {
        [JS_ODDBALL] = "(system)",
        [JS_STRING] = "(string)",
        [JS_CONS_STRING] = "(concatenated string)",
        [JS_SLICED_STRING] = "(sliced string)",
        [JS_NUMBER] = "(number)",
        [JS_BIGINT] = "(bigint)",
        [JS_SYMBOL] = "(symbol)",
        [JS_REGEXP] = "RegExp",
    };
    const char *title = heap_type_title(type);
    for (enum js_form form = 0; form < JS_FORM_COUNT; form++)
        if (g_strcmp0(title, titles[form]) == 0 &&
            (form != JS_REGEXP || type->kind == KIND_UNTYPED))
            return form;
    if (g_str_equal(title, "system / Oddball"))
        return JS_ODDBALL;
    return type->kind == KIND_CLOSURE   ? JS_FUNCTION
           : *type->name == '('         ? JS_SYSTEM
           : heap_type_is_context(type) ? JS_CONTEXT
                                        : JS_OBJECT;
}

/* Nothing in the file's header tells these, but any one object of the right kind does. */
static void learn_settings(struct js_reader *reader, uint32_t type)
{
    struct heap *heap = reader->heap;
    enum js_form form = reader->forms[type];
    if ((form != JS_CONS_STRING && form != JS_NUMBER) || heap->totals[type].live.bytes == 0)
        return;
    uint32_t example = heap_instance(heap, heap->totals[type].first_instance);
    if (form == JS_NUMBER)
        reader->has_numbers = js_follow(reader, example, EDGE_INTERNAL, "value") != HEAP_NONE;
    else if (heap_bytes(heap, example) < CONS_STRING_BYTES)
        reader->slot_bytes = sizeof(uint32_t);
}

static void *open_reader(struct heap *heap, struct dump *dump, GError **error G_GNUC_UNUSED)
{
    struct cursor head = dump_at(dump, 0, 1);
    uint8_t first = cursor_u8(&head);
    struct js_reader *reader = g_new(struct js_reader, 1);
    *reader = (struct js_reader){
        .heap = heap,
        .dump = dump,
        .encoding = first == 0xff   ? JS_UTF16_LITTLE
                    : first == 0xfe ? JS_UTF16_BIG
                                    : JS_UTF8,
        .slot_bytes = sizeof(uint64_t),
        .forms = g_new0(enum js_form, heap->type_count),
        .types = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .labels = g_new0(const struct heap_label *, heap->label_count),
        .names = g_string_chunk_new(4096),
        .oddballs = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .shape_forms = g_hash_table_new(NULL, NULL),
        .shape_keys = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
        .long_lists = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        .short_list = g_array_new(false, false, sizeof(struct js_entry)),
        .short_list_owner = HEAP_NONE,
    };
    for (uint32_t type = 0; type < heap->type_count; type++) {
        reader->forms[type] = form_of(&heap->types[type]);
        learn_settings(reader, type);
    }
    return reader;
}

static void close_reader(void *state)
{
    struct js_reader *reader = state;
    g_free(reader->forms);
    g_hash_table_unref(reader->types);
    g_free(reader->labels);
    g_string_chunk_free(reader->names);
    g_hash_table_unref(reader->oddballs);
    g_hash_table_unref(reader->shape_forms);
    g_hash_table_unref(reader->shape_keys);
    g_hash_table_unref(reader->long_lists);
    g_array_unref(reader->short_list);
    g_free(reader);
}

static const struct value_type *type_for(struct js_reader *reader, uint32_t node, enum js_form form)
{
    size_t key = (size_t)heap_type_of(reader->heap, node) * JS_FORM_COUNT + form;
    struct js_type *type = g_hash_table_lookup(reader->types, GSIZE_TO_POINTER(key));
    if (type)
        return &type->type;
    type = g_new(struct js_type, 1);
    type->form = form;
    type->type = (struct value_type){
        .name = heap_title(reader->heap, node),
        .base = bases[form].name ? &bases[form] : NULL,
        .has_elements = form == JS_ARRAY,
        .has_text = form == JS_STRING || form == JS_CONS_STRING || form == JS_SLICED_STRING,
    };
    g_hash_table_insert(reader->types, GSIZE_TO_POINTER(key), type);
    return &type->type;
}

/* A collection's keys and its values are made up as two arrays of one length. */
static const struct value_type keys_type = { "(keys)", .has_elements = true };
static const struct value_type values_type = { "(values)", .has_elements = true };

static bool is_made_up(const struct value *value)
{
    return value->type == &keys_type || value->type == &values_type;
}

/* The form of the value, or of the collection that it belongs to. */
static enum js_form form_of_value(struct js_reader *reader, const struct value *value)
{
    /* A layout hands a collection back with its base for a type. */
    bool is_base = value->type >= bases && value->type < bases + JS_FORM_COUNT;
    if (is_made_up(value))
        return value->id;
    return is_base ? js_form_of_object(reader, value->at)
                   : ((const struct js_type *)value->type)->form;
}

static bool locate(void *state, struct value *object)
{
    struct js_reader *reader = state;
    uint32_t node = object->at ? object->at : heap_find_id(reader->heap, object->id);
    if (node == HEAP_NONE)
        return false;
    struct value scalar = js_scalar_of(reader, node);
    enum js_form form = js_form_of_type(reader, node);
    if (scalar.kind != VALUE_ABSENT) {
        *object = scalar;
        return true;
    }
    object->at = node;
    object->type =
        type_for(reader, node, form == JS_OBJECT ? js_form_of_object(reader, node) : form);
    return true;
}

static void list_fields(void *state, const struct value *owner, GArray *fields)
{
    if (!is_made_up(owner))
        js_add_fields(state, owner->at, form_of_value(state, owner), fields);
}

static void list_raw_fields(void *state, const struct value *owner, GArray *fields)
{
    js_add_edges(state, owner->at, fields);
}

/* `length` and `size` are given only where they are certain. `recorded` is what the file shows. */
static struct value find_count(struct js_reader *reader, uint32_t node, enum js_form form,
                               const char *name)
{
    bool is_exact = g_str_equal(name, "recorded") || form == JS_WEAK_MAP || form == JS_WEAK_SET;
    if (!g_str_equal(name, "recorded") && !g_str_equal(name, "length") &&
        !g_str_equal(name, "size"))
        return (struct value){ .kind = VALUE_ABSENT };
    uint64_t count = form == JS_ARRAY && !is_exact ? js_array_length(reader, node, &is_exact)
                                                   : js_entries_of(reader, node, form)->len;
    return (struct value){ is_exact ? VALUE_INTEGER : VALUE_UNKNOWN, .integer = (int64_t)count };
}

static struct value find_field(void *state, const struct value *owner, const char *name)
{
    struct js_reader *reader = state;
    if (is_made_up(owner))
        return (struct value){ .kind = VALUE_ABSENT };
    enum js_form form = form_of_value(reader, owner);
    bool wants_keys = g_str_equal(name, keys_type.name);
    if (bases[form].name && (wants_keys || g_str_equal(name, values_type.name))) {
        reader->gaps.met[GAP_TABLE] |= form == JS_MAP || form == JS_SET;
        return (struct value){ VALUE_STRUCT, .id = form,
                               .type = wants_keys ? &keys_type : &values_type, .at = owner->at };
    }
    struct value field = js_field(reader, owner->at, form, name);
    bool has_entries = form == JS_ARRAY || bases[form].name;
    return field.kind == VALUE_ABSENT && has_entries ? find_count(reader, owner->at, form, name)
                                                     : field;
}

static uint64_t length_of(void *state, const struct value *owner)
{
    struct js_reader *reader = state;
    if (is_made_up(owner))
        return js_entries_of(reader, owner->at, form_of_value(reader, owner))->len;
    bool is_exact;
    uint64_t length = js_array_length(reader, owner->at, &is_exact);
    reader->gaps.met[GAP_ARRAY] |= !is_exact;
    return length;
}

/* The array's first recorded element from `index` on. There is one, below its length. */
static struct js_entry element_from(const GArray *list, uint64_t index)
{
    const struct js_entry *entries = (const void *)list->data;
    unsigned low = 0;
    for (unsigned high = list->len - 1; low < high;) {
        unsigned middle = low + (high - low) / 2;
        if (entries[middle].index < index)
            low = middle + 1;
        else
            high = middle;
    }
    return entries[low];
}

static struct value element_at(void *state, const struct value *owner, uint64_t index)
{
    struct js_reader *reader = state;
    enum js_form form = form_of_value(reader, owner);
    const GArray *list = js_entries_of(reader, owner->at, form);
    if (is_made_up(owner)) {
        struct js_entry entry = g_array_index(list, struct js_entry, index);
        uint32_t node = owner->type == &keys_type ? entry.key : entry.value;
        return node == HEAP_NONE && form == JS_WEAK_MAP ? js_unknown_number(reader)
                                                        : js_value_of(reader, node);
    }
    struct js_entry entry = element_from(list, index);
    if (entry.index == index)
        return js_value_of(reader, entry.value);
    /* It is a hole or a small integer. Only a snapshot with numbers tells which. */
    reader->gaps.met[GAP_NUMBER] |= !reader->has_numbers;
    return (struct value){ .kind = reader->has_numbers ? VALUE_ABSENT : VALUE_UNKNOWN };
}

/* A long gap is most likely one of holes, and is not listed index by index. */
static uint64_t next_index(void *state, const struct value *owner, uint64_t index)
{
    struct js_reader *reader = state;
    const GArray *list = js_entries_of(reader, owner->at, JS_ARRAY);
    uint64_t last = g_array_index(list, struct js_entry, list->len - 1).index;
    bool is_sparse = last > LONGEST_WITH_GAPS_LISTED && last / 4 > list->len;
    reader->gaps.met[GAP_NUMBER] |= is_sparse && !reader->has_numbers;
    return is_sparse || reader->has_numbers ? element_from(list, index).index : index;
}

static uint64_t read_text(void *state, const struct value *owner, uint64_t limit, GString *text)
{
    return js_string_text(state, owner->at, limit, text);
}

static bool summarise(void *state, const struct value *owner, uint64_t limit, GString *text)
{
    return !is_made_up(owner) &&
           js_summarise(state, owner->at, form_of_value(state, owner), limit, text);
}

static void explain(void *state, GPtrArray *sentences)
{
    const struct js_reader *reader = state;
    for (enum js_gap gap = 0; gap < GAP_COUNT; gap++)
        if (reader->gaps.met[gap])
            g_ptr_array_add(sentences, (char *)explanations[gap]);
}

const struct value_reader value_reader_v8 = {
    .open = open_reader,
    .close = close_reader,
    .locate = locate,
    .fields = list_fields,
    .raw_fields = list_raw_fields,
    .field = find_field,
    .length = length_of,
    .element = element_at,
    .next_index = next_index,
    .text = read_text,
    .summarise = summarise,
    .explain = explain,
};
