/* What the objects of a snapshot show. */
#include "analyzer/analysis/causes/holding.h"
#include "analyzer/analysis/heap/old_to_young.h"
#include "analyzer/analysis/heap/waste.h"
#include "analyzer/analysis/together.h"
#include "analyzer/rules/gather/gather.h"
#include "analyzer/store/heap/raw_paths.h"
#include "analyzer/store/heap/summaries.h"

#define FILLING_SAMPLES 100

/* Only the largest piles of each kind are listed. Those too small for that are taken to have the
 * same holders, pile for pile. */
static void add_up_holders(struct gatherer *gatherer, struct heap *heap, const GArray *list,
                           const double *totals, GHashTable *holders)
{
    const struct heap_waste *piles = (const void *)list->data;
    double counts[WASTE_KIND_COUNT] = { 0 }, listed_bytes[WASTE_KIND_COUNT] = { 0 };

    for (guint i = 0; i < list->len; i++) {
        counts[piles[i].kind]++;
        listed_bytes[piles[i].kind] += (double)piles[i].wasted_bytes;
    }
    for (guint i = 0; i < list->len; i++) {
        enum waste_kind kind = piles[i].kind;
        g_autofree char *holder = heap_waste_holder(heap, piles[i].example);
        tally_add(holders, gather_keep(gatherer, holder),
                  (double)piles[i].wasted_bytes +
                      (totals[kind] - listed_bytes[kind]) / counts[kind]);
    }
}

/* The part of the listed duplicates that are strings. The others are arrays. */
static double string_share(const struct heap *heap, const GArray *piles)
{
    double all_bytes = 0, string_bytes = 0;

    for (guint i = 0; i < piles->len; i++) {
        const struct heap_waste *pile = &g_array_index(piles, struct heap_waste, i);
        double bytes = pile->kind == WASTE_DUPLICATES ? (double)pile->wasted_bytes : 0;
        all_bytes += bytes;
        string_bytes += heap->types[pile->type].kind == KIND_STRING ? bytes : 0;
    }
    return all_bytes > 0 ? string_bytes / all_bytes : 0;
}

/* Describes the first pile that the chief waster holds. */
static void describe_waster(struct gatherer *gatherer, struct heap *heap, const GArray *piles)
{
    struct heap_evidence *found = &gatherer->evidence->heap;
    for (guint i = 0; i < piles->len; i++) {
        uint32_t example = g_array_index(piles, struct heap_waste, i).example;
        g_autofree char *holder = heap_waste_holder(heap, example);
        if (g_strcmp0(holder, found->waster.name) != 0)
            continue;
        g_autofree char *field = heap_waste_field(heap, example);
        g_autofree char *steps = heap_waste_steps(heap, example);
        g_autoptr(HeapPath) path = heap_path_to_node(heap, example);
        g_autofree char *lineage = heap_lineage(heap, path, path->steps->len);
        found->waster_lineage = gather_keep(gatherer, lineage);
        found->waster_field = gather_keep(gatherer, field);
        found->waster_steps.held_by = gather_keep(gatherer, steps);
        return;
    }
}

static void gather_waste(struct gatherer *gatherer, struct heap *heap)
{
    struct heap_evidence *found = &gatherer->evidence->heap;
    double totals[WASTE_KIND_COUNT];
    g_autoptr(GHashTable) holders = tally_new();

    if (gatherer->error || !heap_read_wasted_bytes(heap, totals, &gatherer->error))
        return;
    found->duplicate_bytes = totals[WASTE_DUPLICATES];
    found->sparse_bytes = totals[WASTE_SPARSE];
    if (!(fmax(found->duplicate_bytes, found->sparse_bytes) > 0))
        return;
    g_autoptr(GArray) piles = heap_read_waste(heap, &gatherer->error);
    if (!piles)
        return;
    add_up_holders(gatherer, heap, piles, totals, holders);
    found->string_share = string_share(heap, piles);
    found->waster = tally_worst(gatherer, holders);
    describe_waster(gatherer, heap, piles);
}

static void gather_boxes(struct gatherer *gatherer, const struct heap *heap)
{
    struct culprit *boxed = &gatherer->evidence->heap.boxed;
    uint64_t most = 0;

    if (!heap->runtime->dumps.boxes)
        return;
    boxed->amount = 0;
    for (uint32_t type = 0; type < heap->type_count; type++) {
        uint64_t bytes = heap->types[type].kind == KIND_BOXED ? heap->totals[type].live.bytes : 0;
        boxed->amount += (double)bytes;
        if (bytes > most)
            boxed->name = gather_keep(gatherer, heap->types[type].name);
        most = MAX(most, bytes);
    }
}

static double references_of(struct heap *heap, uint32_t node)
{
    struct heap_range edges = heap_edges_from(heap, node);
    return edges.end - edges.first;
}

/* A dump may list an object's references twice: as its own, and in the backing store that has
 * them. This marks the routes of such stores, and gives the references in them. */
static double find_backing_stores(struct heap *heap, bool *is_store)
{
    double references = 0;

    for (uint32_t number = 1; number < heap->route_count; number++) {
        if (heap->types[heap_route_type(heap, number)].kind != KIND_ARRAY)
            continue;
        const char *via = heap_label(heap, heap_route(heap, number).label)->name;
        is_store[number] = names_match(heap->runtime->names.backing_stores, via);
    }
    for (uint32_t type = 0; type < heap->type_count; type++) {
        const struct heap_type_totals *totals = &heap->totals[type];
        for (uint32_t i = 0; heap->types[type].kind == KIND_ARRAY && i < totals->live.count; i++) {
            uint32_t node = heap_instance(heap, totals->first_instance + i);
            references += is_store[heap_route_of(heap, node)] ? references_of(heap, node) : 0;
        }
    }
    return references;
}

/* A library's array or table goes by the program's field that leads to it, if one is near. */
static const char *owner_name(struct gatherer *gatherer, struct heap *heap, uint32_t number)
{
    struct heap_route route = heap_route(heap, number);
    uint32_t type = route.type;

    for (int up = 0; up < 4 && heap->types[type].library && !route.elided && route.parent; up++) {
        struct heap_route parent = heap_route(heap, route.parent);
        if (!heap->types[parent.type].library)
            return gather_field(gatherer, heap, parent.type, route.label);
        route = parent;
    }
    return gather_keep(gatherer, heap->types[type].name);
}

/* The slots of an array that is filled with one object, as JavaScript's null is, link nothing. */
static bool is_filled_with_one(struct heap *heap, uint32_t node)
{
    struct heap_range edges = heap_edges_from(heap, node);
    uint32_t stride = (edges.end - edges.first) / FILLING_SAMPLES, same = 0;
    if (stride < FILLING_SAMPLES)
        return false;
    uint32_t middle = heap_edge_target(heap, edges.first + stride * FILLING_SAMPLES / 2);
    for (uint32_t i = 0; i < FILLING_SAMPLES; i++)
        same += heap_edge_target(heap, edges.first + i * stride) == middle;
    return same >= FILLING_SAMPLES * 9 / 10;
}

static void gather_connections(struct gatherer *gatherer, struct heap *heap)
{
    struct heap_evidence *found = &gatherer->evidence->heap;
    g_autofree bool *is_store = g_new0(bool, heap->route_count + 1);

    found->objects = (double)heap->reachable_end - 1;
    found->references = (double)heap->edge_count - references_of(heap, HEAP_ROOT);
    for (uint32_t garbage = heap->reachable_end; garbage < heap->node_count; garbage++)
        found->references -= references_of(heap, garbage);
    if (heap->runtime->names.backing_stores)
        found->references -= find_backing_stores(heap, is_store);
    if (found->references <= DENSE_REFERENCES * found->objects)
        return;

    g_autofree double *of_route = g_new0(double, heap->route_count + 1);
    g_autoptr(GHashTable) owners = tally_new();
    for (uint32_t node = 1; node < heap->reachable_end; node++) {
        uint32_t route = heap_route_of(heap, node);
        if (!is_store[route] && is_filled_with_one(heap, node))
            found->references -= references_of(heap, node);
        else
            of_route[route] += references_of(heap, node);
    }
    for (uint32_t route = 1; route < heap->route_count; route++) {
        if (!is_store[route] && of_route[route] > found->references / 10000)
            tally_add(owners, owner_name(gatherer, heap, route), of_route[route]);
    }
    found->most_connected = tally_worst(gatherer, owners);
}

static void gather_running_finalizer(struct gatherer *gatherer, struct heap *heap)
{
    struct finalizer_evidence *finalizers = &gatherer->evidence->finalizers;
    g_autoptr(GArray) threads = heap->runtime->names.finalizers ? heap_threads(heap) : NULL;

    for (guint i = 0; threads && i < threads->len; i++) {
        g_autoptr(GArray) stack =
            heap_stack_frames(heap, g_array_index(threads, struct heap_thread, i).stack);
        const struct heap_frame *frames = (const struct heap_frame *)stack->data;
        for (guint depth = 0; depth < stack->len; depth++) {
            if (!names_match(heap->runtime->names.finalizers, frames[depth].function))
                continue;
            finalizers->running = gather_keep(gatherer, frames[depth].function);
            finalizers->running_callee = depth ? gather_keep(gatherer, frames[0].function) : NULL;
            return;
        }
    }
}

static bool is_stuck_root(const struct runtime_description *runtime, const char *name)
{
    const struct runtime_conservative *names = &runtime->conservative;
    return names_match(PATTERNS(names->finalizer_cycle, names->own_finalizer), name);
}

/* The objects that wait are those at the end of a finalizer's link. The rest hang from them. */
static void gather_finalizer_queue(struct gatherer *gatherer, struct heap *heap)
{
    struct finalizer_evidence *finalizers = &gatherer->evidence->finalizers;
    uint64_t most = 0;

    if (!heap->runtime->dumps.finalizer_queue)
        return;
    finalizers->waiting = 0;
    finalizers->waiting_bytes = (double)heap->held[HOLD_FINALIZER].bytes;
    for (uint32_t i = 1; heap->held[HOLD_FINALIZER].count && i < heap->route_count; i++) {
        if (heap_route_hold(heap, i) != HOLD_FINALIZER)
            continue;
        struct heap_route route = heap_route(heap, i);
        if (heap_label(heap, route.label)->link != LINK_FINALIZER ||
            heap->types[route.type].kind == KIND_GROUP ||
            is_stuck_root(heap->runtime, heap_label(heap, route.label)->name))
            continue;
        finalizers->waiting += (double)route.amount.count;
        if (route.amount.count > most && !(finalizers->backlog > 0))
            finalizers->waiting_type = gather_keep(gatherer, heap->types[route.type].name);
        most = MAX(most, route.amount.count);
    }
}

/* The field that most of these references are in. */
static struct culprit commonest_field(struct gatherer *gatherer, struct heap *heap,
                                      const GArray *edges)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL); /* by type and label */
    uint64_t commonest = 0, most = 0;

    for (guint i = 0; i < edges->len; i++) {
        uint32_t edge = g_array_index(edges, uint32_t, i);
        uint64_t field = (uint64_t)heap_type_of(heap, heap_edge_source(heap, edge)) << 32 |
                         heap_edge_label(heap, edge);
        size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, GSIZE_TO_POINTER(field))) + 1;
        g_hash_table_insert(counts, GSIZE_TO_POINTER(field), GSIZE_TO_POINTER(count));
        commonest = count > most ? field : commonest;
        most = MAX(most, count);
    }
    return (struct culprit){ gather_field(gatherer, heap, commonest >> 32, (uint32_t)commonest),
                             (double)most };
}

static void gather_old_to_young(struct gatherer *gatherer, struct heap *heap)
{
    struct heap_evidence *found = &gatherer->evidence->heap;
    uint64_t young_objects;
    g_autoptr(GArray) edges = heap_old_to_young(heap, &young_objects);

    found->young_objects = (double)young_objects;
    found->old_to_young = edges->len;
    /* Naming the field is slow, and no rule blames one for fewer references than this. */
    if (edges->len > young_objects / 4)
        found->old_field = commonest_field(gatherer, heap, edges);
}

struct halves {
    struct gatherer *gatherer;
    struct heap *heap;
};

/* The second half scans every object, and may run on another connection. */
static bool gather_half(size_t half, const struct scope *scope, void *context, GError **error)
{
    const struct halves *halves = context;
    if (half == 0) {
        gather_suspects(halves->gatherer, halves->heap);
        gather_waste(halves->gatherer, halves->heap);
        gather_boxes(halves->gatherer, halves->heap);
        gather_connections(halves->gatherer, halves->heap);
        return true;
    }
    g_autoptr(Heap) heap = heap_open_by_id(scope->store, halves->heap->id, error);
    if (heap)
        heap_set_raw_paths(heap, heap_has_raw_paths(halves->heap));
    if (heap)
        gather_old_to_young(halves->gatherer, heap);
    return heap && heap_check(heap, error);
}

void gather_heap_contents(struct gatherer *gatherer, struct heap *heap)
{
    g_autoptr(GError) error = NULL;
    if (!ask_together(&(struct scope){ .store = heap->store }, heap->info.has_generations ? 2 : 1,
                      gather_half, &(struct halves){ gatherer, heap }, &error) &&
        !gatherer->error)
        gatherer->error = g_steal_pointer(&error);
}

void gather_heap(struct gatherer *gatherer, struct heap *heap)
{
    struct evidence *evidence = gatherer->evidence;

    evidence->heap.bytes = (double)heap->live.bytes;
    evidence->heap.at_failure = g_strcmp0(heap->info.trigger, "oom") == 0;
    evidence->memory.peak_bytes = fmax(evidence->memory.peak_bytes, evidence->heap.bytes);
    gather_finalizer_queue(gatherer, heap);
    gather_running_finalizer(gatherer, heap);
}
