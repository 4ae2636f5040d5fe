#include "analyzer/store/chunks_sql.h"

#include "analyzer/store/query.h"

enum { SQL_PART, SQL_ROW, SQL_FIRST_VALUE };
#define MOST_COLUMNS 32

struct chunk_binding {
    struct store *store;
    const struct chunk_table *table;
};

struct chunk_part {
    int64_t key;
    uint64_t rows;
    struct column_reader *readers[MOST_COLUMNS]; /* opened on first use, shared by all cursors */
};

struct chunk_virtual_table {
    sqlite3_vtab base;
    struct chunk_binding binding;
    GArray *parts;
};

struct value_range {
    int64_t least, greatest;
};

/* Ranges only narrow the search: SQLite checks every row against its own conditions again. */
struct chunk_cursor {
    sqlite3_vtab_cursor base;
    struct value_range ranges[SQL_FIRST_VALUE + MOST_COLUMNS];
    int searched; /* the SQL column whose range drives the scan, or -1 */
    guint part;
    uint64_t row;
};

static bool list_parts(struct chunk_virtual_table *self, GError **error)
{
    struct store *store = self->binding.store;
    g_autoptr(sqlite3_stmt) query = store_prepare(
        store,
        "SELECT part, max(first_row + row_count) - min(first_row),"
        " total(min(row_count, ?2)) FROM chunks WHERE name = ?1 GROUP BY part",
        PARAMS(cell_text(self->binding.table->name), cell_integer(CHUNK_ROWS)), error);
    bool ok = query;
    while (ok && store_next(store, query, &ok, error)) {
        struct chunk_part part = { sqlite3_column_int64(query, 0),
                                   sqlite3_column_int64(query, 1),
                                   {} };
        g_array_append_val(self->parts, part);
        /* A query that only counts rows reads no chunk, and would believe any number. */
        if ((double)part.rows > sqlite3_column_double(query, 2))
            ok = FAIL(error, "%s is damaged: %s claims more rows than it has", store->name,
                      self->binding.table->name);
    }
    return ok;
}

static int disconnect(sqlite3_vtab *base)
{
    struct chunk_virtual_table *self = (struct chunk_virtual_table *)base;
    for (guint i = 0; i < self->parts->len; i++)
        for (size_t column = 0; column < MOST_COLUMNS; column++)
            column_close(g_array_index(self->parts, struct chunk_part, i).readers[column]);
    g_array_unref(self->parts);
    g_free(self);
    return SQLITE_OK;
}

static int connect_table(sqlite3 *db, void *binding, int argc G_GNUC_UNUSED,
                         const char *const *argv G_GNUC_UNUSED, sqlite3_vtab **base, char **message)
{
    struct chunk_virtual_table *self = g_new0(struct chunk_virtual_table, 1);
    self->binding = *(struct chunk_binding *)binding;
    self->parts = g_array_new(false, false, sizeof(struct chunk_part));

    const struct chunk_table *table = self->binding.table;
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "CREATE TABLE x(\"%s\" INTEGER, \"%s\" INTEGER", table->key_name,
                    table->row_name);
    for (unsigned i = 0; i < table->column_count; i++)
        g_string_append_printf(sql, ", \"%s\" INTEGER", table->columns[i].name);

    g_autoptr(GError) error = NULL;
    int code = sqlite3_declare_vtab(db, g_string_append_c(sql, ')')->str);
    if (code == SQLITE_OK && !list_parts(self, &error)) {
        *message = sqlite3_mprintf("%s", error->message);
        code = SQLITE_ERROR;
    }
    if (code == SQLITE_OK)
        *base = &self->base;
    else
        disconnect(&self->base);
    return code;
}

static bool narrows(const struct sqlite3_index_constraint *constraint)
{
    int op = constraint->op;
    return constraint->usable && constraint->iColumn >= 0 &&
           (op == SQLITE_INDEX_CONSTRAINT_EQ || op == SQLITE_INDEX_CONSTRAINT_GT ||
            op == SQLITE_INDEX_CONSTRAINT_GE || op == SQLITE_INDEX_CONSTRAINT_LT ||
            op == SQLITE_INDEX_CONSTRAINT_LE);
}

/* The share of a full scan's cost that a constraint leaves. Columns with deltas are the ones in
 * order, where a search skips most chunks. */
static double cost_share(const struct chunk_table *table, int column, bool equality)
{
    if (column == SQL_PART)
        return 0.5;
    if (column == SQL_ROW)
        return equality ? 1e-7 : 0.1;
    if (table->columns[column - SQL_FIRST_VALUE].delta)
        return equality ? 1e-5 : 0.2;
    return equality ? 0.01 : 0.4;
}

/* The plan has two bytes an argument: its column and its operator. */
static int plan_scan(sqlite3_vtab *base, sqlite3_index_info *info)
{
    const struct chunk_table *table = ((struct chunk_virtual_table *)base)->binding.table;
    sqlite3_str *plan = sqlite3_str_new(NULL);
    double share = 1, best_search = 1;
    int arguments = 0;

    info->idxNum = -1;
    for (int i = 0; i < info->nConstraint; i++) {
        const struct sqlite3_index_constraint *constraint = &info->aConstraint[i];
        if (!narrows(constraint))
            continue;
        int column = constraint->iColumn;
        double own = cost_share(table, column, constraint->op == SQLITE_INDEX_CONSTRAINT_EQ);
        if (column < SQL_FIRST_VALUE)
            share *= own;
        if (column >= SQL_FIRST_VALUE && own < best_search) {
            best_search = own;
            info->idxNum = column;
        }
        info->aConstraintUsage[i].argvIndex = ++arguments;
        sqlite3_str_appendf(plan, "%c%c", 'A' + column, '0' + constraint->op);
    }
    info->idxStr = sqlite3_str_finish(plan);
    info->needToFreeIdxStr = true;
    info->estimatedCost = 1 + 1e7 * share * best_search;
    info->estimatedRows = (sqlite3_int64)info->estimatedCost;
    return SQLITE_OK;
}

static struct column_reader *reader_of(struct chunk_virtual_table *self, struct chunk_part *part,
                                       int sql_column, GError **error)
{
    unsigned column = sql_column - SQL_FIRST_VALUE;
    if (!part->readers[column])
        part->readers[column] =
            column_open(self->binding.store,
                        (struct column_key){ self->binding.table, part->key, column }, error);
    return part->readers[column];
}

/* Stays on the current row if it may match, and else moves on to one that may. */
static int settle(struct chunk_cursor *scan)
{
    struct chunk_virtual_table *self = (struct chunk_virtual_table *)scan->base.pVtab;
    struct value_range parts = scan->ranges[SQL_PART], rows = scan->ranges[SQL_ROW];

    for (; scan->part < self->parts->len; scan->part++, scan->row = 0) {
        struct chunk_part *part = &g_array_index(self->parts, struct chunk_part, scan->part);
        scan->row = MAX((int64_t)scan->row, rows.least);
        if (part->key < parts.least || part->key > parts.greatest ||
            (int64_t)scan->row > rows.greatest || scan->row >= part->rows)
            continue;
        if (scan->searched < 0 || rows.least == rows.greatest)
            break;

        GError *error = NULL;
        struct value_range values = scan->ranges[scan->searched];
        struct column_reader *reader = reader_of(self, part, scan->searched, &error);
        if (!reader || !column_find(reader, values.least, values.greatest, &scan->row, &error))
            return store_fail_virtual_table(&self->base, error);
        if (scan->row < column_rows(reader) && (int64_t)scan->row <= rows.greatest)
            break;
    }
    return SQLITE_OK;
}

static void narrow_range(struct value_range *range, int op, sqlite3_value *argument)
{
    int type = sqlite3_value_numeric_type(argument);
    if (type == SQLITE_NULL)
        *range = (struct value_range){ INT64_MAX, INT64_MIN };
    if (type != SQLITE_INTEGER)
        return;
    int64_t value = sqlite3_value_int64(argument);
    if (op != SQLITE_INDEX_CONSTRAINT_LT && op != SQLITE_INDEX_CONSTRAINT_LE)
        range->least = MAX(range->least, value);
    if (op != SQLITE_INDEX_CONSTRAINT_GT && op != SQLITE_INDEX_CONSTRAINT_GE)
        range->greatest = MIN(range->greatest, value);
}

static int start_scan(sqlite3_vtab_cursor *base, int searched, const char *plan, int argc,
                      sqlite3_value **argv)
{
    struct chunk_cursor *scan = (struct chunk_cursor *)base;
    for (size_t i = 0; i < G_N_ELEMENTS(scan->ranges); i++)
        scan->ranges[i] = (struct value_range){ INT64_MIN, INT64_MAX };
    for (int i = 0; i < argc; i++)
        narrow_range(&scan->ranges[plan[2 * i] - 'A'], plan[2 * i + 1] - '0', argv[i]);
    scan->searched = searched;
    scan->part = 0;
    scan->row = 0;
    return settle(scan);
}

static int next_row(sqlite3_vtab_cursor *base)
{
    ((struct chunk_cursor *)base)->row++;
    return settle((struct chunk_cursor *)base);
}

static int at_end(sqlite3_vtab_cursor *base)
{
    return ((struct chunk_cursor *)base)->part >=
           ((struct chunk_virtual_table *)base->pVtab)->parts->len;
}

static int give_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int column)
{
    struct chunk_cursor *scan = (struct chunk_cursor *)base;
    struct chunk_virtual_table *self = (struct chunk_virtual_table *)base->pVtab;
    struct chunk_part *part = &g_array_index(self->parts, struct chunk_part, scan->part);
    if (column < SQL_FIRST_VALUE) {
        sqlite3_result_int64(result, column == SQL_PART ? part->key : (int64_t)scan->row);
        return SQLITE_OK;
    }

    GError *error = NULL;
    uint64_t value;
    struct column_reader *reader = reader_of(self, part, column, &error);
    if (reader && column_rows(reader) == 0)
        return SQLITE_OK;
    if (!reader || !column_get(reader, scan->row, &value, &error))
        return store_fail_virtual_table(&self->base, error);
    if (value != CHUNK_NULL || !self->binding.table->columns[column - SQL_FIRST_VALUE].nullable)
        sqlite3_result_int64(result, (int64_t)value);
    return SQLITE_OK;
}

static int give_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid)
{
    const struct chunk_cursor *scan = (struct chunk_cursor *)base;
    *rowid = (sqlite3_int64)((uint64_t)scan->part << 41 | scan->row);
    return SQLITE_OK;
}

static int open_scan(sqlite3_vtab *table G_GNUC_UNUSED, sqlite3_vtab_cursor **base)
{
    *base = g_malloc0(sizeof(struct chunk_cursor));
    return SQLITE_OK;
}

static int close_scan(sqlite3_vtab_cursor *base)
{
    g_free(base);
    return SQLITE_OK;
}

bool chunks_show_to_sql(struct store *store, const struct chunk_table *table, GError **error)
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
    };
    g_assert(table->column_count <= MOST_COLUMNS);
    struct chunk_binding *binding = g_new(struct chunk_binding, 1);
    *binding = (struct chunk_binding){ store, table };
    return sqlite3_create_module_v2(store->db, table->name, &module, binding, g_free) ==
               SQLITE_OK ||
           store_fail(store, error);
}
