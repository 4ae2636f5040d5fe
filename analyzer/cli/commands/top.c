#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analyzer/cli/recording.h"
#include "analyzer/live/dashboard.h"
#include "tracer/privileges.h"

#define SECOND_NS INT64_C(1000000000)
#define MESSAGE_START "gcscope: "
#define KEYS " q quit   s snapshot   "

static struct {
    char *pid, *interval;
} given;

static const GOptionEntry options[] = {
    { "pid", 'p', 0, G_OPTION_ARG_FILENAME, &given.pid, "The process to watch", "PID" },
    { "interval", 0, 0, G_OPTION_ARG_FILENAME, &given.interval, "Time between updates (1s)",
      "TIME" },
    { 0 },
};

struct top {
    pid_t pid;
    uint64_t interval_ns;
    int64_t next_reading_ns;
    struct screen *screen; /* opened once the process is attached to, so that errors stay in view */
    struct dashboard *dashboard;
    bool quit;

    /* A snapshot is `gcscope snapshot` run beside this, so the screen goes on meanwhile. */
    GPid snapshot;
    int snapshot_messages;
};

static char *notice; /* for the footer; also said when the screen has gone */

static void say(const char *text)
{
    g_free(notice);
    notice = g_strdup(text);
}

static void prepare_child(void *unused G_GNUC_UNUSED)
{
    privileges_return_to_root();
}

static void start_snapshot(struct top *top)
{
    g_autofree char *pid = g_strdup_printf("%d", top->pid);
    char *command[] = { "/proc/self/exe", "snapshot", "-p", pid, NULL };
    g_autoptr(GError) error = NULL;

    if (top->snapshot)
        return;
    g_spawn_async_with_pipes(NULL, command, NULL,
                             G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL, prepare_child,
                             NULL, &top->snapshot, NULL, NULL, &top->snapshot_messages, &error);
    say(error ? error->message : "taking a snapshot...");
}

/* Returns whether one has just finished. */
static bool finish_snapshot(struct top *top, bool wait)
{
    char message[1024] = "";

    if (!top->snapshot || waitpid(top->snapshot, NULL, wait ? 0 : WNOHANG) == 0)
        return false;
    bool said = read(top->snapshot_messages, message, sizeof message - 1) > 0;
    close(top->snapshot_messages);
    top->snapshot = 0;
    const char *last = said ? g_strrstr(g_strchomp(message), MESSAGE_START) : NULL;
    say(last ? last + strlen(MESSAGE_START) : "the snapshot was interrupted");
    return true;
}

/* Returns whether the screen needs drawing. */
static bool take_keys(struct top *top)
{
    bool changed = false;
    for (int key; (key = screen_key(top->screen)) != SCREEN_NO_KEY; changed = true) {
        top->quit |= key == 'q' || key == 'Q';
        if (key == 's' || key == 'S')
            start_snapshot(top);
    }
    return changed;
}

static bool watch(struct recorder *recorder, void *context, bool *stop, GError **error)
{
    struct top *top = context;
    g_autoptr(GPtrArray) processes = recorder_running_processes(recorder);
    int64_t now_ns = recorder_now_ns(recorder);
    bool is_due = now_ns >= top->next_reading_ns && processes->len > 0;

    if (!top->screen && (!is_due || !(top->screen = screen_open(error))))
        return !is_due;
    if (is_due) {
        /* The first reading has no rates, so the second follows soon. */
        top->next_reading_ns = now_ns + MIN((int64_t)top->interval_ns,
                                            top->next_reading_ns ? INT64_MAX : SECOND_NS / 4);
        if (!dashboard_read(top->dashboard, recorder, processes->pdata[0], error))
            return false;
    }
    bool changed = take_keys(top);
    if (finish_snapshot(top, false) || changed || is_due) {
        g_autofree char *footer = g_strconcat(KEYS, notice, NULL);
        dashboard_draw(top->dashboard, top->screen, footer);
    }
    *stop = top->quit;
    return true;
}

static bool run(struct invocation *call G_GNUC_UNUSED, GError **error)
{
    struct top top = { .interval_ns = SECOND_NS };
    struct record_outcome outcome;

    if (!given.pid)
        return FAIL(error, "top needs -p PID");
    if (!cli_parse_pid(given.pid, &top.pid, error) ||
        !cli_parse_duration("--interval", given.interval, &top.interval_ns, error))
        return false;
    if (top.interval_ns == 0)
        return FAIL(error, "--interval needs a time above 0");
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return FAIL(error, "top needs a terminal; for scripts there is record --metrics");

    struct record_request request = {
        .options = { .allocations = ALLOCATIONS_SAMPLED,
                     .keywords = KEYWORD_GC | KEYWORD_ALLOCATION,
                     .level = LEVEL_INFO },
        .pid = top.pid,
        .say = say,
        .watch = watch,
        .watch_context = &top,
    };
    top.dashboard = dashboard_new();
    bool ok = recorder_run(&request, &outcome, error);
    g_clear_pointer(&top.screen, screen_close);
    dashboard_free(top.dashboard);
    if (top.snapshot && !finish_snapshot(&top, false)) {
        cli_say("waiting for the snapshot; Ctrl-C gives it up");
        finish_snapshot(&top, true);
    }
    if (notice)
        cli_say("%s", notice);
    if (outcome.target_replaced)
        cli_say("process %d has replaced its program (exec); run top again to watch the new one",
                top.pid);
    else if (ok && !top.quit && !outcome.wait_status)
        cli_say("process %d has ended", top.pid);
    g_clear_pointer(&notice, g_free);
    return ok;
}

const struct command command_top = {
    .name = "top",
    .usage = "-p PID",
    .summary = "Watch a running process's heap, pauses and allocation",
    .details = "q quits, and s writes a snapshot to the current folder.",
    .example = "gcscope top -p 4711",
    .options = options,
    .run = run,
};
