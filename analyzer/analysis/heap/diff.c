#include "analyzer/analysis/heap/diff.h"

#include <math.h>
#include <xxhash.h>

#include "analyzer/analysis/heap/path_words.h"
#include "analyzer/analysis/heap/ranking.h"
#include "analyzer/base/order.h"
#include "analyzer/store/heap/summaries.h"
#include "table/format.h"

/* Types and routes are matched by a 64-bit hash of their names. */
struct comparison {
    GArray *rows;
    GHashTable *row_of_key; /* + 1; the keys are those in `keys` */
    const uint64_t *keys[2];
};

static uint64_t hash_text(const char *text, uint64_t seed)
{
    return XXH3_64bits_withSeed(text, text ? strlen(text) : 0, seed);
}

static struct heap_growth *row_for(struct comparison *comparison, bool is_after, uint32_t item)
{
    const uint64_t *key = &comparison->keys[is_after][item];
    unsigned position = GPOINTER_TO_UINT(g_hash_table_lookup(comparison->row_of_key, key));
    if (!position) {
        struct heap_growth row = { .before = HEAP_NONE, .after = HEAP_NONE };
        position = g_array_append_val(comparison->rows, row)->len;
        g_hash_table_insert(comparison->row_of_key, (void *)key, GUINT_TO_POINTER(position));
    }
    return &g_array_index(comparison->rows, struct heap_growth, position - 1);
}

static void add_amount(struct heap_growth *row, bool is_after, uint32_t item,
                       struct heap_amount amount)
{
    struct heap_amount *sum = is_after ? &row->amount_after : &row->amount_before;
    *(is_after ? &row->after : &row->before) = item;
    sum->count += amount.count;
    sum->bytes += amount.bytes;
}

/* Hashes a type's name for a comparison with `other`. Two heaps that both have full names keep
 * apart the types that share a common one. */
static uint64_t hash_type(const struct heap *heap, const struct heap *other, const char *name,
                          uint64_t seed)
{
    if (!heap->runtime->common_name || (heap->info.has_field_names && other->info.has_field_names))
        return hash_text(name, seed);
    g_autofree char *common = heap->runtime->common_name(name);
    return hash_text(common, seed);
}

static uint64_t *type_keys(const struct heap *heap, const struct heap *other)
{
    uint64_t *keys = g_new(uint64_t, heap->type_count);
    for (uint32_t type = 0; type < heap->type_count; type++)
        keys[type] = hash_type(heap, other, heap->types[type].name, 0);
    return keys;
}

uint64_t *heap_route_keys(struct heap *heap)
{
    uint64_t *keys = g_new0(uint64_t, heap->route_count);
    for (uint32_t number = 1; number < heap->route_count; number++) {
        struct heap_route route = heap_route(heap, number);
        const struct heap_label *label = heap_label(heap, route.label);
        keys[number] = hash_type(heap, heap, heap_type_title(&heap->types[route.type]),
                                 hash_text(label->name, keys[route.parent] + label->link));
    }
    return keys;
}

static void add_types(struct comparison *comparison, struct heap *heap, bool is_after)
{
    for (uint32_t type = 0; type < heap->type_count; type++) {
        struct heap_amount amount = heap->totals[type].live;
        amount.count = heap_weighted_count(heap, type, amount.count);
        if (!amount.count || heap->types[type].kind == KIND_GROUP)
            continue;
        struct heap_growth *row = row_for(comparison, is_after, type);
        uint32_t earlier = is_after ? row->after : row->before;
        row->is_merged |= earlier != HEAP_NONE && heap->families[earlier] != heap->families[type];
        add_amount(row, is_after, type, amount);
    }
}

static void add_routes(struct comparison *comparison, struct heap *heap, bool is_after)
{
    for (uint32_t number = 1; number < heap->route_count; number++) {
        struct heap_route route = heap_route(heap, number);
        route.amount.count = heap_weighted_count(heap, route.type, route.amount.count);
        if (heap->types[route.type].kind != KIND_GROUP)
            add_amount(row_for(comparison, is_after, number), is_after, number, route.amount);
    }
}

/* A route that changed its bytes. */
struct change {
    uint64_t type_key;
    struct heap_growth *row;
};

/* By type, and then so that a gain and a loss of the same size are neighbours. */
static int compare_changes(const void *a, const void *b)
{
    const struct change *left = a, *right = b;
    int order = COMPARE_DESCENDING(left->type_key, right->type_key);
    return order ? order
                 : COMPARE_DESCENDING(fabs((double)growth_bytes(left->row)),
                                      fabs((double)growth_bytes(right->row)));
}

/* Among the changes of one type, a loss cancels a gain of just its size first. What is left of the
 * losses is spread over the other gains. */
static void cancel_changes(const struct change *changes, size_t count)
{
    double gained = 0, lost = 0;
    for (size_t i = 0; i < count; i++) {
        struct heap_growth *row = changes[i].row;
        if (i + 1 < count &&
            (uint64_t)growth_bytes(row) == -(uint64_t)growth_bytes(changes[i + 1].row)) {
            row->moved_bytes = growth_bytes(row);
            row = changes[++i].row;
            row->moved_bytes = growth_bytes(row);
        } else {
            *(growth_bytes(row) > 0 ? &gained : &lost) += fabs((double)growth_bytes(row));
        }
    }
    for (size_t i = 0; i < count; i++) {
        struct heap_growth *row = changes[i].row;
        double bytes = (double)growth_bytes(row);
        if (!row->moved_bytes)
            row->moved_bytes = llround(bytes * MIN(gained, lost) / (bytes > 0 ? gained : lost));
    }
}

static void find_moves(GArray *rows, struct heap *before, struct heap *after)
{
    g_autoptr(GArray) list = g_array_new(false, false, sizeof(struct change));
    for (unsigned i = 0; i < rows->len; i++) {
        struct heap_growth *row = &g_array_index(rows, struct heap_growth, i);
        struct heap *heap = row->after != HEAP_NONE ? after : before;
        uint32_t type = heap_route_type(heap, row->after != HEAP_NONE ? row->after : row->before);
        struct change change = { hash_type(heap, heap, heap->types[type].name, 0), row };
        if (growth_bytes(row))
            g_array_append_val(list, change);
    }
    g_array_sort(list, compare_changes);
    const struct change *changes = (const struct change *)list->data;
    for (size_t first = 0, end = 0; first < list->len; first = end) {
        while (end < list->len && changes[end].type_key == changes[first].type_key)
            end++;
        cancel_changes(changes + first, end - first);
    }
}

static int compare_growth(const void *a, const void *b)
{
    int order = COMPARE_DESCENDING(growth_net_bytes(a), growth_net_bytes(b));
    return order ? order : COMPARE_DESCENDING(growth_bytes(a), growth_bytes(b));
}

static GArray *compare(struct heap *before, const uint64_t *keys_before, struct heap *after,
                       const uint64_t *keys_after, enum diff_key key)
{
    g_autoptr(GHashTable) row_of_key = g_hash_table_new(g_int64_hash, g_int64_equal);
    struct comparison comparison = { .rows = g_array_new(false, false, sizeof(struct heap_growth)),
                                     .row_of_key = row_of_key,
                                     .keys = { keys_before, keys_after } };
    for (int is_after = 0; is_after < 2; is_after++)
        (key == DIFF_BY_TYPE ? add_types : add_routes)(&comparison, is_after ? after : before,
                                                       is_after);

    struct heap_growth *rows = (struct heap_growth *)comparison.rows->data;
    unsigned changed = 0;
    for (unsigned i = 0; i < comparison.rows->len; i++)
        if (growth_bytes(&rows[i]) || growth_count(&rows[i]))
            rows[changed++] = rows[i];
    g_array_set_size(comparison.rows, changed);
    if (key == DIFF_BY_PATH)
        find_moves(comparison.rows, before, after);
    g_array_sort(comparison.rows, compare_growth);
    return comparison.rows;
}

GArray *heap_route_growth(struct heap *before, const uint64_t *keys_before, struct heap *after,
                          const uint64_t *keys_after)
{
    return compare(before, keys_before, after, keys_after, DIFF_BY_PATH);
}

GArray *heap_growth(struct heap *before, struct heap *after, enum diff_key key)
{
    g_autofree uint64_t *keys_before =
        key == DIFF_BY_TYPE ? type_keys(before, after) : heap_route_keys(before);
    g_autofree uint64_t *keys_after =
        key == DIFF_BY_TYPE ? type_keys(after, before) : heap_route_keys(after);
    return compare(before, keys_before, after, keys_after, key);
}

double *heap_least_route_gains(struct heap *before, struct heap *after)
{
    g_autofree uint64_t *keys_before = type_keys(before, after);
    g_autofree uint64_t *keys_after = type_keys(after, before);
    g_autoptr(GHashTable) bytes_before = g_hash_table_new(g_int64_hash, g_int64_equal);
    double unnamed_bytes = 0; /* which may have been of any type */
    for (uint32_t type = 0; type < before->type_count; type++) {
        if (names_match(before->runtime->names.unnamed, before->types[type].name))
            unnamed_bytes += (double)before->totals[type].live.bytes;
        size_t bytes = GPOINTER_TO_SIZE(g_hash_table_lookup(bytes_before, &keys_before[type]));
        g_hash_table_insert(bytes_before, &keys_before[type],
                            GSIZE_TO_POINTER(bytes + before->totals[type].live.bytes));
    }

    double *gains = g_new0(double, after->route_count);
    for (uint32_t number = 1; number < after->route_count; number++) {
        struct heap_route route = heap_route(after, number);
        size_t bytes = GPOINTER_TO_SIZE(g_hash_table_lookup(bytes_before, &keys_after[route.type]));
        gains[number] = fmax((double)route.amount.bytes - (double)bytes - unnamed_bytes, 0);
    }
    return gains;
}

bool heap_check_paths_match(const struct heap *before, const struct heap *after, GError **error)
{
    return heap_paths_match(before, after) ||
           FAIL(error,
                "only the %s snapshot has the names of fields, so their paths cannot be matched: "
                "compare them with `gcscope diff --by type` or `gcscope doctor`, or take both in "
                "the same way, with `gcscope snapshot --by`",
                before->info.has_field_names ? "earlier" : "later");
}

/* Without what the collector may free at any time. */
static uint64_t firm_bytes(const struct heap *heap)
{
    return heap->live.bytes - heap->held[HOLD_SOFT].bytes - heap->held[HOLD_WEAK].bytes;
}

/* A shell sorts after.hprof before before.hprof, and in that order a leak passes for none. */
bool heap_check_pair(struct heap *before, struct heap *after, struct table *notes, GError **error)
{
    g_autofree char *first = heap_read_runtime_id(before, error);
    g_autofree char *second = first ? heap_read_runtime_id(after, error) : NULL;
    if (!second)
        return false;
    if (!g_str_equal(first, second))
        return FAIL(error, "%s (%s) and %s (%s) are of different runtimes, and cannot be compared",
                    before->store->name, first, after->store->name, second);

    if (!notes)
        return true;
    bool has_clocks = before->info.unix_ns && after->info.unix_ns;
    if (has_clocks && before->info.unix_ns > after->info.unix_ns)
        table_warn(notes, false,
                   "the first snapshot was taken after the second; to see what grew, give the "
                   "earlier one first");
    else if (!has_clocks && firm_bytes(after) < firm_bytes(before) - firm_bytes(before) / 11)
        table_note(notes,
                   "The second heap is the smaller. To see what grew, give the earlier one first.");
    return true;
}

static bool add_row(struct heap *heap, uint32_t item, enum diff_key key,
                    const struct heap_growth *row, struct table *out)
{
    g_autoptr(HeapPath) path = key == DIFF_BY_PATH ? heap_path_of_route(heap, item) : NULL;
    g_autofree char *path_text = path ? heap_path_text(heap, path) : NULL;
    g_autofree char *held_by = path ? heap_held_by_lines(heap, path) : NULL;
    uint32_t type = path ? heap_route_type(heap, item) : item;
    const char *name = heap->types[type].name;
    g_autofree char *common_name =
        row->is_merged && heap->runtime->common_name ? heap->runtime->common_name(name) : NULL;
    struct cell cells[] = {
        cell_text(common_name ? common_name : name),
        cell_integer(growth_count(row)),
        cell_integer(growth_bytes(row)),
        cell_integer(row->amount_after.count),
        cell_integer(row->amount_after.bytes),
        cell_integer(row->moved_bytes),
        cell_text(path_text),
        cell_text(held_by),
    };
    return table_add_row(out, 0, cells, out->column_count);
}

bool heap_growth_table(struct heap *before, struct heap *after, enum diff_key key,
                       const GArray *rows, struct table *out, GError **error)
{
    static const struct column columns[] = {
        { .name = "name", .kind = COLUMN_TEXT, .heading = "type" },
        { .name = "count_delta", .kind = COLUMN_COUNT_DELTA },
        { .name = "bytes_delta", .kind = COLUMN_BYTES_DELTA },
        { .name = "count", .kind = COLUMN_COUNT, .heading = "count now" },
        { .name = "bytes", .kind = COLUMN_BYTES, .heading = "bytes now" },
        { .name = "moved_bytes", .kind = COLUMN_BYTES_DELTA, .data_only = true },
        { .name = "path", .kind = COLUMN_PROSE, .data_only = true },
        COLUMN_HELD_BY_STEPS,
    };
    table_set_columns(out, columns, G_N_ELEMENTS(columns) - (key == DIFF_BY_TYPE ? 3 : 0));
    bool moved = false;
    for (unsigned i = 0; i < MIN(rows->len, out->limit); i++)
        moved |= growth_is_much_moved(&g_array_index(rows, struct heap_growth, i));
    if (moved) {
        out->columns[table_find_column(out, "moved_bytes")].data_only = false;
        table_note(out,
                   "\"moved\" is the part of a change that other paths to the type make up for, as "
                   "when objects change their nearest owner. Rows are ranked without it.");
    }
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

bool heap_diff_table(struct heap *before, struct heap *after, enum diff_key key, struct table *out,
                     GError **error)
{
    if (key == DIFF_BY_PATH && !heap_check_paths_match(before, after, error))
        return false;
    g_autoptr(GArray) rows = heap_growth(before, after, key);
    return heap_growth_table(before, after, key, rows, out, error);
}
