#include "tracer/jvm/readiness.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "tracer/procfs.h"

#define LONGEST_START_NS INT64_C(20000000000)
enum { MOST_OPTION_BYTES = 1 << 20, MOST_OPTION_FILES = 64 };
enum { FIRST_TO_REOPEN_SOCKET = 14 };

int jvm_release_of(const char *version)
{
    if (!version)
        return 0;
    int64_t release =
        g_ascii_strtoll(version + (g_str_has_prefix(version, "1.") ? 2 : 0), NULL, 10);
    return (int)CLAMP(release, 0, 1000);
}

/* Adds the words of a file of options. False if it cannot be read to its end. */
static bool add_file(const struct jvm_target *target, const char *path, GPtrArray *words)
{
    g_autofree char *from_cwd = g_strdup_printf("/proc/%d/cwd/%s", target->pid, path);
    int fd = *path == '/' ? jvm_target_open_path(target, path, O_RDONLY)
                          : open(from_cwd, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    g_autofree char *text = g_malloc0(MOST_OPTION_BYTES + 1);
    ssize_t size = fd < 0 ? -1 : pread(fd, text, MOST_OPTION_BYTES, 0);

    if (fd >= 0)
        close(fd);
    g_autofree char **split = g_strsplit_set(text, " \t\r\n\"'", -1);
    for (char **word = split; *word; word++)
        g_ptr_array_add(words, *word);
    return size >= 0 && size < MOST_OPTION_BYTES;
}

static const char *file_named_by(const char *word)
{
    if (g_str_has_prefix(word, "-XX:Flags=") || g_str_has_prefix(word, "-XX:VMOptionsFile="))
        return strchr(word, '=') + 1;
    return word[0] == '@' && word[1] && word[1] != '@' ? word + 1 : NULL;
}

/* All the words from which the `java` command takes options, and some more, with a line for each.
 * NULL if some may be missing. */
static char *read_options(const struct jvm_target *target)
{
    static const char *const variables[] = { "JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS",
                                             "JDK_JAVA_OPTIONS" };
    g_auto(GStrv) arguments = procfs_read_list(target->pid, "cmdline");
    g_auto(GStrv) environment = procfs_read_list(target->pid, "environ");
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    unsigned files = 0;

    if (!arguments || !environment)
        return NULL;
    for (char **argument = arguments; *argument; argument++)
        g_ptr_array_add(words, g_strdup(*argument));
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        const char *value = g_environ_getenv(environment, variables[i]);
        g_autofree char **split = g_strsplit_set(value ? value : "", " \t\r\n\"'", -1);
        for (char **word = split; *word; word++)
            g_ptr_array_add(words, *word);
    }
    for (guint i = 0; i < words->len; i++) {
        const char *path = file_named_by(words->pdata[i]);
        if (path && (++files > MOST_OPTION_FILES || !add_file(target, path, words)))
            return NULL;
    }
    g_ptr_array_add(words, NULL);
    return g_strjoinv("\n", (char **)words->pdata);
}

bool jvm_forbids_attach(const struct jvm_target *target, const struct jvm_counters *counters)
{
    g_autofree char *capabilities =
        counters ? jvm_counters_text(counters, "sun.rt.jvmCapabilities") : NULL;
    if (capabilities && *capabilities)
        return *capabilities != '1';
    g_autofree char *options = read_options(target);
    return options && strstr(options, "+DisableAttachMechanism");
}

/* A program that embeds a JVM gives it options that cannot be seen from outside. */
static bool has_visible_options(const struct jvm_target *target)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", target->pid);
    g_autofree char *program = g_file_read_link(link, NULL);
    g_autofree char *options = read_options(target);

    return options && program &&
           (g_str_has_suffix(program, "/java") || g_str_has_suffix(program, "/java (deleted)"));
}

static bool catches_quit(const char *status)
{
    const char *mask = status ? strstr(status, "\nSigCgt:") : NULL;
    return mask && g_ascii_strtoull(mask + strlen("\nSigCgt:"), NULL, 16) >> (SIGQUIT - 1) & 1;
}

/* With -Xrs, a handler for the signal is not the JVM's. */
static bool leaves_signals_alone(const struct jvm_counters *counters)
{
    g_autofree char *arguments = jvm_counters_text(counters, "java.rt.vmArgs");
    g_autofree char *flags = jvm_counters_text(counters, "java.rt.vmFlags");
    g_autofree char *all = g_strconcat(" ", arguments ? arguments : "", " ", flags, NULL);

    return strstr(all, " -Xrs") || strstr(all, "+ReduceSignalUsage");
}

#define CLOSED(why, ...) (TRACER_FAIL(why, __VA_ARGS__), JVM_CLOSED)

enum jvm_readiness jvm_readiness(const struct jvm_target *target, struct jvm_counters *counters,
                                 GError **why)
{
    if (counters)
        jvm_counters_refresh(counters);
    /* The service thread starts after the one that handles signals, and after the JVM has removed
     * any socket that an earlier process left. */
    bool has_started = counters ? jvm_counters_number(counters, "sun.rt.createVmEndTime") > 0
                                : jvm_target_has_thread(target, "Service Thread");
    g_autofree char *status = procfs_read(target->pid, "status");
    g_autofree char *version =
        counters ? jvm_counters_text(counters, "java.property.java.version") : NULL;

    if (status && strstr(status, "\nState:\tT"))
        return JVM_STOPPED;
    if (!has_started)
        return counters || procfs_age_ns(target->pid) < LONGEST_START_NS
                   ? JVM_STARTING
                   : CLOSED(why, "nothing shows that its JVM has started");
    if (jvm_forbids_attach(target, counters))
        return CLOSED(why, "it runs with -XX:+DisableAttachMechanism");
    if (!catches_quit(status) || (counters ? leaves_signals_alone(counters)
                                           : !jvm_target_has_thread(target, "Signal Dispatch")))
        return CLOSED(why, "it has no attach socket in /tmp, and does not handle the signal that "
                           "asks for one, as with -Xrs");
    if (!counters && !has_visible_options(target))
        return CLOSED(why, "it shares no performance counters, and its options cannot be seen, so "
                           "the attach signal might make it print a thread dump; start it with "
                           "-XX:+StartAttachListener");
    if (jvm_release_of(version) < FIRST_TO_REOPEN_SOCKET &&
        jvm_target_has_thread(target, "Attach Listener"))
        return CLOSED(why, "its attach socket has been removed from /tmp");
    return JVM_READY;
}
