/* What the collector reads of its own program, which the first byte picks: the symbols of its file,
 * its notes, or a function's unwinding table. */
#include <elf.h>

#include "analyzer/import/cursor.h"
#include "libgc/observe/stack_rule.h"
#include "libgc/os/cpu.h"
#include "libgc/os/elf_file.h"
#include "tests/fuzz/target.h"

enum { SYMBOLS, NOTES, UNWINDING, PARTS };
enum { VARIABLE = 0x4008, FUNCTION = 0x1000 };

static bool name_variable(const char *file, size_t size)
{
    char text[256] = "";
    int length = elf_file_name_variable(file, size, VARIABLE, text, sizeof text);
    g_assert_cmpint(length, ==, strlen(text));
    return g_str_equal(text, "'roots'+8 ");
}

static bool find_build_id(const char *notes, size_t size)
{
    uint8_t id[20];
    size_t length = elf_file_build_id(notes, size, id, sizeof id);
    g_assert_true(length == 0 || memmem(notes, size, id, length));
    return length == 4;
}

static const uint8_t *function_entry;

const uint8_t *_Unwind_Find_FDE(void *address, void *bases[3]);
FUZZ_REPLACE(_Unwind_Find_FDE);
const uint8_t *fake__Unwind_Find_FDE(void *address, void *bases[3])
{
    if (!function_entry)
        return real__Unwind_Find_FDE(address, bases);
    bases[2] = (void *)FUNCTION;
    return function_entry;
}

static void add_entry(GByteArray *table, uint32_t to_common, struct cursor body)
{
    uint32_t head[] = { sizeof to_common + cursor_left(&body), to_common };
    g_byte_array_append(table, (const uint8_t *)head, sizeof head);
    g_byte_array_append(table, body.data + body.offset, cursor_left(&body));
}

/* An offset in the function, the length of a common entry, that entry, and the function's own. The
 * compiler's runtime has walked the table by its lengths before, so those are right. */
static bool find_rule(struct cursor in)
{
    static const uint8_t following[32]; /* an operand that is cut short is read from there */
    g_autoptr(GByteArray) table = g_byte_array_new();
    uintptr_t address = FUNCTION + 1 + cursor_u8(&in);

    add_entry(table, 0, cursor_slice(&in, cursor_u8(&in)));
    size_t start = table->len;
    add_entry(table, start + sizeof(uint32_t), in);
    g_byte_array_append(table, following, sizeof following);

    g_autofree uint8_t *exact = g_memdup2(table->data, table->len);
    function_entry = exact + start;
    union rule rule = stack_rule_at(address);
    function_entry = NULL;
    g_assert_true(rule.kind > RULE_UNLEARNED && rule.kind <= RULE_OTHER);
    g_assert_true(rule.kind > RULE_FROM_BP || rule.saved_return > 0);
    return rule.kind == RULE_FROM_BP && rule.words == 2 && rule.saved_bp == 2;
}

static bool run(const uint8_t *data, size_t size)
{
    if (size < 2)
        return false;
    g_autofree char *aligned = g_memdup2(data + 1, size - 1);
    return data[0] % PARTS == SYMBOLS ? name_variable(aligned, size - 1)
           : data[0] % PARTS == NOTES ? find_build_id(aligned, size - 1)
                                      : find_rule(cursor_over(aligned, size - 1));
}

static void add_seed(GPtrArray *seeds, uint8_t part, const void *data, size_t size)
{
    fuzz_add_seed(seeds, data, size);
    g_byte_array_prepend(seeds->pdata[seeds->len - 1], &part, 1);
}

static void add_seeds(GPtrArray *seeds)
{
    static const struct program {
        Elf64_Ehdr header;
        Elf64_Shdr sections[2];
        Elf64_Sym symbols[2];
        char names[8];
    } program = {
        .header = { .e_shoff = offsetof(struct program, sections), .e_shnum = 2 },
#define SECTION(member) \
    .sh_offset = offsetof(struct program, member), .sh_size = sizeof program.member
        .sections = { { .sh_type = SHT_SYMTAB, .sh_link = 1, SECTION(symbols) },
                      { .sh_type = SHT_STRTAB, SECTION(names) } },
        .symbols[1] = { .st_name = 1, .st_info = STT_OBJECT, .st_value = 0x4000, .st_size = 16 },
        .names = "\0roots",
    };
    static const uint32_t notes[] = { 4, 4, NT_GNU_ABI_TAG,  0x554e47, 0,
                                      4, 4, NT_GNU_BUILD_ID, 0x554e47, 0x12345678 };
    /* clang-format off */
    static const uint8_t table[] = {
        8, 14,
        1, 'z', 'R', 0, 1, 0x78, CPU_DWARF_RETURN, 1, 0x1b, 0x0c, CPU_DWARF_SP, 8, 0x80 + CPU_DWARF_RETURN, 1,
        0, 0, 0, 0, 32, 0, 0, 0, 0, /* its extent */
        0x41, 0x0e, 16, 0x80 + CPU_DWARF_BP, 2, 0x43, 0x0d, CPU_DWARF_BP, /* a frame pointer is set */
        0x02, 16, 0x0a, 0x0c, CPU_DWARF_SP, 8, 0x41, 0x0b, /* an early return */
    };
    /* clang-format on */
    add_seed(seeds, SYMBOLS, &program, sizeof program);
    add_seed(seeds, NOTES, notes, sizeof notes);
    add_seed(seeds, UNWINDING, table, sizeof table);
}

/* The length of the function's extra data leads 4,096 bytes back. */
static void add_refused(GPtrArray *inputs)
{
    /* clang-format off */
    static const uint8_t table[] = {
        8, 9,
        1, 'z', 'R', 0, 1, 0x78, CPU_DWARF_RETURN, 1, 0x1b,
        0, 0, 0, 0, 32, 0, 0, 0, 0x80, 0xe0, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 1,
    };
    /* clang-format on */
    add_seed(inputs, UNWINDING, table, sizeof table);
}

FUZZ_TARGET(image, .add_seeds = add_seeds, .add_refused = add_refused, .run = run,
            .quick_rounds = 5000)
