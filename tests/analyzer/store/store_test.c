#include <glib/gstdio.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "analyzer/store/catalog.h"
#include "analyzer/store/query.h"
#include "analyzer/store/shared.h"

static int enter_empty_folder(void **state)
{
    *state = g_dir_make_tmp(NULL, NULL);
    return g_chdir(*state);
}

/* Fails if a test leaves anything but its recording behind. */
static int remove_folder(void **state)
{
    g_autofree char *folder = *state;
    g_unlink("a.gcs");
    return g_rmdir(folder);
}

static void add_process(struct store *store, const char *name, int64_t pid)
{
    int64_t process = 0;
    assert_true(catalog_put_process(store, &(struct process_info){ .pid = pid, .name = name },
                                    &process, NULL));
    assert_true(catalog_add_capability(store, process, name, NULL));
}

static int64_t count_rows(const char *table)
{
    int64_t count = -1;
    g_autoptr(Store) store = store_open("a.gcs", "a.gcs", NULL);
    g_autofree char *sql = g_strconcat("SELECT count(*) FROM ", table, NULL);
    assert_true(store && store_integer(store, sql, NO_PARAMS, &count, NULL));
    return count;
}

static void a_recording_is_private_and_kept_unless_forced(void **state G_GNUC_UNUSED)
{
    for (enum store_mode mode = STORE_LIVE; mode <= STORE_BULK; mode++) {
        struct store *store = store_create("a.gcs", mode, true, NULL);
        add_process(store, "app", 10);
        assert_true(store_finish(store, NULL));

        GStatBuf file;
        g_autoptr(GError) error = NULL;
        assert_null(store_create("a.gcs", mode, false, &error));
        assert_string_equal(error->message, "a.gcs already exists; --force overwrites it");
        assert_int_equal(g_stat("a.gcs", &file), 0);
        assert_int_equal(file.st_mode & 0777, 0600);
        assert_int_equal(count_rows("processes"), 1);
        assert_int_equal(count_rows("warnings"), 0);
    }
}

static void a_bulk_store_replaces_nothing_until_it_is_whole(void **state G_GNUC_UNUSED)
{
    struct store *late = store_create("a.gcs", STORE_BULK, false, NULL);
    struct store *early = store_create("a.gcs", STORE_BULK, false, NULL);
    add_process(early, "app", 10);
    assert_true(store_finish(early, NULL));
    assert_false(store_finish(late, NULL));
    store_discard(store_create("a.gcs", STORE_BULK, true, NULL));
    assert_int_equal(count_rows("processes"), 1);
}

static void a_killed_writer_leaves_its_last_commit(void **state G_GNUC_UNUSED)
{
    pid_t writer = fork();
    if (writer == 0) {
        struct store *store = store_create("a.gcs", STORE_LIVE, false, NULL);
        add_process(store, "committed", 10);
        store_commit(store, NULL);
        add_process(store, "lost", 11);
        sqlite3_db_cacheflush(store->db);
        raise(SIGKILL);
    }
    assert_int_equal(waitpid(writer, NULL, 0), writer);
    assert_int_equal(count_rows("processes"), 1);
    assert_int_equal(count_rows("warnings WHERE incomplete"), 1);
}

/* The journal is empty, and ends with the name of a file that SQLite would delete after playing it
 * back: a page number, the name, its length, its sum, and a mark. */
static void a_strangers_journal_deletes_nothing(void **state G_GNUC_UNUSED)
{
#define MARK "\xd9\xd5\x05\xf9\x20\xa1\x63\xd7"
    static const char ending[] = "\0\4\0\1"
                                 "b"
                                 "\0\0\0\1"
                                 "\0\0\0b" MARK;
    char journal[512 + sizeof ending - 1] = "\1";
    memcpy(journal + 512, ending, sizeof ending - 1);
    assert_true(store_finish(store_create("a.gcs", STORE_BULK, false, NULL), NULL));
    assert_true(g_file_set_contents("a.gcs-journal", journal, sizeof journal, NULL));
    assert_true(g_file_set_contents("b", "precious", -1, NULL));

    assert_int_equal(count_rows("processes"), 0);
    assert_int_equal(g_unlink("b"), 0);
    assert_int_equal(g_unlink("a.gcs-journal"), 0);
}

/* With a small cache, SQLite writes changed pages, and many segments of journal, as it goes. */
static void half_a_commit_of_stock_sqlite_is_left_out(void **state G_GNUC_UNUSED)
{
    struct store *store = store_create("a.gcs", STORE_LIVE, false, NULL);
    for (int pid = 1; pid <= 20000; pid++)
        add_process(store, "before", pid);
    assert_true(store_finish(store, NULL));

    pid_t editor = fork();
    if (editor == 0) {
        sqlite3 *db;
        sqlite3_open("a.gcs", &db);
        sqlite3_exec(db,
                     "PRAGMA cache_size = 10; BEGIN; UPDATE processes SET name = 'a later name'",
                     NULL, NULL, NULL);
        raise(SIGKILL);
    }
    assert_int_equal(waitpid(editor, NULL, 0), editor);
    assert_int_equal(count_rows("processes WHERE name = 'before'"), 20000);

    /* Reading has repaired nothing: without its journal the file is seen to be torn. */
    assert_int_equal(g_unlink("a.gcs-journal"), 0);
    g_autoptr(Store) torn = store_open("a.gcs", "a.gcs", NULL);
    assert_false(torn && store_is_intact(torn));
}

static int64_t count_processes(struct store *store)
{
    int64_t count = -1;
    assert_true(store_integer(store, "SELECT count(*) FROM processes", NO_PARAMS, &count, NULL));
    return count;
}

static void catch_up(struct store *writer)
{
    int64_t deadline_us = g_get_monotonic_time() + 60 * G_USEC_PER_SEC;
    do {
        assert_true(store_commit(writer, NULL) && g_get_monotonic_time() < deadline_us);
        g_usleep(1000);
    } while (store_is_behind(writer));
}

static void readers_keep_their_moment_while_the_writer_goes_on(void **state G_GNUC_UNUSED)
{
    struct store *writer = store_create("a.gcs", STORE_LIVE, false, NULL);
    g_autoptr(Store) first = store_open("a.gcs", "a.gcs", NULL);
    add_process(writer, "app", 1);
    catch_up(writer);
    g_autoptr(Store) second = store_open("a.gcs", "a.gcs", NULL);
    add_process(writer, "app", 2);
    assert_true(store_finish(writer, NULL));

    g_autoptr(Store) first_again = store_open_again(first);
    assert_int_equal(count_processes(first), 0);
    assert_int_equal(count_processes(first_again), 0);
    assert_int_equal(count_processes(second), 1);
    assert_int_equal(count_rows("processes"), 2);
    assert_int_equal(count_rows("warnings"), 0);
}

static void a_live_recording_is_never_replaced(void **state G_GNUC_UNUSED)
{
    struct store *early = store_create("a.gcs", STORE_BULK, true, NULL);
    struct store *live = store_create("a.gcs", STORE_LIVE, false, NULL);
    for (enum store_mode mode = STORE_LIVE; mode <= STORE_BULK; mode++) {
        g_autoptr(GError) error = NULL;
        assert_null(store_create("a.gcs", mode, true, &error));
        assert_non_null(strstr(error->message, "is still being recorded"));
    }
    assert_false(store_finish(early, NULL));
    add_process(live, "app", 1);
    assert_true(store_finish(live, NULL));
    assert_int_equal(count_rows("processes"), 1);
}

static void processes_are_picked_by_what_they_have(void **state G_GNUC_UNUSED)
{
    g_autoptr(Store) store = store_create("a.gcs", STORE_BULK, false, NULL);
    g_autoptr(Table) out = table_new(0);
    g_autoptr(GError) error = NULL;
    struct scope scope = { .store = store };
    int64_t process;
    add_process(store, "shell", 10);
    add_process(store, "worker", 11);
    add_process(store, "worker", 12);

    assert_true(scope_pick_process(&scope, "worker", "work", out, &process, NULL));
    assert_int_equal(process, 2);
    assert_int_equal(out->warnings->len, 1);
    assert_false(scope_pick_process(&scope, "heap", "snapshot", out, &process, &error));
    assert_string_equal(error->message, "a.gcs has no snapshot");

    assert_true(catalog_find_process(store, "12", &process, NULL) && process == 3);
    assert_true(catalog_find_process(store, "#2", &process, NULL) && process == 2);
    assert_true(catalog_find_process(store, "shell", &process, NULL) && process == 1);
    assert_false(catalog_find_process(store, "worker", &process, NULL));
    assert_false(catalog_find_process(store, "13", &process, NULL));
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_empty_folder, remove_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(a_recording_is_private_and_kept_unless_forced),
        IN_FOLDER(a_bulk_store_replaces_nothing_until_it_is_whole),
        IN_FOLDER(a_killed_writer_leaves_its_last_commit),
        IN_FOLDER(a_strangers_journal_deletes_nothing),
        IN_FOLDER(half_a_commit_of_stock_sqlite_is_left_out),
        IN_FOLDER(readers_keep_their_moment_while_the_writer_goes_on),
        IN_FOLDER(a_live_recording_is_never_replaced),
        IN_FOLDER(processes_are_picked_by_what_they_have),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
