/* Small pinned headers are made between 4 KB packets. The packets go, and the 32 KB frames that
 * come later fit none of the gaps. The repair makes the headers together. */
#include "lesson.h"

enum { PACKETS = 20000 };
static void *packets[PACKETS], *latest_frame;

static void make_header(int number)
{
    int *header = gcs_new_bytes(64);
    *header = number;
    gcs_handle_new(header, GCS_HANDLE_PINNED);
}

static NAMED void render_frame(void)
{
    latest_frame = gcs_new_bytes(32 * KB);
    usleep(1);
}

int main(int argc, char **argv)
{
    bool fixed = is_fixed(argc, argv);
    start((gcs_config){ .background = GCS_OFF });
    gcs_add_root_range(packets, PACKETS, "packets");
    gcs_add_root(&latest_frame, "latest_frame");

    for (int i = 0; fixed && i < PACKETS; i++)
        make_header(i);
    for (int i = 0; i < PACKETS; i++) {
        packets[i] = gcs_new_bytes(4000);
        if (!fixed)
            make_header(i);
    }
    memset(packets, 0, sizeof packets);
    gcs_collect_full(GCS_COLLECT_COMPACT);
    for (int frame = 0; frame < 5000; frame++)
        render_frame();
}
