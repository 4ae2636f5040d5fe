#include "analyzer/record/session.h"

#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tracer/bpf/runtimes.h"
#include "tracer/launch.h"
#include "tracer/process_watch.h"

#define START_UP_NS 1000000000 /* a process this young may not have started its runtime */

extern const struct live_source *const __start_live_sources[], *const __stop_live_sources[];

static struct running_source *source_at(struct session *session, guint index)
{
    return &g_array_index(session->sources, struct running_source, index);
}

/* The pid at hand is often that of a script, which has started the program that is meant. */
static char *describe_children(pid_t pid)
{
    enum { MOST_NAMED = 4 };
    g_autofree char *entry = g_strdup_printf("task/%d/children", pid);
    g_autofree char *list = procfs_read(pid, entry);
    g_auto(GStrv) children = g_strsplit(list ? g_strstrip(list) : "", " ", -1);
    GString *text = g_string_new(NULL);

    for (int i = 0; children[i] && i < MOST_NAMED; i++) {
        g_autofree char *name = procfs_name((pid_t)g_ascii_strtoll(children[i], NULL, 10));
        g_string_append_printf(text, "%s %s (%s)",
                               i ? "," : "; -p does not follow what it started:", children[i],
                               name ? name : "?");
    }
    return g_string_free(text, false);
}

bool session_fail_for_runtime(const struct session *session, const char *what, GError **error)
{
    const struct record_request *request = session->request;
    bool is_recording = request->path && !request->options.snapshot_only;
    g_autoptr(GString) runtimes = g_string_new(NULL);
    const char *last_runtime = NULL;

    if (session->changes_identity)
        return FAIL(error,
                    "nothing was recorded: %s is setuid or setgid, and such a program does not "
                    "report to a recorder; start it, then use sudo gcscope record -p, "
                    "with --kernel if it uses Boehm's collector",
                    what);
    g_autofree char *program = session->target
                                   ? g_strdup_printf("/proc/%d/exe", session->target_pid)
                                   : g_find_program_in_path(request->command[0]);
    for (const struct live_source *const *s = __start_live_sources; s < __stop_live_sources; s++) {
        g_autofree char *reason = (*s)->explain_silence && program && !request->options.kernel
                                      ? (*s)->explain_silence(program, session->target_pid)
                                      : NULL;
        if (reason)
            return FAIL(error, "%s%s %s", is_recording ? "nothing was recorded: " : "", what,
                        reason);
        if (!(*s)->runtime)
            continue;
        if (last_runtime)
            g_string_append_printf(runtimes, "%s%s", runtimes->len ? ", " : "", last_runtime);
        last_runtime = (*s)->runtime;
    }
    g_string_append_printf(runtimes, " or %s", last_runtime);
    if (is_recording)
        g_string_append(runtimes, request->options.kernel
                                      ? ", nor " PROBED_RUNTIMES
                                      : "; --kernel also records " PROBED_RUNTIMES);
    bool failed = session->reaped && session->outcome->wait_status != 0;
    g_autofree char *advice = session->target ? describe_children(request->pid) : g_strdup("");
    return FAIL(error, "%s%s %sdoes not use %s%s", is_recording ? "nothing was recorded: " : "",
                what, failed ? "failed as it started, or " : "", runtimes->str, advice);
}

/* Offers the launch or the pid to the sources that surround the others, or to those others. */
static bool offer(struct session *session, bool surrounding, char ***environment, pid_t pid,
                  GError **error)
{
    for (const struct live_source *const *s = __start_live_sources; s < __stop_live_sources; s++) {
        if ((*s)->surrounds != surrounding)
            continue;
        GError *failure = NULL;
        struct running_source running = {
            *s, environment ? (*s)->prepare(&session->recorder, environment, &failure)
                            : (*s)->attach(&session->recorder, pid, &failure)
        };
        if (running.state)
            g_array_insert_val(session->sources, surrounding ? 0 : session->inner_sources++,
                               running);
        if (failure) {
            g_propagate_error(error, failure);
            return false;
        }
    }
    return true;
}

bool session_poll(struct session *session, GError **error)
{
    for (guint i = 0; i < session->sources->len; i++) {
        if (!source_at(session, i)->source->poll(source_at(session, i)->state, error))
            return false;
    }
    return true;
}

/* Each process takes a few descriptors. The command keeps the limit that it was given. */
static void allow_many_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

bool session_launch(struct session *session, const char *program, GError **error)
{
    g_auto(GStrv) environment = g_get_environ();
    struct launch child;
    struct stat file;

    session->changes_identity =
        stat(program, &file) == 0 && ((file.st_mode & S_ISUID && file.st_uid != getuid()) ||
                                      (file.st_mode & S_ISGID && file.st_gid != getgid()));
    for (const struct live_source *const *s = __start_live_sources; s < __stop_live_sources; s++)
        session->recorder.state->is_program_owned |=
            (*s)->owns_program && (*s)->owns_program(program);
    if (!offer(session, true, &environment, 0, error) ||
        !offer(session, false, &environment, 0, error) ||
        !launch_begin(&child, program, session->request->command, environment, error))
        return false;
    interrupts_catch(child.pid);
    allow_many_files();
    for (guint i = 0; i < session->sources->len; i++) {
        struct running_source *running = source_at(session, i);
        if (running->source->launched &&
            !running->source->launched(running->state, child.pid, error)) {
            launch_cancel(&child);
            return false;
        }
    }
    if (!launch_release(&child, error))
        return false;
    session->launched = session->outcome->child = child.pid;
    return true;
}

bool session_offer_program(struct session *session, GError **error)
{
    process_watch_note_program(session->target);
    return offer(session, false, NULL, session->target_pid, error);
}

bool session_leave_program(struct session *session, GError **error)
{
    bool ok = true;

    for (; session->inner_sources > 0; session->inner_sources--) {
        struct running_source running = *source_at(session, 0);
        g_array_remove_index(session->sources, 0);
        ok = running.source->stop(running.state, ok, ok ? error : NULL) && ok;
    }
    return ok;
}

bool session_attach(struct session *session, pid_t pid, GError **error)
{
    g_autofree char *name = procfs_name(pid);

    interrupts_catch(0);
    session->target = process_watch_new(pid);
    session->target_pid = pid;
    if (!offer(session, true, NULL, pid, error))
        return false;
    for (;; interrupts_sleep(10)) {
        /* Asked before the try, since a source tells why it fails only once start-up is over. */
        bool is_last_try = procfs_age_ns(pid) > START_UP_NS;
        if (process_watch_has_exited(session->target))
            return FAIL(error, "process %d has ended", pid);
        if (!session_offer_program(session, error))
            return false;
        if (session->inner_sources > 0)
            return true;
        if (!session_poll(session, error))
            return false;
        if (session->recorder.state->processes->len > 0)
            return true;
        if (is_last_try) {
            g_autofree char *what = g_strdup_printf("process %d (%s)", pid, name ? name : "?");
            return session_fail_for_runtime(session, what, error);
        }
    }
}

bool session_ask_for_snapshots(struct session *session, GError **error)
{
    for (guint i = 0; i < session->sources->len; i++) {
        struct running_source *running = source_at(session, i);
        if (running->source->snapshot && !running->source->snapshot(running->state, error))
            return false;
    }
    return true;
}

bool session_stop(struct session *session, bool ok, GError **error)
{
    for (guint i = 0; i < session->sources->len; i++) {
        struct running_source *running = source_at(session, i);
        ok = running->source->stop(running->state, ok, ok ? error : NULL) && ok;
    }
    return ok;
}
