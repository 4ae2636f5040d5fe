#include "libgc/collect/verify.h"

#include <stdio.h>

#include "libgc/heap/cards.h"
#include "libgc/heap/stored_slots.h"
#include "libgc/heap/walk.h"
#include "libgc/os/globals.h"
#include "libgc/os/pages.h"
#include "libgc/roots/roots.h"
#include "libgc/roots/thread.h"

/* Unregistered globals that held an object before the collection: pairs of address and type. */
static struct words suspects;

static bool gen0_count_is_inexact;

struct check {
    const struct running_collection *gc;
    uintptr_t object;
    bool is_after;
    size_t object_bytes[GENERATION_COUNT];
};

static bool is_object(uintptr_t reference)
{
    return segment_of_line(line_of(reference))->committed && marks_have(&heap.live, reference);
}

static bool is_valid(struct reference reference)
{
    uintptr_t object = reference_object(reference);
    return object && is_object(object);
}

static const char *describe_bad_reference(struct reference reference)
{
    if (heap_find_object(reference.address))
        return "which is inside an object: only stacks and GCS_INTERIOR fields may hold interior "
               "pointers";
    return reference.form == FORM_PLAIN
               ? "where no object is: it was kept where the collector does not look, or stored "
                 "without GCS_STORE"
               : "where no object is: it was kept where the collector does not look, or stored "
                 "without its barrier";
}

static const char *barrier_name(struct reference reference)
{
    if (reference.form & FORM_TRACED)
        return "gcs_begin_change";
    return reference.form == FORM_PLAIN ? "GCS_STORE" : "GCS_STORE_VALUE";
}

static void name_slot(uintptr_t object, uintptr_t slot, char *name, size_t size)
{
    const struct gcs_type *type = object_type(object), *element = type->tail;
    size_t index = type_slot_index(type, slot - object);

    if (index < type->field_count) {
        snprintf(name, size, "%s.%s", type->name, type->field_names[index]);
        return;
    }
    index -= type->field_count;
    const char *field = element->field_names[index % element->field_count];
    snprintf(name, size, "element %zu of %s%s%s", index / element->field_count, type->name,
             *field ? ", field " : "", field);
}

static void check_field(struct reference reference, void *context)
{
    const struct check *check = context;
    char name[256];

    if (!heap_holds(reference.address))
        return;
    enum generation age = reference_age(reference.address), owner = reference_age(check->object);
    bool valid = is_valid(reference);
    if (valid && (age >= owner || cards_cover(reference, age)))
        return;
    name_slot(check->object, reference.field, name, sizeof name);
    if (valid)
        FATAL("missing write barrier: %s (gen%d) was given a %s (gen%d) without %s", name, owner,
              object_type(reference_object(reference))->name, age, barrier_name(reference));
    if (check->is_after && check->gc->kind == KIND_BACKGROUND)
        FATAL(
            "missing write barrier: %s holds an object that a background collection did not find; "
            "the field that held it before was overwritten without its barrier, such as %s",
            name, barrier_name(reference));
    FATAL("%s holds %p, %s", name, (void *)*reference.slot, describe_bad_reference(reference));
}

static void check_object(uintptr_t object, void *context)
{
    struct check *check = context;
    uint64_t header = object_header(object);
    size_t id = header >> GCS_HEADER_TYPE_SHIFT_;
    uintptr_t previous = check->object;

    if (header & HEADER_FORWARDED || id == 0 || id >= type_count ||
        object_size(object) < types[id]->layout.size || !heap_covers(object_end(object) - 1) ||
        state_at(object_end(object) - 1) != state_at(object) || state_at(object) >= LINE_FREE ||
        (previous && object_end(previous) > object - WORD_BYTES))
        FATAL("the header of the object at %p is damaged: was there a write past the end of the %s "
              "before it?",
              (void *)object, previous ? object_type(previous)->name : "memory");
    check->object = object;
    check->object_bytes[object_generation(object)] += object_footprint(object);
    visit_object(walk_with(check_field, check), object);
}

/* The store of a reference into a word that its type does not list as one. */
struct unlisted {
    uintptr_t object, slot;
    const char *source;
};

static void note_form(struct reference reference, void *form)
{
    *(unsigned *)form = reference.form;
}

enum { NO_FORM = ~0u >> 1 };

/* The form of the reference that the object's type lists at `slot`, or NO_FORM. */
static unsigned form_at(uintptr_t object, uintptr_t slot)
{
    unsigned form = NO_FORM;

    visit_object((struct reference_walk){ note_form, &form, 0, slot, slot + 1 }, object);
    return form;
}

/* Keeps the first such store, unless the source of a later one is known and its own is not. */
static void note_if_unlisted(uintptr_t slot, const char *source, void *context)
{
    struct unlisted *found = context;
    uintptr_t object = heap_find_object(slot);

    if (object && slot >= object && form_at(object, slot) != FORM_PLAIN &&
        (!found->object || (source && !found->source)))
        *found = (struct unlisted){ object, slot, source };
}

static void check_stores(void)
{
    struct unlisted found = { 0 };
    char source[256] = "";

    stored_slots_take(note_if_unlisted, &found);
    if (!found.object)
        return;
    for (size_t i = 0; found.source && i + 1 < sizeof source && (i == 0 || source[i - 1]); i++)
        pages_read(&source[i], (uintptr_t)found.source + i, 1);

    unsigned form = form_at(found.object, found.slot);
    if (form != NO_FORM) {
        char name[256];
        name_slot(found.object, found.slot, name, sizeof name);
        FATAL("wrong write barrier: GCS_STORE was used in %s%son %s, which needs %s", source,
              *source ? ", " : "", name, barrier_name((struct reference){ .form = form }));
    }
    const struct gcs_type *type = object_type(found.object);
    size_t offset = found.slot - found.object;
    if (type->tail && offset >= type->layout.size) {
        offset = (offset - type->layout.size) % type->tail->layout.size;
        type = type->tail;
    }
    if (type == gcs_byte_type())
        FATAL("unlisted reference: a reference was stored in %s%sthe bytes of a %s, where the "
              "collector does not look; allocate it with a type that lists its references",
              source, *source ? ", among " : "", object_type(found.object)->name);
    FATAL("unlisted reference: a reference was stored in %s%sthe field at offset %zu of type '%s', "
          "which that type does not list; add a GCS_FIELD for it",
          source, *source ? ", " : "", offset, type->name);
}

static void check_root(struct reference reference, void *context)
{
    const struct root *root = context;

    if (heap_holds(reference.address) && !is_valid(reference))
        FATAL("root '%s' holds %p, %s", root->name, (void *)*reference.slot,
              describe_bad_reference(reference));
}

static void check_roots(void)
{
    FOR_EACH_RANGE (range, &roots)
        root_visit((const struct root *)range, check_root, range);
}

static void check_figures(const struct check *check)
{
    for (size_t generation = 0; generation < GENERATION_COUNT; generation++)
        if (check->object_bytes[generation] != heap.object_bytes[generation])
            FATAL("generation %zu holds %zu bytes of objects where %zu were counted: was there a "
                  "write past the end of an object?",
                  generation, check->object_bytes[generation], heap.object_bytes[generation]);
    FOR_EACH_SEGMENT (index) {
        size_t free_lines = 0;
        for (size_t line = segment_lines(index).first; line < segment_lines(index).end; line++)
            free_lines += heap.states[line] == LINE_FREE;
        if (free_lines != heap.segments[index].free_lines)
            FATAL("segment %zu has %zu free lines where %u were counted", index, free_lines,
                  heap.segments[index].free_lines);
    }
}

static void check_heap(const struct running_collection *gc, bool is_after)
{
    struct check check = { .gc = gc, .is_after = is_after };

    FOR_EACH_THREAD (thread)
        store_log_empty(&thread->log, GEN0, NULL);
    heap_index_all();
    heap_visit_objects(&heap.live, check_object, &check);
    if (!is_after)
        check_stores();
    check_roots();
    if (gen0_count_is_inexact)
        heap.object_bytes[GEN0] = check.object_bytes[GEN0];
    check_figures(&check);
}

static READS_ANY_MEMORY void list_suspects(uintptr_t low, uintptr_t high)
{
    for (; low + WORD_BYTES <= high; low += WORD_BYTES) {
        uintptr_t word = *(const volatile uintptr_t *)low;
        if (heap_holds(word) && is_object(word) && !ranges_find(&roots, low)) {
            words_push(&suspects, low);
            words_push(&suspects, object_type(word)->id);
        }
    }
}

/* A global may hold a pinned object. It is a mistake only once the object has moved or died. */
static READS_ANY_MEMORY void check_suspects(void)
{
    for (size_t i = 0; i < suspects.count; i += 2) {
        uintptr_t address = suspects.items[i], word = *(const volatile uintptr_t *)address;
        const struct gcs_type *type = types[suspects.items[i + 1]];
        char name[512];
        if (!heap_holds(word) || (is_object(word) && object_type(word) == type))
            continue;
        globals_describe(address, name, sizeof name);
        FATAL("unregistered root: %s holds a %s that has now moved or died; pass its address to "
              "gcs_add_root",
              name, type->name);
    }
}

void verify_note_fork(void)
{
    gen0_count_is_inexact = true;
}

void verify_before(struct running_collection *gc)
{
    check_heap(gc, false);
    if (gen0_count_is_inexact && gc->kind != KIND_BACKGROUND)
        gc->size_before[GEN0] = heap.object_bytes[GEN0];
    gen0_count_is_inexact = false;
    words_clear(&suspects);
    globals_locate();
    globals_visit(list_suspects);
    collection_end_phase(gc, PHASE_VERIFY);
}

void verify_after(struct running_collection *gc)
{
    check_heap(gc, true);
    check_suspects();
    collection_end_phase(gc, PHASE_VERIFY);
}
