#include "analyzer/cli/sudden_ends.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "analyzer/base/thread.h"
#include "analyzer/store/store.h"
#include "viewer/terminal/screen.h"

static int failure_status;
static uintptr_t stack_top;

static void clean_up(void)
{
    store_remove_unfinished();
    screen_abandon();
}

static void end_by_signal(int number)
{
    clean_up();
    signal(number, SIG_DFL);
    raise(number);
}

static G_NORETURN void end_saying(const char *line)
{
    clean_up();
    ssize_t written G_GNUC_UNUSED = write(STDERR_FILENO, line, strlen(line));
    _exit(failure_status);
}

static void end_on_lost_mapping(int number G_GNUC_UNUSED)
{
    end_saying("gcscope: a file shrank or became unreadable while in use\n");
}

/* The first thread's stack grows on demand, and so can fail like any allocation. */
static bool is_stack_growth(const siginfo_t *fault)
{
    enum { MOST_STACK_BYTES = 4 << 20 };
    return fault->si_signo == SIGSEGV && stack_top - (uintptr_t)fault->si_addr < MOST_STACK_BYTES;
}

/* Graphviz and the font libraries do not check what they allocate, and GLib overflows the stack. */
static void end_on_crash(int number, siginfo_t *fault, void *context G_GNUC_UNUSED)
{
    if (errno == ENOMEM || is_stack_growth(fault))
        end_saying("gcscope: out of memory\n");
    end_by_signal(number);
}

static void catch_crashes(void)
{
    struct sigaction action = { .sa_sigaction = end_on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK };

    stack_top = (uintptr_t)__builtin_frame_address(0);
    thread_prepare_for_overflow();
    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGABRT, &action, NULL);
}

static bool is_limited(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

static void do_nothing(int number G_GNUC_UNUSED)
{
}

/* GLib reports an allocation or a new thread that failed as a fatal message. */
static void end_on_fatal_message(const char *domain G_GNUC_UNUSED,
                                 GLogLevelFlags level G_GNUC_UNUSED, const char *message,
                                 void *unused G_GNUC_UNUSED)
{
    const char *size = strstr(message, "failed to allocate");
    char line[512];

    if (strstr(message, "Error creating thread"))
        end_saying("gcscope: cannot start a thread: out of memory, or at the limit on processes\n");
    snprintf(line, sizeof line, "gcscope: %s%.400s\n", size ? "out of memory: " : "",
             size ? size : message);
    end_saying(line);
}

/* A signal that the caller ignores, as nohup does, stays ignored. */
static void catch_unless_ignored(int number, void (*handler)(int))
{
    if (signal(number, handler) == SIG_IGN)
        signal(number, SIG_IGN);
}

void sudden_ends_prepare(int error_status)
{
    failure_status = error_status;
    if (is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA))
        catch_crashes();
    catch_unless_ignored(SIGINT, end_by_signal);
    catch_unless_ignored(SIGTERM, end_by_signal);
    catch_unless_ignored(SIGHUP, end_by_signal);
    catch_unless_ignored(SIGQUIT, end_by_signal);
    catch_unless_ignored(SIGBUS, end_on_lost_mapping);
    catch_unless_ignored(SIGXFSZ, do_nothing); /* the write fails instead, and says so */
    GLogLevelFlags fatal = G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL | G_LOG_FLAG_RECURSION;
    g_log_set_handler("GLib", fatal, end_on_fatal_message, NULL);
    g_log_set_handler(NULL, fatal, end_on_fatal_message, NULL);
}
