/* Hands the shared file to the recorder that launched this process, or one of its ancestors. The
 * file waits in the socket, so the program need not, and may even be gone when it is picked up. */
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "libgc/observe/control.h"
#include "libgc/observe/ring.h"

/* Once the recorder has gone, anyone can take its socket's name: hence the check of the owner. */
static int connect_to_recorder(unsigned long socket_number, uid_t owner)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    int length = snprintf(address.sun_path + 1, sizeof address.sun_path - 1, RING_SOCKET_FORMAT,
                          socket_number);
    socklen_t address_bytes = offsetof(struct sockaddr_un, sun_path) + 1 + length;
    struct ucred peer;
    socklen_t peer_bytes = sizeof peer;

    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return -1;
    if (connect(fd, (struct sockaddr *)&address, address_bytes) == 0 &&
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &peer_bytes) == 0 && peer.uid == owner)
        return fd;
    close(fd);
    return -1;
}

static void send_file(int connection, uint64_t secret, int fd)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fd)] = { 0 };
    struct msghdr message = { .msg_iov = &(struct iovec){ &secret, sizeof secret },
                              .msg_iovlen = 1,
                              .msg_control = control,
                              .msg_controllen = sizeof control };
    struct cmsghdr *rights = (struct cmsghdr *)control;

    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(sizeof fd);
    memcpy(CMSG_DATA(rights), &fd, sizeof fd);
    sendmsg(connection, &message, MSG_NOSIGNAL);
}

void control_greet_launcher(void)
{
    const char *text = secure_getenv(RING_LAUNCH_VARIABLE);
    struct ring_settings settings;
    unsigned long socket_number, secret;
    uid_t owner;

    if (!text || ring_file.fd < 0 ||
        sscanf(text, RING_LAUNCH_FORMAT, &socket_number, &secret, &owner, &settings.keywords[0],
               &settings.keywords[1], &settings.flags, &settings.sample_interval) != 7)
        return;
    int connection = connect_to_recorder(socket_number, owner);
    if (connection < 0)
        return;

    /* A second opening of the file carries the slot's lock over to the recorder. */
    char path[64];
    snprintf(path, sizeof path, "/proc/thread-self/fd/%d", ring_file.fd);
    int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd >= 0) {
        if (!ring_file.header) {
            send_file(connection, secret, fd);
        } else if (ring_lock(fd, 0, F_WRLCK)) {
            ring_file.header->slots[0].settings = settings;
            ring_file.header->slots[0].session = 1;
            send_file(connection, secret, fd);
        }
        close(fd);
    }
    close(connection);
}
