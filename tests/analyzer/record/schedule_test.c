/* The cost of a pause, against a model that steps a few threads one nanosecond at a time. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analyzer/record/kernel/schedule.h"

enum { THREADS = 4, PAUSING = 0, STEPS = 300 };
enum state { ASLEEP, WAITING, RUNNING };

struct model {
    struct schedule *schedule;
    enum state states[THREADS];
    uint32_t faults[THREADS];
};

static void tell(struct model *model, int64_t time_ns, int thread, enum kernel_event_kind kind)
{
    struct kernel_event event = { .thread = thread + 1,
                                  .faults = model->faults[thread],
                                  .kind = kind };
    schedule_add(model->schedule, time_ns, &event);
}

/* Returns whether it took a fault. */
static bool move(struct model *model, GRand *random, int64_t time_ns, int thread)
{
    static const enum kernel_event_kind from_running[] = { KERNEL_SLEEPS, KERNEL_PREEMPTED,
                                                           KERNEL_FAULTS };
    enum state *state = &model->states[thread];
    int next = *state == RUNNING ? g_rand_int_range(random, 0, 3) : (int)*state + 1;

    tell(model, time_ns, thread,
         *state == RUNNING   ? from_running[next]
         : *state == WAITING ? KERNEL_RUNS
                             : KERNEL_WOKEN);
    bool faulted = *state == RUNNING && next == RUNNING;
    model->faults[thread] += faulted;
    *state = next;
    return faulted;
}

static void check_one_history(GRand *random)
{
    struct model model = { .schedule = schedule_new() };
    struct span pause = { g_rand_int_range(random, 1, 100), g_rand_int_range(random, 100, STEPS) };
    int64_t spent[3] = { 0 }, faults = 0;
    struct pause_cost cost;

    for (int thread = 0; thread < THREADS; thread++) {
        model.states[thread] = thread == PAUSING ? RUNNING : g_rand_int_range(random, 0, 3);
        model.faults[thread] = UINT32_MAX - 3;
    }
    tell(&model, 0, PAUSING, KERNEL_PROBE);
    for (int64_t now = 1; now <= STEPS; now++) {
        faults += move(&model, random, now, g_rand_int_range(random, 0, THREADS));
        enum state state = model.states[PAUSING];
        for (int other = 0; model.states[PAUSING] == ASLEEP && other < THREADS; other++)
            state = MAX(state, model.states[other]);
        spent[state] += now >= pause.from_ns && now < pause.to_ns;
    }

    assert_true(
        schedule_cost(model.schedule, (struct span){ 0, STEPS }, pause, PAUSING + 1, &cost));
    assert_int_equal(cost.cpu_ns, spent[RUNNING]);
    assert_int_equal(cost.runqueue_ns, spent[WAITING]);
    assert_int_equal(cost.blocked_ns, spent[ASLEEP]);
    assert_int_equal(cost.page_faults, faults);
    schedule_free(model.schedule);
}

static void costs_agree_with_the_model(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(8);
    for (int i = 0; i < 500; i++)
        check_one_history(random);
}

static bool is_known(struct schedule *schedule, int64_t from_ns, int64_t to_ns)
{
    struct span span = { from_ns, to_ns };
    return schedule_cost(schedule, span, span, 1, &(struct pause_cost){ 0 });
}

static void what_was_lost_or_forgotten_has_no_cost(void **state G_GNUC_UNUSED)
{
    struct model model = { .schedule = schedule_new() };

    for (int64_t time_ns = 10; time_ns <= 100; time_ns += 10) {
        tell(&model, time_ns, PAUSING, KERNEL_PROBE);
        if (time_ns == 70)
            schedule_add_gap(model.schedule);
    }
    assert_true(is_known(model.schedule, 10, 65));
    assert_false(is_known(model.schedule, 60, 90));

    schedule_forget(model.schedule, 72);
    assert_false(is_known(model.schedule, 10, 65));
    assert_false(is_known(model.schedule, 73, 77));
    assert_true(is_known(model.schedule, 85, 100));
    schedule_free(model.schedule);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(costs_agree_with_the_model),
        cmocka_unit_test(what_was_lost_or_forgotten_has_no_cost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
