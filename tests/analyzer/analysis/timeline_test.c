/* Percentiles and utilisation, against a model that looks at every nanosecond. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

#include "analyzer/analysis/timeline/pauses.h"
#include "analyzer/base/radix.h"
#include "analyzer/base/rank.h"
#include "analyzer/model/timeline/estimate.h"

enum { LENGTH = 400 };

static struct stop_list list_of(const GArray *stops)
{
    return (struct stop_list){ (const void *)stops->data, stops->len };
}

static GArray *random_stops(GRand *random, bool paused[LENGTH])
{
    GArray *stops = g_array_new(false, false, sizeof(struct stop));
    struct stop stop = { 0 };

    for (;;) {
        stop.paused_before_ns += stop.end_ns - stop.start_ns;
        stop.start_ns = stop.end_ns + g_rand_int_range(random, 0, 60);
        stop.end_ns = stop.start_ns + g_rand_int_range(random, 1, 25);
        stop.group = (enum pause_group)g_rand_int_range(random, 0, 2);
        if (stop.end_ns > LENGTH)
            return stops;
        g_array_append_val(stops, stop);
        for (int64_t time = stop.start_ns; time < stop.end_ns; time++)
            paused[time] = true;
    }
}

static void utilisation_is_that_of_the_worst_window(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int round = 0; round < 300; round++) {
        bool paused[LENGTH] = { 0 };
        g_autoptr(GArray) stops = random_stops(random, paused);
        int window = g_rand_int_range(random, 1, LENGTH + 1), least = window;

        for (int start = 0; start + window <= LENGTH; start++) {
            int running = 0;
            for (int time = start; time < start + window; time++)
                running += !paused[time];
            assert_int_equal(pauses_between(list_of(stops), start, start + window),
                             window - running);
            least = MIN(least, running);
        }
        assert_true(fabs(pauses_utilisation(list_of(stops), 0, LENGTH, window) -
                         (double)least / window) < 1e-9);
        assert_true(isnan(pauses_utilisation(list_of(stops), 0, LENGTH, LENGTH + 1)));
    }
}

static void percentiles_are_by_nearest_rank(void **state G_GNUC_UNUSED)
{
    g_autoptr(GArray) stops = g_array_new(false, false, sizeof(struct stop));

    for (int64_t i = 0; i < 250; i++) {
        struct stop stop = { .end_ns = i * 7 % 250 + 1, .group = (enum pause_group)GEN1 };
        g_array_append_val(stops, stop);
    }
    struct pause_figures by_group[PAUSES_ALL + 1];
    pauses_figures(list_of(stops), by_group);
    struct pause_figures figures = by_group[PAUSES_ALL];
    assert_int_equal(figures.total_ns, 250 * 251 / 2);
    assert_int_equal(figures.p50_ns, 125);
    assert_int_equal(figures.p90_ns, 225);
    assert_int_equal(figures.p99_ns, 248);
    assert_int_equal(figures.max_ns, 250);
    assert_int_equal(by_group[PAUSES_BACKGROUND].p50_ns, UNRECORDED);
}

static int compare_values(const void *first, const void *second)
{
    int64_t a = *(const int64_t *)first, b = *(const int64_t *)second;
    return (a > b) - (a < b);
}

static void selecting_and_sorting_agree_with_qsort(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);

    for (int round = 0; round < 100; round++) {
        size_t count = (size_t)g_rand_int_range(random, 1, 2000);
        g_autofree int64_t *values = g_new(int64_t, count);
        for (size_t i = 0; i < count; i++)
            values[i] = (int64_t)(((uint64_t)g_rand_int(random) << 32 | g_rand_int(random)) >>
                                  g_rand_int_range(random, 1 + round % 60, 64));
        g_autofree int64_t *sorted = g_memdup2(values, count * sizeof *values);
        qsort(sorted, count, sizeof *sorted, compare_values);

        size_t ranks[] = { 0, count / 2, count / 2, count - 1 };
        int64_t found[G_N_ELEMENTS(ranks)];
        rank_select_many(values, count, ranks, G_N_ELEMENTS(ranks), found);
        for (size_t i = 0; i < G_N_ELEMENTS(ranks); i++)
            assert_int_equal(found[i], sorted[ranks[i]]);
        radix_sort(values, count, sizeof *values);
        assert_memory_equal(values, sorted, count * sizeof *values);
    }
}

/* Objects smaller than, near and larger than the interval, sampled as the collector does. */
static void the_margin_holds_the_truth_nineteen_times_in_twenty(void **state G_GNUC_UNUSED)
{
    enum { INTERVAL = 1000, ROUNDS = 1000, OBJECTS = 900 };
    static const int64_t sizes[] = { 24, 700, 3000 };
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    int64_t truth = (sizes[0] + sizes[1] + sizes[2]) * OBJECTS / 3;
    int covered = 0;

    for (int round = 0; round < ROUNDS; round++) {
        struct estimate sum = { 0 };
        for (int i = 0; i < OBJECTS; i++) {
            int64_t bytes = sizes[i % 3];
            if (-log(g_rand_double(random)) * INTERVAL < (double)bytes)
                estimate_add(
                    &sum, &(struct allocation){ .bytes = bytes,
                                                .weight_bytes = estimate_weight(bytes, INTERVAL) });
        }
        covered += fabs((double)(sum.bytes - truth)) <= estimate_error_bytes(&sum);
    }
    assert_in_range(covered, 930, 970);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(utilisation_is_that_of_the_worst_window),
        cmocka_unit_test(percentiles_are_by_nearest_rank),
        cmocka_unit_test(selecting_and_sorting_agree_with_qsort),
        cmocka_unit_test(the_margin_holds_the_truth_nineteen_times_in_twenty),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
