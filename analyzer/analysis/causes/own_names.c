#include "analyzer/analysis/causes/own_names.h"

#include "analyzer/analysis/heap/holder_names.h"
#include "analyzer/analysis/heap/path_words.h"

#define MOST_REFERRERS 4096 /* that are looked at for one object */
#define MOST_WRAPPERS 2     /* of the library's, between an object and the program's name for it */
#define MOST_WRAPPERS_TRIED 32
#define MOST_STEPS_TO_TRY 8 /* above the entry, whose other referrers are looked at */
/* A name of the program's that lies further above a framework's field only holds the framework, as
 * does a local such as the host in a program's main function. */
#define MOST_FRAMEWORK_STEPS 8

static struct named_reference reference_at(const struct item_trail *trail, unsigned position)
{
    return (struct named_reference){ position ? trail_step(trail, position - 1)->node : HEAP_ROOT,
                                     trail_step(trail, position)->label,
                                     trail_step(trail, position)->node };
}

char *trail_own_name(struct walker *walker, const struct item_trail *trail, unsigned position)
{
    return reference_own_name(walker, trail, reference_at(trail, position));
}

char *trail_framework_name(struct walker *walker, const struct item_trail *trail, unsigned position)
{
    return reference_framework_name(walker, trail, reference_at(trail, position));
}

/* Whether the object is of a kind that multiplies here, as the head of a list of items is. */
static bool is_like_an_item(struct heap *heap, const struct item_trail *trail, uint32_t node)
{
    const struct heap_type *type = type_at(heap, node);
    for (unsigned i = trail->entry; type->kind != KIND_SCOPE && i <= trail->item; i++) {
        if (heap->families[trail_step(trail, i)->type] == heap->families[heap_type_of(heap, node)])
            return !type->library;
    }
    return false;
}

/* Whether the reference at `position` only links the head of a list of items to the rest. A
 * parent's collection of its children is more than that, even if each child has one too. */
static bool is_first_link(struct heap *heap, const struct item_trail *trail, unsigned position)
{
    const struct heap_step *entry = trail_step(trail, trail->entry);
    struct heap_range beside = heap_edges_from(heap, entry[-1].node);
    bool is_one_of_many = type_at(heap, entry[-1].node)->kind == KIND_ARRAY &&
                          beside.end - beside.first >= HEAP_MANY_OBJECTS;
    return is_like_an_item(heap, trail, trail_step(trail, position - 1)->node) &&
           (position == trail->entry ||
            (heap_route_in_cycle(heap, entry->route) && !is_one_of_many));
}

/* Items often refer back to what holds them, and that name explains nothing. */
static bool hangs_from_entry(struct heap *heap, const struct item_trail *trail, uint32_t node)
{
    uint32_t entry = trail_step(trail, trail->entry)->route, route = heap_route_of(heap, node);
    while (route > entry && route != HEAP_NONE)
        route = heap_route_parent(heap, route);
    return route == entry || is_like_an_item(heap, trail, node);
}

static bool is_runtimes_own(struct heap *heap, uint32_t node)
{
    return names_match(heap->runtime->plumbing.own_objects, heap_title(heap, node));
}

/* Looks at all that refers to the object, and then at what refers to its wrappers. With `is_above`,
 * the object holds the trail's items. */
static char *search_referrers(struct walker *walker, const struct item_trail *trail, uint32_t node,
                              reference_namer *namer, unsigned wrappers, bool is_above)
{
    struct heap *heap = walker_heap(walker);
    struct heap_range in = heap_edges_to(heap, node);
    uint32_t tried[MOST_WRAPPERS_TRIED], count = 0;
    g_autofree char *local = NULL;

    for (uint32_t i = in.first; i < in.end && i - in.first < MOST_REFERRERS; i++) {
        uint32_t edge = heap_incoming_edge(heap, i);
        struct named_reference reference = { heap_edge_source(heap, edge),
                                             heap_edge_label(heap, edge), node };
        enum heap_link link = heap_label(heap, reference.label)->link;
        if (reference.source >= heap->reachable_end || heap_link_hold(link) != HOLD_STRONG ||
            (is_above && reference.source != HEAP_ROOT &&
             hangs_from_entry(heap, trail, reference.source)))
            continue;
        char *name = namer(walker, trail, reference);
        /* A field or variable outlasts a frame that happens to be using the object. */
        if (name && link != LINK_STACK)
            return name;
        if (name) {
            g_free(local);
            local = name;
        } else if (link == LINK_FIELD && count < MOST_WRAPPERS_TRIED &&
                   type_at(heap, reference.source)->kind == KIND_OBJECT &&
                   !is_runtimes_own(heap, reference.source)) {
            tried[count++] = reference.source;
        }
    }
    char *name = NULL;
    for (uint32_t i = 0; wrappers > 0 && !name && i < count; i++)
        name = search_referrers(walker, trail, tried[i], namer, wrappers - 1, is_above);
    return name ? name : g_steal_pointer(&local);
}

static bool is_local(const char *name)
{
    return g_str_has_prefix(name, LOCAL_OPENING);
}

char *object_holder_name(struct walker *walker, const struct item_trail *trail, uint32_t node)
{
    struct heap *heap = walker_heap(walker);
    char *name = search_referrers(walker, trail, node, reference_own_name, MOST_WRAPPERS, false);
    char *part = !name || is_local(name)
                     ? search_referrers(walker, trail, node, reference_framework_name, 0, false)
                     : NULL;
    if (part) {
        g_free(name);
        return part;
    }
    struct walk_spot owner;
    if (name || !walker_walk(walker, NULL, WALK(FROM(.links = PATTERNS("static"))),
                             (struct walk_spot){ node, HEAP_NONE }, &owner))
        return name;
    return owner.node == HEAP_ROOT
               ? heap_label_text(heap, owner.label)
               : heap_field_name(heap, heap_type_of(heap, owner.node), owner.label);
}

/* A plain object has no class to name its fields by, so they are added to the name of what leads to
 * it, as in "the variable state.sessions". Takes over `name`, which is of the step at `position`.
 */
static char *add_plain_fields(struct heap *heap, const struct item_trail *trail, unsigned position,
                              char *name)
{
    g_autofree char *base = name;
    g_autoptr(GString) fields = g_string_new(NULL);
    size_t length = 0;
    for (unsigned i = position + 1; i < trail->entry; i++) {
        struct named_reference reference = reference_at(trail, i);
        enum heap_kind kind = type_at(heap, reference.source)->kind;
        if ((kind != KIND_UNTYPED && kind != KIND_OBJECT) ||
            !reference_is_declared(heap, reference))
            break;
        g_string_append_printf(fields, ".%s", heap_label(heap, reference.label)->name);
        length = kind == KIND_UNTYPED ? fields->len : length;
    }
    const char *place = strstr(base, SCOPE_OPENING);
    int end = (int)(place ? (size_t)(place - base) : strlen(base));
    return g_strdup_printf("%.*s%.*s%s", end, base, (int)length, fields->str, base + end);
}

/* Whether the reference starts in a place that keeps its object by itself, so that no name further
 * up is to blame: a variable, a thread, a function or the runtime's books. */
static bool is_barrier(struct heap *heap, struct named_reference reference)
{
    enum heap_kind kind = type_at(heap, reference.source)->kind;
    return reference.source == HEAP_ROOT || kind == KIND_SCOPE || kind == KIND_GROUP ||
           heap_label(heap, reference.label)->link == LINK_STATIC ||
           is_runtimes_own(heap, reference.source);
}

/* What is left if the runtime alone keeps the items, from the reference at `barrier` on. */
static char *name_by_contents(struct walker *walker, const struct item_trail *trail,
                              unsigned barrier)
{
    struct heap *heap = walker_heap(walker);
    struct named_reference top = reference_at(trail, barrier);
    const struct heap_type *owner = type_at(heap, top.source);
    bool is_module = names_match(heap->runtime->names.modules, owner->name);
    bool is_nameless =
        !is_module && (heap_type_is_context(owner) || owner->kind == KIND_GROUP ||
                       is_runtimes_own(heap, top.source) ||
                       (barrier > 0 && heap_label(heap, top.label)->link == LINK_STACK));
    g_autofree char *place = is_nameless ? NULL : heap_step_name(heap, trail->path, barrier);
    if (place && (is_module || barrier == 0))
        return add_plain_fields(heap, trail, barrier, g_steal_pointer(&place));

    for (unsigned i = trail->entry; i < trail->path->steps->len; i++) {
        uint32_t node = trail_step(trail, i)->node;
        if (!walker_is_programs(walker, node))
            continue;
        g_autofree char *own = object_function_name(heap, node);
        if (place)
            return g_strdup_printf("%s, which keeps each %s", place, own);
        return i == trail->entry
                   ? g_steal_pointer(&own)
                   : g_strdup_printf("%s, in each %s", own,
                                     heap_title(heap, trail_step(trail, trail->entry)->node));
    }
    if (!place && heap_label(heap, top.label)->link == LINK_STATIC)
        return heap_label_text(heap, top.label);
    return g_steal_pointer(&place);
}

/* Looks for a name that refers to one of the objects from the entry up to `top`. */
static struct holder_name search_other_paths(struct walker *walker, const struct item_trail *trail,
                                             unsigned top, unsigned wrappers)
{
    for (unsigned i = trail->entry; i-- > top && trail->entry - i <= MOST_STEPS_TO_TRY;) {
        char *name = search_referrers(walker, trail, trail_step(trail, i)->node, reference_own_name,
                                      wrappers, true);
        if (name)
            return (struct holder_name){ .text =
                                             add_plain_fields(walker_heap(walker), trail, i, name),
                                         .position = i,
                                         .is_off_trail = true,
                                         .is_programs = true };
    }
    return (struct holder_name){ .position = HEAP_NONE };
}

/* A built-in function, such as the one that resolves a promise, keeps its context for whoever keeps
 * the function. */
static struct holder_name look_above_built_in(struct walker *walker, const struct item_trail *trail,
                                              unsigned barrier)
{
    struct heap *heap = walker_heap(walker);
    struct holder_name name = { .position = HEAP_NONE };
    if (barrier < 3 || !heap_type_is_context(type_at(heap, trail_step(trail, barrier - 1)->node)))
        return name;
    uint32_t function = trail_step(trail, barrier - 2)->node;
    if (type_at(heap, function)->kind == KIND_CLOSURE && !heap_location_of(heap, function).line)
        name.text = trail_own_name(walker, trail, barrier - 2);
    name.is_programs = name.text;
    name.position = name.text ? barrier - 2 : HEAP_NONE;
    return name;
}

static struct holder_name find_programs_name(struct walker *walker, const struct item_trail *trail)
{
    struct heap *heap = walker_heap(walker);
    g_autofree char *local = NULL;
    unsigned at = trail->entry;

    for (;; at--) {
        struct named_reference reference = reference_at(trail, at);
        enum heap_link link = heap_label(heap, reference.label)->link;
        if (link == LINK_DEPENDENT && at > 0)
            return (struct holder_name){ .text = heap_step_name(heap, trail->path, at),
                                         .position = HEAP_NONE };
        char *name = at > 0 && is_first_link(heap, trail, at)
                         ? NULL
                         : reference_own_name(walker, trail, reference);
        if (name && link != LINK_STACK)
            return (struct holder_name){ .text = add_plain_fields(heap, trail, at, name),
                                         .position = at,
                                         .is_programs = true };
        local = name;
        if (is_barrier(heap, reference))
            break;
    }

    /* The best path is only the shortest, and the program's name may be on another. What wraps the
     * library's static is no nearer to the program than that is. */
    bool is_static = heap_label(heap, trail_step(trail, at)->label)->link == LINK_STATIC;
    struct holder_name other = search_other_paths(walker, trail, at, 0);
    for (unsigned wrappers = 1; !other.text && !is_static && wrappers <= MOST_WRAPPERS;
         wrappers++) {
        other = search_other_paths(walker, trail, at, wrappers);
        other.is_wrapped = other.text;
    }
    if (!other.text)
        other = look_above_built_in(walker, trail, at);
    if (other.text && !(local && is_local(other.text)))
        return other;
    g_free(other.text);
    if (local)
        return (struct holder_name){ .text = g_steal_pointer(&local),
                                     .position = at,
                                     .is_programs = true };
    return (struct holder_name){ .text = name_by_contents(walker, trail, at),
                                 .position = at == 0 ? 0 : HEAP_NONE };
}

/* The nearest of a framework's names, if it comes before any of the program's on the trail. */
static struct holder_name find_frameworks_name(struct walker *walker,
                                               const struct item_trail *trail,
                                               const struct holder_name *own)
{
    struct heap *heap = walker_heap(walker);
    for (unsigned at = trail->entry; !own->is_programs || at > own->position; at--) {
        char *name = at > 0 && is_first_link(heap, trail, at)
                         ? NULL
                         : trail_framework_name(walker, trail, at);
        if (name)
            return (struct holder_name){ .text = add_plain_fields(heap, trail, at, name),
                                         .position = at };
        struct named_reference reference = reference_at(trail, at);
        if (is_barrier(heap, reference) ||
            heap_label(heap, reference.label)->link == LINK_DEPENDENT)
            break;
    }
    return (struct holder_name){ .position = HEAP_NONE };
}

struct holder_name trail_holder_name(struct walker *walker, const struct item_trail *trail,
                                     char **frameworks_part)
{
    struct holder_name name = find_programs_name(walker, trail);
    struct holder_name inner = find_frameworks_name(walker, trail, &name);
    bool is_near = name.is_programs && !is_local(name.text) &&
                   name.position + MOST_FRAMEWORK_STEPS >= inner.position;
    if (inner.text && !is_near) {
        g_free(name.text);
        name = inner;
        name.text = g_strdup(inner.text);
    }
    *frameworks_part = inner.text;
    return name;
}

char *trail_weight_name(struct walker *walker, const struct item_trail *trail)
{
    struct heap *heap = walker_heap(walker);
    unsigned end = trail->path->steps->len;
    g_autofree char *first = NULL, *last = NULL;

    for (unsigned i = trail->item + 1; i < end; i++) {
        struct named_reference reference = reference_at(trail, i);
        char *name = trail_own_name(walker, trail, i);
        if (!name && type_at(heap, reference.source)->kind == KIND_UNTYPED &&
            reference_is_declared(heap, reference))
            name = g_strconcat("the field ", heap_label(heap, reference.label)->name, NULL);
        if (name && first)
            g_free(last);
        if (name)
            *(first ? &last : &first) = name;
    }
    return first ? g_strjoin(" -> ", first, last, NULL) : NULL;
}

char *trail_end_name(struct heap *heap, const struct item_trail *trail)
{
    unsigned end = trail->path->steps->len;
    if (end == trail->item + 1)
        return NULL;
    g_autofree char *way = heap_label_text(heap, trail_step(trail, end - 1)->label);
    return g_strdup_printf("%s%s%s", way ? way : "", way ? ": " : "",
                           heap_title(heap, trail_step(trail, end - 1)->node));
}
