#include <glib/gstdio.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "analyzer/store/chunks_sql.h"
#include "analyzer/store/codec.h"
#include "analyzer/store/query.h"

enum { TIME, KIND, OWNER, NOISE, UNWRITTEN };
static const struct chunk_column columns[] = {
    [TIME] = { .name = "time", .width = 8, .delta = true },
    [KIND] = { .name = "kind", .width = 1 },
    [OWNER] = { .name = "owner", .width = 4, .nullable = true },
    [NOISE] = { .name = "noise", .width = 8 },
    [UNWRITTEN] = { .name = "unwritten", .width = 2 },
};
static const struct chunk_table samples = { "samples", "part", "row", columns, 5 };
static const struct chunk_table appended = { "appended", "part", "row", columns, 4 };

#define ROWS (3 * CHUNK_ROWS + 77)
static uint64_t times[ROWS], noise[ROWS];
static uint32_t owners[ROWS];
static uint8_t kinds[ROWS];

static char *folder, *path;
static struct store *store;

static uint64_t random_bits(GRand *random, unsigned bits)
{
    uint64_t value = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
    return bits ? value >> (64 - bits) : 0;
}

static struct column_key key(int64_t part, unsigned column)
{
    return (struct column_key){ &samples, part, column };
}

static void write_part(int64_t part, uint64_t rows)
{
    const void *arrays[] = { times, kinds, owners, noise };
    g_autoptr(sqlite3_stmt) insert =
        store_prepare(store, "INSERT INTO plain VALUES (?, ?, ?, ?, ?, ?, NULL)", NO_PARAMS, NULL);
    struct row_writer *writer = row_writer_new(store, &appended, part);
    for (unsigned column = TIME; column <= NOISE; column++)
        assert_true(column_write(store, key(part, column), 0, arrays[column], rows, NULL));
    for (uint64_t i = 0; i < rows; i++) {
        uint64_t row[] = { times[i], kinds[i], owners[i] == UINT32_MAX ? CHUNK_NULL : owners[i],
                           noise[i] };
        assert_true(row_writer_add(writer, row, NULL));
        assert_true(i % 20000 != 5 || row_writer_flush(writer, NULL));
        assert_true(
            store_rerun(store, insert,
                        PARAMS(cell_integer(part), cell_integer(i), cell_integer(times[i]),
                               cell_integer(kinds[i]),
                               row[OWNER] == CHUNK_NULL ? cell_null() : cell_integer(owners[i]),
                               cell_integer(noise[i])),
                        NULL));
    }
    assert_true(row_writer_flush(writer, NULL));
    row_writer_free(writer);
}

static int write_store(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < ROWS; i++) {
        times[i] = (i ? times[i - 1] : 1000) + random_bits(random, 2);
        kinds[i] = random_bits(random, 8);
        owners[i] = i % 7 ? random_bits(random, 15) : UINT32_MAX;
        noise[i] = random_bits(random, 64);
    }
    folder = g_dir_make_tmp(NULL, NULL);
    path = g_build_filename(folder, "chunks.gcs", NULL);
    store = store_create(path, STORE_BULK, false, NULL);
    assert_true(store_run(store,
                          "CREATE TABLE plain (part INTEGER, row INTEGER, time INTEGER,"
                          " kind INTEGER, owner INTEGER, noise INTEGER, unwritten INTEGER)",
                          NO_PARAMS, NULL));
    write_part(1, ROWS);
    write_part(5, 100);
    assert_true(store_finish(store, NULL));
    store = store_open(path, "chunks.gcs", NULL);
    return !(chunks_show_to_sql(store, &samples, NULL) &&
             chunks_show_to_sql(store, &appended, NULL));
}

static int remove_store(void **state G_GNUC_UNUSED)
{
    store_close(store);
    return g_unlink(path) || g_rmdir(folder);
}

static void every_width_and_range_comes_back(void **state G_GNUC_UNUSED)
{
    static uint8_t values[CHUNK_ROWS * 8], back[CHUNK_ROWS * 8], data[CODEC_MOST_BYTES];
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (unsigned round = 0; round < 600; round++) {
        struct chunk_column column = {
            .name = "x", .width = 1u << round % 4, .delta = round & 4, .nullable = round & 8
        };
        struct chunk_shape shape = { .row_count = round < 32 ? CHUNK_ROWS : 1 + round % 131 };
        unsigned bits = round < 16 ? 64 : g_rand_int_range(random, 0, 65);
        uint64_t base = round & 16 ? UINT64_MAX - 2 : random_bits(random, 64);
        for (size_t i = 0; i < shape.row_count; i++)
            memcpy(values + i * column.width, &(uint64_t){ base + random_bits(random, bits) },
                   column.width);

        size_t size = codec_encode(&column, values, &shape, data);
        assert_true(codec_decode(&column, &shape, data, size, back, column.width));
        assert_memory_equal(values, back, shape.row_count * column.width);
    }
}

static void damage_never_gives_other_values(void **state G_GNUC_UNUSED)
{
    static uint8_t data[CODEC_MOST_BYTES];
    uint32_t back[200];
    struct chunk_shape shape = { .row_count = 200 };
    size_t size = codec_encode(&columns[OWNER], owners, &shape, data);
    for (size_t bit = 0; bit < size * 8; bit++) {
        data[bit / 8] ^= 1 << bit % 8;
        if (codec_decode(&columns[OWNER], &shape, data, size, back, 4))
            assert_memory_equal(owners, back, sizeof back);
        data[bit / 8] ^= 1 << bit % 8;
        assert_false(codec_decode(&columns[OWNER], &shape, data, bit / 8, back, 4));
    }
    assert_false(codec_decode(&columns[KIND], &shape, data, size, back, 1));
    shape.least++;
    assert_false(codec_decode(&columns[OWNER], &shape, data, size, back, 4));
}

static void ranges_and_single_values_are_read(void **state G_GNUC_UNUSED)
{
    static uint32_t back[ROWS];
    g_autoptr(ColumnReader) reader = column_open(store, key(1, OWNER), NULL);
    assert_int_equal(column_rows(reader), ROWS);
    for (uint64_t first = 0; first < ROWS / 2; first += CHUNK_ROWS / 2 - 1) {
        uint64_t value = 0;
        assert_true(column_read(reader, first, ROWS - 2 * first, back, NULL));
        assert_memory_equal(back, owners + first, (ROWS - 2 * first) * 4);
        assert_true(column_get(reader, first, &value, NULL));
        assert_int_equal(value, first % 7 ? owners[first] : CHUNK_NULL);
    }
    assert_false(column_read(reader, ROWS - 1, 2, back, NULL));
    assert_false(column_get(reader, ROWS, &(uint64_t){ 0 }, NULL));
}

static void search_agrees_with_a_scan(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (unsigned round = 0; round < 200; round++) {
        const uint64_t *values = round % 2 ? times : noise;
        g_autoptr(ColumnReader) reader = column_open(store, key(1, round % 2 ? TIME : NOISE), NULL);
        int64_t least = (int64_t)(values[g_rand_int_range(random, 0, ROWS)] + round % 3);
        int64_t greatest = least + round % 5 - 1;
        uint64_t row = round % 4 < 2 ? 0 : g_rand_int_range(random, 0, ROWS), expected = row;
        while (expected < ROWS &&
               ((int64_t)values[expected] < least || (int64_t)values[expected] > greatest))
            expected++;
        assert_true(column_find(reader, least, greatest, &row, NULL));
        assert_int_equal(row, expected);
    }
}

static int64_t digest(const char *table, const char *condition)
{
    int64_t value = -1;
    g_autofree char *sql = g_strdup_printf("SELECT count(*) + ifnull(sum(part * row + time * kind "
                                           "+ ifnull(owner, 9) + noise %% 999), 0)"
                                           " FROM %s t WHERE %s",
                                           table, condition);
    assert_true(store_integer(store, sql, NO_PARAMS, &value, NULL));
    return value;
}

static void sql_agrees_with_a_plain_table(void **state G_GNUC_UNUSED)
{
    static const char *const conditions[] = {
        "1",
        "part = 5",
        "part = 2",
        "row = 50",
        "row < 0",
        "row > 16383 AND row <= 16390",
        "time = 30000",
        "time = '30000'",
        "time < 1100.5",
        "time BETWEEN 25000 AND 26000 AND kind > 200",
        "time > 'text'",
        "time = NULL",
        "owner IS NULL AND part > 1",
        "owner < 3",
        "kind IN (0, 255) OR row = 3",
        "noise < -9000000000000000000",
        "row = 7 AND kind >= 0",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(conditions); i++) {
        int64_t expected = digest("plain", conditions[i]);
        assert_int_equal(digest("samples", conditions[i]), expected);
        assert_int_equal(digest("appended", conditions[i]), expected);
    }
    assert_int_equal(digest("samples", "unwritten IS NULL"), digest("plain", "1"));
    assert_int_equal(digest("samples", "unwritten = 0"), 0);
    assert_int_equal(
        digest("samples", "(SELECT kind FROM samples WHERE part = 1 AND row = t.owner) = 3"),
        digest("plain", "owner IN (SELECT row FROM plain WHERE part = 1 AND kind = 3)"));
}

/* Chunks of ten rows, so that there are more of them than a reader keeps. */
static void values_survive_scans_and_eviction(void **state G_GNUC_UNUSED)
{
    enum { COUNT = 6000 };
    g_autofree char *other = g_build_filename(folder, "small.gcs", NULL);
    g_autoptr(Store) small = store_create(other, STORE_BULK, false, NULL);
    for (uint64_t row = 0; row < COUNT; row += 10)
        assert_true(column_write(small, key(1, NOISE), row, noise + row, 10, NULL));

    g_autoptr(ColumnReader) reader = column_open(small, key(1, NOISE), NULL);
    for (uint64_t i = 0, value; i < 4 * COUNT; i++) {
        uint64_t row = (i / COUNT % 2 ? noise[i] : i < COUNT ? i : 4 * COUNT - 1 - i) % COUNT;
        assert_true(column_get(reader, row, &value, NULL));
        assert_int_equal(value, noise[row]);
    }
    static uint64_t back[COUNT];
    assert_true(column_read(reader, 5, COUNT - 5, back, NULL));
    assert_memory_equal(back, noise + 5, (COUNT - 5) * 8);
}

/* So many reads at random make the reader decode the whole column. */
static void narrow_values_survive_reads_at_random(void **state G_GNUC_UNUSED)
{
    enum { COUNT = 3000 };
    g_autofree char *other = g_build_filename(folder, "narrow.gcs", NULL);
    g_autoptr(Store) small = store_create(other, STORE_BULK, false, NULL);
    uint64_t high[COUNT];
    for (uint64_t row = 0; row < COUNT; row++)
        high[row] = (UINT64_C(5) << 32) - 1000 + row; /* their low halves wrap around */
    for (uint64_t row = 0; row < COUNT; row += 5) {
        assert_true(column_write(small, key(1, TIME), row, high + row, 5, NULL));
        assert_true(column_write(small, key(1, OWNER), row, owners + row, 5, NULL));
    }

    g_autoptr(ColumnReader) time_reader = column_open(small, key(1, TIME), NULL);
    g_autoptr(ColumnReader) owner_reader = column_open(small, key(1, OWNER), NULL);
    for (uint64_t i = 0, value; i < 4 * COUNT; i++) {
        uint64_t row = noise[i] % COUNT;
        assert_true(column_get(time_reader, row, &value, NULL));
        assert_int_equal(value, high[row]);
        assert_true(column_get(owner_reader, row, &value, NULL));
        assert_int_equal(value, owners[row] == UINT32_MAX ? CHUNK_NULL : owners[row]);
    }
}

static void a_missing_chunk_is_reported(void **state G_GNUC_UNUSED)
{
    g_autofree char *other = g_build_filename(folder, "gap.gcs", NULL);
    g_autoptr(Store) gapped = store_create(other, STORE_BULK, false, NULL);
    g_autoptr(GError) error = NULL;
    assert_true(column_write(gapped, key(1, KIND), 0, kinds, 10, NULL));
    assert_true(column_write(gapped, key(1, KIND), 11, kinds, 10, NULL));
    assert_null(column_open(gapped, key(1, KIND), &error));
    assert_non_null(strstr(error->message, "is damaged: samples.kind"));
}

static void an_optional_column_that_is_missing_reads_as_its_default(void **state G_GNUC_UNUSED)
{
    const struct chunk_column later[] = {
        columns[TIME],
        { .name = "line", .width = 2, .optional = true, .absent = 7 },
        { .name = "loader", .width = 4, .nullable = true, .optional = true, .absent = CHUNK_NULL },
        { .name = "kind", .width = 1, .optional = true, .absent = 255 },
    };
    const struct chunk_table grown = { "samples", "part", "row", later, G_N_ELEMENTS(later) };
    g_autofree char *other = g_build_filename(folder, "older.gcs", NULL);
    g_autoptr(Store) older = store_create(other, STORE_BULK, false, NULL);
    assert_true(column_write(older, key(1, TIME), 0, times, ROWS, NULL));
    assert_true(column_write(older, key(1, KIND), 0, kinds, ROWS, NULL));

    g_autoptr(ColumnReader) lines = column_open(older, (struct column_key){ &grown, 1, 1 }, NULL);
    g_autoptr(ColumnReader) written = column_open(older, (struct column_key){ &grown, 1, 3 }, NULL);
    static uint16_t values[ROWS];
    assert_true(column_is_absent(lines) && !column_is_absent(written));
    assert_true(column_read(lines, 5, ROWS - 5, values, NULL));
    for (size_t i = 0; i < ROWS - 5; i++)
        assert_int_equal(values[i], 7);

    int64_t count = 0;
    assert_true(chunks_show_to_sql(older, &grown, NULL));
    assert_true(store_integer(older,
                              "SELECT count(*) FROM samples WHERE line = 7 AND loader IS NULL",
                              NO_PARAMS, &count, NULL));
    assert_int_equal(count, ROWS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_width_and_range_comes_back),
        cmocka_unit_test(damage_never_gives_other_values),
        cmocka_unit_test(ranges_and_single_values_are_read),
        cmocka_unit_test(search_agrees_with_a_scan),
        cmocka_unit_test(sql_agrees_with_a_plain_table),
        cmocka_unit_test(values_survive_scans_and_eviction),
        cmocka_unit_test(narrow_values_survive_reads_at_random),
        cmocka_unit_test(a_missing_chunk_is_reported),
        cmocka_unit_test(an_optional_column_that_is_missing_reads_as_its_default),
    };
    return cmocka_run_group_tests(tests, write_store, remove_store);
}
