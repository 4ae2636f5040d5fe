/* Short runs of the model-based test; `make soak` does long ones. */
#include "tests/support/collector/isolate.h"
#include "tests/support/collector/model/detours.h"

#include <gcscope/gc.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

static struct model_options options = { .seed = 1,
                                        .threads = 4,
                                        .epochs = 3,
                                        .steps = 4000,
                                        .steps_a_collection = 900,
                                        .live_bytes = 512 << 10 };

static const struct model_counts *run_and_check_coverage(void)
{
    const struct model_counts *counts = model_run(&options);
    assert_true(counts->checked > 5000u * options.epochs);
    assert_true(counts->moved > 0);
    assert_true(counts->freed > 100);
    assert_true(counts->finalized > 10);
    assert_true(counts->resurrected > 0);
    assert_true(counts->weak_cleared > 0);
    assert_true(counts->detours >= DETOUR_KINDS);

    gcs_stats stats;
    gcs_get_stats(&stats, sizeof stats);
    assert_true(stats.collections[0] > 0 && stats.collections[1] > 0);
    assert_true(stats.compacting_collections > 0);
    const char *background = getenv("GCS_BACKGROUND");
    assert_int_equal(stats.background_collections > 0, background && *background == '1');
    return counts;
}

static void agrees_with_the_verifier_on(void)
{
    assert_int_equal(run_and_check_coverage()->refused, 0);
}

/* The verifier changes the timing, and holds every thread while it runs. */
static void agrees_with_the_verifier_off(void)
{
    options.seed = 2;
    options.steps = 8000;
    options.live_bytes = 2 << 20;
    assert_int_equal(run_and_check_coverage()->refused, 0);
}

static void agrees_under_stress(void)
{
    options.seed = 3;
    options.steps = 1000;
    options.steps_a_collection = 250;
    run_and_check_coverage();
}

static void agrees_at_the_heap_limit(void)
{
    options.seed = 4;
    options.exhaust_memory = true;
    assert_true(run_and_check_coverage()->refused > 0);
}

static void miss_a_barrier(void)
{
    options.planted = FAULT_MISSING_BARRIER;
    options.epochs = 50;
    model_run(&options);
}

static void miss_a_root(void)
{
    options.planted = FAULT_MISSED_ROOT;
    options.epochs = 50;
    model_run(&options);
}

/* One thread and no verifier, so that it is the comparison that finds the fault. A stale reference
 * may lead to memory that is gone or upset the collector's own counts, which ends the comparison
 * just as surely. */
static void the_shadow_alone_catches(void (*mistake)(void))
{
    options.threads = 1;
    struct outcome outcome = run_isolated(mistake, "GCS_BACKGROUND=0", 60);
    options.threads = 4;
    bool caught = WIFSIGNALED(outcome.status) &&
                  (WTERMSIG(outcome.status) == SIGSEGV || strstr(outcome.errors, "model: ") ||
                   strstr(outcome.errors, "an invariant"));
    if (!caught)
        print_outcome(&outcome, "");
    assert_true(caught);
}

static void the_shadow_alone_catches_a_missing_barrier(void **state)
{
    (void)state;
    the_shadow_alone_catches(miss_a_barrier);
}

static void the_shadow_alone_catches_a_missed_root(void **state)
{
    (void)state;
    the_shadow_alone_catches(miss_a_root);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_EVERY_MODE(agrees_with_the_verifier_on, .settings = "GCS_VERIFY=1"),
        IN_EVERY_MODE(agrees_with_the_verifier_off, .settings = "GCS_GEN0_SIZE=256K"),
        IN_EVERY_MODE(agrees_under_stress, .settings = "GCS_VERIFY=1 GCS_STRESS=1000"),
        IN_EVERY_MODE(agrees_at_the_heap_limit, .settings = "GCS_VERIFY=1 GCS_HEAP_LIMIT=16M"),
        IN_EVERY_MODE(miss_a_barrier, .settings = "GCS_VERIFY=1", .signal = SIGABRT,
                      .words = { "node.word" }),
        IN_EVERY_MODE(miss_a_root, .settings = "GCS_VERIFY=1", .signal = SIGABRT,
                      .words = { "gcs_add_root" }),
        cmocka_unit_test(the_shadow_alone_catches_a_missing_barrier),
        cmocka_unit_test(the_shadow_alone_catches_a_missed_root),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
