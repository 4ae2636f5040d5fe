/* Each connection pins a small buffer for life, wherever it happens to lie among the requests. Once
 * those are gone, the pins keep every segment. The repair takes the buffers from the pinned heap.
 */
#include "lesson.h"

enum { REQUESTS = 64000, PER_CONNECTION = 200 };
static void *requests[REQUESTS];

static NAMED void accept_connection(int number, bool from_pinned_heap)
{
    int *buffer = from_pinned_heap ? gcs_new_pinned(gcs_byte_type(), 512) : gcs_new_bytes(512);
    gcs_handle_new(buffer, from_pinned_heap ? GCS_HANDLE_STRONG : GCS_HANDLE_PINNED);
    *buffer = number;
}

int main(int argc, char **argv)
{
    bool fixed = is_fixed(argc, argv);
    start((gcs_config){ .background = GCS_OFF });
    gcs_add_root_range(requests, REQUESTS, "requests");

    for (int i = 0; i < REQUESTS; i++) {
        requests[i] = gcs_new_bytes(1000);
        if (i % PER_CONNECTION == 0)
            accept_connection(i, fixed);
    }
    memset(requests, 0, sizeof requests);
    gcs_collect_full(GCS_COLLECT_COMPACT);
    serve(2000);
}
