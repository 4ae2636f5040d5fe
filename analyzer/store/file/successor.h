/* A successor is a copy of a live recording that takes over its name. The recorder goes on in the
 * copy, and a reader that was in its way keeps the old file, which no longer changes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Starts to copy the first `bytes` of a file on another thread; they must not change meanwhile.
 * NULL if its folder cannot be written, or its disk is short of room. */
struct successor *successor_begin(int fd, int64_t bytes);

/* Whether successor_take_over would not have to wait. */
bool successor_is_ready(const struct successor *successor);

/* Copies what else there is up to `bytes`, and renames the copy. Returns its descriptor, with both
 * locks held, or -1. Frees the successor. */
int successor_take_over(struct successor *successor, int64_t bytes);

void successor_cancel(struct successor *successor);
