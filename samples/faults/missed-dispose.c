/* The error path returns without closing the connection, which stays open until its finalizer
 * runs. The repair closes it on every path. */
#include <stdatomic.h>

#include "lesson.h"

static const gcs_type *connection_type;
static atomic_int open_connections;

static void release(void *connection)
{
    (void)connection;
    usleep(50); /* says goodbye to the server */
    open_connections--;
}

static void close_connection(void *connection)
{
    gcs_suppress_finalizer(connection);
    release(connection);
}

static void query(bool fails, bool close_on_error)
{
    void *connection = gcs_new(connection_type);
    open_connections++;
    serve(1);
    if (!fails || close_on_error)
        close_connection(connection);
}

int main(int argc, char **argv)
{
    bool fixed = is_fixed(argc, argv);
    start((gcs_config){ 0 });
    connection_type = define_kind("Connection", 64, GCS_KIND_PLAIN, release);

    for (int i = 0; i < 1200; i++)
        query(i % 3 == 0, fixed);
    printf("%d still open\n", open_connections);
}
