/* All that the probes know about the processor. */
#pragma once

/* The words of the kernel's struct pt_regs. */
// clang-format off
enum register_word {
    R15, R14, R13, R12, RBP, RBX, R11, R10, R9, R8, RAX, RCX, RDX, RSI, RDI, CALL_NUMBER,
    RIP, CODE_SEGMENT, EFLAGS, RSP, REGISTER_WORDS
};
// clang-format on

enum { CALL_NUMBER_MMAP = 9, CALL_NUMBER_MUNMAP = 11, CALL_NUMBER_MADVISE = 28 };

/* A 32-bit program has another, and other numbers for its system calls. */
enum { CODE_SEGMENT_64_BIT = 0x33 };

#ifndef __bpf__
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tracer/bpf/events.h"

/* From an argument of a USDT note, such as "-4@112(%rsp)". OPERAND_NONE if it is too intricate. */
struct operand operand_from_note(const char *text);

/* An int that is a function's argument, from 0, or its result. */
struct operand operand_of_argument(unsigned index);
struct operand operand_of_result(void);

/* Machine code, and the address that it is linked for. */
struct code {
    const uint8_t *bytes;
    size_t size;
    uint64_t address;
};

/* The first instruction that takes the address `target`, or 0. */
uint64_t code_find_reference(const struct code *code, uint64_t target);
bool code_calls(const struct code *code, uint64_t target);
#endif
