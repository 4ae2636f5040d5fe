/* The binary interface of the runtime's reader, which .NET calls the data access component (DAC).
 *
 * It is a set of COM interfaces: an object starts with a pointer to a table of functions, and each
 * takes the object first and returns a status, which is negative on failure. The positions in the
 * tables and the layouts of the records are frozen. They are defined in dotnet/runtime, in
 * src/coreclr/inc: sospriv.idl, xclrdata.idl, dacprivate.h and cor.h. Only what is used is here. */
#pragma once

#include <stdint.h>
#include <uchar.h>

struct com_id {
    uint32_t first;
    uint16_t second, third;
    uint8_t rest[8];
};

struct com_object {
    void (*const *functions)(void);
};

// clang-format off
#define ID_PROCESS     { 0x5c552ab6, 0xfc09, 0x4cb3, { 0x8e, 0x36, 0x22, 0xfa, 0x03, 0xc7, 0x98, 0xb7 } }
#define ID_DATA_TARGET { 0x3e11ccee, 0xd08b, 0x43e5, { 0xaf, 0x01, 0x32, 0x71, 0x7a, 0x64, 0xda, 0x03 } }
#define ID_METADATA    { 0x7dac8207, 0xd3ae, 0x4c75, { 0x9b, 0x67, 0x92, 0x80, 0x1a, 0x49, 0x7d, 0x44 } }
#define ID_SOS         { 0x436f00f2, 0xb42a, 0x4b9f, { 0x87, 0x0c, 0xe7, 0x3d, 0xb6, 0x6a, 0xe9, 0x30 } }
#define ID_SOS_6       { 0x11206399, 0x4b66, 0x4edb, { 0x98, 0xea, 0x85, 0x65, 0x4e, 0x59, 0xad, 0x45 } }
#define ID_SOS_8       { 0xc12f35a9, 0xe55c, 0x4520, { 0xa8, 0x94, 0xb3, 0xdc, 0x51, 0x65, 0xdf, 0xce } }
#define ID_SOS_12      { 0x1b93bacc, 0x8ca4, 0x432d, { 0x94, 0x3a, 0x3e, 0x6e, 0x7e, 0xc0, 0xb0, 0xa3 } }
#define ID_SOS_13      { 0x3176a8ed, 0x597b, 0x4f54, { 0xa7, 0x1f, 0x83, 0x69, 0x5c, 0x6a, 0x8c, 0x5e } }
#define ID_SOS_14      { 0x9aa22aca, 0x6dc6, 0x4a0c, { 0xb4, 0xe0, 0x70, 0xd2, 0x41, 0x6b, 0x98, 0x37 } }
// clang-format on

/* Positions in the tables, under the interfaces' own names for the functions. */
enum {
    COM_QUERY_INTERFACE = 0,
    COM_RELEASE = 2,

    PROCESS_FLUSH = 3,
    PROCESS_GET_TASK_BY_OS_THREAD_ID = 7,
    TASK_CREATE_STACK_WALK = 11,
    WALK_GET_CONTEXT = 3,
    WALK_NEXT = 5,
    WALK_REQUEST = 9,
    METADATA_GET_FIELD_PROPS = 57,
    ENUM_NEXT = 6,
    ENUM_ENUMERATE_ERRORS = 7,

    SOS_GET_THREAD_STORE_DATA = 3,
    SOS_GET_APP_DOMAIN_LIST = 5,
    SOS_GET_ASSEMBLY_LIST = 9,
    SOS_GET_MODULE = 12,
    SOS_GET_MODULE_DATA = 13,
    SOS_GET_ASSEMBLY_MODULE_LIST = 15,
    SOS_GET_THREAD_DATA = 17,
    SOS_GET_METHOD_DESC_PTR_FROM_IP = 21,
    SOS_GET_METHOD_DESC_NAME = 22,
    SOS_GET_METHOD_DESC_PTR_FROM_FRAME = 23,
    SOS_GET_METHOD_TABLE_NAME = 36,
    SOS_GET_METHOD_TABLE_DATA = 37,
    SOS_GET_METHOD_TABLE_FIELD_DATA = 39,
    SOS_GET_FIELD_DESC_DATA = 42,
    SOS_GET_GC_HEAP_DATA = 46,
    SOS_GET_GC_HEAP_LIST = 47,
    SOS_GET_GC_HEAP_DETAILS = 48,
    SOS_GET_GC_HEAP_STATIC_DATA = 49,
    SOS_GET_HEAP_SEGMENT_DATA = 50,
    SOS_GET_DOMAIN_LOCAL_MODULE_DATA_FROM_MODULE = 57,
    SOS_GET_THREAD_LOCAL_MODULE_DATA = 58,
    SOS_GET_HANDLE_ENUM = 61,
    SOS_GET_USEFUL_GLOBALS = 70,
    SOS_GET_STACK_REFERENCES = 79,

    SOS6_GET_METHOD_TABLE_COLLECTIBLE_DATA = 3,
    SOS8_GET_GENERATION_TABLE = 4,
    SOS8_GET_FINALIZATION_FILL_POINTERS = 5,
    SOS8_GET_GENERATION_TABLE_SVR = 6,
    SOS8_GET_FINALIZATION_FILL_POINTERS_SVR = 7,
    SOS8_GET_ASSEMBLY_LOAD_CONTEXT = 8,
    SOS12_GET_GLOBAL_ALLOCATION_CONTEXT = 3,
    SOS13_TRAVERSE_LOADER_HEAP = 3,
    SOS13_GET_LOADER_ALLOCATOR_HEAP_NAMES = 5,
    SOS13_GET_LOADER_ALLOCATOR_HEAPS = 6,
    SOS14_GET_STATIC_BASE_ADDRESS = 3,
    SOS14_GET_THREAD_STATIC_BASE_ADDRESS = 4,
};

struct dac_globals {
    uint64_t object_array_type, string_type, object_type, exception_type, free_type;
};

struct dac_collector {
    uint32_t is_server, is_consistent, heap_count, oldest_generation;
};

struct dac_generation {
    uint64_t first_segment, start, allocation_pointer, allocation_limit;
};

struct dac_heap {
    uint64_t address, allocated_end, mark_array, background_state;
    uint64_t sweep_positions[3], background_lowest, background_highest;
    struct dac_generation generations[4];
    uint64_t young_segment, finalization_ends[7], lowest, highest, card_table;
};

struct dac_segment {
    uint64_t address, allocated_end, committed_end, reserved_end, used_end, start, next, heap;
    uint64_t high_mark, flags, background_end;
};

struct dac_handle {
    uint64_t domain, address, dependent;
    uint32_t kind, is_strong, counts[3];
};

struct dac_thread_store {
    int32_t counts[5];
    uint64_t first, finalizer, suspender;
    uint32_t host_flags;
};

struct dac_thread {
    uint32_t managed_id, system_id, state, runs_managed_code;
    uint64_t allocation_pointer, allocation_limit, context, domain, frame;
    uint32_t lock_count;
    uint64_t nested_exception, environment, fiber, last_thrown_handle, next;
};

struct dac_stack_reference {
    uint32_t is_in_register, register_number, offset;
    uint64_t address, object;
    uint32_t flags, source_kind;
    uint64_t source, stack_pointer;
};

struct dac_stack_error {
    uint32_t source_kind;
    uint64_t source, stack_pointer;
};

struct dac_type {
    uint32_t is_free;
    uint64_t module, shared_part, parent;
    uint16_t counts[4];
    uint32_t base_bytes, element_bytes, token, attributes;
    uint32_t is_shared, has_dynamic_statics, has_references;
};

/* The instance fields include inherited ones, and the static ones include thread-static ones. */
struct dac_field_counts {
    uint16_t instance_count, static_count, thread_static_count;
    uint64_t first;
    uint16_t unused[2];
};

struct dac_field {
    uint32_t kind, signature_kind;
    uint64_t type, module;
    uint32_t type_token, token;
    uint64_t declaring_type;
    uint32_t offset, is_thread_static, is_context_static, is_static;
    uint64_t next;
};

struct dac_collectible {
    uint64_t loader_allocator_handle;
    uint32_t is_collectible;
};

struct dac_module {
    uint64_t address, file, image, metadata, metadata_bytes, assembly;
    uint32_t is_emitted, is_file;
    uint64_t base_class_index, id;
    uint32_t flags;
    uint64_t maps[7], loader_allocator, thunk_heap, index;
};

/* Where .NET 8 keeps a module's statics, or its thread statics on one thread. */
struct dac_module_statics {
    uint64_t owner, module, class_flags, dynamic_classes, references_base, numbers_base;
};

_Static_assert(sizeof(struct dac_heap) == 0x120 && sizeof(struct dac_segment) == 0x58 &&
                   sizeof(struct dac_thread_store) == 0x38 && sizeof(struct dac_thread) == 0x68 &&
                   sizeof(struct dac_type) == 0x48 && sizeof(struct dac_field_counts) == 0x18 &&
                   sizeof(struct dac_field) == 0x40 && sizeof(struct dac_module) == 0xa0,
               "the sizes that dacprivate.h asserts");
