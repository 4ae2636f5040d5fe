/* Parts that each wait for the one before, as the slices of a scan do, with a failure at each. */
#include <glib/gstdio.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "analyzer/analysis/together.h"

enum { PARTS = 12, ROUNDS = 10 };

struct relay {
    GMutex lock;
    GCond passed;
    size_t turn, failing;
    bool was_stranded;
};

static bool pass_on(size_t index, const struct scope *scope G_GNUC_UNUSED, void *context,
                    GError **error)
{
    struct relay *relay = context;
    int64_t deadline_us = g_get_monotonic_time() + 60 * G_TIME_SPAN_SECOND;

    g_usleep(200); /* so that other threads join in */
    g_mutex_lock(&relay->lock);
    while (relay->turn != index && !relay->was_stranded)
        relay->was_stranded = !g_cond_wait_until(&relay->passed, &relay->lock, deadline_us);
    relay->turn++;
    g_cond_broadcast(&relay->passed);
    g_mutex_unlock(&relay->lock);
    return index != relay->failing || FAIL(error, "part %zu", index);
}

static void a_failed_part_strands_no_other(void **state G_GNUC_UNUSED)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(folder, "a.gcs", NULL);
    assert_true(store_finish(store_create(path, STORE_BULK, false, NULL), NULL));
    g_autoptr(Store) store = store_open(path, path, NULL);
    assert_true(g_unlink(path) == 0 && g_rmdir(folder) == 0);

    for (size_t round = 0; round < ROUNDS * (PARTS + 1); round++) {
        struct relay relay = { .failing = round % (PARTS + 1) };
        g_autofree char *expected = g_strdup_printf("part %zu", relay.failing);
        g_autoptr(GError) error = NULL;
        bool ok = ask_together(&(struct scope){ .store = store }, PARTS, pass_on, &relay, &error);

        assert_false(relay.was_stranded);
        assert_int_equal(ok, relay.failing == PARTS);
        if (ok)
            assert_int_equal(relay.turn, PARTS);
        else
            assert_string_equal(error->message, expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(a_failed_part_strands_no_other) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
