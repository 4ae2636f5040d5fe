/* The recorder, with a source whose snapshot takes as long to store as the test likes. */
#include <glib/gstdio.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "analyzer/record/recorder.h"
#include "analyzer/store/query.h"

#define PATIENCE_US (60 * G_USEC_PER_SEC)

static char *path;
static snapshot_saver *saver;
static struct recorded_process *subject;
static atomic_bool is_saving, should_stop;
static bool saw_commit;

static int64_t count_in_file(const char *table)
{
    g_autoptr(Store) store = store_open(path, path, NULL);
    g_autofree char *sql = g_strconcat("SELECT count(*) FROM ", table, NULL);
    int64_t count = -1;

    if (store)
        store_integer(store, sql, NO_PARAMS, &count, NULL);
    return count;
}

static void *attach(struct recorder *recorder, pid_t pid, GError **error)
{
    subject = recorder_add_process(recorder, &(struct process_info){ .pid = pid }, error);
    recorder_save_snapshot(recorder, subject, saver, NULL, g_free);
    return recorder;
}

static bool poll_source(void *recorder, GError **error G_GNUC_UNUSED)
{
    if (is_saving)
        timeline_add_marker(subject->timeline,
                            &(struct marker){ .time_ns = recorder_now_ns(recorder),
                                              .thread = UNRECORDED,
                                              .name = "meanwhile" });
    return true;
}

static bool stop(void *state G_GNUC_UNUSED, bool keep G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    return true;
}

static const struct live_source slow_source = { .attach = attach,
                                                .poll = poll_source,
                                                .stop = stop };
LIVE_SOURCE(slow_source);

static bool watch(struct recorder *recorder G_GNUC_UNUSED, void *context G_GNUC_UNUSED,
                  bool *stop_now, GError **error G_GNUC_UNUSED)
{
    *stop_now = should_stop;
    return true;
}

static bool record(snapshot_saver *save, bool snapshot_only)
{
    struct record_request request = {
        .options.snapshot_only = snapshot_only, .path = path, .pid = getpid(), .watch = watch
    };
    saver = save;
    is_saving = false;
    should_stop = false;
    return recorder_run(&request, &(struct record_outcome){ 0 }, NULL);
}

static bool save_after_a_commit(struct store *store G_GNUC_UNUSED, int64_t process G_GNUC_UNUSED,
                                void *content G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    int64_t deadline_us = g_get_monotonic_time() + PATIENCE_US;

    is_saving = true;
    while (!(saw_commit = count_in_file("markers") > 0) && g_get_monotonic_time() < deadline_us)
        g_usleep(10000);
    should_stop = true;
    return true;
}

static bool interrupt_again_and_again(struct store *store G_GNUC_UNUSED,
                                      int64_t process G_GNUC_UNUSED, void *content G_GNUC_UNUSED,
                                      GError **error G_GNUC_UNUSED)
{
    for (int waited_us = 0; waited_us < PATIENCE_US; waited_us += 10000) {
        kill(getpid(), SIGINT);
        g_usleep(10000);
    }
    return true;
}

static void assert_interrupted(bool snapshot_only)
{
    int status = 0;
    pid_t child = fork();

    if (child == 0)
        _exit(record(interrupt_again_and_again, snapshot_only));
    waitpid(child, &status, 0);
    assert_int_equal(status, W_EXITCODE(0, SIGINT));
}

static void events_are_committed_during_an_import(void **state G_GNUC_UNUSED)
{
    assert_true(record(save_after_a_commit, false));
    assert_true(saw_commit);
}

static void giving_up_an_import_keeps_the_rest(void **state G_GNUC_UNUSED)
{
    assert_interrupted(false);
    assert_int_equal(count_in_file("timelines"), 1);
}

/* The teardown finds the folder empty. */
static void giving_up_a_lone_snapshot_leaves_no_file(void **state G_GNUC_UNUSED)
{
    assert_interrupted(true);
    assert_false(g_file_test(path, G_FILE_TEST_EXISTS));
}

static int make_folder(void **folder)
{
    *folder = g_dir_make_tmp("recorder-XXXXXX", NULL);
    path = g_build_filename(*folder, "run.gcs", NULL);
    return !*folder;
}

static int remove_folder(void **folder)
{
    g_unlink(path);
    int failed = g_rmdir(*folder);
    g_free(path);
    g_free(*folder);
    return failed;
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, make_folder, remove_folder)
    const struct CMUnitTest tests[] = {
        TEST(giving_up_an_import_keeps_the_rest),
        TEST(giving_up_a_lone_snapshot_leaves_no_file),
        TEST(events_are_committed_during_an_import),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
