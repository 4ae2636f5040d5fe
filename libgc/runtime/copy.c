/* Copying references in bulk, and resizing. Each step is one critical section. */
#include "libgc/heap/cards.h"
#include "libgc/heap/config.h"
#include "libgc/heap/hot_cards.h"
#include "libgc/heap/stored_slots.h"
#include "libgc/roots/thread.h"
#include "libgc/runtime/allocate.h"

/* Between chances to stop. */
enum { COPY_STEP_BYTES = 16 * 1024 };

/* Whole words at a time: other threads, and the marker, must never see half a reference. */
static ALWAYS_INLINE void copy_words(uintptr_t to, uintptr_t from, size_t bytes)
{
    typedef uintptr_t pair __attribute__((vector_size(16), aligned(8)));
    size_t paired = bytes - bytes % sizeof(pair);

    if (to - from >= bytes) {
        for (size_t at = 0; at < paired; at += sizeof(pair))
            *(volatile pair *)(to + at) = *(const pair *)(from + at);
        if (paired < bytes)
            *(uintptr_t *)(to + paired) = *(const uintptr_t *)(from + paired);
    } else {
        if (paired < bytes)
            *(uintptr_t *)(to + paired) = *(const uintptr_t *)(from + paired);
        for (size_t at = paired; at > 0; at -= sizeof(pair))
            *((volatile pair *)(to + at) - 1) = *((const pair *)(from + at) - 1);
    }
}

static NOINLINE void log_copy(struct thread *self, uintptr_t to, const gcs_type *element,
                              size_t count)
{
    bool watched = marker_watches(to);

    if (watched)
        visit_elements(walk_with(store_log_keep_reference, &self->log), to, element, count);
    for (size_t line = line_of(to); line <= line_of(to + count * element->layout.size - 1); line++)
        (watched ? cards_mark_whole : hot_cards_add)(line);
}

static void note_copied(struct reference reference, void *unused)
{
    (void)unused;
    if (reference.form == FORM_PLAIN && heap_covers(reference.field) &&
        heap_holds(reference.address))
        stored_slots_add(reference.field, NULL);
}

static ALWAYS_INLINE void copy_step(struct thread *self, uintptr_t to, uintptr_t from,
                                    const gcs_type *element, size_t count)
{
    critical_enter(self);
    if (heap_covers(to) && state_at(to) != LINE_GEN0 && count > 0)
        log_copy(self, to, element, count);
    copy_words(to, from, count * element->layout.size / WORD_BYTES * WORD_BYTES);
    if (UNLIKELY(config.verify))
        visit_elements(walk_with(note_copied, NULL), to, element, count);
    critical_leave(self);
}

void gcs_copy(void *to, const void *from, const gcs_type *element, size_t count)
{
    struct thread *self = thread_attached("copied references");
    size_t size = element->layout.size;

    if (element->field_count == 0) {
        memmove(to, from, count * size);
        return;
    }
    if (size % WORD_BYTES != 0 || element->tail)
        FATAL("gcs_copy: '%s' cannot be an array's element", element->name);
    if (element->forms & FORM_TRACED)
        FATAL("gcs_copy: '%s' has a traced value, which only gcs_begin_change can cover",
              element->name);
    bool backwards = (uintptr_t)to - (uintptr_t)from < count * size;
    size_t step = max_size(1, COPY_STEP_BYTES / size);

    for (size_t done = 0; done < count; done += step) {
        size_t elements = min_size(step, count - done);
        size_t offset = (backwards ? count - done - elements : done) * size;
        copy_step(self, (uintptr_t)to + offset, (uintptr_t)from + offset, element, elements);
        gcs_keep_alive(to);
        gcs_keep_alive(from);
    }
}

void gcs_copy_refs(void **to, void *const *from, size_t count)
{
    const gcs_type *reference = types[GCS_TYPE_REFS_ - 1];

    if (count <= COPY_STEP_BYTES / WORD_BYTES)
        copy_step(thread_attached("copied references"), (uintptr_t)to, (uintptr_t)from, reference,
                  count);
    else
        gcs_copy(to, from, reference, count);
}

static void check_resizable(const struct gcs_type *type, const gcs_type *element)
{
    if (!type || type->tail != element)
        FATAL("gcs_resize: a %s is no array of '%s', and has no tail of them",
              type ? type->name : "pointer outside the heap", element->name);
    if (type->finalizer || type->forms & FORM_TRACED)
        FATAL("gcs_resize: '%s' has a finalizer or a traced value, which a copy would share",
              type->name);
}

void *gcs_resize(const void *array, const gcs_type *element, size_t length)
{
    const void *caller = __builtin_return_address(0);
    if (!array)
        return allocate_with_tail(type_array_of(element), length, SPACE_SMALL, caller);

    const struct gcs_type *type = gcs_type_of(array);
    check_resizable(type, element);
    enum space_id space = space_of((uintptr_t)array) == SPACE_PINNED ? SPACE_PINNED : SPACE_SMALL;
    char *resized = allocate_with_tail(type, length, space, caller);
    if (!resized)
        return NULL;

    size_t fixed = type->layout.size, whole_words = fixed - fixed % WORD_BYTES;
    if (whole_words)
        copy_step(&thread_self, (uintptr_t)resized, (uintptr_t)array, type, 1);
    memcpy(resized + whole_words, (const char *)array + whole_words, fixed - whole_words);
    gcs_copy(resized + fixed, (const char *)array + fixed, element,
             min_size(length, gcs_length(array)));
    gcs_keep_alive(array);
    return resized;
}
