/* A program's handler is a handle in the list of libuv's default loop. That loop is a static
 * variable without a symbol, so it is found by its shape. The layouts are those of uv.h, which
 * stay the same for all of libuv 1. */
#include "tracer/node/signal_use.h"

#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "tracer/procfs.h"

enum { UV_CHECK_HANDLE = 2, UV_SIGNAL_HANDLE = 16, LOOP_LIST_OFFSET = 16 };
enum { WALK_TRIES = 20, MOST_HANDLES = 1 << 22, MOST_STATIC_BYTES = 16 << 20 };

struct uv_handle_head {
    uint64_t data, loop;
    uint32_t type;
    uint64_t on_close, next, previous;
};

struct uv_signal_handle {
    struct uv_handle_head head;
    uint64_t reserved[4], next_closing, flags, on_signal;
    int32_t signal; /* 0 while it is stopped */
};

static bool read_memory(pid_t pid, uint64_t address, void *bytes, size_t size)
{
    struct iovec there = { (void *)(uintptr_t)address, size }; // NOLINT(*no-int-to-ptr)
    return process_vm_readv(pid, &(struct iovec){ bytes, size }, 1, &there, 1, 0) == (ssize_t)size;
}

/* The result is unknown if this is not the main loop, or if the list changed under the walk. Of
 * Node's loops only those that run JavaScript have a check handle, and a worker's is not static. */
static enum signal_use walk_handles(pid_t pid, uint64_t loop)
{
    uint64_t list = loop + LOOP_LIST_OFFSET, link;
    bool runs_scripts = false;

    if (!read_memory(pid, list, &link, sizeof link))
        return SIGNAL_USE_UNKNOWN;
    for (int count = 0; link != list; count++) {
        uint64_t address = link - offsetof(struct uv_handle_head, next);
        struct uv_signal_handle handle;
        if (count == MOST_HANDLES || !read_memory(pid, address, &handle.head, sizeof handle.head) ||
            handle.head.loop != loop)
            return SIGNAL_USE_UNKNOWN;
        if (handle.head.type == UV_SIGNAL_HANDLE &&
            (!read_memory(pid, address, &handle, sizeof handle) || handle.signal == SIGUSR1))
            return SIGNAL_IS_PROGRAMS;
        runs_scripts |= handle.head.type == UV_CHECK_HANDLE;
        link = handle.head.next;
    }
    return runs_scripts ? SIGNAL_OPENS_INSPECTOR : SIGNAL_USE_UNKNOWN;
}

/* A loop points to its first handle, and that points back. */
static enum signal_use search_statics(pid_t pid, uint64_t start, uint64_t end)
{
    size_t count = MIN(end - start, MOST_STATIC_BYTES) / sizeof(uint64_t);
    g_autofree uint64_t *words = g_new(uint64_t, count);
    enum signal_use use = SIGNAL_USE_UNKNOWN;

    if (!read_memory(pid, start, words, count * sizeof *words))
        return use;
    for (size_t i = 0; i < count && use == SIGNAL_USE_UNKNOWN; i++) {
        uint64_t loop = start + i * sizeof *words - LOOP_LIST_OFFSET;
        uint64_t address = words[i] - offsetof(struct uv_handle_head, next);
        struct uv_handle_head first;
        if (words[i] < 4096 || words[i] % 8 || !read_memory(pid, address, &first, sizeof first) ||
            first.loop != loop)
            continue;
        for (int tries = 0; tries < WALK_TRIES && use == SIGNAL_USE_UNKNOWN; tries++)
            use = walk_handles(pid, loop);
    }
    return use;
}

/* A file's statics are in its writable mapping, and in the nameless one that follows. */
static enum signal_use search_files(pid_t pid)
{
    g_autofree char *maps = procfs_read(pid, "maps");
    g_auto(GStrv) lines = g_strsplit(maps ? maps : "", "\n", -1);
    enum signal_use use = SIGNAL_USE_UNKNOWN;
    uint64_t statics_end = 0;

    for (char **line = lines; *line && use == SIGNAL_USE_UNKNOWN; line++) {
        uint64_t start, end, inode;
        char access[5];
        if (sscanf(*line, "%" SCNx64 "-%" SCNx64 " %4s %*s %*s %" SCNu64, &start, &end, access,
                   &inode) != 4 ||
            strcmp(access, "rw-p") != 0 || (!inode && start != statics_end))
            continue;
        use = search_statics(pid, start, end);
        statics_end = inode ? end : 0;
    }
    return use;
}

enum signal_use node_signal_use(pid_t pid)
{
    g_autofree char *status = procfs_read(pid, "status");
    const char *caught = status ? strstr(status, "\nSigCgt:") : NULL;
    uint64_t mask = caught ? g_ascii_strtoull(caught + strlen("\nSigCgt:"), NULL, 16) : 0;

    return mask >> (SIGUSR1 - 1) & 1 ? search_files(pid) : SIGNAL_UNHANDLED;
}

/* The program either exports node::Start or takes it from libnode. Its own name may be any. Other
 * runtimes that can load Node's addons, such as Bun, do not have this function. */
static bool names_node(Elf *elf)
{
    static const char mark[] = "_ZN4node5StartEiPPc";

    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        Elf_Data *names = gelf_getshdr(section, &header) && header.sh_type == SHT_DYNSYM
                              ? elf_rawdata(elf_getscn(elf, header.sh_link), NULL)
                              : NULL;
        if (names && names->d_buf && memmem(names->d_buf, names->d_size, mark, sizeof mark))
            return true;
    }
    return false;
}

bool node_runs_in(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/exe", pid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;

    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    bool is_node = elf && names_node(elf);
    elf_end(elf);
    close(fd);
    return is_node;
}
