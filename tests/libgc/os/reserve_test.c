/* The heap's addresses under `ulimit -v`. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "libgc/os/os.h"
#include "tests/support/collector/isolate.h"

/* The limit counts from what is mapped already, which is terabytes under AddressSanitizer. */
static void aligning_needs_no_second_reservation(void)
{
    const size_t bytes = 512 * MB;
    char pages[32];
    FILE *status = fopen("/proc/self/statm", "r");
    assert_non_null(fgets(pages, sizeof pages, status));
    fclose(status);

    rlim_t limit = strtoull(pages, NULL, 10) * os_page_bytes() + 900 * MB;
    assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){ limit, limit }), 0);
    uintptr_t start = (uintptr_t)os_reserve_aligned(bytes);
    assert_true(start != 0 && start % bytes == 0);
    assert_true(os_protect(start, bytes, true));
}

int main(void)
{
    const struct CMUnitTest tests[] = { ISOLATED(aligning_needs_no_second_reservation) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
