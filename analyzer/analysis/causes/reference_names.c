#include "analyzer/analysis/causes/reference_names.h"

#include "analyzer/analysis/heap/holder_names.h"
#include "analyzer/analysis/heap/path_words.h"
#include "analyzer/analysis/heap/places.h"
#include "analyzer/base/pattern.h"

#define STATIC_OPENING "static "
#define MOST_REFERENCES 4096 /* of one object, among which one is looked for */

/* A dump names the runtime's own slots too, and keeps the place of each such name. */
bool reference_is_declared(struct heap *heap, struct named_reference reference)
{
    const char *name = heap_label(heap, reference.label)->name;
    if (!name || *name == '[' || reference.label == LABEL_ANY ||
        heap_type_is_context(type_at(heap, reference.target)) ||
        names_match(heap->runtime->names.backing_stores, name) ||
        names_match(heap->runtime->names.prototype_fields, name))
        return false;
    struct heap_range edges = heap_edges_from(heap, reference.source);
    for (uint32_t edge = edges.first; edge < edges.end && edge - edges.first < MOST_REFERENCES;
         edge++) {
        if (heap_edge_label(heap, edge) == reference.label)
            return heap_edge_key_offset(heap, edge) == 0;
    }
    return true;
}

/* A context has no place of its own, so one of the functions that share it stands for it. */
static uint32_t find_function_in_scope(struct walker *walker, const struct item_trail *trail,
                                       uint32_t context)
{
    struct heap *heap = walker_heap(walker);
    const struct walk_move *const ways[] = {
        WALK(ABOVE(.is_function = true, .depth = 1)),
        WALK(SEARCH_BACK(.is_function = true, .is_programs = true,
                         .through = heap->runtime->names.contexts, .depth = 4)),
        WALK(
            SEARCH_BACK(.is_function = true, .through = heap->runtime->names.contexts, .depth = 4)),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        struct walk_spot function;
        if (!walker_walk(walker, trail, ways[i], (struct walk_spot){ context, HEAP_NONE },
                         &function))
            continue;
        struct heap_location location = heap_function_location(heap, function.node);
        if (location.file || location.line)
            return function.node;
    }
    return HEAP_ROOT;
}

static char *name_variable(struct walker *walker, const struct item_trail *trail,
                           struct named_reference reference)
{
    struct heap *heap = walker_heap(walker);
    const char *name = heap_label(heap, reference.label)->name;
    if (!reference_is_declared(heap, reference) || g_str_equal(name, "this"))
        return NULL;

    uint32_t function = find_function_in_scope(walker, trail, reference.source);
    if (function == HEAP_ROOT)
        return g_strdup_printf("the variable %s", name);
    g_autofree char *place = heap_function_place(heap, function);
    return walker_is_programs(walker, function)
               ? g_strdup_printf("the variable %s" SCOPE_OPENING "%s", name, place)
               : NULL;
}

static char *name_local(struct heap *heap, struct named_reference reference)
{
    struct heap_local local;
    struct heap_thread thread;
    if (!heap_find_local(heap, reference.source, reference.label, reference.target, &local) ||
        names_match(heap->runtime->names.library, local.own_frame.function) ||
        !heap_thread_of(heap, reference.source, &thread))
        return NULL;

    g_autofree char *place = heap_location_text(
        (struct heap_location){ .file = local.own_frame.file, .line = local.own_frame.line });
    GString *name = g_string_new(NULL);
    g_string_printf(name, LOCAL_OPENING "%s()", local.own_frame.function);
    if (place)
        g_string_append_printf(name, " at %s", place);
    if (thread.name && *thread.name)
        g_string_append_printf(name, ", on thread %s", thread.name);
    return g_string_free(name, false);
}

/* A compiler keeps the locals of a call that waits in fields such as "<rows>5__2". */
static char *name_awaiting_local(struct heap *heap, struct named_reference reference)
{
    const char *field = heap_label(heap, reference.label)->name;
    const char *start = field ? strchr(field, '<') : NULL;
    if (!heap->runtime->tasks.method_of || !start || start[1] == '>')
        return NULL;
    /* In a debug build the locals are in an object of their own, which the task refers to. */
    uint32_t task = *field == '<' ? heap_parent(heap, reference.source) : reference.source;
    g_autofree char *method = heap->runtime->tasks.method_of(type_at(heap, task)->name);
    if (!method || names_match(heap->runtime->names.library, method))
        return NULL;
    return g_strdup_printf(AWAITING_OPENING "%.*s in %s()", (int)strcspn(start + 1, ">"), start + 1,
                           method);
}

static bool find_suspended_call(struct walker *walker, uint32_t locals, struct walk_spot *function)
{
    struct heap *heap = walker_heap(walker);
    const struct runtime_leaks *leaks = heap->runtime->leaks;
    return leaks && leaks->suspended_call && type_at(heap, locals)->kind == KIND_ARRAY &&
           walker_walk(walker, NULL, leaks->suspended_call, (struct walk_spot){ locals, HEAP_NONE },
                       function);
}

static char *name_field(struct walker *walker, struct named_reference reference)
{
    struct heap *heap = walker_heap(walker);
    const struct heap_type *owner = type_at(heap, reference.source);
    char *local = name_awaiting_local(heap, reference);
    if (local)
        return local;
    if (!walker_is_programs(walker, reference.source) ||
        walker_is_library_field(walker, reference.source, heap_label(heap, reference.label)->name))
        return NULL;
    if (owner->kind == KIND_CLOSURE && heap_location_of(heap, reference.source).line)
        return owner->title && reference_is_declared(heap, reference)
                   ? g_strdup_printf("%s.%s",
                                     strrchr(owner->title, ' ') ? strrchr(owner->title, ' ') + 1
                                                                : owner->title,
                                     heap_label(heap, reference.label)->name)
                   : NULL;
    return heap_field_name(heap, heap_type_of(heap, reference.source), reference.label);
}

/* NULL if the reference belongs to the runtime or to its library. */
static char *name_in_source(struct walker *walker, const struct item_trail *trail,
                            struct named_reference reference)
{
    struct heap *heap = walker_heap(walker);
    const struct runtime_description *runtime = heap->runtime;
    const struct heap_label *label = heap_label(heap, reference.label);
    const struct heap_type *owner = type_at(heap, reference.source);

    if (label->link == LINK_STATIC && !heap_type_is_class(owner))
        return label->name && !names_match(runtime->names.library, label->name) &&
                       !names_match(runtime->plumbing.entrances, heap_title(heap, reference.target))
                   ? heap_label_text(heap, reference.label)
                   : NULL;
    struct walk_spot function;
    if (reference.source == HEAP_ROOT || find_suspended_call(walker, reference.target, NULL))
        return NULL;
    if (!heap_type_is_context(type_at(heap, reference.target)) &&
        find_suspended_call(walker, reference.source, &function)) {
        g_autofree char *name = object_function_name(heap, function.node);
        return g_strconcat("a local variable of ", name, NULL);
    }
    if (label->link == LINK_STACK)
        return name_local(heap, reference);
    if ((label->link != LINK_FIELD && label->link != LINK_STATIC) ||
        (label->name && pattern_matches("<*>", label->name)))
        return NULL;
    if (heap_type_is_context(owner))
        return name_variable(walker, trail, reference);
    if (owner->kind == KIND_SCOPE && names_match(runtime->plumbing.entrances, owner->name))
        return reference_is_declared(heap, reference) &&
                       !names_match(runtime->plumbing.own_objects,
                                    heap_title(heap, reference.target))
                   ? heap_field_name(heap, heap_type_of(heap, reference.source), reference.label)
                   : NULL;
    return name_field(walker, reference);
}

static bool is_frameworks(struct walker *walker, const struct item_trail *trail,
                          struct named_reference reference)
{
    struct heap *heap = walker_heap(walker);
    const char *const *frameworks = heap->runtime->names.frameworks;
    const struct heap_label *label = heap_label(heap, reference.label);
    const struct heap_type *owner = type_at(heap, reference.source);
    struct heap_local local;

    if (label->link == LINK_STATIC && !heap_type_is_class(owner))
        return names_match(frameworks, label->name);
    if (label->link == LINK_STACK)
        return heap_find_local(heap, reference.source, reference.label, reference.target, &local) &&
               names_match(frameworks, local.own_frame.function);
    return walker_is_frameworks(walker,
                                heap_type_is_context(owner)
                                    ? find_function_in_scope(walker, trail, reference.source)
                                    : reference.source);
}

char *reference_own_name(struct walker *walker, const struct item_trail *trail,
                         struct named_reference reference)
{
    g_autofree char *name = name_in_source(walker, trail, reference);
    return name && !is_frameworks(walker, trail, reference) ? g_steal_pointer(&name) : NULL;
}

char *reference_framework_name(struct walker *walker, const struct item_trail *trail,
                               struct named_reference reference)
{
    struct heap *heap = walker_heap(walker);
    const struct heap_type *owner = type_at(heap, reference.source);
    if (!is_frameworks(walker, trail, reference))
        return NULL;
    if (owner->library && owner->kind == KIND_OBJECT &&
        heap_label(heap, reference.label)->link == LINK_FIELD)
        return heap_field_name(heap, heap_type_of(heap, reference.source), reference.label);
    return name_in_source(walker, trail, reference);
}

void shorten_own_name(char *name)
{
    if (g_str_has_prefix(name, STATIC_OPENING))
        memmove(name, name + strlen(STATIC_OPENING), strlen(name + strlen(STATIC_OPENING)) + 1);
    char *place = strstr(name, SCOPE_OPENING);
    char *next = place ? strstr(place, " -> ") : NULL;
    if (next) {
        memmove(place, next, strlen(next) + 1);
        place = strstr(name, SCOPE_OPENING);
    }
    if (place)
        *place = '\0';
}

char *object_function_name(struct heap *heap, uint32_t node)
{
    g_autofree char *place = heap_function_place(heap, node);
    const struct heap_type *type = type_at(heap, node);
    if (!place)
        return g_strdup(heap_type_title(type));
    return g_strdup_printf("the %s at %s", type->title ? type->title : "function", place);
}
