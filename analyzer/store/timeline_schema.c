/* The timeline's tables; docs/sql-timeline.md explains each column. */
#include "analyzer/store/schema.h"
#include "analyzer/store/timeline/columns.h"
#include "analyzer/store/timeline/stacks.h"
#include "analyzer/store/timeline/upgrades.h"

static const struct chunk_column allocation_columns[ALLOCATION_COLUMNS] = {
    { .name = "time_ns", .width = 8, .delta = true, .expires = true },
    { .name = "thread", .width = 8, .nullable = true },
    { .name = "type", .width = 8 },
    { .name = "stack", .width = 8, .delta = true },
    { .name = "space", .width = 8 },
    { .name = "bytes", .width = 8, .nullable = true },
    { .name = "unseen_bytes", .width = 8 },
    { .name = "tick_bytes", .width = 8, .nullable = true },
    { .name = "followed_bytes", .width = 8 },
};

static const struct chunk_column fate_columns[FATE_COLUMNS] = {
    { .name = "time_ns", .width = 8, .delta = true, .expires = true },
    { .name = "age_ns", .width = 8 },
    { .name = "type", .width = 8 },
    { .name = "stack", .width = 8 },
    { .name = "followed_bytes", .width = 8 },
    { .name = "died", .width = 8 },
    { .name = "generation", .width = 8 },
    { .name = "collections", .width = 8 },
};

static const struct chunk_column stack_columns[STACK_COLUMNS] = {
    { .name = "caller", .width = 4, .delta = true },
    { .name = "location", .width = 4 },
};

// clang-format off
#define VALUE(n) { .name = "value" #n, .width = 8 }
// clang-format on

static const struct chunk_column raw_event_columns[RAW_COLUMNS] = {
    { .name = "time_ns", .width = 8, .delta = true, .expires = true },
    { .name = "thread", .width = 8, .nullable = true },
    { .name = "kind", .width = 8 },
    VALUE(0),
    VALUE(1),
    VALUE(2),
    VALUE(3),
    VALUE(4),
    VALUE(5),
    VALUE(6),
    VALUE(7),
    VALUE(8),
    VALUE(9),
};

const struct chunk_table allocation_chunks = { "allocation_rows", "process", "id",
                                               allocation_columns, ALLOCATION_COLUMNS };
const struct chunk_table fate_chunks = { "fates", "process", "id", fate_columns, FATE_COLUMNS };
const struct chunk_table stack_chunks = { "stacks", "process", "id", stack_columns, STACK_COLUMNS };
const struct chunk_table raw_event_chunks = { "event_rows", "process", "id", raw_event_columns,
                                              RAW_COLUMNS };

#define TABLE(name, columns) "CREATE TABLE " name " (process INTEGER, " columns ");"
#define KEYED_TABLE(name, columns, key) \
    "CREATE TABLE " name " (process INTEGER, " columns ", PRIMARY KEY (" key ")) WITHOUT ROWID;"

// clang-format off
static const char tables[] =
    KEYED_TABLE("timelines", "start_ns INTEGER, end_ns INTEGER, events INTEGER,"
                " lost_events INTEGER", "process")
    KEYED_TABLE("facts", "name TEXT, value INTEGER", "process, name")
    KEYED_TABLE("settings", "name TEXT, value TEXT", "process, name")

    KEYED_TABLE("collections", "number INTEGER, generation INTEGER, reason TEXT, kind TEXT,"
                " start_ns INTEGER, end_ns INTEGER, pause_ns INTEGER, suspend_ns INTEGER,"
                " thread INTEGER, stack INTEGER, before_bytes INTEGER, after_bytes INTEGER,"
                " promoted_bytes INTEGER, committed_bytes INTEGER, allocated_bytes INTEGER,"
                " compacted INTEGER, moved_bytes INTEGER, pinned_objects INTEGER,"
                " finalizers_queued INTEGER, finalizers_pending INTEGER, card_slots INTEGER,"
                " useful_card_slots INTEGER, allocating_threads INTEGER,"
                " unused_context_bytes INTEGER, cause TEXT, collector TEXT, failure TEXT",
                "process, number")
    KEYED_TABLE("pauses", "start_ns INTEGER, duration_ns INTEGER, suspend_ns INTEGER, reason TEXT,"
                " collection INTEGER, thread INTEGER, threads INTEGER, last_thread INTEGER,"
                " name TEXT, user_ns INTEGER, system_ns INTEGER", "process, start_ns")
    KEYED_TABLE("spaces", "id INTEGER, name TEXT, role TEXT, generation INTEGER", "process, id")
    KEYED_TABLE("generations", "collection INTEGER, generation INTEGER, before_bytes INTEGER,"
                " after_bytes INTEGER, promoted_bytes INTEGER, free_bytes INTEGER,"
                " budget_bytes INTEGER, committed_bytes INTEGER", "process, collection, generation")
    KEYED_TABLE("phases", "collection INTEGER, phase TEXT, duration_ns INTEGER, bytes INTEGER,"
                " occurrence INTEGER DEFAULT 0, concurrent INTEGER, start_ns INTEGER",
                "process, collection, phase, occurrence")
    KEYED_TABLE("handles", "collection INTEGER, strong INTEGER, pinned INTEGER, weak INTEGER,"
                " weak_long INTEGER, dependent INTEGER, cleared INTEGER", "process, collection")
    TABLE("free_gaps", "collection INTEGER, space TEXT, gaps INTEGER, bytes INTEGER,"
          " median_bytes INTEGER, largest_bytes INTEGER")
    TABLE("card_blame", "collection INTEGER, type INTEGER, field TEXT, slots INTEGER")
    TABLE("pin_blame", "collection INTEGER, type INTEGER, stack INTEGER, count INTEGER,"
          " bytes INTEGER, stranded_bytes INTEGER, oldest_collections INTEGER")

    TABLE("segments", "time_ns INTEGER, action TEXT, space TEXT, address INTEGER, bytes INTEGER")
    TABLE("memory", "time_ns INTEGER, resident_bytes INTEGER, cgroup_bytes INTEGER,"
          " limit_bytes INTEGER, throttled_ns INTEGER, cache_bytes INTEGER, page_faults INTEGER")
    TABLE("memory_load", "time_ns INTEGER, used_bytes INTEGER, limit_bytes INTEGER")
    TABLE("memory_pressure", "time_ns INTEGER, added_bytes INTEGER, removed_bytes INTEGER,"
          " total_bytes INTEGER")
    TABLE("native_memory", "time_ns INTEGER, category TEXT, reserved_bytes INTEGER,"
          " committed_bytes INTEGER")
    TABLE("no_gc_regions", "time_ns INTEGER, action TEXT, bytes INTEGER")
    TABLE("out_of_memory", "time_ns INTEGER, type INTEGER, bytes INTEGER, committed_bytes INTEGER,"
          " stack INTEGER")
    TABLE("threads", "time_ns INTEGER, thread INTEGER, action TEXT, threads INTEGER,"
          " allocated_bytes INTEGER")
    TABLE("markers", "time_ns INTEGER, thread INTEGER, name TEXT")
    TABLE("spans", "start_ns INTEGER, end_ns INTEGER, thread INTEGER, depth INTEGER, name TEXT")
    TABLE("safepoints", "start_ns INTEGER, duration_ns INTEGER, suspend_ns INTEGER, operation TEXT,"
          " threads INTEGER")
    TABLE("stalls", "start_ns INTEGER, duration_ns INTEGER, thread INTEGER, thread_name TEXT,"
          " kind TEXT, bytes INTEGER")
    TABLE("old_objects", "time_ns INTEGER, born_ns INTEGER, type INTEGER, stack INTEGER,"
          " bytes INTEGER, holder TEXT, path TEXT")

    KEYED_TABLE("timeline_types", "id INTEGER, name TEXT, kind TEXT, is_array INTEGER,"
                " is_finalizable INTEGER", "process, id")
    KEYED_TABLE("frames", "location INTEGER, depth INTEGER, address INTEGER, function TEXT,"
                " file TEXT, line INTEGER, module TEXT", "process, location, depth")
    KEYED_TABLE("sites", "location INTEGER, type INTEGER, samples INTEGER, count REAL,"
                " bytes INTEGER, variance REAL, tick_bytes INTEGER, followed_bytes INTEGER",
                "process, location, type")
    KEYED_TABLE("finalizers", "type INTEGER, queued INTEGER, queued_bytes INTEGER, run INTEGER,"
                " run_ns INTEGER, longest_ns INTEGER, suppressed INTEGER, reregistered INTEGER",
                "process, type")

    KEYED_TABLE("event_kinds", "id INTEGER, name TEXT", "process, id")
    KEYED_TABLE("event_kind_fields", "kind INTEGER, position INTEGER, name TEXT, form TEXT",
                "process, kind, position")
    KEYED_TABLE("event_labels", "kind INTEGER, position INTEGER, value INTEGER, label TEXT",
                "process, kind, position, value")
    KEYED_TABLE("event_texts", "id INTEGER, text TEXT", "process, id")

    "CREATE TABLE packs (id INTEGER PRIMARY KEY, process INTEGER, name TEXT, layout INTEGER,"
    " first_key INTEGER, last_key INTEGER, data BLOB);"
    "CREATE INDEX packs_in_order ON packs (process, name, last_key, first_key, layout);";

#define RAW_VALUE \
    "CASE f.position WHEN 0 THEN value0 WHEN 1 THEN value1 WHEN 2 THEN value2 WHEN 3 THEN value3" \
    " WHEN 4 THEN value4 WHEN 5 THEN value5 WHEN 6 THEN value6 WHEN 7 THEN value7" \
    " WHEN 8 THEN value8 ELSE value9 END"

static const char views[] =
    "CREATE TEMP VIEW allocations AS SELECT a.process, a.time_ns, a.thread, t.name AS type,"
    " nullif(a.stack, 0) AS stack,"
    " CASE a.space WHEN 0 THEN 'soh' WHEN 1 THEN 'loh' ELSE 'poh' END AS space, a.bytes,"
    " ifnull(a.bytes, 0) + a.unseen_bytes AS weight_bytes, a.tick_bytes"
    " FROM allocation_rows a LEFT JOIN timeline_types t ON t.process = a.process AND t.id = a.type;"

    "CREATE TEMP VIEW events AS SELECT e.process, e.id, e.time_ns, e.thread, k.name,"
    " (SELECT json_group_object(f.name, coalesce(CASE f.form"
    "  WHEN 'text' THEN (SELECT text FROM event_texts x"
    "   WHERE x.process = e.process AND x.id = " RAW_VALUE ")"
    "  WHEN 'type' THEN (SELECT name FROM timeline_types x"
    "   WHERE x.process = e.process AND x.id = " RAW_VALUE ")"
    "  WHEN 'label' THEN (SELECT label FROM event_labels x WHERE x.process = e.process"
    "   AND x.kind = e.kind AND x.position = f.position AND x.value = " RAW_VALUE ")"
    "  END, " RAW_VALUE "))"
    "  FROM event_kind_fields f WHERE f.process = e.process AND f.kind = e.kind) AS fields"
    " FROM event_rows e CROSS JOIN event_kinds k ON k.process = e.process AND k.id = e.kind;";
// clang-format on

static bool add_functions(struct store *store, GError **error)
{
    return stacks_show_to_sql(store, error) && timeline_add_upgrade_functions(store, error);
}

const struct schema_part schema_timeline = {
    .tables = tables,
    .chunk_tables = (const struct chunk_table *const[]){ &allocation_chunks, &fate_chunks,
                                                         &stack_chunks, &raw_event_chunks, NULL },
    .upgrades = timeline_upgrades,
    .views = views,
    .add_functions = add_functions,
};
