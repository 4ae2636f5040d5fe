/* Finding probes, in this very program and in damaged copies of it. It needs no privilege. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sdt.h>
#include <unistd.h>

#include "tracer/bpf/sites.h"
#include "tracer/bpf/x86_64.h"

static void operands_of_notes(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *text;
        struct operand expected;
    } cases[] = {
        { "8@%r12", { OPERAND_REGISTER, R12, 8, 0, false, 0 } },
        { "1@%dil", { OPERAND_REGISTER, RDI, 1, 0, false, 0 } },
        { "-4@112(%rsp)", { OPERAND_MEMORY, RSP, 4, 0, true, 112 } },
        { "-4@-0x14(%rbp)", { OPERAND_MEMORY, RBP, 4, 0, true, -20 } },
        { "2@(%rax)", { OPERAND_MEMORY, RAX, 2, 0, false, 0 } },
        { "-4@$-2", { OPERAND_CONSTANT, 0, 4, 0, true, -2 } },
    };
    static const char *const unreadable[] = {
        "", "8", "8@", "9@%rax", "8@%xmm0", "8@heap(%rip)", "8@8(%rax,%rbx,8)", "8@$4294967296"
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct operand operand = operand_from_note(cases[i].text);
        assert_memory_equal(&operand, &cases[i].expected, sizeof operand);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(unreadable); i++)
        assert_int_equal(operand_from_note(unreadable[i]).kind, OPERAND_NONE);
}

/* With these, this file passes for a program on the collector and for a Ruby without probes. */
void ruby_init(void);
__attribute__((noinline)) void ruby_init(void)
{
    STAP_PROBE1(gcscope, pause__begin, 1);
    STAP_PROBE1(gcscope, pause__end, 1);
}

static void runtimes_with_and_without_probes(void **state G_GNUC_UNUSED)
{
    int fd = open("/proc/self/exe", O_RDONLY);
    g_autoptr(GArray) found = sites_find(fd);
    const struct runtime_sites *runtimes = (const struct runtime_sites *)found->data;

    assert_int_equal(found->len, 2);
    assert_string_equal(runtimes[1].runtime->name, "ruby");
    assert_null(runtimes[1].sites);
    assert_string_equal(runtimes[0].runtime->name, "libgc");
    assert_int_equal(runtimes[0].sites->len, 2);

    const struct probe_site *first = &g_array_index(runtimes[0].sites, struct probe_site, 0);
    uint8_t instruction = 0;
    assert_int_equal(first->probe->role, ROLE_END);
    assert_int_equal(pread(fd, &instruction, 1, (off_t)first->uprobe.offset), 1);
    assert_int_equal(instruction, 0x90);
    close(fd);
}

/* Under the sanitizers, a read outside the file's sections would end this. */
static void damaged_files_give_offsets_inside_them_or_none(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(8);
    g_autofree char *image = NULL;
    size_t size;
    assert_true(g_file_get_contents("/proc/self/exe", &image, &size, NULL));
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)image;
    int fd = memfd_create("damaged", 0), with_probes = 0;
    assert_int_equal(write(fd, image, size), size);

    for (int round = 0; round < 150; round++) {
        off_t places[12];
        for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
            places[i] = g_rand_int_range(random, (int)header->e_shoff, (int)size);
            assert_int_equal(pwrite(fd, &(uint8_t){ g_rand_int(random) }, 1, places[i]), 1);
        }
        g_autoptr(GArray) found = sites_find(fd);
        const GArray *sites =
            found->len ? g_array_index(found, struct runtime_sites, 0).sites : NULL;
        for (guint i = 0; sites && i < sites->len; i++)
            assert_in_range(g_array_index(sites, struct probe_site, i).uprobe.offset, 1, size - 1);
        with_probes += sites != NULL;
        for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
            assert_int_equal(pwrite(fd, image + places[i], 1, places[i]), 1);
    }
    assert_in_range(with_probes, 1, 149);

    for (size_t cut = size / 2; cut > 0; cut /= 4) {
        assert_int_equal(ftruncate(fd, (off_t)cut), 0);
        g_autoptr(GArray) found = sites_find(fd);
        assert_int_equal(found->len, 0);
    }
    close(fd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operands_of_notes),
        cmocka_unit_test(runtimes_with_and_without_probes),
        cmocka_unit_test(damaged_files_give_offsets_inside_them_or_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
