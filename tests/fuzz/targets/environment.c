/* The collector's settings. The input is a variable's name and its value. */
#include <signal.h>
#include <stdio.h>

#include "libgc/heap/config.h"
#include "libgc/os/os.h"
#include "tests/fuzz/target.h"

static const char *variable, *value;
static unsigned complaints;

FUZZ_REPLACE(secure_getenv);
char *fake_secure_getenv(const char *name)
{
    return !variable                     ? real_secure_getenv(name)
           : g_str_equal(name, variable) ? (char *)value
                                         : NULL;
}

FUZZ_REPLACE(os_complain);
G_GNUC_PRINTF(1, 2) void fake_os_complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_assert_true(g_str_has_prefix(text, variable));
    complaints++;
}

/* The settings as text, or NULL if they are refused. */
static char *load(const char *name, const char *text)
{
    variable = name, value = text, complaints = 0;
    bool valid = config_load(NULL);
    variable = NULL;

    g_assert_cmpuint(complaints, ==, !valid);
    g_assert_true(config.heap_limit >= 4 * MB && config.loh_threshold > 8 * KB);
    g_assert_true(config.gen0_size == 0 || config.gen0_size >= 16 * KB);
    g_assert_true(config.workers >= 1 && config.workers <= MAX_WORKERS);
    g_assert_true(config.suspend_signal >= 1 && config.suspend_signal <= SIGRTMAX);
    return valid ? g_strdup_printf("%d %d %d %zu %zu %zu %zu %u %d", config.server,
                                   config.background, config.verify, config.heap_limit,
                                   config.gen0_size, config.loh_threshold, config.stress,
                                   config.workers, config.suspend_signal)
                 : NULL;
}

/* Neither capitals nor the blanks and line ends of a file of settings change what a value means. */
static bool run(const uint8_t *data, size_t size)
{
    g_auto(GStrv) texts = fuzz_split(data, size);
    if (!texts[1] || !*texts[1])
        return false;
    g_autofree char *capitals = g_ascii_strup(texts[1], -1);
    g_autofree char *padded = g_strconcat(" ", capitals, " \r\n", NULL);
    g_autofree char *of_padded = load(texts[0], padded), *settings = load(texts[0], texts[1]);

    g_assert_cmpstr(of_padded, ==, settings);
    if (settings && g_str_equal(texts[0], "GCS_STRESS"))
        g_assert_cmpuint(config.stress, ==, g_ascii_strtoull(texts[1], NULL, 10));
    return settings;
}

static void add_seeds(GPtrArray *seeds)
{
#define SETTING(name, text) FUZZ_ADD_TEXT(seeds, name "\0" text)
    SETTING("GCS_MODE", "workstation");
    SETTING("GCS_BACKGROUND", "off");
    SETTING("GCS_VERIFY", "true");
    SETTING("GCS_HEAP_LIMIT", "1.5 GiB");
    SETTING("GCS_GEN0_SIZE", "8m");
    SETTING("GCS_LOH_THRESHOLD", "85000");
    SETTING("GCS_STRESS", "1000");
    SETTING("GCS_WORKERS", "64");
    SETTING("GCS_SUSPEND_SIGNAL", "30");
    SETTING("GCS_SUSPEND_SIGNAL", "SIGusr1");
    SETTING("GCS_SUSPEND_SIGNAL", "rtmin+3");
}

FUZZ_TARGET(environment, .add_seeds = add_seeds, .run = run, .quick_rounds = 2000)
