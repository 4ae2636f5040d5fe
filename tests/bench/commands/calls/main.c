/* time_calls [NAME...]: times the C API's less common calls beside Boehm's nearest, each in a
 * process of its own, and lists those that are slower or whose cost rises with their number.
 * time_calls --all DIVISOR: makes every call in one process, untimed, for a recording. */
#include <math.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "tests/bench/commands/calls/calls.h"

#define ROUNDS 3
#define PATIENCE_SECONDS 5
#define ONE_ROUND_NS 2e8 /* what takes longer is not repeated */
/* Falling out of the caches alone makes a call up to this much dearer. */
#define MOST_GROWTH 3

static double start_ns;

static double now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

void restart_clock(void)
{
    start_ns = now_ns();
}

/* Nanoseconds for each, at best. Infinite if the trial ran out of patience, and NaN if it failed.
 */
static double time_trial(void (*start)(void), const struct trial *trial, size_t count)
{
    double *elapsed_ns =
        mmap(NULL, sizeof *elapsed_ns, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    double best_ns = INFINITY;
    for (int round = 0; round < ROUNDS && (round == 0 || best_ns < ONE_ROUND_NS); round++) {
        if (fork() == 0) {
            alarm(PATIENCE_SECONDS);
            start();
            restart_clock();
            trial->run(count);
            *elapsed_ns = now_ns() - start_ns;
            _exit(0);
        }
        int status = -1;
        wait(&status);
        if (status != 0)
            best_ns = WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM ? INFINITY : NAN;
        else if (*elapsed_ns < best_ns)
            best_ns = *elapsed_ns;
    }
    munmap(elapsed_ns, sizeof *elapsed_ns);
    return best_ns / (double)count;
}

static const struct trial *boehm_trial(const char *name)
{
    const struct trial *trial = boehm_trials;
    while (trial->name && strcmp(trial->name, name) != 0)
        trial++;
    return trial->name ? trial : NULL;
}

static bool compare(const struct trial *trial, FILE *findings)
{
    const struct trial *peer = boehm_trial(trial->name);
    size_t usual = trial->usual_count;
    double small_ns = time_trial(start_ours, trial, usual / 10);
    double usual_ns = time_trial(start_ours, trial, usual);
    double large_ns = time_trial(start_ours, trial, usual * 10);
    printf("%-34s %9zu %10.1f %10.1f %10.1f", trial->name, usual, small_ns, usual_ns, large_ns);
    if (peer) {
        double peer_ns = time_trial(start_boehm, peer, usual);
        printf(" %10.1f %8.2f", peer_ns, peer_ns / usual_ns);
        if (peer_ns < usual_ns)
            fprintf(findings, "  %s takes %.1f times as long as Boehm's\n", trial->name,
                    usual_ns / peer_ns);
    }
    puts("");
    fflush(stdout);
    if (large_ns > MOST_GROWTH * usual_ns)
        fprintf(findings, "  %s costs %.1f times as much among ten times as many\n", trial->name,
                large_ns / usual_ns);
    return !isnan(small_ns + usual_ns + large_ns);
}

static bool is_wanted(const char *name, char **wanted)
{
    bool found = !*wanted;
    for (; *wanted; wanted++)
        found |= strstr(name, *wanted) != NULL;
    return found;
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "--all") == 0) {
        start_ours();
        for (const struct trial *trial = our_trials; trial->name; trial++)
            trial->run(trial->usual_count / strtoul(argv[2], NULL, 10) + 1);
        return EXIT_SUCCESS;
    }

    char *text;
    size_t size;
    FILE *findings = open_memstream(&text, &size);
    bool ok = true;
    printf("%-34s %9s %10s %10s %10s %10s %8s\n", "nanoseconds for each", "count", "a tenth",
           "that many", "ten times", "Boehm", "faster");
    fflush(stdout);
    for (const struct trial *trial = our_trials; trial->name; trial++)
        if (is_wanted(trial->name, argv + 1))
            ok &= compare(trial, findings);
    fclose(findings);
    printf("\nSlow, or growing faster than their number:\n%s", size ? text : "  none\n");
    free(text);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
