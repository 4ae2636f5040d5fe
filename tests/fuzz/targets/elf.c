/* The search for probes in a program's file: its symbols, USDT notes and unwinding index. */
#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/fuzz/target.h"
#include "tracer/bpf/binary.h"
#include "tracer/bpf/sites.h"

static bool run(const uint8_t *data, size_t size)
{
    int fd = memfd_create("program", 0);
    g_assert_cmpint(write(fd, data, size), ==, size);
    g_array_unref(sites_find(fd));

    struct binary *binary = binary_open(fd);
    bool has_all = binary;
    if (binary) {
        g_autoptr(GArray) notes = binary_usdt_sites(binary, "hotspot:gc__begin");
        has_all &= notes->len > 0;
        has_all &= binary_function(binary, "coll*") != 0;
        has_all &= binary_function_using(binary, "marking") != 0;
        binary_close(binary);
    }
    close(fd);
    return has_all;
}

struct note {
    Elf64_Nhdr header;
    char owner[8];
    uint32_t addresses[6];
    char texts[40];
};
#define NOTE(probe)                                                                    \
    {                                                                                  \
        { 8, 64, 3 }, "stapsdt", { AT(text) }, "hotspot\0" probe "\0-4@8(%rsp) 8@%rax" \
    }

/* It is loaded at 0, so addresses are offsets. */
struct program {
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    Elf64_Shdr sections[7];
    Elf64_Sym symbols[2];
    struct note notes[2];
    int32_t index[5];
    uint8_t text[12];
    char constants[8];
    char names[80];
};
#define AT(member) offsetof(struct program, member)
#define SECTION(name, type, member)                                                           \
    {                                                                                         \
        .sh_name = (name), .sh_type = (type), .sh_addr = AT(member), .sh_offset = AT(member), \
        .sh_size = sizeof program.member, .sh_link = 1, .sh_addralign = 4                     \
    }

static void add_seeds(GPtrArray *seeds)
{
    static const struct program program = {
        .header = { .e_ident = { 0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
                    .e_type = ET_DYN,
                    .e_machine = EM_X86_64,
                    .e_version = EV_CURRENT,
                    .e_phoff = AT(segment),
                    .e_shoff = AT(sections),
                    .e_ehsize = sizeof(Elf64_Ehdr),
                    .e_phentsize = sizeof(Elf64_Phdr),
                    .e_phnum = 1,
                    .e_shentsize = sizeof(Elf64_Shdr),
                    .e_shnum = G_N_ELEMENTS(program.sections),
                    .e_shstrndx = 1 },
        .segment = { .p_type = PT_LOAD, .p_flags = PF_X | PF_W, .p_filesz = sizeof program },
        .sections = { [1] = SECTION(0, SHT_STRTAB, names),
                      SECTION(1, SHT_DYNSYM, symbols),
                      SECTION(9, SHT_NOTE, notes),
                      SECTION(23, SHT_PROGBITS, index),
                      SECTION(37, SHT_PROGBITS, text),
                      SECTION(43, SHT_PROGBITS, constants) },
        .symbols = { [1] = { .st_name = 51, .st_shndx = 5, .st_value = AT(text) } },
        .notes = { NOTE("gc__begin"), NOTE("gc__end") },
        .index = { 0x3b031b01, 0, 1, AT(text) - AT(index) },
        /* lea constants(%rip), %eax; call text */
        .text = { 0x8d, 0x05, 6, 0, 0, 0, 0xe8, 0xf5, 0xff, 0xff, 0xff },
        .constants = "marking",
        .names = "\0.dynsym\0.note.stapsdt\0.eh_frame_hdr\0.text\0.rodata\0collect",
    };
    fuzz_add_seed(seeds, &program, sizeof program);
}

FUZZ_TARGET(elf, .add_seeds = add_seeds, .run = run, .quick_rounds = 1000)
