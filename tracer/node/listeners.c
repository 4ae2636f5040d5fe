#include "tracer/node/listeners.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tracer/procfs.h"

/* Node makes loops for its tracing and its delayed tasks, and then the main one. */
enum { LOOPS_AT_START = 3, TCP_STATE_LISTEN = 10 };

/* The kernel prints an address as 32-bit words in the machine's own byte order. */
static bool read_address(const char *hex, struct listener *listener)
{
    size_t words = strlen(hex) / 8;

    for (size_t i = 0; i < words && i < 4; i++) {
        char word[9];
        g_strlcpy(word, hex + 8 * i, sizeof word);
        listener->address.s6_addr32[i] = (uint32_t)g_ascii_strtoull(word, NULL, 16);
    }
    listener->family = words == 1 ? AF_INET : AF_INET6;
    return words == 1 || words == 4;
}

/* Listening sockets come first in the table, so that of a busy server need not be read whole. */
static void read_table(pid_t pid, const char *table, GArray *listeners)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/net/%s", pid, table);
    FILE *file = fopen(path, "re");
    char line[512], address[33];

    while (file && fgets(line, sizeof line, file)) {
        struct listener listener = { 0 };
        unsigned state;
        if (sscanf(line, "%*u: %32[0-9A-F]:%" SCNx16 " %*s %x %*s %*s %*s %*s %*s %" SCNu64,
                   address, &listener.port, &state, &listener.inode) != 4)
            continue;
        if (state != TCP_STATE_LISTEN)
            break;
        if (read_address(address, &listener))
            g_array_append_val(listeners, listener);
    }
    if (file)
        fclose(file);
}

/* Marks the process's own listeners, and returns the descriptors of its event loops, in order. */
static GArray *read_descriptors(pid_t pid, GArray *listeners)
{
    g_autofree char *folder = g_strdup_printf("/proc/%d/fd", pid);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    GArray *loops = g_array_new(false, false, sizeof(int));

    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autofree char *target = g_file_read_link(path, NULL);
        int64_t inode = procfs_number_after(target, "socket:[");
        int fd = (int)g_ascii_strtoll(name, NULL, 10);

        if (g_strcmp0(target, "anon_inode:[eventpoll]") == 0)
            g_array_append_val(loops, fd);
        for (guint i = 0; inode > 0 && i < listeners->len; i++) {
            struct listener *listener = &g_array_index(listeners, struct listener, i);
            listener->is_own |= listener->inode == (uint64_t)inode;
        }
    }
    return loops;
}

GArray *listeners_seen_by(pid_t pid)
{
    GArray *listeners = g_array_new(false, false, sizeof(struct listener));

    read_table(pid, "tcp", listeners);
    read_table(pid, "tcp6", listeners);
    g_autoptr(GArray) loops = read_descriptors(pid, listeners);
    for (guint i = LOOPS_AT_START; i < loops->len; i++) {
        g_autofree char *entry = g_strdup_printf("fdinfo/%d", g_array_index(loops, int, i));
        g_autofree char *watched = procfs_read(pid, entry);
        for (guint j = 0; watched && j < listeners->len; j++) {
            struct listener *listener = &g_array_index(listeners, struct listener, j);
            g_autofree char *mark = g_strdup_printf(" ino:%" PRIx64 " ", listener->inode);
            listener->is_on_side_loop |= listener->is_own && strstr(watched, mark);
        }
    }
    return listeners;
}

bool listener_is_loopback(const struct listener *listener)
{
    return listener->family == AF_INET ? listener->address.s6_addr[0] == IN_LOOPBACKNET
                                       : IN6_IS_ADDR_LOOPBACK(&listener->address);
}

/* It was listening before the connection and is so still, so nobody else has had its address. A
 * socket on the same port with a narrower address would have taken the call, though. */
static bool is_alone_on_port(const struct listener *listener, pid_t pid)
{
    g_autoptr(GArray) now = listeners_seen_by(pid);
    bool is_there = false;

    for (guint i = 0; i < now->len; i++) {
        const struct listener *other = &g_array_index(now, struct listener, i);
        if (other->port == listener->port && other->family == listener->family && !other->is_own &&
            (IN6_IS_ADDR_UNSPECIFIED(&listener->address) ||
             IN6_ARE_ADDR_EQUAL(&listener->address, &other->address)))
            return false;
        is_there |= other->inode == listener->inode && other->is_own;
    }
    return is_there;
}

/* Linux takes the unspecified address to mean the loopback one. */
int listener_connect(const struct listener *listener, pid_t pid)
{
    struct sockaddr_in four = { .sin_family = AF_INET,
                                .sin_port = htons(listener->port),
                                .sin_addr = { listener->address.s6_addr32[0] } };
    struct sockaddr_in6 six = { .sin6_family = AF_INET6,
                                .sin6_port = htons(listener->port),
                                .sin6_addr = listener->address };
    bool is_four = listener->family == AF_INET;
    int fd = is_alone_on_port(listener, pid)
                 ? socket(listener->family, SOCK_STREAM | SOCK_CLOEXEC, 0)
                 : -1;

    if (fd >= 0 && (connect(fd, is_four ? (struct sockaddr *)&four : (struct sockaddr *)&six,
                            is_four ? sizeof four : sizeof six) != 0 ||
                    !is_alone_on_port(listener, pid))) {
        close(fd);
        return -1;
    }
    return fd;
}
