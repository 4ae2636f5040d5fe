/* The rules as pure functions, on evidence that no test program could produce at will. */
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "analyzer/rules/doctor.h"
#include "tests/support/unit/dumps.h"
#include "tests/support/unit/scratch.h"

static enum verdict verdict_of(const struct rule *rule, const struct evidence *evidence)
{
    struct finding finding = rule_apply(rule, evidence);
    assert_null(strstr(finding.evidence->str, "nan"));
    assert_null(strstr(finding.evidence->str, "(null)"));
    g_string_free(finding.evidence, true);
    return finding.verdict;
}

static struct evidence a_minute_of_collections(void)
{
    struct evidence evidence = evidence_none();
    evidence.elapsed_ns = evidence.pauses.busiest_window_ns = 60 * SECOND;
    evidence.collections.count = evidence.pauses.count = 1000;
    evidence.pauses.total_ns = SECOND;
    evidence.pauses.busiest_share = 1.0 / 60;
    return evidence;
}

static void no_evidence_is_unknown_and_says_what_to_record(void **state)
{
    (void)state;
    for (unsigned i = 0; runtime_at(i); i++) {
        struct evidence evidence = evidence_none();
        evidence.runtime = runtime_at(i);
        for (const struct rule *const *rule = all_rules; *rule; rule++) {
            struct finding finding = rule_apply(*rule, &evidence);
            assert_int_equal(finding.verdict, VERDICT_UNKNOWN);
            g_autofree char *advice = finding_advice(&finding, evidence.runtime);
            assert_true(advice && *advice);
            g_string_free(finding.evidence, true);
        }
    }
}

static void lost_events_hide_no_finding_and_allow_no_pass(void **state)
{
    (void)state;
    struct evidence evidence = a_minute_of_collections();
    assert_int_equal(verdict_of(&rule_pause_share, &evidence), VERDICT_CLEAR);
    evidence.incomplete = true;
    assert_int_equal(verdict_of(&rule_pause_share, &evidence), VERDICT_UNKNOWN);
    evidence.pauses.busiest_share = 0.11;
    assert_int_equal(verdict_of(&rule_pause_share, &evidence), VERDICT_FOUND);
}

static void few_collections_are_enough_only_in_a_long_run(void **state)
{
    (void)state;
    struct evidence evidence = a_minute_of_collections();
    evidence.collections.count = evidence.pauses.count = 2;
    evidence.pauses.total_ns = MS;
    assert_int_equal(verdict_of(&rule_full_blocking, &evidence), VERDICT_CLEAR);
    evidence.elapsed_ns = 50 * MS;
    assert_int_equal(verdict_of(&rule_full_blocking, &evidence), VERDICT_UNKNOWN);
}

static void the_kernels_account_of_a_stall_comes_first(void **state)
{
    (void)state;
    struct evidence evidence = a_minute_of_collections();
    evidence.pauses.compared = 1000;
    assert_int_equal(verdict_of(&rule_stalled_pause, &evidence), VERDICT_CLEAR);
    evidence.pauses.watched_ns = SECOND;
    evidence.pauses.runqueue_ns = SECOND / 2;
    assert_int_equal(verdict_of(&rule_stalled_pause, &evidence), VERDICT_FOUND);
}

static void a_full_cgroup_is_pressure(void **state)
{
    (void)state;
    struct evidence evidence = a_minute_of_collections();
    evidence.runtime = runtime_described("libgc");
    evidence.memory.limit_bytes = 1000 * MB;
    evidence.memory.peak_resident_bytes = 880 * MB;
    assert_int_equal(verdict_of(&rule_memory_pressure, &evidence), VERDICT_CLEAR);
    evidence.memory.peak_resident_bytes = 920 * MB;
    assert_int_equal(verdict_of(&rule_memory_pressure, &evidence), VERDICT_FOUND);
}

static enum urgency urgency_after(int signal, double resident_mb)
{
    struct evidence evidence = a_minute_of_collections();
    evidence.ending.exit_signal = signal;
    evidence.memory.limit_bytes = 1000 * MB;
    evidence.memory.resident_bytes = evidence.memory.peak_resident_bytes = resident_mb * MB;
    struct finding finding = rule_apply(&rule_memory_pressure, &evidence);
    g_string_free(finding.evidence, true);
    return finding.urgency;
}

static void only_a_kill_at_the_cgroups_limit_is_put_down_to_it(void **state)
{
    (void)state;
    assert_int_equal(urgency_after(SIGKILL, 950), URGENCY_FATAL);
    assert_int_equal(urgency_after(SIGKILL, 300), URGENCY_USUAL);
    assert_int_equal(urgency_after(SIGTERM, 950), URGENCY_USUAL);
}

static void thrashing_at_the_end_of_a_long_run_is_found(void **state)
{
    (void)state;
    struct evidence evidence = a_minute_of_collections();
    evidence.elapsed_ns = 3600 * SECOND;
    evidence.pauses.total_ns = 150 * SECOND;
    evidence.collections.young_count = 950;
    evidence.collections.full_count = evidence.collections.blocking_full_count = 50;
    evidence.collections.blocking_full_ns = 100 * SECOND;
    evidence.pauses.busiest_full_share = 100.0 / 3600; /* spread evenly */
    assert_int_equal(verdict_of(&rule_full_blocking, &evidence), VERDICT_CLEAR);
    evidence.pauses.busiest_full_share = 100.0 / 360; /* all in one tenth */
    assert_int_equal(verdict_of(&rule_full_blocking, &evidence), VERDICT_FOUND);
}

static enum verdict leak_with(struct trend lows, double alive_mb)
{
    struct evidence evidence = a_minute_of_collections();
    for (int part = 0; part < TREND_PARTS; part++)
        evidence.growth.heap.lows[part] = lows.lows[part] * MB;
    evidence.growth.last_collection_share = 1;
    evidence.growth.last_full_bytes = alive_mb > 0 ? alive_mb * MB : NAN;
    return verdict_of(&rule_leak, &evidence);
}

static void only_growth_that_lasts_and_is_alive_is_a_leak(void **state)
{
    (void)state;
    assert_int_equal(leak_with((struct trend){ { 1, 100, 200, 300, 400 } }, 390), VERDICT_FOUND);
    assert_int_equal(leak_with((struct trend){ { 1, 100, 200, 300, 400 } }, 0), VERDICT_UNKNOWN);
    assert_int_equal(leak_with((struct trend){ { 1, 100, 200, 300, 301 } }, 300), VERDICT_CLEAR);
    assert_int_equal(leak_with((struct trend){ { 1, 400, 401, 402, 403 } }, 403), VERDICT_CLEAR);
    assert_int_equal(leak_with((struct trend){ { 1, 100, 101, 300, 301 } }, 300), VERDICT_CLEAR);
    assert_int_equal(leak_with((struct trend){ { 1, 100, 250, 240, 400 } }, 390), VERDICT_FOUND);
    assert_int_equal(leak_with((struct trend){ { 1, 22, 26, 26, 28 } }, 40), VERDICT_CLEAR);
    assert_int_equal(leak_with((struct trend){ { 1, 100, 99, 101, 300 } }, 300), VERDICT_UNKNOWN);
}

/* A model of a collector: the live heap grows until `steady_from`, promoted garbage gathers at a
 * random pace, and a full collection comes whenever the heap has grown by a random budget. */
static enum verdict leak_in_model(GRand *random, double steady_from)
{
    struct trend_point points[200];
    struct evidence evidence = a_minute_of_collections();
    double pace = g_rand_double_range(random, 0, 4) * MB, garbage = 0, kept = 0;
    double budget = g_rand_double_range(random, 1.3, 1.75);

    for (int i = 0; i < 200; i++) {
        double live = (20 + 200 * fmin(i / 200.0 / steady_from, 1)) * MB;
        garbage += pace * g_rand_double_range(random, 0.5, 1.5);
        bool is_full = live + garbage > budget * kept;
        garbage = is_full ? 0 : garbage;
        kept = is_full ? live : kept;
        points[i] = (struct trend_point){ i * 300 * MS, live + garbage, is_full };
    }
    evidence.growth.last_full_bytes = trend_remove_garbage(points, 200, NAN).value;
    evidence.growth.heap = trend_of(points, 200);
    evidence.growth.last_collection_share = 1;
    return verdict_of(&rule_leak, &evidence);
}

/* Two early collections find 4 MB dead within a millisecond each, and then the heap only grows. */
static void garbage_at_start_up_is_not_taken_to_go_on(void **state)
{
    (void)state;
    struct trend_point points[] = {
        { 0, 30 * MB, false },        { 1 * MS, 36 * MB, false }, { 1 * MS, 32 * MB, true },
        { 2 * MS, 44 * MB, false },   { 2 * MS, 40 * MB, true },  { 200 * MS, 50 * MB, false },
        { 400 * MS, 60 * MB, false },
    };
    trend_remove_garbage(points, G_N_ELEMENTS(points), NAN);
    assert_in_range(points[6].value, 55 * MB, 60 * MB);
}

static void what_a_final_snapshot_found_alive_is_no_garbage(void **state)
{
    (void)state;
    struct trend_point points[] = {
        { 0, 40 * MB, false },        { 100 * MS, 60 * MB, false }, { 100 * MS, 40 * MB, true },
        { 200 * MS, 60 * MB, false }, { 200 * MS, 40 * MB, true },  { 250 * MS, 50 * MB, false },
        { 300 * MS, 60 * MB, false },
    };
    trend_remove_garbage(points, G_N_ELEMENTS(points), 58 * MB);
    assert_in_range(points[6].value, 57.9 * MB, 58.1 * MB);
}

static void garbage_neither_hides_a_leak_nor_passes_for_one(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int missed = 0, undecided = 0, imagined = 0;

    for (int run = 0; run < 1000; run++) {
        enum verdict verdict = leak_in_model(random, 1);
        missed += verdict == VERDICT_CLEAR;
        undecided += verdict == VERDICT_UNKNOWN;
        imagined += leak_in_model(random, g_rand_double_range(random, 0.01, 0.25)) == VERDICT_FOUND;
    }
    assert_int_equal(missed, 0);
    assert_in_range(undecided, 0, 5);
    assert_int_equal(imagined, 0);
}

static void growth_that_the_limit_stops_is_a_leak(void **state)
{
    (void)state;
    struct evidence evidence = a_minute_of_collections();
    evidence.growth.heap = (struct trend){ { 4 * MB, 26 * MB, 30 * MB, 32 * MB, 32 * MB } };
    evidence.growth.last_collection_share = 1;
    evidence.growth.last_full_bytes = evidence.memory.heap_limit_bytes = 32 * MB;
    assert_int_equal(verdict_of(&rule_leak, &evidence), VERDICT_CLEAR);
    evidence.memory.failures = 1;
    assert_int_equal(verdict_of(&rule_leak, &evidence), VERDICT_FOUND);
    evidence.memory.heap_limit_bytes = 100 * MB; /* one huge request failed */
    assert_int_equal(verdict_of(&rule_leak, &evidence), VERDICT_CLEAR);
}

/* The heap of a program that exits grows by 300 MB, and one site leads in a late stretch. */
static enum verdict leak_with_site(double site_mb)
{
    struct evidence evidence = a_minute_of_collections();
    evidence.growth.heap = (struct trend){ { MB, 100 * MB, 200 * MB, 300 * MB, 400 * MB } };
    evidence.growth.last_collection_share = 1;
    evidence.growth.last_full_bytes = 400 * MB;
    evidence.growth.site = "parse";
    evidence.growth.site_share = 0.5;
    evidence.growth.site_bytes = site_mb * MB;
    evidence.ending.exit_status = 0;
    return verdict_of(&rule_leak, &evidence);
}

static void a_site_that_leads_only_one_phase_of_a_job_shows_no_leak(void **state)
{
    (void)state;
    assert_int_equal(leak_with_site(40), VERDICT_UNKNOWN);
    assert_int_equal(leak_with_site(200), VERDICT_FOUND);
}

static enum verdict leak_in_snapshots(double previous_mb, double last_mb, double last_share)
{
    struct evidence evidence = evidence_none();
    evidence.growth.snapshots = 3;
    evidence.growth.earlier_bytes = 100 * MB;
    evidence.growth.previous_bytes = previous_mb * MB;
    evidence.growth.last_interval_share = last_share;
    evidence.heap.bytes = last_mb * MB;
    return verdict_of(&rule_leak, &evidence);
}

static void the_last_snapshot_counts_by_the_time_before_it(void **state)
{
    (void)state;
    assert_int_equal(leak_in_snapshots(200, 199, 0.01), VERDICT_FOUND);
    assert_int_equal(leak_in_snapshots(200, 300, 0.5), VERDICT_FOUND);
    assert_int_equal(leak_in_snapshots(200, 201, 0.5), VERDICT_CLEAR);
}

/* A hundred collections a second apart, each of which leaves a megabyte more. */
static double rise_with_wait(double wait_ns, int before_point)
{
    struct trend_point points[100];
    for (int i = 0; i < 100; i++)
        points[i] =
            (struct trend_point){ i * SECOND + (i >= before_point ? wait_ns : 0), i * MB, false };
    struct trend trend = trend_of(points, G_N_ELEMENTS(points));
    return trend_rise(&trend) / MB;
}

static void an_idle_stretch_does_not_hide_a_trend(void **state)
{
    (void)state;
    assert_float_equal(rise_with_wait(0, 0), 60, 1);
    for (int point = 1; point < 100; point++)
        assert_in_range(rise_with_wait(300 * SECOND, point), 50, 70);
}

static void a_long_steady_stretch_outweighs_a_busy_start(void **state)
{
    (void)state;
    struct trend_point points[220];
    for (int i = 0; i < 220; i++)
        points[i] = i < 200 ? (struct trend_point){ i * 50 * MS, i * MB, false }
                            : (struct trend_point){ (i - 199) * 180 * SECOND, 200 * MB, false };
    struct trend trend = trend_of(points, G_N_ELEMENTS(points));
    assert_true(trend_rise(&trend) == 0);
}

static void waste_is_blamed_only_on_a_holder_of_much_of_it(void **state)
{
    (void)state;
    struct evidence evidence = evidence_none();
    evidence.heap.bytes = 100 * MB;
    evidence.heap.duplicate_bytes = 20 * MB;
    for (int held_mb = 1; held_mb <= 10; held_mb += 9) {
        evidence.heap.waster = (struct culprit){ "Order -> terms", held_mb * MB };
        struct finding finding = rule_apply(&rule_wasted_space, &evidence);
        assert_int_equal(finding.verdict, VERDICT_FOUND);
        assert_int_equal(finding.blame != NULL, held_mb == 10);
        g_string_free(finding.evidence, true);
    }
}

static void assert_connectivity(void **state, unsigned item_links, enum verdict verdict)
{
    g_autoptr(GByteArray) dump = write_linked_gcdump(item_links);
    g_autoptr(Heap) heap = scratch_import(*state, dump->data, dump->len, NULL);
    assert_non_null(heap);
    struct scope scope = { .store = heap->store, .process = heap->process, .to_ns = INT64_MAX };
    g_autoptr(Diagnosis) diagnosis = diagnosis_make(&scope, NULL, NULL, NULL);
    assert_non_null(diagnosis);

    struct finding finding = rule_apply(&rule_connectivity, &diagnosis->evidence);
    assert_int_equal(finding.verdict, verdict);
    if (verdict == VERDICT_FOUND)
        assert_string_equal(finding.blame, "Item");
    g_string_free(finding.evidence, true);
}

static void a_gcdump_shows_connectivity(void **state)
{
    assert_connectivity(state, 2, VERDICT_CLEAR);
    assert_connectivity(state, 600000 / DUMP_ITEMS, VERDICT_FOUND);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_evidence_is_unknown_and_says_what_to_record),
        cmocka_unit_test(lost_events_hide_no_finding_and_allow_no_pass),
        cmocka_unit_test(few_collections_are_enough_only_in_a_long_run),
        cmocka_unit_test(the_kernels_account_of_a_stall_comes_first),
        cmocka_unit_test(a_full_cgroup_is_pressure),
        cmocka_unit_test(only_a_kill_at_the_cgroups_limit_is_put_down_to_it),
        cmocka_unit_test(thrashing_at_the_end_of_a_long_run_is_found),
        cmocka_unit_test(only_growth_that_lasts_and_is_alive_is_a_leak),
        cmocka_unit_test(garbage_at_start_up_is_not_taken_to_go_on),
        cmocka_unit_test(what_a_final_snapshot_found_alive_is_no_garbage),
        cmocka_unit_test(garbage_neither_hides_a_leak_nor_passes_for_one),
        cmocka_unit_test(growth_that_the_limit_stops_is_a_leak),
        cmocka_unit_test(a_site_that_leads_only_one_phase_of_a_job_shows_no_leak),
        cmocka_unit_test(the_last_snapshot_counts_by_the_time_before_it),
        cmocka_unit_test(an_idle_stretch_does_not_hide_a_trend),
        cmocka_unit_test(a_long_steady_stretch_outweighs_a_busy_start),
        cmocka_unit_test(waste_is_blamed_only_on_a_holder_of_much_of_it),
        cmocka_unit_test_setup_teardown(a_gcdump_shows_connectivity, scratch_store_setup,
                                        scratch_store_teardown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
