/* Each upload gets a new megabyte buffer, which only a full collection can free. The repair keeps
 * one buffer. */
#include "lesson.h"

static NAMED void receive_upload(char *buffer)
{
    if (!buffer)
        buffer = gcs_new_bytes(MB);
    memset(buffer, 'x', 4 * KB);
    gcs_keep_alive(buffer);
}

int main(int argc, char **argv)
{
    bool fixed = is_fixed(argc, argv);
    start((gcs_config){ 0 });
    load_data();

    char *buffer = fixed ? gcs_new_bytes(MB) : NULL;
    for (int upload = 0; upload < 400; upload++) {
        receive_upload(buffer);
        serve(2);
    }
}
