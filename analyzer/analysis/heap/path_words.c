#include "analyzer/analysis/heap/path_words.h"

#include "analyzer/analysis/heap/places.h"
#include "table/format.h"

static bool speaks_for_itself(const struct heap_label *label)
{
    if (label->link == LINK_FIELD || label->link == LINK_CLASS)
        return true;
    /* A variable's name is one word; "weak handle" and "system class" are descriptions. */
    bool is_description = label->name && strchr(label->name, ' ');
    return is_description && (heap_link_hold(label->link) == HOLD_STRONG ||
                              strcasestr(label->name, heap_link_name(label->link)));
}

char *heap_label_text(const struct heap *heap, uint32_t number)
{
    const struct heap_label *label = heap_label(heap, number);
    if (speaks_for_itself(label))
        return g_strdup(label->name);
    return g_strjoin(" ", heap_link_name(label->link), label->name, NULL);
}

/* The way to a closure's variable is mostly through the runtime's own code, so a path starts at the
 * last function before the objects multiply, and before `end`. */
static unsigned last_single_closure(const struct heap *heap, const struct heap_path *path,
                                    unsigned end)
{
    const struct heap_step *steps = (const void *)path->steps->data;
    unsigned last = 0;
    for (unsigned i = 0; i + 1 < end && steps[i].count < HEAP_MANY_OBJECTS; i++)
        if (heap->types[steps[i].type].kind == KIND_CLOSURE &&
            heap_type_is_context(&heap->types[steps[i + 1].type]))
            last = i;
    return last;
}

/* How the runtime holds one of the program's classes is of no interest, so a path starts there. */
static unsigned first_telling_step(const struct heap *heap, const struct heap_path *path)
{
    if (path->hold != HOLD_STRONG)
        return 0;
    for (unsigned i = 0; i < path->steps->len; i++) {
        const struct heap_type *type =
            &heap->types[g_array_index(path->steps, struct heap_step, i).type];
        if (!type->library)
            return heap_type_is_class(type) ? i : last_single_closure(heap, path, i);
    }
    return last_single_closure(heap, path, path->steps->len);
}

char *heap_path_text(const struct heap *heap, const struct heap_path *path)
{
    GString *text = g_string_new(NULL);
    for (unsigned first = first_telling_step(heap, path), i = first; i < path->steps->len; i++) {
        const struct heap_step *step = &g_array_index(path->steps, struct heap_step, i);
        g_autofree char *via = first && i == first ? NULL : heap_label_text(heap, step->label);
        if (i > first)
            g_string_append(text, " -> ");
        if (via)
            g_string_append(g_string_append(text, via), ": ");
        g_string_append(text, heap_type_title(&heap->types[step->type]));
    }
    return g_string_free(text, false);
}

const char *heap_label_caveat(const struct heap *heap, const struct heap_label *label)
{
    static const char *const caveats[HOLD_COUNT] = {
        [HOLD_UNKNOWN] = "No root in the file leads here: it is garbage, or its owner is missing.",
        [HOLD_CONSERVATIVE] = "A conservative stack word: a local variable, or a stale value.",
        [HOLD_FINALIZER] = "The finalizer queue: this is freed once its finalizer has run.",
        [HOLD_SOFT] = "A soft reference: the collector clears it when memory is short.",
        [HOLD_WEAK] = "A weak reference: it keeps nothing alive.",
    };
    if (label->link == LINK_UNKNOWN && label->name)
        return "Its root is not in the file. The dump shows no sign of garbage, so this is taken "
               "to be alive, by a kind of root that such dumps leave out.";
    if (names_match(heap->runtime->conservative.inner_pointers, label->name))
        return "A pointer into the middle of an object keeps all of it alive.";
    return caveats[heap_link_hold(label->link)];
}

const char *heap_path_caveat(const struct heap *heap, const struct heap_path *path)
{
    for (unsigned i = 0; i < path->steps->len; i++) {
        const struct heap_label *label = heap_label(heap, heap_path_step(path, i)->label);
        if (heap_link_hold(label->link) == path->hold)
            return heap_label_caveat(heap, label);
    }
    return NULL;
}

char *shown_step_way(const struct shown_step *step, const char *way)
{
    bool is_root = step->position == step->folded;
    if (step->thread) {
        const char *opening = step->to.count > 1 ? "threads such as" : "thread";
        return (is_root && !step->folded) || !way
                   ? g_strdup_printf("%s %s", opening, step->thread)
                   : g_strdup_printf("%s (%s %s)", way, opening, step->thread);
    }
    if (!is_root || !step->folded)
        return g_strdup(way);
    return g_strdup_printf("%s%s%s", way ? way : "", way ? ", then " : "",
                           format_counted(step->folded, "runtime step").text);
}

char *shown_step_place(const struct shown_step *step)
{
    g_autofree char *place = heap_location_text(step->location);
    return step->has_other_locations ? g_strconcat(place, " and others", NULL) : g_strdup(place);
}

/* A name may hold tabs and line breaks of its own. */
static void append_part(GString *lines, const char *text, char separator)
{
    format_append_visible(lines, text ? text : "");
    g_string_append_c(lines, separator);
}

static void append_line(GString *lines, const struct shown_step *step, const char *objects)
{
    g_autofree char *way = shown_step_way(step, step->via), *place = shown_step_place(step);
    append_part(lines, way ? way : "a field", '\t');
    append_part(lines, objects, '\t');
    append_part(lines, place, '\n');
}

static char *finish_lines(GString *lines)
{
    bool is_empty = lines->len == 0;
    return g_string_free(g_string_truncate(lines, is_empty ? 0 : lines->len - 1), is_empty);
}

char *heap_held_by_lines(struct heap *heap, const struct heap_path *path)
{
    g_autoptr(ShownPath) shown = heap_fold_path(heap, path);
    return shown_held_by_lines(heap, shown);
}

char *shown_held_by_lines(const struct heap *heap, const struct shown_path *shown)
{
    GString *lines = g_string_new(NULL);
    for (unsigned i = 0; i < shown->steps->len; i++) {
        const struct shown_step *step = shown_step_at(shown, i);
        const char *title = heap_type_title(&heap->types[step->to.type]);
        g_autofree char *objects =
            step->to.count > 1
                ? g_strdup_printf("%s ×%s%s", title, format_count((int64_t)step->to.count).text,
                                  step->to.has_more ? " or more" : "")
                : g_strdup(title);
        append_line(lines, step, objects);
    }
    return finish_lines(lines);
}

char *shown_weight_lines(const struct heap *heap, const struct shown_path *shown)
{
    GString *lines = g_string_new(NULL);
    for (unsigned i = 0; i < shown->steps->len; i++) {
        const struct shown_step *step = shown_step_at(shown, i);
        g_autoptr(GString) objects = g_string_new(heap_type_title(&heap->types[step->to.type]));
        uint64_t bytes = step->to.retained_bytes / MAX(step->to.count, 1);
        if (i + 1 == shown->steps->len)
            g_string_append_printf(objects, ", %s%s", format_bytes((int64_t)bytes).text,
                                   step->to.count > 1 ? " each" : "");
        append_line(lines, step, objects->str);
    }
    return finish_lines(lines);
}
