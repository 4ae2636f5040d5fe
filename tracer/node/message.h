/* One message on a SOCK_SEQPACKET socket, with at most one file descriptor. The agent uses this
 * too, so it needs only the C library. */
#pragma once

#include <stdbool.h>
#include <string.h>
#include <sys/socket.h>

/* `fd` may be -1. */
static inline bool message_send(int socket, const void *bytes, size_t size, int fd)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fd)] = { 0 };
    struct msghdr message = { .msg_iov = &(struct iovec){ (void *)bytes, size }, .msg_iovlen = 1 };

    if (fd >= 0) {
        message.msg_control = control;
        message.msg_controllen = sizeof control;
        struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
        *rights = (struct cmsghdr){ CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS };
        memcpy(CMSG_DATA(rights), &fd, sizeof fd);
    }
    return sendmsg(socket, &message, MSG_NOSIGNAL) == (ssize_t)size;
}

/* Does not wait, and returns what recv would. `*fd` is -1 if no descriptor came. */
static inline ssize_t message_receive(int socket, void *bytes, size_t room, int *fd)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof *fd)];
    struct msghdr message = { .msg_iov = &(struct iovec){ bytes, room },
                              .msg_iovlen = 1,
                              .msg_control = control,
                              .msg_controllen = CMSG_LEN(sizeof *fd) };
    ssize_t size = recvmsg(socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    struct cmsghdr *rights = size >= 0 ? CMSG_FIRSTHDR(&message) : NULL;

    *fd = -1;
    if (rights && rights->cmsg_type == SCM_RIGHTS && rights->cmsg_len == CMSG_LEN(sizeof *fd))
        memcpy(fd, CMSG_DATA(rights), sizeof *fd);
    return size;
}
