#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analyzer/record/state.h"

static _Atomic int wake_event = -1, last_signal;
static _Atomic unsigned signal_count;
static _Atomic bool from_terminal;
static _Atomic pid_t forward_to;
static sigset_t ignored_before;

void recorder_wake(struct recorder *recorder G_GNUC_UNUSED)
{
    int saved_errno = errno;
    eventfd_write(wake_event, 1);
    errno = saved_errno;
}

static void note_signal(int number, siginfo_t *info, void *context G_GNUC_UNUSED)
{
    if (number != SIGCHLD && number != SIGPIPE) {
        pid_t child = forward_to;
        int saved_errno = errno;
        from_terminal = info->si_code == SI_KERNEL && number != SIGHUP;
        if (child && !from_terminal)
            kill(child, number);
        last_signal = number;
        signal_count++;
        errno = saved_errno;
    }
    recorder_wake(NULL);
}

void interrupts_catch(pid_t child)
{
    /* A recording goes on when nobody reads its messages any more. */
    static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGCHLD, SIGPIPE };
    struct sigaction action = { .sa_sigaction = note_signal, .sa_flags = SA_SIGINFO | SA_RESTART };

    wake_event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    forward_to = child;
    sigemptyset(&ignored_before);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        struct sigaction before;
        sigaction(numbers[i], NULL, &before);
        if (before.sa_handler == SIG_IGN)
            sigaddset(&ignored_before, numbers[i]);
        /* nohup means it. A shell that starts a background job with SIGINT ignored does not. */
        if (before.sa_handler != SIG_IGN || numbers[i] != SIGHUP)
            sigaction(numbers[i], &action, NULL);
    }
}

bool interrupts_were_ignored(int signal)
{
    return sigismember(&ignored_before, signal);
}

struct interruption interrupts_seen(void)
{
    unsigned count = signal_count;
    return (struct interruption){ count, last_signal, from_terminal };
}

void interrupts_obey(void)
{
    int number = last_signal;
    signal(number, SIG_DFL);
    raise(number);
    _exit(128 + number);
}

void interrupts_sleep(int ms)
{
    poll(&(struct pollfd){ wake_event, POLLIN, 0 }, 1, ms);
    eventfd_read(wake_event, &(eventfd_t){ 0 });
}

/* The pid is given up only once no signal can be sent to it any more. */
bool interrupts_reap(pid_t child, int *wait_status)
{
    siginfo_t info = { 0 };
    if (waitid(P_PID, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid == 0 ||
        info.si_code == CLD_TRAPPED) /* held for a moment by --kernel */
        return false;
    forward_to = 0;
    return waitpid(child, wait_status, 0) == child;
}

void recorder_await_child(struct record_outcome *outcome)
{
    while (outcome->child && !interrupts_reap(outcome->child, &outcome->wait_status))
        interrupts_sleep(1000);
    outcome->child = 0;
}
