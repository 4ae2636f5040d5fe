#include "analyzer/model/heap/totals.h"

#include "analyzer/model/heap/routes.h"

struct route_totals {
    uint64_t bytes, retained_bytes, own_bytes, example_bytes;
    uint32_t count, example;
    uint32_t covered_end; /* nodes before it are in `retained_bytes` already */
};

/* An object that retains the node in hand. Those of one family of types form a stack. */
struct enclosing {
    uint32_t end, route;
    uint32_t outer; /* position in `tally.enclosing`; 0 is none */
};

struct type_tally {
    const struct ordered_heap *heap;
    struct heap_digest *digest;
    struct route_totals *routes;
    uint32_t *families;
    uint32_t *innermost; /* of each family */
    GArray *enclosing;
    uint32_t free_enclosing;
};

static inline struct enclosing *enclosing_at(const struct type_tally *tally, uint32_t position)
{
    return &g_array_index(tally->enclosing, struct enclosing, position);
}

static inline void leave_enclosing(struct type_tally *tally, uint32_t *innermost, uint32_t node)
{
    while (*innermost && enclosing_at(tally, *innermost)->end <= node) {
        struct enclosing *left = enclosing_at(tally, *innermost);
        uint32_t outer = left->outer;
        left->outer = tally->free_enclosing;
        tally->free_enclosing = *innermost;
        *innermost = outer;
    }
}

static inline void enter_enclosing(struct type_tally *tally, uint32_t *innermost, uint32_t node)
{
    uint32_t position = tally->free_enclosing;
    if (position) {
        tally->free_enclosing = enclosing_at(tally, position)->outer;
    } else {
        position = tally->enclosing->len;
        g_array_set_size(tally->enclosing, position + 1);
    }
    *enclosing_at(tally, position) = (struct enclosing){ node + tally->heap->extents[node],
                                                         tally->heap->routes[node], *innermost };
    *innermost = position;
}

/* Gives each retained byte to the nearest object of the family above it, so the routes' own bytes
 * add up to the family's retained size. Returns what the node adds to that size. */
static inline uint64_t share_retained(struct type_tally *tally, uint32_t node, uint64_t retained)
{
    uint32_t route = tally->heap->routes[node];
    uint32_t *innermost = &tally->innermost[tally->families[tally->heap->types[node]]];
    leave_enclosing(tally, innermost, node);
    bool outermost = !*innermost;
    if (!outermost) {
        uint32_t outer_route = enclosing_at(tally, *innermost)->route;
        if (outer_route == route)
            return 0;
        tally->routes[outer_route].own_bytes -= retained;
    }
    tally->routes[route].own_bytes += retained;
    if (tally->heap->extents[node] > 1)
        enter_enclosing(tally, innermost, node);
    return outermost ? retained : 0;
}

static inline void add_to_route(struct type_tally *tally, uint32_t node, uint64_t bytes,
                                uint64_t retained)
{
    struct route_totals *route = &tally->routes[tally->heap->routes[node]];
    if (route->count++ == 0 || retained > route->example_bytes) {
        route->example = node;
        route->example_bytes = retained;
    }
    route->bytes += bytes;
    if (node >= route->covered_end) {
        route->covered_end = node + tally->heap->extents[node];
        route->retained_bytes += retained;
    }
}

static inline void add_amount(struct heap_amount *amount, uint64_t bytes)
{
    amount->count++;
    amount->bytes += bytes;
}

static void tally_nodes(struct type_tally *tally)
{
    const struct ordered_heap *heap = tally->heap;
    struct heap_digest *digest = tally->digest;
    for (uint32_t node = 0; node < heap->node_count; node++) {
        uint32_t type = heap->types[node];
        uint64_t bytes = ordered_bytes(heap, node), retained = ordered_retained(heap, node);
        bool live = node < heap->reachable_count;
        add_amount(live ? &digest->types[type].live : &digest->types[type].unreachable, bytes);
        if (live)
            add_to_route(tally, node, bytes, retained);
        if (heap->type_list[type].kind == KIND_GROUP)
            continue;
        add_amount(&digest->held[state_hold(heap->states[node])], bytes);
        if (!live)
            continue;

        uint64_t added = share_retained(tally, node, retained);
        digest->types[type].retained_bytes += added;
        if (digest->generations) {
            struct heap_generation_totals *generation =
                &digest->generations[type][state_space(heap->states[node])];
            add_amount(&generation->live, bytes);
            generation->retained_bytes += added;
        }
    }
}

static bool write_instances(struct heap_digest *digest, const struct ordered_heap *heap,
                            const struct column_sink *sink, GError **error)
{
    g_autofree uint32_t *next = g_new(uint32_t, heap->type_count);
    for (uint32_t type = 0, position = 0; type < heap->type_count; type++) {
        struct heap_type_totals *totals = &digest->types[type];
        next[type] = totals->first_instance = position;
        position += totals->live.count + totals->unreachable.count;
    }
    FLAT_AUTO uint32_t *instances = FLAT_NEW(uint32_t, heap->node_count);
    for (uint32_t node = 0; node < heap->node_count; node++)
        instances[next[heap->types[node]]++] = node;
    return sink_write(sink, NODE_BY_TYPE, instances, heap->node_count, error);
}

static bool write_picks(const struct ordered_heap *heap, const struct column_sink *sink,
                        GError **error)
{
    uint32_t picks[HEAP_PICKS];
    double live_bytes = (double)heap->bytes_before[heap->reachable_count];
    for (uint32_t pick = 0, low = 0; pick < HEAP_PICKS; picks[pick++] = low) {
        /* The middle of each step would fall on the same member of every record in a regular heap,
         * so the place within it moves on by the golden ratio. */
        double within = (uint32_t)(pick * 0x9e3779b9u) / 4294967296.0;
        uint64_t offset = (uint64_t)((pick + within) / HEAP_PICKS * live_bytes);
        for (uint32_t high = heap->reachable_count; high - low > 1;) {
            uint32_t middle = low + (high - low) / 2;
            *(heap->bytes_before[middle] <= offset ? &low : &high) = middle;
        }
    }
    return sink_write(sink, PICK_NODE, picks, HEAP_PICKS, error);
}

static bool write_field(const struct column_sink *sink, enum heap_column column, const void *first,
                        size_t width, size_t stride, size_t count, GError **error)
{
    FLAT_AUTO char *values = flat_new(count, width);
    for (size_t i = 0; i < count; i++)
        memcpy(values + i * width, (const char *)first + i * stride, width);
    return sink_write(sink, column, values, count, error);
}

static bool write_routes(const struct route_step *steps, const struct route_totals *totals,
                         size_t count, const struct column_sink *sink, GError **error)
{
#define WRITE(column, rows, field) \
    write_field(sink, column, &(rows)->field, sizeof(rows)->field, sizeof *(rows), count, error)
    return WRITE(ROUTE_PARENT, steps, parent) && WRITE(ROUTE_LABEL, steps, label) &&
           WRITE(ROUTE_TYPE, steps, type) && WRITE(ROUTE_REPEAT_LABEL, steps, repeat_label) &&
           WRITE(ROUTE_FLAGS, steps, flags) && WRITE(ROUTE_EXAMPLE, totals, example) &&
           WRITE(ROUTE_COUNT, totals, count) && WRITE(ROUTE_BYTES, totals, bytes) &&
           WRITE(ROUTE_RETAINED, totals, retained_bytes) &&
           WRITE(ROUTE_OWN_BYTES, totals, own_bytes);
#undef WRITE
}

bool heap_totals_make(struct heap_digest *digest, const struct ordered_heap *heap,
                      const GArray *routes, const struct column_sink *sink, GError **error)
{
    FLAT_AUTO struct route_totals *route_totals = FLAT_NEW0(struct route_totals, routes->len);
    g_autofree uint32_t *families = heap_type_families(heap->type_list, heap->type_count);
    g_autofree uint32_t *innermost = g_new0(uint32_t, heap->type_count);
    g_autoptr(GArray) enclosing = g_array_new(false, false, sizeof(struct enclosing));
    g_array_set_size(enclosing, 1);
    digest->types = g_new0(struct heap_type_totals, heap->type_count);
    tally_nodes(
        &(struct type_tally){ heap, digest, route_totals, families, innermost, enclosing, 0 });

    return write_instances(digest, heap, sink, error) && write_picks(heap, sink, error) &&
           write_routes((const struct route_step *)routes->data, route_totals, routes->len, sink,
                        error);
}
