#include "libgc/collect/weak.h"

#include "libgc/collect/finalization.h"
#include "libgc/collect/lifetimes.h"
#include "libgc/collect/weak_table.h"
#include "libgc/collect/workers.h"
#include "libgc/observe/trace.h"

void weak_trace_dependents(struct traversal *traversal, const struct words *handles)
{
    static struct words ready; /* lists of handles whose key is alive */
    struct word_map waiting = { 0 };

    for (size_t i = 0; i < handles->count; i++) {
        struct gcs_handle *handle = handle_at(handles, i);
        if (traversal_survivor(traversal, handle->object)) {
            handle->next = NULL;
            words_push(&ready, (uintptr_t)handle);
        } else {
            uintptr_t *list = word_map_add(&waiting, handle->object);
            handle->next = (struct gcs_handle *)*list;
            *list = (uintptr_t)handle;
        }
    }
    traversal->watched = waiting.count > 0 ? &waiting : NULL;
    traversal->sighted = &ready;
    while (ready.count > 0) {
        while (ready.count > 0)
            for (struct gcs_handle *handle = handle_at(&ready, --ready.count); handle;
                 handle = handle->next)
                traversal_visit(&handle->value, traversal);
        workers_drain(traversal);
    }
    traversal->watched = NULL;
    word_map_free(&waiting);
    words_clear(&ready);
}

static void update_or_clear(struct running_collection *gc, unsigned kind)
{
    const struct words *handles = &gc->handles->of_kind[kind];

    for (size_t i = 0; i < handles->count; i++) {
        struct gcs_handle *handle = handle_at(handles, i);
        handle->object = traversal_survivor(&gc->traversal, handle->object);
        if (!handle->object) {
            handle->value = 0;
            gc->cleared_handles++;
        }
    }
}

/* One pass, since a program that interns through weak handles has very many young ones. The
 * handles are fetched ahead, and then the headers of their objects. */
static void update_young_weak(struct running_collection *gc, enum generation age)
{
    enum { AHEAD = 16 };
    const struct traversal *traversal = &gc->traversal;
    struct words *handles = &young_weak_handles[age];

    for (size_t i = 0; i < handles->count; i++) {
        struct gcs_handle *handle = handle_at(handles, i);
        if (i + 2 * AHEAD < handles->count) {
            cpu_prefetch_for_write(handle_at(handles, i + 2 * AHEAD));
            if (traversal->moves)
                __builtin_prefetch(header_of(handle_at(handles, i + AHEAD)->object));
        }
        handle->listed &= ~(LISTED_WEAK_GEN0 << age);
        if (handle->kind != GCS_HANDLE_WEAK || !handle->object)
            continue;
        handle->object = traversal_survivor(traversal, handle->object);
        gc->cleared_handles += !handle->object;
        if (age == GEN0 && traversal->destination[GEN0] == GEN1 &&
            reference_age(handle->object) == GEN0)
            handles_list_weak(handle, GEN1);
    }
    words_clear(handles);
}

void weak_finish_trace(struct running_collection *gc)
{
    const struct words *dependents = &gc->handles->of_kind[HANDLE_DEPENDENT];

    weak_trace_dependents(&gc->traversal, dependents);
    update_or_clear(gc, GCS_HANDLE_WEAK);
    for (int age = GEN1; age >= GEN0 && gc->kind != KIND_BACKGROUND; age--)
        if (age <= (int)gc->request.generation)
            update_young_weak(gc, age);
    weak_tables_update(&gc->traversal);
    collection_end_phase(gc, PHASE_WEAK);

    finalization_queue_dead(gc);
    bool resurrects = gc->traversal.stack.count > 0;
    workers_drain(&gc->traversal);
    collection_end_phase(gc, PHASE_FINALIZATION);

    if (resurrects)
        weak_trace_dependents(&gc->traversal, dependents);
    update_or_clear(gc, GCS_HANDLE_WEAK_LONG);
    update_or_clear(gc, HANDLE_DEPENDENT);
    collection_end_phase(gc, PHASE_WEAK);

    lifetimes_update(gc);
    if (TRACING(SampleDied))
        collection_end_phase(gc, PHASE_PROFILE);
}
