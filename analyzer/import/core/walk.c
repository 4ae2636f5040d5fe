#include "analyzer/import/core/walk.h"

#include <xxhash.h>

#include "analyzer/base/hash.h"
#include "analyzer/base/order.h"
#include "analyzer/import/heap_import.h"

#define RECENT_BITS 10
#define HEAD_BYTES 16 /* an object's first word and its length; the smallest object has both */

/* Objects that the core has only in part are copied. This bounds that work for a damaged one. */
#define SPARE_COPIED_BYTES (UINT64_C(1) << 30)

struct core_walker {
    struct clr_walk *walk;
    struct clr_layouts *layouts;
    const struct core *core;
    struct heap_builder *heap;
    struct read_pace pace;
    unsigned space;
    uint64_t copy_room;
    const struct clr_layout *recent[1 << RECENT_BITS];
};

static inline uint64_t word_at(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline const struct clr_layout *layout_of(struct core_walker *walker, uint64_t type)
{
    const struct clr_layout **recent = &walker->recent[hash_spread(type) >> (64 - RECENT_BITS)];
    if (G_UNLIKELY(!*recent || (*recent)->address != type))
        *recent = clr_layout_of(walker->layouts, type);
    return *recent;
}

static inline uint32_t add_slots(struct heap_builder *heap, const struct clr_layout *layout,
                                 const uint8_t *data)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < layout->slot_count; i++) {
        uint64_t target = word_at(data + layout->slots[i].offset);
        if (target) {
            heap_builder_add_reference(heap, target, layout->slots[i].label);
            count++;
        }
    }
    return count;
}

/* An element's index is kept with the name of its field, in the way that a local's frame is. */
static uint32_t add_struct_element(struct heap_builder *heap, const struct clr_layout *layout,
                                   const uint8_t *element, uint32_t index)
{
    size_t first = heap->edge_count;
    uint32_t count = add_slots(heap, layout, element);
    for (size_t edge = first; edge < heap->edge_count; edge++)
        heap->labels[edge] = label_for_local(&heap->details, heap->labels[edge], index);
    return count;
}

/* Returns the number of references, and gives that of the elements which have any. */
static uint32_t add_elements(struct heap_builder *heap, const struct clr_layout *layout,
                             const uint8_t *element, uint32_t length, uint32_t *used)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < length; i++, element += layout->element_bytes) {
        uint32_t added = 1;
        if (layout->form == FORM_STRUCT_ARRAY)
            added = add_struct_element(heap, layout, element, i);
        else if (word_at(element))
            heap_builder_add_reference(heap, word_at(element), label_for_element(i));
        else
            continue;
        count += added;
        *used += added > 0;
    }
    return count;
}

static void note_text(struct core_walker *walker, const struct clr_layout *layout, uint32_t node,
                      const uint8_t *data, uint32_t length)
{
    size_t offset =
        layout->class->is_string ? CLR_CHARACTERS_OFFSET : layout->base_bytes - CLR_WORD_BYTES;
    heap_builder_note_contents(walker->heap, node,
                               XXH3_64bits(data + offset, (size_t)length * layout->element_bytes));
    if (G_UNLIKELY(walker->walk->text_objects))
        g_array_append_val(walker->walk->text_objects, walker->heap->ids[node]);
}

/* `data` is all of the object, or NULL to add it without references. */
static inline uint32_t add_object(struct core_walker *walker, const struct clr_layout *layout,
                                  uint64_t address, const uint8_t *data, uint32_t length)
{
    struct heap_builder *heap = walker->heap;
    bool has_elements = layout->form == FORM_REFERENCE_ARRAY || layout->form == FORM_STRUCT_ARRAY;
    uint32_t count = 0, used = 0;
    if (data && has_elements)
        count =
            add_elements(heap, layout, data + layout->base_bytes - CLR_WORD_BYTES, length, &used);
    else if (data)
        count = add_slots(heap, layout, data);

    uint64_t bytes = layout->base_bytes + (uint64_t)length * layout->element_bytes;
    uint32_t node = heap_builder_add_object(heap, address, layout->type, bytes, count);
    heap_builder_place(heap, node, walker->space, false);
    if (layout->form == FORM_PLAIN || !data)
        return node;
    if (layout->form == FORM_REFERENCE_ARRAY)
        heap_builder_note_slots(heap, node, length, used, CLR_WORD_BYTES);
    else if (layout->form == FORM_TEXT)
        note_text(walker, layout, node, data, length);
    else if (layout->form == FORM_THREAD)
        g_array_append_val(walker->walk->thread_objects, address);
    return node;
}

/* A dump may leave out pages that were never touched, as in a large array. Those read as zero. */
static uint32_t add_scattered_object(struct core_walker *walker, const struct clr_layout *layout,
                                     uint64_t address, uint64_t bytes, uint32_t length)
{
    g_autofree uint8_t *copy = NULL;
    if (layout->class->has_references && bytes <= walker->copy_room) {
        walker->copy_room -= bytes;
        copy = g_try_malloc0(bytes);
    }
    if (copy)
        core_copy(walker->core, address, copy, bytes - CLR_WORD_BYTES);
    else if (layout->class->has_references)
        walker->walk->absent_bytes += bytes;
    return add_object(walker, layout, address, copy, length);
}

/* Reads objects from `at` while their heads lie in the range, up to `end`. Returns where it
 * stopped, which is `at` itself if no object is there. */
static uint64_t read_objects(struct core_walker *walker, const struct core_range *range,
                             uint64_t at, uint64_t end)
{
    const uint8_t *file = walker->core->input->data;
    uint64_t range_end = range->address + range->bytes, seen_bits = 0;

    while (at + HEAD_BYTES <= MIN(end, range_end)) {
        size_t offset = range->offset + (at - range->address);
        uint64_t first_word = word_at(file + offset);
        const struct clr_layout *layout = layout_of(walker, clr_type_in_header(first_word));
        if (G_UNLIKELY(!layout))
            break;
        uint32_t length = layout->element_bytes ? word_at(file + offset + CLR_LENGTH_OFFSET) : 0;
        uint64_t bytes = layout->base_bytes + (uint64_t)length * layout->element_bytes;
        uint64_t next = at + (bytes + CLR_WORD_BYTES - 1) / CLR_WORD_BYTES * CLR_WORD_BYTES;
        if (G_UNLIKELY(next > end))
            break;

        if (layout->form != FORM_FREE_SPACE) {
            /* The last word of an object's size is the header of the next one. */
            uint32_t node = G_LIKELY(next - CLR_WORD_BYTES <= range_end)
                                ? add_object(walker, layout, at, file + offset, length)
                                : add_scattered_object(walker, layout, at, bytes, length);
            walker->heap->details.offsets[node] = offset;
            seen_bits |= first_word;
        }
        read_pace_note(&walker->pace, offset);
        at = next;
    }
    walker->walk->saw_marks |= seen_bits & 1;
    return at;
}

/* Steps over what is no object, to the next word that is the address of a type already met.
 * Zeros that last to the end are memory that a thread has only just been given. */
static uint64_t skip_damage(struct core_walker *walker, const struct core_range *range,
                            uint64_t start, uint64_t end)
{
    const uint8_t *data = walker->core->input->data + range->offset;
    uint64_t at = start, last = MIN(end, range->address + range->bytes), bits = 0;
    for (; at + CLR_WORD_BYTES <= last; at += CLR_WORD_BYTES) {
        uint64_t word = word_at(data + (at - range->address));
        if (word && at > start &&
            g_hash_table_lookup(walker->layouts->by_address,
                                GSIZE_TO_POINTER(clr_type_in_header(word))))
            break;
        bits |= word;
    }
    bool is_at_end = at + CLR_WORD_BYTES > last;
    if (bits || !is_at_end) {
        walker->walk->first_damage =
            walker->walk->damaged_bytes ? walker->walk->first_damage : start;
        walker->walk->damaged_bytes += at - start;
    }
    return is_at_end ? last : at;
}

static void read_stretch(struct core_walker *walker, uint64_t at, uint64_t end)
{
    while (at < end) {
        const struct core_range *range = core_range_from(walker->core, at);
        uint64_t next;
        if (!range || range->address > at || range->is_lost) {
            next = !range ? end : range->address + (range->address > at ? 0 : range->bytes);
            walker->walk->absent_bytes += MIN(next, end) - at;
        } else if ((next = read_objects(walker, range, at, end)) == at) {
            next = skip_damage(walker, range, at, end);
        }
        at = next;
    }
}

/* Both segments and holes begin with their start. */
static int compare_starts(const void *left, const void *right)
{
    return COMPARE_ASCENDING(*(const uint64_t *)left, *(const uint64_t *)right);
}

static GArray *sorted_copy(GArray *list)
{
    GArray *copy = g_array_copy(list);
    g_array_sort(copy, compare_starts);
    return copy;
}

static void read_segment(struct core_walker *walker, const struct clr_segment *segment,
                         const GArray *holes)
{
    const struct clr_hole *hole = (const struct clr_hole *)holes->data;
    uint64_t at = segment->start;
    walker->space = walker->layouts->guessed ? 0 : HEAP_FIRST_SPACE + segment->generation;
    for (guint i = LOWER_BOUND(n, 0, holes->len, hole[n].start < at);
         i < holes->len && hole[i].start < segment->end; i++) {
        read_stretch(walker, at, hole[i].start);
        at = MAX(at, MAX(hole[i].start, hole[i].end));
    }
    read_stretch(walker, at, segment->end);

    if (!walker->space || segment->generation == CLR_FROZEN || segment->start == segment->end)
        return;
    const char *space =
        segment->generation <= CLR_GEN_2 ? "soh" : walker->heap->info.spaces[walker->space].name;
    heap_builder_add_segment(
        walker->heap,
        (struct heap_segment){ segment->start, segment->end - segment->start, space });
}

static bool is_sound(const struct clr_segment *segment, uint64_t previous_end)
{
    return segment->start >= previous_end && segment->start <= segment->end &&
           segment->end - segment->start <= HEAP_MAX_OBJECT_BYTES && segment->end <= INT64_MAX &&
           segment->generation <= CLR_FROZEN;
}

void clr_walk_heap(struct clr_walk *walk, struct clr_layouts *layouts,
                   const struct clr_process *process, bool lists_texts)
{
    g_autoptr(GArray) segments = sorted_copy(process->segments);
    g_autoptr(GArray) holes = sorted_copy(process->holes);
    struct core_walker walker = {
        .walk = walk,
        .layouts = layouts,
        .core = layouts->core,
        .heap = layouts->heap,
        .pace = read_pace_begin(layouts->core->input),
        .copy_room = layouts->core->input->size + SPARE_COPIED_BYTES,
    };
    *walk = (struct clr_walk){
        .thread_objects = g_array_new(false, false, sizeof(uint64_t)),
        .text_objects = lists_texts ? g_array_new(false, false, sizeof(uint64_t)) : NULL,
    };
    layouts->heap->details.has_numbered_labels = true;
    heap_builder_keep_offsets(layouts->heap);
    if (!layouts->guessed) {
        heap_builder_add_spaces_of(layouts->heap, runtime_described("dotnet"));
        heap_builder_add_space(layouts->heap, "frozen", SPACE_ROLE_NONE);
    }

    uint64_t previous_end = 0;
    for (guint i = 0; i < segments->len; i++) {
        const struct clr_segment *segment = &g_array_index(segments, struct clr_segment, i);
        if (is_sound(segment, previous_end)) {
            read_segment(&walker, segment, holes);
            previous_end = segment->end;
        } else {
            walk->has_unsound_segments = true;
        }
    }
}

void clr_walk_clear(struct clr_walk *walk)
{
    g_clear_pointer(&walk->thread_objects, g_array_unref);
    g_clear_pointer(&walk->text_objects, g_array_unref);
}

uint32_t clr_node_around(const struct heap_builder *heap, size_t node_count, uint64_t address)
{
    uint32_t node = LOWER_BOUND(n, 1, node_count, heap->ids[n] <= address) - 1;
    uint32_t size = heap->sizes[node];
    uint64_t bytes =
        size & SIZE_IS_HUGE ? g_array_index(heap->huge_sizes, uint64_t, size - SIZE_IS_HUGE) : size;
    return address - heap->ids[node] < bytes ? node : HEAP_ROOT;
}
