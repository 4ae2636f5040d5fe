#include "analyzer/import/nettrace/names.h"

#include "analyzer/base/order.h"
#include "analyzer/import/gcdump/types.h"
#include "analyzer/import/heap_import.h"
#include "analyzer/runtimes/dotnet_names.h"

enum { TYPE_DELEGATE = 1, TYPE_FINALIZABLE = 2, TYPE_ARRAY = 8 };
enum { ELEMENT_BOOLEAN = 0x02, ELEMENT_DOUBLE = 0x0d, ELEMENT_VALUE_TYPE = 0x11 };
enum { MOST_TIMELINE_TYPES = (1 << 24) - 1 };

struct method {
    uint64_t start, bytes, module;
    const char *name;
    const char *assembly; /* instead of `module`, for managed code that is known by a symbol */
};

struct clr_names {
    struct timeline *timeline;
    GStringChunk *texts;
    GHashTable *types;    /* of struct clr_type */
    GHashTable *type_ids; /* by name */
    uint32_t type_count;
    GHashTable *modules;
    GTree *methods;  /* of struct method, by start */
    GArray *unnamed; /* locations, of those below `locations_seen` */
    uint32_t locations_seen;
    bool has_symbols;
};

static int compare_starts(const void *first, const void *second, void *unused G_GNUC_UNUSED)
{
    const struct method *a = first, *b = second;
    return COMPARE_ASCENDING(a->start, b->start);
}

struct clr_names *clr_names_new(struct timeline *timeline)
{
    struct clr_names *names = g_new(struct clr_names, 1);
    *names = (struct clr_names){
        .timeline = timeline,
        .texts = g_string_chunk_new(1 << 16),
        .types = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        .type_ids = g_hash_table_new(g_str_hash, g_str_equal),
        .modules = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        .methods = g_tree_new_full(compare_starts, NULL, g_free, NULL),
        .unnamed = g_array_new(false, false, sizeof(uint32_t)),
        .locations_seen = 1,
    };
    return names;
}

void clr_names_free(struct clr_names *names)
{
    g_string_chunk_free(names->texts);
    g_hash_table_unref(names->types);
    g_hash_table_unref(names->type_ids);
    g_hash_table_unref(names->modules);
    g_tree_unref(names->methods);
    g_array_unref(names->unnamed);
    g_free(names);
}

/* Spells "List`1[Key][]" as "List<Key>[]", as a .gcdump has it, so that the two compare. */
static GString *with_angle_brackets(const char *name)
{
    GString *spelled = g_string_new(NULL);

    for (const char *at = name; *at; at++) {
        if (*at == '`' && g_ascii_isdigit(at[1]))
            at += strspn(at + 1, G_CSET_DIGITS);
        else if (*at == '[' && at[1] == ']')
            g_string_append_len(spelled, at++, 2);
        else
            g_string_append_c(spelled, *at == '[' ? '<' : *at == ']' ? '>' : *at);
    }
    return spelled;
}

static const char *kind_of(const struct clr_type *type, const struct heap_type *described)
{
    const struct runtime_names *known = &runtime_described("dotnet")->names;

    if (described->kind == KIND_ARRAY)
        return "plain";
    if (described->kind == KIND_STRING)
        return "string";
    if (type->is_value || names_match(known->boxes, type->name))
        return "boxed";
    if (type->is_delegate || described->kind == KIND_CLOSURE ||
        names_match(known->delegates, type->name))
        return "closure";
    return "plain";
}

static void define_type(struct clr_names *names, const struct clr_type *type)
{
    struct heap_type described = dotnet_heap_type(type->name, NULL);

    g_hash_table_insert(names->type_ids, (char *)type->name, GUINT_TO_POINTER(type->timeline_id));
    timeline_define_type(names->timeline, type->timeline_id,
                         &(struct timeline_type){ type->name, kind_of(type, &described),
                                                  described.kind == KIND_ARRAY,
                                                  type->is_finalizable });
}

static void name_type(struct clr_names *names, struct clr_type *type, struct clr_text name)
{
    if (name.length == 0)
        return;
    g_autofree char *written = clr_text_to_utf8(name);
    g_autoptr(GString) angled = with_angle_brackets(written);
    g_autofree char *spelled = dotnet_mend_brackets(angled->str);
    type->name = g_string_chunk_insert_const(names->texts, spelled);
    if (type->timeline_id)
        define_type(names, type);
}

struct clr_type *clr_names_type(struct clr_names *names, uint64_t address)
{
    struct clr_type *type = g_hash_table_lookup(names->types, &address);
    if (!type) {
        type = g_new(struct clr_type, 1);
        *type = (struct clr_type){ .address = address, .is_finalizable = UNRECORDED };
        g_hash_table_add(names->types, type);
    }
    return type;
}

char *clr_type_stand_in(const struct clr_type *type)
{
    return g_strdup_printf("(type 0x%" PRIx64 ")", type->address);
}

uint32_t clr_names_type_id(struct clr_names *names, uint64_t address, struct clr_text name)
{
    struct clr_type by_name = { .is_finalizable = UNRECORDED };
    struct clr_type *type = address ? clr_names_type(names, address) : &by_name;

    if (!type->name)
        name_type(names, type, name);
    if (!type->timeline_id && type->name)
        type->timeline_id = GPOINTER_TO_UINT(g_hash_table_lookup(names->type_ids, type->name));
    if (type->timeline_id || (!address && !type->name) || names->type_count == MOST_TIMELINE_TYPES)
        return type->timeline_id;

    type->timeline_id = ++names->type_count;
    if (type->name) {
        define_type(names, type);
    } else {
        g_autofree char *stand_in = clr_type_stand_in(type);
        timeline_define_type(names->timeline, type->timeline_id,
                             &(struct timeline_type){ stand_in, NULL, UNRECORDED, UNRECORDED });
    }
    return type->timeline_id;
}

static void read_types(struct clr_names *names, struct clr_event *event)
{
    struct cursor *in = &event->rest;

    for (uint64_t count = event->fields[0]; count > 0; count--) {
        uint64_t address = cursor_le64(in), module = cursor_le64(in);
        cursor_le32(in); /* its token */
        uint32_t flags = cursor_le32(in);
        uint8_t element = cursor_u8(in);
        struct clr_text name = clr_take_text(in);
        if (!cursor_take_array(in, cursor_le32(in), sizeof(uint64_t)) || in->overrun)
            return;

        struct clr_type *type = clr_names_type(names, address);
        type->module = module;
        type->is_delegate = flags & TYPE_DELEGATE;
        type->is_finalizable = !!(flags & TYPE_FINALIZABLE);
        type->is_value =
            !(flags & TYPE_ARRAY) && (element == ELEMENT_VALUE_TYPE ||
                                      (element >= ELEMENT_BOOLEAN && element <= ELEMENT_DOUBLE));
        name_type(names, type, name);
    }
}

static const char *method_name(struct clr_names *names, const char *type, const char *name)
{
    g_autoptr(GString) whole = with_angle_brackets(type);
    g_string_append(g_string_append_c(whole, '.'), name);
    return g_string_chunk_insert_const(names->texts, whole->str);
}

static void read_method(struct clr_names *names, const struct clr_event *event)
{
    g_autofree char *type = clr_text_to_utf8(event->texts[0]);
    g_autofree char *name = clr_text_to_utf8(event->texts[1]);
    struct method method = { event->fields[1], event->fields[2], event->fields[0],
                             .name = method_name(names, type, name) };

    g_tree_replace(names->methods, g_memdup2(&method, sizeof method), NULL);
}

/* The runtime's perf map has "RESULT [ASSEMBLY] TYPE::METHOD(PARAMETERS)[TIER]". The result may
 * have brackets too, but not with a space on both sides. */
static bool name_as_managed(struct clr_names *names, struct method *method, char *symbol)
{
    char *assembly = symbol;
    size_t length = 0;

    do {
        if (!(assembly = strstr(assembly, " [")))
            return false;
        assembly += strlen(" [");
        length = strcspn(assembly, "[]");
    } while (strncmp(assembly + length, "] ", 2) != 0);

    char *type = assembly + length + strlen("] "), *colons = strstr(type, "::");
    if (!colons)
        return false;
    *strchrnul(colons, '(') = '\0';
    assembly[length] = *colons = '\0';
    method->assembly = g_string_chunk_insert_const(names->texts, assembly);
    method->name = method_name(names, type, colons + strlen("::"));
    return true;
}

static void read_symbol(struct clr_names *names, struct cursor in)
{
    cursor_varint(&in); /* its id */
    cursor_varint(&in); /* and its mapping's */
    uint64_t start = cursor_varint(&in), last = cursor_varint(&in);
    struct cursor text = cursor_slice(&in, cursor_le16(&in));
    if (in.overrun || last < start)
        return;
    g_autofree char *symbol =
        g_utf8_make_valid((const char *)text.data + text.offset, (gssize)cursor_left(&text));
    struct method method = { .start = start, .bytes = last - start + 1 };

    if (!name_as_managed(names, &method, symbol))
        method.name = g_string_chunk_insert_const(names->texts, symbol);
    g_tree_replace(names->methods, g_memdup2(&method, sizeof method), NULL);
    names->has_symbols = true;
}

static void read_module(struct clr_names *names, const struct clr_event *event)
{
    g_autofree char *path = clr_text_to_utf8(event->texts[0]);
    g_hash_table_replace(names->modules, g_memdup2(&event->fields[0], sizeof event->fields[0]),
                         g_string_chunk_insert_const(names->texts, dotnet_file_of(path)));
}

void clr_names_read(struct clr_names *names, struct clr_event *event)
{
    if (event->kind == CLR_TYPES)
        read_types(names, event);
    else if (event->kind == CLR_METHOD)
        read_method(names, event);
    else if (event->kind == CLR_SYMBOL)
        read_symbol(names, event->rest);
    else if (event->kind == CLR_MODULE)
        read_module(names, event);
    else if (event->kind == CLR_FINALIZE_NAMED)
        clr_names_type_id(names, event->fields[0], event->texts[0]);
}

const char *clr_names_module(const struct clr_names *names, uint64_t module)
{
    return g_hash_table_lookup(names->modules, &module);
}

static const struct method *method_at(const struct clr_names *names, uint64_t address)
{
    GTreeNode *after = g_tree_upper_bound(names->methods, &(struct method){ .start = address });
    GTreeNode *node = after ? g_tree_node_previous(after) : g_tree_node_last(names->methods);
    const struct method *method = node ? g_tree_node_key(node) : NULL;
    return method && address - method->start < method->bytes ? method : NULL;
}

size_t clr_names_count_native(const struct clr_names *names, const uint64_t *addresses,
                              size_t depth)
{
    for (size_t i = 0; names->has_symbols && i < depth; i++) {
        const struct method *method = method_at(names, addresses[i]);
        if (method && (method->assembly || method->module))
            return i;
    }
    return 0;
}

size_t clr_names_resolve_frames(struct clr_names *names)
{
    const GArray *locations = timeline_locations(names->timeline);

    for (; names->locations_seen < locations->len; names->locations_seen++)
        g_array_append_val(names->unnamed, names->locations_seen);
    for (guint i = names->unnamed->len; i-- > 0;) {
        uint32_t location = g_array_index(names->unnamed, uint32_t, i);
        const struct method *method =
            method_at(names, g_array_index(locations, uint64_t, location));
        if (!method)
            continue;
        const char *module =
            method->assembly ? method->assembly : clr_names_module(names, method->module);
        timeline_add_frame(names->timeline, location, 0,
                           &(struct frame){ .function = method->name, .module = module });
        g_array_remove_index_fast(names->unnamed, i);
    }
    return names->unnamed->len;
}
