/* measure COMMAND...: runs it, and prints its wall time, CPU time and peak RSS on stderr as
 * NAME=VALUE lines. Finer than time(1), and too small to show in the command's RSS. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now_ms(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

static double in_ms(struct timeval time)
{
    return time.tv_sec * 1e3 + time.tv_usec / 1e3;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs("usage: measure COMMAND...\n", stderr);
        return 125;
    }
    double start_ms = now_ms();
    pid_t child = fork();
    if (child == 0) {
        execvp(argv[1], argv + 1);
        perror(argv[1]);
        _exit(127);
    }
    int status;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) < 0) {
        perror("measure");
        return 125;
    }
    fprintf(stderr, "wall_ms=%.3f\ncpu_ms=%.3f\npeak_mb=%.3f\n", now_ms() - start_ms,
            in_ms(usage.ru_utime) + in_ms(usage.ru_stime), usage.ru_maxrss / 1024.0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
