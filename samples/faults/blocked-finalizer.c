/* A finalizer waits for the disk, so dead logs queue up faster than they are finalized. The repair
 * closes each log, and leaves the finalizer as a safety net. */
#include "lesson.h"

static void flush_log(void *log)
{
    (void)log;
    usleep(20000);
}

int main(int argc, char **argv)
{
    bool fixed = is_fixed(argc, argv);
    start((gcs_config){ 0 });
    const gcs_type *log_type = define_kind("Log", 1024, GCS_KIND_PLAIN, flush_log);

    for (int i = 0; i < 3000; i++) {
        void *log = gcs_new(log_type);
        serve(i % 3 == 0);
        if (fixed)
            gcs_suppress_finalizer(log);
    }
}
