#include "analyzer/import/hprof/roots.h"

#include "analyzer/import/hprof/stacks.h"
#include "analyzer/import/hprof/threads.h"

/* HotSpot puts this frame on top of the thread whose allocation failed, if it dumps for that. */
#define OUT_OF_MEMORY_FRAME "java.lang.OutOfMemoryError.<init>"

enum { ROOT_SYSTEM_CLASS = 0x05, ROOT_THREAD = 0x08 };

/* After the object's id come `ids` more ids and `numbers` 4-byte numbers. On a stack, the first
 * number is the thread and the second the frame. For a thread, the second is its stack trace. */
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
    uint32_t thread, frame;
    const struct root_kind *kind;
};

struct thread_record {
    uint64_t id;
    uint32_t serial, trace;
};

void java_roots_init(struct java_roots *roots, struct java_classes *classes)
{
    *roots = (struct java_roots){
        .classes = classes,
        .threads = g_array_new(false, false, sizeof(struct thread_record)),
        .locals = g_array_new(false, false, sizeof(struct local)),
    };
}

void java_roots_clear(struct java_roots *roots)
{
    g_array_unref(roots->threads);
    g_array_unref(roots->locals);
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

    if (kind->link == LINK_STACK) {
        struct local local = { id, thread, kind->numbers == 2 ? frame : HEAP_NONE, kind };
        g_array_append_val(roots->locals, local);
    } else {
        heap_builder_add_root(heap, id, heap_builder_label(heap, kind->name, kind->link));
    }
    if (tag == ROOT_THREAD) {
        struct thread_record record = { id, thread, frame };
        g_array_append_val(roots->threads, record);
    }
    roots->has_system_classes |= tag == ROOT_SYSTEM_CLASS;
    return true;
}

/* `thread` is NULL if the dump does not list it, and the variable is then a root itself. */
static void add_local(struct heap_builder *heap, struct java_stacks *stacks, struct local local,
                      const struct thread_record *thread)
{
    struct java_stack stack =
        thread ? java_stack_of_trace(stacks, thread->trace) : (struct java_stack){ 0 };
    bool has_frame = local.frame < stack.depth;
    const char *function = has_frame ? stack.frames[local.frame].frame.function : NULL;
    g_autofree char *name = function ? g_strconcat(local.kind->name, " in ", function, "()", NULL)
                                     : g_strdup(local.kind->name);
    uint32_t label = heap_builder_label(heap, name, LINK_STACK);
    if (has_frame)
        label = label_for_local(&heap->details, label, local.frame);
    if (thread)
        heap_builder_add_late_reference(heap, thread->id, local.id, label);
    else
        heap_builder_add_root(heap, local.id, label);
}

static void add_threads_and_locals(struct java_roots *roots)
{
    struct heap_builder *heap = roots->classes->heap;
    g_autoptr(JavaStacks) stacks = java_stacks_new(roots->classes->file, heap);
    g_autoptr(GHashTable) by_serial = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) threads = g_array_new(false, false, sizeof(struct listed_thread));
    for (unsigned i = 0; i < roots->threads->len; i++) {
        struct thread_record *record = &g_array_index(roots->threads, struct thread_record, i);
        struct java_stack stack = java_stack_of_trace(stacks, record->trace);
        struct listed_thread thread = {
            .id = record->id,
            .stack = stack.number,
            .threw_out_of_memory = stack.depth > 0 && g_strcmp0(stack.frames[0].frame.function,
                                                                OUT_OF_MEMORY_FRAME) == 0,
        };
        if (thread.threw_out_of_memory)
            heap->info.trigger = "oom";
        g_array_append_val(threads, thread);
        g_hash_table_insert(by_serial, GUINT_TO_POINTER(record->serial), record);
    }
    java_add_threads(roots->classes, threads);

    for (unsigned i = 0; i < roots->locals->len; i++) {
        struct local local = g_array_index(roots->locals, struct local, i);
        add_local(heap, stacks, local,
                  g_hash_table_lookup(by_serial, GUINT_TO_POINTER(local.thread)));
    }
}

void java_roots_finish(struct java_roots *roots)
{
    struct heap_builder *heap = roots->classes->heap;
    add_threads_and_locals(roots);

    /* The boot loader never unloads a class, whether or not the dump says so. */
    const GPtrArray *all = roots->classes->all;
    for (unsigned i = 0; !roots->has_system_classes && i < all->len; i++) {
        const struct java_class *class = all->pdata[i];
        if (class->described && !class->loader_id && !g_str_has_suffix(class->name, "[]"))
            heap_builder_add_root(heap, class->id,
                                  heap_builder_label(heap, "system class", LINK_STATIC));
    }
}
