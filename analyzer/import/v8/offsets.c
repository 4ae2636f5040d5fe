/* Notes where in the file a snapshot's texts lie, so that they can be read when they are asked for.
 * A node's row holds only numbers. What is worth finding again is its name, the names of its edges,
 * and the indices that are withheld. */
#include "analyzer/import/v8/graph.h"
#include "analyzer/import/v8/scan.h"

/* Turns ascending offsets in the UTF-8 text into those of the UTF-16 file that it was made from. */
static void count_in_file(const struct v8_snapshot *snapshot, uint64_t *offsets, size_t count)
{
    const uint8_t *text = snapshot->input->data;
    uint64_t at = 0, units = 1; /* the byte order mark */
    for (size_t i = 0; snapshot->was_utf16 && i < count; i++) {
        for (uint64_t end = offsets[i]; at < end; at++)
            units += ((text[at] & 0xc0) != 0x80) + (text[at] >= 0xf0);
        offsets[i] = 2 * units;
    }
}

void v8_note_name_offsets(const struct v8_snapshot *snapshot)
{
    struct heap_details *details = &snapshot->heap->details;
    size_t string_count = details->key_count = snapshot->string_offsets->len;
    uint64_t *strings = details->key_offsets = FLAT_NEW(uint64_t, string_count);
    for (size_t i = 0; i < string_count; i++)
        strings[i] = g_array_index(snapshot->string_offsets, size_t, i);
    count_in_file(snapshot, strings, string_count);

    size_t node_count = snapshot->heap->node_count;
    uint64_t *offsets = details->offsets = FLAT_NEW(uint64_t, node_count);
    offsets[HEAP_ROOT] = 0;
    for (uint32_t node = V8_ROOT_NODE; node < node_count; node++) {
        uint32_t name = v8_name_of(snapshot, node);
        offsets[node] = name < string_count ? strings[name] : 0;
    }
}

/* Moves forward to the number at `position` in the list of edges. */
static void move_to(const struct v8_snapshot *snapshot, struct scan_mark *at, unsigned *next_mark,
                    uint64_t position)
{
    const GArray *marks = snapshot->edge_marks;
    while (*next_mark < marks->len &&
           g_array_index(marks, struct scan_mark, *next_mark).position <= position)
        *at = g_array_index(marks, struct scan_mark, (*next_mark)++);
    struct cursor in = { .data = snapshot->input->data,
                         .offset = at->offset,
                         .size = snapshot->input->size };
    while (at->position < position && cursor_left(&in) > 0)
        at->position += cursor_u8(&in) == ',';
    scan_peek(&in);
    at->offset = in.offset;
}

void v8_note_index_offsets(const struct v8_snapshot *snapshot)
{
    struct heap_details *details = &snapshot->heap->details;
    size_t count = snapshot->keyed_elements->len, string_count = details->key_count;
    if (count == 0)
        return;
    uint64_t *all = FLAT_NEW(uint64_t, string_count + count), *offsets = all + string_count;
    memcpy(all, details->key_offsets, string_count * sizeof *all);
    flat_free(details->key_offsets);
    details->key_offsets = all;
    details->key_count += count;

    struct scan_mark at = { 0 };
    unsigned next_mark = 0;
    for (size_t i = 0; i < count; i++) {
        size_t edge = g_array_index(snapshot->keyed_elements, size_t, i);
        move_to(snapshot, &at, &next_mark,
                edge * snapshot->meta.edge_width + snapshot->meta.edge_name);
        offsets[i] = at.offset;
    }
    count_in_file(snapshot, offsets, count);
}
