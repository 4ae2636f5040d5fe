/* All that the collector knows about particular processors. */
#pragma once

#include <stdint.h>
#include <ucontext.h>

#if defined(__x86_64__)

enum { CPU_GENERAL_REGISTERS = REG_RCX + 1 }; /* those listed before the stack pointer */

static inline const uintptr_t *cpu_general_registers(const ucontext_t *context)
{
    return (const uintptr_t *)context->uc_mcontext.gregs;
}

static inline void cpu_relax(void)
{
    __builtin_ia32_pause();
}

/* Copying leaves references in these, which a signal would later put on the stack. */
static inline void cpu_clear_vector_registers(void)
{
    __asm__ __volatile__(
        ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n pxor %%xmm\\n, %%xmm\\n\n .endr" ::
            : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9",
              "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
}

#elif defined(__aarch64__)

enum { CPU_GENERAL_REGISTERS = 29 }; /* those before the frame pointer */

static inline const uintptr_t *cpu_general_registers(const ucontext_t *context)
{
    return (const uintptr_t *)context->uc_mcontext.regs;
}

static inline void cpu_relax(void)
{
    __asm__ __volatile__("yield");
}

static inline void cpu_clear_vector_registers(void)
{
    __asm__ __volatile__(".irp n,0,1,2,3,4,5,6,7\n movi v\\n\\().16b, #0\n .endr" ::
                             : "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7");
}

#else
#error "libgcscope supports x86-64 and arm64"
#endif
