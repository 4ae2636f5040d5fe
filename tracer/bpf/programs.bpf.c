/* The kernel's side. The tracepoints fire for every process on the machine, so each program first
 * looks for its process in `processes`, and leaves at once if it is not there. Scheduler events
 * are sent only while that process is in a pause. */
#include <linux/bpf.h>
#include <linux/mman.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "tracer/bpf/events.h"
#include "tracer/bpf/kernel_types.h"
#include "tracer/bpf/x86_64.h"

#define INLINE static __always_inline
#define DEEPEST_PID_NAMESPACE 4

/* The kernel lets only such programs read its memory. */
char program_license[] SEC("license") = "Dual MIT/GPL";

const volatile struct kernel_settings settings = { 0 };

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 8192);
    __type(key, __u32);
    __type(value, struct followed_process);
} processes SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, MOST_SITES);
    __type(key, __u32);
    __type(value, struct site_program);
} sites SEC(".maps");

/* For each CPU, the task that got it in a pause and has it still. */
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, MOST_CPUS);
    __type(key, __u32);
    __type(value, __u64);
} running SEC(".maps");

/* One counter, of what was lost and has no process to be charged to. */
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, __u64);
} strays SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
} events SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, 256 << 10);
} notices SEC(".maps");

/* ---- Who is who ---- */

INLINE const struct upid *number_at(const struct pid *pid, __u32 level)
{
    return (const void *)((const char *)&pid->numbers[0] + level * bpf_core_type_size(struct upid));
}

INLINE __u32 number_for_recorder(const struct pid *pid)
{
    __u32 deepest = BPF_CORE_READ(pid, level);

    for (__u32 level = 1; level <= DEEPEST_PID_NAMESPACE && level <= deepest; level++) {
        const struct upid *number = number_at(pid, level);
        if (BPF_CORE_READ(number, ns, ns.inum) == settings.pid_namespace)
            return BPF_CORE_READ(number, nr);
    }
    return 0;
}

INLINE __u32 pid_of(const struct task_struct *task)
{
    return settings.pid_namespace
               ? number_for_recorder(BPF_CORE_READ(task, group_leader, thread_pid))
               : task->tgid;
}

INLINE __u32 thread_of(const struct task_struct *task)
{
    const struct pid *pid = BPF_CORE_READ(task, thread_pid);
    const struct upid *number = number_at(pid, BPF_CORE_READ(pid, level));
    return BPF_CORE_READ(number, nr);
}

struct probed_subject {
    __u32 pid;
    struct followed_process *process; /* NULL if it is none of ours */
};

INLINE struct probed_subject subject_of(const struct task_struct *task)
{
    __u32 pid = pid_of(task);
    return (struct probed_subject){ pid, bpf_map_lookup_elem(&processes, &pid) };
}

INLINE bool is_watched(struct probed_subject who)
{
    return who.process && (who.process->open_pauses > 0 || who.process->flags & FOLLOW_THROUGHOUT);
}

/* ---- Sending ---- */

INLINE void count_strays(__u64 count)
{
    __u64 *total = bpf_map_lookup_elem(&strays, &(__u32){ 0 });
    if (total)
        __sync_fetch_and_add(total, count);
}

INLINE void *begin_event(struct probed_subject who, const struct task_struct *task, __u16 kind,
                         __u64 size)
{
    struct kernel_event *event = bpf_ringbuf_reserve(&events, size, 0);
    if (!event) {
        __sync_fetch_and_add(&who.process->lost, 1);
        return NULL;
    }
    __u32 major_faults = BPF_CORE_READ(task, maj_flt);
    *event = (struct kernel_event){
        .time_ns = bpf_ktime_get_ns(),
        .pid = who.pid,
        .thread = thread_of(task),
        .lost = who.process->lost,
        .faults = BPF_CORE_READ(task, min_flt) + major_faults,
        .major_faults = major_faults,
        .kind = kind,
    };
    return event;
}

/* The recorder reads on a timer: a wakeup would cost the traced thread more than the event does. */
INLINE void send(void *event)
{
    bpf_ringbuf_submit(event, BPF_RB_NO_WAKEUP);
}

INLINE bool send_plain(struct probed_subject who, const struct task_struct *task, __u16 kind)
{
    struct kernel_event *event = begin_event(who, task, kind, sizeof *event);
    if (!event)
        return false;
    send(event);
    return true;
}

INLINE __u64 fingerprint_of(const struct inode *inode)
{
    const __u64 spread = 0x9e3779b97f4a7c15;
    __u64 print = (__u64)BPF_CORE_READ(inode, i_sb) * spread + BPF_CORE_READ(inode, i_ino);
    print = print * spread + BPF_CORE_READ(inode, i_generation);
    return print * spread + BPF_CORE_READ(inode, i_size);
}

INLINE const struct file *open_file(const struct task_struct *task, __u32 number)
{
    const struct file *file = NULL;
    bpf_probe_read_kernel(&file, sizeof(void *), BPF_CORE_READ(task, files, fdt, fd) + number);
    return file;
}

/* `file` may be NULL. */
INLINE void send_notice(__u32 pid, const struct task_struct *task, __u32 kind,
                        const struct file *file)
{
    const struct inode *inode = file ? BPF_CORE_READ(file, f_inode) : NULL;
    struct notice *notice = bpf_ringbuf_reserve(&notices, sizeof *notice, 0);
    if (!notice) {
        count_strays(1);
        return;
    }
    *notice = (struct notice){
        .time_ns = bpf_ktime_get_ns(),
        .kind = kind,
        .pid = pid,
        .task = settings.pid_namespace ? number_for_recorder(task->thread_pid) : task->pid,
        .inode = inode ? BPF_CORE_READ(inode, i_ino) : 0,
        .fingerprint = inode ? fingerprint_of(inode) : 0,
    };
    bpf_ringbuf_submit(notice, BPF_RB_FORCE_WAKEUP);
}

/* ---- Probes in the runtime ---- */

INLINE __u64 register_value(const void *registers, __u32 word)
{
    __u64 value = 0;
    bpf_probe_read_kernel(&value, sizeof value, (const __u64 *)registers + word);
    return value;
}

INLINE __u64 operand_value(const void *registers, const struct operand *operand)
{
    if (operand->kind != OPERAND_REGISTER && operand->kind != OPERAND_MEMORY)
        return operand->number;
    __u64 value = register_value(registers, operand->word);
    __u32 bytes = ((operand->bytes - 1) & 7) + 1; /* in a form that the verifier can bound */
    if (operand->kind == OPERAND_MEMORY)
        bpf_probe_read_user(&value, bytes, (const char *)value + operand->number);

    __u32 unused_bits = 64 - 8 * bytes;
    value <<= unused_bits;
    return operand->is_signed ? (__u64)((__s64)value >> unused_bits) : value >> unused_bits;
}

/* A helper thread's faults are read when it leaves its CPU, which may be after the pause. */
INLINE void sample_helpers(struct probed_subject who, const struct task_struct *self)
{
    for (__u32 cpu = 0; cpu < settings.cpus; cpu++) {
        __u64 *slot = bpf_map_lookup_elem(&running, &(__u32){ cpu });
        const struct task_struct *task = slot ? (const void *)*slot : NULL;
        if (task && BPF_CORE_READ(task, tgid) == self->tgid) {
            *slot = 0;
            send_plain(who, task, KERNEL_STILL_RUNS);
        }
    }
}

SEC("uprobe")
int on_probe(void *registers)
{
    const struct task_struct *task = bpf_get_current_task_btf();
    struct probed_subject who = subject_of(task);
    __u32 index = bpf_get_attach_cookie(registers);
    const struct site_program *site = bpf_map_lookup_elem(&sites, &index);
    if (!who.process || !site)
        return 0;

    if (site->role == ROLE_BEGIN)
        __sync_fetch_and_add(&who.process->open_pauses, 1);
    if (site->role == ROLE_END && who.process->switched) {
        who.process->switched = who.process->open_pauses > 1;
        if (!who.process->switched)
            sample_helpers(who, task);
    }

    struct probe_event *event = begin_event(who, task, KERNEL_PROBE, sizeof *event);
    if (event) {
        event->head.site = index;
        event->text[0] = '\0';
        for (int i = 0; i < SITE_OPERANDS; i++) {
            event->values[i] = operand_value(registers, &site->operands[i]);
            if (site->operands[i].is_text)
                bpf_probe_read_user_str(event->text, sizeof event->text, (void *)event->values[i]);
        }
        send(event);
    }
    /* Probes that go in during a pause see an end without a beginning. */
    if (site->role == ROLE_END && who.process->open_pauses > 0)
        __sync_fetch_and_add(&who.process->open_pauses, -1);
    return 0;
}

/* ---- The scheduler and page faults ---- */

INLINE void note_running(__u64 task)
{
    __u64 *slot = bpf_map_lookup_elem(&running, &(__u32){ bpf_get_smp_processor_id() });
    if (slot)
        *slot = task;
}

SEC("tp_btf/sched_switch")
int on_switch(__u64 *arguments)
{
    bool preempted = arguments[0];
    const struct task_struct *leaving = (void *)arguments[1], *coming = (void *)arguments[2];

    struct probed_subject who = subject_of(leaving);
    if (is_watched(who)) {
        note_running(0);
        send_plain(who, leaving, preempted || !leaving->__state ? KERNEL_PREEMPTED : KERNEL_SLEEPS);
    }
    who = subject_of(coming);
    if (is_watched(who)) {
        note_running((__u64)coming);
        who.process->switched = true;
        send_plain(who, coming, KERNEL_RUNS);
    }
    return 0;
}

SEC("tp_btf/sched_wakeup")
int on_wakeup(__u64 *arguments)
{
    const struct task_struct *task = (void *)arguments[0];
    struct probed_subject who = subject_of(task);

    if (is_watched(who))
        send_plain(who, task, KERNEL_WOKEN);
    return 0;
}

SEC("tp_btf/page_fault_user")
int on_page_fault(void)
{
    const struct task_struct *task = bpf_get_current_task_btf();
    struct probed_subject who = subject_of(task);

    if (who.process && who.process->flags & FOLLOW_THROUGHOUT)
        send_plain(who, task, KERNEL_FAULTS);
    return 0;
}

/* ---- Memory calls ---- */

/* The saved registers still hold the arguments, so nothing need be done on the way in. */
SEC("raw_tp/sys_exit")
int on_system_call(struct bpf_raw_tracepoint_args *context)
{
    const void *registers = (const void *)context->args[0];
    __u64 result = context->args[1], number = register_value(registers, CALL_NUMBER);
    if (number != CALL_NUMBER_MMAP && number != CALL_NUMBER_MUNMAP && number != CALL_NUMBER_MADVISE)
        return 0;
    const struct task_struct *task = bpf_get_current_task_btf();
    struct probed_subject who = subject_of(task);
    if (!who.process || (__s64)result < 0 ||
        (__u16)register_value(registers, CODE_SEGMENT) != CODE_SEGMENT_64_BIT)
        return 0;

    bool maps = number == CALL_NUMBER_MMAP;
    __u32 how = register_value(registers, RDX), flags = register_value(registers, R10);
    if (maps && how & PROT_EXEC && (flags & (MAP_TYPE | MAP_ANONYMOUS)) == MAP_PRIVATE)
        send_notice(who.pid, task, KERNEL_MAPPED, open_file(task, register_value(registers, R8)));
    if (!(who.process->flags & FOLLOW_RUNTIME))
        return 0;

    struct call_event *event = begin_event(who, task, KERNEL_MEMORY_CALL, sizeof *event);
    if (!event)
        return 0;
    event->call = maps ? CALL_MMAP : number == CALL_NUMBER_MUNMAP ? CALL_MUNMAP : CALL_MADVISE;
    event->address = maps ? result : register_value(registers, RDI);
    event->bytes = register_value(registers, RSI);
    event->how = how;
    event->flags = flags;
    send(event);
    return 0;
}

/* ---- The lives of processes ---- */

SEC("tp_btf/sched_process_fork")
int on_fork(__u64 *arguments)
{
    const struct task_struct *parent = (void *)arguments[0], *child = (void *)arguments[1];
    if (!settings.follow_children || child->tgid == parent->tgid)
        return 0;
    struct probed_subject who = subject_of(parent);
    if (!who.process)
        return 0;

    __u32 pid = pid_of(child);
    if (bpf_map_update_elem(&processes, &pid, &(struct followed_process){ 0 }, BPF_ANY) != 0)
        count_strays(1);
    else if (who.process->flags & FOLLOW_RUNTIME && child->mm != parent->mm)
        send_notice(pid, child, KERNEL_FORK, NULL);
    return 0;
}

SEC("tp_btf/sched_process_exec")
int on_exec(__u64 *arguments)
{
    const struct task_struct *task = (void *)arguments[0];
    struct probed_subject who = subject_of(task);
    if (!who.process)
        return 0;

    if (who.process->flags)
        send_plain(who, task, KERNEL_EXEC);
    who.process->flags = 0;
    who.process->open_pauses = 0;
    send_notice(who.pid, task, KERNEL_EXEC, BPF_CORE_READ(task, mm, exe_file));
    return 0;
}

SEC("tp_btf/sched_process_exit")
int on_exit(__u64 *arguments)
{
    const struct task_struct *task = (void *)arguments[0];
    struct probed_subject who = subject_of(task);
    if (!who.process || BPF_CORE_READ(task, signal, live.counter) != 0)
        return 0;

    /* Even without a runtime by now, it may have had one before an exec. */
    if (!send_plain(who, task, KERNEL_EXIT))
        count_strays(1);
    send_notice(who.pid, task, KERNEL_EXIT, NULL);
    bpf_map_delete_elem(&processes, &(__u32){ who.pid });
    return 0;
}
