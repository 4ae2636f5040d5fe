#include "analyzer/analysis/causes/holding_steps.h"

#include "analyzer/analysis/causes/own_names.h"
#include "analyzer/analysis/heap/holder_names.h"
#include "analyzer/analysis/heap/path_words.h"
#include "analyzer/analysis/heap/places.h"
#include "analyzer/store/heap/raw_paths.h"

/* A field of a small class of the program's says little without the names just above it. */
#define MOST_OUTER_NAMES 2

/* Puts the class before each field of the program's, as in "Channel.expiry". The class is on the
 * line above, so this is for a first line. */
static void qualify(struct heap *heap, const struct heap_path *path, struct shown_step *step)
{
    const struct heap_label *label = heap_label(heap, step->to.label);
    if (step->position == 0 || step->folded > 0 || !label->name || *label->name == '[' ||
        *label->name == '<')
        return;
    uint32_t owner = heap_path_step(path, step->position - 1)->type;
    const struct heap_type *type = &heap->types[owner];
    bool is_global = names_match(heap->runtime->plumbing.entrances, type->name);
    bool is_frameworks = names_match(heap->runtime->names.frameworks, type->name);
    bool is_static = label->link == LINK_STATIC && heap_type_is_class(type);
    if ((type->library && !is_global && !is_frameworks) || type->kind == KIND_CLOSURE ||
        (label->link != LINK_FIELD && !is_static))
        return;
    g_autofree char *name = heap_field_name(heap, owner, step->to.label);
    g_free(step->via);
    step->via = g_strconcat(is_static ? "static " : "", name, NULL);
}

/* The position on the trail of the first name to show. */
static unsigned find_first_name(struct walker *walker, const struct item_trail *trail,
                                unsigned first)
{
    const struct heap *heap = walker_heap(walker);
    for (unsigned at = first, left = MOST_OUTER_NAMES; at > 0 && left > 0;) {
        if (heap->types[trail_step(trail, at - 1)->type].kind == KIND_SCOPE ||
            heap_label(heap, trail_step(trail, at)->label)->link == LINK_STATIC)
            break;
        g_autofree char *name = trail_own_name(walker, trail, --at);
        g_autofree char *frameworks = trail_framework_name(walker, trail, at);
        if (frameworks)
            break;
        first = name ? at : first;
        left -= name != NULL;
    }
    return first;
}

/* The same among a framework's names, as far as they follow one another. */
static unsigned find_first_framework_name(struct walker *walker, const struct item_trail *trail,
                                          unsigned first)
{
    for (unsigned left = MOST_OUTER_NAMES; first > 0 && left > 0; first--, left--) {
        g_autofree char *name = trail_framework_name(walker, trail, first - 1);
        if (!name)
            break;
    }
    return first;
}

static unsigned position_of(const struct heap_path *path, uint32_t route)
{
    unsigned position = 0;
    while (position < path->steps->len && heap_path_step(path, position)->route != route)
        position++;
    return position;
}

/* The shown step that takes in this position of the path. */
static unsigned shown_at(const struct shown_path *shown, unsigned position)
{
    unsigned at = 0;
    while (at < shown->steps->len && shown_step_at(shown, at)->position < position)
        at++;
    return at;
}

/* Leaves out the steps before a position, and says in other words how that one is reached. */
static void start_with(struct shown_path *shown, unsigned position, const char *way)
{
    unsigned first = shown_at(shown, position);
    if (first == shown->steps->len)
        return;
    struct shown_step *step = shown_step_at(shown, first);
    g_free(step->via);
    step->via = g_strdup(way);
    step->folded = 0;
    g_array_remove_range(shown->steps, 0, first);
}

/* Leaves out the steps before the name at a position. A variable keeps the place of the function
 * that was shown above it, and a local keeps its thread. */
static void start_at(struct heap *heap, const struct heap_path *path, struct shown_path *shown,
                     unsigned position, const char *name)
{
    unsigned first = shown_at(shown, position);
    if (first == 0 || first == shown->steps->len)
        return;

    struct shown_step *step = shown_step_at(shown, first), *above = step - 1;
    if (step->position == position && heap_label(heap, step->to.label)->link == LINK_STACK) {
        first--;
    } else if (heap_type_is_context(&heap->types[heap_path_step(path, position - 1)->type])) {
        g_free(step->via);
        step->via = above->location.line || !name ? g_strconcat("variable ", step->name, NULL)
                                                  : g_strdup(name);
        step->location = step->location.line ? step->location : above->location;
    } else if (step->position == position) {
        qualify(heap, path, step);
    } else {
        g_free(step->via);
        step->via = heap_step_name(heap, path, position);
    }
    g_array_remove_range(shown->steps, 0, first);
}

/* The way to a call that waits leads through what it waits for, which explains nothing. */
static bool is_awaiting_local(const char *holder)
{
    return holder && g_str_has_prefix(holder, AWAITING_OPENING) &&
           !g_str_has_prefix(holder, LOCAL_OPENING);
}

char *holding_held_by_lines(struct walker *walker, const struct heap_holding *holding,
                            const struct item_trail *trail)
{
    struct heap *heap = walker_heap(walker);
    unsigned position = holding->reading.holder_position;
    g_autoptr(ShownPath) shown = heap_fold_path(heap, holding->path);

    if (heap_has_raw_paths(heap) || trail->path->steps->len == 0)
        return shown_held_by_lines(heap, shown);

    const struct heap_path *path = holding->path;
    const struct shown_step *lead = shown_step_at(shown, 0);
    unsigned entry = position_of(path, trail_step(trail, trail->entry)->route);
    if (position != HEAP_NONE &&
        (holding->reading.is_off_trail || is_awaiting_local(holding->reading.holder))) {
        g_autofree char *way = g_strconcat(holding->reading.holder,
                                           holding->reading.is_wrapped ? ", indirectly" : "", NULL);
        start_with(shown, position_of(path, trail_step(trail, position)->route), way);
    } else if (position != HEAP_NONE && holding->reading.frameworks_part &&
               !holding->reading.holder_is_programs) {
        unsigned first = find_first_framework_name(walker, trail, position);
        g_autofree char *name = trail_framework_name(walker, trail, first);
        start_at(heap, path, shown, position_of(path, trail_step(trail, first)->route), name);
    } else if (position != HEAP_NONE) {
        unsigned first = find_first_name(walker, trail, position);
        g_autofree char *name = trail_own_name(walker, trail, first);
        start_at(heap, path, shown, position_of(path, trail_step(trail, first)->route), name);
    } else if (lead->position + 1 == entry &&
               names_match(heap->runtime->plumbing.own_objects, heap_title(heap, lead->to.node))) {
        start_with(shown, entry, "the runtime");
    }
    return shown_held_by_lines(heap, shown);
}

char *holding_weight_lines(struct heap *heap, const struct heap_path *weight)
{
    g_autoptr(ShownPath) shown = heap_fold_below(heap, weight, 0);
    if (shown->steps->len > 0 && !heap_has_raw_paths(heap))
        qualify(heap, weight, shown_step_at(shown, 0));
    return shown_weight_lines(heap, shown);
}
