/* The embedded BPF programs, in the kernel. Nothing is pinned: it all goes when the last
 * descriptor is closed, also if the recorder is killed. Any thread may call these. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "tracer/bpf/events.h"
#include "tracer/error.h"

struct programs;

/* Fails with the one thing that is missing: a capability, BTF, uprobes, a recent kernel. */
struct programs *programs_load(bool follow_children, GError **error);
void programs_unload(struct programs *programs);

bool programs_follow(struct programs *programs, pid_t pid, GError **error);

/* Adds `flags`, of enum follow_flag. Does nothing if the process has gone. */
bool programs_mark(struct programs *programs, pid_t pid, uint32_t flags, GError **error);

/* Events that a living process has lost, and those that belong to none. */
uint32_t programs_lost(struct programs *programs, pid_t pid);
uint64_t programs_strays(struct programs *programs);

bool programs_define_site(struct programs *programs, uint32_t index,
                          const struct site_program *site, GError **error);

/* The descriptor of a map, by its name in programs.bpf.c. */
int programs_map(struct programs *programs, const char *name);

struct uprobes;
struct uprobes *programs_uprobes(struct programs *programs);
