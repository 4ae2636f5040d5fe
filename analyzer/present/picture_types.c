/* An arrow stands for the objects of one type whose best path comes through the other. All
 * references would make a tangle in which everything points at strings. */
#include "analyzer/analysis/heap/path_words.h"
#include "analyzer/analysis/heap/types.h"
#include "analyzer/base/order.h"
#include "analyzer/present/shapes.h"
#include "table/format.h"

#define MOST_HOLDERS 3         /* of one type */
#define SMALLEST_PART 0.1      /* of what a type retains, for any holder but its main one */
#define MOST_LESSER_HOLDERS 20 /* in all: arrows across the tree are what makes layout slow */
#define SMALLEST_SHARE 0.01
#define MOST_SUSPECTS 3

struct holding {
    uint32_t holder; /* a kind, or HEAP_NONE for a root */
    uint32_t label;
    uint64_t retained_bytes;
    uint64_t label_bytes; /* of the heaviest route, which gives the label */
};

/* All types of one name. */
struct named_types {
    struct heap_type_sum sum;
    GHashTable *holdings; /* by holder */
    unsigned box;         /* plus 1 */
};

struct type_graph {
    const struct picture_request *request;
    struct picture *picture;
    struct named_types *kinds;
    unsigned lesser_holders;
    double smallest_holding; /* of the heap, for any holder but the main one */
    uint32_t *kind_of_type;  /* HEAP_NONE for those with no live object */
};

static void index_kinds(struct type_graph *graph, const GArray *sums)
{
    const struct heap *heap = graph->request->heap;
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    graph->kinds = g_new0(struct named_types, sums->len);
    for (guint i = 0; i < sums->len; i++) {
        struct named_types *kind = &graph->kinds[i];
        kind->sum = g_array_index(sums, struct heap_type_sum, i);
        kind->holdings = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        g_hash_table_insert(by_name, (char *)heap->types[kind->sum.type].name, kind);
    }
    graph->kind_of_type = g_new(uint32_t, heap->type_count);
    for (uint32_t type = 0; type < heap->type_count; type++) {
        const struct named_types *kind = g_hash_table_lookup(by_name, heap->types[type].name);
        graph->kind_of_type[type] = kind ? (uint32_t)(kind - graph->kinds) : HEAP_NONE;
    }
}

static void add_up_routes(struct type_graph *graph)
{
    struct heap *heap = graph->request->heap;
    for (uint32_t number = 1; number < heap->route_count; number++) {
        struct heap_route route = heap_route(heap, number);
        uint32_t held = graph->kind_of_type[route.type];
        uint32_t holder =
            route.parent ? graph->kind_of_type[heap_route_type(heap, route.parent)] : HEAP_NONE;
        if (route.elided || held == HEAP_NONE || held == holder)
            continue;

        GHashTable *holdings = graph->kinds[held].holdings;
        struct holding *holding = g_hash_table_lookup(holdings, GUINT_TO_POINTER(holder));
        if (!holding) {
            holding = g_new(struct holding, 1);
            *holding = (struct holding){ .holder = holder };
            g_hash_table_insert(holdings, GUINT_TO_POINTER(holder), holding);
        }
        holding->retained_bytes += route.retained_bytes;
        if (route.retained_bytes >= holding->label_bytes) {
            holding->label = route.label;
            holding->label_bytes = route.retained_bytes;
        }
    }
}

static int heaviest_first(const void *a, const void *b)
{
    const struct holding *x = a, *y = b;
    if (x->retained_bytes != y->retained_bytes)
        return COMPARE_DESCENDING(x->retained_bytes, y->retained_bytes);
    return COMPARE_ASCENDING(x->holder, y->holder);
}

static bool has_room(const struct type_graph *graph)
{
    return graph->picture->boxes->len < graph->request->most_boxes;
}

static void add_kind(struct type_graph *graph, struct named_types *kind)
{
    const struct heap *heap = graph->request->heap;
    const struct heap_selection *selection = graph->request->selection;
    struct box box = {
        .role = selection && selection->has_type[kind->sum.type] ? BOX_SUBJECT : BOX_PLAIN,
        .name = heap->types[kind->sum.type].name,
        .count = kind->sum.count,
        .figure = picture_text(graph->picture, "%s, retaining %s",
                               format_bytes((int64_t)kind->sum.bytes).text,
                               format_bytes((int64_t)kind->sum.retained_bytes).text),
        .weight = shape_share_of_heap(heap, kind->sum.retained_bytes),
    };
    kind->box = picture_add_box(graph->picture, box) + 1;
}

/* Adds the type, and its holders up to the roots, the main one first. */
static void add_with_holders(struct type_graph *graph, struct named_types *kind)
{
    const struct picture_request *request = graph->request;
    add_kind(graph, kind);
    g_autoptr(GList) holdings =
        g_list_sort(g_hash_table_get_values(kind->holdings), heaviest_first);
    unsigned drawn = 0;
    for (const GList *item = holdings; item && drawn < MOST_HOLDERS; item = item->next, drawn++) {
        const struct holding *holding = item->data;
        if (drawn &&
            (double)holding->retained_bytes < SMALLEST_PART * (double)kind->sum.retained_bytes)
            break;
        if (drawn &&
            shape_share_of_heap(request->heap, holding->retained_bytes) < graph->smallest_holding)
            break;
        if (drawn && graph->lesser_holders++ >= MOST_LESSER_HOLDERS)
            break;

        struct arrow arrow = { .to = kind->box - 1,
                               .weight =
                                   shape_share_of_heap(request->heap, holding->retained_bytes) };
        g_autofree char *label = heap_label_text(request->heap, holding->label);
        if (holding->holder != HEAP_NONE) {
            struct named_types *holder = &graph->kinds[holding->holder];
            if (!holder->box && !has_room(graph))
                continue;
            if (!holder->box)
                add_with_holders(graph, holder);
            arrow.from = holder->box - 1;
        }
        arrow.label = label;
        arrow.style =
            shape_reference(request, graph->picture, HEAP_ROOT, holding->label, HEAP_ROOT).style;
        picture_add_arrow(graph->picture, arrow);
    }
}

static void add_marked(struct type_graph *graph, uint32_t type, const char *remark)
{
    if (graph->kind_of_type[type] == HEAP_NONE)
        return;
    struct named_types *kind = &graph->kinds[graph->kind_of_type[type]];
    if (!kind->box && has_room(graph))
        add_with_holders(graph, kind);
    if (kind->box) {
        picture_box(graph->picture, kind->box - 1)->role = BOX_SUBJECT;
        picture_box(graph->picture, kind->box - 1)->remark = remark;
    }
}

static void add_suspects(struct type_graph *graph)
{
    struct heap *heap = graph->request->heap;
    g_autoptr(GArray) suspects = heap_suspects(heap);
    for (guint i = 0; i < MIN(suspects->len, MOST_SUSPECTS); i++) {
        const struct heap_suspect *suspect = &g_array_index(suspects, struct heap_suspect, i);
        add_marked(graph, suspect->items.type, "piles up");
        if (suspect->holder != HEAP_ROOT)
            add_marked(graph, heap_type_of(heap, suspect->holder), "leak suspect");
    }
}

struct picture *picture_of_types(const struct picture_request *request)
{
    const struct heap_selection *selection = request->selection;
    g_autoptr(GArray) sums = heap_type_sums(request->heap, NULL, TYPES_BY_BYTES);
    struct type_graph graph = { .request = request, .picture = picture_new() };
    index_kinds(&graph, sums);
    add_up_routes(&graph);
    picture_add_box(graph.picture, (struct box){ .role = BOX_ROOT, .name = "roots" });

    double smallest = SMALLEST_SHARE * PICTURE_DEFAULT_BOXES / request->most_boxes;
    if (!selection) {
        graph.smallest_holding = 2 * smallest;
        add_suspects(&graph);
    }
    for (guint i = 0; i < sums->len && has_room(&graph); i++) {
        struct named_types *kind = &graph.kinds[i];
        bool wanted =
            selection ? selection->has_type[kind->sum.type]
                      : i == 0 || shape_share_of_heap(request->heap, kind->sum.bytes) >= smallest;
        if (wanted && !kind->box)
            add_with_holders(&graph, kind);
    }

    int64_t left_types = 0, left_bytes = 0;
    for (guint i = 0; i < sums->len; i++) {
        left_types += !graph.kinds[i].box;
        left_bytes += graph.kinds[i].box ? 0 : (int64_t)graph.kinds[i].sum.bytes;
        g_hash_table_unref(graph.kinds[i].holdings);
    }
    graph.picture->title =
        g_strdup_printf("Which types hold %s", selection ? request->selector : "which");
    if (left_types)
        picture_note(graph.picture, "Left out: %s with %s, and each type's lesser holders.",
                     format_counted(left_types, "type").text, format_bytes(left_bytes).text);
    g_free(graph.kinds);
    g_free(graph.kind_of_type);
    return graph.picture;
}
