/* Reads what a snapshot records beyond its graph: the dump's file, indices, threads and lines. */
#include "analyzer/base/order.h"
#include "analyzer/store/heap/copy.h"
#include "analyzer/store/heap/reading.h"
#include "analyzer/store/query.h"

#define ELEMENTS_BETWEEN_SORTS 4096

/* Runs a query whose ?1 is the snapshot and whose ?2 is `number`. Give the result back. */
static sqlite3_stmt *start_query(struct heap *heap, const char *sql, int64_t number)
{
    return heap->reading->error ? NULL
                                : store_borrow(heap->store, sql,
                                               PARAMS(cell_integer(heap->id), cell_integer(number)),
                                               &heap->reading->error);
}

static bool next_row(struct heap *heap, sqlite3_stmt *query)
{
    bool ok = true;
    return query && !heap->reading->error &&
           store_next(heap->store, query, &ok, &heap->reading->error);
}

static const char *shared_text(struct heap *heap, sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? g_string_chunk_insert_const(heap->reading->texts, text) : NULL;
}

struct heap_file heap_source_file(struct heap *heap)
{
    struct heap_file file = { 0 };
    sqlite3_stmt *row = start_query(
        heap, "SELECT path, bytes, digest, stamp FROM heap_files WHERE snapshot = ?1", 0);
    if (next_row(heap, row))
        file =
            (struct heap_file){ shared_text(heap, row, 0), sqlite3_column_int64(row, 1),
                                sqlite3_column_int64(row, 2), sqlite3_column_int64(row, 3), NULL };
    store_give_back(heap->store, row);
    file.copied_in = heap_copy_size(heap) > 0 ? heap : NULL;
    return file;
}

uint64_t heap_source_offset(struct heap *heap, uint32_t node)
{
    return heap_get(heap, PLACE_OFFSET, heap_place_of(heap, node));
}

/* The number that is stored with a reference, or HEAP_NONE. Its label tells what the number is. */
static uint32_t detail_of(struct heap *heap, uint32_t edge)
{
    return (uint32_t)heap_get(heap, EDGE_DETAIL, edge) - 1;
}

static bool is_local(struct heap *heap, uint32_t edge)
{
    return heap_label(heap, heap_edge_label(heap, edge))->link == LINK_STACK;
}

uint32_t heap_edge_index(struct heap *heap, uint32_t edge)
{
    /* A field of an element that is a struct has a name such as "[].value". */
    const char *name = heap_label(heap, heap_edge_label(heap, edge))->name;
    return name && g_str_has_prefix(name, "[]") ? detail_of(heap, edge) : HEAP_NONE;
}

uint32_t heap_edge_frame(struct heap *heap, uint32_t edge)
{
    return is_local(heap, edge) ? detail_of(heap, edge) : HEAP_NONE;
}

uint64_t heap_edge_key_offset(struct heap *heap, uint32_t edge)
{
    uint32_t key = detail_of(heap, edge);
    if (key == HEAP_NONE || heap_edge_label(heap, edge) == LABEL_ELEMENT || is_local(heap, edge))
        return 0;
    return heap_get(heap, KEY_OFFSET, key);
}

static int compare_indices(const void *a, const void *b)
{
    return COMPARE_ASCENDING(((const struct heap_element *)a)->index,
                             ((const struct heap_element *)b)->index);
}

static void keep_first(GArray *elements, uint32_t limit)
{
    g_array_sort(elements, compare_indices);
    g_array_set_size(elements, MIN(elements->len, limit));
}

/* A long array's references are stored in order of target, so all its indices have to be read. */
GArray *heap_elements(struct heap *heap, uint32_t node, uint32_t first_index, uint32_t limit)
{
    GArray *elements = g_array_new(false, false, sizeof(struct heap_element));
    struct heap_range edges = heap_edges_from(heap, node);
    uint32_t end_index = limit > 0 ? HEAP_NONE : 0;
    for (uint32_t edge = edges.first; edge < edges.end; edge++) {
        struct heap_element element = { detail_of(heap, edge), edge };
        if (element.index < first_index || element.index >= end_index ||
            heap_edge_label(heap, edge) != LABEL_ELEMENT)
            continue;
        g_array_append_val(elements, element);
        if (elements->len >= 2 * (uint64_t)limit + ELEMENTS_BETWEEN_SORTS) {
            keep_first(elements, limit);
            end_index = g_array_index(elements, struct heap_element, limit - 1).index;
        }
    }
    keep_first(elements, limit);
    return elements;
}

uint32_t heap_type_class(struct heap *heap, uint32_t type)
{
    return heap->types[type].class_id ? heap_find_id(heap, heap->types[type].class_id) : HEAP_NONE;
}

uint32_t heap_type_loader(struct heap *heap, uint32_t type)
{
    return heap->types[type].has_loader ? heap_find_id(heap, heap->types[type].loader_id)
                                        : HEAP_NONE;
}

#define THREAD_COLUMNS "SELECT id, name, ifnull(stack, -1), is_virtual, threw_out_of_memory"

static struct heap_thread thread_at(struct heap *heap, sqlite3_stmt *row)
{
    return (struct heap_thread){
        .node = heap_find_id(heap, sqlite3_column_int64(row, 0)),
        .name = shared_text(heap, row, 1),
        .stack = sqlite3_column_int64(row, 2),
        .is_virtual = sqlite3_column_int(row, 3),
        .threw_out_of_memory = sqlite3_column_int(row, 4),
    };
}

GArray *heap_threads(struct heap *heap)
{
    GArray *threads = g_array_new(false, false, sizeof(struct heap_thread));
    sqlite3_stmt *row =
        start_query(heap, THREAD_COLUMNS " FROM heap_threads WHERE snapshot = ?1 ORDER BY id", 0);
    while (next_row(heap, row)) {
        struct heap_thread thread = thread_at(heap, row);
        g_array_append_val(threads, thread);
    }
    store_give_back(heap->store, row);
    return threads;
}

bool heap_thread_of(struct heap *heap, uint32_t node, struct heap_thread *thread)
{
    if (node == HEAP_ROOT)
        return false;
    sqlite3_stmt *row =
        start_query(heap, THREAD_COLUMNS " FROM heap_threads WHERE snapshot = ?1 AND id = ?2",
                    (int64_t)heap_id(heap, node));
    bool is_thread = next_row(heap, row);
    if (is_thread)
        *thread = thread_at(heap, row);
    store_give_back(heap->store, row);
    return is_thread;
}

GArray *heap_stack_frames(struct heap *heap, uint32_t stack)
{
    GArray *frames = g_array_new(false, false, sizeof(struct heap_frame));
    sqlite3_stmt *row = start_query(heap,
                                    "SELECT function, file, line FROM heap_frames"
                                    " WHERE snapshot = ?1 AND stack = ?2 ORDER BY depth",
                                    stack);
    while (next_row(heap, row)) {
        struct heap_frame frame = { shared_text(heap, row, 0), shared_text(heap, row, 1),
                                    sqlite3_column_int64(row, 2) };
        g_array_append_val(frames, frame);
    }
    store_give_back(heap->store, row);
    return frames;
}

struct heap_location heap_location_of(struct heap *heap, uint32_t node)
{
    uint32_t number = heap_get(heap, PLACE_LOCATION, heap_place_of(heap, node));
    if (number == 0)
        return (struct heap_location){ 0 };
    struct heap_location location = { .line = heap_get(heap, LOCATION_LINE, number - 1),
                                      .column = heap_get(heap, LOCATION_COLUMN, number - 1) };
    sqlite3_stmt *row =
        start_query(heap, "SELECT name FROM heap_scripts WHERE snapshot = ?1 AND script = ?2",
                    (int64_t)heap_get(heap, LOCATION_SCRIPT, number - 1));
    if (next_row(heap, row))
        location.file = shared_text(heap, row, 0);
    store_give_back(heap->store, row);
    return location;
}
