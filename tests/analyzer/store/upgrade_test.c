/* A made-up format change, with one case of each kind of upgrade. */
#include <glib/gstdio.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "analyzer/store/connection.h"
#include "analyzer/store/query.h"
#include "analyzer/store/upgrade.h"

static const char old_tables[] = "CREATE TABLE stops (id INTEGER, start INTEGER, length INTEGER, "
                                 "PRIMARY KEY (id)) WITHOUT ROWID;"
                                 "CREATE TABLE notes (text TEXT, dropped INTEGER);"
                                 "CREATE TABLE units (id INTEGER PRIMARY KEY, ms INTEGER);";

static bool count_stops(struct store *store, GError **error)
{
    return store_run(store, "INSERT INTO totals SELECT sum(finish) FROM stops", NO_PARAMS, error);
}

static bool never(struct store *store G_GNUC_UNUSED, GError **error)
{
    return FAIL(error, "the file has had this change");
}

static const struct schema_part part = {
    .tables = "CREATE TABLE stops (id INTEGER, cause TEXT, start INTEGER, finish INTEGER,"
              " weight INTEGER DEFAULT 1, PRIMARY KEY (id)) WITHOUT ROWID;"
              "CREATE TABLE notes (level TEXT DEFAULT 'info', text TEXT);"
              "CREATE TABLE units (id INTEGER PRIMARY KEY, ms INTEGER);"
              "CREATE TABLE lengths (stop INTEGER PRIMARY KEY, length INTEGER);"
              "CREATE TABLE starts (start INTEGER);"
              "CREATE TABLE totals (total INTEGER);"
              "CREATE TABLE owners (name TEXT);"
              "CREATE INDEX owners_by_name ON owners (name);",
    .upgrades =
        (const struct upgrade[]){
            { 3, .run = count_stops },
            { 3, "stops", "finish", .sql = "start + length" },
            { 3, "units", "ms", .sql = "ms * 1000" },
            { 3, "lengths", .sql = "SELECT id, length FROM main.stops" },
            { 3, "starts", .sql = "SELECT start FROM main.stops" },
            { 2, "stops", "start", .sql = "-1" },
            { 2, .run = never },
            { 0 },
        },
};

static void assert_rows(struct store *store, const char *row, const char *table,
                        const char *expected)
{
    g_autofree char *sql =
        g_strdup_printf("SELECT json_group_array(json_array(%s)) FROM %s", row, table);
    g_autoptr(sqlite3_stmt) query = store_prepare(store, sql, NO_PARAMS, NULL);
    assert_int_equal(sqlite3_step(query), SQLITE_ROW);
    assert_string_equal((const char *)sqlite3_column_text(query, 0), expected);
}

static GBytes *contents_of(const char *path)
{
    char *data = NULL;
    size_t size = 0;
    assert_true(g_file_get_contents(path, &data, &size, NULL));
    return g_bytes_new_take(data, size);
}

static void an_older_file_gets_the_current_tables_and_stays_unchanged(void **state G_GNUC_UNUSED)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(folder, "old.gcs", NULL);
    struct store *writer = store_create(path, STORE_BULK, false, NULL);
    assert_true(store_execute(writer, old_tables, NULL));
    assert_true(store_execute(writer,
                              "INSERT INTO stops VALUES (1, 10, 5), (2, 20, 7);"
                              "INSERT INTO notes VALUES ('z', 0), ('a', 0);"
                              "INSERT INTO units VALUES (1, 3)",
                              NULL));
    assert_true(store_finish(writer, NULL));
    g_autoptr(GBytes) before = contents_of(path);

    struct store *store = store_open(path, path, NULL);
    assert_true(
        upgrade_store(store, 2, old_tables, (const struct schema_part *[]){ &part, NULL }, NULL));
    assert_rows(store, "id, cause, start, finish, weight", "stops",
                "[[1,null,10,15,1],[2,null,20,27,1]]");
    assert_rows(store, "rowid, level, text", "notes", "[[1,\"info\",\"z\"],[2,\"info\",\"a\"]]");
    assert_rows(store, "ms", "units", "[[3000]]");
    assert_rows(store, "stop, length", "lengths", "[[1,5],[2,7]]");
    assert_rows(store, "start", "starts", "[[10],[20]]");
    assert_rows(store, "total", "totals", "[[42]]");
    assert_rows(store, "name", "owners", "[]");
    store_close(store);

    g_autoptr(GBytes) after = contents_of(path);
    assert_true(g_bytes_equal(before, after));
    assert_int_equal(g_unlink(path), 0);
    assert_int_equal(g_rmdir(folder), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_older_file_gets_the_current_tables_and_stays_unchanged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
