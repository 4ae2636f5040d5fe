/* Turns libgcscope's definitions into a timeline's types, stacks and frames. Ids stay the same. */
#pragma once

#include "analyzer/record/libgc/code_map.h"
#include "analyzer/store/timeline/writer.h"

/* With `hides_wrappers`, a stack starts at the caller of any thin wrappers around the allocator. */
struct libgc_names *libgc_names_new(struct timeline *timeline, struct symbols *symbols, pid_t pid,
                                    bool hides_wrappers);
void libgc_names_free(struct libgc_names *names);

/* False if the definitions are damaged; nothing more is read after that. */
bool libgc_names_read(struct libgc_names *names, const uint8_t *log, size_t bytes);

/* Each takes any number, and gives 0 or NULL for one that was never defined. */
uint32_t libgc_names_type(const struct libgc_names *names, uint64_t type);
uint32_t libgc_names_stack(const struct libgc_names *names, uint64_t stack);
const char *libgc_names_text(const struct libgc_names *names, uint64_t name);
const char *libgc_names_field(const struct libgc_names *names, uint64_t type, uint64_t field);

const struct code_map *libgc_names_code(const struct libgc_names *names);

/* What libgc_names_stack gives for each stack so far, if wrappers are hidden. */
GArray *libgc_names_copy_sites(const struct libgc_names *names);
