/* For each fuzz target: its seeds are accepted, none that is cut short passes for whole, and a
 * fixed series of changes to them does no harm. */
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <unistd.h>

#include <cmocka.h>

#include "tests/fuzz/target.h"

enum { CUTS = 300, LAST_BYTES_CUT = 8 };

static const int fatal_signals[] = { SIGSEGV, SIGBUS,  SIGILL,  SIGFPE,
                                     SIGSYS,  SIGABRT, SIGTRAP, SIGPIPE };
static struct sigaction first_actions[NSIG]; /* a sanitizer's, or the default */
static char doing[100];

/* A fault happens again on return, and then gets the sanitizer's report with its stack. */
static void explain_death(int number, siginfo_t *info, void *context G_GNUC_UNUSED)
{
    const char *parts[] = { "# SIG", sigabbrev_np(number), " in ", doing, "\n" };
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (write(STDERR_FILENO, parts[i], strlen(parts[i])) < 0)
            break;
    sigaction(number, &first_actions[number], NULL);
    if (info->si_code <= 0 || number == SIGTRAP || number == SIGSYS)
        raise(number);
}

/* cmocka takes these signals for each test. On any thread but the test's own, its handler exits
 * without a word. */
static void take_signals_from_cmocka(void)
{
    struct sigaction action = { .sa_sigaction = explain_death,
                                .sa_flags = SA_SIGINFO | SA_ONSTACK };
    for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++)
        sigaction(fatal_signals[i], &action, NULL);
}

/* From a copy of just that size, so that a sanitizer sees a read past its end. */
static bool run_copy(const struct fuzz_target *target, const uint8_t *data, size_t size)
{
    g_autofree uint8_t *copy = g_memdup2(data, size);
    return target->run(copy, size);
}

static void cut_short(const struct fuzz_target *target, const GByteArray *seed, unsigned cuts)
{
    size_t step = seed->len / cuts + 1;
    for (size_t lost = 1; lost < seed->len; lost += lost < LAST_BYTES_CUT ? 1 : step)
        if (run_copy(target, seed->data, seed->len - lost))
            fail_msg("%zu of %u bytes were taken for whole", seed->len - lost, seed->len);
}

static void change_somewhere(GRand *random, GByteArray *bytes)
{
    static const uint64_t extremes[] = { 0, 1, INT32_MAX, UINT32_MAX, INT64_MAX, UINT64_MAX };
    int at = g_rand_int_range(random, 0, (int)bytes->len);
    int length = g_rand_int_range(random, 1, 9);
    length = MIN(length, (int)bytes->len - at);
    switch (g_rand_int_range(random, 0, 4)) {
    case 0:
        bytes->data[at] ^= 1 << g_rand_int_range(random, 0, 8);
        break;
    case 1:
        bytes->data[at] = g_rand_int(random);
        break;
    case 2:
        memcpy(bytes->data + at, &extremes[g_rand_int(random) % G_N_ELEMENTS(extremes)], length);
        break;
    default:
        memmove(bytes->data + at,
                bytes->data + g_rand_int_range(random, 0, (int)bytes->len - length + 1), length);
    }
}

static void try_refused(const struct fuzz_target *target)
{
    g_autoptr(GPtrArray) inputs =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref);
    target->add_refused(inputs);
    for (guint i = 0; i < inputs->len; i++) {
        const GByteArray *input = inputs->pdata[i];
        if (run_copy(target, input->data, input->len))
            fail_msg("input %u is not refused", i);
    }
}

static void try_target(void **state)
{
    const struct fuzz_target *target = *state;
    take_signals_from_cmocka();
    g_snprintf(doing, sizeof doing, "the seeds of %s", target->name);
    g_autoptr(GPtrArray) seeds = fuzz_seeds(target);
    assert_int_not_equal(seeds->len, 0);
    for (guint i = 0; i < seeds->len; i++) {
        const GByteArray *seed = seeds->pdata[i];
        if (!run_copy(target, seed->data, seed->len))
            fail_msg("seed %u is not accepted", i);
        if (target->notices_cuts)
            cut_short(target, seed, CUTS / seeds->len);
    }
    if (target->add_refused)
        try_refused(target);

    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (unsigned round = 0; seeds->len > 0 && round < target->quick_rounds; round++) {
        const GByteArray *seed = seeds->pdata[round % seeds->len];
        g_autoptr(GByteArray) changed =
            g_byte_array_append(g_byte_array_new(), seed->data, seed->len);
        for (unsigned left = 1u << g_rand_int_range(random, 0, 4); left > 0; left--)
            change_somewhere(random, changed);
        g_snprintf(doing, sizeof doing, "round %u of %s", round, target->name);
        run_copy(target, changed->data, changed->len);
    }
}

int main(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++)
        sigaction(fatal_signals[i], NULL, &first_actions[fatal_signals[i]]);
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    g_autoptr(GArray) tests = g_array_new(false, false, sizeof(struct CMUnitTest));
    for (const struct fuzz_target *const *target = fuzz_targets(); *target; target++) {
        struct CMUnitTest test = { (*target)->name, try_target, .initial_state = (void *)*target };
        g_array_append_val(tests, test);
    }
    return _cmocka_run_group_tests("targets", (void *)tests->data, tests->len, NULL, NULL);
}
