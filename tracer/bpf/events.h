/* What the BPF programs and the recorder exchange.
 *
 * A `pid` is a process id as the recorder sees it. A `thread` is the id that the thread sees for
 * itself, which is the one in its runtime's own events. Times are the kernel's CLOCK_MONOTONIC. */
#pragma once

#include <linux/types.h>

enum { MOST_SITES = 4096, MOST_CPUS = 512, SITE_OPERANDS = 2, OPERAND_TEXT_BYTES = 40 };

/* Fixed before loading, so the verifier drops the branches that it rules out. */
struct kernel_settings {
    __u32 pid_namespace; /* the recorder's, by inode; 0 for the initial one */
    __u32 follow_children;
    __u32 cpus;
};

enum follow_flag {
    FOLLOW_RUNTIME = 1,    /* it has one, so its memory calls and forks matter */
    FOLLOW_THROUGHOUT = 2, /* no probe marks its pauses, so it is watched outside them too */
};

/* A process that is not in the map of these gives no event of any kind. */
struct followed_process {
    __u32 flags;
    __s32 open_pauses;
    __u32 lost;
    __u32 switched; /* one of its threads got a CPU in this pause */
};

/* ---- Probe sites ---- */

enum probe_role {
    ROLE_END,
    ROLE_BEGIN,      /* pairs may nest: the outermost is the pause */
    ROLE_DETAIL,     /* says more about the pause that it is in */
    ROLE_COLLECTION, /* the same; and if it says something new, another collection has begun */
    ROLE_PRELUDE,    /* says more about the thread's next pause */
};

enum operand_kind { OPERAND_NONE, OPERAND_CONSTANT, OPERAND_REGISTER, OPERAND_MEMORY };

struct operand {
    __u8 kind;
    __u8 word;    /* the register's place in pt_regs */
    __u8 bytes;   /* of the value */
    __u8 is_text; /* the value points to a string */
    __u32 is_signed;
    __s32 number; /* the constant, or the displacement from the register */
};

/* A probe's cookie is the index of one of these. */
struct site_program {
    __u32 role;
    struct operand operands[SITE_OPERANDS];
};

/* ---- Events ---- */

enum kernel_event_kind {
    KERNEL_PROBE,       /* struct probe_event */
    KERNEL_MEMORY_CALL, /* struct call_event */
    KERNEL_WOKEN,
    KERNEL_RUNS,
    KERNEL_PREEMPTED, /* off its CPU, but still runnable */
    KERNEL_SLEEPS,
    KERNEL_FAULTS, /* is about to take a page fault */
    KERNEL_STILL_RUNS,
    KERNEL_EXEC,
    KERNEL_EXIT,
    KERNEL_FORK,   /* only as a notice */
    KERNEL_MAPPED, /* only as a notice: a file was mapped as code */
};

struct kernel_event {
    __u64 time_ns;
    __u32 pid, thread;
    __u32 lost;                 /* by this process so far */
    __u32 faults, major_faults; /* by this thread so far; the first includes the second */
    __u16 kind, site;
};

struct probe_event {
    struct kernel_event head;
    __u64 values[SITE_OPERANDS];
    char text[OPERAND_TEXT_BYTES];
};

enum memory_call { CALL_MMAP, CALL_MUNMAP, CALL_MADVISE };

struct call_event {
    struct kernel_event head;
    __u64 address, bytes;
    __u32 call;
    __u32 how;   /* mmap's protection, or madvise's advice */
    __u32 flags; /* mmap's */
};

/* The code in a process has changed. These have a ring of their own, which is read at once. */
struct notice {
    __u64 time_ns;
    __u32 kind, pid;
    __u32 task; /* the thread, as the recorder sees it */
    /* Of the file that was run or mapped, or 0. The print tells it from others with that inode. */
    __u64 inode, fingerprint;
};
