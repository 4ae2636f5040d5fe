/* Rows are gathered into a batch that is added up only at its end, so collections copy them. The
 * repair adds each row up as it comes. */
#include "lesson.h"

enum { ROWS = 3000 };

static NAMED long *read_row(long number)
{
    long *row = gcs_new_bytes(1000);
    row[0] = number;
    serve(number % 256 == 0);
    return row;
}

static long add_up_batch(void)
{
    long **rows = (long **)gcs_new_refs(ROWS), sum = 0;
    for (long i = 0; i < ROWS; i++)
        GCS_STORE(rows[i], read_row(i));
    for (long i = 0; i < ROWS; i++)
        sum += rows[i][0];
    return sum;
}

static long add_up_stream(void)
{
    long sum = 0;
    for (long i = 0; i < ROWS; i++)
        sum += read_row(i)[0];
    return sum;
}

int main(int argc, char **argv)
{
    bool fixed = is_fixed(argc, argv);
    long sum = 0;
    start((gcs_config){ .gen0_size = 2 * MB });

    for (int batch = 0; batch < 60; batch++)
        sum += fixed ? add_up_stream() : add_up_batch();
    printf("%ld\n", sum);
}
