#include "tracer/bpf/uprobes.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_CLOSERS = 32 };

/* From linux/bpf.h of 6.6, which is newer than the headers and the libbpf that we build with. */
enum { ATTACH_UPROBE_MULTI = 48, UPROBE_MULTI_RETURN = 1 };
struct multi_link_request {
    uint32_t program, target, attach_type, link_flags;
    uint64_t path, offsets, semaphore_offsets, cookies;
    uint32_t count, flags, pid, unused;
};

struct uprobes {
    struct bpf_program *program;
    bool multi;
    GThreadPool *closers;
};

/* One of the two is set. */
struct uprobe_link {
    int multi;
    struct bpf_link *single;
};

static int create_multi_link(struct multi_link_request request)
{
    request.attach_type = ATTACH_UPROBE_MULTI;
    return (int)syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof request);
}

/* Neither request can succeed, since "/" is no file. A kernel that knows such links says that. One
 * that rejects a negative pid also has the fix that makes `pid` mean all threads, not only one. */
static bool kernel_has_multi_links(void)
{
    static const struct bpf_insn return_zero[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
                                                   { .code = BPF_JMP | BPF_EXIT } };
    LIBBPF_OPTS(bpf_prog_load_opts, options,
                .expected_attach_type = (enum bpf_attach_type)ATTACH_UPROBE_MULTI);
    int program = bpf_prog_load(BPF_PROG_TYPE_KPROBE, NULL, "GPL", return_zero,
                                G_N_ELEMENTS(return_zero), &options);
    if (program < 0)
        return false;

    uint64_t offset = 0;
    struct multi_link_request request = {
        .program = program, .path = (uintptr_t) "/", .offsets = (uintptr_t)&offset, .count = 1
    };
    bool known = create_multi_link(request) < 0 && errno == EBADF;
    request.pid = (uint32_t)-1;
    bool fixed = create_multi_link(request) < 0 && errno == EINVAL;
    close(program);
    return known && fixed;
}

static void close_link(void *pointer, void *unused G_GNUC_UNUSED)
{
    struct uprobe_link *link = pointer;
    if (link->single)
        bpf_link__destroy(link->single);
    else
        close(link->multi);
    g_free(link);
}

struct uprobes *uprobes_new(struct bpf_program *program)
{
    struct uprobes *uprobes = g_new(struct uprobes, 1);
    *uprobes = (struct uprobes){
        .program = program,
        .multi = !g_getenv("GCSCOPE_BPF_SINGLE_LINKS") && kernel_has_multi_links(),
    };
    if (uprobes->multi)
        bpf_program__set_expected_attach_type(program, (enum bpf_attach_type)ATTACH_UPROBE_MULTI);
    return uprobes;
}

void uprobes_free(struct uprobes *uprobes)
{
    if (uprobes->closers)
        g_thread_pool_free(uprobes->closers, false, true);
    g_free(uprobes);
}

static bool keep(GPtrArray *links, struct uprobe_link link)
{
    if (!link.single && link.multi < 0)
        return false;
    g_ptr_array_add(links, g_memdup2(&link, sizeof link));
    return true;
}

struct uprobe_batch {
    const char *path;
    pid_t pid;
    const struct uprobe *list;
    size_t count;
    bool on_return; /* which of the list it is about */
};

static bool attach_together(struct uprobes *uprobes, const struct uprobe_batch *batch,
                            GPtrArray *links)
{
    g_autofree uint64_t *offsets = g_new(uint64_t, 3 * batch->count + 1);
    uint64_t *semaphores = offsets + batch->count, *cookies = semaphores + batch->count;
    uint32_t count = 0;

    for (const struct uprobe *probe = batch->list; probe < batch->list + batch->count; probe++) {
        if (probe->on_return == batch->on_return) {
            offsets[count] = probe->offset;
            semaphores[count] = probe->semaphore_offset;
            cookies[count++] = probe->cookie;
        }
    }
    struct multi_link_request request = {
        .program = bpf_program__fd(uprobes->program),
        .path = (uintptr_t)batch->path,
        .offsets = (uintptr_t)offsets,
        .semaphore_offsets = (uintptr_t)semaphores,
        .cookies = (uintptr_t)cookies,
        .count = count,
        .flags = batch->on_return ? UPROBE_MULTI_RETURN : 0,
        .pid = batch->pid,
    };
    return count == 0 || keep(links, (struct uprobe_link){ create_multi_link(request), NULL });
}

static bool attach_singly(struct uprobes *uprobes, const struct uprobe_batch *batch,
                          GPtrArray *links)
{
    for (const struct uprobe *probe = batch->list; probe < batch->list + batch->count; probe++) {
        if (probe->on_return != batch->on_return)
            continue;
        LIBBPF_OPTS(bpf_uprobe_opts, options, .ref_ctr_offset = probe->semaphore_offset,
                    .bpf_cookie = probe->cookie, .retprobe = probe->on_return);
        struct bpf_link *link = bpf_program__attach_uprobe_opts(
            uprobes->program, batch->pid, batch->path, probe->offset, &options);
        if (!keep(links, (struct uprobe_link){ -1, link }))
            return false;
    }
    return true;
}

bool uprobes_attach(struct uprobes *uprobes, int file, pid_t pid, const struct uprobe *list,
                    size_t count, GPtrArray *links, GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);
    bool ok = true;

    g_assert(pid > 0); /* anything else would mean every process */
    for (int on_return = 1; ok && on_return >= 0; on_return--) {
        struct uprobe_batch batch = { path, pid, list, count, on_return };
        ok = (uprobes->multi ? attach_together : attach_singly)(uprobes, &batch, links);
    }
    if (ok || errno == ESRCH)
        return true;
    if (!uprobes->multi && errno == EACCES)
        return TRACER_FAIL(error, "on this kernel, uprobes need CAP_SYS_ADMIN; run it with sudo");
    return TRACER_FAIL(error, "the kernel refused a uprobe: %s", g_strerror(errno));
}

void uprobes_detach(struct uprobes *uprobes, GPtrArray *links)
{
    /* Made late, because it starts a thread, and the recorder forks after loading. */
    if (g_once_init_enter(&uprobes->closers))
        g_once_init_leave(&uprobes->closers,
                          g_thread_pool_new(close_link, NULL, MOST_CLOSERS, false, NULL));
    for (guint i = 0; i < links->len; i++)
        g_thread_pool_push(uprobes->closers, links->pdata[i], NULL);
    g_ptr_array_set_size(links, 0);
}
