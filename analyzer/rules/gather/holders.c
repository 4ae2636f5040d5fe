/* Who holds much of a snapshot, and whose holdings grow. */
#include "analyzer/analysis/heap/diff.h"
#include "analyzer/analysis/heap/leaks.h"
#include "analyzer/rules/gather/gather.h"

#define MANY_OBJECTS 16

static const struct heap_step *steps_of(const struct heap_path *path)
{
    return (const void *)path->steps->data;
}

static const char *path_of_route(struct gatherer *gatherer, struct heap *heap, uint32_t route)
{
    g_autoptr(HeapPath) path = heap_path_of_route(heap, route);
    g_autofree char *text = heap_path_text(heap, path);
    return gather_keep(gatherer, text);
}

const char *gather_field(struct gatherer *gatherer, const struct heap *heap, uint32_t type,
                         uint32_t label)
{
    const char *title = heap_type_title(&heap->types[type]), *field = heap_label(heap, label)->name;
    if (!field || label == LABEL_ELEMENT)
        return gather_keep(gatherer, title);
    if (heap_type_is_context(&heap->types[type]))
        return gather_name(gatherer, "the variable %s", field);
    if (heap_type_is_class(&heap->types[type]) && g_str_has_prefix(title, "class "))
        title += strlen("class ");
    return gather_name(gatherer, "%s.%s", title, field + (g_str_has_prefix(field, "[].") ? 3 : 0));
}

static bool is_plumbing(const struct heap_type *type)
{
    return type->kind == KIND_ARRAY || (type->library && type->kind == KIND_OBJECT);
}

/* The field or variable that leads to a step, or to the table in which that is an entry. */
static const char *way_in(struct gatherer *gatherer, struct heap *heap,
                          const struct heap_step *steps, guint at)
{
    bool in_table =
        steps[at].label == LABEL_ELEMENT || (at > 0 && steps[at - 1].label == LABEL_ELEMENT);
    while (in_table && at > 0 && is_plumbing(&heap->types[steps[at - 1].type]))
        at--;
    if (at > 0)
        return gather_field(gatherer, heap, steps[at - 1].type, steps[at].label);
    g_autofree char *root = heap_label_text(heap, steps[0].label);
    return gather_keep(gatherer, root);
}

/* The holder's field through which the items are reached. A library's container, an array and the
 * head of a list have no such field that the user knows, so they go by what refers to them. */
static const char *holder_name(struct gatherer *gatherer, struct heap *heap, uint32_t holder,
                               const struct heap_path *path)
{
    const struct heap_step *steps = steps_of(path);
    guint length = path->steps->len;

    /* Many threads may share the items, as they do those of a thread-local. */
    if (holder == HEAP_ROOT)
        return length == 0 ? NULL
                           : way_in(gatherer, heap, steps,
                                    length > 1 && heap->types[steps[0].type].kind == KIND_SCOPE);

    uint32_t type = heap_type_of(heap, holder), label = LABEL_UNNAMED;
    bool is_nameless = heap->types[type].library || heap->types[type].kind == KIND_ARRAY;
    for (guint i = 0; i < length; i++) {
        if (steps[i].route != heap_route_of(heap, holder))
            continue;
        if ((is_nameless || i + 1 == length) && heap_label(heap, steps[i].label)->name)
            return way_in(gatherer, heap, steps, i);
        label = i + 1 < length ? steps[i + 1].label : label;
    }
    return gather_field(gatherer, heap, type, label);
}

/* Whether the items are the modules that the runtime has loaded, or hang from them one by one. */
static bool is_loaded_code(const struct heap *heap, const struct heap_path *path)
{
    for (guint i = 0; i < path->steps->len; i++) {
        if (steps_of(path)[i].count >= MANY_OBJECTS)
            return names_match(heap->runtime->names.modules,
                               heap->types[steps_of(path)[i].type].name);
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
        uint32_t route = suspect->item_route;
        g_autoptr(HeapPath) path = heap_path_of_route(heap, route);
        found->suspects[i] = (struct suspect_evidence){
            .holder = holder_name(gatherer, heap, suspect->holder, path),
            .item_type = gather_keep(gatherer, heap->types[heap_route_type(heap, route)].name),
            .path = path_of_route(gatherer, heap, route),
            .route = route,
            .bytes = (double)suspect->reached_bytes,
            .items = (double)suspect->item_count,
            .growth_share = NAN,
            .is_loaded_code = is_loaded_code(heap, path),
        };
    }
}

/* What a route's objects gained: themselves, and with all the routes below. */
struct gain {
    double own_bytes, bytes;
    uint32_t heaviest_child;
};

static void gain_since(struct heap *earlier, struct heap *heap, struct gain *gains)
{
    g_autoptr(GArray) changes = heap_growth(earlier, heap, DIFF_BY_PATH);
    for (guint i = 0; i < changes->len; i++) {
        const struct heap_growth *change = &g_array_index(changes, struct heap_growth, i);
        if (change->after != HEAP_NONE)
            gains[change->after].own_bytes = (double)growth_net_bytes(change);
    }
}

/* What a site allocated late and kept is shared among the places where its samples were found. */
static void gain_by_sites(struct gatherer *gatherer, struct heap *heap, struct gain *gains)
{
    g_autofree char *sql = g_strdup_printf(
        "SELECT route, site, 1.0 * count(*) / sum(count(*)) OVER (PARTITION BY site) FROM (SELECT"
        " route, stack_site(?1, stack) AS site FROM heap_sites WHERE snapshot = %" G_GINT64_FORMAT
        ") WHERE site NOT NULL GROUP BY site, route",
        heap->id);
    if (gatherer->error)
        return;
    g_autoptr(sqlite3_stmt) query = gather_query(gatherer, sql);

    while (gather_next(gatherer, query)) {
        uint64_t route = sqlite3_column_int64(query, 0);
        const double *bytes =
            g_hash_table_lookup(gatherer->late_survivors, sqlite3_column_text(query, 1));
        if (bytes && route < heap->route_count)
            gains[route].own_bytes += *bytes * gather_column(query, 2);
    }
}

/* A route comes after its parent. */
static void add_up_gains(struct heap *heap, struct gain *gains)
{
    for (uint32_t number = heap->route_count; number-- > 1;) {
        gains[number].bytes += gains[number].own_bytes;
        if (gains[number].bytes == 0)
            continue;
        struct heap_route route = heap_route(heap, number);
        struct gain *parent = &gains[route.elided ? 0 : route.parent];
        parent->bytes += gains[number].bytes;
        if (gains[number].bytes >
            (parent->heaviest_child ? gains[parent->heaviest_child].bytes : 0))
            parent->heaviest_child = number;
    }
}

/* Follows the growth down to where objects multiply, and from there to the last of them that has a
 * name of the program's and still leads to much of it. */
static uint32_t route_of_growth(struct heap *heap, const struct gain *gains)
{
    uint32_t found = 0, last = 0;

    for (uint32_t at = gains[0].heaviest_child; at > last;
         last = at, at = gains[at].heaviest_child) {
        const struct heap_type *type = &heap->types[heap_route_type(heap, at)];
        bool is_named = !type->library || (type->kind == KIND_CLOSURE && type->title);
        if (found && gains[at].bytes < gains[found].bytes / 2)
            break;
        if (found ? is_named && type->kind != KIND_ARRAY
                  : gains[at].own_bytes > 0 && heap_route(heap, at).amount.count >= MANY_OBJECTS)
            found = at;
        if (!found && gains[at].own_bytes > gains[at].bytes / 2)
            return at;
    }
    return found ? found : last;
}

static void name_growers(struct gatherer *gatherer, struct heap *heap, struct gain *gains)
{
    struct evidence *evidence = gatherer->evidence;

    add_up_gains(heap, gains);
    if (!(gains[0].bytes > 0))
        return;
    for (size_t i = 0; i < evidence->heap.suspect_count; i++) {
        struct suspect_evidence *suspect = &evidence->heap.suspects[i];
        suspect->growth_share = gains[suspect->route].bytes / gains[0].bytes;
    }
    uint32_t route = route_of_growth(heap, gains);
    evidence->growth.path = route ? path_of_route(gatherer, heap, route) : NULL;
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

    g_autofree struct gain *gains = g_new0(struct gain, heap->route_count + 1);
    if (grew)
        gain_since(first, heap, gains);
    else
        gain_by_sites(gatherer, heap, gains);
    name_growers(gatherer, heap, gains);
}
