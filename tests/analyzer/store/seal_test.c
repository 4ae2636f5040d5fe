/* Every bit of a recording's first page, which says whether the other pages are checked at all. */
#include <glib/gstdio.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "analyzer/store/file/seal.h"
#include "analyzer/store/store.h"

enum { PAGE_BYTES = 4096 };

static void no_flipped_bit_turns_the_checks_off(void **state G_GNUC_UNUSED)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(folder, "a.gcs", NULL);
    g_autofree uint8_t *file = NULL;
    assert_true(store_finish(store_create(path, STORE_LIVE, false, NULL), NULL));
    assert_true(g_file_get_contents(path, (char **)&file, NULL, NULL));
    assert_true(g_unlink(path) == 0 && g_rmdir(folder) == 0);
    assert_int_equal(sealing_of_file(file, PAGE_BYTES), SEALING_WHOLE);
    assert_true(seal_holds(file + PAGE_BYTES, PAGE_BYTES, 2));
    assert_false(seal_holds(file + PAGE_BYTES, PAGE_BYTES, 3));

    for (size_t bit = 0; bit < 8 * (size_t)PAGE_BYTES; bit++) {
        /* The seal's commit number matters only once its checksum has failed. */
        bool is_unused =
            bit / 8 >= PAGE_BYTES - SEAL_BYTES && bit / 8 < PAGE_BYTES - SEAL_BYTES / 2;
        file[bit / 8] ^= 1 << bit % 8;
        assert_int_equal(sealing_of_file(file, PAGE_BYTES),
                         is_unused ? SEALING_WHOLE : SEALING_BROKEN);
        file[bit / 8] ^= 1 << bit % 8;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(no_flipped_bit_turns_the_checks_off) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
