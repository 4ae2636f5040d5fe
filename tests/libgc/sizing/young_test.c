/* What the young generations learn from observations, and what they then wish for. */
#include "libgc/sizing/young.h"
#include "tests/support/collector/isolate.h"

enum { GOAL_NS = 4000000 };

static const struct young_circumstances usual = { .pause_goal_ns = GOAL_NS,
                                                  .workers = 2,
                                                  .can_skip_trace = true };

/* A gen0 collection that takes one nanosecond for each surviving byte, and leaves dense lines. */
static struct young_observation gen0(size_t bytes, size_t survived_bytes)
{
    return (struct young_observation){ .heap_is_growing = true,
                                       .gen0_bytes = bytes,
                                       .gen0_survived_bytes = survived_bytes,
                                       .promoted_line_bytes = survived_bytes,
                                       .cpu_ns = survived_bytes };
}

static struct young_observation with_gen1(struct young_observation seen, size_t bytes,
                                          size_t survived_bytes)
{
    seen.included_gen1 = true;
    seen.gen1_bytes = bytes;
    seen.gen1_survived_bytes = survived_bytes;
    seen.cpu_ns += survived_bytes;
    return seen;
}

static struct young_observation tenured(struct young_observation seen, bool untraced)
{
    seen.included_gen1 = seen.tenured = true;
    seen.untraced = untraced;
    return seen;
}

static struct young_history after(struct young_history history, struct young_observation seen)
{
    return young_learn(history, &seen);
}

static struct young_history first(struct young_observation seen)
{
    return after(young_history_at_start(), seen);
}

static struct young_wishes wishes_of(struct young_history history)
{
    return young_wish(&history, &usual);
}

static void gen0_follows_its_work_within_bounds(void **state)
{
    (void)state;
    assert_int_equal(wishes_of(young_history_at_start()).gen0_bytes, GEN0_LEAST);
    assert_int_equal(wishes_of(first(gen0(4 * MB, KB))).gen0_bytes, GEN0_LEAST);
    assert_int_equal(wishes_of(first(gen0(4 * MB, MB))).gen0_bytes, 24 * MB);
    assert_int_equal(wishes_of(first(gen0(8 * MB, 4 * MB))).gen0_bytes, GEN0_MOST);
}

static void gen0_shrinks_gradually(void **state)
{
    (void)state;
    struct young_history history = after(first(gen0(4 * MB, MB)), gen0(24 * MB, 0));
    assert_int_equal(wishes_of(history).gen0_bytes, 18 * MB);
    for (int i = 0; i < 10; i++)
        history = after(history, gen0(16 * MB, 0));
    assert_int_equal(wishes_of(history).gen0_bytes, GEN0_LEAST);
}

/* Half of gen0 survives, so 8 million bytes of it take the 4 ms. */
static void the_pause_goal_limits_gen0_if_survivors_last(void **state)
{
    (void)state;
    struct young_history history = first(with_gen1(gen0(16 * MB, 8 * MB), 8 * MB, 4 * MB));
    assert_in_range(wishes_of(history).gen0_bytes, 7990000, 8010000);
}

static void the_pause_goal_does_not_limit_gen0_in_vain(void **state)
{
    (void)state;
    struct young_observation in_hand = with_gen1(gen0(16 * MB, 8 * MB), 8 * MB, 0);
    assert_int_equal(wishes_of(first(in_hand)).gen0_bytes, GEN0_MOST);
    assert_true(wishes_of(first(in_hand)).gains_from_size);

    struct young_observation many_roots = with_gen1(gen0(4 * MB, KB), 2 * MB, MB);
    many_roots.cpu_ns += many_roots.root_bytes = 8 * MB;
    assert_int_equal(wishes_of(first(many_roots)).gen0_bytes, GEN0_MOST);
}

static struct young_history tenuring(void)
{
    return first(with_gen1(gen0(8 * MB, 2 * MB), 4 * MB, 3 * MB));
}

static size_t bytes_until_gen1_is_tried(struct young_history *history)
{
    size_t bytes = 0;
    for (; wishes_of(*history).tenures; bytes += 8 * MB)
        *history = after(*history, tenured(gen0(8 * MB, 2 * MB), false));
    return bytes;
}

static void a_useless_gen1_is_skipped_for_ever_longer(void **state)
{
    (void)state;
    assert_false(wishes_of(first(with_gen1(gen0(8 * MB, 2 * MB), 4 * MB, 2 * MB))).tenures);

    struct young_history history = tenuring();
    assert_int_equal(bytes_until_gen1_is_tried(&history), 256 * MB);
    history = after(history, with_gen1(gen0(8 * MB, 2 * MB), 4 * MB, 3 * MB));
    assert_int_equal(bytes_until_gen1_is_tried(&history), 1024 * MB);
}

static void tenuring_ends_with_the_phase(void **state)
{
    (void)state;
    struct young_history history = tenuring();
    for (int i = 0; i < 4; i++) {
        assert_true(wishes_of(history).tenures);
        history = after(history, tenured(gen0(8 * MB, 0), false));
    }
    assert_false(wishes_of(history).tenures);
}

static void one_collection_in_16_traces_while_most_survive(void **state)
{
    (void)state;
    struct young_history history = first(gen0(4 * MB, 4 * MB));
    int traced = 0;

    for (int i = 0; i < 2 + 4 + 8 + 1600; i++) {
        struct young_wishes wishes = wishes_of(history);
        assert_true(wishes.tenures);
        assert_int_equal(wishes.gen0_bytes, GEN0_LEAST);
        traced += !wishes.skips_trace;
        history = after(history, tenured(gen0(4 * MB, 4 * MB), wishes.skips_trace));
    }
    assert_int_equal(traced, 3 + 100);
    assert_true(wishes_of(history).skips_trace);
    assert_false(wishes_of(young_resume_tracing(history)).skips_trace);
    assert_false(young_wish(&history, &(struct young_circumstances){ .workers = 1 }).skips_trace);
}

static void the_end_of_growth_is_soon_noticed(void **state)
{
    (void)state;
    struct young_circumstances growing = usual;
    struct young_history history = first(gen0(4 * MB, 4 * MB));
    int untraced = 0;

    for (int i = 0; i < 10; i++)
        history = after(history, tenured(gen0(4 * MB, 4 * MB), false));
    growing.heap_is_growing = true;
    for (; young_wish(&history, &growing).skips_trace; untraced++)
        history = after(history, tenured(gen0(4 * MB, 4 * MB), true));
    assert_int_equal(untraced, 3);
    assert_false(history.stopped_building);

    history = after(history, tenured(gen0(4 * MB, KB), false));
    assert_true(history.stopped_building);
    assert_int_equal(wishes_of(history).gen0_bytes, GEN0_LEAST);
}

static void a_trial_that_fails_is_repeated_ever_later(void **state)
{
    (void)state;
    struct young_circumstances swept = usual;
    struct young_history history = first(gen0(4 * MB, 4 * MB));
    size_t allocated = 4 * MB, trials[3], count = 0;

    swept.can_hold_trial = true;
    while (count < 3) {
        struct young_wishes wishes = young_wish(&history, &swept);
        if (wishes.is_trial)
            trials[count++] = allocated;
        allocated += wishes.gen0_bytes;
        struct young_observation seen = gen0(wishes.gen0_bytes, wishes.gen0_bytes);
        seen.was_trial = wishes.is_trial;
        history = after(history, tenured(seen, wishes.skips_trace || wishes.is_trial));
    }
    assert_int_equal(trials[0], 64 * MB);
    assert_int_equal(trials[1] - trials[0], (20 + 256) * MB);
    assert_int_equal(trials[2] - trials[1], (20 + 1024) * MB);

    history = after(history, tenured(gen0(32 * MB, 6 * MB), false));
    assert_false(wishes_of(history).skips_trace);
    assert_true(wishes_of(history).gen0_bytes > 4 * GEN0_LEAST);
}

static void survivors_are_copied_if_few_or_scattered(void **state)
{
    (void)state;
    struct young_observation scattered = gen0(8 * MB, 3 * MB);
    struct young_history few = first(gen0(8 * MB, MB / 4)), dense = first(scattered);
    scattered.promoted_line_bytes = 7 * MB;
    struct young_history sparse = first(scattered);

    assert_int_equal(young_copy_budget(&few, false), MB);
    assert_int_equal(young_copy_budget(&dense, false), 0);
    assert_int_equal(young_copy_budget(&dense, true), SIZE_MAX);
    assert_int_equal(young_copy_budget(&sparse, false), SIZE_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gen0_follows_its_work_within_bounds),
        cmocka_unit_test(gen0_shrinks_gradually),
        cmocka_unit_test(the_pause_goal_limits_gen0_if_survivors_last),
        cmocka_unit_test(the_pause_goal_does_not_limit_gen0_in_vain),
        cmocka_unit_test(a_useless_gen1_is_skipped_for_ever_longer),
        cmocka_unit_test(tenuring_ends_with_the_phase),
        cmocka_unit_test(one_collection_in_16_traces_while_most_survive),
        cmocka_unit_test(the_end_of_growth_is_soon_noticed),
        cmocka_unit_test(a_trial_that_fails_is_repeated_ever_later),
        cmocka_unit_test(survivors_are_copied_if_few_or_scattered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
