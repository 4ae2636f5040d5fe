#include "analyzer/record/dotnet/large_arrays.h"

#include <unistd.h>

#include "analyzer/base/order.h"

static void add_arrays_of(const struct core *core, struct clr_reader *reader,
                          const struct clr_segment *segment, GArray *arrays)
{
    uint64_t page = sysconf(_SC_PAGESIZE);
    for (uint64_t at = segment->start; at < segment->end;) {
        struct large_array array = { .address = at,
                                     .type = clr_type_in_header(core_word(core, at)),
                                     .length = (uint32_t)core_word(core, at + CLR_LENGTH_OFFSET) };
        const struct clr_class *class = clr_reader_class(reader, array.type);
        if (!class || class->base_bytes < CLR_WORD_BYTES)
            return;
        uint64_t bytes = class->base_bytes + array.length * class->element_bytes;
        array.start = (at + class->base_bytes + page - 1) / page * page;
        array.end = (at + bytes - CLR_WORD_BYTES) / page * page;
        array.is_in_one_piece = core_at(core, at, array.end - at);
        if (!class->has_references && !class->is_free_space && array.start < array.end &&
            array.end <= segment->end)
            g_array_append_val(arrays, array);
        at += (bytes + CLR_WORD_BYTES - 1) / CLR_WORD_BYTES * CLR_WORD_BYTES;
    }
}

static int compare_addresses(const void *left, const void *right)
{
    return COMPARE_ASCENDING(((const struct large_array *)left)->address,
                             ((const struct large_array *)right)->address);
}

GArray *large_arrays_find(const struct core *core, struct clr_reader *reader)
{
    GArray *arrays = g_array_new(false, false, sizeof(struct large_array));
    const GArray *segments = clr_reader_process(reader)->segments;
    for (guint i = 0; i < segments->len; i++) {
        const struct clr_segment *segment = &g_array_index(segments, struct clr_segment, i);
        if (segment->generation == CLR_LARGE || segment->generation == CLR_PINNED)
            add_arrays_of(core, reader, segment, arrays);
    }
    g_array_sort(arrays, compare_addresses);
    return arrays;
}

const struct large_array *large_array_from(const GArray *arrays, uint64_t address)
{
    if (!arrays)
        return NULL;
    const struct large_array *all = (const struct large_array *)arrays->data;
    guint found = LOWER_BOUND(i, 0, arrays->len, all[i].end <= address);
    return found < arrays->len ? &all[found] : NULL;
}

bool large_arrays_drop_gone(GArray *arrays, const struct core *core)
{
    struct large_array *all = (struct large_array *)arrays->data;
    guint count = arrays->len, kept = 0;
    for (guint i = 0; i < count; i++)
        if (clr_type_in_header(core_word(core, all[i].address)) == all[i].type &&
            (uint32_t)core_word(core, all[i].address + CLR_LENGTH_OFFSET) == all[i].length)
            all[kept++] = all[i];
    g_array_set_size(arrays, kept);
    return kept < count;
}
