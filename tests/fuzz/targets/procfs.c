/* The files of /proc and /sys, as the tracer and the collector read them. The input is a byte for
 * the version of cgroups, and a name, which a user can give to a program, a file and a cgroup. The
 * files are then as the kernel writes them, and every figure must come out right. Or else a NUL
 * follows the name, and then a byte that picks a file and the bytes to put in its place. */
#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "libgc/os/memory_load.h"
#include "tests/fuzz/target.h"
#include "tracer/bpf/files.h"
#include "tracer/dotnet/dump_room.h"
#include "tracer/dotnet/locate.h"
#include "tracer/process_watch.h"

#define PID INT_MAX /* that no process has */
#define MIB (INT64_C(1) << 20)
#define TEN_ZEROS "0 0 0 0 0 0 0 0 0 0 "
#define OTHER_CONTROLLERS                                                                     \
    "12:pids:/@\n11:rdma:/@\n10:blkio:/@\n9:freezer:/@\n8:cpuset:/@\n7:net_cls,net_prio:/@\n" \
    "6:hugetlb:/@\n5:perf_event:/@\n4:devices:/@\n"

/* @ stands for the name. A path is matched by its end, and a version of 0 is either. */
static const struct {
    int version;
    const char *path, *text;
} files[] = {
    { 0, "7/stat",
      "7 (@) Z 1 7 7 0 -1 0 30 0 4 0 0 0 0 0 20 0 1 0 5000 " TEN_ZEROS TEN_ZEROS
      "0 0 0 0 0 0 0 0 0 768\n" },
    { 0, "/status", "Name:\t@\nTgid:\t41\nNSpid:\t41\t7\nRssAnon:\t 2048 kB\nVmSwap:\t 1024 kB\n" },
    { 0, "/statm", "900 300 20 1 0 80 0\n" },
    { 0, "/comm", "@\n" },
    { 0, "/environ", "TMPDIR=/@" },
    { 0, "/maps",
      "1000-2000 r--p 00000000 08:01 76    /@\n00002000-00003000 r-xp 00001000 08:01 77    /@\n"
      "3000-4000 r-xp 00000000 00:00 0    [vdso]\n4000-5000 r--p 00000000 08:01 78 "
      "/libcoreclr.so\n" },
    { 0, "/timens_offsets", "monotonic          -2 250000000\nboottime            9         0\n" },
    { 0, "/meminfo", "MemTotal:  8192000 kB\nMemFree: 1 kB\nMemAvailable:  4096000 kB\n" },
    { 1, "/mounts",
      "cgroup /sys/fs/cgroup/cpu cgroup rw,cpu,cpuacct 0 0\n"
      "cgroup /sys/fs/cgroup/memory cgroup rw,memory 0 0\n" },
    { 1, "/cgroup", OTHER_CONTROLLERS "3:cpu,cpuacct:/@\n2:memory:/@\n1:name=systemd:/@\n0::/\n" },
    { 1, "/memory/@/memory.limit_in_bytes", "536870912\n" },
    { 1, "/memory/@/memory.usage_in_bytes", "104857600\n" },
    { 1, "/memory/@/memory.stat",
      "cache 1\ninactive_file 2\nactive_file 3\n"
      "total_inactive_file 31457280\ntotal_active_file 10485760\n" },
    { 1, "/cpu/@/cpu.cfs_quota_us", "50000\n" },
    { 1, "/cpu/@/cpu.stat", "nr_throttled 2\nthrottled_time 6000\n" },
    { 2, "/mounts", "proc /proc proc rw 0 0\ncgroup2 /sys/fs/cgroup cgroup2 rw 0 0\n" },
    { 2, "/cgroup", "0::/@\n" },
    { 2, "/cgroup/@/memory.max", "536870912\n" },
    { 2, "/cgroup/@/memory.current", "104857600\n" },
    { 2, "/cgroup/@/memory.stat", "anon 1\ninactive_file 31457280\nactive_file 10485760\n" },
    { 2, "/cgroup/@/cpu.max", "50000 100000\n" },
    { 2, "/cgroup/@/cpu.stat", "nr_throttled 2\nthrottled_usec 6\n" },
};

/* While there is a name, no real file can be opened. */
static struct machine {
    int version;
    char *name;
    size_t replaced; /* a position in `files`, or beyond */
    const uint8_t *bytes;
    size_t size;
} machine;

static GString *with_name(const char *pattern)
{
    GString *text = g_string_new(pattern);
    g_string_replace(text, "@", machine.name, 0);
    return text;
}

static GString *contents_of(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        if (files[i].version == 3 - machine.version ||
            !g_str_has_suffix(path, strrchr(files[i].path, '/')))
            continue;
        g_autoptr(GString) end = with_name(files[i].path);
        if (g_str_has_suffix(path, end->str))
            return i == machine.replaced
                       ? g_string_new_len((const char *)machine.bytes, (gssize)machine.size)
                       : with_name(files[i].text);
    }
    errno = ENOENT;
    return NULL;
}

FUZZ_REPLACE(g_file_get_contents);
gboolean fake_g_file_get_contents(const char *path, char **text, gsize *size, GError **error)
{
    if (!machine.name)
        return real_g_file_get_contents(path, text, size, error);
    g_autoptr(GString) contents = contents_of(path);
    *text = contents ? g_memdup2(contents->str, contents->len + 1) : NULL;
    if (contents && size)
        *size = contents->len;
    return contents != NULL;
}

FUZZ_REPLACE(open);
int fake_open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    if (!machine.name)
        return real_open(path, flags, mode);

    g_autoptr(GString) contents = flags & O_DIRECTORY ? NULL : contents_of(path);
    int fd = contents ? memfd_create("file", 0) : -1;
    g_assert_true(!contents || pwrite(fd, contents->str, contents->len, 0) >= 0);
    return fd;
}

static FILE *open_stream(const char *path)
{
    int fd = fake_open(path, O_RDONLY);
    return fd < 0 ? NULL : fdopen(fd, "r");
}

FUZZ_REPLACE(fopen);
FILE *fake_fopen(const char *path, const char *mode)
{
    return machine.name ? open_stream(path) : real_fopen(path, mode);
}

FUZZ_REPLACE(setmntent);
FILE *fake_setmntent(const char *path, const char *mode)
{
    return machine.name ? open_stream(path) : real_setmntent(path, mode);
}

#define EXPECT(value, wanted)                            \
    do {                                                 \
        int64_t got = (int64_t)(value);                  \
        if (machine.replaced >= G_N_ELEMENTS(files))     \
            g_assert_cmpint(got, ==, (int64_t)(wanted)); \
    } while (0)

static void read_process(void)
{
    g_autofree char *name = procfs_name(PID);
    EXPECT(strcmp(name, machine.name), 0);
    EXPECT(procfs_process_of(PID), 41);
    EXPECT(procfs_start_ticks(PID), 5000);
    EXPECT(procfs_age_ns(PID) != -1, true);
    EXPECT(procfs_clock_offset_ns(), -1750000000);
    EXPECT(dotnet_is_loaded(PID), true);

    g_autoptr(GError) error = NULL;
    g_assert_null(dotnet_locate(PID, &error));

    struct file_cache *cache = file_cache_new(NULL);
    g_autoptr(GArray) code = file_cache_candidates(cache, PID, NULL);
    const struct mapping *first = (const void *)code->data;
    EXPECT(code->len == 1 && first->inode == 77 && g_str_equal(first->range, "2000-3000") &&
               g_str_equal(first->path + 1, machine.name),
           true);
    file_cache_free(cache);
}

static void read_memory(void)
{
    struct process_watch *watch = process_watch_new(PID);
    struct memory_reading reading;
    process_watch_memory(watch, &reading);
    EXPECT(process_watch_has_exited(watch), true);
    EXPECT(process_watch_status(watch), 768);
    process_watch_free(watch);
    EXPECT(reading.resident_bytes, 300 * getpagesize());
    EXPECT(reading.limit_bytes, 512 * MIB);
    EXPECT(reading.cgroup_bytes, 100 * MIB);
    EXPECT(reading.cache_bytes, 40 * MIB);
    EXPECT(reading.page_faults, 34);
    EXPECT(reading.throttled_ns, 6000);

    struct dump_room room = dump_room_measure(PID);
    g_assert_cmpuint(dump_room_buffer_mb(&room), <=, DUMP_MOST_MB);
    EXPECT(room.heap_bytes, 3 * MIB);

    struct memory_usage load = memory_load_read("");
    EXPECT(load.limit_bytes, 512 * MIB);
    EXPECT(load.used_bytes, 70 * MIB);
    EXPECT(memory_resident_bytes(), 300 * getpagesize());
}

static bool run(const uint8_t *data, size_t size)
{
    if (size == 0)
        return false;
    size_t length = strnlen((const char *)data + 1, size - 1), rest = 1 + length + 1;
    g_autofree char *name = g_strdup_printf("<%.*s>", (int)MIN(length, NAME_MAX - 2), data + 1);

    machine =
        (struct machine){ 1 + data[0] % 2, g_strdelimit(name, "/\n", '_'), .replaced = SIZE_MAX };
    if (rest < size) {
        machine.replaced = data[rest] % G_N_ELEMENTS(files);
        machine.bytes = data + rest + 1;
        machine.size = size - rest - 1;
    }
    read_process();
    read_memory();
    machine.name = NULL;
    return true;
}

static void add_changed(GPtrArray *seeds, size_t file, const char *from, const char *to)
{
    g_autoptr(GString) text = g_string_new(files[file].text);
    if (g_string_replace(text, from, to, 0) == 0 && *from != '@')
        return;
    g_string_prepend_len(text, (char[]){ files[file].version == 2, 'a', 0, (char)file }, 4);
    fuzz_add_seed(seeds, text->str, text->len);
}

static void add_seeds(GPtrArray *seeds)
{
    FUZZ_ADD_TEXT(seeds, "0a) R 1 (b r-xp 0::c:memory:d");
    FUZZ_ADD_TEXT(seeds, "1a) R 1 (b r-xp 0::c:memory:d");
    FUZZ_ADD_TEXT(seeds,
                  "0kubepods.slice_kubepods-burstable.slice_kubepods-burstable-pod0b3c7e1a_52d4_"
                  "4f0e_9a6b_7c1d2e3f4a5b.slice_cri-containerd-0123456789abcdef0123456789ab"
                  "cdef0123456789abcdef0123456789abcdef.scope");
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        add_changed(seeds, i, "@", "a");
        add_changed(seeds, i, "0", "0999999999999999999");
        add_changed(seeds, i, " /sys", " sys");
    }
}

FUZZ_TARGET(procfs, .add_seeds = add_seeds, .run = run, .quick_rounds = 500)
