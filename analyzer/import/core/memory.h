/* An ELF core file as the memory and threads of the process that it was taken of. */
#pragma once

#include <elf.h>

#include "analyzer/import/input.h"

/* The runtime's reader is a native library, so only cores of this processor can be read. */
#ifdef __aarch64__
#define CORE_OWN_MACHINE EM_AARCH64
#else
#define CORE_OWN_MACHINE EM_X86_64
#endif

/* Addresses whose contents lie in the core, in one piece. */
struct core_range {
    uint64_t address, bytes, offset;
    bool is_lost; /* the file ends before this part */
    /* Known only of a lost part: that the process could run it, and could not write to it. */
    bool is_code, is_constant;
};

/* A part of a file that the process had mapped. The path is the dump's word, and is not trusted. */
struct core_mapping {
    uint64_t address, bytes, offset;
    const char *path;
};

/* The general registers, in the order of the kernel's struct user_regs_struct. */
#define CORE_MOST_REGISTERS 34
struct core_thread {
    uint32_t id;
    uint64_t registers[CORE_MOST_REGISTERS];
};

struct core {
    const struct input *input;
    GArray *ranges, *mappings; /* in order of address */
    GHashTable *threads;       /* of struct core_thread, by id */
    uint32_t pid;
    char name[17];       /* the program's, as the kernel keeps it; may be empty */
    uint64_t whole_size; /* of the file; more than the input's size if it is cut short */
    bool is_live;        /* it was made just now, so its paths lead to the process's own files */
};

bool core_recognise(const uint8_t *head, size_t size);

/* The input must be loaded, and must outlive the result. */
struct core *core_open(const struct input *input, GError **error);
void core_free(struct core *core);

static inline bool core_is_cut(const struct core *core)
{
    return core->whole_size > core->input->size;
}

/* The range that holds the address, or else the next one above it, or else NULL. */
const struct core_range *core_range_from(const struct core *core, uint64_t address);

/* The range that holds the address, which may be a lost one, or NULL. */
const struct core_range *core_range_at(const struct core *core, uint64_t address);

/* The contents at an address, or NULL unless the core has all of them in one piece. */
const uint8_t *core_at(const struct core *core, uint64_t address, uint64_t bytes);

/* Copies the parts that the core has, and leaves the others alone. Returns the bytes copied. */
uint64_t core_copy(const struct core *core, uint64_t address, void *buffer, uint64_t bytes);

/* The eight bytes at an address, or 0 if the core lacks them. */
uint64_t core_word(const struct core *core, uint64_t address);

const struct core_mapping *core_mapping_at(const struct core *core, uint64_t address);

/* The mapping of the start of the file with this base name, or NULL. */
const struct core_mapping *core_find_file(const struct core *core, const char *name);

/* The base name of a mapping's file, as a new string. */
char *core_mapping_name(const struct core_mapping *mapping);

/* The GNU build id of an ELF file, or of the library that is loaded at an address. Each gives a
 * new string in hexadecimal, or NULL. */
char *elf_build_id(const uint8_t *file, size_t size);
char *core_build_id(const struct core *core, uint64_t address);

typedef struct core Core; /* for g_autoptr(Core) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Core, core_free)
