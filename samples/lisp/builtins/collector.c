/* What a script can ask of the collector, and put on a recording's timeline. */
#include "builtins.h"

#include "../eval.h"
#include "../table.h"

#include <errno.h>
#include <string.h>

BUILTIN_FUNCTION(collect)
{
    gcs_collect(count > 0 ? (int)expect_size(arguments[0], 2) : 2);
    return NOTHING;
}

/* #f for what is not in the heap. */
BUILTIN_FUNCTION(generation)
{
    enum tag tag = tag_of(arguments[0]);
    void *object = tag == PAIR ? pair_of(arguments[0]) : arguments[0];
    int found = tag == INTEGER || tag == CONSTANT ? -1 : gcs_generation_of(object);
    return found < 0 ? FALSE : from_integer(found);
}

static void add_figure(struct table *table, const char *name, uint64_t figure)
{
    table_set(table, intern(name, strlen(name)), from_integer((int64_t)figure));
}

BUILTIN_FUNCTION(statistics)
{
    gcs_stats stats;
    gcs_get_stats(&stats, sizeof stats);
    struct table *table = new_table();
    add_figure(table, "gen0-collections", stats.collections[0]);
    add_figure(table, "gen1-collections", stats.collections[1]);
    add_figure(table, "gen2-collections", stats.collections[2]);
    add_figure(table, "allocated-bytes", stats.allocated_bytes);
    add_figure(table, "committed-bytes", stats.committed_bytes);
    add_figure(table, "paused-ns", stats.pause_total_ns);
    return table;
}

BUILTIN_FUNCTION(marker)
{
    const struct string *name = expect(arguments[0], STRING);
    gcs_marker(name->bytes);
    return NOTHING;
}

/* (with-span name function) */
BUILTIN_FUNCTION(with_span)
{
    const struct string *name = expect(arguments[0], STRING);
    gcs_span_begin(name->bytes);
    value result = apply(arguments[1], NIL);
    gcs_span_end();
    return result;
}

/* (snapshot path) */
BUILTIN_FUNCTION(snapshot)
{
    const struct string *path = expect(arguments[0], STRING);
    if (gcs_snapshot(path->bytes) != 0)
        fail("cannot write %s: %s", path->bytes, strerror(errno));
    return NOTHING;
}

const struct builtin collector_builtins[] = {
    { BUILTIN, "gc", collect, 0, 1 },
    { BUILTIN, "gc-generation", generation, 1, 1 },
    { BUILTIN, "gc-stats", statistics, 0, 0 },
    { BUILTIN, "marker", marker, 1, 1 },
    { BUILTIN, "with-span", with_span, 2, 2 },
    { BUILTIN, "snapshot", snapshot, 1, 1 },
    { 0 },
};
