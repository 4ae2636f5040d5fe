/* What keeps the objects of each large type alive, as `why` tells it. */
#include "analyzer/analysis/heap/path_words.h"
#include "analyzer/analysis/heap/sites.h"
#include "analyzer/present/sections.h"

/* Each type takes a pass over all routes, so a heap with very many routes gets fewer types. */
#define MOST_ROUTE_VISITS 10000000
#define FEWEST_TYPES 20
#define MOST_TYPES 300

#define PATHS_MERGED 12 /* of a type; those that read alike then count as one */
#define MOST_PATHS 3
#define LEAST_SHARE 0.05 /* for a path after the first */
#define MOST_STEPS 8000  /* in all, which bounds the page's size */

/* Returns the number of steps that it has added. */
static unsigned add_paths_of(struct heap *heap, struct heap_sites *sites, const char *name,
                             const struct heap_selection *selection, struct table *out)
{
    uint64_t total;
    unsigned steps = 0;
    g_autoptr(GPtrArray) paths = heap_shown_paths(heap, selection, PATHS_MERGED, &total);

    for (guint i = 0; i < MIN(paths->len, MOST_PATHS); i++) {
        const struct shown_path *path = paths->pdata[i];
        if (path->steps->len == 0 || (i > 0 && path->share < LEAST_SHARE))
            break;
        const char *caveat = path->example_only
                                 ? "Their paths are too varied to merge; this is the largest one's."
                                 : NULL;
        for (guint step = 0; !caveat && step < path->steps->len; step++)
            caveat = heap_label_caveat(heap, heap_label(heap, shown_step_at(path, step)->to.label));
        g_autofree char *lines = shown_held_by_lines(heap, path);
        g_autofree char *site =
            heap_sites_of_route(sites, shown_step_at(path, path->steps->len - 1)->to.route);
        TABLE_ADD(out, cell_text(name), cell_real(path->share), cell_text(lines), cell_text(site),
                  cell_text(caveat), cell_integer(total));
        steps += path->steps->len;
    }
    return steps;
}

bool section_add_type_paths(struct page *page, struct heap *heap, const struct table *types,
                            GError **error)
{
    static const struct column columns[] = {
        { .name = "type", .kind = COLUMN_TEXT },
        { .name = "share", .kind = COLUMN_SHARE },
        COLUMN_HELD_BY_STEPS,
        { .name = "allocated_at", .kind = COLUMN_PROSE },
        { .name = "note", .kind = COLUMN_PROSE },
        { .name = "paths", .kind = COLUMN_COUNT }, /* that the type has in all */
    };
    g_autoptr(Table) table = section_new_table(columns, G_N_ELEMENTS(columns));
    g_autoptr(HeapSites) sites = heap_sites_open(heap, error);
    g_autoptr(GHashTable) done = g_hash_table_new(g_str_hash, g_str_equal);
    if (!sites)
        return false;

    size_t most = CLAMP(MOST_ROUTE_VISITS / (heap->route_count + heap->type_count + 1),
                        FEWEST_TYPES, MOST_TYPES);
    unsigned steps = 0;
    for (size_t row = 0; row < MIN(types->row_count, most) && steps < MOST_STEPS; row++) {
        /* A name has several rows if several loaders define it. */
        const char *name = table_get(types, row, "name").text;
        if (!name || !g_hash_table_add(done, (char *)name))
            continue;
        g_autoptr(HeapSelection) selection = heap_select(heap, name, error);
        if (!selection)
            return false;
        steps += add_paths_of(heap, sites, name, selection, table);
    }
    page_add_table(page, "type_paths", table);
    return true;
}
