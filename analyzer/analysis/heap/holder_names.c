#include "analyzer/analysis/heap/holder_names.h"

#include "analyzer/analysis/heap/path_words.h"

char *heap_field_name(const struct heap *heap, uint32_t type, uint32_t label)
{
    const char *title = heap_type_title(&heap->types[type]), *field = heap_label(heap, label)->name;
    if (heap_label(heap, label)->link == LINK_DEPENDENT)
        return g_strdup_printf("the weak tables that have a %s as a key", title);
    if (!field || label == LABEL_ELEMENT || label == LABEL_ANY)
        return g_strdup(title);
    if (heap_type_is_context(&heap->types[type]))
        return g_strdup_printf("the variable %s", field);
    if (heap_type_is_class(&heap->types[type]) && g_str_has_prefix(title, "class "))
        title += strlen("class ");
    return g_strdup_printf("%s.%s", title, field + (g_str_has_prefix(field, "[].") ? 3 : 0));
}

static bool is_plumbing(const struct heap_type *type)
{
    return type->kind == KIND_ARRAY || (type->library && type->kind == KIND_OBJECT);
}

/* As "the local in Export.run() at Export.java:7, on thread worker-7". */
static char *name_local(struct heap *heap, const struct heap_path *path, unsigned position)
{
    g_autoptr(ShownPath) shown = heap_fold_path(heap, path);
    for (unsigned i = 1; i < shown->steps->len; i++) {
        const struct shown_step *local = shown_step_at(shown, i), *thread = local - 1;
        if (local->position != position || !local->name)
            continue;
        g_autofree char *place = shown_step_place(local);
        GString *name = g_string_new("the ");
        g_string_append(name, local->name);
        if (place)
            g_string_append_printf(name, " at %s", place);
        if (thread->thread)
            g_string_append_printf(name, ", on %s %s",
                                   thread->to.count > 1 ? "threads such as" : "thread",
                                   thread->thread);
        return g_string_free(name, false);
    }
    return heap_label_text(heap, heap_path_step(path, position)->label);
}

char *heap_step_name(struct heap *heap, const struct heap_path *path, unsigned position)
{
    const struct heap_step *step = heap_path_step(path, position);
    if (position > 0 && heap_label(heap, step->label)->link == LINK_STACK)
        return name_local(heap, path, position);
    if (position > 0)
        return heap_field_name(heap, step[-1].type, step->label);
    if (heap_label(heap, step->label)->link == LINK_UNKNOWN)
        return g_strdup_printf("%s, whose root is not in the file",
                               heap_type_title(&heap->types[step->type]));
    return heap_label_text(heap, step->label);
}

unsigned heap_collection_step(const struct heap *heap, const struct heap_path *path, unsigned entry)
{
    const struct heap_step *steps = heap_path_step(path, 0);
    unsigned at = entry;
    while (at > 0 && is_plumbing(&heap->types[steps[at - 1].type]) &&
           heap_label(heap, steps[at].label)->link != LINK_STATIC &&
           heap_label(heap, steps[at].label)->link != LINK_STACK)
        at--;
    return at;
}

/* The field or variable that leads to a step, or to the table in which that step is an entry. */
static char *name_way_in(struct heap *heap, const struct heap_path *path, unsigned at)
{
    const struct heap_step *steps = heap_path_step(path, 0);
    bool in_table =
        steps[at].label == LABEL_ELEMENT || (at > 0 && steps[at - 1].label == LABEL_ELEMENT);
    return heap_step_name(heap, path, in_table ? heap_collection_step(heap, path, at) : at);
}

char *heap_holder_name(struct heap *heap, const struct heap_path *path, uint32_t holder_route,
                       bool is_item)
{
    unsigned length = path->steps->len, at = 0;
    if (length == 0)
        return NULL;
    const struct heap_step *steps = heap_path_step(path, 0);

    /* Many threads may share the items, as they do those of a thread-local. */
    if (holder_route == 0)
        return name_way_in(heap, path, length > 1 && heap->types[steps[0].type].kind == KIND_SCOPE);

    while (at + 1 < length && steps[at].route != holder_route)
        at++;
    /* A library's collection, an array and the head of a list have no field that the user knows, so
     * they go by what refers to them. */
    const struct heap_type *type = &heap->types[steps[at].type];
    bool is_nameless = is_item || at + 1 == length || type->kind == KIND_ARRAY ||
                       (type->library && type->kind != KIND_SCOPE);
    if (is_nameless && heap_label(heap, steps[at].label)->name)
        return name_way_in(heap, path, at);
    return at + 1 < length ? heap_step_name(heap, path, at + 1)
                           : heap_field_name(heap, steps[at].type, LABEL_UNNAMED);
}

/* The place of the first function of the program's own after `position`, or NULL. */
static char *find_callback(struct heap *heap, const struct heap_path *path, unsigned position)
{
    g_autoptr(ShownPath) shown = heap_fold_below(heap, path, position);
    for (unsigned i = 0; i < shown->steps->len; i++) {
        const struct shown_step *step = shown_step_at(shown, i);
        if (step->location.line &&
            !names_match(heap->runtime->plumbing.own_scripts, step->location.file))
            return shown_step_place(step);
    }
    return NULL;
}

char *heap_callback_name(struct heap *heap, const struct heap_path *path,
                         const struct heap_path *weight)
{
    const char *const *own_objects = heap->runtime->plumbing.own_objects;
    unsigned many = 0;
    while (many < path->steps->len && heap_path_step(path, many)->count < HEAP_MANY_OBJECTS)
        many++;
    if (many == 0 || many == path->steps->len)
        return NULL;
    const struct heap_step *kept = heap_path_step(path, many);
    const char *title = heap_type_title(&heap->types[kept->type]);
    if (!names_match(own_objects, title) ||
        !names_match(own_objects, heap_type_title(&heap->types[kept[-1].type])))
        return NULL;

    g_autofree char *place = find_callback(heap, path, many);
    if (!place)
        place = find_callback(heap, weight, 0);
    return place ? g_strdup_printf("each %s's function at %s", title, place) : NULL;
}
