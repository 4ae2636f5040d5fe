#include "tracer/bpf/loader.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tracer/bpf/requirements.h"
#include "tracer/bpf/uprobes.h"

enum { DEFAULT_RING_BYTES = 4 << 20 };
#define INITIAL_PID_NAMESPACE 0xeffffffcu

__asm__(".pushsection .rodata\n"
        ".balign 8\n"
        "object_start: .incbin \"programs.bpf.o\"\n"
        "object_end:\n"
        ".popsection");
extern const char object_start[] __attribute__((visibility("hidden")));
extern const char object_end[] __attribute__((visibility("hidden")));

struct programs {
    struct bpf_object *object;
    struct uprobes *uprobes;
    GMutex lock; /* of the two below */
    GPtrArray *links;
    bool sees_faults;
};

/* libbpf guesses at causes, mostly wrongly, so it is heard only on request. */
static int print_for_libbpf(enum libbpf_print_level level, const char *format, va_list arguments)
    G_GNUC_PRINTF(2, 0);
static int print_for_libbpf(enum libbpf_print_level level, const char *format, va_list arguments)
{
    return level == LIBBPF_WARN && g_getenv("GCSCOPE_BPF_LOG") ? vfprintf(stderr, format, arguments)
                                                               : 0;
}

/* The kernel takes only a power of two, of at least a page. */
static uint32_t ring_bytes(void)
{
    const char *text = g_getenv("GCSCOPE_BPF_RING_KB");
    uint64_t kilobytes = text ? g_ascii_strtoull(text, NULL, 10) : 0;
    return kilobytes ? 1u << g_bit_storage(CLAMP(kilobytes, 4, 1 << 20) * 1024 - 1)
                     : DEFAULT_RING_BYTES;
}

static uint32_t own_pid_namespace(void)
{
    struct stat file;
    return stat("/proc/self/ns/pid", &file) == 0 && file.st_ino != INITIAL_PID_NAMESPACE
               ? (uint32_t)file.st_ino
               : 0;
}

static struct bpf_program *program_named(struct programs *programs, const char *name)
{
    return bpf_object__find_program_by_name(programs->object, name);
}

static bool load(struct programs *programs, bool follow_children, GError **error)
{
    struct kernel_settings settings = {
        .pid_namespace = own_pid_namespace(),
        .follow_children = follow_children,
        .cpus = CLAMP(libbpf_num_possible_cpus(), 1, MOST_CPUS),
    };
    struct bpf_object *object = programs->object =
        bpf_object__open_mem(object_start, (size_t)(object_end - object_start), NULL);
    if (!object)
        return TRACER_FAIL(error, "cannot read the embedded BPF programs: %s", g_strerror(errno));

    struct bpf_map *constants = bpf_object__find_map_by_name(object, ".rodata");
    if (!constants || bpf_map__set_initial_value(constants, &settings, sizeof settings) != 0)
        return TRACER_FAIL(
            error, "the embedded BPF programs were built with other constants than their settings");
    bpf_map__set_max_entries(bpf_object__find_map_by_name(object, "events"), ring_bytes());
    programs->uprobes = uprobes_new(program_named(programs, "on_probe"));
    return bpf_object__load(object) == 0 || requirements_explain_refusal(errno, error);
}

static bool attach(struct programs *programs, const char *name, GError **error)
{
    struct bpf_link *link = bpf_program__attach(program_named(programs, name));
    if (link)
        g_ptr_array_add(programs->links, link);
    return link || requirements_explain_refusal(errno, error);
}

struct programs *programs_load(bool follow_children, GError **error)
{
    static const char *const always[] = { "on_exit",        "on_exec",   "on_fork",
                                          "on_system_call", "on_switch", "on_wakeup" };
    if (!requirements_check(error))
        return NULL;
    libbpf_set_print(print_for_libbpf);

    struct programs *programs = g_new0(struct programs, 1);
    programs->links = g_ptr_array_new();
    bool ok = load(programs, follow_children, error);
    for (size_t i = 0; ok && i < G_N_ELEMENTS(always); i++)
        ok = attach(programs, always[i], error);
    if (!ok)
        g_clear_pointer(&programs, programs_unload);
    return programs;
}

void programs_unload(struct programs *programs)
{
    for (guint i = 0; i < programs->links->len; i++)
        bpf_link__destroy(programs->links->pdata[i]);
    g_ptr_array_unref(programs->links);
    g_clear_pointer(&programs->uprobes, uprobes_free);
    bpf_object__close(programs->object);
    g_free(programs);
}

int programs_map(struct programs *programs, const char *name)
{
    return bpf_object__find_map_fd_by_name(programs->object, name);
}

struct uprobes *programs_uprobes(struct programs *programs)
{
    return programs->uprobes;
}

bool programs_follow(struct programs *programs, pid_t pid, GError **error)
{
    return bpf_map_update_elem(programs_map(programs, "processes"), &pid,
                               &(struct followed_process){ 0 }, BPF_ANY) == 0 ||
           TRACER_FAIL(error, "cannot follow process %d: %s", pid, g_strerror(errno));
}

bool programs_mark(struct programs *programs, pid_t pid, uint32_t flags, GError **error)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&programs->lock);
    int map = programs_map(programs, "processes");
    struct followed_process process;

    /* This one costs every fault on the machine a little, so it waits until it is needed. */
    if (flags & FOLLOW_THROUGHOUT && !programs->sees_faults &&
        !(programs->sees_faults = attach(programs, "on_page_fault", error)))
        return false;
    /* Written only if it must be: once probes are in, the programs count in the other fields. */
    if (bpf_map_lookup_elem(map, &pid, &process) == 0 && ~process.flags & flags) {
        process.flags |= flags;
        bpf_map_update_elem(map, &pid, &process, BPF_EXIST);
    }
    return true;
}

uint32_t programs_lost(struct programs *programs, pid_t pid)
{
    struct followed_process process = { 0 };
    bpf_map_lookup_elem(programs_map(programs, "processes"), &pid, &process);
    return process.lost;
}

uint64_t programs_strays(struct programs *programs)
{
    uint64_t count = 0;
    bpf_map_lookup_elem(programs_map(programs, "strays"), &(uint32_t){ 0 }, &count);
    return count;
}

bool programs_define_site(struct programs *programs, uint32_t index,
                          const struct site_program *site, GError **error)
{
    return bpf_map_update_elem(programs_map(programs, "sites"), &index, site, BPF_ANY) == 0 ||
           TRACER_FAIL(error, "a recording can have at most %d different probes", MOST_SITES);
}
