#include "analyzer/cli/terminal.h"

#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "analyzer/base/progress.h"
#include "analyzer/cli/command.h"
#include "table/format.h"

#define REDRAW_US 100000
#define QUIET_REDRAWS 3 /* work that is over this soon shows no bar */
#define BAR_WIDTH 24

static GMutex lock; /* of stderr and everything below */
static GCond stop_requested;
static GThread *painter;
static bool stopping, bar_shown;

static bool is_capable(int fd)
{
    return isatty(fd) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

size_t terminal_width(int fd)
{
    struct winsize size;
    return ioctl(fd, TIOCGWINSZ, &size) != 0 ? 0 : size.ws_col ? size.ws_col : 80;
}

bool terminal_takes_colour(int fd)
{
    const char *refusal = g_getenv("NO_COLOR");
    return is_capable(fd) && !(refusal && *refusal);
}

static void erase_bar(void)
{
    if (bar_shown)
        fputs("\r\033[K", stderr);
    bar_shown = false;
}

static void draw_bar(struct progress progress, unsigned frame)
{
    char bar[BAR_WIDTH + 1] = "";
    double share = progress.total ? MIN((double)progress.done / (double)progress.total, 1) : 0;
    for (unsigned i = 0; i < BAR_WIDTH; i++) {
        bool lit = progress.total ? i < share * BAR_WIDTH : (frame - i) % BAR_WIDTH < 3;
        bar[i] = lit ? '#' : '.';
    }
    g_autofree char *percent = g_strdup_printf(" %3d%%", (int)(share * 100));
    g_autofree char *line =
        g_strdup_printf("[%s]%s %s", bar, progress.total ? percent : "", progress.step);
    fprintf(stderr, "\r%.*s\033[K", (int)terminal_width(STDERR_FILENO) - 1, line);
    bar_shown = true;
}

static void *paint(void *unused G_GNUC_UNUSED)
{
    g_mutex_lock(&lock);
    for (unsigned frame = 1; !stopping; frame++) {
        g_cond_wait_until(&stop_requested, &lock, g_get_monotonic_time() + REDRAW_US);
        struct progress progress = progress_now();
        if (progress.step && frame >= QUIET_REDRAWS && !stopping)
            draw_bar(progress, frame);
        else
            erase_bar();
    }
    g_mutex_unlock(&lock);
    return NULL;
}

void terminal_start_progress(void)
{
    if (!is_capable(STDERR_FILENO))
        return;
    /* Signals are for the command's own threads. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    painter = g_thread_try_new("progress", paint, NULL, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void terminal_stop_progress(void)
{
    if (!painter)
        return;
    g_mutex_lock(&lock);
    stopping = true;
    g_cond_signal(&stop_requested);
    g_mutex_unlock(&lock);
    g_thread_join(g_steal_pointer(&painter));
}

void cli_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *visible = format_visible(message, 2000);
    g_mutex_lock(&lock);
    erase_bar();
    fprintf(stderr, "gcscope: %s\n", visible);
    g_mutex_unlock(&lock);
}
