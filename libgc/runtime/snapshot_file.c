#include "libgc/runtime/snapshot_file.h"

#include <errno.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#include "libgc/collect/finalization.h"
#include "libgc/collect/lifetimes.h"
#include "libgc/collect/phases.h"
#include "libgc/collect/weak.h"
#include "libgc/heap/walk.h"
#include "libgc/roots/roots.h"
#include "libgc/roots/stacks.h"
#include "libgc/runtime/snapshot_values.h"

enum { THREAD_NAME_BYTES = 16 };

struct snapshot_writer {
    struct snapshot_output file;
    bool with_values;
    struct running_collection trace;
    struct word_map sample_stacks;
    struct word_map on_stack; /* for each object, the stack that it was last listed for */
    const struct gcs_stack *named_stack;
    char stack_name[48];
    uint32_t pid;
    uint64_t hash_key;
    uintptr_t object; /* the latest written */
    uint64_t references, unreachable_objects, unreachable_bytes;
};

static void put_word(struct snapshot_writer *out, uintptr_t object)
{
    put_number(&out->file, (object - heap.base) / WORD_BYTES);
}

static void put_field_names(struct snapshot_writer *out, const struct gcs_type *type)
{
    size_t count = type ? type->field_count : 0;

    put_number(&out->file, count);
    for (size_t i = 0; i < count; i++)
        put_text(&out->file, type->field_names[i]);
}

static void put_types(struct snapshot_writer *out)
{
    for (uint32_t id = 1; id < type_count; id++) {
        put_number(&out->file, SNAPSHOT_TYPE);
        put_number(&out->file, id);
        put_text(&out->file, types[id]->name);
        put_number(&out->file, types[id]->kind);
        put_number(&out->file, type_snapshot_flags(types[id]));
        put_field_names(out, types[id]);
        put_field_names(out, types[id]->tail);
    }
}

static bool is_in_file(const struct snapshot_writer *out, uintptr_t reference)
{
    return heap_holds(reference) && marks_have(&out->trace.traversal.marks, reference);
}

static void put_root(struct snapshot_writer *out, enum snapshot_root_kind kind, const char *name,
                     size_t position, uintptr_t object)
{
    if (!is_in_file(out, object))
        return;
    put_number(&out->file, SNAPSHOT_ROOT);
    put_number(&out->file, kind);
    put_text(&out->file, name);
    put_number(&out->file, position);
    put_word(out, object);
}

/* As "thread 4711 (worker)". The writer may be a clone, so /proc/self would not have the thread. */
static void name_stack(struct snapshot_writer *out, const struct gcs_stack *stack)
{
    char *name = out->stack_name, title[THREAD_NAME_BYTES];
    size_t room = sizeof out->stack_name;

    out->named_stack = stack;
    if (!stack->tid) {
        snprintf(name, room, "fiber at %p", (void *)stack->range.low);
        return;
    }
    os_thread_name((pid_t)out->pid, stack->tid, title, sizeof title);
    if (*title)
        snprintf(name, room, "thread %d (%s)", stack->tid, title);
    else
        snprintf(name, room, "thread %d", stack->tid);
}

static void put_stack_root(uintptr_t object, const struct gcs_stack *stack, void *context)
{
    struct snapshot_writer *out = context;
    uintptr_t *listed_for = word_map_add(&out->on_stack, object);

    if (*listed_for == (uintptr_t)stack)
        return;
    *listed_for = (uintptr_t)stack;
    if (stack != out->named_stack)
        name_stack(out, stack);
    put_root(out, SNAPSHOT_ROOT_STACK, out->stack_name, 0, object);
}

static void put_queued_root(uintptr_t *slot, void *out)
{
    put_root(out, SNAPSHOT_ROOT_FINALIZER_QUEUE, "finalizer queue", 0, *slot);
}

static void put_handles(struct snapshot_writer *out)
{
    static const struct {
        enum snapshot_root_kind kind;
        const char *name;
    } as_root[HANDLE_DEPENDENT] = {
        [GCS_HANDLE_STRONG] = { SNAPSHOT_ROOT_STRONG_HANDLE, "strong handle" },
        [GCS_HANDLE_PINNED] = { SNAPSHOT_ROOT_PINNED_HANDLE, "pinned handle" },
        [GCS_HANDLE_WEAK] = { SNAPSHOT_ROOT_WEAK_HANDLE, "weak handle" },
        [GCS_HANDLE_WEAK_LONG] = { SNAPSHOT_ROOT_WEAK_HANDLE, "long weak handle" },
    };

    for (size_t kind = 0; kind < HANDLE_KINDS; kind++) {
        const struct words *handles = &out->trace.handles->of_kind[kind];
        for (size_t i = 0; i < handles->count; i++) {
            const struct gcs_handle *handle = handle_at(handles, i);
            if (kind != HANDLE_DEPENDENT) {
                put_root(out, as_root[kind].kind, as_root[kind].name, 0, handle->object);
            } else if (!heap_holds(handle->object)) {
                put_root(out, SNAPSHOT_ROOT_STRONG_HANDLE, "dependent handle", 0, handle->value);
            } else if (is_in_file(out, handle->object) && is_in_file(out, handle->value)) {
                put_number(&out->file, SNAPSHOT_DEPENDENT);
                put_word(out, handle->object);
                put_word(out, handle->value);
            }
        }
    }
}

struct root_writer {
    struct snapshot_writer *out;
    const struct root *root;
};

/* A root of structs is named with the field, as in "frames.closure". */
static void put_registered_root(struct reference reference, void *context)
{
    const struct root_writer *writer = context;
    const struct root *root = writer->root;
    size_t size = root->element->layout.size, offset = reference.field - root->range.low;
    size_t position = root->range.high - root->range.low > size ? offset / size + 1 : 0;
    const char *field = root->element->field_names[type_slot_index(root->element, offset % size)];
    char name[256];

    if (*field)
        snprintf(name, sizeof name, "%s.%s", root->name, field);
    put_root(writer->out, SNAPSHOT_ROOT_SLOT, *field ? name : root->name, position,
             reference_object(reference));
}

static void put_roots(struct snapshot_writer *out)
{
    FOR_EACH_RANGE (range, &roots) {
        struct root_writer writer = { out, (const struct root *)range };
        root_visit(writer.root, put_registered_root, &writer);
    }
    stacks_visit(GEN2, put_stack_root, out, NULL);
    finalization_visit_queue(GEN2, put_queued_root, out);
    put_handles(out);
}

static inline void put_reference(struct reference reference, void *context)
{
    struct snapshot_writer *out = context;
    uintptr_t target = reference_object(reference);
    if (!is_in_file(out, target))
        return;
    int64_t words = (int64_t)(target - out->object) / WORD_BYTES;

    put_number(&out->file,
               type_slot_index(object_type(out->object), reference.field - out->object) + 1);
    put_number(&out->file, (uint64_t)words << 1 ^ (uint64_t)(words >> 63));
    out->references++;
}

/* Keyed with a secret that is thrown away, so that contents cannot be guessed from it. Padding is
 * zero, so it can be read with the rest. */
static uint64_t hash_contents(uintptr_t object, uint64_t key)
{
    uint64_t hash = word_scramble(key ^ object_size(object));
    for (const uint64_t *word = (const uint64_t *)object; (uintptr_t)word < object_end(object);
         word++)
        hash = word_scramble(hash ^ *word) + key;
    return hash;
}

static bool has_comparable_contents(const struct snapshot_writer *out, const struct gcs_type *type)
{
    return out->hash_key && type->field_count == 0 &&
           (type->tail ? type->tail->field_count == 0 : type->kind == GCS_KIND_STRING);
}

static void put_object(uintptr_t object, void *context)
{
    struct snapshot_writer *out = context;

    if (!is_in_file(out, object)) {
        out->unreachable_objects++;
        out->unreachable_bytes += object_footprint(object);
        return;
    }
    const struct gcs_type *type = object_type(object);
    const uintptr_t *stack = word_map_find(&out->sample_stacks, object);
    bool is_hashed =
        has_comparable_contents(out, type) && object_size(object) <= SNAPSHOT_LARGEST_HASHED;

    put_number(&out->file, SNAPSHOT_OBJECT);
    put_number(&out->file, (object - out->object) / WORD_BYTES);
    put_number(&out->file, type->id);
    put_number(&out->file, object_footprint(object) / WORD_BYTES);
    put_number(&out->file, object_generation(object) | (stack ? SNAPSHOT_OBJECT_SAMPLED : 0) |
                               (is_hashed ? SNAPSHOT_OBJECT_HASHED : 0));
    if (type->tail)
        put_number(&out->file, object_length(object));
    if (stack)
        put_number(&out->file, *stack);
    if (is_hashed)
        put_bytes(&out->file, &(uint64_t){ hash_contents(object, out->hash_key) },
                  sizeof(uint64_t));
    out->object = object;
    visit_object(walk_with(put_reference, out), object);
    put_number(&out->file, 0);
    if (out->with_values)
        put_values(&out->file, object);
}

static void put_heap(struct snapshot_writer *out)
{
    out->object = heap.base;
    FOR_EACH_SEGMENT (index) {
        put_number(&out->file, SNAPSHOT_SEGMENT);
        put_number(&out->file, space_of(heap.base + index * SEGMENT_BYTES));
        put_number(&out->file, index * SEGMENT_BYTES);
        put_number(&out->file, SEGMENT_BYTES);
        put_number(&out->file, (size_t)heap.segments[index].free_lines * LINE_BYTES);
        segment_visit_objects(index, &heap.live, put_object, out);
    }
    put_number(&out->file, SNAPSHOT_END);
    put_number(&out->file, out->references);
    put_number(&out->file, out->unreachable_objects);
    put_number(&out->file, out->unreachable_bytes);
}

static void count_object(uintptr_t object, void *count)
{
    (void)object;
    ++*(uint64_t *)count;
}

static void mark_reachable(struct running_collection *trace, struct marks marks)
{
    heap_index_all();
    trace->request.generation = GEN2;
    traversal_reset(&trace->traversal, marks, LINE_GEN0, LINE_GEN2_NEW);
    phase_find_pins(trace);
    phase_trace_roots(trace, true);
    weak_trace_dependents(&trace->traversal, &trace->handles->of_kind[HANDLE_DEPENDENT]);
}

int snapshot_write(int fd, struct snapshot_header header, bool with_values)
{
    struct snapshot_writer out = { .with_values = with_values, .pid = header.pid };
    struct marks marks;

    if (!marks_map(&marks))
        return ENOMEM;
    output_begin(&out.file, fd);
    if (getrandom(&out.hash_key, sizeof out.hash_key, GRND_NONBLOCK) != sizeof out.hash_key)
        out.hash_key = 0;
    mark_reachable(&out.trace, marks);
    lifetimes_list_stacks(&out.sample_stacks);

    memcpy(header.magic, SNAPSHOT_MAGIC, sizeof header.magic);
    header.version = SNAPSHOT_VERSION;
    header.header_bytes = sizeof header;
    heap_visit_objects(&marks, count_object, &header.objects);
    put_bytes(&out.file, &header, sizeof header);
    if (with_values)
        put_layouts(&out.file);
    put_types(&out);
    put_roots(&out);
    put_heap(&out);

    word_map_free(&out.sample_stacks);
    word_map_free(&out.on_stack);
    words_free(&out.trace.pins);
    words_free(&out.trace.store_targets);
    words_free(&out.trace.traversal.stack);
    marks_unmap(&marks);
    return output_end(&out.file);
}
