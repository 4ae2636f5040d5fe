/* The rows of the SQL tables `objects` and `refs`: which ones a look-up gives, and their values. */
#pragma once

#include "analyzer/store/heap/heap.h"
#include "analyzer/store/query.h"

#define OBJECTS_DECLARATION                                                                      \
    "CREATE TABLE x(snapshot INTEGER, id TEXT, type TEXT, title TEXT, kind TEXT, bytes INTEGER," \
    " retained_bytes INTEGER, retained_objects INTEGER, dominator TEXT, hold TEXT,"              \
    " generation TEXT, pinned INTEGER, node INTEGER, class TEXT, loader TEXT,"                   \
    " file TEXT, line INTEGER, file_offset INTEGER)"
enum {
    OBJECT_ID = 1,
    OBJECT_TYPE,
    OBJECT_TITLE,
    OBJECT_KIND,
    OBJECT_BYTES,
    OBJECT_RETAINED_BYTES,
    OBJECT_RETAINED_OBJECTS,
    OBJECT_DOMINATOR,
    OBJECT_HOLD,
    OBJECT_GENERATION,
    OBJECT_PINNED,
    OBJECT_NODE,
    OBJECT_CLASS,
    OBJECT_LOADER,
    OBJECT_FILE,
    OBJECT_LINE,
    OBJECT_FILE_OFFSET,
};

#define REFS_DECLARATION                                                               \
    "CREATE TABLE x(snapshot INTEGER, source TEXT, target TEXT, name TEXT, kind TEXT," \
    " source_type TEXT, target_type TEXT, is_root INTEGER, position INTEGER, frame INTEGER)"
enum {
    REF_SOURCE = 1,
    REF_TARGET,
    REF_NAME,
    REF_KIND,
    REF_SOURCE_TYPE,
    REF_TARGET_TYPE,
    REF_IS_ROOT,
    REF_POSITION,
    REF_FRAME,
};

void heap_sql_object_column(struct heap *heap, uint32_t node, int column, sqlite3_context *result);
void heap_sql_ref_column(struct heap *heap, uint32_t edge, int column, sqlite3_context *result);

enum walk_kind {
    WALK_NODES,
    WALK_NODE_NUMBER,
    WALK_INSTANCES,
    WALK_TYPES_UP, /* every object, by the name of its type */
    WALK_TYPES_DOWN,
    WALK_EDGES,
    WALK_ROOTS,
    /* Their key is an object's id. */
    WALK_ID,
    WALK_CHILDREN,
    WALK_EDGES_FROM,
    WALK_EDGES_TO,
};

static inline bool walk_takes_id(enum walk_kind kind)
{
    return kind >= WALK_ID;
}

struct walk_source {
    struct heap *heap;
    /* All types but the root's, in order of name. Made for the first walk by type. */
    uint32_t *by_name;
    bool reads_values; /* the query calls field() */
};

void walk_source_clear(struct walk_source *source);

struct walk {
    struct walk_source *source;
    enum walk_kind kind;
    struct heap_range left;
    struct heap_range types_left; /* in by_name */
    struct dump_order *order;     /* if set, it gives the rows */
    uint32_t row;                 /* the current node or edge */
};

/* Stands before the first row. Before its first start, a walk has to be all zero. */
void walk_start(struct walk *walk, struct walk_source *source, enum walk_kind kind,
                sqlite3_value *key);
bool walk_next(struct walk *walk);
void walk_clear(struct walk *walk);
