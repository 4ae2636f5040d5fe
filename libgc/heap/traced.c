#include "libgc/heap/traced.h"

#include <sched.h>
#include <stdatomic.h>

#include "libgc/heap/walk.h"
#include "libgc/os/working_memory.h"

struct gcs_tracer {
    reference_visitor *visit;
    void *context;
    uintptr_t field;
};

/* For each line, a bit for each value whose references the marker has been given. */
static _Atomic uint32_t *reported;

/* The value that the marker is about to read, or is reading. */
static _Atomic uintptr_t marker_reads;

void traced_begin_marking(void)
{
    size_t bytes = heap.bytes / LINE_BYTES * sizeof *reported;

    if (reported)
        os_discard((void *)reported, bytes);
    else if (forms_in_use.forms & FORM_TRACED)
        reported = working_memory_map(bytes);
}

static bool is_reported(uintptr_t field)
{
    return reported[line_of(field)] & word_bit(field);
}

static void note_reported(uintptr_t field)
{
    reported[line_of(field)] |= word_bit(field);
}

/* The marker names its value before it tests the bit, and the program sets the bit before it looks
 * at that name. So at least one of them sees the other. */
void visit_traced(uintptr_t field, const struct slot_rule *rule, reference_visitor *visit,
                  void *context, unsigned flags)
{
    struct gcs_tracer tracer = { visit, context, field };

    if (!(flags & WALK_AS_MARKER)) {
        rule->trace((void *)field, &tracer);
        return;
    }
    marker_reads = field;
    if (!is_reported(field)) {
        rule->trace((void *)field, &tracer);
        note_reported(field);
    }
    atomic_store_explicit(&marker_reads, 0, memory_order_release);
}

void traced_take_from_marker(uintptr_t field, reference_visitor *visit, void *context)
{
    if (!reported)
        return;
    if (!is_reported(field)) {
        uintptr_t object = heap_find_unmoving(field);
        if (object)
            visit_object((struct reference_walk){ visit, context, 0, field, field + 1 }, object);
        note_reported(field);
    }
    while (marker_reads == field)
        sched_yield();
}

static void pass_on(struct reference reference, void *context)
{
    const struct gcs_tracer *tracer = context;

    reference.field = tracer->field;
    reference.form |= FORM_TRACED;
    if (heap_holds(reference.address))
        tracer->visit(reference, tracer->context);
}

void gcs_trace(gcs_tracer *tracer, void *slot_address)
{
    visit_plain(walk_with(pass_on, tracer), (uintptr_t)slot_address);
}

void gcs_trace_array(gcs_tracer *tracer, void *first, const gcs_type *element, size_t count)
{
    visit_elements(walk_with(pass_on, tracer), (uintptr_t)first, element, count);
}
