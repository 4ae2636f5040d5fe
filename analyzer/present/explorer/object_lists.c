/* The lists with a row for each of perhaps millions of objects: a type's instances, and what an
 * object dominates. */
#include "analyzer/analysis/heap/cells.h"
#include "analyzer/analysis/heap/chains.h"
#include "analyzer/analysis/heap/dominators.h"
#include "analyzer/analysis/heap/objects.h"
#include "analyzer/present/explorer/lists.h"
#include "analyzer/present/explorer/rows.h"
#include "analyzer/store/heap/prefetch.h"

enum type_match { MATCH_UNKNOWN, MATCH_BY_NAME, MATCH_BY_VALUE, MATCH_NEVER };

struct node_list {
    struct explored *snapshot;
    struct heap *heap;
    GArray *nodes; /* of uint32_t */
    struct table *remarks;
    uint32_t route;       /* objects on other routes are strays, unless this is HEAP_NONE */
    struct heap *earlier; /* objects that it has too are strays, unless this is NULL */
    uint32_t chain;       /* see chains.h */
    bool are_links;

    uint32_t *type_ranks; /* in order of their titles; NULL until they are wanted */
    char *filter;
    uint8_t *matches;          /* for that filter, an enum type_match for each type */
    const uint32_t *positions; /* of the rows that are being made */
    GString *buffer;
};

static void free_nodes(void *state)
{
    struct node_list *list = state;
    g_array_unref(list->nodes);
    table_free(list->remarks);
    g_free(list->type_ranks);
    g_free(list->filter);
    g_free(list->matches);
    g_string_free(list->buffer, true);
    g_free(list);
}

static uint32_t node_at(const struct node_list *list, uint32_t position)
{
    return g_array_index(list->nodes, uint32_t, position);
}

static uint32_t *nodes_at(struct node_list *list, const uint32_t *positions, size_t count)
{
    uint32_t *nodes = g_new(uint32_t, count + 1);
    for (size_t i = 0; i < count; i++)
        nodes[i] = node_at(list, positions[i]);
    list->positions = positions;
    return nodes;
}

static int compare_titles(const void *a, const void *b, void *heap)
{
    const struct heap_type *types = ((const struct heap *)heap)->types;
    return g_ascii_strcasecmp(heap_type_title(&types[*(const uint32_t *)a]),
                              heap_type_title(&types[*(const uint32_t *)b]));
}

static uint32_t *rank_types(struct heap *heap)
{
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t type = 0; type < heap->type_count; type++)
        g_array_append_val(order, type);
    g_array_sort_with_data(order, compare_titles, heap);
    uint32_t *ranks = g_new(uint32_t, heap->type_count);
    for (uint32_t i = 0; i < heap->type_count; i++)
        ranks[g_array_index(order, uint32_t, i)] = i;
    return ranks;
}

static bool node_keys(void *state, const char *column, const uint32_t *positions, size_t count,
                      uint64_t *keys)
{
    struct node_list *list = state;
    struct heap *heap = list->heap;
    bool is_retained = g_str_equal(column, "retained_bytes");
    if (g_str_equal(column, "type") && !list->type_ranks)
        list->type_ranks = rank_types(heap);

#define KEYS_IF(condition, key)                          \
    if (condition) {                                     \
        for (size_t i = 0; i < count; i++) {             \
            uint32_t node = node_at(list, positions[i]); \
            keys[i] = (key);                             \
        }                                                \
        return true;                                     \
    }
    KEYS_IF(is_retained && list->chain != HEAP_NONE,
            heap_retained_outside(heap, node, list->chain).bytes)
    KEYS_IF(g_str_equal(column, "bytes"), heap_bytes(heap, node))
    KEYS_IF(g_str_equal(column, "type"), list->type_ranks[heap_type_of(heap, node)])
    KEYS_IF(g_str_equal(column, "generation"), state_space(heap_state(heap, node)))
    KEYS_IF(g_str_equal(column, "pinned"), heap_state(heap, node) & STATE_PINNED)
    KEYS_IF(g_str_equal(column, "held_only_by"), state_hold(heap_state(heap, node)))
#undef KEYS_IF

    static const char *const scattered[] = { [HEAP_KEY_RETAINED] = "retained_bytes",
                                             [HEAP_KEY_ID] = "id",
                                             [HEAP_KEY_REFERENCES_IN] = "references_in",
                                             [HEAP_KEY_REFERENCES_OUT] = "references_out" };
    for (size_t key = 0; key < G_N_ELEMENTS(scattered); key++) {
        if (g_str_equal(column, scattered[key])) {
            g_autofree uint32_t *nodes = nodes_at(list, positions, count);
            heap_sort_keys(heap, key, nodes, count, keys);
            return true;
        }
    }
    return false;
}

static struct cell value_of(struct node_list *list, uint32_t node)
{
    struct values *values = explored_values(list->snapshot);
    return value_cell(values, value_of_node(values, node), &EXPLORER_STYLE, list->buffer);
}

/* Reading a value is slow, so a type whose first object has none is taken to have none at all. */
static bool matches_filter(struct node_list *list, uint32_t node)
{
    uint8_t *match = &list->matches[heap_type_of(list->heap, node)];
    if (*match == MATCH_UNKNOWN)
        *match = text_contains(heap_title(list->heap, node), list->filter) ? MATCH_BY_NAME
                 : value_of(list, node).kind == CELL_NULL                  ? MATCH_NEVER
                                                                           : MATCH_BY_VALUE;
    if (*match != MATCH_BY_VALUE)
        return *match == MATCH_BY_NAME;
    struct cell value = value_of(list, node);
    return value.kind == CELL_TEXT
               ? text_contains(value.text, list->filter)
               : value.kind != CELL_NULL &&
                     text_contains(format_cell(COLUMN_NUMBER, value).text, list->filter);
}

/* A filter matches part of a type's name or of a value, or a whole id. */
static size_t sift_objects(void *state, const char *filter, uint32_t *positions, size_t count)
{
    struct node_list *list = state;
    struct heap *heap = list->heap;
    if (filter && g_strcmp0(filter, list->filter) != 0) {
        g_free(list->filter);
        g_free(list->matches);
        list->filter = g_strdup(filter);
        list->matches = g_new0(uint8_t, heap->type_count);
    }
    uint64_t id;
    bool is_id =
        filter && (*filter == '@' || g_str_has_prefix(filter, "0x")) && heap_parse_id(filter, &id);
    uint32_t named = is_id ? heap_find_id(heap, id) : HEAP_NONE;

    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t node = node_at(list, positions[i]);
        if ((list->route == HEAP_NONE || heap_route_of(heap, node) == list->route) &&
            (!list->earlier || heap_find_id(list->earlier, heap_id(heap, node)) == HEAP_NONE) &&
            (!filter || (named != HEAP_NONE ? node == named : matches_filter(list, node))))
            positions[kept++] = positions[i];
    }
    return kept;
}

static void add_value(void *state, const struct table *from, size_t row, struct cell *cells)
{
    struct node_list *list = state;
    cells[from->column_count] = value_of(list, node_at(list, list->positions[row]));
}

static struct table *pick_objects(void *state, const uint32_t *positions, size_t count,
                                  GError **error)
{
    static const struct column value = { .name = "value", .kind = COLUMN_TEXT };
    struct node_list *list = state;
    g_autofree uint32_t *nodes = nodes_at(list, positions, count);
    g_autoptr(Table) table = table_new(TABLE_UNLIMITED);
    for (guint i = 0; i < list->remarks->notes->len; i++)
        table_note(table, "%s", (const char *)list->remarks->notes->pdata[i]);
    if (!heap_nodes_table(list->heap, nodes, count, NULL, table, error))
        return NULL;

    struct table *rows = rows_amended(table, &value, 1, add_value, list);
    g_autoptr(GError) failure = NULL;
    if (!values_check(explored_values(list->snapshot), &failure))
        table_warn(rows, false, "Some values are missing: %s", failure->message);
    return rows;
}

static struct node_list *start_list(const struct question *question, GArray *nodes,
                                    struct row_source *source)
{
    struct node_list *list = g_new(struct node_list, 1);
    *list = (struct node_list){ .snapshot = question->snapshot,
                                .heap = question->heap,
                                .nodes = nodes,
                                .remarks = table_new(0),
                                .route = HEAP_NONE,
                                .chain = HEAP_NONE,
                                .buffer = g_string_new(NULL) };
    *source = (struct row_source){
        .count = nodes->len, .state = list, .free_state = free_nodes, .keys = node_keys
    };
    return list;
}

static GArray *selected_nodes(struct heap *heap, const struct heap_selection *selection)
{
    GArray *nodes = g_array_sized_new(false, false, sizeof(uint32_t), selection->live.count + 1);
    if (selection->node != HEAP_NONE)
        return g_array_append_val(nodes, selection->node);
    for (uint32_t type = 0; type < heap->type_count; type++) {
        const struct heap_type_totals *totals = &heap->totals[type];
        if (!selection->has_type[type])
            continue;
        guint first = nodes->len;
        g_array_set_size(nodes, first + totals->live.count);
        heap_instances(heap, totals->first_instance, totals->live.count,
                       &g_array_index(nodes, uint32_t, first));
    }
    return nodes;
}

bool list_objects(struct question *question, struct row_source *source, GError **error)
{
    g_autoptr(HeapSelection) selection = question_select(question, error);
    if (!selection)
        return false;
    struct node_list *list =
        start_list(question, selected_nodes(question->heap, selection), source);
    list->route = question->terms.route;
    if (question->earlier && explored_keeps_ids(question->snapshot)) {
        list->earlier = question->earlier->heap;
        table_note(list->remarks,
                   "These are the objects whose ids the earlier snapshot lacks. They are the new "
                   "ones, provided that both snapshots are of one process.");
    } else if (question->earlier) {
        table_note(list->remarks,
                   "Objects move between these snapshots, so the new ones cannot be told from the "
                   "old ones. Both are listed.");
    }
    if (list->route == HEAP_NONE)
        heap_note_unselected(selection, list->remarks);
    source->pick = pick_objects;
    source->sift = sift_objects;
    source->has_strays = list->route != HEAP_NONE || list->earlier;
    return true;
}

enum { BRANCH_OPENS, BRANCH_INSIDE_CHAIN, BRANCH_IS_HEAD, BRANCH_LINKED_BY };

static void amend_branch(void *state, const struct table *from, size_t row, struct cell *cells)
{
    struct node_list *list = state;
    struct heap *heap = list->heap;
    uint32_t node = node_at(list, list->positions[row]), owner = heap_dominator(heap, node);
    struct heap_amount own = heap_retained_outside(heap, node, list->chain);
    cells[table_find_column(from, "retained_bytes")] = cell_integer((int64_t)own.bytes);
    cells[table_find_column(from, "retained_objects")] = cell_integer((int64_t)own.count);
    cells[table_find_column(from, "share")] = cell_heap_share(heap, own.bytes);

    struct cell *via = &cells[table_find_column(from, "via")];
    if (list->are_links) {
        g_string_printf(list->buffer, "link %s", format_count(list->positions[row] + 1).text);
        *via = cell_text(list->buffer->str);
    } else if (heap_parent(heap, node) == owner) {
        *via = cell_of_edge(heap, heap_edge_between(heap, owner, node), *via, list->buffer);
    }

    struct cell *more = cells + from->column_count;
    uint32_t chain = list->are_links ? HEAP_NONE : heap_chain_from(heap, node, list->chain);
    more[BRANCH_OPENS] = cell_integer(own.count > 1);
    more[BRANCH_INSIDE_CHAIN] = list->chain == HEAP_NONE ? cell_null() : cell_integer(list->chain);
    more[BRANCH_IS_HEAD] = cell_integer(chain != HEAP_NONE);
    if (chain == HEAP_NONE)
        return;
    uint32_t repeat = heap_route(heap, chain).repeat_label;
    if (repeat != HEAP_NONE && repeat != LABEL_ANY)
        more[BRANCH_LINKED_BY] = cell_text(heap_label(heap, repeat)->name);
}

static struct table *pick_branches(void *state, const uint32_t *positions, size_t count,
                                   GError **error)
{
    static const struct column more[] = {
        [BRANCH_OPENS] = { .name = "opens", .kind = COLUMN_FLAG, .data_only = true },
        [BRANCH_INSIDE_CHAIN] = { .name = "chain", .kind = COLUMN_NUMBER, .data_only = true },
        [BRANCH_IS_HEAD] = { .name = "is_head", .kind = COLUMN_FLAG, .data_only = true },
        [BRANCH_LINKED_BY] = { .name = "linked_by", .kind = COLUMN_TEXT },
    };
    struct node_list *list = state;
    g_autofree uint32_t *nodes = nodes_at(list, positions, count);
    g_autoptr(Table) table = table_new(TABLE_UNLIMITED);
    return heap_dominator_rows(list->heap, nodes, count, table, error)
               ? rows_amended(table, more, G_N_ELEMENTS(more), amend_branch, list)
               : NULL;
}

/* What the selected object dominates, or else the roots. With `links`, the object is the head of a
 * chain, and the rows are the chain's links. */
bool list_dominated(struct question *question, struct row_source *source, GError **error)
{
    const struct question_terms *terms = &question->terms;
    struct heap *heap = question->heap;
    uint32_t node = terms->selector ? question_node(question, error) : HEAP_ROOT;
    if (node == HEAP_NONE)
        return false;
    uint32_t chain = terms->wants_links ? heap_chain_from(heap, node, HEAP_NONE) : HEAP_NONE;
    struct node_list *list =
        start_list(question,
                   chain != HEAP_NONE ? heap_chain_links(heap, node)
                                      : heap_children_outside(heap, node, terms->chain),
                   source);
    list->are_links = chain != HEAP_NONE;
    list->chain = list->are_links ? chain : terms->chain;
    source->pick = pick_branches;
    return true;
}
