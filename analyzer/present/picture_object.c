#include "analyzer/analysis/heap/objects.h"
#include "analyzer/base/hash.h"
#include "analyzer/base/order.h"
#include "analyzer/present/shapes.h"
#include "table/format.h"

#define MOST_REFERENCES_READ 200000

/* References with one name, whose other ends have one type. */
struct bundle {
    uint32_t label, largest, latest;
    uint32_t covered_end; /* nodes come in order, and those before this one are counted already */
    uint64_t references, objects, retained_bytes, largest_bytes;
};

static int by_node(const void *a, const void *b)
{
    uint32_t x = ((const struct heap_reference *)a)->node,
             y = ((const struct heap_reference *)b)->node;
    return COMPARE_ASCENDING(x, y);
}

static int largest_first(const void *a, const void *b)
{
    const struct bundle *x = *(struct bundle *const *)a, *y = *(struct bundle *const *)b;
    return COMPARE_DESCENDING(x->retained_bytes, y->retained_bytes);
}

static void add_to_bundle(struct heap *heap, struct bundle *bundle, uint32_t node)
{
    bool first = bundle->references++ == 0, repeated = !first && node == bundle->latest;
    if (repeated)
        return;
    uint64_t bytes = heap_retained_bytes(heap, node);
    bundle->objects++;
    bundle->latest = node;
    if (node >= bundle->covered_end) {
        bundle->retained_bytes += bytes;
        bundle->covered_end = heap_retained_end(heap, node);
    }
    if (first || bytes > bundle->largest_bytes) {
        bundle->largest = node;
        bundle->largest_bytes = bytes;
    }
}

static GPtrArray *bundle_references(struct heap *heap, uint32_t node, enum heap_direction direction,
                                    uint64_t *total)
{
    g_autoptr(GArray) references =
        heap_references(heap, node, direction, 0, MOST_REFERENCES_READ, total);
    g_autoptr(GHashTable) known = g_hash_table_new(pair_hash, NULL);
    GPtrArray *bundles = g_ptr_array_new_with_free_func(g_free);
    g_array_sort(references, by_node);

    for (guint i = 0; i < references->len; i++) {
        struct heap_reference reference = g_array_index(references, struct heap_reference, i);
        uint32_t type =
            reference.node == HEAP_ROOT ? HEAP_NONE : heap_type_of(heap, reference.node);
        void *key = pair_key(reference.label, type);
        struct bundle *bundle = g_hash_table_lookup(known, key);
        if (!bundle) {
            bundle = g_new(struct bundle, 1);
            *bundle = (struct bundle){ .label = reference.label };
            g_hash_table_insert(known, key, bundle);
            g_ptr_array_add(bundles, bundle);
        }
        add_to_bundle(heap, bundle, reference.node);
    }
    g_ptr_array_sort(bundles, largest_first);
    return bundles;
}

struct neighbourhood {
    const struct picture_request *request;
    struct picture *picture;
    GHashTable *boxes; /* from a node that has a box to itself, to that box's number plus 1 */
};

static unsigned box_of(struct neighbourhood *view, const struct bundle *bundle)
{
    void *key = GUINT_TO_POINTER(bundle->largest);
    if (bundle->largest == HEAP_ROOT)
        return picture_add_box(view->picture,
                               shape_root(view->request, view->picture, bundle->label));
    if (bundle->objects == 1 && g_hash_table_contains(view->boxes, key))
        return GPOINTER_TO_UINT(g_hash_table_lookup(view->boxes, key)) - 1;

    struct box box = shape_objects(view->request, view->picture, bundle->largest, bundle->objects,
                                   bundle->retained_bytes);
    if (bundle->objects == 1)
        box.remark = picture_text(view->picture, "%s%s",
                                  heap_id_text(view->request->heap, bundle->largest).text,
                                  box.remark ? ", pinned" : "");
    unsigned number = picture_add_box(view->picture, box);
    if (bundle->objects == 1)
        g_hash_table_insert(view->boxes, key, GUINT_TO_POINTER(number + 1));
    return number;
}

/* The object's own box is number 0. Adds at most `room` boxes. */
static void add_side(struct neighbourhood *view, uint32_t node, enum heap_direction direction,
                     unsigned most_bundles)
{
    struct heap *heap = view->request->heap;
    bool out = direction == REFERENCES_OUT;
    uint64_t left;
    g_autoptr(GPtrArray) bundles = bundle_references(heap, node, direction, &left);
    double whole = (double)MAX(heap_retained_bytes(heap, node), 1);

    for (guint i = 0; i < MIN(bundles->len, most_bundles - 1); i++) {
        const struct bundle *bundle = bundles->pdata[i];
        uint32_t other = bundle->largest;
        struct arrow arrow = shape_reference(view->request, view->picture, out ? node : other,
                                             bundle->label, out ? other : node);
        *(out ? &arrow.to : &arrow.from) = box_of(view, bundle);
        if (out && heap_dominator(heap, other) == node)
            arrow.weight = (double)bundle->retained_bytes / whole;
        else if (!out && heap_dominator(heap, node) == other && heap_parent(heap, node) == other &&
                 heap_label_between(heap, other, node) == bundle->label)
            arrow.weight = 1;
        shape_add_arrow(view->picture, arrow);
        left -= bundle->references;
    }
    if (left > 0) {
        const char *name =
            picture_text(view->picture, "%s", format_counted((int64_t)left, "more reference").text);
        unsigned rest = shape_add_omitted(view->picture, name, NULL);
        picture_add_arrow(view->picture,
                          (struct arrow){ .from = out ? 0 : rest, .to = out ? rest : 0 });
    }
}

struct picture *picture_of_object(const struct picture_request *request, uint32_t node)
{
    struct heap *heap = request->heap;
    g_autoptr(GHashTable) boxes = g_hash_table_new(NULL, NULL);
    struct neighbourhood view = { request, picture_new(), boxes };
    view.picture->sideways = true;
    view.picture->weight_is = "what is owned through it";
    view.picture->title =
        g_strdup_printf("References to and from %s", heap_id_text(heap, node).text);

    box_of(&view, &(struct bundle){ .largest = node,
                                    .objects = 1,
                                    .retained_bytes = heap_retained_bytes(heap, node) });
    picture_box(view.picture, 0)->role = BOX_SUBJECT;
    add_side(&view, node, REFERENCES_IN, request->most_boxes / 3);
    add_side(&view, node, REFERENCES_OUT, request->most_boxes / 2);
    return view.picture;
}
