/* Runs each test in a process of its own, since gcs_init works once a process and some tests end in
 * an abort. cmocka's assertions work there, on any thread.
 *
 * ONLY='*fork*' in the environment picks tests by name. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#if defined(__SANITIZE_ADDRESS__)
#define IS_SANITIZED true
#elif defined(__has_feature)
#define IS_SANITIZED __has_feature(address_sanitizer)
#else
#define IS_SANITIZED false
#endif

enum { MODE_COUNT = 4 };

/* Workstation and server, with background collection off and on. */
extern const struct collector_mode {
    const char *name, *settings;
} collector_modes[MODE_COUNT];

struct outcome {
    int status; /* as from waitpid */
    bool timed_out;
    char errors[4096]; /* the start of its stderr */
};

/* Runs `body` in a child whose only GCS_ variables are `settings`: "NAME=VALUE NAME=VALUE". */
struct outcome run_isolated(void (*body)(void), const char *settings, int timeout_seconds);

/* Says how the child ended, and what it printed. */
void print_outcome(const struct outcome *outcome, const char *settings);

struct isolated_test {
    void (*body)(void);
    const char *settings;
    bool in_every_mode;
    int signal;           /* that must end it, or 0 for a normal exit */
    const char *words[4]; /* that must be on its stderr; without any, it must be silent */
};

void run_isolated_test(void **state);

/* Entries for an array of CMUnitTest. */
// clang-format off
#define ISOLATED(function, ...)                                                   \
    { #function, run_isolated_test, NULL, NULL,                                   \
      &(struct isolated_test){ .body = (function), __VA_ARGS__ } }
// clang-format on
#define IN_EVERY_MODE(function, ...) ISOLATED(function, .in_every_mode = true, __VA_ARGS__)
