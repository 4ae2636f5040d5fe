/* What goes wrong under a collector that takes any word for a pointer, and never moves an object.
 */
#include <string.h>

#include "analyzer/model/timeline/splintering.h"
#include "analyzer/rules/gather/gather.h"

void gather_splintering(struct gatherer *gatherer)
{
    struct splinter_evidence *splinters = &gatherer->evidence->conservative.splinters;
    double stack = gather_fact(gatherer, FACT_SPLINTERED_STACK);

    if (!gatherer->evidence->runtime->conservative.scanned_in_vain)
        return;
    splinters->growths = fmax(gather_fact(gatherer, FACT_SPLINTERED_GROWTHS), 0);
    splinters->grown_bytes = gather_fact(gatherer, FACT_SPLINTERED_GROWN);
    splinters->free_bytes = gather_fact(gatherer, FACT_SPLINTERED_FREE);
    splinters->request_bytes = gather_fact(gatherer, FACT_SPLINTERED_REQUEST);
    if (stack < gatherer->stacks->count)
        splinters->site = gather_site(gatherer, (uint32_t)stack);
}

static void gather_scanned_data(struct gatherer *gatherer, const struct heap *heap)
{
    const char *suffix = heap->runtime->conservative.scanned_in_vain;
    g_autoptr(GHashTable) sites = tally_new();
    double total = 0;

    for (uint32_t type = 0; type < heap->type_count; type++) {
        const char *title = heap->types[type].title;
        if (!title || !g_str_has_suffix(title, suffix))
            continue;
        g_autofree char *name = g_strndup(title, strlen(title) - strlen(suffix));
        tally_add(sites, gather_keep(gatherer, name), (double)heap->totals[type].live.bytes);
        total += (double)heap->totals[type].live.bytes;
    }
    gatherer->evidence->conservative.scanned_data = tally_rank(gatherer, sites, total);
}

/* Nearly every word on the stack is left over once the program is on its way out. */
static bool is_stray(struct heap *heap, uint32_t label)
{
    const struct runtime_conservative *names = &heap->runtime->conservative;
    const char *name = heap_label(heap, label)->name;

    return names_match(names->inner_pointers, name) ||
           (names_match(names->stray_words, name) && g_strcmp0(heap->info.trigger, "exit") != 0);
}

/* A word of which nothing is known may be a variable, and then explains the object. */
static bool has_only_stray_roots(struct heap *heap, uint32_t node)
{
    struct heap_range incoming = heap_edges_to(heap, node);
    uint32_t roots_end = heap_edges_from(heap, HEAP_ROOT).end;

    for (uint32_t position = incoming.first; position < incoming.end; position++) {
        uint32_t edge = heap_incoming_edge(heap, position), label = heap_edge_label(heap, edge);
        if (edge >= roots_end)
            break;
        if (heap_label(heap, label)->link == LINK_CONSERVATIVE && !is_stray(heap, label))
            return false;
    }
    return true;
}

static void add_stray_route(struct gatherer *gatherer, struct heap *heap, struct heap_route route)
{
    struct stray_evidence *strays = &gatherer->evidence->conservative.strays;
    bool is_root = route.parent == 0;

    if (route.elided ||
        (!is_root && heap_route_hold(heap, route.parent) == HOLD_CONSERVATIVE &&
         !names_match(heap->runtime->conservative.inner_pointers,
                      heap_label(heap, route.label)->name)) ||
        !is_stray(heap, route.label) || !has_only_stray_roots(heap, route.example) ||
        (double)route.retained_bytes <= strays->bytes)
        return;
    const char *label = heap_label(heap, route.label)->name;
    *strays = (struct stray_evidence){
        .bytes = (double)route.retained_bytes,
        .count = (double)route.amount.count,
        .word = is_root ? gather_keep(gatherer, label)
                        : gather_field(gatherer, heap, heap_route_type(heap, route.parent),
                                       route.label),
        .type = gather_keep(gatherer, heap->types[route.type].name),
        .is_inner = names_match(heap->runtime->conservative.inner_pointers, label),
    };
}

static void add_stuck_route(struct gatherer *gatherer, struct heap *heap, struct heap_route route)
{
    struct stuck_evidence *stuck = &gatherer->evidence->conservative.stuck;
    const struct runtime_conservative *names = &heap->runtime->conservative;
    const char *label = heap_label(heap, route.label)->name;
    bool is_cycle = g_strcmp0(label, names->finalizer_cycle) == 0;

    if (!is_cycle && g_strcmp0(label, names->own_finalizer) != 0)
        return;
    stuck->count += (double)route.amount.count;
    stuck->bytes += (double)route.retained_bytes;
    if ((double)route.amount.count <= stuck->commonest.amount)
        return;
    stuck->commonest = (struct culprit){ gather_keep(gatherer, heap->types[route.type].name),
                                         (double)route.amount.count };
    stuck->is_cycle = is_cycle;
}

void gather_conservative(struct gatherer *gatherer, struct heap *heap)
{
    struct conservative_evidence *evidence = &gatherer->evidence->conservative;

    if (!heap->runtime->conservative.scanned_in_vain)
        return;
    gather_scanned_data(gatherer, heap);
    evidence->stack_bytes = (double)heap->held[HOLD_CONSERVATIVE].bytes;
    for (uint32_t i = 1; i < heap->route_count; i++) {
        if (heap_route_hold(heap, i) == HOLD_CONSERVATIVE)
            add_stray_route(gatherer, heap, heap_route(heap, i));
        else if (heap_route_hold(heap, i) == HOLD_FINALIZER)
            add_stuck_route(gatherer, heap, heap_route(heap, i));
    }
}
