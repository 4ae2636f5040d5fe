/* A few records of a large import are picked into an array on the stack. What the stack points to
 * cannot move, so they keep every segment. The repair holds them from the heap. */
#include "lesson.h"

enum { RECORDS = 96000, ONE_IN = 200, PICKED = RECORDS / ONE_IN };
static void **records;

static NAMED void import(void **picked)
{
    records = gcs_new_refs(RECORDS);
    for (int i = 0; i < RECORDS; i++) {
        int *record = gcs_new_bytes(1000);
        *record = i;
        GCS_STORE(records[i], (void *)record);
    }
    for (int i = 0; i < PICKED; i++)
        GCS_STORE(picked[i], records[i * ONE_IN]);
    for (int i = 0; i < RECORDS; i++)
        GCS_STORE(records[i], NULL);
}

int main(int argc, char **argv)
{
    bool fixed = is_fixed(argc, argv);
    void *on_stack[PICKED] = { 0 };
    start((gcs_config){ .background = GCS_OFF });
    gcs_add_root(&records, "records");

    void **picked = fixed ? gcs_new_refs(PICKED) : on_stack;
    import(picked);
    gcs_collect_full(GCS_COLLECT_COMPACT);
    serve(2000);
    gcs_keep_alive(picked);
}
