/* What the lessons on Boehm's collector share. Each is repaired by --fixed. */
#pragma once

#include <gc/gc.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Keeps a function's name in stacks. */
#define NAMED __attribute__((noinline))

static inline bool is_fixed(int argc, char **argv)
{
    return argc > 1 && strcmp(argv[1], "--fixed") == 0;
}
