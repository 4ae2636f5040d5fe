#include "libgc/roots/store_log.h"

#include <pthread.h>

#include "libgc/heap/cards.h"
#include "libgc/heap/config.h"
#include "libgc/os/working_memory.h"

enum { LOG_ENTRIES = 16 * 1024, PREFETCH_DISTANCE = 16 };

/* A marker that keeps up is left to find out which objects it has marked already. As its backlog
 * passes these lengths, the program's threads leave out first those, and then any repeats. */
enum { UNFILTERED_UNMARKED = 2 * LOG_ENTRIES, PLAIN_UNMARKED = 256 * 1024 };

/* A program's thread takes this only where it cannot be stopped. */
static pthread_mutex_t unmarked_lock = PTHREAD_MUTEX_INITIALIZER;
static struct words unmarked;
static struct word_map listed; /* those after the first PLAIN_UNMARKED */

void store_logs_lock(void)
{
    pthread_mutex_lock(&unmarked_lock);
}

void store_logs_unlock(void)
{
    pthread_mutex_unlock(&unmarked_lock);
}

/* A marker that has finished reads no more, and the program may go on naming the same objects. */
static bool is_repeat(uintptr_t object)
{
    return unmarked.count > PLAIN_UNMARKED && (*word_map_add(&listed, object))++ > 0;
}

/* The objects lie just past the list's end. The first test is unpredictable, and so no branch. */
static void add_if_unmarked(uintptr_t *objects, size_t count)
{
    size_t missed = 0;

    for (size_t i = 0; i < count; i++) {
        objects[missed] = objects[i];
        missed += marker_could_miss(objects[i]);
    }
    for (size_t i = 0; i < missed; i++)
        if (!is_repeat(objects[i]))
            unmarked.items[unmarked.count++] = objects[i];
}

/* Leaves the slots in the log. */
static void pass_to_marker(struct store_log *log)
{
    uintptr_t *kept = log->start;
    size_t count = 0;

    store_logs_lock();
    words_reserve(&unmarked, log->next - log->start);
    uintptr_t *objects = unmarked.items + unmarked.count;
    for (const uintptr_t *at = log->start; at < log->next; at++) {
        uintptr_t entry = *at;
        bool is_object = (entry & LOG_TAG_MASK) == LOG_NEEDS_MARKING;
        objects[count] = entry - LOG_NEEDS_MARKING;
        count += is_object;
        *kept = entry;
        kept += !is_object;
    }
    log->next = kept;
    if (unmarked.count + count <= UNFILTERED_UNMARKED)
        unmarked.count += count;
    else
        add_if_unmarked(objects, count);
    store_logs_unlock();
}

void store_log_empty(struct store_log *log, enum generation oldest, struct words *slots)
{
    ASSERT(log->next >= log->start && (!log->start || log->next <= log->end + 1));
    if (heap.marking)
        pass_to_marker(log);

    /* A card that is dirty as a whole will be read anyway, and its slots should count once. */
    bool has_whole_cards = slots && cards_whole_count() > 0;
    for (const uintptr_t *entry = log->start; entry < log->next; entry++) {
        uintptr_t tag = *entry & LOG_TAG_MASK, slot = *entry - tag;
        if (has_whole_cards && cards_is_whole(line_of(slot)))
            continue;
        if (slots && tag <= oldest) {
            words_push(slots, slot);
        } else if (state_at(slot) > tag) {
            if (log->next - entry > PREFETCH_DISTANCE)
                cards_prefetch(entry[PREFETCH_DISTANCE]);
            cards_remember(slot, (enum generation)tag);
        }
    }
    log->next = log->start;
}

void store_log_make_room(struct store_log *log)
{
    if (!log->start) {
        log->next = log->start = working_memory_map(LOG_ENTRIES * sizeof(uintptr_t));
        log->end = log->start + LOG_ENTRIES - 1;
        log->quick_end = config.verify ? NULL : log->end;
    }
    store_log_empty(log, GEN0, NULL);
}

void store_log_free(struct store_log *log)
{
    store_log_empty(log, GEN0, NULL);
    os_unmap(log->start, LOG_ENTRIES * sizeof(uintptr_t));
    *log = (struct store_log){ 0 };
}

void store_logs_take_unmarked(struct words *objects)
{
    store_logs_lock();
    struct words taken = unmarked;
    unmarked = *objects;
    word_map_free(&listed);
    store_logs_unlock();
    *objects = taken;
}
