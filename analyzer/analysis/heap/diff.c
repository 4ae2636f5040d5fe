#include "analyzer/analysis/heap/diff.h"

#include <xxhash.h>

#include "analyzer/analysis/heap/paths.h"
#include "analyzer/analysis/heap/ranking.h"
#include "viewer/table/format.h"

/* Types and routes are matched by a 64-bit hash of their names. */
struct comparison {
    GArray *rows;
    GHashTable *row_of_key; /* + 1; the keys are those in `keys` */
    uint64_t *keys[2];
};

static uint64_t hash_text(const char *text, uint64_t seed)
{
    return XXH3_64bits_withSeed(text, text ? strlen(text) : 0, seed);
}

static void add_amount(struct comparison *comparison, bool is_after, uint32_t item,
                       struct heap_amount amount)
{
    uint64_t *key = &comparison->keys[is_after][item];
    unsigned position = GPOINTER_TO_UINT(g_hash_table_lookup(comparison->row_of_key, key));
    if (!position) {
        struct heap_growth row = { .before = HEAP_NONE, .after = HEAP_NONE };
        position = g_array_append_val(comparison->rows, row)->len;
        g_hash_table_insert(comparison->row_of_key, key, GUINT_TO_POINTER(position));
    }
    struct heap_growth *row = &g_array_index(comparison->rows, struct heap_growth, position - 1);
    struct heap_amount *sum = is_after ? &row->amount_after : &row->amount_before;
    *(is_after ? &row->after : &row->before) = item;
    sum->count += amount.count;
    sum->bytes += amount.bytes;
}

static void add_types(struct comparison *comparison, struct heap *heap, bool is_after)
{
    uint64_t *keys = comparison->keys[is_after] = g_new(uint64_t, heap->type_count);
    for (uint32_t type = 0; type < heap->type_count; type++) {
        struct heap_amount amount = heap->totals[type].live;
        amount.count = heap_weighted_count(heap, type, amount.count);
        keys[type] = hash_text(heap->types[type].name, 0);
        if (amount.count && heap->types[type].kind != KIND_GROUP)
            add_amount(comparison, is_after, type, amount);
    }
}

static void add_routes(struct comparison *comparison, struct heap *heap, bool is_after)
{
    uint64_t *keys = comparison->keys[is_after] = g_new0(uint64_t, heap->route_count);
    for (uint32_t number = 1; number < heap->route_count; number++) {
        struct heap_route route = heap_route(heap, number);
        const struct heap_label *label = &heap->labels[route.label];
        keys[number] = hash_text(heap_type_title(&heap->types[route.type]),
                                 hash_text(label->name, keys[route.parent] + label->link));
        route.amount.count = heap_weighted_count(heap, route.type, route.amount.count);
        if (heap->types[route.type].kind != KIND_GROUP)
            add_amount(comparison, is_after, number, route.amount);
    }
}

static int64_t bytes_delta(const struct heap_growth *row)
{
    return (int64_t)(row->amount_after.bytes - row->amount_before.bytes);
}

static int64_t count_delta(const struct heap_growth *row)
{
    return (int64_t)(row->amount_after.count - row->amount_before.count);
}

static int compare_growth(const void *a, const void *b)
{
    return COMPARE_DESCENDING(bytes_delta(a), bytes_delta(b));
}

GArray *heap_growth(struct heap *before, struct heap *after, enum diff_key key)
{
    g_autoptr(GHashTable) row_of_key = g_hash_table_new(g_int64_hash, g_int64_equal);
    struct comparison comparison = { .rows = g_array_new(false, false, sizeof(struct heap_growth)),
                                     .row_of_key = row_of_key };
    for (int is_after = 0; is_after < 2; is_after++)
        (key == DIFF_BY_TYPE ? add_types : add_routes)(&comparison, is_after ? after : before,
                                                       is_after);
    g_free(comparison.keys[0]);
    g_free(comparison.keys[1]);

    struct heap_growth *rows = (struct heap_growth *)comparison.rows->data;
    unsigned changed = 0;
    for (unsigned i = 0; i < comparison.rows->len; i++)
        if (bytes_delta(&rows[i]) || count_delta(&rows[i]))
            rows[changed++] = rows[i];
    g_array_sort(g_array_set_size(comparison.rows, changed), compare_growth);
    return comparison.rows;
}

static bool add_row(struct heap *heap, uint32_t item, enum diff_key key,
                    const struct heap_growth *row, struct table *out)
{
    g_autoptr(HeapPath) path = key == DIFF_BY_PATH ? heap_path_of_route(heap, item) : NULL;
    g_autofree char *path_text = path ? heap_path_text(heap, path) : NULL;
    uint32_t type = path ? heap_route_type(heap, item) : item;
    struct cell cells[] = {
        cell_text(heap->types[type].name),     cell_integer(count_delta(row)),
        cell_integer(bytes_delta(row)),        cell_integer(row->amount_after.count),
        cell_integer(row->amount_after.bytes), cell_text(path_text),
    };
    return table_add_row(out, 0, cells, out->column_count);
}

bool heap_diff_table(struct heap *before, struct heap *after, enum diff_key key, struct table *out,
                     GError **error)
{
    static const struct column columns[] = {
        { .name = "name", .kind = COLUMN_TEXT, .heading = "type" },
        { .name = "count_delta", .kind = COLUMN_COUNT_DELTA },
        { .name = "bytes_delta", .kind = COLUMN_BYTES_DELTA },
        { .name = "count", .kind = COLUMN_COUNT, .heading = "count now" },
        { .name = "bytes", .kind = COLUMN_BYTES, .heading = "bytes now" },
        { .name = "path", .kind = COLUMN_PROSE },
    };
    table_set_columns(out, columns, G_N_ELEMENTS(columns) - (key == DIFF_BY_TYPE));
    g_autoptr(GArray) rows = heap_growth(before, after, key);
    table_set_total(out, rows->len);
    for (unsigned i = 0; i < rows->len; i++) {
        const struct heap_growth *row = &g_array_index(rows, struct heap_growth, i);
        bool remains = row->after != HEAP_NONE;
        if (!add_row(remains ? after : before, remains ? row->after : row->before, key, row, out))
            break;
    }
    table_note(out, "The live heap went from %s in %s objects to %s in %s.",
               format_bytes(before->live.bytes).text, format_count(before->live.count).text,
               format_bytes(after->live.bytes).text, format_count(after->live.count).text);
    return heap_check(before, error) && heap_check(after, error);
}
