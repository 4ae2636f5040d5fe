#include "analyzer/store/heap/layout.h"

#define PLAIN(column_name, bytes)               \
    {                                           \
        .name = (column_name), .width = (bytes) \
    }
#define DELTA(column_name, bytes)                              \
    {                                                          \
        .name = (column_name), .width = (bytes), .delta = true \
    }
/* Format 1 lacks these, as does any snapshot whose source does not record them. */
#define OPTIONAL(column_name, bytes, is_delta)                                         \
    {                                                                                  \
        .name = (column_name), .width = (bytes), .delta = (is_delta), .optional = true \
    }

static const struct chunk_column columns[HEAP_COLUMN_COUNT] = {
    [NODE_TYPE] = PLAIN("type", 4),
    [NODE_STATE] = PLAIN("state", 1),
    [NODE_BYTES] = PLAIN("bytes", 8),
    [NODE_RETAINED] = PLAIN("retained_bytes", 8),
    [NODE_EXTENT] = PLAIN("extent", 4),
    [NODE_DOMINATOR] = DELTA("dominator", 4),
    [NODE_PARENT] = DELTA("parent", 4),
    [NODE_ROUTE] = PLAIN("route", 4),
    [NODE_PLACE] = DELTA("place", 4),
    [NODE_BY_TYPE] = DELTA("by_type", 4),

    [PLACE_NODE] = DELTA("node", 4),
    [PLACE_ID_RANK] = DELTA("id_rank", 4),
    [PLACE_FIRST_EDGE] = DELTA("first_edge", 4),
    [PLACE_FIRST_INCOMING] = DELTA("first_incoming", 4),
    [PLACE_OFFSET] = OPTIONAL("file_offset", 8, true),
    [PLACE_LOCATION] = OPTIONAL("location", 4, false),

    [EDGE_TARGET] = DELTA("target", 4),
    [EDGE_LABEL] = PLAIN("label", 4),
    [EDGE_BY_TARGET] = DELTA("by_target", 4),
    [EDGE_DETAIL] = OPTIONAL("detail", 4, true),

    [ID_VALUE] = DELTA("id", 8),
    [ID_PLACE] = DELTA("place", 4),

    [ROUTE_PARENT] = DELTA("parent", 4),
    [ROUTE_LABEL] = PLAIN("label", 4),
    [ROUTE_TYPE] = PLAIN("type", 4),
    [ROUTE_REPEAT_LABEL] = { .name = "repeat_label", .width = 4, .nullable = true },
    [ROUTE_FLAGS] = PLAIN("flags", 4),
    [ROUTE_EXAMPLE] = PLAIN("example", 4),
    [ROUTE_COUNT] = PLAIN("count", 4),
    [ROUTE_BYTES] = PLAIN("bytes", 8),
    [ROUTE_RETAINED] = PLAIN("retained_bytes", 8),
    [ROUTE_OWN_BYTES] = PLAIN("own_bytes", 8),

    [PICK_NODE] = DELTA("node", 4),

    [KEY_OFFSET] = DELTA("file_offset", 8),

    [LOCATION_SCRIPT] = PLAIN("script", 4),
    [LOCATION_LINE] = PLAIN("line", 4),
    [LOCATION_COLUMN] = PLAIN("line_column", 4),

    [COPY_BYTE] = PLAIN("byte", 1),
};

#define TABLE(name, row_name, first, end)                            \
    &(const struct chunk_table)                                      \
    {                                                                \
        name, "snapshot", row_name, &columns[first], (end) - (first) \
    }

const struct chunk_table *const heap_chunk_tables[] = {
    TABLE("heap_nodes", "node", NODE_TYPE, PLACE_NODE),
    TABLE("heap_places", "place", PLACE_NODE, EDGE_TARGET),
    TABLE("heap_edges", "edge", EDGE_TARGET, ID_VALUE),
    TABLE("heap_ids", "rank", ID_VALUE, ROUTE_PARENT),
    TABLE("heap_routes", "route", ROUTE_PARENT, PICK_NODE),
    TABLE("heap_picks", "pick", PICK_NODE, KEY_OFFSET),
    TABLE("heap_keys", "string", KEY_OFFSET, LOCATION_SCRIPT),
    TABLE("heap_locations", "location", LOCATION_SCRIPT, COPY_BYTE),
    TABLE("heap_copies", "file_offset", COPY_BYTE, HEAP_COLUMN_COUNT),
    NULL,
};

struct column_key heap_column_key(enum heap_column column, int64_t snapshot)
{
    const struct chunk_table *const *table = heap_chunk_tables;
    while (table[1] && table[1]->columns <= &columns[column])
        table++;
    return (struct column_key){ *table, snapshot, &columns[column] - (*table)->columns };
}
