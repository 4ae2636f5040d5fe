/* Runs Flight Recorder in a JVM, with only the events that gcscope reads. */
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tracer/jvm/visit.h"

enum { FIRST_TO_FLUSH = 14, FIRST_WITH_THROTTLE = 16, ROOM_MB = 16 };

/* All that a recording keeps on disk, and so all that is left if nobody ever stops it. */
#define MOST_KEPT "32m"
#define NONE_RECORDING "No available recordings"

/* Each is an event's name, and its settings besides `enabled`. */
static const char *const always[] = {
    "DataLoss",
    "SystemGC stackTrace=true,threshold=0 ms",
    "DirectBufferStatistics period=1 s",
    "NativeMemoryUsage period=1 s",
    "CPUInformation period=beginChunk",
    "PhysicalMemory period=beginChunk",
    "ContainerConfiguration period=beginChunk",
    "OldObjectSample stackTrace=true,cutoff=0 ns",
    NULL,
};
static const char *const throttled_samples[] = {
    "ObjectAllocationSample stackTrace=true,throttle=150/s",
    "ThreadStart stackTrace=false",
    NULL,
};
static const char *const buffer_samples[] = {
    "ObjectAllocationInNewTLAB stackTrace=true",
    "ObjectAllocationOutsideTLAB stackTrace=true",
    NULL,
};
static const char *const collections[] = {
    "GarbageCollection threshold=0 ms",
    "G1GarbageCollection threshold=0 ms",
    "GCPhasePause threshold=0 ms",
    "GCPhasePauseLevel1 threshold=0 ms",
    "GCPhaseConcurrent threshold=0 ms",
    "SafepointBegin threshold=0 ms",
    "ExecuteVMOperation threshold=0 ms",
    "GCConfiguration period=beginChunk",
    "GCHeapSummary",
    "G1HeapSummary",
    "PSHeapSummary",
    "MetaspaceSummary",
    "EvacuationFailed",
    "PromotionFailed",
    "ConcurrentModeFailure",
    NULL,
};

static void append_events(GString *xml, const char *const *events)
{
    for (; *events; events++) {
        g_auto(GStrv) parts = g_strsplit(*events, " ", 2);
        g_auto(GStrv) settings = g_strsplit(parts[1] ? parts[1] : "", ",", -1);
        g_string_append_printf(
            xml, "<event name=\"jdk.%s\"><setting name=\"enabled\">true</setting>", parts[0]);
        for (char **setting = settings; *setting; setting++)
            g_string_append_printf(xml, "<setting name=\"%.*s\">%s</setting>",
                                   (int)strcspn(*setting, "="), *setting,
                                   strchr(*setting, '=') + 1);
        g_string_append(xml, "</event>\n");
    }
}

static bool write_settings(const struct jvm_visit *visit, const char *name, const char *events,
                           GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d/%s/%s", visit->folder.parent,
                                            strrchr(visit->folder.path, '/') + 1, name);
    g_autofree char *xml = g_strconcat("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                                       "<configuration version=\"2.0\">\n",
                                       events, "</configuration>\n", NULL);
    return g_file_set_contents_full(path, xml, -1, G_FILE_SET_CONTENTS_NONE, 0600, error);
}

/* The folder's name is unique, so it also names the recording. */
static const char *recording_name(const struct jvm_visit *visit)
{
    return strrchr(visit->folder.path, '/') + 1;
}

/* A JVM that cannot record says so as if it had succeeded. */
static bool start_named(const struct jvm_visit *visit, const char *suffix, const char *events,
                        GError **error)
{
    g_autofree char *answer =
        write_settings(visit, "settings.jfc", events, error)
            ? jvm_command(visit->target, error,
                          "JFR.start name=%s%s settings=%s/settings.jfc maxsize=" MOST_KEPT,
                          recording_name(visit), suffix, visit->folder.path)
            : NULL;

    return answer && (strstr(answer, "Started recording") ||
                      TRACER_FAIL(error, "%.*s", (int)strcspn(answer, "\n"), answer));
}

static char *find_repository(const struct jvm_target *target, GError **error)
{
    static const char label[] = "Repository path: ";
    g_autofree char *answer = jvm_command(target, error, "JFR.configure");
    const char *path = answer ? strstr(answer, label) : NULL;

    if (answer && !path)
        TRACER_FAIL(error, "it does not say where it keeps its recordings");
    return path ? g_strndup(path + strlen(label), strcspn(path + strlen(label), "\n")) : NULL;
}

/* Flight Recorder is partly written in Java, and must not be what makes a JVM run out of memory. */
static bool check_room(const struct jvm_visit *visit, GError **error)
{
    g_autoptr(JvmCounters) counters = jvm_target_counters(visit->target);
    int64_t heap = procfs_amount_after(visit->flags, "-XX:MaxHeapSize=", 1);
    int64_t metaspace = procfs_amount_after(visit->flags, "-XX:MaxMetaspaceSize=", 1);
    int64_t old = counters ? jvm_counters_number(counters, "sun.gc.generation.1.space.0.used") : 0;
    int64_t classes = counters ? jvm_counters_number(counters, "sun.gc.metaspace.used") : 0;

    /* A JVM that has only just started will soon need some of its heap itself. */
    if (heap > 0 && heap - MAX(old, ROOM_MB << 20) < ROOM_MB << 20)
        return TRACER_FAIL(error, "its heap has less than %d MB to spare", ROOM_MB);
    return metaspace <= 0 || metaspace - classes >= ROOM_MB << 20 ||
           TRACER_FAIL(error, "its metaspace has less than %d MB to spare", ROOM_MB);
}

/* When the heap is full, Flight Recorder complains on the program's standard output. So meanwhile
 * its warnings go only to our log. They must go somewhere: if no log at all wants them, its Java
 * code takes that for the most detailed level, and prints debugging lines.
 *
 * The default log is listed as " #0: stdout all=warning uptime,level,tags", and a change must
 * repeat the last of those words. */
static void silence(struct jvm_visit *visit)
{
    g_autofree char *list = visit->has_log ? jvm_command(visit->target, NULL, "VM.log list") : NULL;
    const char *line = list ? strstr(list, " #0: stdout ") : NULL;
    g_auto(GStrv) words = g_strsplit_set(line ? line + strlen(" #0: stdout ") : "", " \n", 3);

    if (g_strv_length(words) < 2 || strstr(words[0], "jfr"))
        return;
    visit->old_output = g_strdup_printf("what=%s decorators=%s", words[0], words[1]);
    g_free(
        jvm_command(visit->target, NULL, "VM.log output=#0 what=jfr*=off decorators=%s", words[1]));
}

bool jvm_recording_start(struct jvm_visit *visit, bool with_collections, GError **error)
{
    g_autoptr(GString) events = g_string_new(NULL);

    if (!check_room(visit, error))
        return false;
    if (visit->wishes & JVM_WISH_ALLOCATIONS) {
        append_events(events, always);
        append_events(events,
                      visit->release >= FIRST_WITH_THROTTLE ? throttled_samples : buffer_samples);
    }
    if (with_collections)
        append_events(events, collections);
    /* The flag is set once anything has started a recording. Only then is there a need to ask. */
    g_autofree char *others = strstr(visit->flags, "FlightRecord")
                                  ? jvm_command(visit->target, NULL, "JFR.check")
                                  : g_strdup(NONE_RECORDING);
    visit->is_sole_recorder = others && strstr(others, NONE_RECORDING);
    visit->has_tried_recording = true;
    if (visit->is_sole_recorder)
        silence(visit);
    if (!(visit->has_recording = start_named(visit, "", events->str, error)))
        return false;

    g_autofree char *repository = find_repository(visit->target, error);
    if (!repository)
        return false;
    jvm_visit_tell(JVM_NEWS_RECORDER, repository);
    visit->repository = g_steal_pointer(&repository);
    return true;
}

static void stop_named(const struct jvm_visit *visit, const char *suffix)
{
    g_free(jvm_command(visit->target, NULL, "JFR.stop name=%s%s", recording_name(visit), suffix));
}

/* A JVM closes its chunk whenever a recording starts or stops. */
void jvm_recording_flush(struct jvm_visit *visit)
{
    if (visit->has_recording && visit->release < FIRST_TO_FLUSH &&
        start_named(visit, "-flush", "", NULL))
        stop_named(visit, "-flush");
}

void jvm_recording_stop(struct jvm_visit *visit)
{
    if (visit->has_recording)
        stop_named(visit, "");
    if (visit->old_output)
        g_free(jvm_command(visit->target, NULL, "VM.log output=#0 %s", visit->old_output));
    g_clear_pointer(&visit->old_output, g_free);
    visit->has_recording = false;
}

/* For a JVM that ended while its recording was starting. A repository is named after its time and
 * the JVM's pid. */
static char *guess_repository(const struct jvm_visit *visit)
{
    g_autofree char *pattern =
        g_strdup_printf("????_??_??_??_??_??_%" G_GINT64_FORMAT, visit->target->own_pid);
    g_autofree char *temporary = g_strdup_printf("/proc/self/fd/%d", visit->folder.parent);
    g_autoptr(GDir) listing = g_dir_open(temporary, 0, NULL);
    struct stat status;

    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (fnmatch(pattern, name, 0) == 0 &&
            fstatat(visit->folder.parent, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            status.st_mtime >= visit->start_unix_seconds)
            return g_build_filename("/tmp", name, NULL);
    return NULL;
}

/* If anyone else has used Flight Recorder in this JVM, what is left may be their evidence. */
void jvm_recording_remove_leftovers(struct jvm_visit *visit)
{
    if (!visit->has_tried_recording || !visit->is_sole_recorder)
        return;
    if (!visit->repository)
        visit->repository = guess_repository(visit);
    if (visit->repository)
        jvm_folder_remove_path(visit->target, visit->repository);
}
