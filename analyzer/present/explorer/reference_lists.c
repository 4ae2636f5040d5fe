/* The lists of an object's references, in and out. */
#include "analyzer/analysis/heap/cells.h"
#include "analyzer/analysis/heap/objects.h"
#include "analyzer/present/explorer/lists.h"
#include "analyzer/present/explorer/rows.h"

struct reference_list {
    struct heap *heap;
    uint32_t node;
    enum heap_direction direction;
    const uint32_t *positions; /* of the rows that are being made */
    GString *buffer;
};

static uint32_t edge_at(const struct reference_list *list, uint32_t position)
{
    return heap_reference_edge(list->heap, list->node, list->direction, position);
}

static void amend_reference(void *state, const struct table *from, size_t row, struct cell *cells)
{
    const struct reference_list *list = state;
    struct cell *via = &cells[table_find_column(from, "via")];
    *via = cell_of_edge(list->heap, edge_at(list, list->positions[row]), *via, list->buffer);
}

static struct table *pick_references(void *state, const uint32_t *positions, size_t count,
                                     GError **error)
{
    struct reference_list list = *(struct reference_list *)state;
    g_autoptr(GString) buffer = g_string_new(NULL);
    list.buffer = buffer;
    list.positions = positions;
    g_autoptr(GArray) references = g_array_new(false, false, sizeof(struct heap_reference));
    for (size_t i = 0; i < count; i++) {
        struct heap_reference reference =
            heap_reference_by(list.heap, edge_at(&list, positions[i]), list.direction);
        g_array_append_val(references, reference);
    }
    g_autoptr(Table) table = table_new(TABLE_UNLIMITED);
    return heap_reference_rows(list.heap, references, table, error)
               ? rows_amended(table, NULL, 0, amend_reference, &list)
               : NULL;
}

static bool reference_keys(void *state, const char *column, const uint32_t *positions, size_t count,
                           uint64_t *keys)
{
    const struct reference_list *list = state;
    struct heap *heap = list->heap;
    if (!g_str_equal(column, "retained_bytes"))
        return false;
    for (size_t i = 0; i < count; i++) {
        uint32_t node = heap_reference_by(heap, edge_at(list, positions[i]), list->direction).node;
        keys[i] =
            node != HEAP_ROOT && node < heap->reachable_end ? heap_retained_bytes(heap, node) : 0;
    }
    return true;
}

static bool list_references(const struct question *question, enum heap_direction direction,
                            struct row_source *source, GError **error)
{
    struct reference_list list = { .heap = question->heap,
                                   .node = question_node(question, error),
                                   .direction = direction };
    if (list.node == HEAP_NONE)
        return false;
    *source = (struct row_source){ .count = heap_count_references(list.heap, list.node, direction),
                                   .state = g_memdup2(&list, sizeof list),
                                   .free_state = g_free,
                                   .pick = pick_references,
                                   .keys = reference_keys };
    return true;
}

bool list_incoming(struct question *question, struct row_source *source, GError **error)
{
    return list_references(question, REFERENCES_IN, source, error);
}

bool list_outgoing(struct question *question, struct row_source *source, GError **error)
{
    return list_references(question, REFERENCES_OUT, source, error);
}
