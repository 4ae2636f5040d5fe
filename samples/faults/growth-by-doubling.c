/* The result of every query starts with room for four rows and doubles from there, though the
 * number of rows is known. The repair presizes it. */
#include "lesson.h"

enum { ROWS = 8000 };

static NAMED long *grow(const long *rows, size_t count, size_t capacity)
{
    return memcpy(gcs_new_bytes(capacity * sizeof *rows), rows, count * sizeof *rows);
}

static NAMED long run_query(size_t capacity)
{
    long *rows = gcs_new_bytes(capacity * sizeof *rows);
    for (size_t count = 0; count < ROWS; count++) {
        if (count == capacity)
            rows = grow(rows, count, capacity *= 2);
        rows[count] = (long)count;
    }
    return rows[ROWS - 1];
}

int main(int argc, char **argv)
{
    bool fixed = is_fixed(argc, argv);
    long sum = 0;
    start((gcs_config){ 0 });

    for (int query = 0; query < 1000; query++) {
        sum += run_query(fixed ? ROWS : 4);
        serve(1);
    }
    printf("%ld\n", sum);
}
