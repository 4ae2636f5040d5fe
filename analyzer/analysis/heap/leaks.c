#include "analyzer/analysis/heap/leaks.h"

#include "analyzer/analysis/heap/cells.h"
#include "analyzer/analysis/heap/ranking.h"
#include "analyzer/analysis/heap/samples.h"
#include "analyzer/analysis/heap/sites.h"
#include "analyzer/base/order.h"
#include "analyzer/store/shared.h"
#include "table/format.h"

#define SUSPECT_SAMPLES (HEAP_PICKS / 10)
#define MIN_BRANCHES 3
#define MIN_ITEMS 16
#define MIN_BYTES (64 << 10)
#define MIN_ARRAY_BYTES (1 << 20)
/* A runtime's own tables fill much of a small heap, so what involves no type of the program has to
 * be larger than they are, or most of the heap. */
#define MIN_LIBRARY_BYTES (4 << 20)
#define MAX_OWNER_DISTANCE 8
#define WRAPPER_BYTES 256

static const struct heap_type *type_of(const struct heap *heap, const struct sampled_node *sampled)
{
    return &heap->types[sampled->type];
}

static bool is_scope(const struct heap_type *type)
{
    return type->kind == KIND_SCOPE || type->kind == KIND_GROUP;
}

static bool is_own_object(const struct heap_type *type)
{
    return !type->library && type->kind != KIND_ARRAY && !is_scope(type);
}

/* The children of one family of types, none of them a suspect's worth by itself. */
struct crowd {
    uint32_t family;
    unsigned samples, branches;
};

static bool is_in_crowd(const struct heap *heap, const struct sampled_node *child, uint32_t family)
{
    return child->samples < SUSPECT_SAMPLES && heap->families[child->type] == family &&
           !heap_type_is_class(type_of(heap, child));
}

static struct crowd largest_crowd(const struct heap *heap, const struct sampled_node *container)
{
    g_autoptr(GHashTable) crowds = g_hash_table_new_full(NULL, NULL, NULL, g_free); /* by family */
    struct crowd largest = { 0 };
    unsigned in_cycles = 0;
    for (const struct sampled_node *one = container->first_child; one; one = one->next_sibling) {
        uint32_t family = heap->families[one->type];
        in_cycles += one->in_cycle && one->samples < SUSPECT_SAMPLES ? one->samples : 0;
        if (!is_in_crowd(heap, one, family))
            continue;
        struct crowd *crowd = g_hash_table_lookup(crowds, GUINT_TO_POINTER(family));
        if (!crowd)
            g_hash_table_insert(crowds, GUINT_TO_POINTER(family), crowd = g_new0(struct crowd, 1));
        *crowd = (struct crowd){ family, crowd->samples + one->samples, crowd->branches + 1 };
        if (crowd->samples > largest.samples)
            largest = *crowd;
    }
    /* The types of a cycle make up one structure. */
    largest.samples = MAX(largest.samples, in_cycles) + container->own_samples;
    return largest;
}

struct item_search {
    struct heap *heap;
    bool own_only;
    GHashTable *samples_of_route;
    uint32_t best_route;
    unsigned best_samples;
};

/* Credits each branch to its first node that is one of many. */
static void credit_items(struct item_search *search, const struct sampled_node *at, unsigned depth)
{
    if ((!search->own_only || is_own_object(type_of(search->heap, at))) &&
        heap_route(search->heap, at->route).amount.count >= MIN_ITEMS) {
        void *key = GUINT_TO_POINTER(at->route);
        unsigned samples =
            GPOINTER_TO_UINT(g_hash_table_lookup(search->samples_of_route, key)) + at->samples;
        g_hash_table_insert(search->samples_of_route, key, GUINT_TO_POINTER(samples));
        if (samples > search->best_samples) {
            search->best_samples = samples;
            search->best_route = at->route;
        }
    } else if (depth < MAX_OWNER_DISTANCE) {
        for (const struct sampled_node *child = at->first_child; child; child = child->next_sibling)
            credit_items(search, child, depth + 1);
    }
}

/* The route of what a crowd is made of, or 0. A map's values say more than its entries, so the
 * program's own types are tried first. */
static uint32_t find_items(struct heap *heap, const struct sampled_node *container,
                           struct crowd crowd)
{
    for (int own_only = true; own_only >= 0; own_only--) {
        g_autoptr(GHashTable) samples_of_route = g_hash_table_new(NULL, NULL);
        struct item_search search = { heap, own_only, samples_of_route, 0, 0 };
        for (const struct sampled_node *child = container->first_child; child;
             child = child->next_sibling)
            if (is_in_crowd(heap, child, crowd.family))
                credit_items(&search, child, 0);
        if (search.best_samples >= (own_only ? crowd.samples / 8 : 1))
            return search.best_route;
    }
    return 0;
}

/* Whether `outer` only wraps `inner`, as a set does its map, and is no entry in another's table. */
static bool is_wrapper(struct heap *heap, const struct sampled_node *outer,
                       const struct sampled_node *inner)
{
    return type_of(heap, outer)->kind == KIND_OBJECT && !outer->in_cycle &&
           outer->samples <= inner->samples + 1 &&
           type_of(heap, outer->parent)->kind != KIND_ARRAY &&
           heap_retained_bytes(heap, outer->node) <=
               heap_retained_bytes(heap, inner->node) + WRAPPER_BYTES;
}

static uint32_t find_holder(struct heap *heap, const struct sampled_node *container,
                            struct crowd crowd)
{
    const struct sampled_node *at = container;
    for (int distance = 0; distance < MAX_OWNER_DISTANCE && !is_scope(type_of(heap, at));
         distance++, at = at->parent)
        if (!at->parent || is_own_object(type_of(heap, at)))
            return at->node;

    if (is_scope(type_of(heap, container))) {
        /* A variable that holds a list directly: its first member stands for it. */
        for (at = container->first_child; at; at = at->next_sibling)
            if (at->in_cycle && is_in_crowd(heap, at, crowd.family))
                return heap_route(heap, at->route).example;
        return container->node;
    }

    at = container;
    while (type_of(heap, at)->kind == KIND_ARRAY && at->parent->parent &&
           !is_scope(type_of(heap, at->parent)) && at->parent->samples < 2 * at->samples)
        at = at->parent;
    while (at->parent->parent && is_wrapper(heap, at->parent, at))
        at = at->parent;
    return at->node;
}

static bool involves_program(struct heap *heap, uint32_t number)
{
    for (struct heap_route route; number != 0; number = route.parent) {
        route = heap_route(heap, number);
        if (!heap->types[route.type].library)
            return true;
    }
    return false;
}

static bool is_shared(const struct heap_suspect *suspect)
{
    return suspect->retained_bytes < suspect->reached_bytes / 2;
}

static uint32_t count_instances_before(struct heap *heap, uint32_t type, uint32_t node)
{
    return LOWER_BOUND(at, 0, (uint32_t)heap->totals[type].live.count,
                       heap_instance(heap, heap->totals[type].first_instance + at) < node);
}

/* A route may run through many holders, and a list be reached from both its ends, so the items are
 * those that the holder retains, unless it has to share them. */
static uint64_t count_items(struct heap *heap, const struct heap_suspect *suspect,
                            const struct heap_route *items)
{
    uint64_t count = items->amount.count;
    if (suspect->holder != HEAP_ROOT && !is_shared(suspect) && count > 1) {
        uint64_t retained =
            count_instances_before(heap, items->type, heap_retained_end(heap, suspect->holder)) -
            count_instances_before(heap, items->type, suspect->holder);
        bool are_all_items = items->in_cycle || !heap->types[items->type].library;
        count = retained >= MIN_BRANCHES && are_all_items ? retained : count;
    }
    return heap_weighted_count(heap, items->type, count);
}

static bool examine(struct heap *heap, const struct sampled_node *container,
                    struct heap_suspect *suspect)
{
    struct crowd crowd = largest_crowd(heap, container);
    if (crowd.samples < SUSPECT_SAMPLES)
        return false;
    uint32_t route = crowd.branches >= MIN_BRANCHES ? find_items(heap, container, crowd) : 0;
    if (!route && (container->own_samples < SUSPECT_SAMPLES ||
                   heap_bytes(heap, container->node) < MIN_ARRAY_BYTES))
        return false;

    struct heap_route items = heap_route(heap, route ? route : container->route);
    *suspect = (struct heap_suspect){
        .holder = find_holder(heap, container, crowd),
        .item_route = route ? route : container->route,
        .reached_bytes = heap->live.bytes / HEAP_PICKS * crowd.samples,
    };
    suspect->retained_bytes = suspect->holder == HEAP_ROOT
                                  ? items.retained_bytes
                                  : heap_retained_bytes(heap, suspect->holder);
    suspect->item_count = count_items(heap, suspect, &items);
    uint64_t least_bytes = involves_program(heap, suspect->item_route) ? MIN_BYTES
                           : crowd.samples > HEAP_PICKS / 2            ? MIN_LIBRARY_BYTES / 4
                                                                       : MIN_LIBRARY_BYTES;
    return suspect->reached_bytes >= least_bytes;
}

static void add_suspect(GArray *suspects, struct heap_suspect found)
{
    for (unsigned i = 0; found.holder != HEAP_ROOT && i < suspects->len; i++) {
        struct heap_suspect *known = &g_array_index(suspects, struct heap_suspect, i);
        if (known->holder != found.holder)
            continue;
        uint64_t both = known->reached_bytes + found.reached_bytes;
        if (found.item_count > known->item_count)
            *known = found;
        known->reached_bytes = both;
        return;
    }
    g_array_append_val(suspects, found);
}

static int compare_suspects(const void *a, const void *b)
{
    return COMPARE_DESCENDING(((const struct heap_suspect *)a)->reached_bytes,
                              ((const struct heap_suspect *)b)->reached_bytes);
}

static void *find_suspects(const void *context, GError **error)
{
    struct heap *heap = (struct heap *)context;
    g_autoptr(GArray) suspects = g_array_new(false, false, sizeof(struct heap_suspect));
    g_autoptr(GPtrArray) sampled = heap_sample_paths(heap);
    for (unsigned i = 0; i < sampled->len; i++) {
        const struct sampled_node *container = sampled->pdata[i];
        struct heap_suspect suspect;
        if (container->samples >= SUSPECT_SAMPLES && examine(heap, container, &suspect))
            add_suspect(suspects, suspect);
    }
    g_array_sort(suspects, compare_suspects);
    return heap_check(heap, error) ? g_steal_pointer(&suspects) : NULL;
}

GArray *heap_suspects(struct heap *heap)
{
    GArray *found =
        (GArray *)store_shared(heap->store, find_suspects, (GDestroyNotify)g_array_unref,
                               (struct shared_key){ { heap->id } }, heap, NULL);
    return found ? g_array_ref(found) : g_array_new(false, false, sizeof(struct heap_suspect));
}

static char *suspect_note(struct heap *heap, const struct heap_suspect *suspect,
                          enum heap_hold hold)
{
    if (heap_hold_caveat(hold) || !is_shared(suspect))
        return g_strdup(heap_hold_caveat(hold));
    return g_strdup_printf("It leads to about %s, but has to share most of that: `gcscope why "
                           "FILE %s` shows who else holds one of the items.",
                           format_bytes(suspect->reached_bytes).text,
                           heap_id_text(heap, heap_route(heap, suspect->item_route).example).text);
}

static bool add_row(struct heap *heap, struct heap_sites *sites, const struct heap_suspect *suspect,
                    struct table *out)
{
    g_autoptr(HeapPath) path = heap_path_of_route(heap, suspect->item_route);
    g_autofree char *path_text = heap_path_text(heap, path);
    g_autofree char *note = suspect_note(heap, suspect, path->hold);
    g_autofree char *site = heap_sites_of_route(sites, suspect->item_route);
    bool is_root = suspect->holder == HEAP_ROOT;
    return TABLE_ADD(
        out, cell_text(heap_title(heap, suspect->holder)), cell_integer(suspect->retained_bytes),
        cell_heap_share(heap, suspect->retained_bytes), cell_integer(suspect->item_count),
        cell_text(heap->types[heap_route_type(heap, suspect->item_route)].name),
        cell_text(is_root ? NULL : heap_id_text(heap, suspect->holder).text),
        cell_integer(suspect->reached_bytes), cell_text(path_text), cell_text(site),
        cell_text(note));
}

bool heap_suspects_table(struct heap *heap, const GArray *suspects, struct table *out,
                         GError **error)
{
    static const struct column columns[] = {
        { .name = "holder", .kind = COLUMN_TEXT },
        { .name = "retained_bytes", .kind = COLUMN_BYTES },
        { .name = "share", .kind = COLUMN_SHARE },
        { .name = "item_count", .kind = COLUMN_COUNT, .heading = "items" },
        { .name = "item_type", .kind = COLUMN_TEXT, .heading = "of type" },
        { .name = "id", .kind = COLUMN_ID },
        { .name = "reached_bytes", .kind = COLUMN_BYTES, .heading = "leads to", .data_only = true },
        { .name = "path", .kind = COLUMN_PROSE },
        { .name = "allocated_at", .kind = COLUMN_PROSE },
        { .name = "note", .kind = COLUMN_PROSE },
    };
    table_set_columns(out, columns, G_N_ELEMENTS(columns));
    g_autoptr(HeapSites) sites = heap_sites_open(heap, error);
    if (!sites)
        return false;
    for (unsigned i = 0; i < MIN(suspects->len, out->limit); i++)
        if (is_shared(&g_array_index(suspects, struct heap_suspect, i)))
            out->columns[table_find_column(out, "reached_bytes")].data_only = false;
    table_set_total(out, suspects->len);
    for (unsigned i = 0; i < suspects->len; i++)
        if (!add_row(heap, sites, &g_array_index(suspects, struct heap_suspect, i), out))
            break;
    table_note(out,
               suspects->len
                   ? "One snapshot shows what is large; `gcscope diff` of two shows what grows."
                   : "No suspects: nothing of the program's piles up to a tenth of the heap.");
    return heap_check(heap, error);
}

bool heap_leaks_table(struct heap *heap, struct table *out, GError **error)
{
    g_autoptr(GArray) suspects = heap_suspects(heap);
    return heap_suspects_table(heap, suspects, out, error);
}
