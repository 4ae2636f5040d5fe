/* Who holds much of a snapshot, and whose holdings grow. */
#include "analyzer/analysis/heap/growers.h"
#include "analyzer/analysis/heap/holder_names.h"
#include "analyzer/rules/gather/gather.h"
#include "analyzer/store/heap/summaries.h"

#define MANY_OBJECTS 16

/* Keeps a new text with the evidence, and frees it. */
static const char *keep_new(struct gatherer *gatherer, char *text)
{
    g_autofree char *owned = text;
    return gather_keep(gatherer, owned);
}

const char *gather_field(struct gatherer *gatherer, const struct heap *heap, uint32_t type,
                         uint32_t label)
{
    return keep_new(gatherer, heap_field_name(heap, type, label));
}

/* Whether the items are the modules that the runtime has loaded, or hang from them one by one. */
static bool is_loaded_code(struct heap *heap, const struct heap_path *path)
{
    for (guint i = 0; i < path->steps->len; i++) {
        const struct heap_step *step = heap_path_step(path, i);
        if (heap_route(heap, step->route).amount.count >= MANY_OBJECTS)
            return names_match(heap->runtime->names.modules, heap->types[step->type].name);
    }
    return false;
}

void gather_suspects(struct gatherer *gatherer, struct heap *heap)
{
    struct heap_evidence *found = &gatherer->evidence->heap;
    g_autoptr(GArray) suspects = heap_suspects(heap);

    found->suspect_count = MIN(suspects->len, G_N_ELEMENTS(found->suspects));
    for (size_t i = 0; i < found->suspect_count; i++) {
        const struct heap_suspect *suspect = &g_array_index(suspects, struct heap_suspect, i);
        found->suspects[i] = (struct suspect_evidence){
            .holder = gather_keep(gatherer, suspect->name),
            .item_type = gather_keep(gatherer, heap->types[suspect->items.type].name),
            .path = keep_new(gatherer, heap_path_text(heap, suspect->path)),
            .bytes = (double)heap_suspect_bytes(suspect),
            .items = (double)suspect->items.count,
            .growth_share = NAN,
            .is_loaded_code = is_loaded_code(heap, suspect->path),
        };
    }
}

/* What a site allocated late and kept is shared among the places where its samples were found. */
static struct heap_gains *gains_by_sites(struct gatherer *gatherer, struct heap *heap)
{
    g_autoptr(GArray) list = gatherer->error ? NULL : heap_read_sampled(heap, &gatherer->error);
    if (!list)
        return NULL;
    const struct sampled_object *objects = (const void *)list->data;
    g_autoptr(GHashTable) samples_of_site = tally_new();
    g_autofree double *bytes_of_route = g_new0(double, heap->route_count);

    for (guint i = 0; i < list->len; i++)
        tally_add(samples_of_site, stacks_site(gatherer->stacks, objects[i].stack)->label, 1);
    for (guint i = 0; i < list->len; i++) {
        const char *site = stacks_site(gatherer->stacks, objects[i].stack)->label;
        const double *bytes = g_hash_table_lookup(gatherer->late_survivors, site);
        if (bytes)
            bytes_of_route[objects[i].route] +=
                *bytes / *(const double *)g_hash_table_lookup(samples_of_site, site);
    }
    return heap_gains_estimated(heap, bytes_of_route);
}

static void name_growers(struct gatherer *gatherer, struct heap *heap,
                         const struct heap_gains *gains)
{
    struct evidence *evidence = gatherer->evidence;
    g_autoptr(GArray) suspects = heap_suspects(heap);

    if (!(gains->gained_bytes > 0))
        return;
    for (size_t i = 0; i < evidence->heap.suspect_count; i++)
        evidence->heap.suspects[i].growth_share =
            heap_gain_of_suspect(gains, &g_array_index(suspects, struct heap_suspect, i)) /
            gains->gained_bytes;
    if (gains->growers->len == 0)
        return;
    g_autoptr(HeapPath) path =
        heap_path_of_route(heap, g_array_index(gains->growers, struct heap_grower, 0).item_route);
    evidence->growth.path = keep_new(gatherer, heap_path_text(heap, path));
}

void gather_heap_growth(struct gatherer *gatherer, struct heap *earlier, struct heap *previous,
                        struct heap *heap)
{
    struct growth_evidence *growth = &gatherer->evidence->growth;
    struct heap *first = earlier ? earlier : previous;

    if (previous) {
        double span_ns = (double)heap->info.time_ns - (double)first->info.time_ns;
        double last_ns = (double)heap->info.time_ns - (double)previous->info.time_ns;
        growth->snapshots = earlier ? 3 : 2;
        growth->previous_bytes = (double)previous->live.bytes;
        growth->earlier_bytes = (double)first->live.bytes;
        growth->last_interval_share = !earlier ? 1 : span_ns > 0 ? last_ns / span_ns : 0.5;
    }
    bool grew = first && heap->live.bytes > first->live.bytes;
    if (!grew && g_hash_table_size(gatherer->late_survivors) == 0)
        return;

    g_autoptr(HeapGains) gains =
        grew ? heap_gains_between(first, heap) : gains_by_sites(gatherer, heap);
    if (gains)
        name_growers(gatherer, heap, gains);
}
