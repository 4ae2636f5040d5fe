#include "analyzer/analysis/heap/ownership.h"

struct group {
    struct heap_owner owner;
    uint64_t largest_bytes;
    GArray *members; /* nodes, ascending, of which none owns another */
};

struct folding {
    struct heap *heap;
    GArray *owners;
    GSequence *candidates; /* of struct group *, largest first */
    uint64_t least_bytes;
    uint32_t *name_of_type; /* the first type with the same title */
    struct group **open;    /* for each name, while one owner's children are sorted into groups */
};

static void free_group(void *group)
{
    g_array_unref(((struct group *)group)->members);
    g_free(group);
}

static struct group *new_group(unsigned parent, uint32_t type)
{
    struct group *group = g_new0(struct group, 1);
    group->owner = (struct heap_owner){ .parent = parent, .type = type };
    group->members = g_array_new(false, false, sizeof(uint32_t));
    return group;
}

static void join(struct heap *heap, struct group *group, uint32_t node)
{
    uint64_t bytes = heap_retained_bytes(heap, node);
    if (group->owner.count++ == 0 || bytes > group->largest_bytes) {
        group->owner.largest = node;
        group->largest_bytes = bytes;
    }
    group->owner.retained_bytes += bytes;
    g_array_append_val(group->members, node);
}

static int largest_first(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
    const struct heap_owner *x = a, *y = b;
    if (x->retained_bytes != y->retained_bytes)
        return x->retained_bytes < y->retained_bytes ? 1 : -1;
    return (x->largest > y->largest) - (x->largest < y->largest);
}

static uint32_t *name_types(const struct heap *heap)
{
    g_autoptr(GHashTable) first = g_hash_table_new(g_str_hash, g_str_equal);
    uint32_t *names = g_new(uint32_t, heap->type_count);
    for (uint32_t type = 0; type < heap->type_count; type++) {
        const char *title = heap_type_title(&heap->types[type]);
        const uint32_t *known = g_hash_table_lookup(first, title);
        names[type] = known ? *known : type;
        if (!known)
            g_hash_table_insert(first, (char *)title, &names[type]);
    }
    return names;
}

/* Nodes are in preorder: stepping to the next one enters an object's subtree, and a jump to its
 * retained end leaves the subtree to the object's own group. */
static void sort_children(struct folding *folding, struct heap_owner *owner, uint32_t member,
                          GPtrArray *children)
{
    struct heap *heap = folding->heap;
    uint32_t end = member == HEAP_ROOT ? heap->reachable_end : heap_retained_end(heap, member);
    for (uint32_t node = member + 1; node < end;) {
        uint32_t name = folding->name_of_type[heap_type_of(heap, node)];
        if (name == owner->type) {
            owner->count++;
            owner->chained = true;
            node++;
            continue;
        }
        if (!folding->open[name])
            g_ptr_array_add(children, folding->open[name] = new_group(folding->owners->len, name));
        join(heap, folding->open[name], node);
        node = MAX(heap_retained_end(heap, node), node + 1);
    }
}

/* A chain that alternates between types would otherwise fill the whole picture. */
static bool repeats_an_ancestor(const struct folding *folding, const struct heap_owner *owner)
{
    const struct heap_owner *owners = &g_array_index(folding->owners, struct heap_owner, 0);
    unsigned repeats = 0;
    for (unsigned above = owner->parent; above != 0; above = owners[above].parent)
        repeats += owners[above].type == owner->type &&
                   owners[owners[above].parent].type == owners[owner->parent].type;
    return repeats >= 2;
}

static void list_group(struct folding *folding, struct group *group)
{
    struct heap_owner *owner = &group->owner;
    g_autoptr(GPtrArray) children = g_ptr_array_new();
    for (guint i = 0; i < group->members->len; i++)
        sort_children(folding, owner, g_array_index(group->members, uint32_t, i), children);

    bool deeper = !repeats_an_ancestor(folding, owner);
    for (guint i = 0; i < children->len; i++) {
        struct group *child = children->pdata[i];
        folding->open[child->owner.type] = NULL;
        owner->unlisted_bytes += child->owner.retained_bytes;
        if (deeper && child->owner.retained_bytes >= folding->least_bytes)
            g_sequence_insert_sorted(folding->candidates, child, largest_first, NULL);
        else
            free_group(child);
    }
    if (folding->owners->len > 0)
        g_array_index(folding->owners, struct heap_owner, owner->parent).unlisted_bytes -=
            owner->retained_bytes;
    g_array_append_val(folding->owners, *owner);
}

static struct group *top_group(struct folding *folding, const struct heap_selection *selection)
{
    struct heap *heap = folding->heap;
    struct group *top = new_group(0, HEAP_NONE);
    if (!selection) {
        join(heap, top, HEAP_ROOT);
        return top;
    }
    if (selection->node != HEAP_NONE) {
        join(heap, top, selection->node);
        return top;
    }
    for (uint32_t node = 1; node < heap->reachable_end; node++) {
        uint32_t type = heap_type_of(heap, node);
        if (selection->has_type[type]) {
            bool alike = !top->owner.count || top->owner.type == folding->name_of_type[type];
            top->owner.type = alike ? folding->name_of_type[type] : HEAP_NONE;
            join(heap, top, node);
            node = MAX(heap_retained_end(heap, node) - 1, node);
        }
    }
    return top;
}

GArray *heap_owners(struct heap *heap, const struct heap_selection *selection, unsigned limit,
                    double least_share)
{
    struct folding folding = {
        .heap = heap,
        .owners = g_array_new(false, false, sizeof(struct heap_owner)),
        .candidates = g_sequence_new(free_group),
        .name_of_type = name_types(heap),
        .open = g_new0(struct group *, heap->type_count),
    };
    struct group *top = top_group(&folding, selection);
    folding.least_bytes = MAX(least_share * (double)top->owner.retained_bytes, 1);
    list_group(&folding, top);
    free_group(top);

    while (folding.owners->len < limit && !g_sequence_is_empty(folding.candidates)) {
        GSequenceIter *next = g_sequence_get_begin_iter(folding.candidates);
        list_group(&folding, g_sequence_get(next));
        g_sequence_remove(next);
    }
    g_sequence_free(folding.candidates);
    g_free(folding.name_of_type);
    g_free(folding.open);
    return folding.owners;
}
