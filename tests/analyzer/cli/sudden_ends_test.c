#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "analyzer/cli/sudden_ends.h"

static int status_of_crash_under_a_cap(int last_error)
{
    int status = 0;
    pid_t child = fork();

    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
        setrlimit(RLIMIT_DATA, &(struct rlimit){ UINT64_C(1) << 60, UINT64_C(1) << 60 });
        sudden_ends_prepare(42);
        errno = last_error;
        _exit(raise(SIGSEGV));
    }
    waitpid(child, &status, 0);
    return status & ~WCOREFLAG;
}

static void only_a_crash_after_a_failed_allocation_becomes_an_error(void **state)
{
    (void)state;
    assert_int_equal(status_of_crash_under_a_cap(ENOMEM), W_EXITCODE(42, 0));
    assert_int_equal(status_of_crash_under_a_cap(ENOENT), W_EXITCODE(0, SIGSEGV));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_crash_after_a_failed_allocation_becomes_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
