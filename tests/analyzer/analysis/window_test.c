/* A window of the sorted order, against a sort of everything. */
#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "analyzer/base/order.h"
#include "analyzer/base/window.h"

struct key_order {
    const uint64_t *keys;
    bool is_descending;
};

static int compare_indices(const void *a, const void *b, void *context)
{
    const struct key_order *order = context;
    uint64_t left = order->keys[*(const uint32_t *)a], right = order->keys[*(const uint32_t *)b];
    return order->is_descending ? COMPARE_DESCENDING(left, right) : COMPARE_ASCENDING(left, right);
}

static void check_windows(GRand *random, const uint64_t *keys, uint32_t count, bool is_descending)
{
    g_autoptr(GArray) sorted = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t i = 0; i < count; i++)
        g_array_append_val(sorted, i);
    /* This sort is stable. */
    g_array_sort_with_data(sorted, compare_indices, &(struct key_order){ keys, is_descending });

    uint32_t window[50], size = MIN(count, G_N_ELEMENTS(window));
    const uint32_t firsts[] = { 0, count - size, g_rand_int(random) % (count - size + 1) };
    for (size_t i = 0; i < G_N_ELEMENTS(firsts); i++) {
        window_of_sorted(keys, count, is_descending, firsts[i], size, window);
        assert_memory_equal(window, &g_array_index(sorted, uint32_t, firsts[i]),
                            size * sizeof *window);
    }
}

static void windows_are_those_of_a_stable_sort(void **state G_GNUC_UNUSED)
{
    static const uint32_t counts[] = { 1, 300, 16384, 16385, 70000 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t size = 0; size < G_N_ELEMENTS(counts); size++) {
        g_autofree uint64_t *keys = g_new(uint64_t, counts[size]);
        for (int shape = 0; shape < 4; shape++) {
            for (uint32_t i = 0; i < counts[size]; i++) {
                const uint64_t shapes[] = { UINT64_MAX, i, i % 4,
                                            (uint64_t)g_rand_int(random) << 32 };
                keys[i] = shapes[shape];
            }
            check_windows(random, keys, counts[size], false);
            check_windows(random, keys, counts[size], true);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(windows_are_those_of_a_stable_sort) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
