#include <string.h>

#include "tracer/debug_catalogue.h"

struct known_type {
    struct debug_type told; /* first, so that one leads to the other */
    struct symbol_module *module;
    Dwarf_Die entry;
    uint64_t tail_offset, tail_element_bytes;
    GHashTable *fields; /* of struct debug_field, by offset */
};

static bool declared_type(Dwarf_Die *owner, Dwarf_Die *type)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(owner, DW_AT_type, &attribute), type);
}

bool debug_plain_type(Dwarf_Die *owner, Dwarf_Die *type)
{
    return declared_type(owner, type) && dwarf_peel_type(type, type) == 0;
}

static bool is_record(Dwarf_Die *type)
{
    int tag = dwarf_tag(type);
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

static bool is_pointer(Dwarf_Die *type)
{
    int tag = dwarf_tag(type);
    return tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
           tag == DW_TAG_rvalue_reference_type;
}

static uint64_t size_of(Dwarf_Die *type)
{
    Dwarf_Word bytes;
    return dwarf_aggregate_size(type, &bytes) == 0 ? bytes : 0;
}

/* Whether the entry is a member or a base class with a place in each object, and that place. */
static bool is_part(Dwarf_Die *entry, Dwarf_Word *offset, Dwarf_Die *type)
{
    Dwarf_Attribute attribute;
    int tag = dwarf_tag(entry);

    *offset = 0;
    return (tag == DW_TAG_member || tag == DW_TAG_inheritance) &&
           !dwarf_hasattr(entry, DW_AT_declaration) && !dwarf_hasattr(entry, DW_AT_bit_size) &&
           (!dwarf_attr(entry, DW_AT_data_member_location, &attribute) ||
            dwarf_formudata(&attribute, offset) == 0) &&
           debug_plain_type(entry, type);
}

#define EACH_CHILD(child, parent)             \
    int end_ = dwarf_child(parent, &(child)); \
    !end_;                                    \
    end_ = dwarf_siblingof(&(child), &(child))

/* ---- The catalogue ---- */

static void note_variable(struct symbol_module *module, Dwarf_Die *variable)
{
    Dwarf_Attribute location, address;
    Dwarf_Op *operations;
    size_t count;

    if (dwarf_getlocation(dwarf_attr(variable, DW_AT_location, &location), &operations, &count) !=
            0 ||
        count != 1)
        return;
    struct global_variable global = { operations->number, *variable };
    if (operations->atom == DW_OP_addr ||
        (operations->atom == DW_OP_addrx &&
         dwarf_getlocation_attr(&location, operations, &address) == 0 &&
         dwarf_formaddr(&address, &global.address) == 0)) {
        global.address += module->dwarf_bias;
        g_array_append_val(module->catalogue->globals, global);
    }
}

static void read_scope(struct symbol_module *module, Dwarf_Die *scope, int depth)
{
    Dwarf_Die child;

    for (EACH_CHILD(child, scope)) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_variable)
            note_variable(module, &child);
        else if (is_record(&child) && dwarf_diename(&child) && size_of(&child))
            g_hash_table_insert(module->catalogue->definitions, (char *)dwarf_diename(&child),
                                g_memdup2(&child, sizeof child));
        else if (depth < DEEPEST_SCOPE && (tag == DW_TAG_namespace || tag == DW_TAG_subprogram ||
                                           tag == DW_TAG_lexical_block))
            read_scope(module, &child, depth + 1);
    }
}

static void free_type(void *pointer)
{
    g_hash_table_unref(((struct known_type *)pointer)->fields);
    g_free(pointer);
}

static void free_catalogue(struct debug_catalogue *catalogue)
{
    g_hash_table_unref(catalogue->types);
    g_hash_table_unref(catalogue->definitions);
    g_array_unref(catalogue->globals);
    g_free(catalogue);
}

static int compare_globals(const void *first, const void *second)
{
    const struct global_variable *a = first, *b = second;
    return (a->address > b->address) - (a->address < b->address);
}

struct debug_catalogue *debug_catalogue_of(struct symbol_module *module)
{
    if (module->catalogue)
        return module->catalogue;
    module->free_catalogue = free_catalogue;
    module->catalogue = g_new(struct debug_catalogue, 1);
    *module->catalogue = (struct debug_catalogue){
        .types = g_hash_table_new_full(NULL, NULL, NULL, free_type),
        .definitions = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
        .globals = g_array_new(false, false, sizeof(struct global_variable)),
    };

    Dwarf *dwarf =
        module->names_only ? NULL : dwfl_module_getdwarf(module->module, &module->dwarf_bias);
    Dwarf_Die entry, split;
    uint8_t type;
    for (Dwarf_CU *unit = NULL;
         dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, &type, &entry, &split) == 0;)
        read_scope(module, type == DW_UT_skeleton && split.addr ? &split : &entry, 0);
    g_array_sort(module->catalogue->globals, compare_globals);
    return module->catalogue;
}

/* ---- Types ---- */

/* A record goes by its tag, and anything else by the name that the code gave it. */
static void append_name(GString *name, Dwarf_Die *declared, int depth)
{
    Dwarf_Die plain, inner;
    bool is_void = dwarf_peel_type(declared, &plain) != 0;

    if (!is_void && is_record(&plain) && dwarf_diename(&plain)) {
        g_string_append(name, dwarf_diename(&plain));
    } else if (dwarf_diename(declared)) {
        g_string_append(name, dwarf_diename(declared));
    } else {
        if (depth < DEEPEST_SCOPE && declared_type(declared, &inner))
            append_name(name, &inner, depth + 1);
        else
            g_string_append(name, is_record(declared) ? "unnamed struct" : "void");
        g_string_append(name, is_pointer(declared)                       ? "*"
                              : dwarf_tag(declared) == DW_TAG_array_type ? "[]"
                                                                         : "");
    }
}

/* An integer as wide as a pointer may be one in disguise. */
static bool has_pointers(Dwarf_Die *type, int depth)
{
    Dwarf_Die child, inner;
    Dwarf_Attribute attribute;
    Dwarf_Word number;

    if (depth > DEEPEST_SCOPE || is_pointer(type) || dwarf_hasattr(type, DW_AT_declaration))
        return true;
    if (dwarf_tag(type) == DW_TAG_array_type)
        return !debug_plain_type(type, &inner) || has_pointers(&inner, depth + 1);
    if (!is_record(type))
        return size_of(type) >= sizeof(void *) &&
               (dwarf_formudata(dwarf_attr(type, DW_AT_encoding, &attribute), &number) != 0 ||
                number != DW_ATE_float);
    for (EACH_CHILD(child, type)) {
        if (is_part(&child, &number, &inner) && has_pointers(&inner, depth + 1))
            return true;
    }
    return false;
}

/* Older code gives such an array a length of 1. */
static void find_tail(struct known_type *type)
{
    Dwarf_Die child, member, element;
    Dwarf_Word offset;

    for (EACH_CHILD(child, &type->entry)) {
        if (!is_part(&child, &offset, &member))
            continue;
        type->told.has_tail = dwarf_tag(&member) == DW_TAG_array_type &&
                              debug_plain_type(&member, &element) && size_of(&element) > 0 &&
                              size_of(&member) <= size_of(&element);
        type->tail_offset = offset;
        type->tail_element_bytes = type->told.has_tail ? size_of(&element) : 0;
    }
}

const struct debug_type *debug_type_of(struct symbol_module *module, Dwarf_Die *owner)
{
    struct debug_catalogue *catalogue = debug_catalogue_of(module);
    Dwarf_Die declared, plain;

    if (!declared_type(owner, &declared) || dwarf_peel_type(&declared, &plain) != 0)
        return NULL;
    struct known_type *type = g_hash_table_lookup(catalogue->types, declared.addr);
    if (type)
        return &type->told;

    const Dwarf_Die *definition =
        dwarf_hasattr(&plain, DW_AT_declaration) && dwarf_diename(&plain)
            ? g_hash_table_lookup(catalogue->definitions, dwarf_diename(&plain))
            : NULL;
    plain = definition ? *definition : plain;
    g_autoptr(GString) name = g_string_new(NULL);
    append_name(name, &declared, 0);
    type = g_new(struct known_type, 1);
    *type = (struct known_type){
        .told = { .name = g_string_chunk_insert_const(module->texts, name->str),
                  .bytes = size_of(&plain),
                  .is_record = is_record(&plain),
                  .has_pointers = has_pointers(&plain, 0) },
        .module = module,
        .entry = plain,
        .fields = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
    if (dwarf_tag(&plain) != DW_TAG_union_type && is_record(&plain))
        find_tail(type);
    g_hash_table_insert(catalogue->types, declared.addr, type);
    return &type->told;
}

/* Moves `type` and `offset` into the member that holds the offset. Returns false if none does. */
static bool enter_member(Dwarf_Die *type, uint64_t *offset, GString *name)
{
    Dwarf_Die child, member, found;
    Dwarf_Word start, found_start = 0;
    const char *found_name = NULL;
    bool is_found = false;

    for (EACH_CHILD(child, type)) {
        if (is_part(&child, &start, &member) && start <= *offset && start >= found_start) {
            found = member;
            found_start = start;
            found_name = dwarf_diename(&child);
            is_found = true;
        }
    }
    if (!is_found)
        return false;
    if (found_name)
        g_string_append_printf(name, "%s%s", name->len ? "." : "", found_name);
    *type = found;
    *offset -= found_start;
    return true;
}

/* Nothing says which member of a union is in use, so the way ends there. */
static struct debug_field find_field(const struct known_type *known, uint64_t offset)
{
    g_autoptr(GString) name = g_string_new(NULL);
    const struct debug_type *target = NULL;
    Dwarf_Die type = known->entry, element;

    for (int depth = 0; depth < DEEPEST_SCOPE; depth++) {
        if (is_pointer(&type)) {
            target = offset == 0 ? debug_type_of(known->module, &type) : NULL;
            break;
        }
        bool is_array = dwarf_tag(&type) == DW_TAG_array_type && debug_plain_type(&type, &element);
        uint64_t element_bytes = is_array ? size_of(&element) : 0;
        if (element_bytes) {
            g_string_append(name, "[]");
            offset %= element_bytes;
            type = element;
        } else if (!is_record(&type) || dwarf_tag(&type) == DW_TAG_union_type ||
                   !enter_member(&type, &offset, name)) {
            break;
        }
    }
    return (struct debug_field){ g_string_chunk_insert_const(known->module->texts, name->str),
                                 target };
}

struct debug_field debug_type_field(const struct debug_type *type, uint64_t offset)
{
    const struct known_type *known = (const struct known_type *)type;

    if (type->has_tail && offset >= known->tail_offset)
        offset = known->tail_offset + (offset - known->tail_offset) % known->tail_element_bytes;
    else if (type->bytes > 0)
        offset %= type->bytes;
    else
        return (struct debug_field){ 0 };

    /* A large array has too many offsets to remember. */
    enum { MOST_REMEMBERED = 4096 };
    struct debug_field *field = g_hash_table_lookup(known->fields, GSIZE_TO_POINTER(offset));
    if (field)
        return *field;
    struct debug_field found = find_field(known, offset);
    if (g_hash_table_size(known->fields) < MOST_REMEMBERED)
        g_hash_table_insert(known->fields, GSIZE_TO_POINTER(offset),
                            g_memdup2(&found, sizeof found));
    return found;
}
