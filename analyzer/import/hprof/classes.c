#include "analyzer/import/hprof/classes.h"

#include "analyzer/import/heap_import.h"

/* No real hierarchy is this deep, and a damaged one may be a cycle. */
#define MAX_SUPERCLASSES 512

static uint32_t add_type(struct java_classes *classes, struct java_type type)
{
    uint32_t number = heap_builder_add_type(classes->heap, &(struct heap_type){ 0 });
    g_array_set_size(classes->types, number + 1);
    g_array_index(classes->types, struct java_type, number) = type;
    return number;
}

static void free_class(void *pointer)
{
    struct java_class *class = pointer;
    g_free(class->name);
    g_free(class->references);
    g_free(class);
}

struct java_classes *java_classes_new(const struct hprof_file *file, struct heap_builder *heap)
{
    struct java_classes *classes = g_new0(struct java_classes, 1);
    classes->file = file;
    classes->heap = heap;
    classes->by_id = g_hash_table_new(NULL, NULL);
    classes->all = g_ptr_array_new_with_free_func(free_class);
    classes->types = g_array_new(false, true, sizeof(struct java_type));
    for (int element = HPROF_BOOLEAN; element < HPROF_BASIC_TYPE_END; element++)
        classes->primitive_array_types[element] =
            add_type(classes, (struct java_type){ JAVA_ARRAY, NULL, element });
    return classes;
}

void java_classes_free(struct java_classes *classes)
{
    g_hash_table_unref(classes->by_id);
    g_ptr_array_unref(classes->all);
    g_array_unref(classes->types);
    g_free(classes);
}

struct java_class *java_class_look_up(struct java_classes *classes, uint64_t id)
{
    struct java_class *class = g_hash_table_lookup(classes->by_id, GSIZE_TO_POINTER(id));
    if (class)
        return class;
    class = g_new0(struct java_class, 1);
    class->id = id;
    class->name = hprof_class_name(classes->file, id);
    classes->nameless_count += !class->name;
    if (!class->name)
        class->name = g_strdup_printf("(class 0x%" PRIx64 ")", id);
    class->type = add_type(classes, (struct java_type){ JAVA_INSTANCE, class, HPROF_REFERENCE });
    g_hash_table_insert(classes->by_id, GSIZE_TO_POINTER(id), class);
    g_ptr_array_add(classes->all, class);
    return class;
}

struct java_class *java_class_by_name(const struct java_classes *classes, const char *name)
{
    for (unsigned i = 0; i < classes->all->len; i++) {
        struct java_class *class = classes->all->pdata[i];
        if (class->described && g_str_equal(class->name, name))
            return class;
    }
    return NULL;
}

struct java_class *java_superclass(const struct java_classes *classes,
                                   const struct java_class *class)
{
    return class->super_id ? g_hash_table_lookup(classes->by_id, GSIZE_TO_POINTER(class->super_id))
                           : NULL;
}

uint64_t java_static_number(const struct java_classes *classes, const char *class_name,
                            const char *field_name)
{
    const struct java_class *class = java_class_by_name(classes, class_name);
    struct cursor in = class ? class->static_fields : cursor_over("", 0);
    unsigned id_bytes = classes->file->id_bytes;
    for (unsigned left = cursor_be16(&in); left > 0; left--) {
        g_autofree char *name = hprof_string(classes->file, hprof_id(&in, id_bytes));
        unsigned type = cursor_u8(&in);
        struct cursor value = cursor_slice(&in, hprof_value_bytes(type, id_bytes));
        if (g_strcmp0(name, field_name) == 0)
            return type == HPROF_LONG ? cursor_be64(&value) : cursor_be32(&value);
    }
    return 0;
}

bool java_class_extends(const struct java_classes *classes, const struct java_class *class,
                        const char *name)
{
    for (int depth = 0; class && depth < MAX_SUPERCLASSES; depth++) {
        if (g_str_equal(class->name, name))
            return true;
        class = java_superclass(classes, class);
    }
    return false;
}

static uint32_t field_label(struct java_classes *classes, uint64_t name_id, enum heap_link link)
{
    g_autofree char *name = hprof_string(classes->file, name_id);
    return heap_builder_label(classes->heap, name, link);
}

static void count_field(struct field_sizes *sizes, unsigned type)
{
    sizes->reference_count += type == HPROF_REFERENCE;
    sizes->primitive_bytes += hprof_value_bytes(type, 0);
}

/* A class record has three lists of fields. Only the old hprof agent fills the first. */
enum field_list { CONSTANT_POOL, STATIC_FIELDS, INSTANCE_FIELDS };

/* Walks one list. Given `references`, it also adds the list's references to the heap, and counts
 * them there. Returns false if a field has no valid type. */
static bool read_fields(struct java_classes *classes, struct cursor *in, enum field_list list,
                        struct field_sizes *sizes, uint32_t *references)
{
    unsigned id_bytes = classes->file->id_bytes;
    for (unsigned left = cursor_be16(in); left > 0 && !in->overrun; left--) {
        uint64_t name = list == CONSTANT_POOL ? cursor_be16(in) : hprof_id(in, id_bytes);
        unsigned type = cursor_u8(in), bytes = hprof_value_bytes(type, id_bytes);
        if (!bytes)
            return in->overrun;
        count_field(sizes, type);
        struct cursor value = cursor_slice(in, list == INSTANCE_FIELDS ? 0 : bytes);
        uint64_t target = references && type == HPROF_REFERENCE ? hprof_id(&value, id_bytes) : 0;
        if (target) {
            heap_builder_add_reference(
                classes->heap, target,
                list == CONSTANT_POOL ? heap_builder_label(classes->heap, "<constant>", LINK_CLASS)
                                      : field_label(classes, name, LINK_STATIC));
            ++*references;
        }
    }
    return true;
}

/* What a class refers to, in the order of its record. */
enum { SUPERCLASS, LOADER, SIGNERS, PROTECTION_DOMAIN, CLASS_LINK_COUNT };

static void add_class_object(struct java_classes *classes, struct java_class *class,
                             const uint64_t *links, struct cursor lists, size_t offset)
{
    static const char *const names[] = { "<super>", "<loader>", "<signers>",
                                         "<protection domain>" };
    struct heap_builder *heap = classes->heap;
    uint32_t references = 0;
    for (int link = 0; link < CLASS_LINK_COUNT; link++) {
        if (!links[link] && link != LOADER) /* the boot loader's id is 0 */
            continue;
        heap_builder_add_reference(heap, links[link],
                                   heap_builder_label(heap, names[link], LINK_CLASS));
        references++;
    }
    read_fields(classes, &lists, CONSTANT_POOL, &(struct field_sizes){ 0 }, &references);
    class->static_fields = lists;
    read_fields(classes, &lists, STATIC_FIELDS, &class->statics, &references);
    uint32_t type = add_type(classes, (struct java_type){ JAVA_CLASS_OBJECT, class, 0 });
    uint32_t node = heap_builder_add_object(heap, class->id, type, 0, references);
    heap->details.offsets[node] = offset;
}

bool java_class_read(struct java_classes *classes, struct cursor *in)
{
    unsigned id_bytes = classes->file->id_bytes;
    size_t tag_offset = in->offset - 1;
    uint64_t id = hprof_id(in, id_bytes);
    cursor_be32(in); /* stack */
    uint64_t links[CLASS_LINK_COUNT];
    for (int link = 0; link < CLASS_LINK_COUNT; link++)
        links[link] = hprof_id(in, id_bytes);
    cursor_take_array(in, 2, id_bytes); /* reserved */
    uint32_t stated_bytes = cursor_be32(in);

    struct field_sizes unused = { 0 }, own = { 0 };
    struct cursor lists = *in;
    if (!read_fields(classes, in, CONSTANT_POOL, &unused, NULL) ||
        !read_fields(classes, in, STATIC_FIELDS, &unused, NULL))
        return false;
    struct cursor fields = *in;
    if (!read_fields(classes, in, INSTANCE_FIELDS, &own, NULL))
        return false;
    struct java_class *class = in->overrun ? NULL : java_class_by_id(classes, id);
    if (!class || class->described) /* some JVMs write an array class twice */
        return true;

    class->described = true;
    class->super_id = links[SUPERCLASS];
    class->loader_id = links[LOADER];
    class->stated_bytes = stated_bytes;
    class->fields = fields;
    class->own = own;
    add_class_object(classes, class, links, lists, tag_offset);
    return true;
}

/* For a field of java.lang.ref.Reference. The collector chains unrelated references through
 * `discovered` until they have been handed over, which makes none of them the owner of another. */
static enum heap_link reference_link(const struct java_classes *classes,
                                     const struct java_class *class, const char *field)
{
    if (g_strcmp0(field, "discovered") == 0)
        return LINK_WEAK;
    if (g_strcmp0(field, "referent") != 0)
        return LINK_FIELD;
    if (java_class_extends(classes, class, "java.lang.ref.SoftReference"))
        return LINK_SOFT;
    if (java_class_extends(classes, class, "java.lang.ref.FinalReference") ||
        java_class_extends(classes, class, "java.lang.ref.FinalizerReference"))
        return LINK_FINALIZER;
    return LINK_WEAK;
}

static void lay_out_fields(struct java_classes *classes, struct java_class *class,
                           const struct java_class *declaring, GArray *references)
{
    unsigned id_bytes = classes->file->id_bytes;
    bool is_reference = g_str_equal(declaring->name, "java.lang.ref.Reference");
    struct cursor in = declaring->fields;
    for (unsigned left = cursor_be16(&in); left > 0; left--) {
        uint64_t name_id = hprof_id(&in, id_bytes);
        unsigned type = cursor_u8(&in);
        if (type == HPROF_REFERENCE) {
            g_autofree char *name = hprof_string(classes->file, name_id);
            struct reference_field field = {
                class->value_bytes,
                heap_builder_label(classes->heap, name,
                                   is_reference ? reference_link(classes, class, name)
                                                : LINK_FIELD),
            };
            /* Android shows the class pointer as a field of Object. */
            if (g_strcmp0(name, "shadow$_klass_") != 0)
                g_array_append_val(references, field);
        }
        class->value_bytes += hprof_value_bytes(type, id_bytes);
    }
}

uint32_t java_field_offset(const struct java_classes *classes, const struct java_class *class,
                           const char *declaring, const char *name, enum hprof_basic_type type)
{
    unsigned id_bytes = classes->file->id_bytes;
    for (uint32_t offset = 0; class; class = java_superclass(classes, class)) {
        bool is_declaring = g_str_equal(class->name, declaring);
        struct cursor in = class->fields;
        for (unsigned left = cursor_be16(&in); left > 0; left--) {
            uint64_t name_id = hprof_id(&in, id_bytes);
            unsigned found_type = cursor_u8(&in);
            g_autofree char *found = is_declaring ? hprof_string(classes->file, name_id) : NULL;
            if (found_type == type && g_strcmp0(found, name) == 0)
                return offset;
            offset += hprof_value_bytes(found_type, id_bytes);
        }
    }
    return HEAP_NONE;
}

bool java_class_prepare(struct java_classes *classes, struct java_class *class)
{
    const struct java_class *top = class;
    for (int depth = 0; top && top->described && top->super_id; depth++)
        top = depth < MAX_SUPERCLASSES ? java_superclass(classes, top) : NULL;
    if (!top || !top->described)
        return false;

    GArray *references = g_array_new(false, false, sizeof(struct reference_field));
    for (const struct java_class *at = class; at; at = java_superclass(classes, at))
        lay_out_fields(classes, class, at, references);
    class->reference_count = references->len;
    class->references = (void *)g_array_free(references, false);
    class->length_offset =
        java_field_offset(classes, class, "jdk.internal.vm.StackChunk", "size", HPROF_INT);
    return class->prepared = true;
}

static const struct runtime_names *known_names(void)
{
    return &runtime_described("java")->names;
}

static enum heap_kind instance_kind(const struct java_classes *classes,
                                    const struct java_class *class)
{
    if (g_str_has_suffix(class->name, "[]"))
        return KIND_ARRAY;
    if (names_match(known_names()->strings, class->name))
        return KIND_STRING;
    if (names_match(known_names()->closures, class->name))
        return KIND_CLOSURE;
    if (java_class_extends(classes, class, "java.lang.Thread"))
        return KIND_SCOPE;
    return names_match(known_names()->boxes, class->name) ? KIND_BOXED : KIND_OBJECT;
}

static void describe_type(struct java_classes *classes, uint32_t number,
                          const struct java_class *class_class)
{
    struct java_type type = g_array_index(classes->types, struct java_type, number);
    const struct java_class *anchor = type.class;
    g_autofree char *text = NULL;
    struct heap_type described;
    if (!type.class) {
        text = g_strconcat(hprof_basic_type_name(type.element), "[]", NULL);
        described = (struct heap_type){ .name = text, .kind = KIND_ARRAY };
        anchor = java_class_by_name(classes, text);
    } else if (type.form == JAVA_CLASS_OBJECT) {
        text = g_strconcat("class ", type.class->name, NULL);
        described = (struct heap_type){ "java.lang.Class", text, .kind = KIND_SCOPE };
        anchor = class_class;
    } else {
        described = (struct heap_type){ .name = type.class->name,
                                        .kind = instance_kind(classes, type.class) };
    }
    described.library = !type.class || names_match(known_names()->library, type.class->name);
    described.class_id = anchor && anchor->described ? anchor->id : 0;
    described.loader_id = anchor ? anchor->loader_id : 0;
    described.has_loader = !type.class || (anchor && anchor->described);
    heap_builder_describe_type(classes->heap, number, &described);
    if (anchor)
        heap_builder_anchor_type(classes->heap, number, anchor->id);
}

void java_classes_finish(struct java_classes *classes)
{
    const struct java_class *class_class = java_class_by_name(classes, "java.lang.Class");
    for (uint32_t number = 0; number < classes->types->len; number++)
        if (g_array_index(classes->types, struct java_type, number).form != JAVA_NO_OBJECT)
            describe_type(classes, number, class_class);
}
