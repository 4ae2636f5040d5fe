/* many_roots exit|fork: keeps roots in malloc's memory while the first thread ends, or while
 * another forks. With `ulimit -s unlimited`, the C library takes that memory for the first thread's
 * stack. */
#include <gcscope/gc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROOTS = 2000, SPACING_BYTES = 512 };

static long **roots[ROOTS];
static pthread_t first_thread;

static void *count_intact(void *how)
{
    int intact = 0;

    gcs_thread_attach();
    if (strcmp(how, "exit") == 0) {
        pthread_join(first_thread, NULL);
    } else if (fork() != 0) {
        wait(NULL);
        _exit(0);
    }
    for (int i = 0; i < 500000; i++)
        memset(gcs_new_bytes(64), 0xff, 64);
    for (long i = 0; i < ROOTS; i++)
        intact += **roots[i] == i;
    printf("%d intact\n", intact);
    fflush(stdout);
    _exit(0);
}

int main(int argc, char **argv)
{
    pthread_t thread;

    if (argc != 2 || gcs_init(NULL) != 0)
        return 2;
    for (long i = 0; i < ROOTS; i++) {
        roots[i] = calloc(1, SPACING_BYTES);
        if (!roots[i] || gcs_add_root(roots[i], "root") != 0)
            return 2;
        *roots[i] = gcs_new_bytes(sizeof i);
        **roots[i] = i;
    }
    first_thread = pthread_self();
    pthread_create(&thread, NULL, count_intact, argv[1]);
    if (strcmp(argv[1], "fork") == 0)
        pthread_join(thread, NULL);
    pthread_exit(NULL);
}
