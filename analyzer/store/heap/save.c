#include "analyzer/store/heap/save.h"

#include <math.h>

#include "analyzer/model/heap/digest.h"
#include "analyzer/store/heap/heap.h"
#include "analyzer/store/heap/layout.h"
#include "analyzer/store/heap/summaries.h"
#include "analyzer/store/query.h"

struct saving {
    struct store *store;
    int64_t snapshot;
    const struct heap_builder *builder;
    struct heap_digest digest;
};

static struct cell if_known(bool known, int64_t value)
{
    return known ? cell_integer(value) : cell_null();
}

static const struct heap_type *type_at(const struct saving *saving, uint32_t type)
{
    return &g_array_index(saving->builder->type_list, struct heap_type, type);
}

static bool write_column(void *context, enum heap_column column, const void *values, size_t count,
                         bool on_one_core, GError **error)
{
    const struct saving *saving = context;
    struct column_key key = heap_column_key(column, saving->snapshot);
    size_t width = key.table->columns[key.column].width, step = on_one_core ? CHUNK_ROWS : count;
    bool ok = true;
    for (size_t row = 0; ok && row < count; row += step)
        ok = column_write(saving->store, key, row, (const char *)values + row * width,
                          MIN(step, count - row), error);
    return ok;
}

static bool choose_id(struct saving *saving, GError **error)
{
    saving->snapshot = 1;
    return store_integer(saving->store,
                         "SELECT seq + 1 FROM sqlite_sequence WHERE name = 'snapshots'", NO_PARAMS,
                         &saving->snapshot, error);
}

/* It comes last, so that a recorder that commits meanwhile never shows half a snapshot. */
static bool add_snapshot(const struct saving *saving, int64_t process, GError **error)
{
    const struct heap_info *info = &saving->builder->info;
    const struct heap_digest *digest = &saving->digest;
    struct heap_amount live = { 0 }, unreachable = digest->held[HOLD_UNREACHABLE];
    for (uint32_t type = 0; type < saving->builder->type_list->len; type++) {
        if (type_at(saving, type)->kind == KIND_GROUP)
            continue;
        live.count += llround(digest->types[type].live.count * type_at(saving, type)->weight);
        live.bytes += digest->types[type].live.bytes;
    }
    return store_run(saving->store,
                     "INSERT INTO snapshots VALUES (?1, ?2, (SELECT count(*) + 1 FROM snapshots"
                     " WHERE process = ?2), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                     PARAMS(cell_integer(saving->snapshot), cell_integer(process),
                            if_known(info->unix_ns, info->unix_ns),
                            if_known(info->time_ns, info->time_ns), cell_text(info->trigger),
                            cell_integer(live.count), cell_integer(live.bytes),
                            cell_integer(unreachable.count + info->left_out.count),
                            cell_integer(unreachable.bytes + info->left_out.bytes),
                            if_known(info->has_contents, digest->wasted_bytes[WASTE_DUPLICATES]),
                            if_known(info->has_slots, digest->wasted_bytes[WASTE_SPARSE]),
                            cell_integer(info->has_generations), cell_integer(info->has_pins),
                            cell_integer(info->has_field_names), cell_integer(info->sampled),
                            cell_integer(info->decimal_ids), cell_integer(digest->reachable_count)),
                     error);
}

/* Each of these inserts one row, unless it has nothing to say. */
typedef bool row_function(const struct saving *saving, sqlite3_stmt *insert, uint32_t row,
                          GError **error);
#define INSERT(...) \
    store_rerun(saving->store, insert, PARAMS(cell_integer(saving->snapshot), __VA_ARGS__), error)

static bool insert_hold(const struct saving *saving, sqlite3_stmt *insert, uint32_t hold,
                        GError **error)
{
    struct heap_amount amount = saving->digest.held[hold];
    return hold == HOLD_UNREACHABLE || amount.count == 0 ||
           INSERT(cell_text(heap_hold_name(hold)), cell_integer(amount.count),
                  cell_integer(amount.bytes));
}

static bool insert_type(const struct saving *saving, sqlite3_stmt *insert, uint32_t number,
                        GError **error)
{
    const struct heap_type *type = type_at(saving, number);
    const struct heap_type_totals *totals = &saving->digest.types[number];
    return INSERT(cell_integer(number), cell_text(type->name), cell_text(type->title),
                  cell_text(heap_kind_name(type->kind)), cell_integer(type->library),
                  cell_real(type->weight), cell_integer(totals->live.count),
                  cell_integer(totals->live.bytes), cell_integer(totals->retained_bytes),
                  cell_integer(totals->unreachable.count), cell_integer(totals->unreachable.bytes),
                  if_known(type->class_id, type->class_id),
                  if_known(type->has_loader, type->loader_id));
}

static bool insert_label(const struct saving *saving, sqlite3_stmt *insert, uint32_t number,
                         GError **error)
{
    struct heap_label label = g_array_index(saving->builder->label_list, struct heap_label, number);
    return INSERT(cell_integer(number), cell_text(label.name),
                  cell_text(heap_link_name(label.link)));
}

static bool insert_generation(const struct saving *saving, sqlite3_stmt *insert, uint32_t row,
                              GError **error)
{
    uint32_t type = row / HEAP_MAX_SPACES, generation = row % HEAP_MAX_SPACES;
    const struct heap_generation_totals *totals = &saving->digest.generations[type][generation];
    return totals->live.count == 0 ||
           INSERT(cell_integer(type), cell_text(saving->builder->info.spaces[generation].name),
                  cell_integer(totals->live.count), cell_integer(totals->live.bytes),
                  cell_integer(totals->retained_bytes));
}

static bool insert_waste(const struct saving *saving, sqlite3_stmt *insert, uint32_t row,
                         GError **error)
{
    const struct heap_waste *waste = &g_array_index(saving->digest.waste, struct heap_waste, row);
    bool sparse = waste->kind == WASTE_SPARSE;
    return INSERT(cell_text(heap_waste_kind_name(waste->kind)), cell_integer(waste->type),
                  cell_integer(waste->example), cell_integer(waste->count),
                  cell_integer(waste->wasted_bytes), if_known(sparse, waste->slots),
                  if_known(sparse, waste->used_slots), cell_text(waste->value));
}

static bool insert_site(const struct saving *saving, sqlite3_stmt *insert, uint32_t row,
                        GError **error)
{
    struct sampled_object site = g_array_index(saving->digest.sampled, struct sampled_object, row);
    return INSERT(cell_integer(site.node), cell_integer(site.route), cell_integer(site.stack),
                  cell_integer(site.bytes));
}

static bool insert_segment(const struct saving *saving, sqlite3_stmt *insert, uint32_t row,
                           GError **error)
{
    struct heap_segment segment =
        g_array_index(saving->builder->segments, struct heap_segment, row);
    return INSERT(cell_integer(segment.address), cell_integer(segment.bytes),
                  cell_text(segment.space));
}

static bool insert_space(const struct saving *saving, sqlite3_stmt *insert, uint32_t number,
                         GError **error)
{
    const struct heap_space *space = &saving->builder->info.spaces[number];
    return !space->name || INSERT(cell_integer(number), cell_text(space->name),
                                  cell_text(heap_space_role_name(space)));
}

static bool insert_file(const struct saving *saving, sqlite3_stmt *insert,
                        uint32_t row G_GNUC_UNUSED, GError **error)
{
    struct heap_file file = saving->builder->details.file;
    return INSERT(cell_text(file.path), cell_integer(file.bytes), cell_integer(file.digest),
                  if_known(file.stamp, file.stamp));
}

static bool insert_thread(const struct saving *saving, sqlite3_stmt *insert, uint32_t row,
                          GError **error)
{
    struct listed_thread thread =
        g_array_index(saving->builder->details.threads, struct listed_thread, row);
    return INSERT(cell_integer(thread.id), cell_text(thread.name),
                  if_known(thread.stack != HEAP_NONE, thread.stack),
                  cell_integer(thread.is_virtual), cell_integer(thread.threw_out_of_memory));
}

static bool insert_frame(const struct saving *saving, sqlite3_stmt *insert, uint32_t row,
                         GError **error)
{
    struct listed_frame listed =
        g_array_index(saving->builder->details.frames, struct listed_frame, row);
    return INSERT(cell_integer(listed.stack), cell_integer(listed.depth),
                  cell_text(listed.frame.function), cell_text(listed.frame.file),
                  if_known(listed.frame.line, listed.frame.line));
}

static bool insert_script(const struct saving *saving, sqlite3_stmt *insert, uint32_t row,
                          GError **error)
{
    return INSERT(cell_integer(row), cell_text(saving->builder->details.scripts->pdata[row]));
}

static bool insert_rows(const struct saving *saving, const char *sql, uint32_t count,
                        row_function *insert_row, GError **error)
{
    g_autoptr(sqlite3_stmt) insert = store_prepare(saving->store, sql, NO_PARAMS, error);
    bool ok = insert;
    for (uint32_t row = 0; ok && row < count; row++)
        ok = insert_row(saving, insert, row, error);
    return ok;
}

static bool write_tables(const struct saving *saving, GError **error)
{
    const struct heap_digest *digest = &saving->digest;
    uint32_t type_count = saving->builder->type_list->len;
    return insert_rows(saving, "INSERT INTO heap_holds VALUES (?, ?, ?, ?)", HOLD_COUNT,
                       insert_hold, error) &&
           insert_rows(saving,
                       "INSERT INTO heap_types VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                       type_count, insert_type, error) &&
           insert_rows(saving,
                       "INSERT INTO heap_spaces (snapshot, space, name, role) VALUES (?, ?, ?, ?)",
                       HEAP_MAX_SPACES, insert_space, error) &&
           insert_rows(saving, "INSERT INTO heap_labels VALUES (?, ?, ?, ?)",
                       saving->builder->label_list->len, insert_label, error) &&
           insert_rows(saving, "INSERT INTO heap_generations VALUES (?, ?, ?, ?, ?, ?)",
                       digest->generations ? type_count * HEAP_MAX_SPACES : 0, insert_generation,
                       error) &&
           insert_rows(saving, "INSERT INTO heap_waste VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                       digest->waste->len, insert_waste, error) &&
           insert_rows(saving, "INSERT INTO heap_sites VALUES (?, ?, ?, ?, ?)",
                       digest->sampled->len, insert_site, error) &&
           insert_rows(saving, "INSERT INTO snapshot_segments VALUES (?, ?, ?, ?)",
                       saving->builder->segments->len, insert_segment, error);
}

static bool write_details(const struct saving *saving, GError **error)
{
    const struct heap_details *details = &saving->builder->details;
    return insert_rows(saving,
                       "INSERT INTO heap_files (snapshot, path, bytes, digest, stamp)"
                       " VALUES (?, ?, ?, ?, ?)",
                       details->file.bytes > 0, insert_file, error) &&
           /* A damaged dump may list one thread twice. */
           insert_rows(saving,
                       "INSERT OR IGNORE INTO heap_threads (snapshot, id, name, stack, is_virtual,"
                       " threw_out_of_memory) VALUES (?, ?, ?, ?, ?, ?)",
                       details->threads->len, insert_thread, error) &&
           insert_rows(saving,
                       "INSERT INTO heap_frames (snapshot, stack, depth, function, file, line)"
                       " VALUES (?, ?, ?, ?, ?, ?)",
                       details->frames->len, insert_frame, error) &&
           insert_rows(saving, "INSERT INTO heap_scripts (snapshot, script, name) VALUES (?, ?, ?)",
                       details->scripts->len, insert_script, error);
}

bool heap_save(struct store *store, int64_t process, struct heap_builder *builder, GError **error)
{
    struct saving saving = { .store = store, .builder = builder };
    if (!choose_id(&saving, error))
        return false;
    struct column_sink sink = { .write = write_column, .context = &saving };
    bool ok = heap_digest_make(&saving.digest, builder, &sink, error) &&
              write_tables(&saving, error) && write_details(&saving, error) &&
              add_snapshot(&saving, process, error) &&
              catalog_add_capability(store, process, CAPABILITY_HEAP, error);
    heap_digest_clear(&saving.digest);
    if (!ok) /* a live recording goes on without it */
        heap_remove(store, saving.snapshot, NULL);
    return ok;
}

bool heap_remove(struct store *store, int64_t snapshot, GError **error)
{
    static const char *const statements[] = {
        ("UPDATE snapshots SET number = number - 1 WHERE id > ?1"
         " AND process = (SELECT process FROM snapshots WHERE id = ?1)"),
        "DELETE FROM snapshots WHERE id = ?1",
        "DELETE FROM snapshot_segments WHERE snapshot = ?1",
        "DELETE FROM heap_spaces WHERE snapshot = ?1",
        "DELETE FROM heap_holds WHERE snapshot = ?1",
        "DELETE FROM heap_types WHERE snapshot = ?1",
        "DELETE FROM heap_labels WHERE snapshot = ?1",
        "DELETE FROM heap_generations WHERE snapshot = ?1",
        "DELETE FROM heap_waste WHERE snapshot = ?1",
        "DELETE FROM heap_sites WHERE snapshot = ?1",
        "DELETE FROM heap_files WHERE snapshot = ?1",
        "DELETE FROM heap_threads WHERE snapshot = ?1",
        "DELETE FROM heap_frames WHERE snapshot = ?1",
        "DELETE FROM heap_scripts WHERE snapshot = ?1",
    };
    bool ok = true;
    for (size_t i = 0; ok && i < G_N_ELEMENTS(statements); i++)
        ok = store_run(store, statements[i], PARAMS(cell_integer(snapshot)), error);
    for (const struct chunk_table *const *table = heap_chunk_tables; ok && *table; table++)
        ok = chunks_delete_part(store, *table, snapshot, error);
    return ok;
}
