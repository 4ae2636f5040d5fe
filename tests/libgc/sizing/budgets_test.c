/* The heap's plan, and the decisions about gen2, from made-up observations. */
#include "libgc/os/words.h"
#include "libgc/sizing/budgets.h"
#include "tests/support/collector/isolate.h"

static struct old_observation all_alive(size_t bytes)
{
    return (struct old_observation){ .before_bytes = bytes,
                                     .live_bytes = bytes,
                                     .live_line_bytes = bytes };
}

static struct old_history steady(struct old_observation seen)
{
    return old_learn(old_learn(old_history_at_start(), &seen), &seen);
}

static struct heap_situation roomy(size_t old_bytes)
{
    return (struct heap_situation){ .old_line_bytes = old_bytes,
                                    .ceiling_bytes = SIZE_MAX,
                                    .headroom_percent = 100,
                                    .workers = 2,
                                    .has_spare_marker = true };
}

/* With a gen0 that wants all that it can get. */
static struct heap_budgets decide(struct old_history old, struct heap_situation now)
{
    struct young_history young = young_history_at_start();
    young.work_bytes = 16 * MB;
    return budgets_decide(&young, &old, &now);
}

static void the_plan_follows_what_is_live(void **state)
{
    (void)state;
    assert_int_equal(decide(old_history_at_start(), roomy(0)).planned_bytes, 9 * MB);
    assert_in_range(decide(steady(all_alive(100 * MB)), roomy(100 * MB)).planned_bytes, 178 * MB,
                    179 * MB);
}

static void a_single_peak_counts_half(void **state)
{
    (void)state;
    struct old_observation peak = all_alive(100 * MB);
    struct old_history growing = old_learn(steady(all_alive(20 * MB)), &peak);
    assert_in_range(decide(growing, roomy(100 * MB)).planned_bytes, 178 * MB, 179 * MB);

    peak.before_bytes = 120 * MB;
    struct old_history old = old_learn(steady(all_alive(20 * MB)), &peak);
    assert_in_range(decide(old, roomy(100 * MB)).planned_bytes, 150 * MB, 151 * MB);
}

static void gen0_gives_way_as_gen2_fills(void **state)
{
    (void)state;
    struct old_history old = steady(all_alive(40 * MB));
    struct heap_budgets empty = decide(old, roomy(40 * MB)), fuller = decide(old, roomy(50 * MB));

    assert_int_equal(empty.young.gen0_bytes, empty.planned_bytes - 40 * MB);
    assert_int_equal(fuller.young.gen0_bytes, empty.young.gen0_bytes - 10 * MB);
    assert_int_equal(decide(old, roomy(200 * MB)).young.gen0_bytes, empty.young.gen0_bytes / 4);
}

static void marking_starts_earlier_by_what_arrives_meanwhile(void **state)
{
    (void)state;
    struct old_observation seen = all_alive(200 * MB);
    struct heap_budgets blocking = decide(steady(seen), roomy(200 * MB));
    seen.in_background = true;
    seen.arrived_bytes = 10 * MB;
    struct heap_budgets background = decide(steady(seen), roomy(210 * MB));

    assert_int_equal(blocking.old_limit_bytes - background.old_limit_bytes, 12 * MB + MB / 2);
    assert_int_equal(blocking.planned_bytes, background.planned_bytes);
}

static void holes_add_to_the_plan_only_if_they_stay_empty(void **state)
{
    (void)state;
    struct old_observation seen = all_alive(40 * MB);
    size_t dense = decide(steady(seen), roomy(40 * MB)).planned_bytes;
    seen.live_line_bytes = 48 * MB;
    assert_int_equal(decide(steady(seen), roomy(48 * MB)).planned_bytes, dense + 2 * MB);
    seen.filled_bytes = 8 * MB;
    assert_int_equal(decide(steady(seen), roomy(48 * MB)).planned_bytes, dense);
}

static size_t random_size(size_t most)
{
    static uint64_t count;
    uint64_t random = word_scramble(++count);
    return random % (most + 1) >> (random >> 61);
}

static void budgets_are_usable_and_fit_the_ceiling(void **state)
{
    (void)state;
    for (int round = 0; round < 20000; round++) {
        struct old_observation seen = all_alive(random_size(2048 * MB));
        seen.live_line_bytes += random_size(seen.live_bytes);
        seen.filled_bytes = random_size(seen.live_bytes);
        seen.arrived_bytes = random_size(512 * MB);
        seen.in_background = true;
        size_t room = 4 * MB + seen.live_line_bytes / 8 + random_size(4096 * MB);
        struct heap_situation now = roomy(seen.live_line_bytes);
        now.ceiling_bytes = seen.live_line_bytes + room;
        now.committed_bytes = random_size(now.ceiling_bytes);

        struct heap_budgets budgets = decide(steady(seen), now);
        assert_in_range(budgets.young.gen0_bytes, 256 * KB, min_size(room / 2, GEN0_MOST));
        assert_in_range(budgets.old_limit_bytes, seen.live_line_bytes + 256 * KB,
                        budgets.overdue_bytes);
        assert_in_range(budgets.overdue_bytes, 0, now.ceiling_bytes);
        assert_in_range(budgets.planned_bytes, seen.live_bytes, now.ceiling_bytes);
        assert_in_range(budgets.slice_ns, 2000000, 4000000);
    }
}

static void settings_scale_the_headroom_and_fix_gen0(void **state)
{
    (void)state;
    struct heap_situation now = roomy(0);
    now.headroom_percent = 300;
    assert_int_equal(decide(old_history_at_start(), now).planned_bytes, 27 * MB);
    now.fixed_gen0_bytes = 100 * MB;
    assert_int_equal(decide(old_history_at_start(), now).young.gen0_bytes, 100 * MB);
}

static void fruitless_reviews_become_rarer(void **state)
{
    (void)state;
    struct old_observation seen = all_alive(100 * MB);
    struct old_history old = steady(seen);
    assert_false(old_review_is_due(&old, 100 * MB, 1500 * MB, false));
    assert_true(old_review_is_due(&old, 100 * MB, 1500 * MB, true));
    assert_true(old_review_is_due(&old, 100 * MB, 1700 * MB, false));

    seen.was_review = true;
    old = old_learn(old, &seen);
    assert_false(old_review_is_due(&old, 100 * MB, 1700 * MB, false));
    assert_true(old_review_is_due(&old, 100 * MB, 3300 * MB, false));
}

static void holes_are_filled_before_gen2_is_compacted(void **state)
{
    (void)state;
    struct old_layout layout = { .object_bytes = 100 * MB, .line_bytes = 140 * MB };
    assert_int_equal(old_use_of_holes(&layout, HOLES_SOUGHT), HOLES_IGNORED);
    assert_true(old_is_worth_compacting(&layout, 10 * MB));

    layout.line_bytes = 180 * MB;
    assert_int_equal(old_use_of_holes(&layout, HOLES_IGNORED), HOLES_USED);
    assert_int_equal(old_use_of_holes(&layout, HOLES_SOUGHT), HOLES_SOUGHT);

    layout.line_bytes = 220 * MB;
    assert_int_equal(old_use_of_holes(&layout, HOLES_IGNORED), HOLES_SOUGHT);
    assert_false(old_is_worth_compacting(&layout, 0));

    layout.line_bytes = 280 * MB;
    assert_true(old_is_worth_compacting(&layout, 0));
    layout.filled_bytes = 50 * MB;
    assert_false(old_is_worth_compacting(&layout, 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_plan_follows_what_is_live),
        cmocka_unit_test(a_single_peak_counts_half),
        cmocka_unit_test(gen0_gives_way_as_gen2_fills),
        cmocka_unit_test(marking_starts_earlier_by_what_arrives_meanwhile),
        cmocka_unit_test(holes_add_to_the_plan_only_if_they_stay_empty),
        cmocka_unit_test(budgets_are_usable_and_fit_the_ceiling),
        cmocka_unit_test(settings_scale_the_headroom_and_fix_gen0),
        cmocka_unit_test(fruitless_reviews_become_rarer),
        cmocka_unit_test(holes_are_filled_before_gen2_is_compacted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
