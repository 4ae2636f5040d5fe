#include "analyzer/analysis/causes/own_names.h"

#include "analyzer/analysis/heap/holder_names.h"
#include "analyzer/analysis/heap/path_words.h"
#include "analyzer/analysis/heap/places.h"
#include "analyzer/base/pattern.h"

#define MOST_REFERRERS 4096 /* that are looked at for one object */
#define MOST_WRAPPERS 2     /* of the library's, between an object and the program's name for it */
#define MOST_WRAPPERS_TRIED 32
#define MOST_STEPS_TO_TRY 8 /* above the entry, whose other referrers are looked at */

#define LOCAL_OPENING "the local in "
#define SCOPE_OPENING ", in scope at "

struct named_reference {
    uint32_t source, label, target;
};

static const struct heap_type *type_at(struct heap *heap, uint32_t node)
{
    return &heap->types[heap_type_of(heap, node)];
}

/* Whether the reference has a name that source code could have. A dump names the runtime's own
 * slots too, and keeps the place of each such name. */
static bool is_declared(struct heap *heap, struct named_reference reference)
{
    const char *name = heap_label(heap, reference.label)->name;
    if (!name || *name == '[' || reference.label == LABEL_ANY ||
        heap_type_is_context(type_at(heap, reference.target)) ||
        names_match(heap->runtime->names.backing_stores, name) ||
        names_match(heap->runtime->names.prototype_fields, name))
        return false;
    struct heap_range edges = heap_edges_from(heap, reference.source);
    for (uint32_t edge = edges.first; edge < edges.end && edge - edges.first < MOST_REFERRERS;
         edge++) {
        if (heap_edge_label(heap, edge) == reference.label)
            return heap_edge_key_offset(heap, edge) == 0;
    }
    return true;
}

/* A context has no place of its own, so one of the functions that share it stands for it. */
static char *name_variable(struct walker *walker, const struct item_trail *trail,
                           struct named_reference reference)
{
    struct heap *heap = walker_heap(walker);
    const char *name = heap_label(heap, reference.label)->name;
    const struct walk_move *const ways[] = {
        WALK(ABOVE(.is_function = true, .depth = 1)),
        WALK(SEARCH_BACK(.is_function = true, .is_programs = true,
                         .through = heap->runtime->names.contexts, .depth = 4)),
        WALK(
            SEARCH_BACK(.is_function = true, .through = heap->runtime->names.contexts, .depth = 4)),
    };
    struct walk_spot context = { reference.source, HEAP_NONE }, function;
    if (!is_declared(heap, reference) || g_str_equal(name, "this"))
        return NULL;

    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        if (!walker_walk(walker, trail, ways[i], context, &function))
            continue;
        g_autofree char *place = heap_function_place(heap, function.node);
        if (place)
            return walker_is_programs(walker, function.node)
                       ? g_strdup_printf("the variable %s" SCOPE_OPENING "%s", name, place)
                       : NULL;
    }
    return g_strdup_printf("the variable %s", name);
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
    g_autofree char *method = heap->runtime->tasks.method_of(type_at(heap, reference.source)->name);
    if (!method || names_match(heap->runtime->names.library, method))
        return NULL;
    return g_strdup_printf("the local %.*s in %s()", (int)strcspn(start + 1, ">"), start + 1,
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
    if (!walker_is_programs(walker, reference.source))
        return name_awaiting_local(heap, reference);
    if (walker_is_library_field(walker, reference.source, heap_label(heap, reference.label)->name))
        return NULL;
    if (owner->kind == KIND_CLOSURE && heap_location_of(heap, reference.source).line)
        return owner->title && is_declared(heap, reference)
                   ? g_strdup_printf("%s.%s",
                                     strrchr(owner->title, ' ') ? strrchr(owner->title, ' ') + 1
                                                                : owner->title,
                                     heap_label(heap, reference.label)->name)
                   : NULL;
    return heap_field_name(heap, heap_type_of(heap, reference.source), reference.label);
}

static char *name_reference(struct walker *walker, const struct item_trail *trail,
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
        return is_declared(heap, reference) && !names_match(runtime->plumbing.own_objects,
                                                            heap_title(heap, reference.target))
                   ? heap_field_name(heap, heap_type_of(heap, reference.source), reference.label)
                   : NULL;
    return name_field(walker, reference);
}

static struct named_reference reference_at(const struct item_trail *trail, unsigned position)
{
    return (struct named_reference){ position ? trail_step(trail, position - 1)->node : HEAP_ROOT,
                                     trail_step(trail, position)->label,
                                     trail_step(trail, position)->node };
}

char *trail_own_name(struct walker *walker, const struct item_trail *trail, unsigned position)
{
    return name_reference(walker, trail, reference_at(trail, position));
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
 * parent's collection of its children is more than that. */
static bool is_first_link(struct heap *heap, const struct item_trail *trail, unsigned position)
{
    const struct heap_step *entry = trail_step(trail, trail->entry);
    return is_like_an_item(heap, trail, trail_step(trail, position - 1)->node) &&
           (position == trail->entry || heap_route_in_cycle(heap, entry->route));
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
                              unsigned wrappers, bool is_above)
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
        char *name = name_reference(walker, trail, reference);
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
        name = search_referrers(walker, trail, tried[i], wrappers - 1, is_above);
    return name ? name : g_steal_pointer(&local);
}

char *object_holder_name(struct walker *walker, const struct item_trail *trail, uint32_t node)
{
    struct heap *heap = walker_heap(walker);
    char *name = search_referrers(walker, trail, node, MOST_WRAPPERS, false);
    struct walk_spot owner;
    if (name || !walker_walk(walker, NULL, WALK(FROM(.links = PATTERNS("static"))),
                             (struct walk_spot){ node, HEAP_NONE }, &owner))
        return name;
    return owner.node == HEAP_ROOT
               ? heap_label_text(heap, owner.label)
               : heap_field_name(heap, heap_type_of(heap, owner.node), owner.label);
}

void shorten_own_name(char *name)
{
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
        if ((kind != KIND_UNTYPED && kind != KIND_OBJECT) || !is_declared(heap, reference))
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
        char *name = search_referrers(walker, trail, trail_step(trail, i)->node, wrappers, true);
        if (name)
            return (struct holder_name){ add_plain_fields(walker_heap(walker), trail, i, name), i,
                                         true, true };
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

struct holder_name trail_holder_name(struct walker *walker, const struct item_trail *trail)
{
    struct heap *heap = walker_heap(walker);
    g_autofree char *local = NULL;
    unsigned at = trail->entry;

    for (;; at--) {
        struct named_reference reference = reference_at(trail, at);
        enum heap_link link = heap_label(heap, reference.label)->link;
        if (link == LINK_DEPENDENT && at > 0)
            return (struct holder_name){ heap_step_name(heap, trail->path, at), HEAP_NONE, false,
                                         false };
        char *name = at > 0 && is_first_link(heap, trail, at)
                         ? NULL
                         : name_reference(walker, trail, reference);
        if (name && link != LINK_STACK)
            return (struct holder_name){ add_plain_fields(heap, trail, at, name), at, false, true };
        local = name;
        if (is_barrier(heap, reference))
            break;
    }

    /* The best path is only the shortest, and the program's name may be on another. What wraps the
     * library's static is no nearer to the program than that is. */
    bool is_static = heap_label(heap, trail_step(trail, at)->label)->link == LINK_STATIC;
    struct holder_name other = search_other_paths(walker, trail, at, 0);
    if (!other.text && !is_static)
        other = search_other_paths(walker, trail, at, MOST_WRAPPERS);
    if (!other.text)
        other = look_above_built_in(walker, trail, at);
    if (other.text && !(local && g_str_has_prefix(other.text, LOCAL_OPENING)))
        return other;
    g_free(other.text);
    if (local)
        return (struct holder_name){ g_steal_pointer(&local), at, false, true };
    return (struct holder_name){ name_by_contents(walker, trail, at), at == 0 ? 0 : HEAP_NONE,
                                 false, false };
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
            is_declared(heap, reference))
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
