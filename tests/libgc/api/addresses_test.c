/* A program that has used up its addresses, as under `ulimit -v`. */
#include "tests/support/collector/fixture.h"

#include <sys/resource.h>

static void allow_only(size_t more_bytes)
{
    FILE *file = fopen("/proc/self/statm", "r");
    char pages[32];

    assert_non_null(fgets(pages, sizeof pages, file));
    fclose(file);
    rlim_t limit = strtoul(pages, NULL, 10) * getpagesize() + more_bytes;
    assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){ limit, RLIM_INFINITY }), 0);
}

/* AddressSanitizer needs memory of its own to exit. */
static void check_heap_and_lift_limit(void)
{
    struct node *list = new_list(100000);
    collect_every_way();
    assert_list(list, 100000);
    setrlimit(RLIMIT_AS, &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY });
}

static void start_with_few_addresses(void)
{
    start();
    allow_only(48 * MB);
}

static void handles_run_out_before_the_collector_does(void)
{
    size_t count = 0;

    start_with_few_addresses();
    for (; gcs_handle_new(new_node(0, NULL), (gcs_handle_kind)(count % 4)); count++)
        continue;
    assert_in_range(count, 100000, 2000000);
    check_heap_and_lift_limit();
}

static void dependent_handles_run_out_before_the_collector_does(void)
{
    size_t count = 0;

    start_with_few_addresses();
    for (; gcs_handle_new_dependent(new_node(0, NULL), new_node(1, NULL)); count++)
        continue;
    assert_in_range(count, 50000, 2000000);
    check_heap_and_lift_limit();
}

static void the_program_may_take_every_address(void)
{
    start_with_few_addresses();
    while (mmap(NULL, 4 * KB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED)
        continue;
    check_heap_and_lift_limit();
}

int main(void)
{
    /* With no threads to start, since AddressSanitizer cannot start one without memory. */
    const char *settings = IS_SANITIZED ? "GCS_MODE=workstation GCS_BACKGROUND=0" : "";
    const struct CMUnitTest tests[] = {
        ISOLATED(handles_run_out_before_the_collector_does, .settings = settings),
        ISOLATED(dependent_handles_run_out_before_the_collector_does, .settings = settings),
        ISOLATED(the_program_may_take_every_address, .settings = settings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
