#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "tracer/procfs.h"

static void an_amount_that_no_machine_has_is_not_known(void **state G_GNUC_UNUSED)
{
    assert_int_equal(procfs_amount_after("A: 1\nB:\t 3 kB\n", "\nB:", 1024), 3072);
    assert_int_equal(procfs_amount_after("1125899906842624", "", 1024), PROCFS_MOST);
    assert_int_equal(procfs_amount_after("1125899906842625", "", 1024), -1);
    assert_int_equal(procfs_amount_after("18446744073709551000", "", 1024), -1);
    assert_int_equal(procfs_amount_after("9223372036854771712\n", "", 1), -1);
    assert_int_equal(procfs_amount_after("max\n", "", 1), -1);
    assert_int_equal(procfs_amount_after("-7", "", 1024), -1);
    assert_int_equal(procfs_amount_after(NULL, "", 1), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_amount_that_no_machine_has_is_not_known),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
