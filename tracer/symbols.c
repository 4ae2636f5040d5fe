#include "tracer/symbols.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tracer/symbol_module.h"

struct unit_range {
    Dwarf_Addr start, end;
    Dwarf_Die unit;   /* has the line table */
    Dwarf_Die scopes; /* the same, or the split unit that has the functions */
};

struct symbols {
    GHashTable *modules; /* by path and build id */
};

static void free_module(void *pointer)
{
    struct symbol_module *module = pointer;
    if (module->ranges)
        g_array_unref(module->ranges);
    g_clear_pointer(&module->catalogue, module->free_catalogue);
    g_string_chunk_free(module->texts);
    dwfl_end(module->session);
    g_free(module);
}

struct symbols *symbols_new(void)
{
    /* libdw would otherwise ask a server for each file, and stall the recording while it waits. */
    g_unsetenv("DEBUGINFOD_URLS");
    struct symbols *symbols = g_new(struct symbols, 1);
    symbols->modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_module);
    return symbols;
}

void symbols_free(struct symbols *symbols)
{
    g_hash_table_unref(symbols->modules);
    g_free(symbols);
}

static struct symbol_module *read_module(const char *path, const uint8_t *build_id, size_t bytes)
{
    static const Dwfl_Callbacks callbacks = { .find_elf = dwfl_build_id_find_elf,
                                              .find_debuginfo = dwfl_standard_find_debuginfo };
    int fd = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return NULL;
    struct symbol_module *module = g_new0(struct symbol_module, 1);
    module->texts = g_string_chunk_new(4096);
    module->session = dwfl_begin(&callbacks);
    module->module = dwfl_report_elf(module->session, path, path, fd, 0, true);
    if (!module->module)
        close(fd);
    dwfl_report_end(module->session, NULL, NULL);

    const unsigned char *found;
    if (module->module && (bytes == 0 || (dwfl_module_build_id(module->module, &found,
                                                               &(GElf_Addr){ 0 }) == (int)bytes &&
                                          memcmp(found, build_id, bytes) == 0)))
        return module;
    free_module(module);
    return NULL;
}

struct symbol_module *symbols_open(struct symbols *symbols, pid_t pid, const char *path,
                                   const uint8_t *build_id, size_t build_id_bytes)
{
    g_autofree char *id = g_base64_encode(build_id, build_id_bytes);
    g_autofree char *key = g_strdup_printf("%s:%d:%s", id, build_id_bytes ? 0 : pid, path);
    struct symbol_module *module = g_hash_table_lookup(symbols->modules, key);
    if (module)
        return module;

    /* Without a build id to check, only the process's own view can be trusted to come first. The
     * last place still has a program that was rebuilt while it ran. */
    g_autofree char *inside = g_strdup_printf("/proc/%d/root%s", pid, path);
    g_autofree char *program = g_strdup_printf("/proc/%d/exe", pid);
    const char *places[] = { build_id_bytes ? path : inside, build_id_bytes ? inside : path,
                             build_id_bytes ? program : NULL, NULL };
    for (const char **place = places; *place && !module; place++)
        module = read_module(*place, build_id, build_id_bytes);
    if (!module)
        return NULL;

    /* Unpacking libc's debug information takes longer than most short recordings, and would only
     * give lines to the frames that start a thread. */
    module->names_only = g_str_has_suffix(path, "/libc.so.6");
    g_hash_table_insert(symbols->modules, g_steal_pointer(&key), module);
    return module;
}

static int compare_ranges(const void *first, const void *second)
{
    const struct unit_range *a = first, *b = second;
    return (a->start > b->start) - (a->start < b->start);
}

/* From the units themselves: libdw's own lookup needs .debug_aranges, which clang leaves out. */
static void index_units(struct symbol_module *module)
{
    Dwarf *dwarf =
        module->names_only ? NULL : dwfl_module_getdwarf(module->module, &module->dwarf_bias);
    struct unit_range range;
    uint8_t type;

    module->ranges = g_array_new(false, false, sizeof range);
    for (Dwarf_CU *unit = NULL; dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, &type,
                                                         &range.unit, &range.scopes) == 0;) {
        if (type != DW_UT_skeleton || !range.scopes.addr)
            range.scopes = range.unit;
        Dwarf_Addr base;
        for (ptrdiff_t at = 0;
             (at = dwarf_ranges(&range.unit, at, &base, &range.start, &range.end)) > 0;) {
            if (range.start > 0) /* the linker moves what it discards to 0 */
                g_array_append_val(module->ranges, range);
        }
    }
    g_array_sort(module->ranges, compare_ranges);
}

static int compare_address(const void *key, const void *element)
{
    const struct unit_range *range = element;
    Dwarf_Addr address = *(const Dwarf_Addr *)key;
    return (address >= range->end) - (address < range->start);
}

const char *symbol_module_demangle(struct symbol_module *module, const char *name)
{
    static char *(*demangle)(const char *name, char *buffer, size_t *length, int *status);
    if (!name || !g_str_has_prefix(name, "_Z"))
        return name;
    void *library = demangle ? NULL : dlopen("libstdc++.so.6", RTLD_LAZY);
    if (library)
        demangle = dlsym(library, "__cxa_demangle");

    g_autofree char *plain = demangle ? demangle(name, NULL, NULL, NULL) : NULL;
    return plain ? g_string_chunk_insert_const(module->texts, plain) : name;
}

const char *symbol_module_function_name(struct symbol_module *module, Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    const char *linked =
        dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
    return linked && g_str_has_prefix(linked, "_Z") ? symbol_module_demangle(module, linked)
                                                    : dwarf_diename(function);
}

/* Appends the functions around an address, innermost first. */
static bool find_functions(Dwarf_Die *scope, Dwarf_Addr address, int depth, GArray *functions)
{
    Dwarf_Die child;

    for (int end = depth > DEEPEST_SCOPE || dwarf_child(scope, &child); !end;
         end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        bool function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
        if (tag == DW_TAG_namespace && find_functions(&child, address, depth + 1, functions))
            return true;
        if ((function || tag == DW_TAG_lexical_block) && dwarf_haspc(&child, address) > 0) {
            find_functions(&child, address, depth + 1, functions);
            if (function)
                g_array_append_val(functions, child);
            return true;
        }
    }
    return false;
}

/* An inlined function knows the place from which it was called. */
static struct source_frame call_site(Dwarf_Die *inlined, Dwarf_Die *unit)
{
    struct source_frame frame = { 0 };
    Dwarf_Attribute attribute;
    Dwarf_Files *files;
    Dwarf_Word number;

    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &number) == 0)
        frame.line = (int)number;
    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &number) == 0 &&
        dwarf_getsrcfiles(unit, &files, NULL) == 0)
        frame.file = dwarf_filesrc(files, number, NULL, NULL);
    return frame;
}

/* Without its version, as in "@@GLIBC_2.34". */
const char *symbols_name_at(struct symbol_module *module, uint64_t address)
{
    const char *name = dwfl_module_addrname(module->module, address);
    return symbol_module_demangle(
        module,
        name ? g_string_chunk_insert_len(module->texts, name, (gssize)strcspn(name, "@")) : NULL);
}

static struct unit_range *range_at(struct symbol_module *module, uint64_t address)
{
    if (!module->ranges)
        index_units(module);
    Dwarf_Addr place = address - module->dwarf_bias;
    return module->ranges->len == 0 ? NULL
                                    : bsearch(&place, module->ranges->data, module->ranges->len,
                                              sizeof(struct unit_range), compare_address);
}

GArray *symbol_module_functions(struct symbol_module *module, uint64_t address)
{
    struct unit_range *range = range_at(module, address);
    GArray *functions = g_array_new(false, false, sizeof(Dwarf_Die));

    if (range)
        find_functions(&range->scopes, address - module->dwarf_bias, 0, functions);
    return functions;
}

void symbols_look_up(struct symbol_module *module, uint64_t address, GArray *frames)
{
    struct unit_range *range = range_at(module, address);
    g_autoptr(GArray) functions = symbol_module_functions(module, address);
    struct source_frame frame = { 0 };

    g_array_set_size(frames, 0);
    if (range) {
        Dwarf_Line *line = dwarf_getsrc_die(&range->unit, address - module->dwarf_bias);
        frame.file = dwarf_linesrc(line, NULL, NULL);
        dwarf_lineno(line, &frame.line);
    }
    for (guint i = 0; i < functions->len; i++) {
        Dwarf_Die *function = &g_array_index(functions, Dwarf_Die, i);
        frame.function = symbol_module_function_name(module, function);
        g_array_append_val(frames, frame);
        frame = call_site(function, &range->unit);
    }
    if (frames->len == 0) {
        frame.function = symbols_name_at(module, address);
        g_array_append_val(frames, frame);
    }
}
