/* Puts probes into one process's copy of a file. Other processes that map the file are not
 * touched. Taking a probe out makes the kernel wait for readers on every CPU, so from Linux 6.6 on
 * a file's probes share one link, and links are always closed side by side. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "tracer/error.h"

struct bpf_program;
struct uprobes;

struct uprobe {
    uint64_t offset, semaphore_offset; /* in the file; the second may be 0 */
    uint64_t cookie;
    bool on_return;
};

/* To be called before the program is loaded, since its type depends on the kind of link. */
struct uprobes *uprobes_new(struct bpf_program *program);

/* Returns when every probe that was detached is out. */
void uprobes_free(struct uprobes *uprobes);

/* Those on returns go in first, then the others in order. Adds what must be detached to `links`,
 * also on failure. A process that has gone is no failure. */
bool uprobes_attach(struct uprobes *uprobes, int file, pid_t pid, const struct uprobe *list,
                    size_t count, GPtrArray *links, GError **error);

/* Returns at once, and empties `links`. */
void uprobes_detach(struct uprobes *uprobes, GPtrArray *links);
