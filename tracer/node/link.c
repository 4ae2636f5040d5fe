#include "tracer/node/link.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tracer/node/message.h"

struct node_link *node_link_new(int socket)
{
    struct node_link *link = g_new0(struct node_link, 1);
    struct ucred peer = { 0 };

    getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer });
    link->socket = socket;
    link->pid = peer.pid;
    return link;
}

void node_link_free(struct node_link *link)
{
    if (link->ring)
        munmap(link->ring, sizeof *link->ring);
    close(link->socket);
    g_free(link);
}

static bool receive(struct node_link *link, void *message, size_t size, int *fd)
{
    ssize_t received = message_receive(link->socket, message, size, fd);

    /* A process that dies with an order unread leaves this error in front of its last messages. */
    if (received < 0 && errno == ECONNRESET)
        received = message_receive(link->socket, message, size, fd);
    if (received == (ssize_t)size)
        return true;
    link->is_closed |= received >= 0 || errno != EAGAIN;
    if (*fd >= 0)
        close(*fd);
    return false;
}

/* A file that could shrink would crash its reader. */
static struct node_ring *map_ring(int fd)
{
    struct stat status;
    int seals = fcntl(fd, F_GET_SEALS);

    if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(fd, &status) != 0 ||
        status.st_size != sizeof(struct node_ring))
        return NULL;
    void *ring = mmap(NULL, sizeof(struct node_ring), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return ring == MAP_FAILED ? NULL : ring;
}

bool node_link_is_greeted(struct node_link *link)
{
    struct node_greeting *greeting = &link->greeting;
    int fd;

    if (link->ring || !receive(link, greeting, sizeof *greeting, &fd))
        return link->ring;
    greeting->name[sizeof greeting->name - 1] = '\0';
    greeting->version[sizeof greeting->version - 1] = '\0';
    if (fd >= 0) {
        link->ring = map_ring(fd);
        close(fd);
    }
    link->is_closed = !link->ring;
    return link->ring;
}

bool node_link_take_snapshot(struct node_link *link, struct node_snapshot_notice *notice, int *fd)
{
    if (!receive(link, notice, sizeof *notice, fd))
        return false;
    notice->problem[sizeof notice->problem - 1] = '\0';
    return true;
}

void node_link_take_records(struct node_link *link, GByteArray *records)
{
    uint64_t size = MIN(link->ring->written - link->read_bytes, NODE_RING_BYTES);
    uint64_t offset = link->read_bytes % NODE_RING_BYTES;
    uint64_t first = MIN(size, NODE_RING_BYTES - offset);

    g_byte_array_set_size(records, 0);
    g_byte_array_append(records, link->ring->bytes + offset, (guint)first);
    g_byte_array_append(records, link->ring->bytes, (guint)(size - first));
    link->read_bytes += size;
    link->ring->read = link->read_bytes;
}

void node_link_ask_for_snapshot(struct node_link *link)
{
    send(link->socket, &(char){ NODE_ASK_FOR_SNAPSHOT }, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

void node_link_ask_to_leave(struct node_link *link)
{
    shutdown(link->socket, SHUT_WR);
}
