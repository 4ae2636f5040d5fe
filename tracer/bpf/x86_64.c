#include "tracer/bpf/x86_64.h"

#include <glib.h>
#include <string.h>

static int find_register(const char *name, size_t length)
{
    static const char *const names[REGISTER_WORDS][4] = {
        [RAX] = { "rax", "eax", "ax", "al" },      [RBX] = { "rbx", "ebx", "bx", "bl" },
        [RCX] = { "rcx", "ecx", "cx", "cl" },      [RDX] = { "rdx", "edx", "dx", "dl" },
        [RSI] = { "rsi", "esi", "si", "sil" },     [RDI] = { "rdi", "edi", "di", "dil" },
        [RBP] = { "rbp", "ebp", "bp", "bpl" },     [RSP] = { "rsp", "esp", "sp", "spl" },
        [R8] = { "r8", "r8d", "r8w", "r8b" },      [R9] = { "r9", "r9d", "r9w", "r9b" },
        [R10] = { "r10", "r10d", "r10w", "r10b" }, [R11] = { "r11", "r11d", "r11w", "r11b" },
        [R12] = { "r12", "r12d", "r12w", "r12b" }, [R13] = { "r13", "r13d", "r13w", "r13b" },
        [R14] = { "r14", "r14d", "r14w", "r14b" }, [R15] = { "r15", "r15d", "r15w", "r15b" },
    };
    for (int word = 0; word < REGISTER_WORDS; word++) {
        for (int width = 0; width < 4 && names[word][0]; width++) {
            if (strlen(names[word][width]) == length && !memcmp(names[word][width], name, length))
                return word;
        }
    }
    return -1;
}

struct operand operand_from_note(const char *text)
{
    struct operand none = { .kind = OPERAND_NONE };
    char *rest;
    int64_t signed_bytes = g_ascii_strtoll(text, &rest, 10);
    if (*rest++ != '@' || signed_bytes == 0 || signed_bytes < -8 || signed_bytes > 8)
        return none;

    bool is_constant = *rest == '$';
    int64_t number = g_ascii_strtoll(rest + is_constant, &rest, 0);
    struct operand operand = { .bytes = (__u8)ABS(signed_bytes),
                               .is_signed = signed_bytes < 0,
                               .number = (__s32)number };
    int word = 0;

    if (is_constant && !*rest) {
        operand.kind = OPERAND_CONSTANT;
    } else if (*rest == '%') {
        operand.kind = OPERAND_REGISTER;
        word = find_register(rest + 1, strlen(rest + 1));
    } else if (g_str_has_prefix(rest, "(%") && g_str_has_suffix(rest, ")")) {
        operand.kind = OPERAND_MEMORY;
        word = find_register(rest + 2, strlen(rest + 2) - 1);
    }
    operand.word = (__u8)word;
    return word >= 0 && operand.kind && operand.number == number ? operand : none;
}

struct operand operand_of_argument(unsigned index)
{
    static const __u8 words[] = { RDI, RSI, RDX, RCX, R8, R9 };
    g_assert(index < G_N_ELEMENTS(words));
    return (struct operand){ .kind = OPERAND_REGISTER, .word = words[index], .bytes = 4 };
}

struct operand operand_of_result(void)
{
    return (struct operand){ .kind = OPERAND_REGISTER, .word = RAX, .bytes = 4 };
}

static int64_t int32_at(const uint8_t *bytes)
{
    int32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

/* Position-independent code has `lea target(%rip), %reg`, and other code `mov $target, %reg`. */
uint64_t code_find_reference(const struct code *code, uint64_t target)
{
    for (size_t at = 0; at + 6 <= code->size; at++) {
        const uint8_t *bytes = code->bytes + at;
        uint64_t address = code->address + at;
        if (bytes[0] == 0x8d && (bytes[1] & 0xc7) == 0x05 &&
            address + 6 + (uint64_t)int32_at(bytes + 2) == target)
            return address;
        if ((bytes[0] & 0xf8) == 0xb8 && target >= code->address && target >= 0x400000 &&
            (uint64_t)int32_at(bytes + 1) == target)
            return address;
    }
    return 0;
}

bool code_calls(const struct code *code, uint64_t target)
{
    for (size_t at = 0; at + 5 <= code->size; at++) {
        if (code->bytes[at] == 0xe8 &&
            code->address + at + 5 + (uint64_t)int32_at(code->bytes + at + 1) == target)
            return true;
    }
    return false;
}
