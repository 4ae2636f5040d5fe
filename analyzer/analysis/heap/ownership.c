/* One pass over the nodes, which are in preorder of the dominator tree. */
#include "analyzer/analysis/heap/ownership.h"

#include "analyzer/base/hash.h"
#include "analyzer/base/order.h"
#include "analyzer/base/parallel.h"
#include "analyzer/store/heap/reading.h"

#define BLOCK_NODES (16 * CHUNK_ROWS)
#define DEEPEST 200
/* Past this many groups, only those large enough to be listed get more under them. The others'
 * sizes stay exact, but less of what is in them is named. */
#define PLENTY_OF_GROUPS 250000

struct owner_group {
    struct heap_owner owner; /* with the sizes of all its children in unlisted_bytes */
    uint64_t largest_bytes;
    bool closed; /* what it owns is not looked at */
};

struct node_block {
    uint32_t first, end;
    uint32_t types[BLOCK_NODES], extents[BLOCK_NODES];
    uint64_t retained[BLOCK_NODES];
};

struct folding {
    struct heap *heap;
    GArray *groups;
    GHashTable *children;           /* from a group and a name to the group under it */
    uint32_t *name_of_type;         /* the first type with the same title */
    uint32_t recent_children[1024]; /* spares most nodes the hash table */
    uint64_t least_bytes;
    unsigned depth;
    struct {
        uint32_t group, end;
    } owners[DEEPEST + 1]; /* of the current node, outermost first */
};

static struct owner_group *group_at(const struct folding *folding, uint32_t number)
{
    return &g_array_index(folding->groups, struct owner_group, number);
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

static bool read_block(struct heap *heap, struct node_block *block, uint32_t first, uint32_t end)
{
    const enum heap_column columns[] = { NODE_TYPE, NODE_EXTENT, NODE_RETAINED };
    void *arrays[] = { block->types, block->extents, block->retained };
    block->first = first;
    block->end = MIN(end, first - first % CHUNK_ROWS + BLOCK_NODES);
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
        struct column_reader *reader = heap_reader(heap, columns[i]);
        if (!reader ||
            !column_read(reader, first, block->end - first, arrays[i], &heap->reading->error))
            return false;
    }
    return true;
}

/* A chain that alternates between types would otherwise go on for ever. */
static bool repeats_an_ancestor(const struct folding *folding, uint32_t parent, uint32_t name)
{
    unsigned repeats = 0;
    for (uint32_t above = parent; above != 0;) {
        const struct heap_owner *owner = &group_at(folding, above)->owner;
        above = owner->parent;
        repeats += owner->type == name &&
                   group_at(folding, above)->owner.type == group_at(folding, parent)->owner.type;
    }
    return repeats >= 2;
}

/* 0 if there is no room for it. */
static uint32_t child_group(struct folding *folding, uint32_t parent, uint32_t name)
{
    void *key = pair_key(parent, name);
    uint32_t *recent =
        &folding->recent_children[pair_hash(key) % G_N_ELEMENTS(folding->recent_children)];
    const struct heap_owner *likely = &group_at(folding, *recent)->owner;
    if (*recent && likely->parent == parent && likely->type == name)
        return *recent;

    *recent = GPOINTER_TO_UINT(g_hash_table_lookup(folding->children, key));
    if (*recent || (folding->groups->len >= PLENTY_OF_GROUPS &&
                    group_at(folding, parent)->owner.retained_bytes < folding->least_bytes))
        return *recent;

    uint32_t number = *recent = folding->groups->len;
    struct owner_group group = {
        .owner = { .parent = parent, .type = name },
        .closed = folding->depth == DEEPEST || repeats_an_ancestor(folding, parent, name),
    };
    g_array_append_val(folding->groups, group);
    g_hash_table_insert(folding->children, key, GUINT_TO_POINTER(number));
    return number;
}

static void join(struct owner_group *group, uint32_t node, uint64_t bytes)
{
    if (group->owner.count++ == 0 || bytes > group->largest_bytes) {
        group->owner.largest = node;
        group->largest_bytes = bytes;
    }
    group->owner.retained_bytes += bytes;
}

static void enter(struct folding *folding, uint32_t group, uint32_t end)
{
    folding->owners[folding->depth].group = group;
    folding->owners[folding->depth++].end = end;
}

/* Returns the next node to look at, or HEAP_NONE if the file is damaged. */
static uint32_t fold_node(struct folding *folding, const struct heap_selection *selection,
                          const struct node_block *block, uint32_t node)
{
    uint32_t type = block->types[node - block->first];
    uint32_t end = node + MAX(block->extents[node - block->first], 1);
    uint64_t bytes = block->retained[node - block->first];
    if (type >= folding->heap->type_count || end <= node || end > folding->heap->reachable_end)
        return HEAP_NONE;
    while (folding->depth > 0 && node >= folding->owners[folding->depth - 1].end)
        folding->depth--;

    uint32_t name = folding->name_of_type[type];
    if (folding->depth == 0) {
        struct owner_group *top = group_at(folding, 0);
        if (selection && selection->has_type[type]) {
            top->owner.type = top->owner.count == 0 || top->owner.type == name ? name : HEAP_NONE;
            join(top, node, bytes);
            enter(folding, 0, end);
        }
        return node + 1;
    }

    uint32_t parent = folding->owners[folding->depth - 1].group;
    struct heap_owner *owner = &group_at(folding, parent)->owner;
    if (name == owner->type) {
        owner->count++;
        owner->chained = true;
        return node + 1;
    }
    owner->unlisted_bytes += bytes;
    uint32_t child = child_group(folding, parent, name);
    if (child)
        join(group_at(folding, child), node, bytes);
    if (!child || group_at(folding, child)->closed || end == node + 1)
        return end;
    enter(folding, child, end);
    return node + 1;
}

struct ownership_pass {
    struct folding *folding;
    const struct heap_selection *selection;
    struct node_block *current, *next;
    uint32_t node, end;
};

/* One half folds a block while the other, which alone touches the file, reads the next. */
static bool fold_or_read(size_t half, void *context, GError **error G_GNUC_UNUSED)
{
    struct ownership_pass *pass = context;
    const struct node_block *block = pass->current;
    if (half == 1)
        return read_block(pass->folding->heap, pass->next, block->end, pass->end);
    uint32_t node = pass->node;
    while (node < block->end)
        node = fold_node(pass->folding, pass->selection, block, node);
    pass->node = node;
    return true;
}

static void fold(struct folding *folding, const struct heap_selection *selection)
{
    struct heap *heap = folding->heap;
    uint32_t node = 1, end = heap->reachable_end;
    if (!selection || selection->node != HEAP_NONE) {
        uint32_t top = selection ? selection->node : HEAP_ROOT;
        if (top >= end)
            return;
        node = top + 1;
        end = selection ? heap_retained_end(heap, top) : end;
        join(group_at(folding, 0), top, heap_retained_bytes(heap, top));
        enter(folding, 0, end);
    }

    g_autofree struct node_block *blocks = g_new(struct node_block, 2);
    struct ownership_pass pass = { folding, selection, &blocks[0], &blocks[1], node, end };
    for (blocks[0].end = 0; pass.node < end;) {
        struct node_block *folded = pass.current;
        if ((pass.node >= folded->end && !read_block(heap, folded, pass.node, end)) ||
            !parallel_for(folded->end < end ? 2 : 1, fold_or_read, &pass, NULL))
            return;
        pass.current = pass.next;
        pass.next = folded;
    }
    if (pass.node == HEAP_NONE)
        heap_note_damage(heap, "dominators");
}

/* A group retains no less than those under it, and so comes before them. */
static int largest_first(const void *first, const void *second, void *folding)
{
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    uint64_t x = group_at(folding, a)->owner.retained_bytes,
             y = group_at(folding, b)->owner.retained_bytes;
    return x != y ? COMPARE_DESCENDING(x, y) : COMPARE_ASCENDING(a, b);
}

static GArray *list_largest(struct folding *folding, unsigned limit, double least_share)
{
    double least = MAX(least_share * (double)group_at(folding, 0)->owner.retained_bytes, 1);
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t number = 1; number < folding->groups->len; number++)
        if ((double)group_at(folding, number)->owner.retained_bytes >= least)
            g_array_append_val(order, number);
    g_array_sort_with_data(order, largest_first, folding);

    GArray *owners = g_array_new(false, false, sizeof(struct heap_owner));
    g_autofree uint32_t *positions = g_new0(uint32_t, folding->groups->len);
    g_array_append_val(owners, group_at(folding, 0)->owner);
    for (guint i = 0; i < order->len && owners->len < limit; i++) {
        uint32_t number = g_array_index(order, uint32_t, i);
        struct heap_owner owner = group_at(folding, number)->owner;
        positions[number] = owners->len;
        owner.parent = positions[owner.parent];
        g_array_index(owners, struct heap_owner, owner.parent).unlisted_bytes -=
            owner.retained_bytes;
        g_array_append_val(owners, owner);
    }
    return owners;
}

GArray *heap_owners(struct heap *heap, const struct heap_selection *selection, unsigned limit,
                    double least_share)
{
    g_autoptr(GArray) groups = g_array_new(false, false, sizeof(struct owner_group));
    g_autoptr(GHashTable) children = g_hash_table_new(pair_hash, NULL);
    g_autofree uint32_t *names = name_types(heap);
    struct folding folding = {
        .heap = heap,
        .groups = g_array_append_vals(groups, &(struct owner_group){ .owner.type = HEAP_NONE }, 1),
        .children = children,
        .name_of_type = names,
        .least_bytes = (uint64_t)(least_share * (double)heap->live.bytes),
    };
    fold(&folding, selection);
    return list_largest(&folding, limit, least_share);
}
