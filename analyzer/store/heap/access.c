/* Reads single values. Each is checked against what it refers to, so callers can index with it. */
#include "analyzer/store/heap/reading.h"
#include "table/format.h"

void heap_note_damage(const struct heap *heap, const char *what)
{
    if (!heap->reading->error)
        FAIL(&heap->reading->error, "%s is damaged: the %s of a heap snapshot make no sense",
             heap->store->name, what);
}

bool heap_check(struct heap *heap, GError **error)
{
    if (heap->reading->error)
        g_propagate_error(error, g_error_copy(heap->reading->error));
    return !heap->reading->error;
}

struct column_reader *heap_reader(struct heap *heap, enum heap_column column)
{
    struct heap_reading *reading = heap->reading;
    if (!reading->readers[column] && !reading->error)
        reading->readers[column] =
            column_open(heap->store, heap_column_key(column, heap->id), &reading->error);
    return reading->error ? NULL : reading->readers[column];
}

static inline uint32_t get_below(struct heap *heap, enum heap_column column, uint32_t row,
                                 uint64_t limit)
{
    uint64_t value = heap_get(heap, column, row);
    if (G_LIKELY(value < limit))
        return value;
    heap_note_damage(heap, "references");
    return 0;
}

/* The first row from `row` on whose value is at least `least`, or `node_count`. */
static uint32_t find_node_row(struct heap *heap, enum heap_column column, uint64_t row,
                              uint64_t least)
{
    struct column_reader *reader = heap_reader(heap, column);
    bool ok = reader && column_find(reader, (int64_t)least, INT64_MAX, &row, &heap->reading->error);
    return ok ? MIN(row, heap->node_count) : heap->node_count;
}

uint32_t heap_place_of(struct heap *heap, uint32_t node)
{
    return get_below(heap, NODE_PLACE, node, heap->node_count);
}

static uint32_t node_at(struct heap *heap, uint32_t place)
{
    return get_below(heap, PLACE_NODE, place, heap->node_count);
}

uint64_t heap_id(struct heap *heap, uint32_t node)
{
    return heap_get(heap, ID_VALUE, heap_get(heap, PLACE_ID_RANK, heap_place_of(heap, node)));
}

struct heap_id heap_id_text(struct heap *heap, uint32_t node)
{
    struct heap_id id;
    *format_put_id(id.text, heap_id(heap, node), heap->info.decimal_ids) = '\0';
    return id;
}

uint32_t heap_find_id(struct heap *heap, uint64_t id)
{
    struct column_reader *reader = heap_reader(heap, ID_VALUE);
    uint64_t rank = 0;
    if (!reader || !column_find(reader, (int64_t)id, (int64_t)id, &rank, &heap->reading->error) ||
        rank >= heap->reading->id_count)
        return HEAP_NONE;
    return node_at(heap, heap_get(heap, ID_PLACE, rank));
}

/* An address as gcscope writes it. A query may parse millions, and GLib is five times as slow. */
static bool parse_own_address(const char *text, uint64_t *id)
{
    if (text[0] != '0' || text[1] != 'x')
        return false;
    uint64_t value = 0;
    size_t end = 2;
    for (; g_ascii_isxdigit(text[end]); end++)
        value = value << 4 | ((text[end] & 15) + 9 * (text[end] >> 6));
    if (text[end] || end == 2 || end > 2 + 16)
        return false;
    *id = value;
    return true;
}

bool heap_parse_id(const char *text, uint64_t *id)
{
    if (parse_own_address(text, id))
        return true;
    bool hexadecimal = g_ascii_strncasecmp(text, "0x", 2) == 0;
    const char *digits = hexadecimal ? text + 2 : text + (*text == '@');
    return g_ascii_string_to_unsigned(digits, hexadecimal ? 16 : 10, 0, UINT64_MAX, id, NULL);
}

uint32_t heap_type_of(struct heap *heap, uint32_t node)
{
    return get_below(heap, NODE_TYPE, node, heap->type_count);
}

const char *heap_title(struct heap *heap, uint32_t node)
{
    return heap_type_title(&heap->types[heap_type_of(heap, node)]);
}

uint64_t heap_bytes(struct heap *heap, uint32_t node)
{
    return heap_get(heap, NODE_BYTES, node);
}

uint64_t heap_retained_bytes(struct heap *heap, uint32_t node)
{
    return heap_get(heap, NODE_RETAINED, node);
}

uint32_t heap_retained_end(struct heap *heap, uint32_t node)
{
    uint32_t extent = get_below(heap, NODE_EXTENT, node, (uint64_t)heap->node_count - node + 1);
    return node + MAX(extent, 1);
}

uint32_t heap_next_retaining(struct heap *heap, uint32_t node, uint64_t bytes)
{
    return find_node_row(heap, NODE_RETAINED, node, bytes);
}

uint32_t heap_dominator(struct heap *heap, uint32_t node)
{
    return get_below(heap, NODE_DOMINATOR, node, MAX(node, 1));
}

unsigned heap_state(struct heap *heap, uint32_t node)
{
    unsigned state = heap_get(heap, NODE_STATE, node);
    if (state_hold(state) < HOLD_COUNT &&
        (state_space(state) == 0 || heap->info.spaces[state_space(state)].name))
        return state;
    heap_note_damage(heap, "states");
    return 0;
}

const struct heap_space *heap_space_of(struct heap *heap, uint32_t node)
{
    return &heap->info.spaces[state_space(heap_state(heap, node))];
}

uint32_t heap_parent(struct heap *heap, uint32_t node)
{
    return get_below(heap, NODE_PARENT, node, heap->reachable_end);
}

uint32_t heap_pick(struct heap *heap, uint32_t position)
{
    return get_below(heap, PICK_NODE, position, heap->reachable_end);
}

uint32_t heap_instance(struct heap *heap, uint32_t position)
{
    return get_below(heap, NODE_BY_TYPE, position, heap->node_count);
}

/* A long stretch is decoded straight into `nodes`, on all cores and past the cache. */
void heap_instances(struct heap *heap, uint32_t first, uint32_t count, uint32_t *nodes)
{
    struct column_reader *reader = count > CHUNK_ROWS ? heap_reader(heap, NODE_BY_TYPE) : NULL;
    bool is_read = reader && column_read(reader, first, count, nodes, &heap->reading->error);
    for (uint32_t i = 0; i < count; i++) {
        if (!is_read || nodes[i] >= heap->node_count)
            nodes[i] = heap_instance(heap, first + i);
    }
}

static struct heap_range edge_range(struct heap *heap, enum heap_column firsts, uint32_t node)
{
    uint64_t limit = (uint64_t)heap->edge_count + 1;
    uint32_t place = heap_place_of(heap, node);
    uint32_t end =
        place + 1 < heap->node_count ? get_below(heap, firsts, place + 1, limit) : heap->edge_count;
    uint32_t first = get_below(heap, firsts, place, (uint64_t)end + 1);
    return (struct heap_range){ heap->reading->error ? end : first, end };
}

struct heap_range heap_edges_from(struct heap *heap, uint32_t node)
{
    return edge_range(heap, PLACE_FIRST_EDGE, node);
}

struct heap_range heap_edges_to(struct heap *heap, uint32_t node)
{
    return edge_range(heap, PLACE_FIRST_INCOMING, node);
}

uint32_t heap_incoming_edge(struct heap *heap, uint32_t position)
{
    return get_below(heap, EDGE_BY_TARGET, position, heap->edge_count);
}

uint32_t heap_edge_source(struct heap *heap, uint32_t edge)
{
    uint32_t next = find_node_row(heap, PLACE_FIRST_EDGE, 0, (uint64_t)edge + 1);
    return next ? node_at(heap, next - 1) : HEAP_ROOT;
}

uint32_t heap_edge_target(struct heap *heap, uint32_t edge)
{
    return node_at(heap, heap_get(heap, EDGE_TARGET, edge));
}

uint32_t heap_edge_label(struct heap *heap, uint32_t edge)
{
    return get_below(heap, EDGE_LABEL, edge, heap->label_count);
}

uint32_t heap_route_of(struct heap *heap, uint32_t node)
{
    return get_below(heap, NODE_ROUTE, node, heap->route_count);
}

uint32_t heap_route_type(struct heap *heap, uint32_t route)
{
    return get_below(heap, ROUTE_TYPE, route, heap->type_count);
}

uint32_t heap_route_parent(struct heap *heap, uint32_t route)
{
    return heap_get(heap, ROUTE_FLAGS, route) & ROUTE_ELIDED
               ? HEAP_NONE
               : get_below(heap, ROUTE_PARENT, route, MAX(route, 1));
}

uint64_t heap_route_reached_bytes(struct heap *heap, uint32_t route)
{
    if (!heap->reading->reached_bytes) {
        uint64_t *bytes = heap->reading->reached_bytes = g_new0(uint64_t, heap->route_count);
        for (uint32_t below = heap->route_count; below-- > 1;) {
            bytes[below] += heap_get(heap, ROUTE_BYTES, below);
            bytes[get_below(heap, ROUTE_PARENT, below, below)] += bytes[below];
        }
    }
    return heap->reading->reached_bytes[route];
}

bool heap_route_in_cycle(struct heap *heap, uint32_t route)
{
    return heap_get(heap, ROUTE_FLAGS, route) & ROUTE_IN_CYCLE;
}

enum heap_hold heap_route_hold(struct heap *heap, uint32_t route)
{
    unsigned hold = heap_get(heap, ROUTE_FLAGS, route) & ROUTE_HOLD_MASK;
    return MIN(hold, HOLD_WEAK);
}

struct heap_route heap_route(struct heap *heap, uint32_t route)
{
    unsigned flags = heap_get(heap, ROUTE_FLAGS, route);
    uint64_t repeat_label = heap_get(heap, ROUTE_REPEAT_LABEL, route);
    return (struct heap_route){
        .parent = get_below(heap, ROUTE_PARENT, route, MAX(route, 1)),
        .label = get_below(heap, ROUTE_LABEL, route, heap->label_count),
        .type = heap_route_type(heap, route),
        .repeat_label = repeat_label < heap->label_count ? repeat_label : HEAP_NONE,
        .in_cycle = flags & ROUTE_IN_CYCLE,
        .elided = flags & ROUTE_ELIDED,
        .hold = heap_route_hold(heap, route),
        .amount = { heap_get(heap, ROUTE_COUNT, route), heap_get(heap, ROUTE_BYTES, route) },
        .retained_bytes = heap_get(heap, ROUTE_RETAINED, route),
        .own_bytes = heap_get(heap, ROUTE_OWN_BYTES, route),
        .example = get_below(heap, ROUTE_EXAMPLE, route, heap->reachable_end),
    };
}
