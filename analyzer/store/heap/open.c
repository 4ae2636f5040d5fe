/* Opens a snapshot: reads its plain tables, and checks them against its columns. */
#include <math.h>

#include "analyzer/model/timeline/spaces.h"
#include "analyzer/store/heap/raw_paths.h"
#include "analyzer/store/heap/reading.h"
#include "analyzer/store/query.h"

#define MAX_WEIGHT 1e9
#define LABELS_AT_ONCE 32

static const char *keep_text(const struct heap *heap, sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? g_string_chunk_insert(heap->reading->texts, text) : NULL;
}

/* The position of a column's word among `count` that `name_of` gives, or else 0. */
#define WORD_AT(row, column, name_of, count)                               \
    ({                                                                     \
        const char *word = (const char *)sqlite3_column_text(row, column); \
        int found = 0;                                                     \
        while (found < (count) && g_strcmp0(name_of(found), word) != 0)    \
            found++;                                                       \
        found < (count) ? found : 0;                                       \
    })

static struct heap_amount amount_at(sqlite3_stmt *row, int column)
{
    return (struct heap_amount){ sqlite3_column_int64(row, column),
                                 sqlite3_column_int64(row, column + 1) };
}

static void read_snapshot(struct heap *heap, sqlite3_stmt *row, GArray **lists G_GNUC_UNUSED)
{
    heap->process = sqlite3_column_int64(row, 0);
    heap->number = sqlite3_column_int64(row, 1);
    heap->live = amount_at(row, 2);
    heap->held[HOLD_UNREACHABLE] = amount_at(row, 4);
    heap->reachable_end = sqlite3_column_int64(row, 6);
    heap->info = (struct heap_info){
        .unix_ns = sqlite3_column_int64(row, 7),
        .time_ns = sqlite3_column_int64(row, 8),
        .trigger = keep_text(heap, row, 9),
        .has_generations = sqlite3_column_int(row, 10),
        .has_pins = sqlite3_column_int(row, 11),
        .has_field_names = sqlite3_column_int(row, 12),
        .has_contents = sqlite3_column_int(row, 13),
        .has_slots = sqlite3_column_int(row, 14),
        .sampled = sqlite3_column_int(row, 15),
        .decimal_ids = sqlite3_column_int(row, 16),
    };
}

static void read_hold(struct heap *heap, sqlite3_stmt *row, GArray **lists G_GNUC_UNUSED)
{
    heap->held[WORD_AT(row, 0, heap_hold_name, HOLD_COUNT)] = amount_at(row, 1);
}

static void read_space(struct heap *heap, sqlite3_stmt *row, GArray **lists G_GNUC_UNUSED)
{
    int64_t number = sqlite3_column_int64(row, 0);
    const char *word = (const char *)sqlite3_column_text(row, 2);
    enum space_role role = 0;
    while (role < SPACE_ROLE_NONE && g_strcmp0(space_role_names[role], word) != 0)
        role++;
    if (number >= HEAP_FIRST_SPACE && number < HEAP_MAX_SPACES)
        heap->info.spaces[number] = (struct heap_space){ keep_text(heap, row, 1), role };
}

enum { TYPES, TOTALS, LIST_COUNT };

static void read_type(struct heap *heap, sqlite3_stmt *row, GArray **lists)
{
    const char *name = keep_text(heap, row, 0);
    double weight = sqlite3_column_double(row, 4);
    struct heap_type type = {
        .name = name ? name : "",
        .title = keep_text(heap, row, 1),
        .kind = WORD_AT(row, 2, heap_kind_name, KIND_COUNT),
        .library = sqlite3_column_int(row, 3),
        .weight = weight > 0 && weight <= MAX_WEIGHT ? weight : 1,
        .class_id = sqlite3_column_int64(row, 10),
        .has_loader = sqlite3_column_type(row, 11) != SQLITE_NULL,
        .loader_id = sqlite3_column_int64(row, 11),
    };
    struct heap_type_totals totals = { .live = amount_at(row, 5),
                                       .unreachable = amount_at(row, 7),
                                       .retained_bytes = sqlite3_column_int64(row, 9) };
    g_array_append_val(lists[TYPES], type);
    g_array_append_val(lists[TOTALS], totals);
}

static void count_labels(struct heap *heap, sqlite3_stmt *row, GArray **lists G_GNUC_UNUSED)
{
    heap->label_count = CLAMP(sqlite3_column_int64(row, 0), 0, HEAP_NONE - 1) + 1;
}

/* A query costs as much as ten rows, and some questions want nearly every label. */
static void read_labels_around(const struct heap *heap, uint32_t label, GError **error)
{
    int64_t first = label - label % LABELS_AT_ONCE;
    sqlite3_stmt *row = store_borrow(
        heap->store,
        "SELECT name, kind, label FROM heap_labels WHERE snapshot = ?1 AND label BETWEEN ?2 AND ?3",
        PARAMS(cell_integer(heap->id), cell_integer(first),
               cell_integer(first + LABELS_AT_ONCE - 1)),
        error);
    bool ok = row;
    while (ok && store_next(heap->store, row, &ok, error)) {
        struct heap_label read = { keep_text(heap, row, 0),
                                   WORD_AT(row, 1, heap_link_name, LINK_COUNT) };
        void *number = GUINT_TO_POINTER((uint32_t)sqlite3_column_int64(row, 2));
        if (!g_hash_table_contains(heap->reading->labels, number))
            g_hash_table_insert(heap->reading->labels, number, g_memdup2(&read, sizeof read));
    }
    store_give_back(heap->store, row);
}

const struct heap_label *heap_label(const struct heap *heap, uint32_t label)
{
    static const struct heap_label unknown;
    struct heap_reading *reading = heap->reading;
    const struct heap_label *known = g_hash_table_lookup(reading->labels, GUINT_TO_POINTER(label));
    if (!known && !reading->error) {
        read_labels_around(heap, label, &reading->error);
        known = g_hash_table_lookup(reading->labels, GUINT_TO_POINTER(label));
    }
    if (!known)
        heap_note_damage(heap, "names");
    return known ? known : &unknown;
}

static bool read_tables(struct heap *heap, GError **error)
{
    static const struct {
        const char *sql;
        void (*read_row)(struct heap *heap, sqlite3_stmt *row, GArray **lists);
    } queries[] = {
        { "SELECT process, number, objects, bytes, unreachable_objects, unreachable_bytes,"
          " reachable_nodes, unix_ns, time_ns, trigger, has_generations, has_pins, has_field_names,"
          " duplicate_bytes NOTNULL, sparse_bytes NOTNULL, sampled, decimal_ids"
          " FROM snapshots WHERE id = ?1",
          read_snapshot },
        { "SELECT space, name, role FROM heap_spaces WHERE snapshot = ?1", read_space },
        { "SELECT hold, count, bytes FROM heap_holds WHERE snapshot = ?1", read_hold },
        { "SELECT name, title, kind, library, weight, count, bytes, unreachable_count,"
          " unreachable_bytes, retained_bytes, class_id, loader_id FROM heap_types"
          " WHERE snapshot = ?1 ORDER BY type",
          read_type },
        { "SELECT max(label) FROM heap_labels WHERE snapshot = ?1", count_labels },
    };
    GArray *lists[LIST_COUNT] = {
        [TYPES] = g_array_new(false, false, sizeof *heap->types),
        [TOTALS] = g_array_new(false, false, sizeof *heap->totals),
    };
    bool ok = true;
    for (size_t i = 0; ok && i < G_N_ELEMENTS(queries); i++) {
        g_autoptr(sqlite3_stmt) query =
            store_prepare(heap->store, queries[i].sql, PARAMS(cell_integer(heap->id)), error);
        ok = query;
        while (ok && store_next(heap->store, query, &ok, error))
            queries[i].read_row(heap, query, lists);
    }
    heap->type_count = lists[TYPES]->len;
    heap->types = (void *)g_array_free(lists[TYPES], false);
    heap->totals = (void *)g_array_free(lists[TOTALS], false);
    return ok;
}

static uint32_t count_rows(struct heap *heap, enum heap_column column)
{
    struct column_reader *reader = heap_reader(heap, column);
    return reader ? MIN(column_rows(reader), HEAP_NONE - 1) : 0;
}

static bool measure(struct heap *heap, GError **error)
{
    heap->node_count = count_rows(heap, NODE_TYPE);
    heap->edge_count = count_rows(heap, EDGE_TARGET);
    heap->route_count = count_rows(heap, ROUTE_TYPE);
    heap->reading->id_count = count_rows(heap, ID_VALUE);

    uint64_t instances = 0;
    for (uint32_t type = 0; type < heap->type_count; type++) {
        struct heap_type_totals *totals = &heap->totals[type];
        totals->first_instance = instances;
        instances += MIN(totals->live.count, HEAP_NONE) + MIN(totals->unreachable.count, HEAP_NONE);
    }
    if (heap->reachable_end == 0 || heap->reachable_end > heap->node_count ||
        instances != heap->node_count || heap->route_count == 0 || heap->label_count <= LABEL_ANY)
        heap_note_damage(heap, "totals");
    return heap_check(heap, error);
}

struct heap *heap_open_by_id(struct store *store, int64_t snapshot, GError **error)
{
    g_autoptr(Heap) heap = g_new(struct heap, 1);
    *heap =
        (struct heap){ .store = store, .id = snapshot, .reading = g_new0(struct heap_reading, 1) };
    heap->reading->labels = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    heap->reading->texts = g_string_chunk_new(1 << 16);
    if (!read_tables(heap, error) || !measure(heap, error))
        return NULL;
    heap->runtime = catalog_runtime(store, heap->process);
    for (struct heap_type *type = heap->types; type < heap->types + heap->type_count; type++)
        type->is_context = names_match(heap->runtime->names.contexts, heap_type_title(type));
    heap->families = heap_type_families(heap->types, heap->type_count);
    return g_steal_pointer(&heap);
}

bool heap_has_raw_paths(const struct heap *heap)
{
    return heap->reading->raw_paths;
}

void heap_set_raw_paths(struct heap *heap, bool raw)
{
    heap->reading->raw_paths = raw;
}

struct heap *heap_open(const struct scope *scope, struct table *notes, GError **error)
{
    int64_t process = 0, count = 0, snapshot = 0;
    if (!scope_pick_recorded(scope, CAPABILITY_HEAP, "heap snapshot", NEED_SNAPSHOT, notes,
                             &process, error) ||
        !store_integer(scope->store, "SELECT count(*) FROM snapshots WHERE process = ?1",
                       PARAMS(cell_integer(process)), &count, error))
        return NULL;

    int64_t number = scope->snapshot ? scope->snapshot : count;
    if (!store_integer(scope->store, "SELECT id FROM snapshots WHERE process = ?1 AND number = ?2",
                       PARAMS(cell_integer(process), cell_integer(number)), &snapshot, error))
        return NULL;
    if (!snapshot && count > 0 && number <= count) {
        FAIL(error, "%s is damaged: its snapshots are wrongly numbered", scope->store->name);
        return NULL;
    }
    if (!snapshot) {
        FAIL(error, "%s has no snapshot %" G_GINT64_FORMAT "; it has %" G_GINT64_FORMAT,
             scope->store->name, number, count);
        return NULL;
    }
    if (notes && count > 1 && !scope->snapshot)
        table_note(notes,
                   "This is the last of %" G_GINT64_FORMAT " snapshots; FILE@N picks another.",
                   count);

    struct heap *heap = heap_open_by_id(scope->store, snapshot, error);
    if (heap)
        heap_set_raw_paths(heap, scope->raw_paths);
    if (heap && notes && heap->info.sampled)
        table_warn(notes, false, "the dump is a sample, so counts and sizes are estimates");
    return heap;
}

void heap_close(struct heap *heap)
{
    if (!heap)
        return;
    for (int column = 0; column < HEAP_COLUMN_COUNT; column++)
        column_close(heap->reading->readers[column]);
    g_hash_table_unref(heap->reading->labels);
    g_string_chunk_free(heap->reading->texts);
    g_clear_error(&heap->reading->error);
    g_free(heap->reading->reached_bytes);
    g_free(heap->reading);
    g_free(heap->types);
    g_free(heap->totals);
    g_free(heap->families);
    g_free(heap);
}

uint64_t heap_weighted_count(const struct heap *heap, uint32_t type, uint64_t count)
{
    return heap->info.sampled ? (uint64_t)llround((double)count * heap->types[type].weight) : count;
}
