#include "analyzer/record/libgc/code_map.h"

#include <string.h>

struct module {
    struct definition_module extent;
    uint64_t bias;
    const char *path; /* interned */
    bool opened;
    struct symbol_module *symbols;
};

struct code_map {
    struct symbols *symbols;
    pid_t pid;
    GArray *modules;
    GArray *return_addresses; /* of uint64_t, by stack */
    GPtrArray *unread_modules;
};

struct code_map *code_map_new(struct symbols *symbols, pid_t pid)
{
    struct code_map *map = g_new(struct code_map, 1);
    *map = (struct code_map){
        .symbols = symbols,
        .pid = pid,
        .modules = g_array_new(false, false, sizeof(struct module)),
        .return_addresses = g_array_new(false, true, sizeof(uint64_t)),
        .unread_modules = g_ptr_array_new(),
    };
    g_array_set_size(map->return_addresses, 1);
    return map;
}

struct code_map *code_map_copy(const struct code_map *map, struct symbols *symbols)
{
    struct code_map *copy = code_map_new(symbols, map->pid);

    g_array_append_vals(copy->modules, map->modules->data, map->modules->len);
    for (guint i = 0; i < copy->modules->len; i++)
        g_array_index(copy->modules, struct module, i).opened = false;
    g_array_unref(copy->return_addresses);
    copy->return_addresses = g_array_copy(map->return_addresses);
    return copy;
}

void code_map_free(struct code_map *map)
{
    g_array_unref(map->modules);
    g_array_unref(map->return_addresses);
    g_ptr_array_unref(map->unread_modules);
    g_free(map);
}

enum module_change code_map_define_module(struct code_map *map, const struct definition *definition)
{
    const struct definition_module *extent = (const void *)(definition + 1);
    if (definition->bytes <= sizeof *definition + sizeof *extent ||
        extent->build_id_bytes > sizeof extent->build_id)
        return MODULE_IS_DAMAGED;
    struct module module = { .extent = *extent,
                             .bias = definition->large,
                             .path = g_intern_string((const char *)(extent + 1)) };
    enum module_change change = MODULE_IS_ADDED;

    for (guint i = map->modules->len; i-- > 0;) {
        const struct module *old = &g_array_index(map->modules, struct module, i);
        if (old->path == module.path && memcmp(&old->extent, extent, sizeof *extent) == 0)
            return change;
        if (old->extent.start < extent->end && extent->start < old->extent.end) {
            g_array_remove_index_fast(map->modules, i);
            change = MODULE_REPLACES_OTHERS;
        }
    }
    g_array_append_val(map->modules, module);
    return change;
}

static struct module *module_at(const struct code_map *map, uint64_t address)
{
    for (guint i = 0; i < map->modules->len; i++) {
        struct module *module = &g_array_index(map->modules, struct module, i);
        if (address >= module->extent.start && address < module->extent.end)
            return module;
    }
    return NULL;
}

bool code_map_has(const struct code_map *map, uint64_t address)
{
    return module_at(map, address);
}

struct code_place code_map_find(struct code_map *map, uint64_t address)
{
    struct module *module = module_at(map, address);
    if (!module)
        return (struct code_place){ .address = address };

    if (!module->opened) {
        module->opened = true;
        module->symbols = symbols_open(map->symbols, map->pid, module->path,
                                       module->extent.build_id, module->extent.build_id_bytes);
        if (!module->symbols)
            g_ptr_array_add(map->unread_modules, (char *)module->path);
    }
    const char *slash = strrchr(module->path, '/');
    return (struct code_place){ slash ? slash + 1 : module->path, module->symbols,
                                address - module->bias };
}

const GPtrArray *code_map_unread_modules(const struct code_map *map)
{
    return map->unread_modules;
}

void code_map_define_stack(struct code_map *map, uint64_t return_address)
{
    g_array_append_val(map->return_addresses, return_address);
}

uint64_t code_map_return_address(const struct code_map *map, uint32_t stack)
{
    return stack < map->return_addresses->len
               ? g_array_index(map->return_addresses, uint64_t, stack)
               : 0;
}
