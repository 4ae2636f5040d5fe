/* Finding objects by address. Threads must be stopped and their contexts retired.
 *
 * Inline allocation records nothing, but the slow path marks the start of each object that it
 * places, a few kilobytes apart. From there, headers lead from one object to the next, up to a
 * zero header or the end of the run. That holds until the lines are first swept. */
#pragma once

#include "libgc/heap/references.h"

/* The object whose header or payload covers `address`, or 0. Takes any word. */
uintptr_t heap_find_object(uintptr_t address);

/* The same where heap.live is whole for the address's generation, and none of that generation's
 * objects move. Other threads may be running, in the program or in a young collection. */
uintptr_t heap_find_unmoving(uintptr_t address);

/* Before a blocking collection clears heap.live for these lines: keeps a copy, if the program has
 * interior pointers. */
void heap_save_starts(struct line_run lines);

/* During that collection's trace, on any worker: where the condemned object that covers `address`
 * was when the collection began. */
uintptr_t heap_find_condemned(uintptr_t address);

/* The object of a reference that heap_holds, or 0 for an interior pointer into none. */
static inline uintptr_t reference_object(struct reference reference)
{
    return reference.form & FORM_INTERIOR ? heap_find_object(reference.address) : reference.address;
}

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
