/* Every client has a thread of its own, and each claims a piece of gen0 that it hardly uses. The
 * repair serves them all from one. */
#include <pthread.h>

#include "lesson.h"

enum { CLIENTS = 100, ROUNDS = 30 };
static pthread_barrier_t round_start;

static NAMED void answer_client(void)
{
    gcs_keep_alive(gcs_new_bytes(100));
}

static void *await_round(void *unused)
{
    pthread_barrier_wait(&round_start);
    return unused;
}

static void *attend_client(void *unused)
{
    gcs_thread_attach();
    for (int round = 0; round < ROUNDS; round++) {
        gcs_blocking(await_round, NULL);
        answer_client();
    }
    return unused;
}

int main(int argc, char **argv)
{
    bool fixed = is_fixed(argc, argv);
    pthread_t threads[CLIENTS];
    use_one_processor();
    start((gcs_config){ .gen0_size = MB });

    pthread_barrier_init(&round_start, NULL, fixed ? 1 : CLIENTS + 1);
    for (int i = 0; !fixed && i < CLIENTS; i++)
        pthread_create(&threads[i], NULL, attend_client, NULL);
    for (int round = 0; round < ROUNDS; round++) {
        gcs_blocking(await_round, NULL);
        for (int i = 0; fixed && i < CLIENTS; i++)
            answer_client();
        serve(16);
    }
    for (int i = 0; !fixed && i < CLIENTS; i++)
        pthread_join(threads[i], NULL);
}
