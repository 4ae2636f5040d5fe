/* A command on a recording whose rows or chunks were changed. The first byte picks the command, and
 * each change is a byte each for its kind, place, row and value. A chunk's values are changed
 * under a checksum that fits, as by someone who means harm. */
#include "analyzer/import/cursor.h"
#include "analyzer/store/codec.h"
#include "analyzer/store/query.h"
#include "tests/fuzz/commands.h"
#include "tests/fuzz/target.h"

enum change_kind {
    SET_INTEGER,
    SET_REAL,
    SET_TEXT,
    SET_NULL,
    DELETE_ROW,
    SET_IN_CHUNK,
    RESIZE_CHUNK,
    RECODE_CHUNK,
    CHANGE_KINDS
};
enum { MOST_CHANGES = 6, CHANGE_BYTES = 4 };

struct change {
    enum change_kind kind;
    unsigned place, row; /* the place is a column, or a chunk */
    bool to_all_rows;
    int64_t value;
};

/* clang-format off */
static const struct {
    enum output_format format;
    const char *words[5];
} questions[] = {
    { OUTPUT_JSON, { "report" } },
    { OUTPUT_TEXT, { "report" } },
    { OUTPUT_TEXT, { "doctor" } },
    { OUTPUT_TEXT, { "check", "--max-pause=1ms", "--max-count=Item=1", "--fail-on=any" } },
    { OUTPUT_TEXT, { "pauses" } },
    { OUTPUT_CSV, { "collections" } },
    { OUTPUT_TEXT, { "collections", "--number=3" } },
    { OUTPUT_TEXT, { "allocations" } },
    { OUTPUT_JSON, { "allocations", "--by=stack" } },
    { OUTPUT_TEXT, { "events" } },
    { OUTPUT_TEXT, { "segments" } },
    { OUTPUT_TEXT, { "types", "--by=generation" } },
    { OUTPUT_TEXT, { "objects", "Item" } },
    { OUTPUT_TEXT, { "objects", "0x1020" } },
    { OUTPUT_TEXT, { "why", "Item" } },
    { OUTPUT_TEXT, { "why", "0x10c0" } },
    { OUTPUT_TEXT, { "dominators" } },
    { OUTPUT_TEXT, { "dominators", "Owner" } },
    { OUTPUT_TEXT, { "leaks" } },
    { OUTPUT_TEXT, { "waste" } },
    { OUTPUT_TEXT, { "diff" } },
    { OUTPUT_TEXT, { "diff", "--by=path" } },
    { OUTPUT_TEXT, { "graph", "Item", "--as=dot" } },
    { OUTPUT_TEXT, { "graph", "--as=dot" } },
    { OUTPUT_TEXT, { "graph", "Item[]", "--as=dot", "--view=object" } },
    { OUTPUT_TEXT, { "graph", "--as=dot", "--view=types" } },
    { OUTPUT_TEXT, { "graph", "--as=dot", "--view=growth" } },
    { OUTPUT_TEXT, { "export", "--as=pprof" } },
    { OUTPUT_TEXT, { "export", "--as=folded", "--of=retained" } },
    { OUTPUT_TEXT, { "export", "--as=perfetto" } },
    { OUTPUT_CSV, { "sql", "SELECT * FROM objects" } },
    { OUTPUT_CSV, { "sql", "SELECT * FROM refs" } },
    { OUTPUT_CSV, { "sql", "SELECT * FROM objects o JOIN refs r ON r.target = o.id WHERE o.type = 'Item'" } },
    { OUTPUT_JSON, { "sql", "SELECT * FROM events WHERE time_ns > 900000" } },
    { OUTPUT_JSON, { "sql", "SELECT *, stack_text(process, stack) FROM allocations" } },
};
/* clang-format on */

/* For each question, the columns that it reads, as "table column". Changing others teaches nothing.
 */
static GPtrArray *columns_read[G_N_ELEMENTS(questions)], *learning;

static int note_read(void *unused G_GNUC_UNUSED, int action, const char *table, const char *column,
                     const char *database, const char *view G_GNUC_UNUSED)
{
    if (action != SQLITE_READ || !*column || g_strcmp0(database, "main") != 0)
        return SQLITE_OK;
    g_autofree char *pair = g_strjoin(" ", table, column, NULL);
    static GMutex lock; /* a report's parts run on a thread each */
    g_mutex_lock(&lock);
    if (!g_ptr_array_find_with_equal_func(learning, pair, g_str_equal, NULL))
        g_ptr_array_add(learning, g_steal_pointer(&pair));
    g_mutex_unlock(&lock);
    return SQLITE_OK;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static int watch_reads(sqlite3 *db, char **message G_GNUC_UNUSED, const void *api G_GNUC_UNUSED)
{
    return sqlite3_set_authorizer(db, note_read, NULL);
}

static const GPtrArray *columns_of(size_t question)
{
    if (!columns_read[question]) {
        GError *error = NULL;
        learning = columns_read[question] = g_ptr_array_new();
        commands_use_recording(commands_copy_recording());
        sqlite3_auto_extension((void (*)(void))watch_reads);
        commands_run(questions[question].words, questions[question].format, &error);
        g_assert_no_error(error);
        sqlite3_reset_auto_extension();
        g_ptr_array_sort(learning, compare_names); /* so that an input always means the same */
    }
    return columns_read[question];
}

static void count_calls(sqlite3_context *call, int count G_GNUC_UNUSED,
                        sqlite3_value **arguments G_GNUC_UNUSED)
{
    sqlite3_result_int(call, (*(int *)sqlite3_user_data(call))++);
}

static struct cell new_cell(const struct change *change, char *text)
{
    double real;
    memcpy(&real, &change->value, sizeof real);
    memcpy(text, &change->value, sizeof change->value);
    return change->kind == SET_REAL   ? (struct cell){ .kind = CELL_REAL, .real = real }
           : change->kind == SET_TEXT ? cell_text(text)
           : change->kind == SET_NULL ? cell_null()
                                      : cell_integer(change->value);
}

/* A change that breaks a key, or is to a virtual table, is left out. */
static void change_row(struct store *store, const GPtrArray *columns, const struct change *change)
{
    g_auto(GStrv) names = g_strsplit(columns->pdata[change->place % columns->len], " ", 2);
    g_autofree char *verb = change->kind == DELETE_ROW
                                ? g_strdup_printf("DELETE FROM %s", names[0])
                                : g_strdup_printf("UPDATE %s SET \"%s\" = ?1", names[0], names[1]);
    g_autofree char *sql = g_strdup_printf(
        "%s WHERE ?3 OR position() = ?2 %% (SELECT count(*) FROM %s)", verb, names[0]);
    int position = 0;
    sqlite3_create_function(store->db, "position", 0, SQLITE_UTF8, &position, count_calls, NULL,
                            NULL);
    char text[sizeof change->value + 1] = "";
    store_run(store, sql,
              PARAMS(new_cell(change, text), cell_integer(change->row),
                     cell_integer(change->to_all_rows)),
              NULL);
}

static void change_chunk(struct store *store, const struct change *change)
{
    static const struct chunk_column any_column = { .width = 8 };
    static int64_t values[CHUNK_ROWS];
    static uint8_t data[CODEC_MOST_BYTES];
    g_autoptr(sqlite3_stmt) old =
        store_prepare(store,
                      "SELECT row_count, least, greatest, data, id FROM chunks"
                      " WHERE id = ?1 % (SELECT count(*) FROM chunks) + 1",
                      PARAMS(cell_integer(change->place)), NULL);
    if (sqlite3_step(old) != SQLITE_ROW)
        return;
    struct chunk_shape shape = { sqlite3_column_int(old, 0), sqlite3_column_int64(old, 1),
                                 sqlite3_column_int64(old, 2) };
    const void *blob = sqlite3_column_blob(old, 3);
    memset(values, 0, (UINT8_MAX + 1) * sizeof *values);
    if (shape.row_count - 1 >= CHUNK_ROWS ||
        !codec_decode(&any_column, &shape, blob, sqlite3_column_bytes(old, 3), values, 8))
        return;

    if (change->kind == RESIZE_CHUNK)
        shape.row_count = change->row + 1;
    for (unsigned row = 0; change->kind == SET_IN_CHUNK && row < shape.row_count; row++)
        if (change->to_all_rows || row == change->row % shape.row_count)
            values[row] = change->value;
    size_t size = codec_encode(&any_column, values, &shape, data);
    g_autoptr(sqlite3_stmt) update = store_prepare(
        store,
        "UPDATE chunks SET row_count = ?2, least = ?3, greatest = ?4, data = ?5 WHERE id = ?1",
        PARAMS(store_cell(old, 4), cell_integer(shape.row_count), cell_integer(shape.least),
               cell_integer(shape.greatest)),
        NULL);
    sqlite3_bind_blob(update, 5, data, (int)size, SQLITE_STATIC);
    g_assert_cmpint(sqlite3_step(update), ==, SQLITE_DONE);
}

static struct change read_change(struct cursor *in)
{
    static const int64_t extremes[] = {
        -1,        1000,     1 << 20, INT32_MAX, UINT32_MAX, INT64_C(1) << 40, INT64_C(1) << 62,
        INT64_MAX, INT64_MIN
    };
    unsigned kind = cursor_u8(in);
    struct change change = { .kind = kind / 4 % CHANGE_KINDS, .to_all_rows = kind % 4 == 3 };
    change.place = cursor_u8(in);
    change.row = cursor_u8(in);
    unsigned value = cursor_u8(in);
    change.value = value < 128 ? value % 32 : extremes[value % G_N_ELEMENTS(extremes)];
    return change;
}

static bool run(const uint8_t *data, size_t size)
{
    struct cursor in = cursor_over(data, MIN(size, 1 + MOST_CHANGES * CHANGE_BYTES));
    size_t question = cursor_u8(&in) % G_N_ELEMENTS(questions);
    const GPtrArray *columns = columns_of(question);
    struct store *copy = commands_copy_recording();
    while (cursor_left(&in) >= CHANGE_BYTES) {
        struct change change = read_change(&in);
        if (change.kind >= SET_IN_CHUNK)
            change_chunk(copy, &change);
        else
            change_row(copy, columns, &change);
    }
    commands_use_recording(copy);

    GError *error = NULL;
    bool ok = commands_run(questions[question].words, questions[question].format, &error);
    return fuzz_check_outcome(ok, &error);
}

/* Their changes leave a chunk as it is. */
static void add_seeds(GPtrArray *seeds)
{
    for (size_t question = 0; question < G_N_ELEMENTS(questions); question++) {
        uint8_t seed[1 + 3 * CHANGE_BYTES] = { question };
        for (size_t at = 1; at < sizeof seed; at += CHANGE_BYTES)
            seed[at] = 4 * RECODE_CHUNK;
        fuzz_add_seed(seeds, seed, sizeof seed);
    }
}

FUZZ_TARGET(recording, .add_seeds = add_seeds, .run = run, .quick_rounds = 100)
