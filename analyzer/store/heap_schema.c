/* Heap snapshots; docs/sql-heap.md describes each column. */
#include "analyzer/store/heap/layout.h"
#include "analyzer/store/heap/sql.h"
#include "analyzer/store/schema.h"

static const struct upgrade upgrades[] = {
    /* Format 1 gave every snapshot with generations the same list. */
    { 2, "heap_spaces",
      .sql = "SELECT id, column1, column2, column3 FROM main.snapshots, (VALUES"
             " (1, 'gen0', 'young'), (2, 'gen1', 'aging'), (3, 'gen2', 'old'), (4, 'loh', 'large'),"
             " (5, 'poh', 'pinned'), (6, 'frozen', NULL)) WHERE has_generations" },
    { 0 },
};

const struct schema_part schema_heap = {
    .tables =
        "CREATE TABLE snapshots (id INTEGER PRIMARY KEY AUTOINCREMENT, process INTEGER,"
        " number INTEGER, unix_ns INTEGER, time_ns INTEGER, trigger TEXT, objects INTEGER,"
        " bytes INTEGER, unreachable_objects INTEGER, unreachable_bytes INTEGER,"
        " duplicate_bytes INTEGER, sparse_bytes INTEGER, has_generations INTEGER,"
        " has_pins INTEGER, has_field_names INTEGER, sampled INTEGER, decimal_ids INTEGER,"
        " reachable_nodes INTEGER);"
        "CREATE TABLE snapshot_segments (snapshot INTEGER, address INTEGER, bytes INTEGER,"
        " space TEXT);"
        "CREATE TABLE heap_spaces (snapshot INTEGER, space INTEGER, name TEXT, role TEXT,"
        " PRIMARY KEY (snapshot, space)) WITHOUT ROWID;"
        "CREATE TABLE heap_holds (snapshot INTEGER, hold TEXT, count INTEGER, bytes INTEGER);"
        "CREATE TABLE heap_types (snapshot INTEGER, type INTEGER, name TEXT, title TEXT, kind TEXT,"
        " library INTEGER, weight REAL, count INTEGER, bytes INTEGER, retained_bytes INTEGER,"
        " unreachable_count INTEGER, unreachable_bytes INTEGER, class_id INTEGER,"
        " loader_id INTEGER, PRIMARY KEY (snapshot, type)) WITHOUT ROWID;"
        "CREATE TABLE heap_labels (snapshot INTEGER, label INTEGER, name TEXT, kind TEXT,"
        " PRIMARY KEY (snapshot, label)) WITHOUT ROWID;"
        "CREATE TABLE heap_generations (snapshot INTEGER, type INTEGER, generation TEXT,"
        " count INTEGER, bytes INTEGER, retained_bytes INTEGER);"
        "CREATE TABLE heap_waste (snapshot INTEGER, kind TEXT, type INTEGER, example INTEGER,"
        " count INTEGER, wasted_bytes INTEGER, slots INTEGER, used_slots INTEGER, value TEXT);"
        "CREATE TABLE heap_sites (snapshot INTEGER, node INTEGER, route INTEGER, stack INTEGER,"
        " bytes INTEGER);"
        "CREATE TABLE heap_files (snapshot INTEGER PRIMARY KEY, path TEXT, bytes INTEGER,"
        " digest INTEGER, stamp INTEGER);"
        "CREATE TABLE heap_threads (snapshot INTEGER, id INTEGER, name TEXT, stack INTEGER,"
        " is_virtual INTEGER, threw_out_of_memory INTEGER, PRIMARY KEY (snapshot, id))"
        " WITHOUT ROWID;"
        "CREATE TABLE heap_frames (snapshot INTEGER, stack INTEGER, depth INTEGER, function TEXT,"
        " file TEXT, line INTEGER, PRIMARY KEY (snapshot, stack, depth)) WITHOUT ROWID;"
        "CREATE TABLE heap_scripts (snapshot INTEGER, script INTEGER, name TEXT,"
        " PRIMARY KEY (snapshot, script)) WITHOUT ROWID;",
    .upgrades = upgrades,
    .chunk_tables = heap_chunk_tables,
    .extend_sql = heap_show_to_sql,
    .views =
        "CREATE TEMP VIEW types AS SELECT snapshot, name,"
        " CAST(sum(round(count * weight)) AS INTEGER) AS count, sum(bytes) AS bytes,"
        " sum(retained_bytes) AS retained_bytes FROM heap_types"
        " WHERE kind != 'group' AND count > 0 GROUP BY snapshot, name;"
        "CREATE TEMP VIEW roots AS SELECT snapshot, name, kind, target AS id,"
        " target_type AS type FROM refs WHERE is_root = 1;"
        "CREATE TEMP VIEW dominators AS SELECT snapshot, id, type, dominator, retained_bytes,"
        " retained_objects FROM objects WHERE hold != 'unreachable';"
        "CREATE TEMP VIEW thread_frames AS SELECT snapshot, printf('0x%x', id) AS id,"
        " name AS thread, is_virtual, threw_out_of_memory, depth AS frame, function, file, line"
        " FROM heap_threads LEFT JOIN heap_frames USING (snapshot, stack);",
};
