/* Going on with a system call that a signal has ended early, from inside the signal's handler.
 *
 *   cpu_ended_call       reads the call that the interrupted code has just returned from
 *   cpu_set_call_result  changes what it will see as that call's result
 *   cpu_unblock_and_call sets the signal mask and makes a call
 *   cpu_interrupted_call if a context is inside cpu_unblock_and_call, with the mask set: gives its
 *                        `call`, whose result it fills in
 *
 * Only x86-64 has these. On arm64 the result overwrites the first argument. */
#pragma once

#include <errno.h>
#include <signal.h>
#include <string.h>

#include "libgc/os/cpu.h"

struct cpu_call {
    long number, arguments[4];
    long result; /* a failure is a negated errno */
};

#if defined(__x86_64__)

#define CPU_CALL_MARK UINT64_C(0x67637363616c6c21)

/* The syscall instruction leaves its return address in rcx. The call's number is gone by then, and
 * is known only where the C library has `mov $number, %eax` just before. */
static inline bool cpu_ended_call(const ucontext_t *context, struct cpu_call *call)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    const uint8_t *code = (const uint8_t *)registers[REG_RIP] - 7;

    if (registers[REG_RCX] != registers[REG_RIP] || (uintptr_t)code % 4096 > 4096 - 7 ||
        registers[REG_RIP] % 4096 == 0 || code[0] != 0xb8 ||
        memcmp(code + 2, "\0\0\0\x0f\x05", 5) != 0)
        return false;
    *call = (struct cpu_call){
        code[1],
        { registers[REG_RDI], registers[REG_RSI], registers[REG_RDX], registers[REG_R10] },
        registers[REG_RAX],
    };
    return true;
}

static inline void cpu_set_call_result(ucontext_t *context, long result)
{
    context->uc_mcontext.gregs[REG_RAX] = result;
}

/* Meanwhile r12 is the call, r13 a mark, and r14 and r15 the addresses after each system call. */
static inline void cpu_unblock_and_call(const sigset_t *mask, struct cpu_call *call)
{
    register struct cpu_call *own __asm__("r12") = call;

    __asm__ __volatile__("lea 1f(%%rip), %%r14\n lea 2f(%%rip), %%r15\n movabs %[mark], %%r13\n"
                         "mov %[set_mask], %%eax\n mov %[how], %%edi\n xor %%edx, %%edx\n"
                         "mov $8, %%r10d\n syscall\n"
                         "1: mov (%%r12), %%rax\n mov 8(%%r12), %%rdi\n mov 16(%%r12), %%rsi\n"
                         "mov 24(%%r12), %%rdx\n mov 32(%%r12), %%r10\n"
                         "xor %%r8d, %%r8d\n xor %%r9d, %%r9d\n syscall\n"
                         "2: mov %%rax, 40(%%r12)\n xor %%r13d, %%r13d"
                         : "+S"(mask)
                         : "r"(own), [mark] "i"(CPU_CALL_MARK), [set_mask] "i"(SYS_rt_sigprocmask),
                           [how] "i"(SIG_SETMASK)
                         : "rax", "rcx", "rdx", "rdi", "r8", "r9", "r10", "r11", "r13", "r14",
                           "r15", "memory", "cc");
}

static inline struct cpu_call *cpu_interrupted_call(const ucontext_t *context)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    struct cpu_call *call = (struct cpu_call *)registers[REG_R12];

    if ((uint64_t)registers[REG_R13] != CPU_CALL_MARK || registers[REG_RIP] < registers[REG_R14] ||
        registers[REG_RIP] > registers[REG_R15])
        return NULL;
    call->result = registers[REG_RIP] == registers[REG_R15] ? registers[REG_RAX] : -EINTR;
    return call;
}

#else

static inline bool cpu_ended_call(const ucontext_t *context, struct cpu_call *call)
{
    (void)context, (void)call;
    return false;
}

static inline void cpu_set_call_result(ucontext_t *context, long result)
{
    (void)context, (void)result;
}

static inline void cpu_unblock_and_call(const sigset_t *mask, struct cpu_call *call)
{
    (void)mask;
    call->result = -ENOSYS;
}

static inline struct cpu_call *cpu_interrupted_call(const ucontext_t *context)
{
    (void)context;
    return NULL;
}

#endif
