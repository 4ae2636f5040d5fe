/* A closure is made for every item, though what it captures never changes. The repair makes it
 * once, outside the loop. */
#include "lesson.h"

struct closure {
    bool (*call)(const struct closure *, long);
    long limit;
};
static const gcs_type *closure_type;

static bool is_below(const struct closure *closure, long value)
{
    return value < closure->limit;
}

static NAMED struct closure *make_filter(long limit)
{
    struct closure *filter = gcs_new(closure_type);
    *filter = (struct closure){ is_below, limit };
    return filter;
}

int main(int argc, char **argv)
{
    bool fixed = is_fixed(argc, argv);
    long kept = 0;
    start((gcs_config){ 0 });
    closure_type = define_kind("Filter", sizeof(struct closure), GCS_KIND_CLOSURE, NULL);

    struct closure *filter = make_filter(1000);
    for (long item = 0; item < 4000000; item++) {
        if (!fixed)
            filter = make_filter(1000);
        kept += filter->call(filter, item);
        serve(item % 4096 == 0);
    }
    printf("%ld\n", kept);
}
