#include "preload/followed.h"

#include <string.h>

#include "libgc/observe/trace.h"
#include "libgc/os/locks.h"
#include "preload/boehm.h"

/* An object's value in the map; all zeros once it has been freed. */
union sample {
    struct {
        uint32_t id : 31, has_survived : 1;
        uint32_t stack;
    };
    uintptr_t word;
};

uint64_t followed_filter[(1 << FOLLOWED_FILTER_BITS) / 64];

/* Both are in mapped memory, where Boehm does not look for roots. A sweep moves the survivors to
 * the spare one. */
static struct word_map followed, spare;
static uint32_t latest_id;

/* Its holder never waits for Boehm's lock, and it is never taken while threads are stopped. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void put(struct word_map *map, uintptr_t object, union sample sample)
{
    size_t bit = followed_filter_bit(object);

    *word_map_add(map, object) = sample.word;
    followed_filter[bit / 64] |= UINT64_C(1) << bit % 64;
}

uint32_t followed_add(uintptr_t object, uint32_t stack)
{
    lock_counted(&lock);
    uint32_t id = latest_id = latest_id % INT32_MAX + 1;
    put(&followed, object, (union sample){ .id = id, .stack = stack });
    unlock_counted(&lock);
    return id;
}

/* Boehm has no generations. An object counts as young until it has survived a collection. */
static void report_death(union sample sample, uint64_t collection)
{
    TRACE(SampleDied, sample.id, sample.has_survived ? GEN2 : GEN0, collection);
}

void followed_note_free(uintptr_t object, uint64_t collection)
{
    lock_counted(&lock);
    uintptr_t *word = word_map_find(&followed, object);
    if (word && *word) {
        report_death((union sample){ .word = *word }, collection);
        *word = 0;
    }
    unlock_counted(&lock);
}

/* Other threads read the filter meanwhile, so no survivor's bit is ever clear. */
static void rebuild_filter(void)
{
    static uint64_t fresh[sizeof followed_filter / sizeof *followed_filter];

    memset(fresh, 0, sizeof fresh);
    for (size_t i = 0; i < followed.capacity; i++) {
        size_t bit = followed_filter_bit(followed.entries[i].key);
        fresh[bit / 64] |= (uint64_t)(followed.entries[i].key != 0) << bit % 64;
    }
    memcpy(followed_filter, fresh, sizeof fresh);
}

void followed_sweep(uint64_t collection)
{
    enum { MOST_STALE_BITS = 4096 };
    static size_t stale_bits;

    lock_counted(&lock);
    for (size_t i = 0; followed.count > 0 && i < followed.capacity; i++) {
        struct word_pair entry = followed.entries[i];
        union sample sample = { .word = entry.value };
        void *object = (void *)entry.key;
        if (!object)
            continue;
        followed.entries[i] = (struct word_pair){ 0 };
        followed.count--;
        if (!sample.word || boehm.base(object) != object || !boehm.is_marked(object)) {
            stale_bits++;
            if (sample.word)
                report_death(sample, collection);
            continue;
        }
        if (!sample.has_survived)
            TRACE(SamplePromoted, sample.id, GEN2, collection);
        sample.has_survived = true;
        put(&spare, entry.key, sample);
    }
    struct word_map emptied = followed;
    followed = spare;
    spare = emptied;
    if (stale_bits > MOST_STALE_BITS) {
        rebuild_filter();
        stale_bits = 0;
    }
    unlock_counted(&lock);
}

/* Another thread may have been changing the maps, so they are abandoned and not freed. */
void followed_forget(void)
{
    followed = spare = (struct word_map){ 0 };
    pthread_mutex_init(&lock, NULL);
}

uint32_t followed_stack(uintptr_t object)
{
    if (!followed_may_have(object) || pthread_mutex_trylock(&lock) != 0)
        return 0;
    const uintptr_t *word = word_map_find(&followed, object);
    pthread_mutex_unlock(&lock);
    return word ? (union sample){ .word = *word }.stack : 0;
}
