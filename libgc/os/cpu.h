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

#else
#error "libgcscope supports x86-64 and arm64"
#endif
