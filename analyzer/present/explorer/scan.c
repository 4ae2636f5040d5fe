#include "analyzer/present/explorer/scan.h"

#include <string.h>
#include <sys/mman.h>

#include "analyzer/base/order.h"
#include "analyzer/present/explorer/rows.h"

#define QUICK_BATCH 16384 /* rows, where the source has keys and sifts */
#define SLOW_BATCH 2048   /* and where each row has to be made */
#define LONGEST_BATCH 262144
#define HUGE_PAGE (2 << 20)

static bool has_keys(const struct row_source *source, const char *sort)
{
    return source->keys && source->keys(source->state, sort, NULL, 0, NULL);
}

/* Faulting small pages in would take longer than finding the keys does. */
static uint64_t *new_keys(size_t count)
{
    uint64_t *keys = g_aligned_alloc(count + 1, sizeof *keys, HUGE_PAGE);
    madvise(keys, count * sizeof *keys / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return keys;
}

struct list_scan *scan_new(const struct row_source *source, const char *filter, const char *sort)
{
    struct list_scan *scan = g_new0(struct list_scan, 1);
    scan->filter = g_strdup(filter);
    scan->sort = g_strdup(sort);
    if (sort && has_keys(source, sort)) {
        scan->keys = new_keys(source->count);
    } else if (sort) {
        scan->cells = g_array_new(false, false, sizeof(struct cell));
        scan->texts = g_string_chunk_new(65536);
    }
    if (filter || source->has_strays || (scan->cells && source->read_on))
        scan->positions = g_array_new(false, false, sizeof(uint32_t));
    return scan;
}

static void drop_cells(struct list_scan *scan)
{
    g_clear_pointer(&scan->cells, g_array_unref);
    g_clear_pointer(&scan->texts, g_string_chunk_free);
}

void scan_free(struct list_scan *scan)
{
    drop_cells(scan);
    g_clear_pointer(&scan->positions, g_array_unref);
    g_aligned_free(scan->keys);
    g_free(scan->filter);
    g_free(scan->sort);
    g_free(scan);
}

/* Keeps the rows that the filter matches, if the source has not seen to that, and their cells. */
static bool take_rows(struct list_scan *scan, const struct row_source *source,
                      const struct table *rows, uint32_t *positions, size_t *count, GError **error)
{
    int column = scan->cells ? table_find_column(rows, scan->sort) : 0;
    if (column < 0)
        return FAIL(error, "the list has no column named %s", scan->sort);
    *count = 0;
    for (size_t row = 0; row < rows->row_count; row++) {
        if (scan->filter && !source->sift && !row_contains(rows, row, scan->filter))
            continue;
        positions[(*count)++] = positions[row];
        if (!scan->cells)
            continue;
        struct cell cell = table_row(rows, row)[column];
        if (cell.kind == CELL_TEXT)
            cell.text = g_string_chunk_insert(scan->texts, cell.text);
        g_array_append_val(scan->cells, cell);
    }
    return true;
}

/* Some lists have to be walked from their start for each batch, so their batches grow. */
static size_t batch_size(const struct list_scan *scan, const struct row_source *source,
                         bool needs_rows)
{
    size_t size = needs_rows || source->read_on ? SLOW_BATCH : QUICK_BATCH;
    if (source->read_on)
        size = CLAMP(scan->next / 16, size, LONGEST_BATCH);
    return MIN(size, source->count - scan->next);
}

static bool scan_batch(struct list_scan *scan, const struct row_source *source, GError **error)
{
    bool needs_rows = scan->cells || (scan->filter && !source->sift);
    size_t size = batch_size(scan, source, needs_rows), count = size;
    g_autofree uint32_t *positions = g_new(uint32_t, size);
    g_autoptr(Table) rows = NULL;

    if (needs_rows && source->read_on) {
        if (!(rows = source->read_on(source->state, scan->next, size, positions, error)))
            return false;
        scan->next = rows->row_count < size ? source->count : positions[size - 1] + 1;
    } else {
        for (size_t i = 0; i < size; i++)
            positions[i] = scan->next + i;
        scan->next += size;
        if (source->sift && (scan->filter || source->has_strays))
            count = source->sift(source->state, scan->filter, positions, size);
        if (needs_rows && !(rows = source->pick(source->state, positions, count, error)))
            return false;
    }
    if (rows && !take_rows(scan, source, rows, positions, &count, error))
        return false;

    if (scan->keys)
        source->keys(source->state, scan->sort, positions, count, scan->keys + scan->count);
    if (scan->positions)
        g_array_append_vals(scan->positions, positions, count);
    scan->count += count;
    return true;
}

/* Null comes first, then numbers, and then texts. */
static int compare_cells(const void *first, const void *second, void *cells)
{
    const struct cell *a = (struct cell *)cells + *(const uint32_t *)first;
    const struct cell *b = (struct cell *)cells + *(const uint32_t *)second;
    if (a->kind == CELL_TEXT && b->kind == CELL_TEXT)
        return g_ascii_strcasecmp(a->text, b->text);
    if (a->kind == CELL_INTEGER && b->kind == CELL_INTEGER)
        return COMPARE_ASCENDING(a->integer, b->integer);
    if (a->kind == CELL_NULL || a->kind == CELL_TEXT || b->kind == CELL_NULL ||
        b->kind == CELL_TEXT)
        return COMPARE_ASCENDING(a->kind, b->kind);
    return COMPARE_ASCENDING(cell_number(*a), cell_number(*b));
}

/* A row's key is the number of distinct cells that sort before its own. */
static void rank_cells(struct list_scan *scan)
{
    g_autoptr(GArray) order = g_array_sized_new(false, false, sizeof(uint32_t), scan->count);
    for (uint32_t i = 0; i < scan->count; i++)
        g_array_append_val(order, i);
    g_array_sort_with_data(order, compare_cells, scan->cells->data);

    const uint32_t *rows = (const uint32_t *)order->data;
    scan->keys = new_keys(scan->count);
    for (uint32_t i = 0, rank = 0; i < scan->count; i++) {
        rank += i > 0 && compare_cells(&rows[i - 1], &rows[i], scan->cells->data) != 0;
        scan->keys[rows[i]] = rank;
    }
    drop_cells(scan);
}

bool scan_advance(struct list_scan *scan, const struct row_source *source, int64_t deadline,
                  GError **error)
{
    while (scan->next < source->count) {
        if (!scan_batch(scan, source, error))
            return false;
        if (scan->next < source->count && g_get_monotonic_time() >= deadline)
            return true;
    }
    if (scan->cells)
        rank_cells(scan);
    return true;
}
