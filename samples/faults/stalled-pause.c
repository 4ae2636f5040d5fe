/* A batch job's threads share the server's one processor, so a pause that needs microseconds can
 * take tens of milliseconds. The repair runs the job afterwards. */
#include <pthread.h>
#include <stdatomic.h>

#include "lesson.h"

enum { SESSIONS = 50000, WORKERS = 12 };
static void *sessions[SESSIONS];
static atomic_bool done;

static void *run_batch_job(void *unused)
{
    while (!done)
        continue;
    return unused;
}

static void answer_bursts(void)
{
    for (int burst = 0; burst < 10; burst++) {
        for (int i = 0; i < 96 * 1024; i++)
            gcs_keep_alive(gcs_new_bytes(KB));
        usleep(200000);
    }
    done = true;
}

int main(int argc, char **argv)
{
    bool fixed = is_fixed(argc, argv);
    pthread_t workers[WORKERS];
    use_one_processor();
    start((gcs_config){ .gen0_size = MB });
    gcs_add_root_range(sessions, SESSIONS, "sessions");

    if (fixed)
        answer_bursts();
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&workers[i], NULL, run_batch_job, NULL);
    if (!fixed)
        answer_bursts();
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
}
