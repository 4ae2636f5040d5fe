/* soak MODE SECONDS [SEED]: runs the model-based test with one seed after another. The seed also
 * picks the number of threads, the size of the heap and the collector's settings. */
#include "tests/support/collector/isolate.h"
#include "tests/support/collector/model/shadow.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { RUN_TIMEOUT_SECONDS = 300 };

static const struct variant {
    const char *settings;
    int steps; /* of all threads together, in an epoch */
    size_t live_bytes;
} variants[] = {
    { "GCS_VERIFY=1", 40000, 2 << 20 },
    { "GCS_VERIFY=1 GCS_GEN0_SIZE=256K", 30000, 1 << 20 },
    { "GCS_VERIFY=1 GCS_STRESS=100", 3000, 256 << 10 },
    { "GCS_VERIFY=1 GCS_HEAP_LIMIT=24M", 20000, 2 << 20 },
    { "GCS_VERIFY=1 GCS_LOH_THRESHOLD=16K GCS_WORKERS=5", 40000, 2 << 20 },
    { "GCS_STRESS=500", 15000, 1 << 20 },
    { "GCS_HEAP_LIMIT=48M", 40000, 8 << 20 },
    { "GCS_GEN0_SIZE=256K GCS_WORKERS=3", 100000, 4 << 20 },
    { "", 400000, 16 << 20 },
};

static struct model_options options;

static void run_model(void)
{
    model_run(&options);
}

static bool passes(const struct collector_mode *mode, uint64_t seed)
{
    model_seed(seed);
    const struct variant *variant = &variants[seed % (sizeof variants / sizeof *variants)];
    int threads = 1 + (int)model_random(model_random(4) ? 6 : 32);
    options = (struct model_options){
        .seed = seed,
        .threads = threads,
        .epochs = 8,
        .steps = variant->steps / threads,
        .steps_a_collection = variant->steps / (model_random(2) ? 40 : 2),
        .live_bytes = variant->live_bytes,
        .exhaust_memory = strstr(variant->settings, "GCS_HEAP_LIMIT"),
    };
    char settings[256];
    snprintf(settings, sizeof settings, "%s %s", mode->settings, variant->settings);
    struct outcome outcome = run_isolated(run_model, settings, RUN_TIMEOUT_SECONDS);
    if (outcome.status == 0)
        return true;
    fprintf(stderr, "Seed %" PRIu64 " failed, on %d threads. ", seed, threads);
    print_outcome(&outcome, settings);
    fprintf(stderr, "To try it again: make soak-%s SECONDS=0 SEED=%" PRIu64 "\n", mode->name, seed);
    return false;
}

static bool parse(const char *text, uint64_t *number)
{
    char *end;
    *number = strtoull(text, &end, 10);
    return *text >= '0' && *text <= '9' && !*end;
}

int main(int argc, char **argv)
{
    const struct collector_mode *mode = NULL;
    for (int i = 0; i < MODE_COUNT && argc > 1; i++)
        if (strcmp(argv[1], collector_modes[i].name) == 0)
            mode = &collector_modes[i];
    time_t start = time(NULL);
    uint64_t seconds, first = (uint64_t)start * 1000;
    if (!mode || argc < 3 || argc > 4 || !parse(argv[2], &seconds) ||
        (argc == 4 && !parse(argv[3], &first))) {
        fputs("usage: soak (workstation|server)[-background] SECONDS [SEED]\n", stderr);
        return 2;
    }
    uint64_t seed = first;
    do {
        if (!passes(mode, seed++))
            return 1;
    } while ((uint64_t)(time(NULL) - start) < seconds);
    printf("%s: seeds %" PRIu64 " to %" PRIu64 " passed in %lld s\n", mode->name, first, seed - 1,
           (long long)(time(NULL) - start));
    return 0;
}
