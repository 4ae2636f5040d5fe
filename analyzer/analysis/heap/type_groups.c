#include "analyzer/analysis/heap/type_groups.h"

#include "analyzer/analysis/heap/cells.h"
#include "analyzer/analysis/heap/loaders.h"
#include "analyzer/base/order.h"
#include "table/format.h"

struct type_group {
    char *name;
    char *loader_id; /* or NULL */
    uint64_t type_count, count, bytes, retained_bytes;
    uint32_t covered_end; /* the nodes before it are in `retained_bytes` already */
};

/* Returns a new text that is the same for all the types of one group. */
typedef char *group_key(struct heap *heap, uint32_t type);

/* What stands before the last dot, not counting those in type arguments or a nested name. */
static char *package_of(struct heap *heap, uint32_t type)
{
    const char *name = heap->types[type].name;
    const char *dot = memrchr(name, '.', strcspn(name, "<[($+/ "));
    if (dot)
        return g_strndup(name, dot - name);
    return g_strdup(heap->types[type].library ? "(built-in)" : "(no package)");
}

static char *loader_id_of(struct heap *heap, uint32_t type)
{
    const struct heap_type *described = &heap->types[type];
    return g_strdup(
        described->has_loader ? format_id(described->loader_id, heap->info.decimal_ids).text : "");
}

static void free_group(void *pointer)
{
    struct type_group *group = pointer;
    g_free(group->name);
    g_free(group->loader_id);
    g_free(group);
}

static struct type_group *new_group(struct heap *heap, uint32_t type, const char *key,
                                    bool is_loader)
{
    struct type_group *group = g_new0(struct type_group, 1);
    if (!is_loader) {
        group->name = g_strdup(key);
    } else if (!heap->types[type].has_loader) {
        group->name = g_strdup("(unknown loader)");
    } else {
        group->name = g_strdup(heap_loader_name(heap, heap->types[type].loader_id));
        group->loader_id = g_strdup(key);
    }
    return group;
}

/* An object that another of its group retains is in that one's retained size. */
static void add_retained_sizes(struct heap *heap, struct type_group *const *of_type)
{
    for (uint32_t node = HEAP_ROOT + 1; node < heap->reachable_end; node++) {
        struct type_group *group = of_type[heap_type_of(heap, node)];
        if (group && node >= group->covered_end) {
            group->retained_bytes += heap_retained_bytes(heap, node);
            group->covered_end = heap_retained_end(heap, node);
        }
    }
}

static GPtrArray *make_groups(struct heap *heap, const struct heap_selection *selection,
                              group_key *key_of)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func(free_group);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree struct type_group **of_type = g_new0(struct type_group *, heap->type_count);
    g_autofree struct type_group **of_family = g_new0(struct type_group *, heap->type_count);
    for (uint32_t type = 0; type < heap->type_count; type++) {
        struct heap_amount live = heap->totals[type].live;
        if (!live.count || heap->types[type].kind == KIND_GROUP ||
            (selection && !selection->has_type[type]))
            continue;
        g_autofree char *key = key_of(heap, type);
        struct type_group *group = g_hash_table_lookup(by_key, key);
        if (!group) {
            group = new_group(heap, type, key, key_of == loader_id_of);
            g_ptr_array_add(groups, group);
            g_hash_table_insert(by_key, g_steal_pointer(&key), group);
        }
        group->type_count += of_family[heap->families[type]] != group;
        group->count += heap_weighted_count(heap, type, live.count);
        group->bytes += live.bytes;
        of_type[type] = of_family[heap->families[type]] = group;
    }
    add_retained_sizes(heap, of_type);
    return groups;
}

static uint64_t sort_key(const struct type_group *group, enum type_order order)
{
    return order == TYPES_BY_BYTES   ? group->bytes
           : order == TYPES_BY_COUNT ? group->count
                                     : group->retained_bytes;
}

static int compare_groups(const void *a, const void *b, void *order)
{
    return COMPARE_DESCENDING(sort_key(*(struct type_group *const *)a, *(enum type_order *)order),
                              sort_key(*(struct type_group *const *)b, *(enum type_order *)order));
}

static bool add_groups(struct heap *heap, const struct heap_selection *selection, group_key *key_of,
                       enum type_order order, struct table *out, GError **error)
{
    bool by_loader = key_of == loader_id_of;
    const struct column columns[] = {
        { .name = "name", .kind = COLUMN_TEXT, .heading = by_loader ? "loader" : "package" },
        { .name = "types", .kind = COLUMN_COUNT },
        { .name = "count", .kind = COLUMN_COUNT },
        { .name = "bytes", .kind = COLUMN_BYTES },
        { .name = "share", .kind = COLUMN_SHARE },
        { .name = "retained_bytes", .kind = COLUMN_BYTES },
        { .name = "loader", .kind = COLUMN_ID, .heading = "id" },
    };
    size_t column_count = G_N_ELEMENTS(columns) - !by_loader;
    g_autoptr(GPtrArray) groups = make_groups(heap, selection, key_of);
    g_ptr_array_sort_with_data(groups, compare_groups, &order);
    table_set_columns(out, columns, column_count);
    table_set_total(out, groups->len);
    for (guint i = 0; i < groups->len; i++) {
        const struct type_group *group = groups->pdata[i];
        struct cell cells[] = {
            cell_text(group->name),
            cell_integer(group->type_count),
            cell_integer(group->count),
            cell_integer(group->bytes),
            cell_heap_share(heap, group->bytes),
            cell_integer(group->retained_bytes),
            cell_text(group->loader_id),
        };
        if (!table_add_row(out, 0, cells, column_count))
            break;
    }
    heap_note_totals(heap, out);
    return heap_check(heap, error);
}

bool heap_packages_table(struct heap *heap, const struct heap_selection *selection,
                         enum type_order order, struct table *out, GError **error)
{
    return add_groups(heap, selection, package_of, order, out, error);
}

bool heap_types_by_loader_table(struct heap *heap, const struct heap_selection *selection,
                                enum type_order order, struct table *out, GError **error)
{
    return heap_check_has_loaders(heap, error) &&
           add_groups(heap, selection, loader_id_of, order, out, error);
}
