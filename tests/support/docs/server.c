/* server [--stay]: leaks sessions over some fifty collections. With --stay it then says "ready",
 * and goes on collecting until it is killed. */
#include <gcscope/gc.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct session {
    struct session *next;
    char *buffer;
};

static struct session *sessions;

int main(int argc, char **argv)
{
    static const gcs_field fields[] = { GCS_FIELD(struct session, next),
                                        GCS_FIELD(struct session, buffer) };
    if (gcs_init(NULL) != 0)
        return 1;
    const gcs_type *type = gcs_define_type("Session", sizeof(struct session), fields, 2);
    gcs_add_root(&sessions, "sessions");

    for (int round = 0; round < 50; round++) {
        struct session *session = gcs_new(type);
        GCS_STORE(session->buffer, gcs_new_bytes(200000));
        GCS_STORE(session->next, sessions);
        sessions = session;
        gcs_collect(round % 3);
    }
    if (argc < 2 || strcmp(argv[1], "--stay") != 0)
        return 0;

    puts("ready");
    fflush(stdout);
    for (;;) {
        usleep(20000);
        gcs_collect(0);
    }
}
