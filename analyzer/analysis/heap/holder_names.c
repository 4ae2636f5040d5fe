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
    title = heap_class_name(&heap->types[type]);
    /* A global object's title may end with a remark in parentheses, which is no part of its name.
     */
    const char *remark = heap->types[type].kind == KIND_SCOPE ? strstr(title, " (") : NULL;
    if (remark)
        return g_strdup_printf("%.*s.%s", (int)(remark - title), title, field);
    return g_strdup_printf("%s.%s", title, field + (g_str_has_prefix(field, "[].") ? 3 : 0));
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
