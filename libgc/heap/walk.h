/* Finding objects by address. Threads must be stopped and their contexts retired.
 *
 * Inline allocation records nothing, but the slow path marks the start of each object that it
 * places, a few kilobytes apart. From there, headers lead from one object to the next, up to a
 * zero header or the end of the run. That holds until the lines are first swept. */
#pragma once

#include "libgc/heap/heap.h"

/* The object whose header or payload covers `address`, or 0. Takes any word. */
uintptr_t heap_find_object(uintptr_t address);

/* Both add objects that are not in heap.live yet: all, or those that start in one line. */
void heap_index_all(void);
void heap_index_line(size_t line);

/* Visits the objects in `marks`, in address order. */
static ALWAYS_INLINE void segment_visit_objects(size_t index, const struct marks *marks,
                                                void (*visit)(uintptr_t object, void *context),
                                                void *context)
{
    if (segment_is_inside_one_object(index))
        return;
    for (size_t line = segment_lines(index).first; line < segment_lines(index).end; line++)
        for (uint32_t bits = marks->objects[line]; bits; bits &= bits - 1)
            visit(first_word_address(line, bits), context);
}

static ALWAYS_INLINE void heap_visit_objects(const struct marks *marks,
                                             void (*visit)(uintptr_t object, void *context),
                                             void *context)
{
    FOR_EACH_SEGMENT (index)
        segment_visit_objects(index, marks, visit, context);
}
