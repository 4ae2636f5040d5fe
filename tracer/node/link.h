/* gcscope's end of the connection to one agent. Nothing that the agent sends is trusted. */
#pragma once

#include <sys/types.h>

#include "tracer/error.h"
#include "tracer/node/protocol.h"

struct node_link {
    int socket;
    pid_t pid;
    struct node_ring *ring;        /* NULL until the greeting has come */
    struct node_greeting greeting; /* its texts are terminated */
    uint64_t read_bytes;
    bool is_closed; /* the agent has left, or its process has ended; the ring can still be read */
};

/* Takes over a socket on which an agent has called. */
struct node_link *node_link_new(int socket);
void node_link_free(struct node_link *link);

/* Whether the greeting has come by now. None of these functions waits. */
bool node_link_is_greeted(struct node_link *link);

/* True if the agent has told of a snapshot. `*fd` is then its file, or -1 if it failed. */
bool node_link_take_snapshot(struct node_link *link, struct node_snapshot_notice *notice, int *fd);

/* Replaces the array's content with the whole records that are new in the ring. */
void node_link_take_records(struct node_link *link, GByteArray *records);

void node_link_ask_for_snapshot(struct node_link *link);

/* The agent records its last samples, and then closes the link. */
void node_link_ask_to_leave(struct node_link *link);
