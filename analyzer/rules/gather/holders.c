/* Who holds much of a snapshot, and whose holdings grow. */
#include "analyzer/analysis/heap/crowds.h"
#include "analyzer/analysis/heap/diff.h"
#include "analyzer/analysis/heap/growers.h"
#include "analyzer/analysis/heap/holder_names.h"
#include "analyzer/analysis/heap/path_words.h"
#include "analyzer/analysis/heap/weight.h"
#include "analyzer/rules/gather/gather.h"
#include "analyzer/store/heap/summaries.h"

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

static bool is_code(const struct heap *heap, const struct heap_step *step)
{
    return names_match(heap->runtime->names.modules, heap->types[step->type].name);
}

/* Whether the items are the pieces of code that the runtime has loaded, hang from them one by one,
 * or lie directly in one. What a single module keeps in a collection is the program's. */
static bool is_loaded_code(struct heap *heap, const struct heap_path *path)
{
    guint length = path->steps->len;
    if (length > 1 && is_code(heap, heap_path_step(path, length - 2)))
        return true;
    for (guint i = 0; i < length; i++) {
        const struct heap_step *step = heap_path_step(path, i);
        if (heap_route(heap, step->route).amount.count >= CROWD_LEAST_ITEMS)
            return is_code(heap, step);
    }
    return false;
}

static enum keeper keeper_of(const struct heap *heap, const struct heap_path *path)
{
    for (guint i = 0; i < path->steps->len; i++) {
        if (heap_label(heap, heap_path_step(path, i)->label)->link == LINK_DEPENDENT)
            return KEEPER_WEAK_TABLE;
    }
    return path->hold == HOLD_UNKNOWN ? KEEPER_MISSING_ROOT : KEEPER_ORDINARY;
}

static struct steps_evidence keep_steps(struct gatherer *gatherer, struct heap *heap,
                                        const struct heap_path *path,
                                        const struct heap_path *weight)
{
    return (struct steps_evidence){ keep_new(gatherer, heap_held_by_lines(heap, path)),
                                    keep_new(gatherer, heap_weight_lines(heap, weight)) };
}

void gather_suspects(struct gatherer *gatherer, struct heap *heap)
{
    struct heap_evidence *found = &gatherer->evidence->heap;
    g_autoptr(GArray) suspects = heap_suspects(heap);

    found->suspect_count = MIN(suspects->len, G_N_ELEMENTS(found->suspects));
    for (size_t i = 0; i < found->suspect_count; i++) {
        const struct heap_suspect *suspect = &g_array_index(suspects, struct heap_suspect, i);
        found->suspects[i] = (struct suspect_evidence){
            .holding = { .holder = gather_keep(gatherer, suspect->name),
                         .example =
                             gather_keep(gatherer, heap_id_text(heap, suspect->items.example).text),
                         .item_type = gather_keep(gatherer, heap->types[suspect->items.type].name),
                         .path = keep_new(gatherer, heap_path_text(heap, suspect->path)),
                         .steps = keep_steps(gatherer, heap, suspect->path, suspect->weight),
                         .bytes = (double)heap_suspect_bytes(suspect),
                         .items = (double)suspect->items.count,
                         .keeper = keeper_of(heap, suspect->path) },
            .is_shared = heap_suspect_is_shared(suspect),
            .growth_share = NAN,
            .is_loaded_code = is_loaded_code(heap, suspect->path),
        };
        found->suspect_bytes += found->suspects[i].holding.bytes;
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

/* Whether a runtime fills such a place by itself as a program starts, or empties it when it has to.
 */
static bool is_warm_up(struct heap *heap, const struct heap_grower *grower,
                       const struct heap_path *path)
{
    bool has_library_items = heap->types[heap_route_type(heap, grower->item_route)].library;
    bool is_new_table = grower->bytes_before < grower->bytes / 10 &&
                        !heap_route_stands_out(heap, grower->item_route, llround(grower->bytes));
    return path->hold >= HOLD_SOFT || (path->hold == HOLD_INTERNAL && has_library_items) ||
           is_new_table || is_loaded_code(heap, path);
}

/* Whether the objects on `last` are a suspect's items, or what gives those their weight. The items
 * of a list may be on either of two routes, one from each end. */
static bool belongs_to(const struct heap_suspect *suspect, const struct heap_step *last,
                       const char *holder)
{
    for (unsigned i = 0; i < suspect->weight->steps->len; i++) {
        const struct heap_step *step = heap_path_step(suspect->weight, i);
        if (step->route == last->route)
            return suspect->items.count >= heap_path_step(suspect->weight, 0)->count;
    }
    return holder && g_strcmp0(suspect->name, holder) == 0 && suspect->items.type == last->type &&
           suspect->items.count >= last->count;
}

/* If what grows is one suspect's, that suspect's name and steps serve, so that both findings say
 * the same. */
static void describe_way(struct gatherer *gatherer, struct heap *heap, const struct heap_path *path,
                         const struct heap_path *weight, const char *holder)
{
    struct evidence *evidence = gatherer->evidence;
    const struct heap_step *last = heap_path_step(path, path->steps->len - 1);
    g_autoptr(GArray) suspects = heap_suspects(heap);
    for (size_t i = 0; i < evidence->heap.suspect_count; i++) {
        if (belongs_to(&g_array_index(suspects, struct heap_suspect, i), last, holder)) {
            evidence->growth.holding.holder = evidence->heap.suspects[i].holding.holder;
            evidence->growth.holding.steps = evidence->heap.suspects[i].holding.steps;
            return;
        }
    }
    evidence->growth.holding.holder = holder;
    evidence->growth.holding.steps = keep_steps(gatherer, heap, path, weight);
}

static void describe_grower(struct gatherer *gatherer, struct heap *heap,
                            const struct heap_grower *grower, const struct heap_path *path)
{
    struct growth_evidence *growth = &gatherer->evidence->growth;
    unsigned entry = path->steps->len - 1;
    while (entry > 0 && heap_path_step(path, entry)->route != grower->route)
        entry--;
    unsigned collection = heap_collection_step(heap, path, entry);
    /* Without a collection between them, each object before the entries has its own. */
    uint64_t holders = collection < entry ? heap_path_step(path, collection)->count
                       : entry > 0        ? heap_path_step(path, entry - 1)->count
                                          : 1;

    const struct heap_step *last = heap_path_step(path, path->steps->len - 1);
    growth->holding =
        (struct holding_evidence){ .path = keep_new(gatherer, heap_path_text(heap, path)),
                                   .item_type = gather_keep(gatherer, heap->types[last->type].name),
                                   .example =
                                       gather_keep(gatherer, heap_id_text(heap, last->node).text),
                                   .items = grower->items,
                                   .bytes = grower->bytes,
                                   .keeper = keeper_of(heap, path) };
    g_autoptr(HeapPath) weight = heap_weight_below(heap, grower->item_route);
    char *callback = heap_callback_name(heap, path, weight);
    const char *holder =
        keep_new(gatherer, callback ? callback : heap_step_name(heap, path, collection));
    describe_way(gatherer, heap, path, weight, holder);
    growth->grower = (struct grower_evidence){
        .holder = holder,
        .holders = (double)holders,
        .item_type =
            gather_keep(gatherer, heap->types[heap_route_type(heap, grower->item_route)].name),
        .items_before = grower->items_before,
        .items = grower->items,
        .bytes_before = grower->bytes_before,
        .bytes = grower->bytes,
        .gained_bytes = grower->gained_bytes,
        .last_gained_bytes = grower->gained_bytes,
        .is_programs = heap_route_stands_out(heap, grower->item_route, llround(grower->bytes)),
    };
}

/* Describes the place that gained most, leaving out warm-up. Returns it, or 0. */
static const struct heap_grower *gather_growers(struct gatherer *gatherer, struct heap *heap,
                                                const struct heap_gains *gains)
{
    struct evidence *evidence = gatherer->evidence;
    g_autoptr(GArray) suspects = heap_suspects(heap);
    double placed_bytes = 0;
    const struct heap_grower *chief = NULL;

    for (guint i = 0; i < gains->growers->len; i++) {
        const struct heap_grower *grower = &g_array_index(gains->growers, struct heap_grower, i);
        g_autoptr(HeapPath) path = heap_path_of_route(heap, grower->item_route);
        if (path->steps->len == 0 || is_warm_up(heap, grower, path))
            continue;
        placed_bytes += grower->gained_bytes;
        if (!chief)
            describe_grower(gatherer, heap, grower, path);
        chief = chief ? chief : grower;
    }
    evidence->growth.warm_up_bytes = fmax(gains->gained_bytes - placed_bytes, 0);
    for (size_t i = 0; gains->gained_bytes > 0 && i < evidence->heap.suspect_count; i++)
        evidence->heap.suspects[i].growth_share =
            heap_gain_of_suspect(gains, &g_array_index(suspects, struct heap_suspect, i)) /
            gains->gained_bytes;
    return chief;
}

/* Where paths cannot be matched, a place has still grown if it has more of a type than the whole
 * of the earlier heap had. */
static void gather_least_growth(struct gatherer *gatherer, struct heap *before, struct heap *heap)
{
    struct evidence *evidence = gatherer->evidence;
    struct grower_evidence *grower = &evidence->growth.grower;
    double rise = (double)heap->live.bytes - (double)before->live.bytes;
    g_autofree double *bytes_of_route = heap_least_route_gains(before, heap);
    g_autoptr(HeapGains) gains = heap_gains_estimated(heap, bytes_of_route);

    gather_growers(gatherer, heap, gains);
    *grower = (struct grower_evidence){ .gained_bytes = grower->gained_bytes };
    for (size_t i = 0; i < evidence->heap.suspect_count; i++) {
        double *share = &evidence->heap.suspects[i].growth_share;
        *share = isnan(*share) ? 0 : *share * fmin(gains->gained_bytes / rise, 1);
    }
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
        growth->has_unmatched_paths =
            !heap_paths_match(first, heap) || !heap_paths_match(previous, heap);
    }
    bool grew = first && heap->live.bytes > first->live.bytes;
    if (grew && growth->has_unmatched_paths) {
        gather_least_growth(gatherer, first, heap);
        return;
    }
    if (!grew && g_hash_table_size(gatherer->late_survivors) == 0)
        return;

    g_autoptr(HeapGains) gains =
        grew ? heap_gains_between(first, heap) : gains_by_sites(gatherer, heap);
    const struct heap_grower *chief = gains ? gather_growers(gatherer, heap, gains) : NULL;
    if (!grew) {
        /* Samples show where it piles up, but are too few for figures. */
        growth->grower = (struct grower_evidence){ 0 };
        growth->warm_up_bytes = 0;
    } else if (chief && earlier) {
        g_autoptr(HeapGains) last_gains = heap_gains_between(previous, heap);
        growth->grower.last_gained_bytes = heap_gain_of_place(last_gains, chief);
    }
}
