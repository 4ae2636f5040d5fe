#include "tracer/debug_variables.h"

#include <gelf.h>
#include <string.h>

#include "libgc/os/cpu.h"
#include "tracer/debug_catalogue.h"

struct debug_variable debug_global_at(struct symbol_module *module, uint64_t address)
{
    GArray *globals = debug_catalogue_of(module)->globals;
    guint low = 0, high = globals->len;

    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(globals, struct global_variable, middle).address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    struct global_variable *global =
        low ? &g_array_index(globals, struct global_variable, low - 1) : NULL;
    const struct debug_type *type = global ? debug_type_of(module, &global->entry) : NULL;
    if (!type || address - global->address >= type->bytes)
        return (struct debug_variable){ .name = symbols_name_at(module, address) };
    return (struct debug_variable){ .name = symbol_module_function_name(module, &global->entry),
                                    .type = type,
                                    .address = global->address };
}

/* ---- Locals ---- */

struct local_search {
    struct symbol_module *module;
    Dwarf_Addr place;
    struct frame_registers registers;
    uint64_t frame_base;
    const char *function;
    GArray *found;
};

static size_t location_at(Dwarf_Die *entry, unsigned attribute_name, Dwarf_Addr place,
                          Dwarf_Op **operations)
{
    Dwarf_Attribute attribute;
    size_t count = 0;

    return dwarf_getlocation_addr(dwarf_attr(entry, attribute_name, &attribute), place, operations,
                                  &count, 1) == 1
               ? count
               : 0;
}

/* The address on the stack that an operation stands for, or 0. */
static uint64_t stack_address(const struct local_search *search, const Dwarf_Op *operation)
{
    switch (operation->atom) {
    case DW_OP_call_frame_cfa:
        return search->registers.callers_sp;
    case DW_OP_fbreg:
        return search->frame_base + operation->number;
    case DW_OP_reg0 + CPU_DWARF_SP:
    case DW_OP_breg0 + CPU_DWARF_SP:
        return search->registers.sp + operation->number;
    case DW_OP_reg0 + CPU_DWARF_BP:
    case DW_OP_breg0 + CPU_DWARF_BP:
        return search->registers.bp + operation->number;
    default:
        return 0;
    }
}

static void add_local(struct local_search *search, Dwarf_Die *entry)
{
    Dwarf_Op *operations;
    size_t count = location_at(entry, DW_AT_location, search->place, &operations);

    for (size_t i = 0; i < count; i++) {
        unsigned atom = operations[i].atom;
        struct debug_variable local = {
            .name = dwarf_diename(entry),
            .type = count == 1 ? debug_type_of(search->module, entry) : NULL,
            .function = search->function,
            .register_number = -1,
        };
        if (atom >= DW_OP_reg0 && atom <= DW_OP_reg31)
            local.register_number = (int)(atom - DW_OP_reg0);
        else if (count > 1 && atom >= DW_OP_breg0 && atom <= DW_OP_breg31 &&
                 atom != DW_OP_breg0 + CPU_DWARF_SP)
            local.register_number = (int)(atom - DW_OP_breg0);
        else
            local.address = stack_address(search, &operations[i]);
        if (local.name && (local.address || local.register_number >= 0))
            g_array_append_val(search->found, local);
    }
}

static void add_scope(struct local_search *search, Dwarf_Die *scope, int depth)
{
    Dwarf_Die child;

    for (int end = depth > DEEPEST_SCOPE || dwarf_child(scope, &child); !end;
         end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
            add_local(search, &child);
        else if (tag == DW_TAG_lexical_block && dwarf_haspc(&child, search->place) > 0)
            add_scope(search, &child, depth + 1);
    }
}

GArray *debug_locals_at(struct symbol_module *module, uint64_t address,
                        struct frame_registers registers)
{
    g_autoptr(GArray) functions = symbol_module_functions(module, address);
    if (functions->len == 0)
        return NULL;

    struct local_search search = { module, address - module->dwarf_bias, registers,
                                   .found =
                                       g_array_new(false, false, sizeof(struct debug_variable)) };
    Dwarf_Op *base;
    if (location_at(&g_array_index(functions, Dwarf_Die, functions->len - 1), DW_AT_frame_base,
                    search.place, &base) == 1)
        search.frame_base = stack_address(&search, base);
    for (guint i = functions->len; i-- > 0;) {
        Dwarf_Die *function = &g_array_index(functions, Dwarf_Die, i);
        search.function = symbol_module_function_name(module, function);
        add_scope(&search, function, 0);
    }
    return search.found;
}

/* ---- Functions ---- */

/* Even a stripped file lists where each function starts, in the index of its unwind tables. */
static uint64_t distance_to_next_function(struct symbol_module *module, uint64_t address)
{
    static const uint8_t usual_form[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                          DW_EH_PE_datarel | DW_EH_PE_sdata4 };
    enum { HEAD_WORDS = 3 };
    Dwarf_Addr bias;
    Elf *file = dwfl_module_getelf(module->module, &bias);
    GElf_Phdr segment;

    for (int i = 0; file && gelf_getphdr(file, i, &segment); i++) {
        Elf_Data *index = segment.p_type == PT_GNU_EH_FRAME
                              ? elf_getdata_rawchunk(file, (int64_t)segment.p_offset,
                                                     segment.p_filesz, ELF_T_WORD)
                              : NULL;
        if (!index || index->d_size < HEAD_WORDS * sizeof(int32_t) ||
            memcmp(index->d_buf, usual_form, sizeof usual_form) != 0)
            continue;
        const int32_t *words = index->d_buf;
        int64_t wanted = (int64_t)(address - bias - segment.p_vaddr);
        for (size_t at = HEAD_WORDS; at + 2 < index->d_size / sizeof *words; at += 2) {
            if (words[at] <= wanted && wanted < words[at + 2])
                return (uint64_t)((int64_t)words[at + 2] - words[at]);
        }
    }
    return 0;
}

static bool takes_integer(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    Dwarf_Die child, type, origin;

    /* An inlined copy may leave out the parameters that it did not need. */
    if (dwarf_formref_die(dwarf_attr(function, DW_AT_abstract_origin, &attribute), &origin))
        function = &origin;
    for (int end = dwarf_child(function, &child); !end; end = dwarf_siblingof(&child, &child)) {
        if (dwarf_tag(&child) == DW_TAG_formal_parameter && debug_plain_type(&child, &type) &&
            dwarf_tag(&type) == DW_TAG_base_type)
            return true;
    }
    return false;
}

static bool returns_pointer(Dwarf_Die *function, Dwarf_Die *pointer)
{
    return debug_plain_type(function, pointer) && dwarf_tag(pointer) == DW_TAG_pointer_type;
}

struct debug_function debug_function_at(struct symbol_module *module, uint64_t address,
                                        unsigned depth)
{
    g_autoptr(GArray) functions = symbol_module_functions(module, address);
    Dwarf_Die *function =
        depth < functions->len ? &g_array_index(functions, Dwarf_Die, depth) : NULL;
    Dwarf_Die pointer, target;

    return (struct debug_function){
        .is_described = function,
        .gives_memory = function && returns_pointer(function, &pointer) &&
                        !debug_plain_type(&pointer, &target) && takes_integer(function),
        .code_bytes = depth + 1 < functions->len ? 0 : distance_to_next_function(module, address),
    };
}

const struct debug_type *debug_result_at(struct symbol_module *module, uint64_t address,
                                         unsigned depth)
{
    g_autoptr(GArray) functions = symbol_module_functions(module, address);
    Dwarf_Die pointer;

    return depth < functions->len &&
                   returns_pointer(&g_array_index(functions, Dwarf_Die, depth), &pointer)
               ? debug_type_of(module, &pointer)
               : NULL;
}
