#include "analyzer/record/jvm/log_tail.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyzer/record/jvm/growing_file.h"
#include "tracer/jvm/attendant.h"

/* The lines of one pause come within microseconds, so after this long there are no more. */
#define QUIET_US 20000

struct log_tail {
    const struct jvm_target *target;
    char *path;
    struct growing_file file;
    struct live_log *log; /* NULL until the first line */
    int64_t heard_us;
    bool has_gap;
};

struct log_tail *log_tail_open(const struct jvm_target *target, const char *path)
{
    struct log_tail *tail = g_new(struct log_tail, 1);

    *tail =
        (struct log_tail){ .target = target,
                           .path = g_strdup(path),
                           .file = growing_file_new(jvm_target_open_path(target, path, O_RDONLY)) };
    tail->has_gap = tail->file.fd < 0;
    growing_file_read(&tail->file);
    return tail;
}

void log_tail_free(struct log_tail *tail)
{
    g_clear_pointer(&tail->log, live_log_free);
    growing_file_clear(&tail->file);
    g_free(tail->path);
    g_free(tail);
}

/* A line starts as "[12728203881380ns][1115657682ns]". */
bool log_tail_first_times(const struct log_tail *tail, int64_t *monotonic_ns, int64_t *uptime_ns)
{
    const GByteArray *bytes = tail->file.bytes;
    g_autofree char *start = g_strndup((const char *)bytes->data, MIN(bytes->len, 64));

    *monotonic_ns = procfs_amount_after(start, "[", 1);
    *uptime_ns = procfs_amount_after(start, "][", 1);
    return *monotonic_ns >= 0 && *uptime_ns >= 0 && strchr(start, ' ');
}

static void take_lines(struct log_tail *tail, const struct jvm_heap *heap, int64_t origin_ns)
{
    GByteArray *bytes = tail->file.bytes;
    int64_t monotonic_ns, uptime_ns;

    growing_file_read(&tail->file);
    const uint8_t *last = bytes->len ? memrchr(bytes->data, '\n', bytes->len) : NULL;
    if (!last)
        return;
    if (!tail->log && log_tail_first_times(tail, &monotonic_ns, &uptime_ns))
        tail->log = live_log_new(heap, origin_ns - (monotonic_ns - uptime_ns));
    if (tail->log)
        live_log_read(tail->log, bytes->data, last + 1 - bytes->data);
    g_byte_array_remove_range(bytes, 0, last + 1 - bytes->data);
    tail->heard_us = g_get_monotonic_time();
}

/* The JVM renames a full log and begins a new one. The next time, that replaces the renamed one. */
void log_tail_poll(struct log_tail *tail, const struct jvm_heap *heap, int64_t origin_ns)
{
    struct stat now, ours;
    bool is_full = fstat(tail->file.fd, &ours) == 0 && ours.st_size >= JVM_LOG_BYTES;
    int newest = is_full ? jvm_target_open_path(tail->target, tail->path, O_RDONLY) : -1;
    bool has_rotated = newest >= 0 && fstat(newest, &now) == 0 && now.st_ino != ours.st_ino;

    take_lines(tail, heap, origin_ns);
    if (has_rotated) {
        tail->has_gap |= ours.st_nlink == 0;
        growing_file_clear(&tail->file);
        tail->file = growing_file_new(newest);
        take_lines(tail, heap, origin_ns);
    } else if (newest >= 0) {
        close(newest);
    }
    if (tail->log && g_get_monotonic_time() - tail->heard_us > QUIET_US)
        live_log_flush(tail->log);
}

bool log_tail_finish(struct log_tail *tail, struct store *store, int64_t process, GError **error)
{
    struct stat status;
    bool was_removed = fstat(tail->file.fd, &status) == 0 && status.st_nlink == 0;

    return (!tail->log || live_log_finish(tail->log, store, process, error)) &&
           (!(tail->has_gap || (was_removed && status.st_size >= JVM_LOG_BYTES)) ||
            catalog_warn(store, process, true, error,
                         "some collections are missing: the JVM's log moved on, or was removed, "
                         "before it was read"));
}
