#include "analyzer/model/heap/details.h"

#include "analyzer/model/heap/flat.h"

void heap_details_init(struct heap_details *details)
{
    *details = (struct heap_details){
        .threads = g_array_new(false, false, sizeof(struct listed_thread)),
        .frames = g_array_new(false, false, sizeof(struct listed_frame)),
        .locals = g_array_new(false, false, sizeof(struct split_label)),
        .scripts = g_ptr_array_new(),
        .location_scripts = g_array_new(false, false, sizeof(uint32_t)),
        .location_lines = g_array_new(false, false, sizeof(uint32_t)),
        .location_columns = g_array_new(false, false, sizeof(uint32_t)),
        .texts = g_string_chunk_new(1 << 12),
    };
}

static void free_large_arrays(struct heap_details *details)
{
    FLAT_FREE(details->offsets);
    FLAT_FREE(details->locations);
    FLAT_FREE(details->key_offsets);
}

void heap_details_clear(struct heap_details *details)
{
    free_large_arrays(details);
    g_array_unref(details->threads);
    g_array_unref(details->frames);
    g_array_unref(details->locals);
    g_ptr_array_unref(details->scripts);
    g_array_unref(details->location_scripts);
    g_array_unref(details->location_lines);
    g_array_unref(details->location_columns);
    g_string_chunk_free(details->texts);
}

static char *keep_text(struct heap_details *details, const char *text)
{
    return text ? g_string_chunk_insert_const(details->texts, text) : NULL;
}

uint32_t heap_details_add_stack(struct heap_details *details, const struct heap_frame *frames,
                                uint32_t count)
{
    for (uint32_t depth = 0; depth < count; depth++) {
        struct listed_frame listed = { details->stack_count, depth, frames[depth] };
        listed.frame.function = keep_text(details, listed.frame.function);
        listed.frame.file = keep_text(details, listed.frame.file);
        g_array_append_val(details->frames, listed);
    }
    return details->stack_count++;
}

void heap_details_add_thread(struct heap_details *details, struct listed_thread thread)
{
    thread.name = keep_text(details, thread.name);
    g_array_append_val(details->threads, thread);
}

uint32_t heap_details_add_script(struct heap_details *details, const char *name)
{
    g_ptr_array_add(details->scripts, keep_text(details, name));
    return details->scripts->len - 1;
}

uint32_t heap_details_add_location(struct heap_details *details, uint32_t script, uint32_t line,
                                   uint32_t column)
{
    g_array_append_val(details->location_scripts, script);
    g_array_append_val(details->location_lines, line);
    g_array_append_val(details->location_columns, column);
    return details->location_scripts->len;
}

uint32_t label_for_local(struct heap_details *details, uint32_t label, uint32_t depth)
{
    if (details->locals->len == LABEL_HAS_FRAME)
        return label;
    struct split_label local = { label, depth + 1 };
    g_array_append_val(details->locals, local);
    return LABEL_HAS_FRAME | (details->locals->len - 1);
}

struct splitting {
    const struct heap_details *details;
    uint32_t *labels, *numbers;
};

static void split_range(void *context, size_t first, size_t end)
{
    const struct splitting job = *(const struct splitting *)context;
    memset(job.numbers + first, 0, (end - first) * sizeof *job.numbers);
    for (size_t edge = first; edge < end; edge++) {
        if (job.labels[edge] < HEAP_MAX_LABELS)
            continue;
        struct split_label split = label_split(job.details, job.labels[edge]);
        job.labels[edge] = split.label;
        job.numbers[edge] = split.detail;
    }
}

bool heap_details_split_labels(const struct heap_details *details, uint32_t *labels, size_t count,
                               const struct column_sink *sink, GError **error)
{
    if (!details->has_numbered_labels)
        return true;
    FLAT_AUTO uint32_t *numbers = FLAT_NEW(uint32_t, count);
    flat_for_ranges(count, split_range, &(struct splitting){ details, labels, numbers });
    return sink_write(sink, EDGE_DETAIL, numbers, count, error);
}

bool heap_details_write(struct heap_details *details, size_t node_count,
                        const struct column_sink *sink, GError **error)
{
    size_t location_count = details->location_scripts->len;
    const struct {
        enum heap_column column;
        const void *values;
        size_t count;
    } columns[] = {
        { PLACE_OFFSET, details->offsets, node_count },
        { PLACE_LOCATION, details->locations, node_count },
        { KEY_OFFSET, details->key_offsets, details->key_count },
        { LOCATION_SCRIPT, details->location_scripts->data, location_count },
        { LOCATION_LINE, details->location_lines->data, location_count },
        { LOCATION_COLUMN, details->location_columns->data, location_count },
        { COPY_BYTE, details->copy.bytes, details->copy.size },
    };
    bool ok = true;
    for (size_t i = 0; ok && i < G_N_ELEMENTS(columns); i++)
        ok = !columns[i].values ||
             sink_write(sink, columns[i].column, columns[i].values, columns[i].count, error);
    free_large_arrays(details);
    return ok;
}
