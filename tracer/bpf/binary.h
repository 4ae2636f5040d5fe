/* Finds places in an executable or a shared library. Results are offsets in the file, as uprobes
 * take them, and 0 is "not there". The file may be anything at all. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct binary;

/* NULL if it is not x86-64 ELF. The descriptor stays the caller's. */
struct binary *binary_open(int fd);
void binary_close(struct binary *binary);

/* A name that ends in `*` is a prefix, for C++ functions whose parameters change by version. */
bool binary_defines(const struct binary *binary, const char *name);

/* 0 too if the compiler has cloned it, since a probe would then miss some of its calls. */
uint64_t binary_function(const struct binary *binary, const char *name);

/* The function that uses this string. It needs no symbols. */
uint64_t binary_function_using(const struct binary *binary, const char *text);

struct usdt_site {
    uint64_t offset, semaphore_offset;
    const char *arguments; /* lasts as long as the binary */
};

/* Of struct usdt_site. `name` is "provider:probe", and the compiler may have made several. */
GArray *binary_usdt_sites(const struct binary *binary, const char *name);
