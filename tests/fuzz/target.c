#include "tests/fuzz/target.h"

static GPtrArray *targets;

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(const struct fuzz_target *const *)a)->name,
                  (*(const struct fuzz_target *const *)b)->name);
}

void fuzz_register(const struct fuzz_target *target)
{
    if (!targets)
        targets = g_ptr_array_new_null_terminated(0, NULL, true);
    g_ptr_array_add(targets, (void *)target);
    g_ptr_array_sort(targets, compare_names);
}

const struct fuzz_target *const *fuzz_targets(void)
{
    return (const struct fuzz_target *const *)targets->pdata;
}

GPtrArray *fuzz_seeds(const struct fuzz_target *target)
{
    GPtrArray *seeds = g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref);
    target->add_seeds(seeds);
    return seeds;
}

GStrv fuzz_split(const uint8_t *data, size_t size)
{
    g_autoptr(GStrvBuilder) texts = g_strv_builder_new();
    g_autoptr(GString) all = g_string_new_len((const char *)data, (gssize)size);
    for (size_t at = 0; at <= size; at += strlen(all->str + at) + 1)
        g_strv_builder_add(texts, all->str + at);
    return g_strv_builder_end(texts);
}

void fuzz_add_seed(GPtrArray *seeds, const void *data, size_t size)
{
    g_ptr_array_add(seeds, g_byte_array_append(g_byte_array_new(), data, size));
}

bool fuzz_check_outcome(bool ok, GError **error)
{
    if (ok && *error)
        g_error("succeeded with an error: %s", (*error)->message);
    g_assert_true(ok || (*error && *(*error)->message));
    g_clear_error(error);
    return ok;
}
