/* The background marker, held still so that no race decides the outcome. */
#include "tests/support/collector/isolate.h"

#include "libgc/collect/background.h"
#include "libgc/collect/collect.h"
#include "libgc/roots/thread.h"

static void young_collections_do_not_wait_for_the_marker(void)
{
    assert_int_equal(gcs_init(NULL), 0);
    heap_lock();
    collect((struct request){ .generation = GEN2, .flags = GCS_COLLECT_BACKGROUND });
    background_hold();
    uint64_t before = collection_totals.started;

    collect((struct request){ .generation = GEN0 });
    collect((struct request){ .generation = GEN1 });
    assert_int_equal(collection_totals.started, before + 2);
    assert_true(heap.marking);
    background_release(false);
    heap_unlock();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(young_collections_do_not_wait_for_the_marker, .settings = "GCS_MODE=workstation"),
        ISOLATED(young_collections_do_not_wait_for_the_marker, .settings = "GCS_MODE=server"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
