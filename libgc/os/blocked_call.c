#include "libgc/os/blocked_call.h"

#include <setjmp.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "libgc/os/cpu_calls.h"
#include "libgc/os/os.h"

struct resumption {
    struct cpu_call call; /* first, so that a nested handler finds the rest from it */
    sigjmp_buf after_signal;
    void (*stop)(const ucontext_t *context);
    const ucontext_t *context;
    int signal_number;
};

/* Makes the call with the program's signal mask. Returns whether the suspend signal came. Its
 * handler then jumps back here, since to return would make the kernel forget a sleep's deadline. */
static NOINLINE bool call_is_interrupted(struct resumption *resumption)
{
    if (sigsetjmp(resumption->after_signal, false) == 0) {
        cpu_unblock_and_call(&resumption->context->uc_sigmask, &resumption->call);
        return false;
    }
    resumption->stop(resumption->context);
    return true;
}

/* The kernel remembers the deadline until a signal's handler returns. So if one of the program's
 * runs meanwhile, this gives EINTR, just as the original call would. */
static long finish_wait(struct resumption *resumption)
{
    resumption->call = (struct cpu_call){ .number = SYS_restart_syscall };
    while (call_is_interrupted(resumption) && resumption->call.result == -EINTR)
        continue;
    return resumption->call.result == -ENOSYS ? -EINTR : resumption->call.result;
}

static bool program_has_signal_pending(const struct resumption *resumption)
{
    sigset_t pending;

    sigpending(&pending);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (number != resumption->signal_number && sigismember(&pending, number) == 1 &&
            !sigismember(&resumption->context->uc_sigmask, number) &&
            sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL &&
            action.sa_handler != SIG_IGN)
            return true;
    }
    return false;
}

/* A short write to a file has a cause of its own, such as a full disk. A socket's timeout would
 * begin anew after each pause, and might never end. */
static bool waits_until_all_is_written(int fd)
{
    struct timeval timeout;
    struct stat status;

    if (getsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, &(socklen_t){ sizeof timeout }) == 0)
        return !timerisset(&timeout);
    return fstat(fd, &status) == 0 && (S_ISFIFO(status.st_mode) || isatty(fd));
}

/* `call` has the descriptor, and the flags of a send. Returns the bytes written in all. */
static long finish_write(struct resumption *resumption, struct cpu_call call,
                         const struct iovec *parts, size_t part_count)
{
    size_t total = call.result, done = total;

    for (const struct iovec *part = parts; part < parts + part_count;) {
        if (done >= part->iov_len) {
            done -= part++->iov_len;
            continue;
        }
        if (!waits_until_all_is_written((int)call.arguments[0]) ||
            program_has_signal_pending(resumption))
            break;
        call.arguments[1] = (long)part->iov_base + (long)done;
        call.arguments[2] = (long)(part->iov_len - done);
        resumption->call = call;
        bool interrupted = call_is_interrupted(resumption);
        long result = resumption->call.result;
        if (result > 0) {
            total += result;
            done += result;
        }
        if (result != call.arguments[2] && !(interrupted && (result > 0 || result == -EINTR)))
            break;
    }
    return (long)total;
}

static long finish_send(struct resumption *resumption, struct cpu_call call, long flags,
                        const struct iovec *parts, size_t part_count)
{
    if ((int)flags & ~(MSG_NOSIGNAL | MSG_MORE))
        return call.result;
    call.number = SYS_sendto;
    call.arguments[3] = flags;
    return finish_write(resumption, call, parts, part_count);
}

static long finish(struct resumption *resumption, struct cpu_call call)
{
    const long *arguments = call.arguments;
    const struct iovec whole = { (void *)arguments[1], arguments[2] };
    const struct msghdr *message = (const struct msghdr *)arguments[1];

    if (call.result == -EINTR) {
        bool has_deadline =
#ifdef SYS_poll
            call.number == SYS_poll ||
#endif
            call.number == SYS_nanosleep ||
            (call.number == SYS_clock_nanosleep && !(arguments[1] & TIMER_ABSTIME));
        return has_deadline ? finish_wait(resumption) : call.result;
    }
    switch (call.result > 0 ? call.number : -1) {
    case SYS_write:
        return finish_write(resumption, call, &whole, 1);
    case SYS_writev:
        call.number = SYS_write;
        return finish_write(resumption, call, whole.iov_base, (int)arguments[2]);
    case SYS_sendto:
        return finish_send(resumption, call, arguments[3], &whole, 1);
    case SYS_sendmsg:
        return finish_send(resumption, call, arguments[2], message->msg_iov, message->msg_iovlen);
    default:
        return call.result;
    }
}

/* Its own function, so that a thread that was in no call needs no stack for this. */
static NOINLINE void finish_call(void (*stop)(const ucontext_t *), ucontext_t *context, int number,
                                 struct cpu_call call)
{
    struct resumption resumption = { .stop = stop, .context = context, .signal_number = number };
    cpu_set_call_result(context, finish(&resumption, call));
}

/* The jump could leave a sanitized frame's guard zones behind. */
READS_ANY_MEMORY void blocked_call_finish_after(void (*stop)(const ucontext_t *context),
                                                ucontext_t *context, int number)
{
    struct resumption *outer = (struct resumption *)cpu_interrupted_call(context);
    struct cpu_call call;

    if (outer)
        siglongjmp(outer->after_signal, 1);
    stop(context);
    /* Such a signal stack is out of use until this handler returns. */
    if (cpu_ended_call(context, &call) && !(context->uc_stack.ss_flags & SIGNAL_STACK_DISARMS))
        finish_call(stop, context, number, call);
}
