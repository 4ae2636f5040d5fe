/* The few fields of the kernel's own structures that the programs read. libbpf finds their places
 * in the running kernel's BTF, so only names and types count here, not order. */
#pragma once

#include <linux/types.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct ns_common {
    unsigned int inum;
};

struct pid_namespace {
    struct ns_common ns;
};

struct upid {
    int nr;
    struct pid_namespace *ns;
};

struct pid {
    unsigned int level;
    struct upid numbers[1];
};

typedef struct {
    int counter;
} atomic_t;

struct signal_struct {
    atomic_t live;
};

struct inode {
    unsigned long i_ino;
    long long i_size;
    __u32 i_generation;
    struct super_block *i_sb;
};

struct file {
    struct inode *f_inode;
};

struct fdtable {
    struct file **fd;
};

struct files_struct {
    struct fdtable *fdt;
};

struct mm_struct {
    struct file *exe_file;
};

struct task_struct {
    unsigned int __state;
    int pid, tgid;
    unsigned long min_flt, maj_flt;
    struct mm_struct *mm;
    struct files_struct *files;
    struct task_struct *group_leader;
    struct pid *thread_pid;
    struct signal_struct *signal;
};

#pragma clang attribute pop
