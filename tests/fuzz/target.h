/* A fuzz target: a parser, with inputs to start from. The build finds each tests/fuzz/targets/
 * file. libfuzzer.c drives the targets with coverage as its guide, and quick_test.c without. */
#pragma once

#include <stdint.h>

#include "analyzer/base/error.h"

struct fuzz_target {
    const char *name;
    void (*add_seeds)(GPtrArray *seeds);    /* of GByteArray */
    void (*add_refused)(GPtrArray *inputs); /* that must not be taken; may be NULL */
    /* Aborts on a wrong outcome. Returns whether the input was taken as whole and sound. */
    bool (*run)(const uint8_t *data, size_t size);
    bool notices_cuts; /* no part of a seed may be taken as whole */
    unsigned quick_rounds;
};

/* In order of name; ends with NULL. */
const struct fuzz_target *const *fuzz_targets(void);
GPtrArray *fuzz_seeds(const struct fuzz_target *target);

void fuzz_register(const struct fuzz_target *target);
#define FUZZ_TARGET(id, ...)                                                   \
    __attribute__((constructor)) static void register_##id(void)               \
    {                                                                          \
        static const struct fuzz_target target = { .name = #id, __VA_ARGS__ }; \
        fuzz_register(&target);                                                \
    }

/* The linker sends calls of each function in build.mk's FUZZ_REPLACED to fake_NAME. One that other
 * targets need as it is passes them on to real_NAME. */
#define FUZZ_REPLACE(name)                                 \
    __typeof__(name) fake_##name __asm__("__wrap_" #name); \
    __typeof__(name) real_##name __asm__("__real_" #name)

/* The input as texts that end at each NUL. */
GStrv fuzz_split(const uint8_t *data, size_t size);

#define FUZZ_ADD_TEXT(seeds, literal) fuzz_add_seed(seeds, literal, sizeof(literal) - 1)
void fuzz_add_seed(GPtrArray *seeds, const void *data, size_t size);

/* A call has either succeeded or said why not. Clears the error, and returns `ok`. */
bool fuzz_check_outcome(bool ok, GError **error);
