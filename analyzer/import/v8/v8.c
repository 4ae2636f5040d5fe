/* Heap snapshots of Node and Chrome: one JSON object, read in a single pass. */
#include "analyzer/import/source_file.h"
#include "analyzer/import/v8/declared.h"
#include "analyzer/import/v8/graph.h"
#include "analyzer/import/v8/scan.h"
#include "analyzer/import/v8/shown_names.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static void take_nodes(void *context, const uint64_t *row, size_t count)
{
    struct v8_snapshot *snapshot = context;
    const struct v8_meta meta = snapshot->meta;
    uint64_t greatest_name = snapshot->greatest_name;
    for (; count > 0; count--, row += meta.node_width) {
        if (row[meta.node_type] >= meta.node_type_count || row[meta.node_edges] > UINT32_MAX) {
            snapshot->fault = "a node has an unknown type, or too many edges";
            return;
        }
        greatest_name = MAX(greatest_name, row[meta.node_name]);
        uint32_t node =
            heap_builder_add_object(snapshot->heap, row[meta.node_id], row[meta.node_name],
                                    row[meta.node_size], row[meta.node_edges]);
        uint64_t attachment =
            meta.node_detachedness < meta.node_width ? row[meta.node_detachedness] : 0;
        snapshot->heap->states[node] =
            row[meta.node_type] | (attachment <= V8_DETACHED ? attachment : 0)
                                      << V8_ATTACHMENT_SHIFT;
    }
    snapshot->greatest_name = MIN(greatest_name, UINT32_MAX);
}

static void take_edges(void *context, const uint64_t *row, size_t count)
{
    struct v8_snapshot *snapshot = context;
    struct heap_builder *heap = snapshot->heap;
    const struct v8_meta *meta = &snapshot->meta;
    if (count == 0)
        return;
    while (heap->edge_capacity - heap->edge_count < count)
        if (!heap_builder_grow_edges(heap))
            return;

    /* This runs for every edge, so it keeps all that it needs in local variables. */
    const uint64_t *types = row + meta->edge_type, *names = row + meta->edge_name;
    const uint64_t *offsets = row + meta->edge_target;
    uint64_t *targets = heap->targets + heap->edge_count, greatest_name = snapshot->greatest_name;
    uint32_t *labels = heap->labels + heap->edge_count;
    uint64_t node_width = meta->node_width, node_count = meta->node_count;
    uint64_t width = meta->edge_width, type_count = meta->edge_type_count;
    for (size_t i = 0, at = 0; i < count; i++, at += width) {
        uint64_t target = offsets[at] / node_width, name = names[at];
        if (types[at] >= type_count || target >= node_count || offsets[at] % node_width != 0) {
            snapshot->fault = "an edge has an unknown type, or leads to no node";
            return;
        }
        enum v8_edge_type type = meta->edge_types[types[at]];
        if (type == V8_ELEMENT || type == V8_UNNAMED)
            name = MIN(name, V8_UNKNOWN_INDEX);
        else
            greatest_name = MAX(greatest_name, name);
        targets[i] = V8_ROOT_NODE + target;
        labels[i] = name << V8_EDGE_TYPE_BITS | type;
    }
    heap->edge_count += count;
    snapshot->greatest_name = MIN(greatest_name, UINT32_MAX);
}

static bool read_strings(struct v8_snapshot *snapshot, struct cursor *in, struct read_pace *pace,
                         GError **error)
{
    bool more = scan_take(in, '[');
    while (more && scan_peek(in) == '"' && snapshot->string_offsets->len < V8_MAX_STRINGS) {
        size_t start = in->offset;
        scan_skip_string(in);
        if (!in->overrun)
            g_array_append_val(snapshot->string_offsets, start);
        more = scan_take(in, ',');
        read_pace_note(pace, in->offset);
    }
    return scan_take(in, ']') || in->overrun ||
           CURSOR_FAIL(in, error, "the list of strings is malformed, or longer than 2^29");
}

char *v8_string(const struct v8_snapshot *snapshot, uint32_t number)
{
    if (number >= snapshot->string_offsets->len)
        return NULL;
    return scan_string_at(snapshot->input, g_array_index(snapshot->string_offsets, size_t, number));
}

uint32_t v8_string_as_number(const struct v8_snapshot *snapshot, uint32_t number)
{
    if (number >= snapshot->string_offsets->len)
        return HEAP_NONE;
    const uint8_t *first =
        snapshot->input->data + g_array_index(snapshot->string_offsets, size_t, number) + 1;
    const uint8_t *end = first;
    uint64_t value = 0;
    for (; g_ascii_isdigit(*end) && value < HEAP_NONE; end++)
        value = value * 10 + (*end - '0');
    return end > first && *end == '"' ? MIN(value, HEAP_NONE) : HEAP_NONE;
}

static bool read_locations(struct v8_snapshot *snapshot, struct cursor *in, struct read_pace *pace,
                           GError **error)
{
    struct row_taker taker = { snapshot->meta.location_width, v8_take_locations,
                               .context = snapshot };
    return scan_rows(in, &taker, pace, error);
}

/* Takes a member's name and its colon. NULL if something else is next. */
static char *read_key(const struct input *input, struct cursor *in)
{
    if (scan_peek(in) != '"')
        return NULL;
    size_t start = in->offset;
    scan_skip_string(in);
    return scan_take(in, ':') ? scan_string_at(input, start) : NULL;
}

static bool read_member(struct v8_snapshot *snapshot, struct cursor *in, struct read_pace *pace,
                        GError **error)
{
    g_autofree char *key = read_key(snapshot->input, in);
    if (!key)
        return in->overrun || CURSOR_FAIL(in, error, "the snapshot is not valid JSON");
    if (g_str_equal(key, "strings"))
        return read_strings(snapshot, in, pace, error);
    struct row_taker nodes = { snapshot->meta.node_width, take_nodes, .context = snapshot };
    struct row_taker edges = { snapshot->meta.edge_width, take_edges, snapshot,
                               .wraps_negatives = true, .marks = snapshot->edge_marks };
    if (g_str_equal(key, "nodes"))
        return scan_rows(in, &nodes, pace, error);
    if (g_str_equal(key, "edges"))
        return scan_rows(in, &edges, pace, error);
    if (g_str_equal(key, "locations") && snapshot->meta.location_width) {
        if (snapshot->heap->node_count > V8_ROOT_NODE)
            return read_locations(snapshot, in, pace, error);
        snapshot->early_locations_at = in->offset;
    }
    scan_skip_value(in);
    return true;
}

/* Steps over the brace that opens the file's one object. */
static bool enter_object(struct cursor *in)
{
    if (in->size >= 3 && memcmp(in->data, BYTE_ORDER_MARK, 3) == 0)
        in->offset = 3;
    return scan_take(in, '{');
}

/* Leaves the cursor at the value of "snapshot". V8 writes that member first, but a tool that sorts
 * keys, as `jq -S` does, moves it behind the nodes and edges that it describes. */
static bool find_header(const struct input *input, struct cursor *in, GError **error)
{
    for (bool more = true; more; more = scan_take(in, ',')) {
        g_autofree char *key = read_key(input, in);
        if (g_strcmp0(key, "snapshot") == 0)
            return true;
        size_t start = in->offset;
        scan_skip_value(in);
        input_release(input, start, in->offset - start);
    }
    return FAIL(error,
                "the JSON ends at byte %zu without the member \"snapshot\", which a V8 heap "
                "snapshot needs",
                in->offset);
}

/* Takes a copy of the cursor, because the members before the header are still to be read. */
static bool read_header(struct v8_snapshot *snapshot, struct cursor members, GError **error)
{
    struct cursor *in = &members;
    if (!find_header(snapshot->input, in, error))
        return false;
    size_t start = in->offset;
    scan_skip_value(in);
    if (!cursor_check(in, "the snapshot's header", error) ||
        !v8_meta_parse(&snapshot->meta, in->data + start, in->offset - start, error))
        return false;
    if (snapshot->meta.node_count > HEAP_MAX_OBJECTS ||
        snapshot->meta.edge_count > HEAP_MAX_REFERENCES)
        return FAIL(error,
                    "the snapshot claims %" PRIu64 " nodes and %" PRIu64 " edges, which is beyond "
                    "gcscope's limit of 2,000,000,000 and 4,000,000,000",
                    snapshot->meta.node_count, snapshot->meta.edge_count);
    return true;
}

static bool check_whole(const struct v8_snapshot *snapshot, GError **error)
{
    const struct heap_builder *heap = snapshot->heap;
    if (heap->node_count - 1 != snapshot->meta.node_count ||
        heap->edge_count != snapshot->meta.edge_count || heap->claimed_edges != heap->edge_count)
        return FAIL(error,
                    "the snapshot is damaged: it claims %" PRIu64 " nodes and %" PRIu64
                    " edges, but holds %zu nodes, which own %" PRIu64 " of its %zu edges",
                    snapshot->meta.node_count, snapshot->meta.edge_count, heap->node_count - 1,
                    heap->claimed_edges, heap->edge_count);
    return snapshot->greatest_name < snapshot->string_offsets->len ||
           FAIL(error, "the snapshot is damaged: a name is not among its strings");
}

static bool warn_of_cut(struct import *import, const struct v8_snapshot *snapshot, GError **error)
{
    struct heap_builder *heap = snapshot->heap;
    return heap_import_warn(import, heap, error,
                            "the snapshot is cut short at byte %zu: it holds %zu of %" PRIu64
                            " nodes and %zu of %" PRIu64 " edges, and %s names are missing",
                            import->input->size, heap->node_count - 1, snapshot->meta.node_count,
                            heap->edge_count, snapshot->meta.edge_count,
                            snapshot->string_offsets->len ? "some" : "all");
}

static bool read_snapshot(struct import *import, struct v8_snapshot *snapshot, GError **error)
{
    struct cursor in = cursor_over(import->input->data, import->input->size);
    struct read_pace pace = read_pace_begin(import->input);
    enter_object(&in);
    if (!read_header(snapshot, in, error))
        return false;
    for (bool more = true; more; more = !snapshot->fault && scan_take(&in, ','))
        if (!read_member(snapshot, &in, &pace, error))
            return false;
    if (snapshot->fault)
        return FAIL(error, "the snapshot is damaged: %s", snapshot->fault);
    if (!scan_take(&in, '}') && !in.overrun)
        return CURSOR_FAIL(&in, error, "the snapshot is not valid JSON");
    if (snapshot->heap->node_count <= V8_ROOT_NODE)
        return FAIL(error, "the snapshot ends at byte %zu with no node in it", in.size);
    struct cursor early = { .data = in.data,
                            .offset = snapshot->early_locations_at,
                            .size = in.size };
    if (early.offset && !read_locations(snapshot, &early, &pace, error))
        return false;
    if (in.overrun)
        return warn_of_cut(import, snapshot, error);
    scan_peek(&in);
    return check_whole(snapshot, error) && import_warn_of_rest(import, in.offset, error);
}

static char *read_value(void *context, size_t index)
{
    const struct v8_snapshot *snapshot = context;
    return v8_string(snapshot, g_array_index(snapshot->content_names, uint32_t, index));
}

static bool import_utf8(struct import *import, struct heap_file file, bool was_utf16,
                        GError **error)
{
    g_autoptr(HeapBuilder) heap = heap_builder_new(TARGETS_BY_NODE);
    g_autoptr(GArray) string_offsets = g_array_new(false, false, sizeof(size_t));
    g_autoptr(GArray) edge_marks = g_array_new(false, false, sizeof(struct scan_mark));
    g_autoptr(GArray) keyed_elements = g_array_new(false, false, sizeof(size_t));
    g_autoptr(GArray) content_names = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GHashTable) declared_names =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) locations = g_array_new(false, false, sizeof(struct v8_location));
    struct v8_snapshot snapshot = { .input = import->input,
                                    .keep_values = import->keep_values,
                                    .was_utf16 = was_utf16,
                                    .heap = heap,
                                    .edge_marks = edge_marks,
                                    .keyed_elements = keyed_elements,
                                    .string_offsets = string_offsets,
                                    .content_names = content_names,
                                    .locations = locations,
                                    .declared_names = declared_names };
    heap->info =
        (struct heap_info){ .has_field_names = true, .has_contents = true, .decimal_ids = true };
    heap->details.file = file;
    heap->details.has_numbered_labels = true;
    heap->read_value = import->keep_values ? read_value : NULL;
    heap->value_context = &snapshot;

    bool ok = read_snapshot(import, &snapshot, error);
    if (ok) {
        v8_note_name_offsets(&snapshot);
        v8_find_declared_names(&snapshot);
        v8_replace_withheld_tags(&snapshot);
        v8_locate_functions(&snapshot);
        v8_find_detached_nodes(&snapshot);
        v8_name_edges(&snapshot);
        v8_note_index_offsets(&snapshot);
        v8_name_nodes(&snapshot);
        ok = heap_import_finish(import, &(struct process_info){ .runtime = "v8" }, heap, error);
    }
    v8_meta_clear(&snapshot.meta);
    return ok;
}

/* A last character that is cut in two is left out. */
static uint8_t *from_utf16(const uint8_t *data, size_t *size, GError **error)
{
    return (uint8_t *)g_convert((const char *)data, (gssize)*size, "UTF-8", "UTF-16", &(gsize){ 0 },
                                size, error);
}

static bool run(struct import *import, GError **error)
{
    const struct input *input = import->input;
    struct heap_file file = source_file_describe(input);
    if (!input_is_utf16(input->data, input->size))
        return import_utf8(import, file, false, error);

    struct input decoded = { .name = input->name,
                             .size = input->size,
                             .truncated = input->truncated };
    g_autofree uint8_t *text = from_utf16(input->data, &decoded.size, error);
    decoded.data = text;
    input_release(input, 0, input->size);
    import->input = &decoded;
    bool ok = text && import_utf8(import, file, true, error);
    import->input = input;
    return ok;
}

static bool recognise(const uint8_t *head, size_t size)
{
    size_t text_size = MIN(size, INPUT_HEAD_BYTES);
    g_autofree uint8_t *text =
        input_is_utf16(head, size) ? from_utf16(head, &text_size, NULL) : NULL;
    struct cursor in = text ? cursor_over(text, text_size) : cursor_over(head, size);
    g_autofree char *key = enter_object(&in)
                               ? read_key(&(struct input){ .data = in.data, .size = in.size }, &in)
                               : NULL;
    if (g_strcmp0(key, "snapshot") == 0)
        return true;
    /* With sorted keys, the edges come first. Other graphs in JSON have no bare numbers there. */
    return g_strcmp0(key, "edges") == 0 && scan_take(&in, '[') && g_ascii_isdigit(scan_peek(&in));
}

const struct importer importer_v8 = { "V8 heap snapshot (.heapsnapshot)", recognise, run };
