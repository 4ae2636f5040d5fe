#include "analyzer/record/libgc/boehm/roots.h"

#include "analyzer/record/libgc/boehm/stack_roots.h"
#include "analyzer/record/libgc/boehm/wrappers.h"
#include "analyzer/runtimes/boehm.h"

struct rooting {
    struct marked_heap *heap;
    struct code_map *code;
    struct heap_builder *builder;
    GArray *typed;
    GArray *pending; /* of uint32_t: reached, with references still to follow */
};

uint32_t boehm_label(struct heap_builder *builder, const char *name, enum heap_link link,
                     bool is_into_middle)
{
    g_autofree char *told = is_into_middle ? g_strconcat(name, BOEHM_INTO_MIDDLE, NULL) : NULL;
    return heap_builder_label(builder, told ? told : name, told ? LINK_CONSERVATIVE : link);
}

static void reach(struct rooting *rooting, uint32_t first)
{
    struct marked_heap *heap = rooting->heap;
    GArray *pending = rooting->pending;

    if (heap->objects[first].is_reached)
        return;
    heap->objects[first].is_reached = true;
    g_array_append_val(pending, first);
    while (pending->len > 0) {
        uint32_t object = g_array_index(pending, uint32_t, pending->len - 1);
        g_array_set_size(pending, pending->len - 1);
        if (heap->objects[object].role == ROLE_FINALIZER_ENTRY)
            continue;
        for (EACH_REFERENCE(reference, heap, object)) {
            if (!heap->objects[reference->target].is_reached)
                g_array_append_val(pending, reference->target);
            heap->objects[reference->target].is_reached = true;
        }
    }
}

static void add_root(struct rooting *rooting, uint32_t object, const char *name,
                     enum heap_link link)
{
    if (object == NO_OBJECT)
        return;
    heap_builder_add_root(rooting->builder, object + 1,
                          heap_builder_label(rooting->builder, name, link));
    reach(rooting, object);
}

/* ---- The program's roots ---- */

static char *describe_place(struct code_place place, const char *name)
{
    return name           ? g_strdup(name)
           : place.module ? g_strdup_printf("%s+0x%" PRIx64, place.module, place.address)
                          : g_strdup("code in no module");
}

static struct root_name name_data(struct rooting *rooting, uint64_t address)
{
    struct code_place place = code_map_find(rooting->code, address);
    if (!place.module)
        return (struct root_name){ g_strdup("memory given to GC_add_roots"), LINK_HANDLE, NULL };

    struct debug_variable global = place.symbols ? debug_global_at(place.symbols, place.address)
                                                 : (struct debug_variable){ 0 };
    struct root_name name = { .link = LINK_STATIC };
    name.text = global.type
                    ? root_name_within(&global, place.address - global.address, &name.target)
                    : describe_place(place, global.name);
    return name;
}

/* What a mark procedure marks is usually held by the object that it was called for as well. */
static struct root_name name_pusher(struct rooting *rooting, const struct marked_root *root)
{
    struct code_place place = code_map_find(rooting->code, root->place - 1);
    g_autofree char *pusher =
        describe_place(place, place.symbols ? symbols_name_at(place.symbols, place.address) : NULL);
    bool is_pushed = root->kind == BOEHM_ROOT_PUSHED;

    return (struct root_name){ g_strconcat(is_pushed ? "pushed by " : "marked by ", pusher, NULL),
                               is_pushed ? LINK_HANDLE : LINK_INTERNAL, NULL };
}

static bool is_boehms_own(struct rooting *rooting, const struct marked_root *root)
{
    return root->kind == BOEHM_ROOT_LINK_TABLE || root->kind == BOEHM_ROOT_FINALIZER_TABLE ||
           (root->kind != BOEHM_ROOT_STACK && root->kind != BOEHM_ROOT_REGISTER &&
            boehm_owns_module(code_map_find(rooting->code, root->place).module));
}

static void add_program_root(struct rooting *rooting, const struct marked_root *root,
                             struct root_name name)
{
    const struct marked_object *target = &rooting->heap->objects[root->target];

    if (!name.text)
        return;
    if (name.target && root->offset == 0)
        g_array_append_vals(rooting->typed, &(struct typed_object){ root->target, name.target }, 1);
    heap_builder_add_root(
        rooting->builder, root->target + 1,
        boehm_label(rooting->builder, name.text, name.link,
                    name.link != LINK_CONSERVATIVE && boehm_is_into_middle(target, root->offset)));
    reach(rooting, root->target);
    g_free(name.text);
}

static void add_program_roots(struct rooting *rooting)
{
    struct marked_heap *heap = rooting->heap;
    struct stack_namer *namer = stack_namer_new(heap, rooting->code);
    struct root_name pusher = { 0 };
    uint64_t pusher_place = 0;

    for (guint i = 0; i < heap->roots->len; i++) {
        const struct marked_root *root = &g_array_index(heap->roots, struct marked_root, i);
        if (is_boehms_own(rooting, root))
            continue;
        if (root->kind == BOEHM_ROOT_DATA) {
            add_program_root(rooting, root, name_data(rooting, root->place));
        } else if (root->kind == BOEHM_ROOT_STACK || root->kind == BOEHM_ROOT_REGISTER) {
            add_program_root(rooting, root, stack_namer_name(namer, root));
        } else {
            if (!pusher.text || root->place != pusher_place) {
                g_free(pusher.text);
                pusher = name_pusher(rooting, root);
                pusher_place = root->place;
            }
            add_root(rooting, root->target, pusher.text, pusher.link);
        }
    }
    g_free(pusher.text);
    stack_namer_free(namer);
    for (uint32_t object = 0; object < heap->count; object++) {
        unsigned kind = heap->objects[object].kind;
        if (kind == BOEHM_UNCOLLECTABLE || kind == BOEHM_ATOMIC_UNCOLLECTABLE)
            add_root(rooting, object, "uncollectable", LINK_HANDLE);
    }
}

/* ---- What Boehm keeps for itself ---- */

/* Its tables are arrays of chains, and the links that they list are hidden from the collector. */
static void mark_as_table(struct marked_heap *heap, uint32_t table)
{
    for (EACH_REFERENCE(slot, heap, table)) {
        for (uint32_t entry = slot->target; heap->objects[entry].role == ROLE_PROGRAM;) {
            uint32_t next = entry;
            heap->objects[entry].role = ROLE_BOOKKEEPING;
            for (EACH_REFERENCE(reference, heap, entry))
                next = reference->slot == 1 ? reference->target : next;
            entry = next;
        }
    }
}

/* Boehm marks the objects that each thread has set aside for its next allocations. They are small,
 * and but for the link in their first word they are empty, unless they are of a kind that is never
 * cleared. */
static bool looks_free(const struct marked_heap *heap, uint32_t position)
{
    enum { LARGEST_CACHED_BYTES = 512 };
    const struct marked_object *object = &heap->objects[position];

    for (EACH_REFERENCE(reference, heap, position)) {
        if (reference->slot > 0 || heap->objects[reference->target].words != object->words)
            return false;
    }
    return object->data_words == 0 && object_bytes(object) <= LARGEST_CACHED_BYTES;
}

/* Each gets a root, since the links between them are left out. */
static void add_free_object(struct rooting *rooting, uint32_t object)
{
    rooting->heap->objects[object].role = ROLE_FREE;
    rooting->heap->objects[object].is_reached = true;
    heap_builder_add_root(
        rooting->builder, object + 1,
        heap_builder_label(rooting->builder, "a thread's free list", LINK_INTERNAL));
}

static void add_boehms_roots(struct rooting *rooting)
{
    struct marked_heap *heap = rooting->heap;
    g_autofree bool *is_programs = g_new(bool, heap->count);

    for (uint32_t object = 0; object < heap->count; object++)
        is_programs[object] = heap->objects[object].is_reached;
    for (guint i = 0; i < heap->roots->len; i++) {
        const struct marked_root *root = &g_array_index(heap->roots, struct marked_root, i);
        if (!is_boehms_own(rooting, root))
            continue;
        if (!is_programs[root->target])
            heap->objects[root->target].role = ROLE_BOOKKEEPING;
        if (root->kind == BOEHM_ROOT_LINK_TABLE)
            mark_as_table(heap, root->target);
        add_root(rooting, root->target, "Boehm's own data", LINK_INTERNAL);
    }
    for (uint32_t object = 0; object < heap->count; object++) {
        const struct marked_object *found = &heap->objects[object];
        if (found->is_reached && !is_programs[object] && found->role != ROLE_FINALIZER_ENTRY &&
            looks_free(heap, object))
            add_free_object(rooting, object);
    }
}

static bool refers_to(const struct marked_heap *heap, uint32_t object, uint32_t target)
{
    for (EACH_REFERENCE(reference, heap, object)) {
        if (reference->target == target)
            return true;
    }
    return object == target;
}

static const struct marked_finalizer *finalizer_at(const struct rooting *rooting, guint position)
{
    return &g_array_index(rooting->heap->finalizers, struct marked_finalizer, position);
}

/* Boehm keeps a finalizer's data alive until the finalizer has run. */
static bool keeps_own_object(const struct marked_heap *heap,
                             const struct marked_finalizer *finalizer)
{
    return finalizer->state == BOEHM_FINALIZER_REGISTERED && finalizer->object != NO_OBJECT &&
           finalizer->data != NO_OBJECT && !heap->objects[finalizer->object].is_reached &&
           refers_to(heap, finalizer->data, finalizer->object);
}

/* A registered object that is marked, although nothing else leads to it, was marked from one that
 * Boehm would have to finalize first. As none of those is in the queue, they form a cycle. */
static void add_finalizers(struct rooting *rooting)
{
    const struct marked_heap *heap = rooting->heap;
    guint count = heap->finalizers->len;
    g_autofree bool *is_stuck = g_new(bool, count);

    for (guint i = 0; i < count; i++)
        is_stuck[i] = keeps_own_object(heap, finalizer_at(rooting, i));
    for (guint i = 0; i < count; i++) {
        const struct marked_finalizer *finalizer = finalizer_at(rooting, i);
        add_root(rooting, finalizer->entry, "Boehm's own data", LINK_INTERNAL);
        if (is_stuck[i] && finalizer->data != finalizer->object)
            add_root(rooting, finalizer->data, "data of a finalizer", LINK_WEAK);
        else if (!is_stuck[i])
            add_root(rooting, finalizer->data, "data of a finalizer",
                     finalizer->state == BOEHM_FINALIZER_REGISTERED ? LINK_INTERNAL : LINK_WEAK);
        if (is_stuck[i])
            add_root(rooting, finalizer->object, BOEHM_KEPT_BY_OWN_FINALIZER, LINK_FINALIZER);
        else if (finalizer->state == BOEHM_FINALIZER_WAITING)
            add_root(rooting, finalizer->object, BOEHM_FINALIZER_QUEUE, LINK_FINALIZER);
        else if (finalizer->state == BOEHM_FINALIZER_JUST_DIED)
            add_root(rooting, finalizer->object, "dead, and due for its finalizer", LINK_WEAK);
    }
    for (guint i = 0; i < count; i++) {
        uint32_t object = finalizer_at(rooting, i)->object;
        is_stuck[i] = object != NO_OBJECT && !heap->objects[object].is_reached;
    }
    for (guint i = 0; i < count; i++) {
        if (is_stuck[i])
            add_root(rooting, finalizer_at(rooting, i)->object, BOEHM_FINALIZER_CYCLE,
                     LINK_FINALIZER);
    }
}

GArray *boehm_add_roots(struct marked_heap *heap, struct code_map *code,
                        struct heap_builder *builder)
{
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(uint32_t));
    struct rooting rooting = { heap, code, builder,
                               g_array_new(false, false, sizeof(struct typed_object)), pending };

    for (guint i = 0; i < heap->finalizers->len; i++) {
        if (finalizer_at(&rooting, i)->entry != NO_OBJECT)
            heap->objects[finalizer_at(&rooting, i)->entry].role = ROLE_FINALIZER_ENTRY;
    }
    add_program_roots(&rooting);
    add_boehms_roots(&rooting);
    add_finalizers(&rooting);

    for (uint32_t object = 0; object < heap->count; object++) {
        if (!heap->objects[object].is_reached && looks_free(heap, object))
            add_free_object(&rooting, object);
    }
    return rooting.typed;
}
