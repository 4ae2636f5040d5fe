/* The long tables of a format 1 recording read the same from its pages as through SQLite. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib/gstdio.h>

#include "analyzer/store/timeline/old_rows.h"
#include "analyzer/store/timeline/tables.h"
#include "analyzer/store/upgrade.h"

enum { COUNT = 5000, PAGE_BYTES = 512 };

/* Small pages make deep trees. The integers have every length that a record can give them. */
static const char rows_sql[] =
    "CREATE TEMP TABLE n AS WITH RECURSIVE each (n) AS"
    " (SELECT 1 UNION ALL SELECT n + 1 FROM each WHERE n < 5000)"
    " SELECT p.column1 AS p, n, iif(n % 9, (1 - n % 2 * 2) * (n << n % 50), NULL) AS big"
    " FROM each, (VALUES (1), (2), (3)) p WHERE n % 11;"
    "INSERT INTO collections (process, number, generation, reason, kind, start_ns, after_bytes,"
    " stack) SELECT p, n, n % 3, iif(n % 5, 'AllocSmall', iif(n % 2, 'LowMemory', NULL)),"
    " iif(n % 7, 'blocking', 'background'), n * 10, big, nullif(n % 4, 0) FROM n;"
    "INSERT INTO pauses (process, start_ns, duration_ns, reason, collection)"
    " SELECT p, n * 10 - 1, big, substr('snapshot', n % 10), n FROM n;"
    "INSERT INTO phases SELECT p, n, column1, big, p FROM n,"
    " (VALUES ('background-mark'), ('sweep'), (''));"
    "INSERT INTO generations SELECT p, n, column1, big, 0, 1, NULL, n FROM n, (VALUES (0), (1));"
    "INSERT INTO card_blame SELECT p, n, n % 3, 'field' || n % 200, big FROM n ORDER BY big;"
    "INSERT INTO pin_blame SELECT p, n, 1, NULL, 2, big, 3, 4 FROM n;";

static const struct row_table *const tables[] = { &collection_table, &pause_table,
                                                  &phase_table,      &space_sizes_table,
                                                  &card_blame_table, &pin_blame_table };

/* Returns its path. */
static char *write_recording(const char *changes)
{
    g_autofree char *sql = g_strdup_printf(
        "PRAGMA page_size = %d; PRAGMA application_id = 0x67637331; PRAGMA user_version = 1;"
        "PRAGMA synchronous = OFF; BEGIN; %s %s %s; COMMIT",
        PAGE_BYTES, format_1_tables, rows_sql, changes);
    char *path = NULL;
    sqlite3 *db;

    g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
    assert_int_equal(sqlite3_open(path, &db), SQLITE_OK);
    assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(db);
    return path;
}

static struct store *open_recording(const char *changes)
{
    g_autofree char *path = write_recording(changes);
    struct store *store = store_open(path, "old.gcs", NULL);
    g_unlink(path);
    assert_non_null(store);
    return store;
}

static bool append(const void *rows, size_t count, void *all)
{
    return g_array_append_vals(all, rows, count);
}

static GArray *query_rows(const struct row_range *range)
{
    const struct row_table *table = range->table;
    GArray *rows = g_array_new(false, true, table->row_bytes);
    g_autoptr(GHashTable) texts = row_texts_new();
    g_autoptr(GString) sql = g_string_new("SELECT ");

    row_table_append_names(table, sql);
    g_string_append_printf(sql, " FROM %s WHERE process = 2 AND %s BETWEEN ?1 AND ?2", table->name,
                           table->columns[0].name);
    g_autoptr(sqlite3_stmt) query = store_prepare(
        range->store, sql->str,
        PARAMS(cell_integer(range->least_key), cell_integer(range->greatest_key)), NULL);
    while (sqlite3_step(query) == SQLITE_ROW) {
        g_array_set_size(rows, rows->len + 1);
        row_from_query(table, query, texts, rows->data + (rows->len - 1) * table->row_bytes);
    }
    return rows;
}

static void assert_same_rows(const GArray *found, const GArray *wanted, size_t row_bytes)
{
    assert_true(wanted->len > 0);
    assert_int_equal(found->len, wanted->len);
    assert_memory_equal(found->data, wanted->data, wanted->len * row_bytes);
}

static void any_range_is_read_whole_from_the_pages(void **state G_GNUC_UNUSED)
{
    g_autoptr(Store) store = open_recording("");
    g_autoptr(GRand) random = g_rand_new_with_seed(5);

    for (size_t round = 0; round < 10 * G_N_ELEMENTS(tables); round++) {
        const struct row_table *table = tables[round % G_N_ELEMENTS(tables)];
        int64_t least = g_rand_int_range(random, -500, COUNT - 20);
        struct row_range range = { store, table, 2, least,
                                   MAX(least, 0) + g_rand_int_range(random, 20, COUNT) };
        g_autofree struct old_table *old = old_table_find(store, table);
        g_autoptr(GArray) wanted = query_rows(&range);
        g_autoptr(GArray) found = g_array_new(false, false, table->row_bytes);

        assert_non_null(old);
        assert_true(old_table_read(old, &range, wanted->data, append, found));
        assert_same_rows(found, wanted, table->row_bytes);
    }
}

static void sqlite_goes_on_from_an_unusual_record(void **state G_GNUC_UNUSED)
{
    g_autoptr(Store) store = open_recording(
        "UPDATE collections SET reason = 'Induced' WHERE number IN (1, 10, 3000);"
        "UPDATE pauses SET duration_ns = 1.5 WHERE collection = 700;"
        "UPDATE phases SET phase = phase || hex(zeroblob(900)) WHERE collection = 900;"
        "UPDATE generations SET free_bytes = '12 MB' WHERE collection = 4999;"
        "UPDATE card_blame SET field = x'41' WHERE collection = 2500;"
        "UPDATE pin_blame SET collection = NULL WHERE collection = 300");

    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        struct row_range range = { store, tables[i], 2, INT64_MIN, INT64_MAX };
        g_autoptr(GArray) wanted = query_rows(&range);
        g_autoptr(GArray) found = g_array_new(false, false, tables[i]->row_bytes);

        assert_true(row_scan(&range, append, found, NULL));
        assert_same_rows(found, wanted, tables[i]->row_bytes);
    }
}

/* Format 1 has no checksums, so damage may change a value. It must not crash or hang the reader. */
static void damaged_pages_end_the_reading(void **state G_GNUC_UNUSED)
{
    g_autofree char *path = write_recording("");
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    g_autofree char *data = NULL;
    size_t size = 0, refusals = 0;

    assert_true(g_file_get_contents(path, &data, &size, NULL));
    for (int round = 0; round < 40; round++) {
        /* The schema, which must stay whole, lies in the first pages. */
        for (int i = 0; i < 10; i++)
            data[g_rand_int_range(random, 200, (int)(size / PAGE_BYTES)) * PAGE_BYTES +
                 g_rand_int_range(random, 0, i % 2 ? 24 : PAGE_BYTES)] = (char)g_rand_int(random);
        assert_true(g_file_set_contents_full(path, data, (gssize)size, 0, 0600, NULL));
        g_autoptr(Store) store = store_open(path, "old.gcs", NULL);
        for (size_t i = 0; store && i < G_N_ELEMENTS(tables); i++) {
            struct row_range range = { store, tables[i], 2, INT64_MIN, INT64_MAX };
            g_autofree struct old_table *old = old_table_find(store, tables[i]);
            g_autofree void *sample = g_malloc0(tables[i]->row_bytes);
            g_autoptr(GArray) found = g_array_new(false, false, tables[i]->row_bytes);
            refusals += !old_table_read(old, &range, sample, append, found);
        }
    }
    g_unlink(path);
    assert_true(refusals > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_range_is_read_whole_from_the_pages),
        cmocka_unit_test(sqlite_goes_on_from_an_unusual_record),
        cmocka_unit_test(damaged_pages_end_the_reading),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
