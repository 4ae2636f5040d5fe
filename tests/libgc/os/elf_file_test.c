/* Naming a variable from this program's own file, whole and as a rebuild may leave it. */
#include "libgc/os/elf_file.h"
#include "tests/support/collector/fixture.h"

#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>

long a_pair_to_name[2];

static int read_bias(struct dl_phdr_info *program, size_t size, void *bias)
{
    (void)size;
    *(uintptr_t *)bias = program->dlpi_addr;
    return 1;
}

static void sections_that_lie_outside_the_file_name_nothing(void)
{
    int fd = open("/proc/self/exe", O_RDONLY);
    size_t bytes = lseek(fd, 0, SEEK_END);
    char *file = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0), text[256];
    uintptr_t bias;
    dl_iterate_phdr(read_bias, &bias);
    uintptr_t value = (uintptr_t)&a_pair_to_name[1] - bias;

    assert_int_equal(elf_file_name_variable(file, bytes, value, text, sizeof text), 19);
    assert_string_equal(text, "'a_pair_to_name'+8 ");

    const ElfW(Ehdr) *elf = (const ElfW(Ehdr) *)file;
    ElfW(Shdr) *sections = (ElfW(Shdr) *)(file + elf->e_shoff);
    const uint32_t types[] = { SHT_STRTAB, SHT_SYMTAB };
    for (size_t spoiled = 0; spoiled < 2; spoiled++) {
        for (size_t i = 0; i < elf->e_shnum; i++)
            if (sections[i].sh_type == types[spoiled])
                sections[i].sh_offset = UINT64_C(1) << 60;
        assert_int_equal(elf_file_name_variable(file, bytes, value, text, sizeof text), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = { ISOLATED(sections_that_lie_outside_the_file_name_nothing) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
