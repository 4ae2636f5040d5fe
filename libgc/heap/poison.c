#include "libgc/heap/poison.h"

#include "libgc/heap/walk.h"

static void unpoison_object(uintptr_t object, void *unused)
{
    (void)unused;
    poison_remove(object, object_size(object));
}

static void poison_run(struct line_run run)
{
    poison_add(line_address(run.first), (run.end - run.first) * LINE_BYTES);
}

void poison_segment(size_t index)
{
    static bool is_registered;

    /* Or the leak checker would report all malloc memory that only an object refers to. */
    if (!is_registered && __lsan_register_root_region)
        __lsan_register_root_region((const void *)heap.base, heap.bytes);
    is_registered = true;
    poison_run(segment_lines(index));
}

static void unpoison_objects_in(struct line_run run)
{
    for (size_t line = run.first; line < run.end; line++)
        for (uint32_t bits = heap.live.objects[line]; bits; bits &= bits - 1)
            unpoison_object(first_word_address(line, bits), NULL);
}

/* In two passes, since an object may reach from one run into the next. */
void poison_young_garbage(enum generation oldest)
{
    for (int pass = 0; pass < 2 && poison_is_on(); pass++)
        for (size_t age = GEN0; age <= oldest; age++)
            for (size_t i = 0; i < runs_count(&heap.young_runs[age]); i++)
                (pass == 0 ? poison_run : unpoison_objects_in)(runs_at(&heap.young_runs[age], i));
}

void poison_all_garbage(void)
{
    if (!poison_is_on())
        return;
    FOR_EACH_SEGMENT (index)
        poison_run(segment_lines(index));
    heap_index_all();
    heap_visit_objects(&heap.live, unpoison_object, NULL);
}
