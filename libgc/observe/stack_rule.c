/* The compiler's runtime finds a function's entry in .eh_frame. This runs the entry's instructions
 * (DWARF 5, section 6.4.2) for the three things that a plain frame needs: the frame's top, the
 * saved frame pointer and the return address. Anything else is left to the runtime's own unwinder.
 *
 * libunwind would not do here. Linking it replaces the C++ runtime's unwinder, which breaks
 * pthread_exit, and it reads and writes a pipe whose descriptors the program may have reused. */
#include "libgc/observe/stack_rule.h"

#include <stdbool.h>
#include <string.h>

#include "libgc/os/cpu.h"

enum { REMEMBERED_ROWS = 8 };

enum instruction {
    NOP = 0x00,
    ADVANCE_1 = 0x02,
    ADVANCE_2,
    ADVANCE_4,
    OFFSET_EXTENDED,
    RESTORE_EXTENDED,
    UNDEFINED,
    SAME_VALUE,
    REMEMBER_STATE = 0x0a,
    RESTORE_STATE,
    DEFINE_TOP,
    DEFINE_TOP_REGISTER,
    DEFINE_TOP_OFFSET,
    TOGGLE_SIGNING = 0x2d, /* of the return address, which the walk strips in any case */
    ARGUMENTS_SIZE,
    ADVANCE = 0x40, /* these three have an operand in their low six bits */
    OFFSET = 0x80,
    RESTORE = 0xc0,
};

struct function_bases {
    void *text, *data, *function;
};

const uint8_t *_Unwind_Find_FDE(void *address, struct function_bases *bases);

/* Saved registers lie so many bytes below the top; 0 means not saved. */
struct unwind_row {
    uint64_t top_register, top_offset, saved_bp, saved_return;
};

struct machine {
    const uint8_t *at;
    uintptr_t address, target;
    unsigned code_unit, data_unit; /* in bytes */
    struct unwind_row row, initial, remembered[REMEMBERED_ROWS];
    unsigned remembered_count;
};

static uint64_t read_fixed(const uint8_t **at, size_t bytes)
{
    uint64_t value = 0;
    memcpy(&value, *at, bytes);
    *at += bytes;
    return value;
}

static uint64_t read_number(const uint8_t **at)
{
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        uint8_t byte = *(*at)++;
        value |= (uint64_t)(byte & 0x7f) << shift % 64;
        if (byte < 0x80)
            return value;
    }
}

static void set_saved(struct unwind_row *row, uint64_t number, uint64_t bytes)
{
    if (number == CPU_DWARF_BP)
        row->saved_bp = bytes;
    else if (number == CPU_DWARF_RETURN)
        row->saved_return = bytes;
}

static bool run_instruction(struct machine *machine)
{
    const uint8_t **at = &machine->at;
    struct unwind_row *row = &machine->row;
    uint8_t byte = *(*at)++, code = byte < ADVANCE ? byte : byte & RESTORE;
    bool has_number = (code >= OFFSET_EXTENDED && code <= SAME_VALUE) || code == ARGUMENTS_SIZE ||
                      (code >= DEFINE_TOP && code <= DEFINE_TOP_OFFSET);
    uint64_t operand = has_number ? read_number(at) : byte & ~RESTORE;

    switch (code) {
    case ADVANCE_1:
    case ADVANCE_2:
    case ADVANCE_4:
    case ADVANCE:
        machine->address += machine->code_unit *
                            (code == ADVANCE ? operand : read_fixed(at, 1u << (code - ADVANCE_1)));
        return true;
    case OFFSET:
    case OFFSET_EXTENDED:
        set_saved(row, operand, machine->data_unit * read_number(at));
        return true;
    case RESTORE:
    case RESTORE_EXTENDED:
        set_saved(row, operand,
                  operand == CPU_DWARF_BP ? machine->initial.saved_bp
                                          : machine->initial.saved_return);
        return true;
    case UNDEFINED:
    case SAME_VALUE:
        set_saved(row, operand, 0);
        return true;
    case REMEMBER_STATE:
        machine->remembered[machine->remembered_count++ % REMEMBERED_ROWS] = *row;
        return machine->remembered_count <= REMEMBERED_ROWS;
    case RESTORE_STATE:
        *row = machine->remembered[--machine->remembered_count % REMEMBERED_ROWS];
        return machine->remembered_count < REMEMBERED_ROWS;
    case DEFINE_TOP:
        row->top_offset = read_number(at);
        __attribute__((fallthrough));
    case DEFINE_TOP_REGISTER:
        row->top_register = operand;
        return true;
    case DEFINE_TOP_OFFSET:
        row->top_offset = operand;
        return true;
    default:
        return code == NOP || code == TOGGLE_SIGNING || code == ARGUMENTS_SIZE;
    }
}

static bool run_until(struct machine *machine, const uint8_t *end)
{
    while (machine->at < end && machine->address <= machine->target) {
        if (!run_instruction(machine))
            return false;
    }
    return true;
}

/* Of a pointer in one of the DW_EH_PE encodings; 0 if it has no fixed size. */
static size_t encoded_bytes(uint8_t encoding)
{
    static const uint8_t sizes[8] = { 8, 0, 2, 4, 8 };
    return sizes[encoding & 7];
}

static const uint8_t *entry_end(const uint8_t *entry)
{
    uint64_t length = read_fixed(&entry, 4);
    return entry + length;
}

/* Steps over a length and so many bytes. Returns where they start, or NULL if they pass `end`. */
static const uint8_t *take_data(const uint8_t **at, const uint8_t *end)
{
    uint64_t bytes = read_number(at);
    const uint8_t *data = *at;
    if (data > end || bytes > (size_t)(end - data))
        return NULL;
    *at += bytes;
    return data;
}

/* Moves to the instructions of a common entry. Gives the size of its functions' addresses, or 0 if
 * it is not of the usual form: version 1, small units, data downwards, and no signal frame. */
static size_t read_common_entry(struct machine *machine)
{
    const uint8_t **at = &machine->at, *end = entry_end(*at);
    const char *letters = (const char *)*at + 9;
    const uint8_t *numbers = (const uint8_t *)letters + strlen(letters) + 1;
    size_t address_bytes = 8;

    if (letters[-1] != 1 || *letters != 'z' || letters[strspn(letters, "zPLR")] ||
        numbers[0] >= 0x80 || (numbers[1] & 0xc0) != 0x40 || numbers[2] != CPU_DWARF_RETURN)
        return 0;
    machine->code_unit = numbers[0];
    machine->data_unit = 0x80 - numbers[1]; /* a negative LEB128 of one byte */
    *at = numbers + 3;
    const uint8_t *data = take_data(at, end);
    while (data && *++letters) {
        if (data >= *at)
            return 0;
        size_t bytes = encoded_bytes(*data++);
        if (bytes == 0 && *letters != 'L')
            return 0;
        data += *letters == 'P' ? bytes : 0;
        address_bytes = *letters == 'R' ? bytes : address_bytes;
    }
    return data ? address_bytes : 0;
}

static bool find_row(const uint8_t *entry, struct machine *machine)
{
    const uint8_t *at = entry + 4;
    const uint8_t *common = entry + 4 - read_fixed(&at, 4);

    machine->at = common;
    size_t address_bytes = read_common_entry(machine);
    if (!address_bytes || !run_until(machine, entry_end(common)))
        return false;
    machine->initial = machine->row;
    machine->at = at + 2 * address_bytes;
    return take_data(&machine->at, entry_end(entry)) && run_until(machine, entry_end(entry));
}

static bool fits(uint64_t bytes, unsigned bits_for_words)
{
    return bytes % 8 == 0 && bytes / 8 >> bits_for_words == 0;
}

union rule stack_rule_at(uintptr_t return_address)
{
    struct function_bases bases;
    const uint8_t *entry = _Unwind_Find_FDE((void *)(return_address - 1), &bases);
    if (!entry)
        return (union rule){ .kind = RULE_OUTERMOST };
    struct machine machine = { .address = (uintptr_t)bases.function, .target = return_address - 1 };
    const struct unwind_row *row = &machine.row;

    if (!find_row(entry, &machine))
        return (union rule){ .kind = RULE_OTHER };
    if (row->saved_return == 0)
        return (union rule){ .kind = RULE_OUTERMOST };
    if ((CPU_RETURN_WORDS != 0 && row->saved_return / 8 != CPU_RETURN_WORDS) ||
        !fits(row->saved_return, SAVED_BITS) || !fits(row->saved_bp, SAVED_BITS) ||
        !fits(row->top_offset, FRAME_BITS) ||
        (row->top_register != CPU_DWARF_SP && row->top_register != CPU_DWARF_BP))
        return (union rule){ .kind = RULE_OTHER };
    return (union rule){ .kind = row->top_register == CPU_DWARF_SP ? RULE_FROM_SP : RULE_FROM_BP,
                         .saved_bp = row->saved_bp / 8,
                         .saved_return = row->saved_return / 8,
                         .words = row->top_offset / 8 };
}
