#include "analyzer/analysis/heap/crowds.h"

#include "analyzer/analysis/heap/samples.h"

#define SUSPECT_SAMPLES (HEAP_PICKS / 10)
/* Alike collections that make up a suspect's worth together are told apart from this size on. */
#define PEER_SAMPLES (HEAP_PICKS / 32)
#define MIN_BRANCHES 3
#define MIN_BYTES (64 << 10)
#define MIN_ARRAY_BYTES (1 << 20)
/* A runtime's own tables fill much of a small heap, so what involves no type of the program has to
 * be larger than they are, or most of the heap. */
#define MIN_LIBRARY_BYTES (4 << 20)
#define MAX_OWNER_DISTANCE 8
#define WRAPPER_BYTES 256
#define SMALL_FIELDS_BYTES 4096

/* The kin of the members that hang from a list's head, whatever their types. */
#define KIN_LIST HEAP_NONE

static const struct heap_type *type_of(const struct heap *heap, const struct sampled_node *sampled)
{
    return &heap->types[sampled->type];
}

static bool is_scope(const struct heap_type *type)
{
    return type->kind == KIND_SCOPE || type->kind == KIND_GROUP;
}

static bool is_own_object(const struct heap_type *type)
{
    return !type->library && type->kind != KIND_ARRAY && !is_scope(type);
}

static bool holds_variables(const struct heap *heap, const struct sampled_node *sampled)
{
    return !sampled->parent || is_scope(type_of(heap, sampled));
}

static bool is_list_head(const struct sampled_node *sampled)
{
    return sampled->in_cycle && sampled->entry == sampled->node;
}

static unsigned free_samples(const struct sampled_node *sampled)
{
    return sampled->samples - sampled->claimed_samples;
}

/* Children of one kin are alike. It is the family of their type, or of their list's first member.
 */
static uint32_t kin_of(struct heap *heap, const struct sampled_node *child)
{
    if (child->in_cycle && child->parent->in_cycle)
        return KIN_LIST;
    return heap->families[child->in_cycle ? heap_type_of(heap, child->entry) : child->type];
}

/* Some alike children of one container. */
struct child_group {
    uint32_t kin;
    unsigned samples, branches;
};

typedef bool child_test(struct heap *heap, const struct sampled_node *child);

static struct child_group *group_of(GArray *groups, uint32_t kin)
{
    for (guint i = 0; i < groups->len; i++) {
        if (g_array_index(groups, struct child_group, i).kin == kin)
            return &g_array_index(groups, struct child_group, i);
    }
    g_array_append_vals(groups, &(struct child_group){ .kin = kin }, 1);
    return &g_array_index(groups, struct child_group, groups->len - 1);
}

static GArray *group_children(struct heap *heap, const struct sampled_node *container,
                              child_test *counts)
{
    GArray *groups = g_array_new(false, false, sizeof(struct child_group));
    for (const struct sampled_node *one = container->first_child; one; one = one->next_sibling) {
        if (!counts(heap, one))
            continue;
        struct child_group *group = group_of(groups, kin_of(heap, one));
        group->samples += free_samples(one);
        group->branches++;
    }
    return groups;
}

/* A crowd consists of children of which none is a suspect's worth by itself. */
static bool is_small(struct heap *heap, const struct sampled_node *child)
{
    return free_samples(child) > 0 && free_samples(child) < child->parent->least_samples &&
           !heap_type_is_class(type_of(heap, child));
}

/* Whether it is a sizeable list, or something sizeable that has a field or variable to itself.
 * The chain in a hash table's bucket is neither. */
static bool is_peer(struct heap *heap, const struct sampled_node *child)
{
    bool is_own_list = is_list_head(child) && !type_of(heap, child)->library;
    bool is_named_list = is_list_head(child) && type_of(heap, child->parent)->kind != KIND_ARRAY;
    return child->samples >= PEER_SAMPLES &&
           (is_own_list || is_named_list || heap_route(heap, child->route).amount.count == 1);
}

/* Eight equal lists are eight suspects, even if each has a little under a tenth of the heap. */
static void set_thresholds(struct heap *heap, const struct sampled_node *parent)
{
    g_autoptr(GArray) peers = group_children(heap, parent, is_peer);
    for (struct sampled_node *child = parent->first_child; child; child = child->next_sibling) {
        const struct child_group *kin =
            is_peer(heap, child) ? group_of(peers, kin_of(heap, child)) : NULL;
        child->least_samples = parent->least_samples;
        if (kin && kin->branches > 1 && kin->samples >= SUSPECT_SAMPLES)
            child->least_samples = CLAMP(child->samples * 3 / 4, PEER_SAMPLES * 3 / 4,
                                         MAX(parent->least_samples, PEER_SAMPLES * 3 / 4));
    }
}

struct item_search {
    struct heap *heap;
    bool own_only;
    GHashTable *samples_of_route;
    uint32_t best_route;
    unsigned best_samples;
};

/* Credits each branch to its first node that is one of many. */
static void credit_items(struct item_search *search, const struct sampled_node *at, unsigned depth)
{
    if ((!search->own_only || is_own_object(type_of(search->heap, at))) &&
        heap_route(search->heap, at->route).amount.count >= CROWD_LEAST_ITEMS) {
        void *key = GUINT_TO_POINTER(at->route);
        unsigned samples =
            GPOINTER_TO_UINT(g_hash_table_lookup(search->samples_of_route, key)) + free_samples(at);
        g_hash_table_insert(search->samples_of_route, key, GUINT_TO_POINTER(samples));
        if (samples > search->best_samples) {
            search->best_samples = samples;
            search->best_route = at->route;
        }
    } else if (depth < MAX_OWNER_DISTANCE) {
        for (const struct sampled_node *child = at->first_child; child; child = child->next_sibling)
            credit_items(search, child, depth + 1);
    }
}

/* Returns the route of what a group is made of, or 0. A map's values say more than its entries, so
 * the program's own types are tried first. */
static uint32_t find_items(struct heap *heap, const struct sampled_node *container,
                           struct child_group group)
{
    for (int own_only = true; own_only >= 0; own_only--) {
        g_autoptr(GHashTable) samples_of_route = g_hash_table_new(NULL, NULL);
        struct item_search search = { heap, own_only, samples_of_route, 0, 0 };
        for (const struct sampled_node *child = container->first_child; child;
             child = child->next_sibling)
            if (is_small(heap, child) && kin_of(heap, child) == group.kin)
                credit_items(&search, child, 0);
        if (search.best_samples >= (own_only ? group.samples / 8 : 1))
            return search.best_route;
    }
    return 0;
}

/* Whether `outer` only wraps `inner`, as a set does its map, and is no entry in another's table. */
static bool is_wrapper(struct heap *heap, const struct sampled_node *outer,
                       const struct sampled_node *inner)
{
    return type_of(heap, outer)->kind == KIND_OBJECT && !outer->in_cycle &&
           outer->samples <= inner->samples + 1 &&
           type_of(heap, outer->parent)->kind != KIND_ARRAY &&
           heap_retained_bytes(heap, outer->node) <=
               heap_retained_bytes(heap, inner->node) + WRAPPER_BYTES;
}

/* The nearest object of the program's own at or above the container, or else the collection that
 * the container is a part of. A list's head is its holder only if nothing better is near. */
static const struct sampled_node *find_holder(struct heap *heap,
                                              const struct sampled_node *container, bool is_list)
{
    const struct sampled_node *at = is_list ? container->parent : container;
    for (int distance = 0; distance < MAX_OWNER_DISTANCE && !holds_variables(heap, at);
         distance++, at = at->parent)
        if (is_own_object(type_of(heap, at)))
            return at;

    at = container;
    if (holds_variables(heap, at))
        return at;
    if (is_list && type_of(heap, at)->library && type_of(heap, at->parent)->kind == KIND_OBJECT &&
        !holds_variables(heap, at->parent) && at->parent->samples < 2 * at->samples)
        at = at->parent;
    while (type_of(heap, at)->kind == KIND_ARRAY && !holds_variables(heap, at->parent) &&
           at->parent->samples < 2 * at->samples)
        at = at->parent;
    while (at->parent->parent && is_wrapper(heap, at->parent, at))
        at = at->parent;
    return at;
}

/* The samples in an object's arrays that lead nowhere, such as a table's buckets. */
static unsigned samples_in_bare_arrays(const struct heap *heap, const struct sampled_node *owner)
{
    unsigned samples = 0;
    for (const struct sampled_node *one = owner->first_child; one; one = one->next_sibling)
        samples += type_of(heap, one)->kind == KIND_ARRAY && !one->first_child ? one->samples : 0;
    return samples;
}

/* Whether an object has nothing of weight besides this child, and so belongs in the child's pile.
 */
static bool has_little_else(struct heap *heap, const struct sampled_node *child)
{
    const struct sampled_node *outer = child->parent;
    unsigned others = outer->samples - child->samples;
    if (outer->in_cycle || holds_variables(heap, outer) ||
        outer->claimed_samples != child->claimed_samples)
        return false;
    if (type_of(heap, outer)->library)
        return others <= 1 + child->samples / 64 + samples_in_bare_arrays(heap, outer);
    uint64_t bytes = heap_retained_bytes(heap, child->node);
    return others <= 1 + child->samples / 64 &&
           heap_retained_bytes(heap, outer->node) <= bytes + MAX(bytes / 100, SMALL_FIELDS_BYTES);
}

/* The routes of the container's children of one kin, sampled or not, but for the large children
 * that have a route to themselves. */
static GHashTable *find_branches(struct heap *heap, const struct sampled_node *container,
                                 uint32_t kin)
{
    GHashTable *branches = g_hash_table_new(NULL, NULL);
    for (uint32_t route = container->route + 1; route < heap->route_count; route++) {
        if (heap_route_parent(heap, route) != container->route)
            continue;
        uint32_t type = heap_route_type(heap, route);
        if (heap->families[type] == kin && !heap_type_is_class(&heap->types[type]) &&
            heap_route_hold(heap, route) < HOLD_SOFT &&
            !(container->in_cycle && heap_route_in_cycle(heap, route)))
            g_hash_table_add(branches, GUINT_TO_POINTER(route));
    }
    for (const struct sampled_node *one = container->first_child; one; one = one->next_sibling) {
        if (free_samples(one) >= container->least_samples &&
            heap_route(heap, one->route).amount.count == 1)
            g_hash_table_remove(branches, GUINT_TO_POINTER(one->route));
    }
    return branches;
}

static void claim(struct sampled_node *at, unsigned samples)
{
    for (; at; at = at->parent)
        at->claimed_samples += samples;
}

bool heap_route_stands_out(struct heap *heap, uint32_t route, uint64_t bytes)
{
    for (; route != 0 && route != HEAP_NONE; route = heap_route_parent(heap, route)) {
        if (!heap->types[heap_route_type(heap, route)].library)
            return bytes >= MIN_BYTES;
    }
    return bytes >= (bytes > heap->live.bytes / 2 ? MIN_LIBRARY_BYTES / 4 : MIN_LIBRARY_BYTES);
}

static uint64_t bytes_in(const struct heap *heap, unsigned samples)
{
    return heap->live.bytes / HEAP_PICKS * samples;
}

/* Adds a crowd whose pile is the whole container, with the objects above that only wrap it. */
static struct heap_crowd *add_whole(struct heap *heap, GPtrArray *crowds,
                                    struct sampled_node *container, uint32_t item_route,
                                    bool is_list)
{
    /* Where a type says too little for paths to fold at once, one member comes before the head. */
    const struct sampled_node *before = container->parent;
    if (is_list && !holds_variables(heap, before) && !before->in_cycle &&
        heap->families[before->type] == heap->families[heap_route_type(heap, item_route)] &&
        has_little_else(heap, container))
        container = container->parent;

    const struct sampled_node *holder = find_holder(heap, container, is_list);
    struct sampled_node *top = container;
    while (top != holder && has_little_else(heap, top))
        top = top->parent;
    top->is_taken = true;
    claim(top, free_samples(top));

    struct heap_crowd *crowd = g_new(struct heap_crowd, 1);
    *crowd = (struct heap_crowd){
        .pile = { .top = top->node, .holder = holder->node },
        .container = container->node,
        .item_route = item_route,
        .container_is_item = is_list,
    };
    g_ptr_array_add(crowds, crowd);
    return crowd;
}

/* Adds a crowd whose pile is only those children of the container that are of the group's kin. */
static void add_branches(struct heap *heap, GPtrArray *crowds, struct sampled_node *container,
                         struct child_group group, uint32_t item_route)
{
    struct heap_crowd *crowd = g_new(struct heap_crowd, 1);
    *crowd = (struct heap_crowd){
        .pile = { .top = container->node,
                  .branches = find_branches(heap, container, group.kin),
                  .holder = find_holder(heap, container, false)->node },
        .container = container->node,
        .item_route = item_route,
    };
    g_ptr_array_add(crowds, crowd);
    claim(container, group.samples);
}

/* Whether the group is what the container is for, so that the rest of it is the group's overhead.
 */
static bool fills(struct heap *heap, const struct sampled_node *container, struct child_group group)
{
    if (holds_variables(heap, container) || container->in_cycle)
        return false;
    unsigned overhead = container->own_samples + samples_in_bare_arrays(heap, container);
    unsigned tolerated = is_own_object(type_of(heap, container)) ? 1 : group.samples / 16;
    return free_samples(container) <= group.samples + overhead + tolerated;
}

static void examine_container(struct heap *heap, GPtrArray *crowds, struct sampled_node *container)
{
    g_autoptr(GArray) groups = group_children(heap, container, is_small);
    for (guint i = 0; i < groups->len && !container->is_taken; i++) {
        struct child_group group = g_array_index(groups, struct child_group, i);
        bool is_list = group.kin == KIN_LIST, is_whole = is_list || fills(heap, container, group);
        unsigned samples = is_whole ? free_samples(container) : group.samples;
        if (samples < container->least_samples || group.branches < MIN_BRANCHES ||
            (is_list && group.samples < samples / 2))
            continue;
        uint32_t item_route = find_items(heap, container, group);
        if (!item_route || !heap_route_stands_out(heap, item_route, bytes_in(heap, samples)))
            continue;
        if (is_whole)
            add_whole(heap, crowds, container, item_route, is_list);
        else
            add_branches(heap, crowds, container, group, item_route);
    }
}

static bool is_any(struct heap *heap, const struct sampled_node *child)
{
    return !is_scope(type_of(heap, child));
}

static bool is_in_a_pile(const struct sampled_node *at)
{
    while (at && !at->is_taken)
        at = at->parent;
    return at;
}

/* An array or list of a few large objects is a suspect if there is none inside them. */
static void examine_few(struct heap *heap, GPtrArray *crowds, struct sampled_node *container)
{
    bool is_list = is_list_head(container);
    if (container->claimed_samples > 0 || container->samples < CROWD_LARGE_SHARE * HEAP_PICKS ||
        is_in_a_pile(container) || (type_of(heap, container)->kind != KIND_ARRAY && !is_list))
        return;
    g_autoptr(GArray) groups = group_children(heap, container, is_any);
    const struct sampled_node *item = NULL;

    for (const struct sampled_node *one = container->first_child; one; one = one->next_sibling) {
        const struct child_group *kin =
            is_any(heap, one) ? group_of(groups, kin_of(heap, one)) : NULL;
        /* One member with half of the weight is a large object, and not one of a few. */
        if (one->samples > container->samples / 2)
            return;
        if (kin && kin->branches + is_list >= CROWD_LEAST_LARGE_ITEMS &&
            kin->samples > container->samples / 2 && (!item || one->samples > item->samples))
            item = one;
    }
    if (item && (is_list || !container->in_cycle) &&
        heap_route_stands_out(heap, item->route, bytes_in(heap, container->samples)))
        add_whole(heap, crowds, container, item->route, is_list);
}

/* One huge array is a suspect too, unless it is a part of another's collection. */
static void examine_array(struct heap *heap, GPtrArray *crowds, struct sampled_node *array)
{
    if (array->own_samples < array->least_samples || array->claimed_samples > 0 ||
        array->in_cycle || !array->parent ||
        array->parent->claimed_samples == array->parent->samples)
        return;
    uint64_t bytes = heap_bytes(heap, array->node);
    if (bytes < MIN_ARRAY_BYTES || !heap_route_stands_out(heap, array->route, bytes))
        return;
    struct heap_crowd *crowd = add_whole(heap, crowds, array, array->route, false);
    crowd->is_one_array = crowd->container_is_item = true;
}

static void free_crowd(void *crowd)
{
    heap_pile_clear(&((struct heap_crowd *)crowd)->pile);
    g_free(crowd);
}

GPtrArray *heap_crowds(struct heap *heap)
{
    GPtrArray *crowds = g_ptr_array_new_with_free_func(free_crowd);
    g_autoptr(GPtrArray) sampled = heap_sample_paths(heap);
    struct sampled_node **nodes = (struct sampled_node **)sampled->pdata;

    nodes[0]->least_samples = SUSPECT_SAMPLES;
    for (guint i = 0; i < sampled->len; i++) {
        if (nodes[i]->least_samples && nodes[i]->samples >= nodes[i]->least_samples)
            set_thresholds(heap, nodes[i]);
    }
    /* Children come first, so that a container is judged without the suspects inside it. */
    for (guint i = sampled->len; i-- > 0;) {
        if (nodes[i]->least_samples && free_samples(nodes[i]) >= nodes[i]->least_samples)
            examine_container(heap, crowds, nodes[i]);
    }
    for (guint i = 0; i < sampled->len; i++) {
        if (nodes[i]->least_samples)
            examine_array(heap, crowds, nodes[i]);
    }
    for (guint i = sampled->len; i-- > 1;)
        examine_few(heap, crowds, nodes[i]);
    g_ptr_array_set_size(crowds, MIN(crowds->len, MOST_PILES));
    return crowds;
}
