#include "analyzer/analysis/heap/objects.h"

#include "analyzer/analysis/heap/cells.h"
#include "analyzer/analysis/heap/listing.h"
#include "analyzer/analysis/heap/places.h"
#include "analyzer/base/order.h"
#include "analyzer/values/lookup.h"

static struct heap_range reference_range(struct heap *heap, uint32_t node,
                                         enum heap_direction direction)
{
    return direction == REFERENCES_OUT ? heap_edges_from(heap, node) : heap_edges_to(heap, node);
}

uint32_t heap_count_references(struct heap *heap, uint32_t node, enum heap_direction direction)
{
    struct heap_range range = reference_range(heap, node, direction);
    return range.end - range.first;
}

uint32_t heap_reference_edge(struct heap *heap, uint32_t node, enum heap_direction direction,
                             uint32_t position)
{
    position += reference_range(heap, node, direction).first;
    return direction == REFERENCES_OUT ? position : heap_incoming_edge(heap, position);
}

struct heap_reference heap_reference_by(struct heap *heap, uint32_t edge,
                                        enum heap_direction direction)
{
    return (struct heap_reference){
        direction == REFERENCES_OUT ? heap_edge_target(heap, edge) : heap_edge_source(heap, edge),
        heap_edge_label(heap, edge),
    };
}

GArray *heap_references(struct heap *heap, uint32_t node, enum heap_direction direction,
                        uint64_t offset, uint64_t limit, uint64_t *total)
{
    GArray *references = g_array_new(false, false, sizeof(struct heap_reference));
    uint32_t count = heap_count_references(heap, node, direction);
    for (uint64_t i = offset; i < count && references->len < limit; i++) {
        struct heap_reference reference =
            heap_reference_by(heap, heap_reference_edge(heap, node, direction, i), direction);
        g_array_append_val(references, reference);
    }
    if (total)
        *total = count;
    return references;
}

uint32_t heap_edge_between(struct heap *heap, uint32_t source, uint32_t target)
{
    struct heap_range from = heap_edges_from(heap, source), to = heap_edges_to(heap, target);
    uint32_t low = LOWER_BOUND(at, to.first, to.end, heap_incoming_edge(heap, at) < from.first);

    /* Links are numbered from the most telling to the weakest. */
    uint32_t best = HEAP_NONE;
    enum heap_link best_link = LINK_FIELD;
    for (uint32_t edge; low < to.end && (edge = heap_incoming_edge(heap, low)) < from.end; low++) {
        enum heap_link link = heap_label(heap, heap_edge_label(heap, edge))->link;
        if (best == HEAP_NONE || link < best_link) {
            best = edge;
            best_link = link;
        }
        if (best_link == LINK_FIELD)
            break;
    }
    return best;
}

uint32_t heap_label_between(struct heap *heap, uint32_t source, uint32_t target)
{
    uint32_t edge = heap_edge_between(heap, source, target);
    return edge == HEAP_NONE ? LABEL_CLASS : heap_edge_label(heap, edge);
}

static struct cell cell_retained(struct heap *heap, uint32_t node)
{
    return node < heap->reachable_end ? cell_integer(heap_retained_bytes(heap, node)) : cell_null();
}

static const struct column object_columns[] = {
    { .name = "id", .kind = COLUMN_ID },
    { .name = "type", .kind = COLUMN_TEXT },
    { .name = "bytes", .kind = COLUMN_BYTES },
    { .name = "retained_bytes", .kind = COLUMN_BYTES },
    { .name = "references_in", .kind = COLUMN_COUNT, .heading = "refs in" },
    { .name = "references_out", .kind = COLUMN_COUNT, .heading = "refs out" },
    { .name = "generation", .kind = COLUMN_TEXT },
    { .name = "pinned", .kind = COLUMN_FLAG },
    COLUMN_HELD_ONLY_BY,
    { .name = "dominator", .kind = COLUMN_ID, .data_only = true },
    COLUMN_DEFINED_AT,
};

/* A field that has the name of one of our own columns, as `id` often has, is called `field.id`. */
static void set_object_columns(const struct field_columns *fields, struct table *out)
{
    g_autoptr(GArray) columns = g_array_new(false, false, sizeof(struct column));
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_array_append_vals(columns, object_columns, G_N_ELEMENTS(object_columns));
    for (char **path = fields ? fields->paths : NULL; path && *path; path++) {
        bool is_taken = false;
        for (size_t i = 0; i < G_N_ELEMENTS(object_columns); i++)
            is_taken |= g_str_equal(object_columns[i].name, *path);
        char *name = g_strconcat(is_taken ? "field." : "", *path, NULL);
        g_ptr_array_add(names, name);
        struct column column = { .name = name, .kind = COLUMN_TEXT, .heading = name };
        g_array_append_val(columns, column);
    }
    table_set_columns(out, (const void *)columns->data, columns->len);
}

static void look_up(struct heap *heap, struct listed_object *object)
{
    object->id = heap_id(heap, object->node);
    object->references_in = heap_count_references(heap, object->node, REFERENCES_IN);
    object->references_out = heap_count_references(heap, object->node, REFERENCES_OUT);
    object->dominator = heap_dominator(heap, object->node);
    object->dominator_id = object->dominator == HEAP_ROOT ? 0 : heap_id(heap, object->dominator);
}

struct object_rows {
    const struct field_columns *fields;
    struct table *out;
    struct cell *row; /* has room for every column */
    bool ok;
    GError **error;
};

static bool add_object(struct heap *heap, const struct listed_object *object, void *context)
{
    struct object_rows *rows = context;
    uint32_t node = object->node;
    unsigned state = heap_state(heap, node);
    g_autofree char *place = heap_function_place(heap, node);
    struct heap_id id, dominator_id;
    const struct cell own[G_N_ELEMENTS(object_columns)] = {
        cell_of_id(heap, object->id, &id),
        cell_text(heap_title(heap, node)),
        cell_integer(heap_bytes(heap, node)),
        cell_retained(heap, node),
        cell_integer(object->references_in),
        cell_integer(object->references_out),
        cell_generation(heap, node),
        heap->info.has_pins ? cell_integer(!!(state & STATE_PINNED)) : cell_null(),
        cell_held_only_by(state_hold(state)),
        object->dominator == HEAP_ROOT ? cell_null()
                                       : cell_of_id(heap, object->dominator_id, &dominator_id),
        cell_text(place),
    };
    memcpy(rows->row, own, sizeof own);
    for (size_t i = G_N_ELEMENTS(own); rows->ok && i < rows->out->column_count; i++)
        rows->ok = field_lookup_read(rows->fields->lookup, heap->id, object->id,
                                     rows->fields->paths[i - G_N_ELEMENTS(own)], &rows->row[i],
                                     rows->error);
    return rows->ok && table_add_row(rows->out, 0, rows->row, rows->out->column_count);
}

bool heap_nodes_table(struct heap *heap, const uint32_t *nodes, size_t count,
                      const struct field_columns *fields, struct table *out, GError **error)
{
    set_object_columns(fields, out);
    g_autofree struct cell *row = g_new(struct cell, out->column_count);
    struct object_rows rows = { fields, out, row, true, error };
    struct listing *listing = listing_new(
        heap, (struct listing_steps){ PREFETCH_DOMINATOR_ID, look_up, add_object, &rows });
    for (size_t i = 0; i < count; i++) {
        if (!listing_add(listing, nodes[i], 0))
            break;
    }
    listing_finish(listing);
    return rows.ok && heap_check(heap, error);
}

bool heap_objects_table(struct heap *heap, const struct heap_selection *selection,
                        const struct field_columns *fields, struct table *out, GError **error)
{
    if (selection->node != HEAP_NONE)
        return heap_nodes_table(heap, &selection->node, 1, fields, out, error);
    uint64_t total;
    g_autoptr(GArray) nodes = heap_selection_largest(heap, selection, false, out->limit, &total);
    table_set_total(out, total);
    heap_note_unselected(selection, out);
    return heap_nodes_table(heap, (const uint32_t *)nodes->data, nodes->len, fields, out, error);
}

bool heap_reference_rows(struct heap *heap, const GArray *references, struct table *out,
                         GError **error)
{
    static const struct column columns[] = {
        { .name = "via", .kind = COLUMN_TEXT },
        { .name = "kind", .kind = COLUMN_TEXT },
        { .name = "id", .kind = COLUMN_ID },
        { .name = "type", .kind = COLUMN_TEXT },
        { .name = "retained_bytes", .kind = COLUMN_BYTES },
        COLUMN_HELD_ONLY_BY,
        COLUMN_DEFINED_AT,
    };
    table_set_columns(out, columns, G_N_ELEMENTS(columns));
    for (unsigned i = 0; i < references->len; i++) {
        struct heap_reference other = g_array_index(references, struct heap_reference, i);
        const struct heap_label *label = heap_label(heap, other.label);
        bool is_root = other.node == HEAP_ROOT;
        g_autofree char *place = heap_function_place(heap, other.node);
        if (!TABLE_ADD(out, cell_text(label->name), cell_text(heap_link_name(label->link)),
                       cell_text(is_root ? NULL : heap_id_text(heap, other.node).text),
                       cell_text(heap_title(heap, other.node)),
                       is_root ? cell_null() : cell_retained(heap, other.node),
                       cell_held_only_by(state_hold(heap_state(heap, other.node))),
                       cell_text(place)))
            break;
    }
    return heap_check(heap, error);
}

bool heap_references_table(struct heap *heap, uint32_t node, enum heap_direction direction,
                           struct table *out, GError **error)
{
    uint64_t total;
    g_autoptr(GArray) references = heap_references(heap, node, direction, 0, out->limit, &total);
    table_set_total(out, total);
    return heap_reference_rows(heap, references, out, error);
}
