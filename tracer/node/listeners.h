/* The TCP ports that are listened on in a process's network, as procfs tells them. */
#pragma once

#include <netinet/in.h>
#include <stdint.h>
#include <sys/types.h>

#include "tracer/error.h"

struct listener {
    int family;
    struct in6_addr address; /* one of IPv4 is in the first four bytes */
    uint16_t port;
    uint64_t inode;
    bool is_own; /* the process has this socket open */
    /* It is the process's own, and an event loop other than the main one serves it. That is so for
     * the inspector, and for hardly any of the program's servers. */
    bool is_on_side_loop;
};

/* A new array of struct listener. */
GArray *listeners_seen_by(pid_t pid);

/* Whether it can be reached from this machine alone. */
bool listener_is_loopback(const struct listener *listener);

/* Connects from the process's network, and checks that the socket is still its own. -1 on failure.
 */
int listener_connect(const struct listener *listener, pid_t pid);
