#include "analyzer/import/core/roots.h"

#include "analyzer/base/order.h"
#include "analyzer/import/core/text.h"

#define STORAGE_NAME "storage of statics"
#define MOST_NAME_CHARACTERS 200

struct rooter {
    const struct core *core;
    struct clr_reader *reader;
    struct heap_builder *heap;
    size_t object_count;         /* nodes below this are the walk's, and in order of address */
    GHashTable *thread_ids;      /* by the address of the runtime's record of the thread */
    GHashTable *unloadable;      /* the collectible load contexts and their loader allocators */
    GHashTable *storage_threads; /* the thread's id, by the address of an array of its statics */
};

static uint32_t node_around(const struct rooter *rooter, uint64_t address)
{
    return clr_node_around(rooter->heap, rooter->object_count, address);
}

/* An `owner` of 0 makes it a root. */
static void hold(struct rooter *rooter, uint64_t owner, uint64_t target, uint32_t label)
{
    if (owner)
        heap_builder_add_late_reference(rooter->heap, owner, target, label);
    else
        heap_builder_add_root(rooter->heap, target, label);
}

static uint64_t field_of(struct rooter *rooter, uint64_t object, const char *name)
{
    const struct clr_class *class =
        clr_reader_class(rooter->reader, clr_type_in_header(core_word(rooter->core, object)));
    const struct clr_field *field = clr_reader_field(rooter->reader, class, name);
    return field ? core_word(rooter->core, object + CLR_WORD_BYTES + field->offset) : 0;
}

static void add_local(struct rooter *rooter, const struct clr_thread *thread, uint64_t thread_id,
                      const struct clr_local *local)
{
    struct heap_builder *heap = rooter->heap;
    uint32_t node = node_around(rooter, local->target);
    if (node == HEAP_ROOT)
        return;
    bool has_frame = local->depth < thread->frames->len;
    const char *method =
        has_frame ? g_array_index(thread->frames, struct clr_frame, local->depth).name : NULL;
    const char *what = local->is_guess     ? "possible local"
                       : local->is_pinning ? "pinned local"
                                           : "local";
    g_autofree char *name = method ? g_strconcat(what, " in ", method, "()", NULL) : g_strdup(what);
    uint32_t label = heap_builder_label(heap, name, local->is_guess ? LINK_UNKNOWN : LINK_STACK);
    if (has_frame && !local->is_guess)
        label = label_for_local(&heap->details, label, local->depth);
    hold(rooter, thread_id, heap->ids[node], label);
    if (local->is_pinning)
        heap->states[node] |= STATE_PINNED;
}

static uint32_t add_stack(struct heap_builder *heap, const GArray *frames)
{
    g_autofree struct heap_frame *listed = g_new0(struct heap_frame, frames->len);
    for (guint i = 0; i < frames->len; i++)
        listed[i].function = g_array_index(frames, struct clr_frame, i).name;
    return frames->len ? heap_details_add_stack(&heap->details, listed, frames->len) : HEAP_NONE;
}

/* The runtime makes a Thread object only when the program asks for it. A thread without one gets a
 * node that is no object, whose id is the address of the runtime's record. */
static uint64_t add_stand_in(struct rooter *rooter, const struct clr_thread *thread,
                             const char *name)
{
    struct heap_type type = {
        .name = "(thread)", .title = name, .kind = KIND_GROUP, .library = true
    };
    uint32_t node = heap_builder_add_object(rooter->heap, thread->address,
                                            heap_builder_add_type(rooter->heap, &type), 0, 0);
    rooter->heap->details.offsets[node] = 0;
    g_hash_table_insert(rooter->thread_ids, GSIZE_TO_POINTER(thread->address),
                        GSIZE_TO_POINTER(thread->address));
    return thread->address;
}

static char *name_of(struct rooter *rooter, const struct clr_thread *thread, uint64_t object)
{
    char *name = clr_text_at(rooter->core, rooter->reader, field_of(rooter, object, "_name"),
                             MOST_NAME_CHARACTERS);
    return name                   ? name
           : thread->is_finalizer ? g_strdup("finalizer thread")
           : thread->system_id == rooter->core->pid
               ? g_strdup("main thread")
               : g_strdup_printf("thread %u", thread->system_id);
}

static uint64_t id_of_thread(const struct rooter *rooter, uint64_t record)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(rooter->thread_ids, GSIZE_TO_POINTER(record)));
}

static void add_thread(struct rooter *rooter, const struct clr_thread *thread)
{
    struct heap_builder *heap = rooter->heap;
    uint64_t id = id_of_thread(rooter, thread->address);
    g_autofree char *name = name_of(rooter, thread, id);
    if (!id)
        id = add_stand_in(rooter, thread, name);

    heap_builder_add_root(heap, id, heap_builder_label(heap, "thread", LINK_HANDLE));
    heap_details_add_thread(
        &heap->details,
        (struct listed_thread){ .id = id, .name = name, .stack = add_stack(heap, thread->frames) });
    for (guint i = 0; i < thread->locals->len; i++)
        add_local(rooter, thread, id, &g_array_index(thread->locals, struct clr_local, i));
}

static void add_threads(struct rooter *rooter, const GArray *objects, const GArray *threads)
{
    for (guint i = 0; i < objects->len; i++) {
        uint64_t object = g_array_index(objects, uint64_t, i);
        uint64_t record = field_of(rooter, object, "_DONT_USE_InternalThread");
        if (record)
            g_hash_table_insert(rooter->thread_ids, GSIZE_TO_POINTER(record),
                                GSIZE_TO_POINTER(object));
    }
    for (guint i = 0; i < threads->len; i++)
        add_thread(rooter, &g_array_index(threads, struct clr_thread, i));
}

/* A collectible type lives for as long as its loader allocator does, and so does its context. */
static void note_loader(struct rooter *rooter, const struct clr_class *class)
{
    if (!class->loader_allocator || !class->load_context ||
        field_of(rooter, class->load_context, "_isCollectible") % 256 == 0 ||
        !g_hash_table_add(rooter->unloadable, GSIZE_TO_POINTER(class->loader_allocator)))
        return;
    g_hash_table_add(rooter->unloadable, GSIZE_TO_POINTER(class->load_context));
    hold(rooter, class->loader_allocator, class->load_context,
         heap_builder_label(rooter->heap, "<load context>", LINK_CLASS));
}

static size_t edges_end(const struct heap_builder *heap, uint32_t node)
{
    return node + 1 < heap->node_count ? MIN(heap->first_edges[node + 1], heap->edge_count)
                                       : heap->edge_count;
}

/* The runtime keeps statics as the elements of arrays. Each gets a reference under its own name,
 * so the array's is dropped, lest the two share what the static owns. */
static void drop_element(struct rooter *rooter, uint32_t array, uint64_t slot)
{
    enum { FIRST_ELEMENT_OFFSET = 16 };
    struct heap_builder *heap = rooter->heap;
    uint32_t label =
        label_for_element((slot - heap->ids[array] - FIRST_ELEMENT_OFFSET) / CLR_WORD_BYTES);
    size_t end = edges_end(heap, array);
    size_t edge = LOWER_BOUND(at, heap->first_edges[array], end, heap->labels[at] < label);
    if (edge < end && heap->labels[edge] == label)
        heap->targets[edge] = 0;
}

static void add_static(struct rooter *rooter, const struct clr_class *class,
                       const struct clr_field *field, uint64_t owner, uint64_t slot)
{
    uint64_t target = core_word(rooter->core, slot);
    if (!target)
        return;
    g_autofree char *class_name = clr_class_title(class);
    g_autofree char *name = g_strconcat(class_name, ".", field->name ? field->name : "?", NULL);
    hold(rooter, owner, target, heap_builder_label(rooter->heap, name, LINK_STATIC));
}

/* A thread static belongs to its thread, and a collectible type's static to its load context. */
static uint64_t owner_of(const struct rooter *rooter, const struct clr_statics *statics,
                         const struct clr_class *class)
{
    if (statics->thread)
        return id_of_thread(rooter, statics->thread);
    bool is_in_context =
        g_hash_table_contains(rooter->unloadable, GSIZE_TO_POINTER(class->load_context));
    return class->loader_allocator && is_in_context ? class->load_context : class->loader_allocator;
}

static void add_statics(struct rooter *rooter, const struct clr_statics *statics)
{
    const struct clr_class *class = clr_reader_class(rooter->reader, statics->type);
    if (!class)
        return;
    note_loader(rooter, class);
    uint64_t owner = owner_of(rooter, statics, class);
    uint32_t last_storage = HEAP_ROOT;

    for (guint i = 0; i < class->fields->len; i++) {
        const struct clr_field *field = &g_array_index(class->fields, struct clr_field, i);
        uint64_t slot = clr_static_address(statics, field);
        uint32_t storage = node_around(rooter, slot);
        if (storage == HEAP_ROOT)
            continue;
        if (storage != last_storage)
            hold(rooter, owner, rooter->heap->ids[storage],
                 heap_builder_label(rooter->heap, STORAGE_NAME, LINK_INTERNAL));
        if (storage != last_storage && statics->thread)
            g_hash_table_insert(rooter->storage_threads,
                                GSIZE_TO_POINTER(rooter->heap->ids[storage]),
                                GSIZE_TO_POINTER(owner));
        last_storage = storage;
        if (field->kind == CLR_REFERENCE || field->kind == CLR_STRUCT) {
            add_static(rooter, class, field, owner, slot);
            drop_element(rooter, storage, slot);
        }
    }
}

static gboolean is_object_array(void *address G_GNUC_UNUSED, void *layout,
                                void *unused G_GNUC_UNUSED)
{
    return layout &&
           g_strcmp0(((const struct clr_layout *)layout)->class->name, "System.Object[]") == 0;
}

/* Since .NET 9, a thread has an array of the arrays that hold its statics. The runtime's reader
 * does not report that root, so it is known by its first element. A thread outgrows such arrays,
 * and the largest is the one in use. */
static void add_storage_lists(struct rooter *rooter, GHashTable *layouts)
{
    struct heap_builder *heap = rooter->heap;
    const struct clr_layout *layout = g_hash_table_find(layouts, is_object_array, NULL);
    g_autoptr(GHashTable) lists = g_hash_table_new(NULL, NULL); /* the node, by the thread's id */
    GHashTableIter each;

    for (uint32_t node = 1; layout && node < rooter->object_count; node++) {
        if (heap->types[node] != layout->type || heap->first_edges[node] >= edges_end(heap, node))
            continue;
        void *thread = g_hash_table_lookup(
            rooter->storage_threads, GSIZE_TO_POINTER(heap->targets[heap->first_edges[node]]));
        if (thread &&
            heap->sizes[node] > heap->sizes[GPOINTER_TO_UINT(g_hash_table_lookup(lists, thread))])
            g_hash_table_insert(lists, thread, GUINT_TO_POINTER(node));
    }
    g_hash_table_iter_init(&each, lists);
    for (void *thread, *node; g_hash_table_iter_next(&each, &thread, &node);)
        hold(rooter, GPOINTER_TO_SIZE(thread), heap->ids[GPOINTER_TO_UINT(node)],
             heap_builder_label(heap, STORAGE_NAME, LINK_INTERNAL));
}

static struct heap_label describe_handle(const struct rooter *rooter,
                                         const struct clr_handle *handle)
{
    if (handle->kind == CLR_HANDLE_PINNING || handle->kind == CLR_HANDLE_ASYNC_PINNING)
        return (struct heap_label){ "pinning handle", LINK_PINNING };
    if (!handle->is_strong)
        return (struct heap_label){ "weak handle", LINK_WEAK };
    /* The runtime holds a context until it has unloaded, which is not what keeps it from that. */
    if (g_hash_table_contains(rooter->unloadable, GSIZE_TO_POINTER(handle->object)))
        return (struct heap_label){ "handle of a load context", LINK_INTERNAL };
    if (handle->kind == CLR_HANDLE_COUNTED)
        return (struct heap_label){ "reference-counted handle", LINK_HANDLE };
    return (struct heap_label){ "strong handle", LINK_HANDLE };
}

static void add_handle(struct rooter *rooter, const struct clr_handle *handle)
{
    struct heap_builder *heap = rooter->heap;
    if (handle->kind != CLR_HANDLE_DEPENDENT) {
        struct heap_label label = describe_handle(rooter, handle);
        heap_builder_add_root(heap, handle->object,
                              heap_builder_label(heap, label.name, label.link));
    } else if (handle->dependent) {
        hold(rooter, handle->object, handle->dependent,
             heap_builder_label(heap, "dependent handle", LINK_DEPENDENT));
    }
}

/* Makes a root of each object of that generation. The first `object_count` nodes are the walk's. */
static void add_generation(struct heap_builder *heap, size_t object_count, const GArray *segments,
                           enum clr_generation generation, uint32_t label)
{
    for (guint i = 0; i < segments->len; i++) {
        const struct clr_segment *segment = &g_array_index(segments, struct clr_segment, i);
        if (segment->generation != generation)
            continue;
        for (size_t node = LOWER_BOUND(n, 1, object_count, heap->ids[n] < segment->start);
             node < object_count && heap->ids[node] < segment->end; node++)
            heap_builder_add_root(heap, heap->ids[node], label);
    }
}

/* Literals and other frozen objects are never collected. */
static void add_frozen(struct heap_builder *heap, size_t object_count, const GArray *segments)
{
    add_generation(heap, object_count, segments, CLR_FROZEN,
                   heap_builder_label(heap, "frozen heap", LINK_INTERNAL));
}

void clr_add_guessed_roots(struct heap_builder *heap, const struct clr_process *process)
{
    add_frozen(heap, heap->node_count, process->segments);
    add_generation(heap, heap->node_count, process->segments, CLR_PINNED,
                   heap_builder_label(heap, "pinned heap, where statics are kept", LINK_HANDLE));
}

/* A load context is listed for its types, which need not have any objects. */
static void add_collectible_types(struct clr_layouts *layouts, const GArray *statics)
{
    for (guint i = 0; i < statics->len; i++) {
        uint64_t type = g_array_index(statics, struct clr_statics, i).type;
        const struct clr_class *class = clr_reader_class(layouts->reader, type);
        if (class && class->loader_allocator)
            clr_layout_of(layouts, type);
    }
}

static void note_loader_of_layout(void *address G_GNUC_UNUSED, void *layout, void *rooter)
{
    if (layout)
        note_loader(rooter, ((const struct clr_layout *)layout)->class);
}

void clr_add_roots(struct clr_layouts *layouts, const struct clr_walk *walk,
                   const struct clr_process *process, const GArray *statics)
{
    g_autoptr(GHashTable) thread_ids = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) unloadable = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) storage_threads = g_hash_table_new(NULL, NULL);
    struct heap_builder *heap = layouts->heap;
    struct rooter rooter = { .core = layouts->core,
                             .reader = layouts->reader,
                             .heap = heap,
                             .object_count = heap->node_count,
                             .thread_ids = thread_ids,
                             .unloadable = unloadable,
                             .storage_threads = storage_threads };

    add_threads(&rooter, walk->thread_objects, process->threads);
    add_collectible_types(layouts, statics);
    g_hash_table_foreach(layouts->by_address, note_loader_of_layout, &rooter);
    for (guint i = 0; i < statics->len; i++)
        add_statics(&rooter, &g_array_index(statics, struct clr_statics, i));
    add_storage_lists(&rooter, layouts->by_address);
    for (guint i = 0; i < process->handles->len; i++)
        add_handle(&rooter, &g_array_index(process->handles, struct clr_handle, i));

    uint32_t queued = heap_builder_label(heap, "finalizer queue", LINK_FINALIZER);
    for (guint i = 0; i < process->finalizer_queue->len; i++)
        heap_builder_add_root(heap, g_array_index(process->finalizer_queue, uint64_t, i), queued);
    add_frozen(heap, rooter.object_count, process->segments);
}
