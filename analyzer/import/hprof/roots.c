#include "analyzer/import/hprof/roots.h"

enum { ROOT_SYSTEM_CLASS = 0x05, ROOT_THREAD = 0x08 };

/* After the object's id come `ids` more ids and `numbers` 4-byte numbers. On a stack, the first
 * number is the thread and the second the frame. */
static const struct root_kind {
    uint8_t tag;
    uint8_t ids, numbers;
    enum heap_link link;
    const char *name; /* NULL if the record is no root after all */
} kinds[] = {
    { 0xff, 0, 0, LINK_HANDLE, "unknown root" },
    { 0x01, 1, 0, LINK_HANDLE, "JNI global" },
    { 0x02, 0, 2, LINK_STACK, "JNI local" },
    { 0x03, 0, 2, LINK_STACK, "local" },
    { 0x04, 0, 1, LINK_STACK, "native stack" },
    { ROOT_SYSTEM_CLASS, 0, 0, LINK_STATIC, "system class" },
    { 0x06, 0, 1, LINK_STACK, "thread block" },
    { 0x07, 0, 0, LINK_HANDLE, "busy monitor" },
    { ROOT_THREAD, 0, 2, LINK_HANDLE, "thread" },
    /* Android's. */
    { 0x89, 0, 0, LINK_INTERNAL, "interned string" },
    { 0x8a, 0, 0, LINK_FINALIZER, "finalizing" },
    { 0x8b, 0, 0, LINK_HANDLE, "debugger" },
    { 0x8c, 0, 0, LINK_HANDLE, "reference cleanup" },
    { 0x8d, 0, 0, LINK_HANDLE, "VM internal" },
    { 0x8e, 0, 2, LINK_STACK, "JNI monitor" },
    { 0x90, 0, 0, LINK_WEAK, NULL },
};

struct local {
    uint64_t id;
    uint32_t thread, label;
};

void java_roots_init(struct java_roots *roots, struct java_classes *classes)
{
    *roots = (struct java_roots){
        .classes = classes,
        .threads = g_hash_table_new(NULL, NULL),
        .locals = g_array_new(false, false, sizeof(struct local)),
    };
}

void java_roots_clear(struct java_roots *roots)
{
    g_hash_table_unref(roots->threads);
    g_array_unref(roots->locals);
}

static void add_local(struct java_roots *roots, const struct root_kind *kind, uint64_t id,
                      uint32_t thread, uint32_t frame)
{
    g_autofree char *method =
        kind->numbers == 2 ? hprof_frame_name(roots->classes->file, thread, frame) : NULL;
    g_autofree char *name = g_strjoin(" in ", kind->name, method, NULL);
    struct local local = { id, thread, heap_builder_label(roots->classes->heap, name, kind->link) };
    g_array_append_val(roots->locals, local);
}

bool java_root_read(struct java_roots *roots, uint8_t tag, struct cursor *in)
{
    const struct root_kind *kind = kinds;
    while (kind->tag != tag)
        if (++kind == kinds + G_N_ELEMENTS(kinds))
            return false;

    struct heap_builder *heap = roots->classes->heap;
    unsigned id_bytes = roots->classes->file->id_bytes;
    uint64_t id = hprof_id(in, id_bytes);
    cursor_take_array(in, kind->ids, id_bytes);
    struct cursor numbers = cursor_slice(in, kind->numbers * sizeof(uint32_t));
    uint32_t thread = cursor_be32(&numbers), frame = cursor_be32(&numbers);
    if (in->overrun || !id || !kind->name)
        return true;

    if (kind->link == LINK_STACK)
        add_local(roots, kind, id, thread, frame);
    else
        heap_builder_add_root(heap, id, heap_builder_label(heap, kind->name, kind->link));
    if (tag == ROOT_THREAD)
        g_hash_table_insert(roots->threads, GUINT_TO_POINTER(thread), GSIZE_TO_POINTER(id));
    roots->has_system_classes |= tag == ROOT_SYSTEM_CLASS;
    return true;
}

void java_roots_finish(struct java_roots *roots)
{
    struct heap_builder *heap = roots->classes->heap;
    for (unsigned i = 0; i < roots->locals->len; i++) {
        struct local local = g_array_index(roots->locals, struct local, i);
        void *thread = g_hash_table_lookup(roots->threads, GUINT_TO_POINTER(local.thread));
        if (thread)
            heap_builder_add_late_reference(heap, GPOINTER_TO_SIZE(thread), local.id, local.label);
        else
            heap_builder_add_root(heap, local.id, local.label);
    }

    /* The boot loader never unloads a class, whether or not the dump says so. */
    const GPtrArray *all = roots->classes->all;
    for (unsigned i = 0; !roots->has_system_classes && i < all->len; i++) {
        const struct java_class *class = all->pdata[i];
        if (class->described && !class->loader_id && !g_str_has_suffix(class->name, "[]"))
            heap_builder_add_root(heap, class->id,
                                  heap_builder_label(heap, "system class", LINK_STATIC));
    }
}
