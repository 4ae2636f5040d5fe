#include "analyzer/store/heap/sql_rows.h"

#include <string.h>

#include "analyzer/base/order.h"
#include "analyzer/store/heap/dump_order.h"
#include "table/format.h"

/* NULL gives null. */
static void give_text(sqlite3_context *result, const char *text)
{
    sqlite3_result_text(result, text, -1, SQLITE_STATIC);
}

static void give_id(sqlite3_context *result, struct heap *heap, uint32_t node)
{
    if (node != HEAP_ROOT)
        sqlite3_result_text(result, heap_id_text(heap, node).text, -1, SQLITE_TRANSIENT);
}

/* `absent` gives null. */
static void give_number(sqlite3_context *result, uint64_t number, uint64_t absent)
{
    if (number != absent)
        sqlite3_result_int64(result, (int64_t)number);
}

static void give_class_or_loader(sqlite3_context *result, struct heap *heap, uint32_t node,
                                 bool wants_loader)
{
    const struct heap_type *type = &heap->types[heap_type_of(heap, node)];
    uint64_t id = wants_loader ? type->loader_id : type->class_id;
    if (wants_loader ? type->has_loader : id != 0)
        sqlite3_result_text(result, format_id(id, heap->info.decimal_ids).text, -1,
                            SQLITE_TRANSIENT);
}

static void give_type(sqlite3_context *result, struct heap *heap, uint32_t node)
{
    if (node != HEAP_ROOT)
        give_text(result, heap->types[heap_type_of(heap, node)].name);
}

void heap_sql_object_column(struct heap *heap, uint32_t node, int column, sqlite3_context *result)
{
    bool live = node < heap->reachable_end;
    switch (column) {
    case OBJECT_ID:
        return give_id(result, heap, node);
    case OBJECT_TYPE:
        return give_type(result, heap, node);
    case OBJECT_TITLE:
        return give_text(result, heap_title(heap, node));
    case OBJECT_KIND:
        return give_text(result, heap_kind_name(heap->types[heap_type_of(heap, node)].kind));
    case OBJECT_BYTES:
        return sqlite3_result_int64(result, heap_bytes(heap, node));
    case OBJECT_RETAINED_BYTES:
        return live ? sqlite3_result_int64(result, heap_retained_bytes(heap, node)) : (void)0;
    case OBJECT_RETAINED_OBJECTS:
        return live ? sqlite3_result_int64(result, heap_retained_end(heap, node) - node) : (void)0;
    case OBJECT_DOMINATOR:
        return give_id(result, heap, heap_dominator(heap, node));
    case OBJECT_HOLD:
        return give_text(result, heap_hold_name(state_hold(heap_state(heap, node))));
    case OBJECT_GENERATION:
        return give_text(result, heap_space_of(heap, node)->name);
    case OBJECT_PINNED:
        return heap->info.has_pins
                   ? sqlite3_result_int(result, !!(heap_state(heap, node) & STATE_PINNED))
                   : (void)0;
    case OBJECT_NODE:
        return sqlite3_result_int64(result, node);
    case OBJECT_CLASS:
    case OBJECT_LOADER:
        return give_class_or_loader(result, heap, node, column == OBJECT_LOADER);
    case OBJECT_FILE:
        return give_text(result, heap_location_of(heap, node).file);
    case OBJECT_LINE:
        return give_number(result, heap_location_of(heap, node).line, 0);
    case OBJECT_FILE_OFFSET:
        return give_number(result, heap_source_offset(heap, node), 0);
    default:
        return sqlite3_result_int64(result, heap->id);
    }
}

void heap_sql_ref_column(struct heap *heap, uint32_t edge, int column, sqlite3_context *result)
{
    switch (column) {
    case REF_SOURCE:
        return give_id(result, heap, heap_edge_source(heap, edge));
    case REF_TARGET:
        return give_id(result, heap, heap_edge_target(heap, edge));
    case REF_NAME:
        return give_text(result, heap_label(heap, heap_edge_label(heap, edge))->name);
    case REF_KIND:
        return give_text(result,
                         heap_link_name(heap_label(heap, heap_edge_label(heap, edge))->link));
    case REF_SOURCE_TYPE:
        return give_type(result, heap, heap_edge_source(heap, edge));
    case REF_TARGET_TYPE:
        return give_type(result, heap, heap_edge_target(heap, edge));
    case REF_IS_ROOT:
        return sqlite3_result_int(result, edge < heap_edges_from(heap, HEAP_ROOT).end);
    case REF_POSITION:
        return give_number(result, heap_edge_index(heap, edge), HEAP_NONE);
    case REF_FRAME:
        return give_number(result, heap_edge_frame(heap, edge), HEAP_NONE);
    default:
        return sqlite3_result_int64(result, heap->id);
    }
}

void walk_source_clear(struct walk_source *source)
{
    heap_close(source->heap);
    g_free(source->by_name);
}

static int compare_names(const void *first, const void *second, void *types)
{
    const struct heap_type *all = types;
    return strcmp(all[*(const uint32_t *)first].name, all[*(const uint32_t *)second].name);
}

static struct heap_range all_types(struct walk_source *source)
{
    const struct heap *heap = source->heap;
    uint32_t count = heap->type_count - 1;
    if (!source->by_name) {
        source->by_name = g_new(uint32_t, count + 1);
        for (uint32_t i = 0; i < count; i++)
            source->by_name[i] = i + 1;
        g_qsort_with_data(source->by_name, (int)count, sizeof(uint32_t), compare_names,
                          heap->types);
    }
    return (struct heap_range){ 0, count };
}

static struct heap_range types_named(struct walk_source *source, const char *name)
{
    const struct heap_type *types = source->heap->types;
    uint32_t count = name ? all_types(source).end : 0;
    return (struct heap_range){
        LOWER_BOUND(at, 0, count, strcmp(types[source->by_name[at]].name, name) < 0),
        LOWER_BOUND(at, 0, count, strcmp(types[source->by_name[at]].name, name) <= 0),
    };
}

static struct heap_range range_of_id(struct heap *heap, enum walk_kind kind, sqlite3_value *key)
{
    uint64_t id = sqlite3_value_int64(key);
    bool is_id = sqlite3_value_type(key) == SQLITE_INTEGER ||
                 (sqlite3_value_type(key) == SQLITE_TEXT &&
                  heap_parse_id((const char *)sqlite3_value_text(key), &id));
    uint32_t node = is_id ? heap_find_id(heap, id) : HEAP_NONE;
    if (node == HEAP_NONE)
        return (struct heap_range){ 0, 0 };
    if (kind == WALK_EDGES_FROM)
        return heap_edges_from(heap, node);
    if (kind == WALK_EDGES_TO)
        return heap_edges_to(heap, node);
    return kind == WALK_ID ? (struct heap_range){ node, node + 1 }
                           : (struct heap_range){ node + 1, heap_retained_end(heap, node) };
}

/* Putting objects in order costs a pass over all places, which pays only for very many. */
static void choose_dump_order(struct walk *walk)
{
    struct heap *heap = walk->source->heap;
    const uint32_t *types = walk->source->by_name;
    uint64_t count = 0;
    for (uint32_t rank = walk->types_left.first; rank < walk->types_left.end; rank++)
        count += heap->totals[types[rank]].live.count;
    if (!walk->source->reads_values || count < heap->node_count / 256)
        return;
    walk->order = dump_order_new(heap);
    for (uint32_t rank = walk->types_left.first; rank < walk->types_left.end; rank++)
        dump_order_add_type(walk->order, types[rank]);
}

void walk_clear(struct walk *walk)
{
    g_clear_pointer(&walk->order, dump_order_free);
}

void walk_start(struct walk *walk, struct walk_source *source, enum walk_kind kind,
                sqlite3_value *key)
{
    struct heap *heap = source->heap;
    walk_clear(walk);
    *walk = (struct walk){ .source = source, .kind = kind };
    if (walk_takes_id(kind)) {
        walk->left = range_of_id(heap, kind, key);
    } else if (kind == WALK_INSTANCES) {
        walk->types_left = types_named(source, (const char *)sqlite3_value_text(key));
        choose_dump_order(walk);
    } else if (kind == WALK_TYPES_UP || kind == WALK_TYPES_DOWN) {
        walk->types_left = all_types(source);
    } else if (kind == WALK_NODES) {
        walk->left = (struct heap_range){ 1, heap->node_count };
    } else if (kind == WALK_NODE_NUMBER) {
        int64_t node = sqlite3_value_int64(key);
        if (node > HEAP_ROOT && node < heap->node_count)
            walk->left = (struct heap_range){ node, node + 1 };
    } else if (kind == WALK_ROOTS && sqlite3_value_int64(key)) {
        walk->left = heap_edges_from(heap, HEAP_ROOT);
    } else {
        walk->left = (struct heap_range){ 0, heap->edge_count };
    }
}

static bool walk_is_by_type(enum walk_kind kind)
{
    return kind == WALK_INSTANCES || kind == WALK_TYPES_UP || kind == WALK_TYPES_DOWN;
}

bool walk_next(struct walk *walk)
{
    struct heap *heap = walk->source->heap;
    if (walk->order)
        return (walk->row = dump_order_next(walk->order)) != HEAP_NONE;
    while (walk->left.first >= walk->left.end) {
        if (walk->types_left.first >= walk->types_left.end)
            return false;
        uint32_t rank =
            walk->kind == WALK_TYPES_DOWN ? --walk->types_left.end : walk->types_left.first++;
        const struct heap_type_totals *totals = &heap->totals[walk->source->by_name[rank]];
        walk->left.first = totals->first_instance;
        walk->left.end = totals->first_instance + totals->live.count + totals->unreachable.count;
    }

    uint32_t position = walk->left.first;
    walk->left.first =
        walk->kind == WALK_CHILDREN ? heap_retained_end(heap, position) : position + 1;
    walk->row = walk_is_by_type(walk->kind)   ? heap_instance(heap, position)
                : walk->kind == WALK_EDGES_TO ? heap_incoming_edge(heap, position)
                                              : position;
    return true;
}
