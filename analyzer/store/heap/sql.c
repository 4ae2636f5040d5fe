/* Both tables run on one cursor: it visits each snapshot, and in it walks a range of positions
 * that the query's best equality picks. */
#include "analyzer/store/heap/sql.h"

#include "analyzer/store/heap/sql_rows.h"
#include "analyzer/store/query.h"

/* An equality that spares a scan. Column 0, the snapshot, can join any of them. */
struct look_up {
    int column;
    enum walk_kind walk;
    double rows;
};

struct table_kind {
    const char *name, *declaration;
    enum walk_kind scan;
    struct look_up look_ups[4]; /* best first */
    void (*give_column)(struct heap *heap, uint32_t row, int column, sqlite3_context *result);
};

static const struct table_kind kinds[] = {
    { "objects",
      OBJECTS_DECLARATION,
      WALK_NODES,
      { { OBJECT_NODE, WALK_NODE_NUMBER, 1 },
        { OBJECT_ID, WALK_ID, 1 },
        { OBJECT_DOMINATOR, WALK_CHILDREN, 10 },
        { OBJECT_TYPE, WALK_INSTANCES, 1e4 } },
      heap_sql_object_column },
    { "refs",
      REFS_DECLARATION,
      WALK_EDGES,
      { { REF_SOURCE, WALK_EDGES_FROM, 4 },
        { REF_TARGET, WALK_EDGES_TO, 4 },
        { REF_IS_ROOT, WALK_ROOTS, 1e3 } },
      heap_sql_ref_column },
};

#define PLAN_HAS_SNAPSHOT 0x100
#define SCAN_ROWS 1e7

struct heap_binding {
    struct store *store;
    const struct table_kind *kind;
};

struct heap_virtual_table {
    sqlite3_vtab base;
    struct heap_binding binding;
    GArray *snapshots; /* of struct open_snapshot */
};

struct open_snapshot {
    int64_t id;
    struct walk_source source; /* opened on first use */
};

struct heap_cursor {
    sqlite3_vtab_cursor base;
    enum walk_kind kind;
    sqlite3_value *key;
    unsigned snapshot, snapshot_end;
    struct walk walk;
};

static int disconnect(sqlite3_vtab *base)
{
    struct heap_virtual_table *table = (struct heap_virtual_table *)base;
    for (unsigned i = 0; i < table->snapshots->len; i++)
        walk_source_clear(&g_array_index(table->snapshots, struct open_snapshot, i).source);
    g_array_unref(table->snapshots);
    g_free(table);
    return SQLITE_OK;
}

static int connect_table(sqlite3 *db, void *binding, int argc G_GNUC_UNUSED,
                         const char *const *argv G_GNUC_UNUSED, sqlite3_vtab **base,
                         char **message G_GNUC_UNUSED)
{
    struct heap_virtual_table *table = g_new0(struct heap_virtual_table, 1);
    table->binding = *(struct heap_binding *)binding;
    table->snapshots = g_array_new(false, false, sizeof(struct open_snapshot));

    struct store *store = table->binding.store;
    g_autoptr(sqlite3_stmt) query =
        store_prepare(store, "SELECT id FROM snapshots ORDER BY id", NO_PARAMS, NULL);
    bool ok = query;
    while (ok && store_next(store, query, &ok, NULL)) {
        struct open_snapshot snapshot = { .id = sqlite3_column_int64(query, 0) };
        g_array_append_val(table->snapshots, snapshot);
    }
    int code = ok ? sqlite3_declare_vtab(db, table->binding.kind->declaration) : SQLITE_CORRUPT;
    if (code == SQLITE_OK)
        *base = &table->base;
    else
        disconnect(&table->base);
    return code;
}

static int find_equality(sqlite3_index_info *info, int column)
{
    for (int i = 0; i < info->nConstraint; i++)
        if (info->aConstraint[i].usable && info->aConstraint[i].iColumn == column &&
            info->aConstraint[i].op == SQLITE_INDEX_CONSTRAINT_EQ &&
            g_ascii_strcasecmp(sqlite3_vtab_collation(info, i), "BINARY") == 0)
            return i;
    return -1;
}

static int plan_scan(sqlite3_vtab *base, sqlite3_index_info *info)
{
    const struct heap_virtual_table *table = (struct heap_virtual_table *)base;
    const struct table_kind *kind = table->binding.kind;
    int arguments = 0;
    info->idxNum = kind->scan;
    info->estimatedCost = SCAN_ROWS;
    for (size_t i = 0; i < G_N_ELEMENTS(kind->look_ups) && !arguments; i++) {
        struct look_up look_up = kind->look_ups[i];
        int found = look_up.column ? find_equality(info, look_up.column) : -1;
        if (found < 0)
            continue;
        info->idxNum = look_up.walk;
        info->estimatedCost = look_up.rows;
        info->aConstraintUsage[found].argvIndex = ++arguments;
        /* An id may be written in several ways, which SQLite's own check would take as unequal.
         * To check a type's name again would only cost time. */
        info->aConstraintUsage[found].omit =
            walk_takes_id(look_up.walk) || look_up.walk == WALK_INSTANCES;
    }
    int snapshot = find_equality(info, 0);
    /* The snapshot has its objects by type already, and sorting takes most of a GROUP BY. */
    if (info->idxNum == WALK_NODES && (snapshot >= 0 || table->snapshots->len == 1) &&
        info->nOrderBy == 1 && info->aOrderBy[0].iColumn == OBJECT_TYPE) {
        info->idxNum = info->aOrderBy[0].desc ? WALK_TYPES_DOWN : WALK_TYPES_UP;
        info->orderByConsumed = true;
    }
    if (snapshot >= 0) {
        info->idxNum |= PLAN_HAS_SNAPSHOT;
        info->aConstraintUsage[snapshot].argvIndex = ++arguments;
        info->estimatedCost *= 0.9;
    }
    info->estimatedRows = (sqlite3_int64)info->estimatedCost + 1;
    return SQLITE_OK;
}

static struct open_snapshot *current_snapshot(const struct heap_cursor *scan)
{
    const struct heap_virtual_table *table = (const struct heap_virtual_table *)scan->base.pVtab;
    return &g_array_index(table->snapshots, struct open_snapshot, scan->snapshot);
}

/* Finds the first row in the current snapshot or a later one. */
static int enter_snapshot(struct heap_cursor *scan)
{
    struct store *store = ((struct heap_virtual_table *)scan->base.pVtab)->binding.store;
    GError *error = NULL;
    for (; scan->snapshot < scan->snapshot_end; scan->snapshot++) {
        struct open_snapshot *snapshot = current_snapshot(scan);
        if (!snapshot->source.heap &&
            !(snapshot->source.heap = heap_open_by_id(store, snapshot->id, &error)))
            return store_fail_virtual_table(scan->base.pVtab, error);
        walk_start(&scan->walk, &snapshot->source, scan->kind, scan->key);
        bool has_row = walk_next(&scan->walk);
        if (!heap_check(snapshot->source.heap, &error))
            return store_fail_virtual_table(scan->base.pVtab, error);
        if (has_row)
            break;
    }
    return SQLITE_OK;
}

static int start_scan(sqlite3_vtab_cursor *base, int plan, const char *text G_GNUC_UNUSED, int argc,
                      sqlite3_value **argv)
{
    struct heap_cursor *scan = (struct heap_cursor *)base;
    scan->kind = plan & ~PLAN_HAS_SNAPSHOT;
    scan->snapshot = 0;
    scan->snapshot_end = ((struct heap_virtual_table *)base->pVtab)->snapshots->len;
    if (plan & PLAN_HAS_SNAPSHOT) {
        int64_t wanted = sqlite3_value_int64(argv[--argc]);
        while (scan->snapshot < scan->snapshot_end && current_snapshot(scan)->id != wanted)
            scan->snapshot++;
        scan->snapshot_end = MIN(scan->snapshot + 1, scan->snapshot_end);
    }
    sqlite3_value_free(scan->key);
    scan->key = argc ? sqlite3_value_dup(argv[0]) : NULL;
    return argc && !scan->key ? SQLITE_NOMEM : enter_snapshot(scan);
}

static int check_heap(const struct heap_cursor *scan)
{
    GError *error = NULL;
    return heap_check(scan->walk.source->heap, &error)
               ? SQLITE_OK
               : store_fail_virtual_table(scan->base.pVtab, error);
}

static int next_row(sqlite3_vtab_cursor *base)
{
    struct heap_cursor *scan = (struct heap_cursor *)base;
    bool has_row = walk_next(&scan->walk);
    int code = check_heap(scan);
    if (has_row || code != SQLITE_OK)
        return code;
    scan->snapshot++;
    return enter_snapshot(scan);
}

static int at_end(sqlite3_vtab_cursor *base)
{
    return ((struct heap_cursor *)base)->snapshot >= ((struct heap_cursor *)base)->snapshot_end;
}

static int give_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int column)
{
    const struct heap_cursor *scan = (struct heap_cursor *)base;
    ((struct heap_virtual_table *)base->pVtab)
        ->binding.kind->give_column(scan->walk.source->heap, scan->walk.row, column, result);
    return check_heap(scan);
}

static int give_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid)
{
    const struct heap_cursor *scan = (struct heap_cursor *)base;
    *rowid = (sqlite3_int64)((uint64_t)scan->snapshot << 32 | scan->walk.row);
    return SQLITE_OK;
}

static int open_scan(sqlite3_vtab *table G_GNUC_UNUSED, sqlite3_vtab_cursor **base)
{
    struct heap_cursor *scan = g_new0(struct heap_cursor, 1);
    *base = &scan->base;
    return SQLITE_OK;
}

static int close_scan(sqlite3_vtab_cursor *base)
{
    walk_clear(&((struct heap_cursor *)base)->walk);
    sqlite3_value_free(((struct heap_cursor *)base)->key);
    g_free(base);
    return SQLITE_OK;
}

/* SQLite asks this of each function whose first argument is one of the table's columns. */
static int note_function(sqlite3_vtab *base, int count G_GNUC_UNUSED, const char *name,
                         void (**function)(sqlite3_context *, int, sqlite3_value **) G_GNUC_UNUSED,
                         void **context G_GNUC_UNUSED)
{
    GArray *snapshots = ((struct heap_virtual_table *)base)->snapshots;
    for (unsigned i = 0; g_ascii_strcasecmp(name, "field") == 0 && i < snapshots->len; i++)
        g_array_index(snapshots, struct open_snapshot, i).source.reads_values = true;
    return 0;
}

bool heap_show_to_sql(struct store *store, GError **error)
{
    static const sqlite3_module module = {
        .xConnect = connect_table,
        .xDisconnect = disconnect,
        .xBestIndex = plan_scan,
        .xOpen = open_scan,
        .xClose = close_scan,
        .xFilter = start_scan,
        .xNext = next_row,
        .xEof = at_end,
        .xColumn = give_column,
        .xRowid = give_rowid,
        .xFindFunction = note_function,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        struct heap_binding *binding = g_new(struct heap_binding, 1);
        *binding = (struct heap_binding){ store, &kinds[i] };
        if (sqlite3_create_module_v2(store->db, kinds[i].name, &module, binding, g_free))
            return store_fail(store, error);
    }
    return true;
}
