#include "analyzer/analysis/heap/loaders.h"

#include "analyzer/analysis/heap/cells.h"
#include "analyzer/analysis/heap/keepers.h"
#include "analyzer/base/order.h"
#include "table/format.h"

/* How importers name a class object, and its reference to the loader that defined it. */
#define CLASS_TITLE_PREFIX "class "
#define LOADER_LABEL "<loader>"
#define BOOT_LOADER_ID 0

struct loader {
    uint64_t id;
    uint32_t node; /* or HEAP_NONE */
    uint64_t class_count, duplicate_count;
    struct heap_amount objects; /* of its classes */
    uint64_t retained_bytes;
    GArray *nodes; /* its own, and those of its class objects */
};

struct loaded_class {
    const char *name;
    struct loader *loader;
    struct heap_amount objects;
    bool is_class_object;
};

/* The classes of one name. */
struct duplicate {
    const char *name;
    uint64_t loader_count;
    struct heap_amount objects;
    const struct loader *largest;
};

struct loader_survey {
    struct heap *heap;
    GPtrArray *loaders;
    GHashTable *by_id;
    GArray *classes, *duplicates;
};

bool heap_check_has_loaders(const struct heap *heap, GError **error)
{
    for (uint32_t type = 0; type < heap->type_count; type++)
        if (heap->types[type].has_loader)
            return true;
    return FAIL_WITH(error, ERROR_NOT_RECORDED, "%s does not record class loaders",
                     heap->store->name);
}

const char *heap_loader_name(struct heap *heap, uint64_t id)
{
    if (id == BOOT_LOADER_ID)
        return heap->runtime->first_loader ? heap->runtime->first_loader : "(boot loader)";
    uint32_t node = heap_find_id(heap, id);
    return node == HEAP_NONE ? "(a loader that the dump lacks)" : heap_title(heap, node);
}

static void free_loader(void *loader)
{
    g_array_unref(((struct loader *)loader)->nodes);
    g_free(loader);
}

static struct loader *loader_with_id(struct loader_survey *survey, uint64_t id)
{
    struct loader *loader = g_hash_table_lookup(survey->by_id, &id);
    if (loader)
        return loader;
    loader = g_new(struct loader, 1);
    *loader = (struct loader){ .id = id,
                               .node = heap_find_id(survey->heap, id),
                               .nodes = g_array_new(false, false, sizeof(uint32_t)) };
    if (loader->node < survey->heap->reachable_end)
        g_array_append_val(loader->nodes, loader->node);
    g_ptr_array_add(survey->loaders, loader);
    g_hash_table_insert(survey->by_id, &loader->id, loader);
    return loader;
}

/* No loader defines an array class: the runtime derives it from that of the elements. */
static void add_class(struct loader_survey *survey, struct loaded_class class)
{
    if (!g_str_has_suffix(class.name, "[]"))
        g_array_append_val(survey->classes, class);
}

/* A class without objects has no type of its own, so it is found only through its class object. */
static void add_class_object(struct loader_survey *survey, uint32_t type)
{
    struct heap *heap = survey->heap;
    uint32_t node = heap_instance(heap, heap->totals[type].first_instance);
    struct heap_range edges = heap_edges_from(heap, node);
    for (uint32_t edge = edges.first; edge < edges.end; edge++) {
        if (g_strcmp0(heap_label(heap, heap_edge_label(heap, edge))->name, LOADER_LABEL) != 0)
            continue;
        struct loader *loader = loader_with_id(survey, heap_id(heap, heap_edge_target(heap, edge)));
        g_array_append_val(loader->nodes, node);
        add_class(survey, (struct loaded_class){ .name = heap->types[type].title +
                                                         strlen(CLASS_TITLE_PREFIX),
                                                 .loader = loader,
                                                 .is_class_object = true });
        return;
    }
}

/* Where classes are no objects, a type lasts as long as its loader, with or without objects. */
static bool is_loaded(struct heap *heap, uint32_t type)
{
    const struct heap_type *described = &heap->types[type];
    return heap->totals[type].live.count ||
           (described->loader_id && !described->class_id &&
            heap_find_id(heap, described->loader_id) < heap->reachable_end);
}

static void add_type(struct loader_survey *survey, uint32_t type)
{
    struct heap *heap = survey->heap;
    const struct heap_type *described = &heap->types[type];
    struct heap_amount live = heap->totals[type].live;
    if (heap_type_is_class(described) && g_str_has_prefix(described->title, CLASS_TITLE_PREFIX))
        add_class_object(survey, type);
    if (!described->has_loader)
        return;
    struct loader *loader = loader_with_id(survey, described->loader_id);
    loader->objects.count += live.count;
    loader->objects.bytes += live.bytes;
    add_class(survey, (struct loaded_class){ described->name, loader, live, false });
}

/* Other objects of a loader's type are loaders too, though they have no live class. */
static void add_idle_loaders(struct loader_survey *survey)
{
    struct heap *heap = survey->heap;
    g_autofree bool *is_done = g_new0(bool, heap->type_count);
    for (guint i = 0, known_count = survey->loaders->len; i < known_count; i++) {
        const struct loader *loader = survey->loaders->pdata[i];
        if (loader->node == HEAP_NONE || loader->id == BOOT_LOADER_ID)
            continue;
        uint32_t type = heap_type_of(heap, loader->node);
        const struct heap_type_totals *totals = &heap->totals[type];
        for (uint32_t k = 0; !is_done[type] && k < totals->live.count; k++)
            loader_with_id(survey, heap_id(heap, heap_instance(heap, totals->first_instance + k)));
        is_done[type] = true;
    }
}

static int compare_classes(const void *a, const void *b)
{
    const struct loaded_class *left = a, *right = b;
    return strcmp(left->name, right->name)
               ?: COMPARE_ASCENDING(left->loader->id, right->loader->id) ?: COMPARE_DESCENDING(left->is_class_object, right->is_class_object);
}

/* Takes all the entries for one name, in order of loader. A class may have several. */
static void count_name(struct loader_survey *survey, const struct loaded_class *first,
                       const struct loaded_class *end)
{
    struct duplicate sum = { .name = first->name, .largest = first->loader };
    bool is_duplicate = first->loader != end[-1].loader;
    for (const struct loaded_class *class = first; class < end; class ++) {
        sum.objects.count += class->objects.count;
        sum.objects.bytes += class->objects.bytes;
        /* Anonymous classes of one loader may share a name, and each has its class object. */
        if (class > first && class->loader == class[-1].loader) {
            class->loader->class_count += class->is_class_object;
            continue;
        }
        sum.loader_count++;
        class->loader->class_count++;
        class->loader->duplicate_count += is_duplicate;
        if (class->loader->retained_bytes > sum.largest->retained_bytes)
            sum.largest = class->loader;
    }
    if (is_duplicate)
        g_array_append_val(survey->duplicates, sum);
}

static void count_classes(struct loader_survey *survey)
{
    GArray *classes = survey->classes;
    g_array_sort(classes, compare_classes);
    for (guint first = 0, end = 0; first < classes->len; first = end) {
        const struct loaded_class *all = (const struct loaded_class *)classes->data;
        while (end < classes->len && strcmp(all[end].name, all[first].name) == 0)
            end++;
        count_name(survey, all + first, all + end);
    }
}

static int compare_loaders(const void *a, const void *b)
{
    const struct loader *left = *(struct loader *const *)a, *right = *(struct loader *const *)b;
    return COMPARE_DESCENDING(left->retained_bytes, right->retained_bytes)
               ?: COMPARE_ASCENDING(left->id, right->id);
}

static void list_loaders(const struct loader_survey *survey, struct table *out)
{
    static const struct column columns[] = {
        { .name = "id", .kind = COLUMN_ID },
        { .name = "type", .kind = COLUMN_TEXT, .heading = "loader" },
        { .name = "classes", .kind = COLUMN_COUNT },
        { .name = "duplicate_classes", .kind = COLUMN_COUNT, .heading = "duplicated" },
        { .name = "objects", .kind = COLUMN_COUNT },
        { .name = "object_bytes", .kind = COLUMN_BYTES, .data_only = true },
        { .name = "retained_bytes", .kind = COLUMN_BYTES },
        { .name = "share", .kind = COLUMN_SHARE },
        COLUMN_HELD_ONLY_BY,
    };
    struct heap *heap = survey->heap;
    g_ptr_array_sort(survey->loaders, compare_loaders);
    table_set_columns(out, columns, G_N_ELEMENTS(columns));
    table_set_total(out, survey->loaders->len);
    for (guint i = 0; i < survey->loaders->len; i++) {
        const struct loader *loader = survey->loaders->pdata[i];
        bool is_object = loader->node != HEAP_NONE && loader->id != BOOT_LOADER_ID;
        /* Where neither it nor its classes are objects, its statics are roots of their own. */
        bool is_measured = loader->nodes->len > 0;
        if (!TABLE_ADD(out, cell_text(format_id(loader->id, heap->info.decimal_ids).text),
                       cell_text(heap_loader_name(heap, loader->id)),
                       cell_integer(loader->class_count), cell_integer(loader->duplicate_count),
                       cell_integer(loader->objects.count), cell_integer(loader->objects.bytes),
                       is_measured ? cell_integer(loader->retained_bytes) : cell_null(),
                       is_measured ? cell_heap_share(heap, loader->retained_bytes) : cell_null(),
                       is_object ? cell_held_only_by(state_hold(heap_state(heap, loader->node)))
                                 : cell_null()))
            break;
    }
    table_note(out, "A loader's retained size includes its classes and their static variables.");
    if (survey->duplicates->len == 0)
        table_note(out, "No class is loaded more than once.");
}

static int compare_duplicates(const void *a, const void *b)
{
    const struct duplicate *left = a, *right = b;
    return COMPARE_DESCENDING(left->loader_count, right->loader_count)
               ?: COMPARE_DESCENDING(left->objects.bytes, right->objects.bytes);
}

static void list_duplicates(const struct loader_survey *survey, struct table *out)
{
    static const struct column columns[] = {
        { .name = "name", .kind = COLUMN_TEXT, .heading = "class" },
        { .name = "loaders", .kind = COLUMN_COUNT },
        { .name = "objects", .kind = COLUMN_COUNT },
        { .name = "bytes", .kind = COLUMN_BYTES },
        { .name = "largest_loader", .kind = COLUMN_ID, .heading = "largest loader" },
    };
    g_array_sort(survey->duplicates, compare_duplicates);
    table_set_columns(out, columns, G_N_ELEMENTS(columns));
    table_set_total(out, survey->duplicates->len);
    for (guint i = 0; i < survey->duplicates->len; i++) {
        struct duplicate sum = g_array_index(survey->duplicates, struct duplicate, i);
        struct formatted id = format_id(sum.largest->id, survey->heap->info.decimal_ids);
        if (!TABLE_ADD(out, cell_text(sum.name), cell_integer(sum.loader_count),
                       cell_integer(sum.objects.count), cell_integer(sum.objects.bytes),
                       cell_text(id.text)))
            break;
    }
    if (survey->duplicates->len > 0)
        table_note(out, "If a loader should be gone, as after a redeployment, `gcscope why` with "
                        "its id shows what keeps it.");
}

bool heap_loaders_tables(struct heap *heap, struct table *loaders, struct table *duplicates,
                         GError **error)
{
    if (!heap_check_has_loaders(heap, error))
        return false;
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(free_loader);
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GArray) classes = g_array_new(false, false, sizeof(struct loaded_class));
    g_autoptr(GArray) repeated = g_array_new(false, false, sizeof(struct duplicate));
    struct loader_survey survey = { heap, all, by_id, classes, repeated };

    for (uint32_t type = 0; type < heap->type_count; type++)
        if (is_loaded(heap, type))
            add_type(&survey, type);
    add_idle_loaders(&survey);
    /* An object that leaks holds its class, which then owns the loader, and not the other way
     * round. So a loader's classes count with it, whichever of them owns the rest. */
    for (guint i = 0; i < all->len; i++) {
        struct loader *loader = all->pdata[i];
        loader->retained_bytes = heap_retained_by_all(heap, loader->nodes);
    }
    count_classes(&survey);

    list_loaders(&survey, loaders);
    list_duplicates(&survey, duplicates);
    return heap_check(heap, error);
}
