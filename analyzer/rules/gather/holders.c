/* Who holds much of a snapshot, whose holdings grow, and what they own outside the heap. */
#include "analyzer/analysis/causes/outside.h"
#include "analyzer/analysis/causes/series.h"
#include "analyzer/analysis/heap/crowds.h"
#include "analyzer/analysis/heap/diff.h"
#include "analyzer/analysis/heap/holder_names.h"
#include "analyzer/analysis/heap/path_words.h"
#include "analyzer/analysis/heap/sites.h"
#include "analyzer/base/order.h"
#include "analyzer/rules/gather/gather.h"
#include "analyzer/store/heap/summaries.h"

/* Less outside the heap is never a finding, so its holder is not looked for. */
#define LEAST_OUTSIDE_BYTES (8 * MB)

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

static enum keeper keeper_of(const struct heap *heap, const struct heap_path *path)
{
    for (guint i = 0; i < path->steps->len; i++) {
        if (heap_label(heap, heap_path_step(path, i)->label)->link == LINK_DEPENDENT)
            return KEEPER_WEAK_TABLE;
    }
    if (path->hold == HOLD_FINALIZER)
        return KEEPER_FINALIZER;
    return path->hold == HOLD_UNKNOWN ? KEEPER_MISSING_ROOT : KEEPER_ORDINARY;
}

/* A path through a closure's context would blame the runtime, so the holder stands for it. */
static char *describe_path(struct heap *heap, const struct heap_holding *holding)
{
    g_autofree char *text = heap_path_text(heap, holding->path);
    for (guint i = 0; holding->reading.holder && i < holding->path->steps->len; i++) {
        const struct heap_type *type = &heap->types[heap_path_step(holding->path, i)->type];
        if (heap_type_is_context(type) && strstr(text, heap_type_title(type)))
            return g_strdup(holding->reading.holder);
    }
    return g_steal_pointer(&text);
}

static struct holding_evidence keep_holding(struct gatherer *gatherer, struct heap *heap,
                                            const struct heap_holding *holding)
{
    const struct trail_reading *reading = &holding->reading;
    g_autoptr(HeapSites) sites = gatherer->error ? NULL : heap_sites_open(heap, &gatherer->error);
    return (struct holding_evidence){
        .holder = gather_keep(gatherer, reading->holder),
        .weight = gather_keep(gatherer, reading->weight),
        .item_type =
            gather_keep(gatherer, heap_type_title(&heap->types[holding_item_type(holding)])),
        .path = keep_new(gatherer, describe_path(heap, holding)),
        .site = sites ? keep_new(gatherer, heap_sites_of_route(sites, holding_item_route(holding)))
                      : NULL,
        .example = gather_keep(gatherer, heap_id_text(heap, holding->example).text),
        .lineage = gather_keep(gatherer, holding->lineage),
        .steps = { gather_keep(gatherer, holding->held_by),
                   gather_keep(gatherer, holding->weight_in) },
        .items = holding->items,
        .bytes = holding->bytes,
        .places = holding->places,
        .keeper = keeper_of(heap, holding->path),
        .steps_show_holder = reading->steps_show_holder,
        .weight_is_programs = reading->weight_is_programs,
        .pattern = telling_pattern(holding) ? reading->pattern->id : NULL,
        .cause = gather_keep(gatherer, reading->cause),
        .fix = gather_keep(gatherer, reading->fix),
        .is_harmless = holding_is_harmless(holding),
        .is_held_conservatively = holding->is_conservative,
        .has_ended_items = holding->has_ended_items,
        .has_idle_items = holding->has_idle_items,
        .is_waste = reading->pattern && reading->pattern->is_waste,
    };
}

static int largest_suspect_first(const void *a, const void *b)
{
    return COMPARE_DESCENDING(((const struct suspect_evidence *)a)->holding.bytes,
                              ((const struct suspect_evidence *)b)->holding.bytes);
}

/* The suspects that are parts of one leak become one. */
void gather_suspects(struct gatherer *gatherer, struct heap *heap)
{
    struct heap_evidence *found = &gatherer->evidence->heap;
    g_autoptr(GArray) suspects = heap_suspects(heap);
    g_autoptr(Walker) walker = walker_new(heap);
    g_autoptr(GPtrArray) holdings = g_ptr_array_new_with_free_func((GDestroyNotify)holding_free);

    for (guint i = 0; i < MIN(suspects->len, MOST_SUSPECT_PARTS); i++) {
        const struct heap_suspect *suspect = &g_array_index(suspects, struct heap_suspect, i);
        g_autoptr(Holding) holding = holding_of_suspect(walker, suspect);
        guint at = 0;
        while (at < holdings->len && !holding_absorb(heap, holdings->pdata[at], holding))
            at++;
        if (at == G_N_ELEMENTS(found->suspects))
            break;
        if (at == holdings->len) {
            found->suspects[at] = (struct suspect_evidence){
                .is_shared = heap_suspect_is_shared(suspect),
                .growth_share = NAN,
                .is_loaded_code = heap_is_loaded_code(heap, suspect->path),
            };
            g_ptr_array_add(holdings, g_steal_pointer(&holding));
        }
        found->suspects[at].parts |= UINT32_C(1) << i;
    }
    found->suspect_count = holdings->len;
    for (guint i = 0; i < holdings->len; i++) {
        found->suspects[i].holding = keep_holding(gatherer, heap, holdings->pdata[i]);
    }
    qsort(found->suspects, found->suspect_count, sizeof *found->suspects, largest_suspect_first);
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

/* Each suspect's part of `whole_bytes`, which the heap gained. */
static void share_out_growth(struct heap_evidence *found, struct heap *heap,
                             const struct heap_gains *gains, double whole_bytes)
{
    g_autoptr(GArray) suspects = heap_suspects(heap);
    for (size_t i = 0; whole_bytes > 0 && i < found->suspect_count; i++) {
        struct suspect_evidence *suspect = &found->suspects[i];
        suspect->growth_share = 0;
        for (guint part = 0; part < MIN(suspects->len, MOST_SUSPECT_PARTS); part++) {
            if (suspect->parts >> part & 1)
                suspect->growth_share +=
                    heap_gain_of_suspect(gains,
                                         &g_array_index(suspects, struct heap_suspect, part)) /
                    whole_bytes;
        }
    }
}

static struct grower_evidence measure_place(struct heap *heap, const struct growing_place *place,
                                            guint steps)
{
    const struct heap_grower *grower = &place->grower;
    return (struct grower_evidence){
        .items_before = place->holding->is_restated ? NAN : grower->items_before,
        .bytes_before = grower->bytes_before,
        .bytes = grower->bytes,
        .gained_bytes = grower->gained_bytes,
        .last_gained_bytes = place->gains[steps - 1],
        .survivors = place->survivors,
        .is_steady = place->is_steady,
        .is_programs = place->holding->reading.frameworks_part ||
                       heap_route_stands_out(heap, grower->item_route, llround(grower->bytes)),
    };
}

/* Describes the chief place that grows, and names the next. What the runtime keeps on purpose is
 * told apart. */
static void gather_places(struct gatherer *gatherer, struct heap *heap,
                          const struct heap_series *series, guint steps)
{
    struct growth_evidence *growth = &gatherer->evidence->growth;
    size_t others = 0;

    growth->warm_up_bytes = series->warm_up_bytes;
    for (guint i = 0; i < series->places->len; i++) {
        const struct growing_place *place = series->places->pdata[i];
        if (holding_is_harmless(place->holding)) {
            if (!growth->harmless.path)
                growth->harmless = keep_holding(gatherer, heap, place->holding);
            growth->harmless_bytes += place->grower.gained_bytes;
        } else if (!growth->holding.path) {
            growth->holding = keep_holding(gatherer, heap, place->holding);
            growth->grower = measure_place(heap, place, steps);
        } else if (place->is_steady && others < G_N_ELEMENTS(growth->others)) {
            growth->others[others++] =
                (struct further_place){ keep_holding(gatherer, heap, place->holding),
                                        measure_place(heap, place, steps) };
        }
    }
}

/* Where paths cannot be matched, a place has still grown if it has more of a type than the whole
 * of the earlier heap had. */
static void gather_least_growth(struct gatherer *gatherer, struct walker *walker,
                                struct heap *before)
{
    struct evidence *evidence = gatherer->evidence;
    struct heap *heap = walker_heap(walker);
    double rise = (double)heap->live.bytes - (double)before->live.bytes;
    g_autofree double *bytes_of_route = heap_least_route_gains(before, heap);
    g_autoptr(HeapSeries) series =
        heap_series_estimated(walker, heap_gains_estimated(heap, bytes_of_route));

    gather_places(gatherer, heap, series, 1);
    evidence->growth.grower =
        (struct grower_evidence){ .gained_bytes = evidence->growth.grower.gained_bytes,
                                  .survivors = NAN };
    share_out_growth(&evidence->heap, heap, series->gains, fmax(series->gains->gained_bytes, rise));
}

/* Samples show where it piles up, but are too few for figures. */
static void gather_sampled_growth(struct gatherer *gatherer, struct walker *walker)
{
    struct evidence *evidence = gatherer->evidence;
    struct heap *heap = walker_heap(walker);
    struct heap_gains *gains = gains_by_sites(gatherer, heap);
    if (!gains)
        return;
    g_autoptr(HeapSeries) series = heap_series_estimated(walker, gains);

    gather_places(gatherer, heap, series, 1);
    share_out_growth(&evidence->heap, heap, gains, gains->gained_bytes);
    evidence->growth.placed_share = evidence->growth.grower.gained_bytes / gains->gained_bytes;
    evidence->growth.grower = (struct grower_evidence){ .survivors = NAN };
    evidence->growth.warm_up_bytes = evidence->growth.harmless_bytes = 0;
}

static void gather_series(struct growth_evidence *growth, const GPtrArray *earlier,
                          struct heap *heap)
{
    struct heap *first = earlier->pdata[0], *previous = earlier->pdata[earlier->len - 1];
    growth->snapshots = earlier->len + 1;
    growth->seconds = heaps_seconds_between(first, heap);
    growth->previous_bytes = (double)previous->live.bytes;
    growth->earlier_bytes = (double)first->live.bytes;
    growth->last_interval_share = growth->seconds > 0
                                      ? heaps_seconds_between(previous, heap) / growth->seconds
                                      : 1.0 / earlier->len;
    for (guint i = 0; i < earlier->len; i++)
        growth->has_unmatched_paths |= !heap_paths_match(earlier->pdata[i], heap);
}

void gather_heap_growth(struct gatherer *gatherer, const GPtrArray *earlier, struct heap *heap)
{
    struct growth_evidence *growth = &gatherer->evidence->growth;
    g_autoptr(Walker) walker = walker_new(heap);
    if (earlier->len > 0)
        gather_series(growth, earlier, heap);

    bool grew = earlier->len > 0 &&
                (double)heap->live.bytes > fmin(growth->earlier_bytes, growth->previous_bytes);
    if (grew && growth->has_unmatched_paths) {
        gather_least_growth(gatherer, walker, earlier->pdata[0]);
    } else if (grew) {
        g_autoptr(HeapSeries) series = heap_series_compare(walker, earlier);
        gather_places(gatherer, heap, series, earlier->len);
        share_out_growth(&gatherer->evidence->heap, heap, series->gains,
                         series->gains->gained_bytes);
        growth->placed_share = growth->grower.gained_bytes / series->gains->gained_bytes;
    } else if (g_hash_table_size(gatherer->late_survivors) > 0) {
        gather_sampled_growth(gatherer, walker);
    }
}

void gather_outside(struct gatherer *gatherer, const GPtrArray *earlier, struct heap *heap)
{
    struct heap_evidence *found = &gatherer->evidence->heap;
    const struct outside_owner *owner = heap->runtime->leaks ? heap->runtime->leaks->outside : NULL;
    g_autoptr(Walker) walker = walker_new(heap);
    g_autoptr(Walker) first = earlier->len ? walker_new(earlier->pdata[0]) : NULL;

    for (; owner && owner->title && found->outside_count < G_N_ELEMENTS(found->outside); owner++) {
        struct outside_amount now = heap_outside_amount(walker, owner);
        if (now.count == 0)
            continue;
        struct outside_amount then = first ? heap_outside_amount(first, owner)
                                           : (struct outside_amount){ .count = NAN, .bytes = NAN };
        bool is_much =
            now.bytes >= LEAST_OUTSIDE_BYTES || (owner->many && now.count >= owner->many);
        g_autoptr(Holding) holding = is_much ? holding_of_outside(walker, &now) : NULL;
        struct outside_evidence *outside = &found->outside[found->outside_count++];
        *outside = (struct outside_evidence){
            .title = owner->title,
            .fix = owner->fix,
            .count = now.count,
            .bytes = now.bytes,
            .count_before = then.count,
            .bytes_before = then.bytes,
            .many = owner->many ? (double)owner->many : NAN,
            .many_alone = owner->many_alone ? (double)owner->many_alone : NAN,
            .counts_as_heap = owner->size_is_its_own,
        };
        if (holding)
            outside->holding = keep_holding(gatherer, heap, holding);
    }
}
