/* All that the library knows about particular processors, but for gcs_advance_ in the public
 * header. It includes nothing of ours, so that any layer may use it. Each processor defines:
 *
 *   cpu_general_registers       those of a stopped thread that may hold an address
 *   cpu_relax                   a pause in a spin loop
 *   cpu_prefetch_for_write      takes a cache line from other processors
 *   cpu_clear_scratch_registers copying leaves references there, which a signal would later put on
 *                               the stack
 *   cpu_ticks                   its counter, which is sound if CPU_CLOCK_SOURCE is the kernel's
 *   CPU_DWARF_*                 registers' numbers in unwind tables
 *   CPU_RETURN_WORDS            how far below the caller's stack pointer a return address is saved;
 *                               0 if that differs between functions
 *   cpu_first_frame             where a stack walk can start, given the frame address of the
 *                               calling function or of one of its callers
 *   cpu_code_address            a saved return address, without its signature
 *   CPU_SIGNAL_MARK             a word that the kernel writes into each signal frame, at
 *                               CPU_SIGNAL_MARK_OFFSET in its ucontext_t
 *   cpu_unscramble              a register's value, given what setjmp saved for it
 *   cpu_awaited_futex           the lock that a thread was waiting for when a signal came, or 0
 *
 * os/cpu_calls.h has the rest: what it takes to go on with an interrupted system call. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <ucontext.h>

struct cpu_frame {
    uintptr_t address;
    const uintptr_t *sp, *bp;
};

#define CPU_INLINED static inline __attribute__((always_inline))

#if defined(__x86_64__)

#define CPU_CLOCK_SOURCE "tsc"

enum {
    CPU_GENERAL_REGISTERS = REG_RCX + 1, /* those listed before the stack pointer */
    CPU_DWARF_BP = 6,
    CPU_DWARF_SP = 7,
    CPU_DWARF_RETURN = 16,
    CPU_RETURN_WORDS = 1,
    CPU_DWARF_GENERAL = 0xff7f,   /* a bit for each register that may hold a pointer */
    CPU_DWARF_PRESERVED = 0xf048, /* and for each of those that a call leaves alone */
};

static inline const void *cpu_interrupted_address(const ucontext_t *context)
{
    return (const void *)context->uc_mcontext.gregs[REG_RIP];
}

static inline const uintptr_t *cpu_general_registers(const ucontext_t *context)
{
    return (const uintptr_t *)context->uc_mcontext.gregs;
}

static inline void cpu_relax(void)
{
    __builtin_ia32_pause();
}

/* The builtin only reads, unless the compiler is told of a newer processor. All accept this. */
static inline void cpu_prefetch_for_write(const void *address)
{
    __asm__("prefetchw (%0)" : : "r"(address));
}

static inline void cpu_clear_scratch_registers(void)
{
    __asm__ __volatile__(
        ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n pxor %%xmm\\n, %%xmm\\n\n .endr" ::
            : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9",
              "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
    /* glibc's memmove prefers these where they exist, and nothing else would overwrite them. */
    if (__builtin_cpu_supports("avx512vl"))
        __asm__ __volatile__(".irp n,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
                             "vpxord %%xmm\\n, %%xmm\\n, %%xmm\\n\n .endr" ::
                                 : "memory");
}

static inline uint64_t cpu_ticks(void)
{
    return __builtin_ia32_rdtsc();
}

CPU_INLINED struct cpu_frame cpu_first_frame(const uintptr_t *frame_address)
{
    return (struct cpu_frame){ frame_address[1], frame_address + 2,
                               (const uintptr_t *)frame_address[0] };
}

static inline uintptr_t cpu_code_address(uintptr_t saved)
{
    return saved;
}

/* The segment registers of 64-bit user code. */
#define CPU_SIGNAL_MARK UINT64_C(0x002b000000000033)
#define CPU_SIGNAL_MARK_OFFSET offsetof(ucontext_t, uc_mcontext.gregs[REG_CSGSFS])

/* glibc mixes rbp, which may hold any variable, with a secret that it keeps for each thread. */
static inline uintptr_t cpu_unscramble(uintptr_t saved)
{
    uintptr_t secret;
    __asm__("movq %%fs:0x30, %0" : "=r"(secret));
    return (saved >> 17 | saved << 47) ^ secret;
}

/* The kernel has put the thread back on the system call's instruction. */
static inline uintptr_t cpu_awaited_futex(const ucontext_t *context)
{
    const uint8_t *code = (const uint8_t *)context->uc_mcontext.gregs[REG_RIP];
    bool waits =
        context->uc_mcontext.gregs[REG_RAX] == SYS_futex && code[0] == 0x0f && code[1] == 0x05;

    return waits ? (uintptr_t)context->uc_mcontext.gregs[REG_RDI] : 0;
}

#elif defined(__aarch64__)

#define CPU_CLOCK_SOURCE "arch_sys_counter"

enum {
    CPU_GENERAL_REGISTERS = 31,
    CPU_DWARF_BP = 29,
    CPU_DWARF_SP = 31,
    CPU_DWARF_RETURN = 30,
    CPU_RETURN_WORDS = 0,
    CPU_DWARF_GENERAL = 0x1fffffff,
    CPU_DWARF_PRESERVED = 0x1ff80000,
};

static inline const void *cpu_interrupted_address(const ucontext_t *context)
{
    return (const void *)context->uc_mcontext.pc;
}

static inline const uintptr_t *cpu_general_registers(const ucontext_t *context)
{
    return (const uintptr_t *)context->uc_mcontext.regs;
}

static inline void cpu_relax(void)
{
    __asm__ __volatile__("yield");
}

static inline void cpu_prefetch_for_write(const void *address)
{
    __builtin_prefetch(address, 1);
}

/* With so many general registers, some go unused for long, so those are cleared too. */
static inline void cpu_clear_scratch_registers(void)
{
    __asm__ __volatile__(".irp n,0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
                         "movi v\\n\\().16b, #0\n .endr" ::
                             : "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v16", "v17", "v18",
                               "v19", "v20", "v21", "v22", "v23", "v24", "v25", "v26", "v27", "v28",
                               "v29", "v30", "v31");
    __asm__ __volatile__(".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18\n"
                         "mov x\\n, #0\n .endr" ::
                             : "x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10",
                               "x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18");
}

/* Without the barrier the counter may be read ahead of earlier instructions. */
static inline uint64_t cpu_ticks(void)
{
    uint64_t ticks;
    __asm__ __volatile__("isb\n mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}

/* A frame record may lie anywhere in its frame, so it does not tell the caller's stack pointer. The
 * walk starts here instead. Naming x30 makes sure that the return address has been saved. */
CPU_INLINED struct cpu_frame cpu_first_frame(const uintptr_t *frame_address)
{
    struct cpu_frame here;
    (void)frame_address;
    __asm__ __volatile__("adr %0, 1f\n mov %1, sp\n mov %2, x29\n1:"
                         : "=&r"(here.address), "=&r"(here.sp), "=&r"(here.bp)
                         : "r"(__builtin_frame_address(0))
                         : "x30", "memory");
    return here;
}

/* xpaclri, which does nothing on a processor without pointer authentication. */
static inline uintptr_t cpu_code_address(uintptr_t saved)
{
    register uintptr_t address __asm__("x30") = saved;
    __asm__("hint #7" : "+r"(address));
    return address;
}

/* The heading of the floating-point registers' record. */
#define CPU_SIGNAL_MARK UINT64_C(0x0000021046508001)
#define CPU_SIGNAL_MARK_OFFSET offsetof(ucontext_t, uc_mcontext.__reserved)

/* glibc scrambles only the stack pointer and the return address. */
static inline uintptr_t cpu_unscramble(uintptr_t saved)
{
    return saved;
}

static inline uintptr_t cpu_awaited_futex(const ucontext_t *context)
{
    bool waits = context->uc_mcontext.regs[8] == SYS_futex &&
                 *(const uint32_t *)context->uc_mcontext.pc == 0xd4000001; /* svc #0 */

    return waits ? context->uc_mcontext.regs[0] : 0;
}

#else
#error "libgcscope supports x86-64 and arm64"
#endif
