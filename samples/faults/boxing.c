/* An interpreter puts every number in a box. The repair tags integers, which need none. */
#include "lesson.h"

static const gcs_type *box_type;

static NAMED void *box(long number)
{
    long *boxed = gcs_new(box_type);
    *boxed = number;
    return boxed;
}

static void *tag(long number)
{
    return (void *)(number << 1 | 1);
}

static long number_of(void *value)
{
    return (long)value & 1 ? (long)value >> 1 : *(long *)value;
}

int main(int argc, char **argv)
{
    bool fixed = is_fixed(argc, argv);
    start((gcs_config){ 0 });
    box_type = define_kind("Integer", sizeof(long), GCS_KIND_BOXED, NULL);

    void *sum = tag(0);
    for (long i = 0; i < 6000000; i++) {
        sum = (fixed ? tag : box)(number_of(sum) + i);
        serve(i % 8192 == 0);
    }
    printf("%ld\n", number_of(sum));
}
