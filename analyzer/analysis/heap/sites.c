#include "analyzer/analysis/heap/sites.h"

#include "analyzer/store/heap/summaries.h"
#include "analyzer/store/timeline/stacks.h"

struct site_tally {
    unsigned total;
    GHashTable *counts; /* by label */
    const char *commonest;
    unsigned commonest_count;
};

struct heap_sites {
    const struct stacks *stacks;
    GHashTable *of_node;     /* to a label */
    GHashTable *of_route[2]; /* to a struct site_tally: of its own objects, and of those below */
};

static void free_tally(void *pointer)
{
    g_hash_table_unref(((struct site_tally *)pointer)->counts);
    g_free(pointer);
}

static void count_site(GHashTable *tallies, uint32_t route, const char *label)
{
    struct site_tally *tally = g_hash_table_lookup(tallies, GUINT_TO_POINTER(route));
    if (!tally) {
        tally = g_new(struct site_tally, 1);
        *tally = (struct site_tally){ .counts = g_hash_table_new(NULL, NULL) };
        g_hash_table_insert(tallies, GUINT_TO_POINTER(route), tally);
    }
    unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(tally->counts, label)) + 1;
    g_hash_table_insert(tally->counts, (void *)label, GUINT_TO_POINTER(count));
    tally->total++;
    if (count > tally->commonest_count) {
        tally->commonest = label;
        tally->commonest_count = count;
    }
}

static void add_sample(struct heap_sites *sites, struct heap *heap, struct sampled_object object)
{
    enum { MAX_LEVELS_BELOW = 8 };
    uint32_t route = object.route;
    if (!stacks_location(sites->stacks, object.stack))
        return;
    const char *label = stacks_site(sites->stacks, object.stack)->label;
    g_hash_table_insert(sites->of_node, GUINT_TO_POINTER(object.node), (void *)label);
    for (int level = 0; route != 0 && level <= MAX_LEVELS_BELOW; level++) {
        count_site(sites->of_route[level > 0], route, label);
        route = heap_route(heap, route).parent;
    }
}

struct heap_sites *heap_sites_open(struct heap *heap, GError **error)
{
    g_autoptr(HeapSites) sites = g_new0(struct heap_sites, 1);
    sites->of_node = g_hash_table_new(NULL, NULL);
    for (int below = 0; below < 2; below++)
        sites->of_route[below] = g_hash_table_new_full(NULL, NULL, NULL, free_tally);

    g_autoptr(GArray) sampled = heap_read_sampled(heap, error);
    if (!sampled ||
        (sampled->len && !(sites->stacks = stacks_of(heap->store, heap->process, error))))
        return NULL;
    for (guint i = 0; i < sampled->len; i++)
        add_sample(sites, heap, g_array_index(sampled, struct sampled_object, i));
    return g_steal_pointer(&sites);
}

void heap_sites_close(struct heap_sites *sites)
{
    g_hash_table_unref(sites->of_node);
    g_hash_table_unref(sites->of_route[false]);
    g_hash_table_unref(sites->of_route[true]);
    g_free(sites);
}

char *heap_sites_of_route(struct heap_sites *sites, uint32_t route)
{
    for (int below = 0; below < 2; below++) {
        const struct site_tally *tally =
            g_hash_table_lookup(sites->of_route[below], GUINT_TO_POINTER(route));
        if (tally)
            return g_strdup_printf("%s, in %u of %u samples%s", tally->commonest,
                                   tally->commonest_count, tally->total,
                                   below ? " of what they hold" : "");
    }
    return NULL;
}

char *heap_site_of_node(struct heap_sites *sites, uint32_t node)
{
    return g_strdup(g_hash_table_lookup(sites->of_node, GUINT_TO_POINTER(node)));
}
