/* The settings in force: the program's gcs_config, overridden by the environment, with defaults
 * filled in. Constant once gcs_init has succeeded. */
#pragma once

#include <gcscope/gc.h>
#include <stdbool.h>

enum { MAX_WORKERS = 64, DEFAULT_MOST_WORKERS = 8 };

struct config {
    bool server, background, verify;
    size_t heap_limit; /* SIZE_MAX: none */
    size_t gen0_size;  /* 0: adapts */
    size_t loh_threshold, stress;
    unsigned workers, processors, headroom_percent;
    int suspend_signal;
};

extern struct config config;

/* Prints the cause and returns false if a setting is malformed or out of range. */
bool config_load(const gcs_config *given);

/* Copies a struct that starts with its own size, as a program built against another release has
 * it. Fails if the program set something that this release does not know. */
bool config_copy_sized(void *to, size_t known_bytes, const void *from, const char *struct_name);
