/* The epochs, and the exact comparison between them. Whatever touches an object runs on a thread
 * that then exits, so that no stale stack word keeps garbage alive. */
#include "tests/support/collector/model/anchors.h"
#include "tests/support/collector/model/detours.h"
#include "tests/support/collector/model/worker.h"

#include <stdlib.h>

enum { MOST_THREADS = 64 };

struct job {
    pthread_t thread;
    void (*run)(void);
    uint64_t seed;
};

/* The walk allocates nothing and runs alone, so its queue may hold plain addresses. */
static struct {
    struct pair *queue;
    size_t count, capacity;
    uint64_t visit;
    size_t live_bytes;
} walk;

static void *run_job(void *argument)
{
    const struct job *job = argument;
    model_seed(job->seed);
    if (gcs_thread_attach() != 0)
        abort();
    job->run();
    if (model_random(2))
        gcs_thread_detach();
    return NULL;
}

static void on_threads(int count, void (*run)(void))
{
    struct job jobs[MOST_THREADS];
    for (int i = 0; i < count; i++) {
        jobs[i] = (struct job){ .run = run, .seed = model_random(UINT64_MAX) };
        if (pthread_create(&jobs[i].thread, NULL, run_job, &jobs[i]) != 0)
            abort();
    }
    for (int i = 0; i < count; i++)
        pthread_join(jobs[i].thread, NULL);
}

static void reach(struct pair pair)
{
    if (!pair.shadow || pair.shadow->visit == walk.visit)
        return;
    pair.shadow->visit = walk.visit;
    if (walk.count == walk.capacity) {
        walk.capacity = 2 * walk.capacity + 1024;
        struct pair *larger = realloc(walk.queue, walk.capacity * sizeof *walk.queue);
        if (!larger)
            abort();
        walk.queue = larger;
    }
    walk.queue[walk.count++] = pair;
}

static void check_object(struct pair pair)
{
    const struct shadow *shadow = pair.shadow;
    bool moved = (uintptr_t)pair.object != shadow->first_address;
    MODEL_CHECK(!shadow->seen_dead, shadow, "taken for dead while reachable");
    MODEL_CHECK(gcs_length(pair.object) == shadow->length, shadow, "its length changed");
    MODEL_CHECK(shadow->hash < 0 || gcs_identity_hash(pair.object) == shadow->hash, shadow,
                "its hash changed");
    MODEL_CHECK(!shadow->watch || gcs_handle_get(shadow->watch) == pair.object, shadow,
                "a weak handle lost it");
    MODEL_CHECK(shadow->shape != SHAPE_PINNED || !moved, shadow, "moved out of the pinned heap");
    for (size_t word = 0; word < shadow->word_count; word++)
        reach(shadow_load(pair, word));
    reach(shadow_load_attached(pair));

    model_counts.checked++;
    model_counts.moved += moved;
    walk.live_bytes += shadow->word_count * sizeof(uintptr_t);
}

static void check_dead_and_forget(struct shadow *shadow)
{
    MODEL_CHECK(!shadow->finalizer_armed, shadow, "dead, but never finalized");
    if (shadow->watch) {
        MODEL_CHECK(!gcs_handle_get(shadow->watch), shadow, "dead, but not freed");
        gcs_handle_free(shadow->watch);
        model_counts.freed++;
    }
    if (shadow->dependent) {
        MODEL_CHECK(!gcs_handle_get(shadow->dependent) && !gcs_handle_value(shadow->dependent),
                    shadow, "dead, but still a dependent handle's key");
        gcs_handle_free(shadow->dependent);
    }
    free(shadow);
}

/* Cuts references at random, the more the further the live data is above its goal. */
static void prune(void)
{
    for (size_t i = 0; i < walk.count; i++) {
        struct pair pair = walk.queue[i];
        if (model_random(walk.live_bytes) < model_options->live_bytes)
            continue;
        for (size_t word = 1; word < pair.shadow->word_count; word++)
            if (shadow_is_reference(pair.shadow, word))
                shadow_store(pair, word, (struct pair){ 0 });
    }
}

static void compare_everything(void)
{
    walk.visit++;
    walk.count = walk.live_bytes = 0;
    for (size_t i = 0; i < ANCHORS; i++)
        reach(anchor_get(i, false));
    for (size_t i = 0; i < walk.count; i++)
        check_object(walk.queue[i]);
    anchors_check_weak(walk.visit);

    struct shadow *living = NULL;
    for (struct shadow *shadow = all_shadows, *next; shadow; shadow = next) {
        next = shadow->next;
        if (shadow->visit == walk.visit) {
            shadow->next = living;
            living = shadow;
        } else {
            check_dead_and_forget(shadow);
        }
    }
    all_shadows = living;
    prune();
}

/* Ends with a collection that found nothing more to finalize. */
static void collect_all_garbage(void)
{
    gcs_wait_for_finalizers();
    uint64_t before;
    do {
        before = model_counts.finalized;
        gcs_collect(2);
        gcs_wait_for_finalizers();
    } while (model_counts.finalized != before);
}

const struct model_counts *model_run(const struct model_options *options)
{
    detours_start();
    if (options->threads > MOST_THREADS || gcs_init(NULL) != 0)
        abort();
    model_options = options;
    model_seed(options->seed);
    shadow_define_types();
    anchors_start();
    for (int epoch = 0; epoch < options->epochs; epoch++) {
        on_threads(1, model_stock_shelf);
        on_threads(options->threads, model_work);
        collect_all_garbage();
        on_threads(1, compare_everything);
    }
    return &model_counts;
}
