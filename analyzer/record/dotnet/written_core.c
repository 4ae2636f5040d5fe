#include "analyzer/record/dotnet/written_core.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "table/format.h"
#include "tracer/dotnet/dump_room.h"

#define STACK_BYTES (INT64_C(8) << 20) /* the core has all of each stack, used or not */
#define WRITER_BYTES (INT64_C(32) << 20)
#define SLOWEST_BYTES_PER_MS 10000

static bool status_of(pid_t pid, const char *name, struct stat *status)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    return stat(path, status) == 0;
}

/* The process opens our file by our pid, which in another namespace would be someone else's. */
static bool check_reach(pid_t pid, GError **error)
{
    struct stat its, ours;
    return (status_of(pid, "ns/pid", &its) && status_of(getpid(), "ns/pid", &ours) &&
            its.st_ino == ours.st_ino && its.st_uid == ours.st_uid) ||
           FAIL(error, "gcscope may not read its memory, and it is in a container or another "
                       "user's; that takes root or CAP_SYS_PTRACE");
}

/* The core's pages count against the limit of the process that writes them. */
static int64_t check_room(pid_t pid, GError **error)
{
    struct stat threads = { 0 }; /* a folder has a link for each folder in it */
    status_of(pid, "task", &threads);
    struct dump_room room = dump_room_measure(pid);
    int64_t needed = room.heap_bytes + (int64_t)threads.st_nlink * STACK_BYTES + WRITER_BYTES;
    if (needed <= room.spare_bytes)
        return needed;
    return FAIL(error, "a core of it would take about %s of its own memory, which has %s to spare",
                format_bytes(needed).text, format_bytes(room.spare_bytes).text);
}

static bool ask_for_core(struct dotnet_runtime *runtime, int file, int64_t bytes, GError **error)
{
    enum { WITH_HEAP = 2, WITHOUT_LOG = 0 };
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", getpid(), file);
    g_autoptr(GByteArray) payload = g_byte_array_new();
    dotnet_put_text(payload, path);
    dotnet_put(payload, WITH_HEAP, 4);
    dotnet_put(payload, WITHOUT_LOG, 4);

    uint64_t result;
    int connection = dotnet_send(runtime, DOTNET_WRITE_CORE, payload, error);
    if (connection < 0)
        return false;
    bool ok =
        dotnet_await_reply(runtime, connection,
                           DOTNET_PATIENCE_MS + (int)(bytes / SLOWEST_BYTES_PER_MS), &result, NULL);
    close(connection);
    return ok || FAIL(error, "gcscope may not read its memory, and its runtime wrote no core; "
                             "that takes `createdump` beside libcoreclr.so, and a "
                             "kernel.yama.ptrace_scope below 2");
}

static struct written_core *read_core(int file, GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);
    g_autoptr(WrittenCore) written = g_new0(struct written_core, 1);
    if (!(written->input = input_open(path, error)) || !input_load(written->input, error) ||
        !(written->core = core_open(written->input, error)))
        return NULL;
    written->core->is_live = true;
    return g_steal_pointer(&written);
}

struct written_core *written_core_take(struct dotnet_runtime *runtime, int64_t *pause_ns,
                                       GError **error)
{
    int64_t bytes = check_reach(runtime->pid, error) ? check_room(runtime->pid, error) : 0;
    if (!bytes)
        return NULL;
    int file = memfd_create("core", MFD_CLOEXEC);
    if (file < 0) {
        FAIL(error, "cannot make a file for its core: %s", g_strerror(errno));
        return NULL;
    }
    int64_t start_us = g_get_monotonic_time();
    bool ok = ask_for_core(runtime, file, bytes, error);
    *pause_ns = (g_get_monotonic_time() - start_us) * 1000;
    struct written_core *written = ok ? read_core(file, error) : NULL;
    close(file);
    return written;
}

void written_core_free(struct written_core *written)
{
    g_clear_pointer(&written->core, core_free);
    g_clear_pointer(&written->input, input_close);
    g_free(written);
}
