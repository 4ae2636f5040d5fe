/* costs WHAT ROUNDS: the nanoseconds of one `collection`, `system-call` or `memory-call`, as the
 * fastest of so many rounds. */
#include <gcscope/gc.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { ROUND = 200 };

static void collection(void)
{
    gcs_new_bytes(16);
    gcs_collect(0);
}

static void system_call(void)
{
    getppid();
}

static void memory_call(void)
{
    static _Alignas(4096) char page[4096];
    madvise(page, sizeof page, MADV_NORMAL);
}

static double now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

int main(int argc, char **argv)
{
    if (argc != 3 || gcs_init(NULL) != 0)
        return 2;
    void (*action)(void) = strcmp(argv[1], "collection") == 0    ? collection
                           : strcmp(argv[1], "system-call") == 0 ? system_call
                                                                 : memory_call;
    double fastest_ns = INFINITY;

    /* Slow enough for the recorder to keep up: a lost event is cheaper than one that is sent. */
    for (int round = atoi(argv[2]); round > 0; round--, usleep(1000)) {
        double start_ns = now_ns();
        for (int i = 0; i < ROUND; i++)
            action();
        fastest_ns = fmin(fastest_ns, (now_ns() - start_ns) / ROUND);
    }
    printf("ns=%.0f\n", fastest_ns);
    return 0;
}
