/* impostor LIBJVM: loads the JVM's library and has two threads, but runs no JVM. SIGQUIT kills it.
 * It ends with its input. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>

static void *await_end(void *nothing)
{
    while (getchar() != EOF)
        continue;
    return nothing;
}

int main(int argc, char **argv)
{
    pthread_t thread;

    signal(SIGQUIT, SIG_DFL);
    if (argc != 2 || !dlopen(argv[1], RTLD_LAZY) || pthread_create(&thread, NULL, await_end, NULL))
        return 2;
    puts("ready");
    fflush(stdout);
    return pthread_join(thread, NULL);
}
