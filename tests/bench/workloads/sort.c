/* A table of long-lived rows, sorted again and again by different columns with a merge sort that
 * allocates its runs. Between sorts, some rows are replaced. */
#include "tests/bench/workloads/workload.h"

#include <stdbool.h>

enum { ROWS = 200000, SORTS = 24, COLUMNS = 4, REPLACED_SHARE = 4, SHORT_RUN = 4 };

struct cell {
    uint64_t value;
};

struct row {
    struct cell *note;
    uint32_t columns[COLUMNS];
};

static const gcs_type *cell_type, *row_type;
static void **table;

static struct row *random_row(void)
{
    struct row *row = gcs_new(row_type);
    for (int column = 0; column < COLUMNS; column++)
        row->columns[column] = (uint32_t)next_random();
    GCS_STORE(row->note, gcs_new(cell_type));
    row->note->value = next_random();
    return row;
}

static bool comes_before(const struct row *a, const struct row *b, int column)
{
    return a->columns[column] < b->columns[column];
}

static void insertion_sort(void **rows, size_t count, int column)
{
    for (size_t next = 1; next < count; next++) {
        struct row *row = rows[next];
        size_t place = next;
        for (; place > 0 && comes_before(row, rows[place - 1], column); place--)
            GCS_STORE(rows[place], rows[place - 1]);
        GCS_STORE(rows[place], row);
    }
}

static void merge_sort(void **rows, size_t count, int column)
{
    if (count <= SHORT_RUN) {
        insertion_sort(rows, count, column);
        return;
    }
    size_t half = count / 2;
    merge_sort(rows, half, column);
    merge_sort(rows + half, count - half, column);

    void **run = gcs_new_refs(half);
    gcs_copy_refs(run, rows, half);
    for (size_t left = 0, right = half, out = 0; left < half; out++) {
        bool from_right = right < count && comes_before(rows[right], run[left], column);
        GCS_STORE(rows[out], from_right ? rows[right++] : run[left++]);
    }
}

int main(int argc, char **argv)
{
    static const gcs_field fields[] = { GCS_FIELD(struct row, note) };
    size_t rows = ROWS >> workload_start(argc, argv);
    cell_type = gcs_define_type("cell", sizeof(struct cell), NULL, 0);
    row_type = gcs_define_type("row", sizeof(struct row), fields, 1);
    gcs_add_root(&table, "table");
    table = gcs_new_refs(rows);
    for (size_t i = 0; i < rows; i++)
        GCS_STORE(table[i], random_row());

    uint64_t checksum = 0;
    for (int sort = 0; sort < SORTS; sort++) {
        for (size_t i = 0; i < rows / REPLACED_SHARE; i++) {
            size_t replaced = next_random() % rows;
            GCS_STORE(table[replaced], random_row());
        }
        merge_sort(table, rows, sort % COLUMNS);
        for (size_t i = 0; i < rows; i += 16)
            checksum = checksum * 31 + ((struct row *)table[i])->note->value;
    }
    return workload_finish("sort", checksum);
}
