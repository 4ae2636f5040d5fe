#include "analyzer/analysis/heap/pending_tasks.h"

#include "analyzer/analysis/heap/cells.h"
#include "analyzer/base/order.h"

/* A pool keeps the objects of finished calls, with nothing in them but the delegate that resumes
 * them. A call that waits always has more. */
static bool has_finished(struct heap *heap, uint32_t node)
{
    const struct runtime_tasks *tasks = &heap->runtime->tasks;
    struct heap_range edges = heap_edges_from(heap, node);
    bool has_state = false;
    for (uint32_t edge = edges.first; edge < edges.end; edge++) {
        const struct heap_label *label = heap_label(heap, heap_edge_label(heap, edge));
        const char *type = heap_title(heap, heap_edge_target(heap, edge));
        if (g_strcmp0(label->name, tasks->end_field) == 0)
            return g_str_equal(type, tasks->end_type);
        has_state |=
            label->link == LINK_FIELD && !names_match(heap->runtime->names.delegates, type);
    }
    return !has_state;
}

static void add_pending_nodes(struct heap *heap, uint32_t type, GArray *nodes)
{
    const struct heap_type_totals *totals = &heap->totals[type];
    for (uint32_t i = 0; i < totals->live.count; i++) {
        uint32_t node = heap_instance(heap, totals->first_instance + i);
        if (!has_finished(heap, node))
            g_array_append_val(nodes, node);
    }
}

static int compare_nodes(const void *left, const void *right)
{
    return COMPARE_ASCENDING(*(const uint32_t *)left, *(const uint32_t *)right);
}

/* What a node retains follows it, so in order of node a call inside another is easy to skip. */
static struct pending_method add_up(struct heap *heap, const char *name, GArray *nodes)
{
    struct pending_method method = { .name = name, .count = nodes->len };
    uint64_t most_bytes = 0;
    uint32_t covered_end = 0;
    g_array_sort(nodes, compare_nodes);
    for (guint i = 0; i < nodes->len; i++) {
        uint32_t node = g_array_index(nodes, uint32_t, i);
        if (node < covered_end)
            continue;
        uint64_t bytes = heap_retained_bytes(heap, node);
        covered_end = heap_retained_end(heap, node);
        method.retained_bytes += bytes;
        method.largest = bytes > most_bytes ? node : method.largest;
        most_bytes = MAX(most_bytes, bytes);
    }
    return method;
}

static int compare_methods(const void *left, const void *right)
{
    const struct pending_method *first = left, *second = right;
    return first->retained_bytes != second->retained_bytes
               ? COMPARE_ASCENDING(second->retained_bytes, first->retained_bytes)
               : strcmp(first->name, second->name);
}

GArray *heap_pending_methods(struct heap *heap)
{
    GArray *methods = g_array_new(false, false, sizeof(struct pending_method));
    const struct runtime_tasks *tasks = &heap->runtime->tasks;
    if (!tasks->method_of || !heap->info.has_field_names)
        return methods;

    g_autoptr(GHashTable) by_name =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    for (uint32_t type = 0; type < heap->type_count; type++) {
        g_autofree char *name = tasks->method_of(heap->types[type].name);
        if (!name)
            continue;
        GArray *nodes = g_hash_table_lookup(by_name, g_intern_string(name));
        if (!nodes)
            g_hash_table_insert(by_name, (char *)g_intern_string(name),
                                nodes = g_array_new(false, false, sizeof(uint32_t)));
        add_pending_nodes(heap, type, nodes);
    }

    GHashTableIter each;
    g_hash_table_iter_init(&each, by_name);
    for (void *name, *nodes; g_hash_table_iter_next(&each, &name, &nodes);) {
        struct pending_method method = add_up(heap, name, nodes);
        if (method.count > 0)
            g_array_append_val(methods, method);
    }
    g_array_sort(methods, compare_methods);
    return methods;
}

void heap_pending_methods_table(struct heap *heap, const GArray *methods, struct table *out)
{
    static const struct column columns[] = {
        { .name = "method", .kind = COLUMN_TEXT },
        { .name = "count", .kind = COLUMN_COUNT },
        { .name = "retained_bytes", .kind = COLUMN_BYTES },
        { .name = "share", .kind = COLUMN_SHARE },
        { .name = "largest_id", .kind = COLUMN_ID, .heading = "largest" },
    };
    table_set_columns(out, columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < methods->len; i++) {
        const struct pending_method *method = &g_array_index(methods, struct pending_method, i);
        struct heap_id room;
        TABLE_ADD(out, cell_text(method->name), cell_integer((int64_t)method->count),
                  cell_integer((int64_t)method->retained_bytes),
                  cell_heap_share(heap, method->retained_bytes),
                  cell_object_id(heap, method->largest, &room));
    }
}
