#include "analyzer/analysis/heap/places.h"

#define FUNCTION_SAMPLES 32
#define NAMES_IN_A_PATH 3 /* enough for a package, a folder and a file */

struct heap_location heap_function_location(struct heap *heap, uint32_t node)
{
    if (node == HEAP_ROOT || heap->types[heap_type_of(heap, node)].kind != KIND_CLOSURE)
        return (struct heap_location){ 0 };
    return heap_location_of(heap, node);
}

bool heap_route_has_other_functions(struct heap *heap, uint32_t route, uint32_t node)
{
    const struct heap_type_totals *all = &heap->totals[heap_type_of(heap, node)];
    struct heap_location known = heap_location_of(heap, node);
    uint64_t samples = MIN(all->live.count, FUNCTION_SAMPLES);
    for (uint64_t i = 0; i < samples; i++) {
        uint32_t other =
            heap_instance(heap, all->first_instance + (uint32_t)(i * all->live.count / samples));
        if (heap_route_of(heap, other) != route)
            continue;
        struct heap_location location = heap_location_of(heap, other);
        if (location.line != known.line || location.column != known.column ||
            g_strcmp0(location.file, known.file) != 0)
            return true;
    }
    return false;
}

/* The class that the runtime makes for a lambda bears the program's name, but has no source. */
static bool is_own_frame(const struct heap *heap, const struct heap_frame *frame)
{
    const struct runtime_names *names = &heap->runtime->names;
    return frame->function && !names_match(names->library, frame->function) &&
           !names_match(names->closures, frame->function);
}

/* The position on its thread's stack of the frame that has the variable, or HEAP_NONE. */
static uint32_t find_frame(struct heap *heap, uint32_t thread, uint32_t label, uint32_t node)
{
    struct heap_range edges = heap_edges_from(heap, thread);
    for (uint32_t edge = edges.first; edge < edges.end; edge++) {
        if (heap_edge_target(heap, edge) == node && heap_edge_label(heap, edge) == label)
            return heap_edge_frame(heap, edge);
    }
    return HEAP_NONE;
}

bool heap_find_local(struct heap *heap, uint32_t thread, uint32_t label, uint32_t node,
                     struct heap_local *local)
{
    struct heap_thread owner;
    if (!heap_thread_of(heap, thread, &owner) || owner.stack == HEAP_NONE)
        return false;
    g_autoptr(GArray) stack = heap_stack_frames(heap, owner.stack);
    const struct heap_frame *frames = (const struct heap_frame *)stack->data;
    uint32_t position = find_frame(heap, thread, label, node), own = position;
    if (position >= stack->len || !frames[position].function)
        return false;

    while (own < stack->len && !is_own_frame(heap, &frames[own]))
        own++;
    *local = (struct heap_local){ frames[position], frames[own < stack->len ? own : position] };
    return true;
}

/* Only a name that says where the file lies is shortened, and not one like "node:internal/timers".
 */
static const char *end_of_path(const char *path)
{
    unsigned names = 0;
    if (!g_path_is_absolute(path) && !strstr(path, "://"))
        return path;
    for (size_t i = strlen(path); i-- > 1;) {
        if (path[i] == '/' && ++names == NAMES_IN_A_PATH)
            return path + i + 1;
    }
    return path;
}

char *heap_location_text(struct heap_location location)
{
    if (!location.file && !location.line)
        return NULL;
    GString *text = g_string_new(location.file ? end_of_path(location.file) : "(unnamed script)");
    if (location.line)
        g_string_append_printf(text, ":%u", location.line);
    if (location.column)
        g_string_append_printf(text, ":%u", location.column);
    return g_string_free(text, false);
}

char *heap_function_place(struct heap *heap, uint32_t node)
{
    return heap_location_text(heap_function_location(heap, node));
}
