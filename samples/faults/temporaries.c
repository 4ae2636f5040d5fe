/* A matrix that never leaves its function is put on the heap. With many roots to scan, the
 * collections that this brings on add up. The repair puts it on the stack. */
#include "lesson.h"

enum { SHAPES = 500000, SIDE = 16 };
static void *shapes[SHAPES];

struct matrix {
    double cells[SIDE][SIDE];
};
static const gcs_type *matrix_type;

static double trace_of_scaling(struct matrix *matrix, double factor)
{
    double trace = 0;
    for (int i = 0; i < SIDE; i++)
        trace += matrix->cells[i][i] = factor;
    return trace;
}

static NAMED double scale_on_heap(double factor)
{
    return trace_of_scaling(gcs_new(matrix_type), factor);
}

static NAMED double scale_on_stack(double factor)
{
    struct matrix matrix;
    return trace_of_scaling(&matrix, factor);
}

int main(int argc, char **argv)
{
    bool fixed = is_fixed(argc, argv);
    double sum = 0;
    start((gcs_config){ 0 });
    gcs_add_root_range(shapes, SHAPES, "shapes");
    matrix_type = gcs_define_type("Matrix", sizeof(struct matrix), NULL, 0);

    for (int step = 0; step < 2000000; step++) {
        sum += fixed ? scale_on_stack(step) : scale_on_heap(step);
        serve(step % 1024 == 0);
    }
    printf("%.0f\n", sum);
}
