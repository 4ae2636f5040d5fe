#include "analyzer/analysis/heap/folding.h"

#include "analyzer/analysis/heap/path_words.h"
#include "analyzer/analysis/heap/places.h"
#include "analyzer/store/heap/raw_paths.h"

#define LONGEST_CLIMB 256 /* through a list, to the object of the step above it */

struct folder {
    struct heap *heap;
    const struct heap_step *steps;
    unsigned length;
    const struct plumbing_rule *
        *rules; /* for each step: the rule that makes it plumbing, or NULL */
    /* For each step, an object on the way to the last step's. A step's own example may be a thread
     * or a function that has nothing to do with what lies below. */
    uint32_t *witnesses;
};

static bool allows(const char *const *patterns, const char *name)
{
    return !patterns || names_match(patterns, name);
}

static const char *title_of(const struct heap *heap, const struct heap_step *step)
{
    return heap_type_title(&heap->types[step->type]);
}

/* Only an ordinary field is ever folded away: any other link says how firmly the rest is held. */
static const struct plumbing_rule *find_rule(const struct heap *heap, const struct heap_step *step,
                                             const struct heap_step *within)
{
    const struct heap_label *label = heap_label(heap, step->label);
    const struct plumbing_rule *rule = heap->runtime->plumbing.rules;
    for (; label->link == LINK_FIELD && rule && rule->types; rule++) {
        if (allows(rule->fields, label->name) && allows(rule->owners, title_of(heap, step - 1)) &&
            allows(rule->within, title_of(heap, within)) &&
            names_match(rule->types, title_of(heap, step)))
            return rule;
    }
    return NULL;
}

static const struct plumbing_rule **find_rules(const struct heap *heap,
                                               const struct heap_path *path)
{
    const struct plumbing_rule **rules = g_new0(const struct plumbing_rule *, path->steps->len);
    for (unsigned i = 1, within = 0; !heap_has_raw_paths(heap) && i < path->steps->len; i++) {
        rules[i] = find_rule(heap, heap_path_step(path, i), heap_path_step(path, within));
        within = rules[i] ? within : i;
    }
    return rules;
}

unsigned heap_length_without_plumbing(const struct heap *heap, const struct heap_path *path)
{
    g_autofree const struct plumbing_rule **rules = find_rules(heap, path);
    unsigned length = path->steps->len;
    while (length > 0 && rules[length - 1])
        length--;
    return length;
}

static bool is_local(const struct heap *heap, const struct heap_step *step)
{
    return heap_label(heap, step->label)->link == LINK_STACK;
}

/* Climbs from the witness of the step below `position`. */
static void find_witness(struct folder *folder, unsigned position)
{
    const struct heap_step *step = &folder->steps[position], *next = step + 1;
    uint32_t below = next->repeat_label == HEAP_NONE ? folder->witnesses[position + 1] : next->node;
    for (unsigned left = LONGEST_CLIMB; left > 0; left--) {
        uint32_t node = heap_parent(folder->heap, below);
        if (node == HEAP_ROOT)
            return;
        if (heap_route_of(folder->heap, node) == step->route) {
            folder->witnesses[position] = node;
            if (is_local(folder->heap, next))
                folder->witnesses[position + 1] = below;
            return;
        }
        below = node;
    }
}

static bool may_be_thread(const struct heap_type *type)
{
    return type->kind == KIND_SCOPE && !heap_type_is_class(type) && !heap_type_is_context(type);
}

static void find_witnesses(struct folder *folder)
{
    unsigned highest = folder->length;
    folder->witnesses = g_new(uint32_t, folder->length);
    for (unsigned i = folder->length; i-- > 0;) {
        const struct heap_type *type = &folder->heap->types[folder->steps[i].type];
        folder->witnesses[i] = folder->steps[i].node;
        if (folder->steps[i].count > 1 && (type->kind == KIND_CLOSURE || may_be_thread(type)))
            highest = i;
    }
    for (unsigned i = folder->length; i-- > highest + 1;) {
        if (folder->steps[i - 1].count > 1)
            find_witness(folder, i - 1);
    }
}

/* Whose a step is, as far as the lead is concerned. */
enum ownership { ENTRANCE, THE_RUNTIMES, ANYONES, THE_PROGRAMS };

static enum ownership find_ownership(const struct folder *folder, unsigned position, bool has_begun)
{
    struct heap *heap = folder->heap;
    const struct runtime_plumbing *plumbing = &heap->runtime->plumbing;
    const struct heap_type *type = &heap->types[folder->steps[position].type];
    const char *title = heap_type_title(type);
    if (names_match(plumbing->entrances, title))
        return ENTRANCE;
    if (names_match(plumbing->own_objects, title))
        return THE_RUNTIMES;
    if (!type->library || names_match(plumbing->telling, title))
        return names_match(plumbing->passable, title) ? ANYONES : THE_PROGRAMS;
    if (type->kind != KIND_CLOSURE)
        return heap_type_is_class(type) ? THE_RUNTIMES : ANYONES;

    /* A function without a source is built in or bound, and belongs to whoever holds it. */
    struct heap_location location = heap_location_of(heap, folder->witnesses[position]);
    if (!location.line)
        return has_begun ? THE_RUNTIMES : ANYONES;
    return names_match(plumbing->own_scripts, location.file) ? THE_RUNTIMES : THE_PROGRAMS;
}

/* How the runtime holds one of the program's classes is of no interest, nor is the wrapper that it
 * puts around one of the program's functions. */
static bool ends_lead_itself(const struct folder *folder, unsigned position, unsigned end)
{
    const struct heap_type *types = folder->heap->types;
    const struct heap_type *type = &types[folder->steps[position].type];
    return heap_type_is_class(type) ||
           (end > 0 && end + 1 == position && type->kind == KIND_CLOSURE &&
            types[folder->steps[end].type].kind == KIND_CLOSURE);
}

/* The position of the step that ends the lead, or 0 if there is none. That is mostly the last step
 * which is surely the runtime's, since the fields after it may bear names that the program gave. */
static unsigned find_end_of_lead(const struct folder *folder)
{
    const struct heap *heap = folder->heap;
    unsigned limit = folder->length, end = 0;
    bool has_begun = false, met_anyones = false;
    /* The place where objects multiply is never hidden. */
    while (limit > 0 && folder->steps[limit - 1].count >= HEAP_MANY_OBJECTS)
        limit--;

    for (unsigned i = 0; i < limit; i++) {
        const struct heap_step *step = &folder->steps[i];
        enum heap_link link = heap_label(heap, step->label)->link;
        if (i > 0 &&
            (heap_link_hold(link) != HOLD_STRONG || link == LINK_DEPENDENT || link == LINK_STACK))
            break;
        enum ownership ownership = find_ownership(folder, i, has_begun);
        if (ownership == THE_PROGRAMS)
            return ends_lead_itself(folder, i, end) ? i : end;
        /* What hangs from an entrance under a name of the program's is not the runtime's. */
        met_anyones |= ownership == ANYONES && !has_begun && !folder->rules[i];
        if (ownership != ANYONES && !met_anyones && i + 1 < folder->length) {
            has_begun |= ownership == THE_RUNTIMES;
            end = i;
        }
    }
    return end;
}

/* A thread's route has all the threads, but one object below it is reached through only one. */
static void name_thread(const struct folder *folder, struct shown_step *shown)
{
    struct heap *heap = folder->heap;
    unsigned at = shown->position;
    bool is_last = at + 1 == folder->length;
    struct heap_thread thread;
    if (!may_be_thread(&heap->types[shown->to.type]) ||
        !heap_thread_of(heap, folder->witnesses[at], &thread))
        return;
    shown->thread = thread.name && *thread.name ? thread.name : NULL;
    if (shown->to.count > 1 && !is_last && folder->steps[at + 1].count == 1 &&
        heap_parent(heap, folder->steps[at + 1].node) == thread.node) {
        shown->to.node = thread.node;
        shown->to.count = 1;
        shown->to.retained_bytes = heap_retained_bytes(heap, thread.node);
        shown->to.leads_only = false;
    }
}

static bool name_local(const struct folder *folder, struct shown_step *shown)
{
    unsigned at = shown->position;
    struct heap_local local;
    if (at == 0 || !is_local(folder->heap, &shown->to) ||
        !heap_find_local(folder->heap, folder->witnesses[at - 1], shown->to.label,
                         folder->witnesses[at], &local))
        return false;

    struct heap_frame frame = heap_has_raw_paths(folder->heap) ? local.frame : local.own_frame;
    shown->location = (struct heap_location){ .file = frame.file, .line = frame.line };
    if (g_str_equal(frame.function, local.frame.function))
        return true;
    shown->callee = local.frame.function;
    g_free(shown->name);
    g_free(shown->via);
    shown->name = g_strdup_printf("local in %s()", frame.function);
    shown->via = g_strdup(shown->name);
    return true;
}

static void locate_function(const struct folder *folder, struct shown_step *shown)
{
    uint32_t witness = folder->witnesses[shown->position];
    shown->location = heap_function_location(folder->heap, witness);
    shown->has_other_locations =
        shown->location.line && shown->to.count > 1 &&
        heap_route_has_other_functions(folder->heap, shown->to.route, witness);
}

/* The words for the way through plumbing, from the step at `first` to the one at `last`. */
static char *word_way(const struct folder *folder, unsigned first, unsigned last)
{
    uint32_t number = folder->steps[last].label;
    const struct heap_label *label = heap_label(folder->heap, number);
    for (unsigned i = first; label->link == LINK_FIELD && !folder->rules[last] && i < last; i++) {
        const struct plumbing_rule *rule = folder->rules[i];
        if (rule->via)
            return g_strdup(rule->via);
        if (rule->prefix)
            return g_strjoin(" ", rule->prefix,
                             label->name && number != LABEL_ELEMENT ? label->name : "variable",
                             NULL);
    }
    if (last > 0 && number == LABEL_UNNAMED &&
        folder->heap->types[folder->steps[last - 1].type].kind == KIND_ARRAY)
        number = LABEL_ELEMENT;
    return heap_label_text(folder->heap, number);
}

static struct shown_step show_step(const struct folder *folder, unsigned first, unsigned last)
{
    struct shown_step shown = { .to = folder->steps[last],
                                .position = last,
                                .folded = last - first };
    if (first == 0)
        shown.to.label = folder->steps[0].label;
    shown.name = g_strdup(heap_label(folder->heap, shown.to.label)->name);
    shown.via = word_way(folder, first, first == 0 ? 0 : last);
    if (!name_local(folder, &shown))
        locate_function(folder, &shown);
    name_thread(folder, &shown);
    return shown;
}

static void clear_step(void *pointer)
{
    struct shown_step *step = pointer;
    g_free(step->name);
    g_free(step->via);
}

static struct shown_path *fold_from(struct heap *heap, const struct heap_path *path, unsigned first)
{
    struct shown_path *shown = g_new(struct shown_path, 1);
    *shown = (struct shown_path){ g_array_new(false, false, sizeof(struct shown_step)), path->hold,
                                  path->share, path->example_only };
    g_array_set_clear_func(shown->steps, clear_step);

    struct folder folder = { .heap = heap,
                             .steps = (const struct heap_step *)path->steps->data,
                             .length = path->steps->len,
                             .rules = find_rules(heap, path) };
    find_witnesses(&folder);
    unsigned last = first == 0 && !heap_has_raw_paths(heap) ? find_end_of_lead(&folder) : first;
    for (; last < folder.length; last++) {
        if (folder.rules[last] && last + 1 < folder.length)
            continue;
        struct shown_step step = show_step(&folder, first, last);
        g_array_append_val(shown->steps, step);
        first = last + 1;
    }
    g_free(folder.rules);
    g_free(folder.witnesses);
    return shown;
}

struct shown_path *heap_fold_path(struct heap *heap, const struct heap_path *path)
{
    return fold_from(heap, path, 0);
}

struct shown_path *heap_fold_below(struct heap *heap, const struct heap_path *path,
                                   unsigned position)
{
    return fold_from(heap, path, position + 1);
}

void shown_path_free(struct shown_path *path)
{
    if (path)
        g_array_unref(path->steps);
    g_free(path);
}
