/* Millions of small objects are chained in no order, and a full collection has to chase every
 * link. The repair keeps the links as numbers in one array, which the collector never reads. */
#include "lesson.h"

enum { RECORDS = 4000000, STRIDE = 1572869 }; /* a prime, so it reaches every record */

static size_t after(size_t record)
{
    return (record + STRIDE) % RECORDS;
}

static NAMED void *load_objects(void)
{
    const gcs_type *type = define_item("Record");
    struct item **records = (struct item **)gcs_new_refs(RECORDS);

    /* Loading is not the lesson, so nothing collects meanwhile. */
    gcs_no_gc_begin(RECORDS * 32L);
    for (size_t i = 0; i < RECORDS; i++)
        GCS_STORE(records[i], (struct item *)gcs_new(type));
    for (size_t i = 0; i < RECORDS; i++)
        GCS_STORE(records[i]->next, records[after(i)]);
    struct item *first = records[0];
    for (size_t i = 0; i < RECORDS; i++)
        GCS_STORE(records[i], NULL);
    gcs_no_gc_end();
    return first;
}

static NAMED void *load_array(void)
{
    uint32_t *next = gcs_new_bytes(RECORDS * sizeof *next);
    for (size_t i = 0; i < RECORDS; i++)
        next[i] = after(i);
    return next;
}

int main(int argc, char **argv)
{
    bool fixed = is_fixed(argc, argv);
    start((gcs_config){ .background = GCS_OFF });

    void *records = fixed ? load_array() : load_objects();
    serve(100);
    gcs_keep_alive(records);
}
