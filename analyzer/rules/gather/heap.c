/* What a snapshot shows, and what two or three show together. */
#include "analyzer/analysis/heap/diff.h"
#include "analyzer/analysis/heap/leaks.h"
#include "analyzer/analysis/heap/waste.h"
#include "analyzer/rules/gather/gather.h"

static const char *path_of_route(struct gatherer *gatherer, struct heap *heap, uint32_t route)
{
    g_autoptr(HeapPath) path = heap_path_of_route(heap, route);
    g_autofree char *text = heap_path_text(heap, path);
    return gather_keep(gatherer, text);
}

/* "Type.field", or "Type[]" for an array's elements. */
static const char *field_name(struct gatherer *gatherer, const struct heap *heap, uint32_t type,
                              uint32_t label)
{
    const char *title = heap_type_title(&heap->types[type]), *field = heap->labels[label].name;
    if (!field || label == LABEL_ELEMENT)
        return gather_keep(gatherer, title);
    return gather_name(gatherer, "%s.%s", title, field + (g_str_has_prefix(field, "[].") ? 3 : 0));
}

static const char *root_name(struct gatherer *gatherer, struct heap *heap, uint32_t label)
{
    g_autofree char *text = heap_label_text(heap, label);
    return gather_keep(gatherer, text);
}

static uint32_t index_of_most(const uint64_t *amounts, uint32_t count)
{
    uint32_t most = 0;
    for (uint32_t i = 1; i < count; i++)
        most = amounts[i] > amounts[most] ? i : most;
    return most;
}

/* The holder's field through which the items are reached. A library's container has no field that
 * the user knows, so it goes by the field or variable that refers to it. */
static const char *holder_name(struct gatherer *gatherer, struct heap *heap,
                               const struct heap_suspect *suspect)
{
    g_autoptr(HeapPath) path = heap_path_of_route(heap, suspect->item_route);
    const struct heap_step *steps = (const void *)path->steps->data;

    if (suspect->holder == HEAP_ROOT)
        return path->steps->len ? root_name(gatherer, heap, steps[0].label) : NULL;

    uint32_t type = heap_type_of(heap, suspect->holder), label = LABEL_UNNAMED;
    for (guint i = 0; i < path->steps->len; i++) {
        if (steps[i].route != heap_route_of(heap, suspect->holder))
            continue;
        if (heap->types[type].library && steps[i].label != LABEL_ELEMENT &&
            heap->labels[steps[i].label].name)
            return i > 0 ? field_name(gatherer, heap, steps[i - 1].type, steps[i].label)
                         : root_name(gatherer, heap, steps[0].label);
        label = i + 1 < path->steps->len ? steps[i + 1].label : label;
    }
    return field_name(gatherer, heap, type, label);
}

static void gather_suspect(struct gatherer *gatherer, struct heap *heap)
{
    struct heap_evidence *found = &gatherer->evidence->heap;
    g_autoptr(GArray) suspects = heap_suspects(heap);
    if (suspects->len == 0)
        return;

    const struct heap_suspect *suspect = &g_array_index(suspects, struct heap_suspect, 0);
    found->suspect =
        (struct culprit){ holder_name(gatherer, heap, suspect), (double)suspect->reached_bytes };
    found->suspect_items = (double)suspect->item_count;
    found->suspect_item_type =
        gather_keep(gatherer, heap->types[heap_route_type(heap, suspect->item_route)].name);
    found->suspect_path = path_of_route(gatherer, heap, suspect->item_route);
}

/* Only the largest piles of each kind are listed. Those too small for that are taken to have the
 * same holders, pile for pile. */
static void add_up_holders(const struct table *piles, const char *kind, double all_bytes,
                           GHashTable *holders)
{
    double count = 0, unlisted_bytes = all_bytes;

    for (size_t row = 0; row < piles->row_count; row++) {
        if (g_strcmp0(table_get(piles, row, "kind").text, kind) != 0)
            continue;
        count++;
        unlisted_bytes -= cell_number(table_get(piles, row, "wasted_bytes"));
    }
    for (size_t row = 0; row < piles->row_count; row++) {
        if (g_strcmp0(table_get(piles, row, "kind").text, kind) == 0)
            tally_add(holders, table_get(piles, row, "held_by").text,
                      cell_number(table_get(piles, row, "wasted_bytes")) + unlisted_bytes / count);
    }
}

static void gather_waste(struct gatherer *gatherer, struct heap *heap)
{
    struct heap_evidence *found = &gatherer->evidence->heap;
    g_autofree char *sql = g_strdup_printf(
        "SELECT duplicate_bytes, sparse_bytes FROM snapshots WHERE id = %" G_GINT64_FORMAT,
        heap->id);
    g_autoptr(Table) piles = table_new(TABLE_UNLIMITED);
    g_autoptr(GHashTable) holders = tally_new();

    ASK(gatherer, sql, &found->duplicate_bytes, &found->sparse_bytes);
    if (!(fmax(found->duplicate_bytes, found->sparse_bytes) > 0) ||
        !heap_waste_table(heap, false, piles, &gatherer->error))
        return;
    add_up_holders(piles, "duplicates", found->duplicate_bytes, holders);
    add_up_holders(piles, "sparse", found->sparse_bytes, holders);
    found->waster = tally_worst(gatherer, holders);
}

/* V8 boxes numbers as it sees fit, and a .gcdump does not mark boxes. */
static void gather_boxes(struct gatherer *gatherer, const struct heap *heap)
{
    struct culprit *boxed = &gatherer->evidence->heap.boxed;
    enum runtime runtime = gatherer->evidence->runtime;
    uint64_t most = 0;

    if (runtime != RUNTIME_JAVA && runtime != RUNTIME_LIBGC)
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

static void gather_connections(struct gatherer *gatherer, struct heap *heap)
{
    struct heap_evidence *found = &gatherer->evidence->heap;
    struct heap_range roots = heap_edges_from(heap, HEAP_ROOT);

    found->objects = (double)heap->node_count - 1;
    found->references = (double)heap->edge_count - (roots.end - roots.first);
    if (found->references <= DENSE_REFERENCES * found->objects)
        return;

    g_autofree uint64_t *references = g_new0(uint64_t, heap->type_count);
    for (uint32_t node = 1; node < heap->node_count; node++) {
        struct heap_range edges = heap_edges_from(heap, node);
        references[heap_type_of(heap, node)] += edges.end - edges.first;
    }
    uint32_t type = index_of_most(references, heap->type_count);
    found->most_connected =
        (struct culprit){ gather_keep(gatherer, heap->types[type].name), (double)references[type] };
}

/* The objects that wait are those at the end of a finalizer's link. The rest hang from them. */
static void gather_finalizer_queue(struct gatherer *gatherer, struct heap *heap)
{
    struct finalizer_evidence *finalizers = &gatherer->evidence->finalizers;
    uint64_t most = 0;

    if (gatherer->evidence->runtime == RUNTIME_V8)
        return;
    finalizers->waiting = 0;
    finalizers->waiting_bytes = (double)heap->held[HOLD_FINALIZER].bytes;
    for (uint32_t i = 1; heap->held[HOLD_FINALIZER].count && i < heap->route_count; i++) {
        struct heap_route route = heap_route(heap, i);
        if (route.hold != HOLD_FINALIZER || heap->labels[route.label].link != LINK_FINALIZER ||
            heap->types[route.type].kind == KIND_GROUP)
            continue;
        finalizers->waiting += (double)route.amount.count;
        if (route.amount.count > most && !(finalizers->backlog > 0))
            finalizers->waiting_type = gather_keep(gatherer, heap->types[route.type].name);
        most = MAX(most, route.amount.count);
    }
}

static bool is_young(struct heap *heap, uint32_t node)
{
    enum heap_generation generation = state_generation(heap_state(heap, node));
    return generation == HEAP_GEN_0 || generation == HEAP_GEN_1;
}

static void gather_old_to_young(struct gatherer *gatherer, struct heap *heap)
{
    struct heap_evidence *found = &gatherer->evidence->heap;
    g_autoptr(GHashTable) fields =
        g_hash_table_new(NULL, NULL); /* a type and a label, to a count */
    uint64_t worst = 0;

    found->old_to_young = 0;
    for (uint32_t node = 1; node < heap->reachable_end; node++) {
        if (!is_young(heap, node))
            continue;
        found->young_objects++;
        struct heap_range incoming = heap_edges_to(heap, node);
        for (uint32_t at = incoming.first; at < incoming.end; at++) {
            uint32_t edge = heap_incoming_edge(heap, at), source = heap_edge_source(heap, edge);
            if (source == HEAP_ROOT || is_young(heap, source))
                continue;
            uint64_t field =
                (uint64_t)heap_type_of(heap, source) << 32 | heap_edge_label(heap, edge);
            size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(fields, (void *)field)) + 1;
            g_hash_table_insert(fields, (void *)field, GSIZE_TO_POINTER(count));
            found->old_to_young++;
            if ((double)count > found->old_field.amount) {
                found->old_field.amount = (double)count;
                worst = field;
            }
        }
    }
    if (found->old_to_young > 0)
        found->old_field.name = field_name(gatherer, heap, worst >> 32, (uint32_t)worst);
}

void gather_heap_contents(struct gatherer *gatherer, struct heap *heap)
{
    gather_suspect(gatherer, heap);
    gather_waste(gatherer, heap);
    gather_boxes(gatherer, heap);
    gather_connections(gatherer, heap);
    if (heap->info.has_generations)
        gather_old_to_young(gatherer, heap);
}

void gather_heap(struct gatherer *gatherer, struct heap *heap)
{
    struct evidence *evidence = gatherer->evidence;

    evidence->heap.bytes = (double)heap->live.bytes;
    evidence->memory.peak_bytes = fmax(evidence->memory.peak_bytes, evidence->heap.bytes);
    gather_finalizer_queue(gatherer, heap);
}

void gather_heap_growth(struct gatherer *gatherer, struct heap *earlier, struct heap *previous,
                        struct heap *heap)
{
    struct growth_evidence *growth = &gatherer->evidence->growth;
    if (!previous)
        return;
    growth->snapshots = earlier ? 3 : 2;
    growth->previous_bytes = (double)previous->live.bytes;
    growth->earlier_bytes = (double)(earlier ? earlier : previous)->live.bytes;
    if ((double)heap->live.bytes <= growth->earlier_bytes)
        return;

    g_autoptr(GArray) changes = heap_growth(earlier ? earlier : previous, heap, DIFF_BY_PATH);
    uint32_t route = changes->len ? g_array_index(changes, struct heap_growth, 0).after : HEAP_NONE;
    if (route != HEAP_NONE)
        growth->grower = path_of_route(gatherer, heap, route);
}
