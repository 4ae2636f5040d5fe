#include "analyzer/analysis/heap/dominators.h"

#include "analyzer/analysis/heap/cells.h"
#include "analyzer/analysis/heap/listing.h"
#include "analyzer/analysis/heap/objects.h"
#include "analyzer/analysis/heap/places.h"
#include "analyzer/analysis/heap/ranking.h"
#include "analyzer/base/order.h"

/* An excerpt shows only the start of a list, and a few of many alike children. */
#define SHOWN_OF_A_LIST 3
#define SHOWN_OF_A_KIND 3

GArray *heap_dominated(struct heap *heap, uint32_t node, uint64_t limit, uint64_t *total)
{
    struct ranking ranking = ranking_new(limit);
    uint32_t end = heap_retained_end(heap, node);
    for (uint32_t child = node + 1; child < end; child = heap_retained_end(heap, child)) {
        /* Unless they must be counted, light children are passed over. What comes first of the
         * heavy enough is a child too, since its dominator is heavier still. */
        if (!total && (child = heap_next_retaining(heap, child, ranking.least_weight)) >= end)
            break;
        ranking_offer(&ranking, child, heap_retained_bytes(heap, child));
    }
    return ranking_finish(&ranking, total);
}

/* The name by which the dominator holds the node, if it does so directly. */
static const char *via_dominator(struct heap *heap, uint32_t node)
{
    uint32_t dominator = heap_dominator(heap, node);
    if (heap_parent(heap, node) != dominator)
        return NULL;
    return heap_label(heap, heap_label_between(heap, dominator, node))->name;
}

static void look_up(struct heap *heap, struct listed_object *object)
{
    object->id = heap_id(heap, object->node);
    object->via = via_dominator(heap, object->node);
}

static bool add_row(struct heap *heap, const struct listed_object *object, void *out)
{
    uint32_t node = object->node;
    uint64_t retained = heap_retained_bytes(heap, node);
    g_autofree char *place = heap_function_place(heap, node);
    struct heap_id id;
    return TABLE_ADD_AT_DEPTH(
        out, object->depth, cell_text(heap_title(heap, node)), cell_text(object->via),
        cell_integer(retained), cell_heap_share(heap, retained),
        cell_integer(heap_retained_end(heap, node) - node), cell_integer(heap_bytes(heap, node)),
        cell_generation(heap, node), cell_held_only_by(state_hold(heap_state(heap, node))),
        cell_of_id(heap, object->id, &id), cell_text(place));
}

struct branch {
    uint32_t node, depth;
    uint32_t list_length; /* ancestors in a row that have its type */
    uint64_t retained_bytes;
};

static void push_reversed(GArray *stack, const GArray *nodes, unsigned depth)
{
    for (unsigned i = nodes->len; i-- > 0;) {
        struct branch branch = { .node = g_array_index(nodes, uint32_t, i), .depth = depth };
        g_array_append_val(stack, branch);
    }
}

#define FEW_CHILDREN 16

/* Pushes all that a node dominates, so that the heaviest is on top. Most objects have only a few
 * children, which are put in order as they come. */
static void push_children(struct heap *heap, GArray *stack, struct branch parent)
{
    struct branch few[FEW_CHILDREN];
    uint32_t count = 0, end = heap_retained_end(heap, parent.node);

    for (uint32_t child = parent.node + 1; child < end; child = heap_retained_end(heap, child)) {
        if (count == FEW_CHILDREN) {
            g_autoptr(GArray) all = heap_dominated(heap, parent.node, TABLE_UNLIMITED, NULL);
            push_reversed(stack, all, parent.depth + 1);
            return;
        }
        uint64_t bytes = heap_retained_bytes(heap, child);
        uint32_t place = count++;
        for (; place > 0 && few[place - 1].retained_bytes >= bytes; place--)
            few[place] = few[place - 1];
        few[place] =
            (struct branch){ .node = child, .depth = parent.depth + 1, .retained_bytes = bytes };
    }
    if (count > 0)
        g_array_append_vals(stack, few, count);
}

/* `children` maps a node to its GArray of those to show; if it is NULL, all are shown. */
static void add_tree(struct heap *heap, const GArray *tops, GHashTable *children,
                     unsigned max_depth, struct table *out)
{
    g_autoptr(GArray) stack = g_array_new(false, false, sizeof(struct branch));
    struct listing *listing =
        listing_new(heap, (struct listing_steps){ PREFETCH_DOMINATOR_LINK, look_up, add_row, out });

    push_reversed(stack, tops, 0);
    while (stack->len) {
        struct branch branch = g_array_index(stack, struct branch, stack->len - 1);
        g_array_set_size(stack, stack->len - 1);
        if (!listing_add(listing, branch.node, branch.depth))
            break;
        if (children)
            push_reversed(stack, g_hash_table_lookup(children, GUINT_TO_POINTER(branch.node)),
                          branch.depth + 1);
        else if (branch.depth + 1 != max_depth)
            push_children(heap, stack, branch);
    }
    listing_finish(listing);
}

static int compare_branches(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
    const struct branch *left = a, *right = b;
    return left->retained_bytes != right->retained_bytes
               ? COMPARE_DESCENDING(left->retained_bytes, right->retained_bytes)
               : COMPARE_ASCENDING(left->node, right->node);
}

/* `parent` is NULL for the top level, where nothing is thinned out. */
static void offer_branches(struct heap *heap, GSequence *offers, const GArray *nodes,
                           const struct branch *parent, uint64_t limit)
{
    uint32_t parent_type = parent ? heap_type_of(heap, parent->node) : HEAP_NONE;
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < nodes->len; i++) {
        uint32_t node = g_array_index(nodes, uint32_t, i), type = heap_type_of(heap, node);
        struct branch branch = { node, 0, 0, heap_retained_bytes(heap, node) };
        if (parent) {
            void *key = GUINT_TO_POINTER(type);
            uint32_t alike = GPOINTER_TO_UINT(g_hash_table_lookup(counts, key));
            g_hash_table_insert(counts, key, GUINT_TO_POINTER(alike + 1));
            bool in_list =
                type == parent_type && heap_route_in_cycle(heap, heap_route_of(heap, node));
            branch.depth = parent->depth + 1;
            branch.list_length = in_list ? parent->list_length + 1 : 0;
            bool is_minor = branch.retained_bytes < parent->retained_bytes / 20;
            if ((is_minor && alike >= MAX(SHOWN_OF_A_KIND, limit / 16)) ||
                branch.list_length >= SHOWN_OF_A_LIST)
                continue;
        }
        g_sequence_insert_sorted(offers, g_memdup2(&branch, sizeof branch), compare_branches, NULL);
    }
}

/* An object retains more than any below it, so the largest form a tree. */
static void add_largest(struct heap *heap, const GArray *tops, unsigned max_depth,
                        struct table *out)
{
    g_autoptr(GHashTable) children =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    g_autoptr(GArray) chosen_tops = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GSequence) offers = g_sequence_new(g_free);
    offer_branches(heap, offers, tops, NULL, out->limit);

    for (uint64_t left = out->limit; left > 0 && !g_sequence_is_empty(offers); left--) {
        GSequenceIter *best = g_sequence_get_begin_iter(offers);
        struct branch branch = *(struct branch *)g_sequence_get(best);
        g_sequence_remove(best);
        void *dominator = GUINT_TO_POINTER(heap_dominator(heap, branch.node));
        GArray *siblings = branch.depth ? g_hash_table_lookup(children, dominator) : chosen_tops;
        if (!siblings || g_hash_table_contains(children, GUINT_TO_POINTER(branch.node))) {
            heap_note_damage(heap, "dominators");
            return;
        }
        g_array_append_val(siblings, branch.node);
        g_hash_table_insert(children, GUINT_TO_POINTER(branch.node),
                            g_array_new(false, false, sizeof(uint32_t)));
        if (branch.depth + 1 != max_depth) {
            g_autoptr(GArray) below = heap_dominated(heap, branch.node, left - 1, NULL);
            offer_branches(heap, offers, below, &branch, out->limit);
        }
    }
    add_tree(heap, chosen_tops, children, max_depth, out);
}

static void set_columns(struct table *out)
{
    static const struct column columns[] = {
        { .name = "type", .kind = COLUMN_TREE },
        { .name = "via", .kind = COLUMN_TEXT },
        { .name = "retained_bytes", .kind = COLUMN_BYTES },
        { .name = "share", .kind = COLUMN_SHARE },
        { .name = "retained_objects", .kind = COLUMN_COUNT, .heading = "objects" },
        { .name = "bytes", .kind = COLUMN_BYTES, .data_only = true },
        { .name = "generation", .kind = COLUMN_TEXT, .data_only = true },
        COLUMN_HELD_ONLY_BY,
        { .name = "id", .kind = COLUMN_ID },
        COLUMN_DEFINED_AT,
    };
    table_set_columns(out, columns, G_N_ELEMENTS(columns));
}

bool heap_dominator_rows(struct heap *heap, const uint32_t *nodes, size_t count, struct table *out,
                         GError **error)
{
    set_columns(out);
    for (size_t i = 0; i < count; i++) {
        struct listed_object object = { .node = nodes[i] };
        look_up(heap, &object);
        add_row(heap, &object, out);
    }
    return heap_check(heap, error);
}

bool heap_dominators_table(struct heap *heap, const struct heap_selection *selection,
                           unsigned depth, struct table *out, GError **error)
{
    set_columns(out);
    uint64_t top_count;
    g_autoptr(GArray) tops =
        selection ? heap_selection_largest(heap, selection, true, out->limit, &top_count)
                  : heap_dominated(heap, HEAP_ROOT, out->limit, &top_count);

    uint64_t rows = top_count; /* at least */
    for (unsigned i = 0; depth != 1 && i < tops->len; i++) {
        uint32_t top = g_array_index(tops, uint32_t, i);
        rows += heap_retained_end(heap, top) - top - 1;
    }
    if (rows <= out->limit) {
        add_tree(heap, tops, NULL, depth, out);
    } else {
        add_largest(heap, tops, depth, out);
        table_note(out, "These are the largest branches. Give an id or a type to see what lies "
                        "under it, or raise --limit.");
    }
    if (selection)
        heap_note_unselected(selection, out);
    return heap_check(heap, error);
}
