/* Joins the paths that look the same once they are folded, as do those from a list's two ends. */
#include "analyzer/analysis/heap/folding.h"
#include "analyzer/base/order.h"
#include "analyzer/store/heap/raw_paths.h"

struct merged_path {
    struct shown_path *path;
    GHashTable *routes; /* whose objects are counted in it */
};

static void free_merged(void *pointer)
{
    struct merged_path *merged = pointer;
    g_hash_table_unref(merged->routes);
    g_free(merged);
}

/* All that a reader sees of a path, but for its figures. */
static char *describe_shape(const struct shown_path *path, bool of_one_object)
{
    GString *shape = g_string_new(NULL);
    g_string_append_printf(shape, "%d %d", path->hold, path->example_only);
    for (unsigned i = 0; i < path->steps->len; i++) {
        const struct shown_step *step = shown_step_at(path, i);
        const char *via = step->via ? step->via : "";
        g_string_append_printf(shape, " %u %u %u:%u %zu %s", step->to.type,
                               of_one_object || step->thread ? step->to.node : 0,
                               step->location.line, step->location.column, strlen(via), via);
    }
    return g_string_free(shape, false);
}

/* Objects at one depth of different routes do not retain each other, so their sizes add up. */
static void count_in(struct merged_path *merged, const struct shown_path *path)
{
    bool is_first = path == merged->path;
    for (unsigned i = 0; i < path->steps->len; i++) {
        const struct heap_step *step = &shown_step_at(path, i)->to;
        struct heap_step *sum = &shown_step_at(merged->path, i)->to;
        if (!g_hash_table_add(merged->routes, GUINT_TO_POINTER(step->route)) || is_first)
            continue;
        sum->count += step->count;
        sum->retained_bytes += step->retained_bytes;
        sum->leads_only |= step->leads_only;
    }
    if (!is_first)
        merged->path->share += path->share;
}

static int largest_share_first(const void *a, const void *b)
{
    return COMPARE_DESCENDING((*(struct shown_path *const *)a)->share,
                              (*(struct shown_path *const *)b)->share);
}

GPtrArray *heap_shown_paths(struct heap *heap, const struct heap_selection *selection,
                            uint64_t limit, uint64_t *total)
{
    bool of_one_object = selection->node != HEAP_NONE;
    g_autoptr(GPtrArray) paths = heap_paths(heap, selection, limit, total);
    g_autoptr(GHashTable) by_shape =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_merged);
    GPtrArray *shown = g_ptr_array_new_with_free_func((GDestroyNotify)shown_path_free);

    for (unsigned i = 0; i < paths->len; i++) {
        g_autoptr(ShownPath) path = heap_fold_path(heap, paths->pdata[i]);
        g_autofree char *shape = describe_shape(path, of_one_object);
        struct merged_path *merged =
            heap_has_raw_paths(heap) ? NULL : g_hash_table_lookup(by_shape, shape);
        if (merged) {
            if (!of_one_object)
                count_in(merged, path);
            continue;
        }
        merged = g_new(struct merged_path, 1);
        *merged = (struct merged_path){ path, g_hash_table_new(NULL, NULL) };
        count_in(merged, path);
        g_hash_table_insert(by_shape, g_steal_pointer(&shape), merged);
        g_ptr_array_add(shown, g_steal_pointer(&path));
    }
    if (!of_one_object)
        g_ptr_array_sort(shown, largest_share_first);
    *total -= paths->len - shown->len;
    return shown;
}
