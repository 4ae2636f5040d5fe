/* Runs the target that FUZZ_TARGET names under libFuzzer. With FUZZ_SEEDS set to a folder, it
 * writes the target's seeds there instead. Without a target, it lists them.
 *
 * Time is CPU time here, so that a busy machine neither shortens a run nor looks like a hang. */
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <time.h>

#include "tests/fuzz/target.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define HANG_SECONDS 10

static const struct fuzz_target *chosen;
static double run_seconds = G_MAXDOUBLE;

static void end_hang(int number G_GNUC_UNUSED)
{
    abort();
}

static void write_seeds(const char *folder)
{
    g_autoptr(GPtrArray) seeds = fuzz_seeds(chosen);
    for (guint i = 0; i < seeds->len; i++) {
        const GByteArray *seed = seeds->pdata[i];
        g_autofree char *path = g_strdup_printf("%s/seed-%u", folder, i);
        GError *error = NULL;
        if (!g_file_set_contents(path, (const char *)seed->data, seed->len, &error))
            g_error("%s", error->message);
    }
}

int LLVMFuzzerInitialize(int *argc G_GNUC_UNUSED, char ***argv G_GNUC_UNUSED)
{
    const char *name = g_getenv("FUZZ_TARGET"), *folder = g_getenv("FUZZ_SEEDS");
    for (const struct fuzz_target *const *target = fuzz_targets(); *target; target++) {
        if (!name)
            puts((*target)->name);
        else if (g_str_equal(name, (*target)->name))
            chosen = *target;
    }
    if (chosen && folder)
        write_seeds(folder);
    if (!chosen || folder)
        exit(name && !chosen);
    if (g_getenv("FUZZ_SECONDS"))
        run_seconds = g_ascii_strtod(g_getenv("FUZZ_SECONDS"), NULL);
    signal(SIGPROF, end_hang);
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_sec = HANG_SECONDS }, NULL);
    chosen->run(data, size);
    setitimer(ITIMER_PROF, &(struct itimerval){ 0 }, NULL);
    if ((double)clock() / CLOCKS_PER_SEC > run_seconds)
        raise(SIGUSR1); /* libFuzzer prints its totals and ends */
    return 0;
}
