/* The attendant itself. Its standard input is its connection to gcscope. */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tracer/jvm/readiness.h"
#include "tracer/jvm/visit.h"

/* Starting Flight Recorder takes a JVM most of a second of processor time. One that has only just
 * started may be done before that. */
#define RECORDER_AGE_NS INT64_C(300000000)
#define FLUSH_EVERY_US (10 * G_USEC_PER_SEC)
enum { LOOK_MS = 20, IDLE_MS = 1000, FIRST_WITH_LOG = 9 };

void jvm_visit_tell(enum jvm_news news, const char *text)
{
    g_autofree char *message = g_strdup_printf("%c%s", news, text);
    send(STDIN_FILENO, message, strlen(message), MSG_NOSIGNAL);
}

static void tell_failure(enum jvm_news news, GError **failure)
{
    jvm_visit_tell(news, (*failure)->message);
    g_clear_error(failure);
}

/* Whether gcscope has gone, or its next request is to stop. */
static bool is_to_stop(void)
{
    char ask;
    ssize_t size = recv(STDIN_FILENO, &ask, 1, MSG_PEEK | MSG_DONTWAIT);
    return size < 0 ? errno != EAGAIN : size == 0 || ask == JVM_ASK_TO_STOP;
}

static bool has_ended(const struct jvm_visit *visit)
{
    return process_watch_has_exited(visit->target->watch);
}

/* A JVM takes requests and trigger files only from its own user and group. This also keeps a
 * container from steering root's writes elsewhere. The ids are the effective ones. */
static bool become_its_user(pid_t pid, GError **error)
{
    g_autofree char *status = procfs_read(pid, "status");
    const char *users = status ? strstr(status, "\nUid:\t") : NULL;
    const char *groups = status ? strstr(status, "\nGid:\t") : NULL;
    if (!users || !groups)
        return TRACER_FAIL(error, "it has ended");

    uid_t user = (uid_t)procfs_number_after(users + strlen("\nUid:\t"), "\t");
    gid_t group = (gid_t)procfs_number_after(groups + strlen("\nGid:\t"), "\t");
    if (user == geteuid() && group == getegid())
        return true;
    return (setgroups(0, NULL) == 0 && setresgid(group, group, group) == 0 &&
            setresuid(user, user, user) == 0) ||
           TRACER_FAIL(error,
                       "it belongs to another user or group; run gcscope as that, or as root");
}

/* "JDK 17.0.15" is the answer's last line. JDK 8 has "JDK 8.0_472". */
static char *ask_for_version(const struct jvm_target *target, GError **error)
{
    g_autofree char *answer = jvm_command(target, error, "VM.version");
    const char *line = answer ? g_strrstr(answer, "\nJDK ") : NULL;

    if (!line)
        return answer ? g_strdup("") : NULL;
    line += strlen("\nJDK ");
    return g_strdup_printf("%s%.*s", g_str_has_prefix(line, "8.") ? "1." : "",
                           (int)strcspn(line, "\n"), line);
}

static bool arrive(struct jvm_visit *visit, GError **error)
{
    const struct jvm_target *target = visit->target;

    if (!become_its_user(target->pid, error) ||
        !jvm_folder_make(target, "/tmp", &visit->folder, error) ||
        !jvm_attach(target, visit->folder.parent, is_to_stop, &visit->has_asked_for_socket, error))
        return false;
    g_autofree char *version = ask_for_version(target, error);
    if (!version || !(visit->flags = jvm_command(target, error, "VM.flags")))
        return false;
    visit->release = jvm_release_of(version);
    jvm_visit_tell(JVM_NEWS_VERSION, version);
    jvm_visit_tell(JVM_NEWS_FLAGS, visit->flags);
    return true;
}

/* The command answers with nothing if it has worked. */
static void start_log(struct jvm_visit *visit)
{
    g_autofree char *path = g_build_filename(visit->folder.path, "gc.log", NULL);
    g_autoptr(GError) failure = NULL;
    g_autofree char *answer =
        visit->release < FIRST_WITH_LOG
            ? NULL
            : jvm_command(visit->target, &failure,
                          "VM.log output=%s output_options=filecount=1,filesize=%d"
                          " what=gc*,safepoint,jfr*=warning decorators=timenanos,uptimenanos",
                          path, JVM_LOG_BYTES);

    if ((visit->has_log = answer && !*answer))
        jvm_visit_tell(JVM_NEWS_LOG, path);
    else
        jvm_visit_tell(JVM_NEWS_NO_LOG, answer    ? g_strchomp(answer)
                                        : failure ? failure->message
                                                  : "");
}

static void start_recorder(struct jvm_visit *visit)
{
    bool with_collections = !visit->has_log && visit->wishes & JVM_WISH_COLLECTIONS &&
                            !(visit->wishes & JVM_WISH_NO_DELAY);
    GError *failure = NULL;

    if (!with_collections && !(visit->wishes & JVM_WISH_ALLOCATIONS))
        return;
    while (procfs_age_ns(visit->target->pid) < RECORDER_AGE_NS && !has_ended(visit))
        g_usleep(LOOK_MS * 1000);
    if (!is_to_stop() && !jvm_recording_start(visit, with_collections, &failure))
        tell_failure(JVM_NEWS_NO_RECORDER, &failure);
}

/* ---- Heap dumps ---- */

static bool set_flag(const struct jvm_visit *visit, const char *name, const char *value,
                     GError **error)
{
    g_autofree char *answer = jvm_request(visit->target, "setflag", name, value, error);
    return answer;
}

static char *dump_path(const struct jvm_folder *folder)
{
    return g_build_filename(folder->path, "heap.hprof", NULL);
}

static void arrange_oom_dump(struct jvm_visit *visit)
{
    GError *failure = NULL;

    if (strstr(visit->flags, "+HeapDumpOnOutOfMemoryError") ||
        strstr(visit->flags, "HeapDumpPath=")) {
        jvm_visit_tell(JVM_NEWS_NO_DUMP, "its own flags say where a dump goes when it runs out of "
                                         "memory, and gcscope leaves those as they are");
        return;
    }
    g_autofree char *path = jvm_folder_make_for_dump(visit->target, &visit->oom_folder, &failure)
                                ? dump_path(&visit->oom_folder)
                                : NULL;
    if (!path || !set_flag(visit, "HeapDumpPath", path, &failure) ||
        !set_flag(visit, "HeapDumpOnOutOfMemoryError", "1", &failure))
        tell_failure(JVM_NEWS_NO_DUMP, &failure);
}

static void dump_heap(struct jvm_visit *visit)
{
    GError *failure = NULL;

    jvm_folder_remove(&visit->dump_folder);
    g_autofree char *path = jvm_folder_make_for_dump(visit->target, &visit->dump_folder, &failure)
                                ? dump_path(&visit->dump_folder)
                                : NULL;
    g_autofree char *answer =
        path ? jvm_request(visit->target, "dumpheap", path, "-live", &failure) : NULL;

    if (answer && strstr(answer, "Heap dump file created")) {
        jvm_visit_tell(JVM_NEWS_DUMP, path);
        return;
    }
    jvm_folder_remove(&visit->dump_folder);
    if (answer)
        jvm_visit_tell(JVM_NEWS_NO_DUMP, g_strdelimit(g_strchomp(answer), "\n", ' '));
    else
        tell_failure(JVM_NEWS_NO_DUMP, &failure);
}

/* ---- The course of a visit ---- */

static void serve(struct jvm_visit *visit)
{
    int64_t flush_us = g_get_monotonic_time() + FLUSH_EVERY_US;

    while (!has_ended(visit) && !is_to_stop()) {
        char ask = 0;
        if (poll(&(struct pollfd){ STDIN_FILENO, POLLIN, 0 }, 1, IDLE_MS) > 0 && !is_to_stop())
            recv(STDIN_FILENO, &ask, 1, 0);
        if (ask == JVM_ASK_FOR_DUMP)
            dump_heap(visit);
        else if (ask == JVM_ASK_TO_DROP_DUMP)
            jvm_folder_remove(&visit->dump_folder);
        if (g_get_monotonic_time() > flush_us) {
            jvm_recording_flush(visit);
            flush_us = g_get_monotonic_time() + FLUSH_EVERY_US;
        }
    }
}

/* A log that selects nothing is closed. An empty HeapDumpPath means the same as none. */
static void undo(struct jvm_visit *visit)
{
    jvm_recording_stop(visit);
    if (visit->has_log)
        g_free(jvm_command(visit->target, NULL, "VM.log output=%s/gc.log what=all=off",
                           visit->folder.path));
    if (visit->oom_folder.path) {
        g_autofree char *path = dump_path(&visit->oom_folder);
        set_flag(visit, "HeapDumpOnOutOfMemoryError", "0", NULL);
        set_flag(visit, "HeapDumpPath", "", NULL);
        jvm_visit_tell(JVM_NEWS_OOM_DUMP, path);
    }
}

static void leave(struct jvm_visit *visit)
{
    char ask;

    jvm_visit_tell(JVM_NEWS_STOPPED, "");
    while (recv(STDIN_FILENO, &ask, 1, 0) > 0)
        continue;
    if (visit->folder.path && has_ended(visit)) {
        g_autofree char *socket = jvm_socket_name(visit->target);
        jvm_recording_remove_leftovers(visit);
        if (visit->has_asked_for_socket)
            unlinkat(visit->folder.parent, socket, 0);
    }
    jvm_folder_remove(&visit->dump_folder);
    jvm_folder_remove(&visit->oom_folder);
    jvm_folder_remove(&visit->folder);
    g_free(visit->flags);
    g_free(visit->repository);
}

int jvm_attendant_main(char **words)
{
    static const int ignored[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE };
    g_auto(GStrv) request = g_strsplit(words[0] ? words[0] : "", ":", -1);
    GError *failure = NULL;

    if (g_strv_length(request) != 3)
        return 2;
    for (size_t i = 0; i < G_N_ELEMENTS(ignored); i++)
        signal(ignored[i], SIG_IGN);
    g_autoptr(JvmTarget) target = jvm_target_open((pid_t)g_ascii_strtoll(request[0], NULL, 10));
    if (!target || target->start_ticks != g_ascii_strtoll(request[1], NULL, 10)) {
        jvm_visit_tell(JVM_NEWS_REFUSED, "it has ended");
        return 0;
    }

    struct jvm_visit visit = { .target = target,
                               .wishes = (unsigned)g_ascii_strtoull(request[2], NULL, 10),
                               .start_unix_seconds = g_get_real_time() / G_USEC_PER_SEC - 1 };
    if (arrive(&visit, &failure)) {
        if (visit.wishes & JVM_WISH_COLLECTIONS)
            start_log(&visit);
        if (visit.wishes & JVM_WISH_DUMP_AT_OOM)
            arrange_oom_dump(&visit);
        start_recorder(&visit);
        serve(&visit);
        undo(&visit);
    } else {
        tell_failure(JVM_NEWS_REFUSED, &failure);
    }
    leave(&visit);
    return 0;
}
