/* A program that knows nothing of the collector, and loads plugin_guest.c. It has a fork handler
 * from before that, which waits for a thread that is in the plug-in. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_mutex_t guarded = PTHREAD_MUTEX_INITIALIZER;
static void (*work)(void);
static _Atomic bool started, done;

static void lock(void)
{
    pthread_mutex_lock(&guarded);
}

static void unlock(void)
{
    pthread_mutex_unlock(&guarded);
}

static void *work_under_the_lock(void *unused)
{
    for (; !done; usleep(50)) {
        lock();
        work();
        unlock();
        started = true;
    }
    return unused;
}

int main(void)
{
    pthread_t thread;
    int healthy = 0;

    pthread_atfork(lock, unlock, unlock);
    void *plugin = dlopen("./plugin.so", RTLD_NOW);
    work = dlsym(plugin, "work");
    pthread_create(&thread, NULL, work_under_the_lock, NULL);
    while (!started)
        usleep(100);
    for (int i = 0, status; i < 20; i++) {
        if (fork() == 0) {
            work();
            _exit(0);
        }
        healthy += wait(&status) > 0 && status == 0;
    }
    done = true;
    pthread_join(thread, NULL);
    printf("%d children\n", healthy);

    /* The finalizer lies in the plug-in, and these two in the collector's library. */
    void (*collect)(int) = dlsym(plugin, "gcs_collect");
    void (*wait_for_finalizers)(void) = dlsym(plugin, "gcs_wait_for_finalizers");
    pthread_create(&thread, NULL, dlsym(plugin, "drop_finalizable"), NULL);
    pthread_join(thread, NULL);
    dlclose(plugin);
    collect(2);
    wait_for_finalizers();
    return 0;
}
