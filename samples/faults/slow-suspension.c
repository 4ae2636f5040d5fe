/* A thread calls a library that blocks every signal, so collections wait until it returns. The
 * repair declares the call with gcs_blocking, and the collector goes ahead without the thread. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

#include "lesson.h"

static bool fixed;
static atomic_bool done;

static void *talk_to_device(void *unused)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    usleep(50000);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return unused;
}

static void *poll_device(void *unused)
{
    gcs_thread_attach();
    printf("thread %d\n", gettid());
    while (!done)
        fixed ? gcs_blocking(talk_to_device, NULL) : talk_to_device(NULL);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t poller;
    fixed = is_fixed(argc, argv);
    start((gcs_config){ 0 });

    pthread_create(&poller, NULL, poll_device, NULL);
    serve(800);
    done = true;
    pthread_join(poller, NULL);
}
