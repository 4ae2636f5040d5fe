#include "tests/support/collector/isolate.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { TEST_TIMEOUT_SECONDS = 30 };

const struct collector_mode collector_modes[MODE_COUNT] = {
    { "workstation", "GCS_MODE=workstation GCS_BACKGROUND=0" },
    { "workstation-background", "GCS_MODE=workstation GCS_BACKGROUND=1" },
    { "server", "GCS_MODE=server GCS_BACKGROUND=0" },
    { "server-background", "GCS_MODE=server GCS_BACKGROUND=1" },
};

__attribute__((constructor)) static void choose_tests(void)
{
    cmocka_set_test_filter(getenv("ONLY"));
}

static void apply_settings(const char *settings)
{
    for (char **entry = environ; *entry;) {
        char name[128];
        if (strncmp(*entry, "GCS_", 4) == 0 && sscanf(*entry, "%127[^=]", name) == 1)
            unsetenv(name);
        else
            entry++;
    }
    static char copy[512];
    snprintf(copy, sizeof copy, "%s", settings);
    for (char *rest, *one = strtok_r(copy, " ", &rest); one; one = strtok_r(NULL, " ", &rest))
        putenv(one);
}

static _Noreturn void be_the_child(void (*body)(void), const char *settings, int errors,
                                   const sigset_t *mask)
{
    /* Undoes cmocka's handlers and its long jump, which would go on to the next test here. */
    static const int faults[] = { SIGFPE, SIGILL, SIGSEGV, SIGBUS, SIGSYS };
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        signal(faults[i], SIG_DFL);
    setenv("CMOCKA_TEST_ABORT", "1", 1);

    sigprocmask(SIG_SETMASK, mask, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
    dup2(errors, STDOUT_FILENO);
    dup2(errors, STDERR_FILENO);
    setvbuf(stdout, NULL, _IONBF, 0);
    apply_settings(settings);
    body();
    exit(0);
}

struct outcome run_isolated(void (*body)(void), const char *settings, int timeout_seconds)
{
    sigset_t child_ended, mask;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_ended, &mask);
    int errors = memfd_create("errors", 0);
    fflush(NULL);
    pid_t child = errors < 0 ? -1 : fork();
    if (child < 0) {
        perror("cannot start a test");
        exit(1);
    }
    if (child == 0)
        be_the_child(body, settings, errors, &mask);

    struct outcome outcome = { 0 };
    /* Seconds are counted one by one, so that time spent suspended does not count. An emulator
     * gets SLOWDOWN times as many. */
    const char *slowdown = getenv("SLOWDOWN");
    long seconds_left = timeout_seconds * (slowdown ? strtol(slowdown, NULL, 10) : 1);
    while (waitpid(child, &outcome.status, WNOHANG) == 0) {
        outcome.timed_out = seconds_left-- < 0;
        if (outcome.timed_out)
            kill(child, SIGKILL);
        sigtimedwait(&child_ended, NULL, &(struct timespec){ .tv_sec = 1 });
    }
    sigprocmask(SIG_SETMASK, &mask, NULL);
    if (pread(errors, outcome.errors, sizeof outcome.errors - 1, 0) < 0)
        perror("cannot read a test's output");
    close(errors);
    return outcome;
}

void print_outcome(const struct outcome *outcome, const char *settings)
{
    fprintf(stderr, "With \"%s\", it ", settings);
    if (outcome->timed_out)
        fputs("did not end", stderr);
    else if (WIFSIGNALED(outcome->status))
        fprintf(stderr, "ended by a signal (%s)", strsignal(WTERMSIG(outcome->status)));
    else
        fprintf(stderr, "exited with status %d", WEXITSTATUS(outcome->status));
    fprintf(stderr, " and printed:\n%s\n", outcome->errors);
}

static bool is_as_expected(const struct isolated_test *test, const struct outcome *outcome)
{
    for (size_t i = 0; i < sizeof test->words / sizeof *test->words && test->words[i]; i++)
        if (!strstr(outcome->errors, test->words[i]))
            return false;
    if (test->signal)
        return WIFSIGNALED(outcome->status) && WTERMSIG(outcome->status) == test->signal;
    return outcome->status == 0 && (test->words[0] || !outcome->errors[0]);
}

void run_isolated_test(void **state)
{
    const struct isolated_test *test = *state;
    for (int mode = 0; mode < (test->in_every_mode ? MODE_COUNT : 1); mode++) {
        char settings[256];
        snprintf(settings, sizeof settings, "%s %s",
                 test->in_every_mode ? collector_modes[mode].settings : "",
                 test->settings ? test->settings : "");
        struct outcome outcome = run_isolated(test->body, settings, TEST_TIMEOUT_SECONDS);
        if (!is_as_expected(test, &outcome)) {
            print_outcome(&outcome, settings);
            fail();
        }
    }
}
