/* A .NET core: the ELF file, the walk over its heap, and its roots. `core_values` goes on to read
 * the values of the objects.
 *
 * The runtime's own reader is replaced by one that takes its answers from tables in the core's
 * memory, so a changed input also changes what that reader says. */
#include <elf.h>

#include "analyzer/import/core/dac_names.h"
#include "tests/fuzz/importing.h"
#include "tests/fuzz/inspection.h"
#include "tests/fuzz/target.h"

#define BASE UINT64_C(0x7f0000000000)
#define AT(member) (BASE + offsetof(struct memory, member))
#define HEAP_AT(word) (AT(heap) + (word) * (uint64_t)CLR_WORD_BYTES)
#define TYPE_AT(n) (AT(types) + (n) * sizeof(struct type) + offsetof(struct type, class))

enum { NODE, NODES, PAIR, PAIRS, TEXT, THREAD, FREE, TYPE_COUNT };
enum { NAME_OF_NEXT = TYPE_COUNT, NAME_OF_RECORD, NAME_OF_NAME };

/* In the core, a name's pointer holds its position here. */
static const char *const names[] = {
    "Node",
    "Node[]",
    "Pair",
    "Pair[]",
    "System.String",
    "System.Threading.Thread",
    NULL,
    "next",
    "_DONT_USE_InternalThread",
    "_name",
    /* The rest are those of types and fields that are presented in a special way. */
    "System.Text.StringBuilder",
    "m_ChunkChars",
    "m_ChunkOffset",
    "m_ChunkLength",
    "m_ChunkPrevious",
    "System.MulticastDelegate",
    "_invocationList",
    "_invocationCount",
    "_methodPtr",
    "_methodPtrAux",
    "_target",
    "System.Collections.Concurrent.ConcurrentBag+WorkStealingQueue<Node>",
    "_array",
    "_headIndex",
    "_tailIndex",
    "System.Collections.Concurrent.ConcurrentQueueSegment<Node>",
    "_slots",
    "_headAndTail",
    "Head",
    "Tail",
    "System.Collections.Generic.List<Node>",
    "_items",
    "_size",
    "System.Nullable<Pair>",
    "hasValue",
    "value",
    "System.Enum",
    "System.Decimal",
    "System.DateTime",
    "System.TimeSpan",
    "System.Guid",
    "System.Char[]",
    "System.Int32",
};

#define FIELD_COUNT 4

struct type {
    uint64_t description[3]; /* of its references, which is read downwards */
    struct clr_class class;
    struct clr_field fields[FIELD_COUNT];
};

struct memory {
    struct type types[TYPE_COUNT];
    struct clr_segment segments[2];
    struct clr_hole hole;
    struct clr_handle handles[3];
    struct clr_statics statics[2];
    struct clr_local locals[2];
    uint64_t queued;
    uint64_t heap[40];
};

struct seed {
    Elf64_Ehdr header;
    Elf64_Phdr parts[2];
    Elf64_Nhdr note;
    char owner[8];
    uint32_t mapping[10]; /* five 64-bit numbers, which a note does not align */
    char path[20];
    struct memory memory;
};

FUZZ_REPLACE(clr_installation_find);
FUZZ_REPLACE(dac_open);
FUZZ_REPLACE(dac_read_class);
FUZZ_REPLACE(dac_read_heap);
FUZZ_REPLACE(dac_read_threads);
FUZZ_REPLACE(dac_read_statics);
FUZZ_REPLACE(dac_read_constants);
FUZZ_REPLACE(dac_read_method);

bool fake_clr_installation_find(const struct core *core, struct clr_installation *found,
                                GError **error)
{
    return real_clr_installation_find(core, found,
                                      core_find_file(core, CLR_LIBRARY) ? NULL : error) ||
           core_find_file(core, CLR_LIBRARY);
}

struct dac *fake_dac_open(const struct core *core,
                          const struct clr_installation *installation G_GNUC_UNUSED,
                          GError **error G_GNUC_UNUSED)
{
    static struct dac dac;
    dac = (struct dac){ .core = core, .files = mapped_files_new(core, "/nonexistent") };
    return &dac;
}

static GArray *list_at(const struct dac *dac, uint64_t address, size_t item_bytes, guint count)
{
    GArray *list = g_array_set_size(g_array_new(false, true, item_bytes), count);
    core_copy(dac->core, address, list->data, count * item_bytes);
    return list;
}

static const char *name_for(const char *position)
{
    return names[GPOINTER_TO_SIZE(position) % G_N_ELEMENTS(names)];
}

struct clr_class fake_dac_read_class(struct dac *dac, uint64_t address)
{
    struct clr_class class = { 0 };
    core_copy(dac->core, address, &class, sizeof class);
    class.name = name_for(class.name);
    class.fields = list_at(dac, address + sizeof class, sizeof(struct clr_field), FIELD_COUNT);
    for (guint i = 0; i < class.fields->len; i++) {
        struct clr_field *field = &g_array_index(class.fields, struct clr_field, i);
        field->name = name_for(field->name);
    }
    return class;
}

struct clr_process fake_dac_read_heap(struct dac *dac)
{
    return (struct clr_process){
        .segments = list_at(dac, AT(segments), sizeof(struct clr_segment), 2),
        .holes = list_at(dac, AT(hole), sizeof(struct clr_hole), 1),
        .handles = list_at(dac, AT(handles), sizeof(struct clr_handle), 3),
        .threads = g_array_new(false, false, sizeof(struct clr_thread)),
        .finalizer_queue = list_at(dac, AT(queued), sizeof(uint64_t), 1),
    };
}

/* Only the first has a Thread object. */
void fake_dac_read_threads(struct dac *dac, struct clr_process *process)
{
    for (uint64_t number = 1; number <= 2; number++) {
        struct clr_thread thread = {
            .address = number,
            .frames = g_array_new(false, false, sizeof(struct clr_frame)),
            .locals = list_at(dac, AT(locals), sizeof(struct clr_local), 2),
        };
        g_array_append_val(thread.frames, ((struct clr_frame){ "Program.Main", 0 }));
        g_array_append_val(process->threads, thread);
    }
}

GArray *fake_dac_read_statics(struct dac *dac)
{
    return list_at(dac, AT(statics), sizeof(struct clr_statics), 2);
}

GArray *fake_dac_read_constants(struct dac *dac, uint64_t address)
{
    GArray *constants = list_at(dac, address, sizeof(struct clr_constant), 2);
    for (guint i = 0; i < constants->len; i++)
        g_array_index(constants, struct clr_constant, i).name = names[i];
    return constants;
}

char *fake_dac_read_method(struct dac *dac G_GNUC_UNUSED, uint64_t code)
{
    return code % 2 ? g_strdup("Program.Main") : NULL;
}

static struct clr_field field(size_t name, uint32_t offset, enum clr_storage storage)
{
    return (struct clr_field){ GSIZE_TO_POINTER(name), 0, offset, CLR_REFERENCE, storage };
}

static void write_types(struct type *types)
{
    const struct type all[TYPE_COUNT] = {
        [NODE] = { { -16, 8, 1 },
                   { .base_bytes = 24, .has_references = 1 },
                   { field(NAME_OF_NEXT, 0, CLR_IN_INSTANCE),
                     field(NAME_OF_NAME, 0, CLR_STATIC) } },
        [NODES] = { .description = { -24, 16, 1 },
                    .class = { .base_bytes = 24,
                               .element_bytes = 8,
                               .element = TYPE_AT(NODE),
                               .has_references = 1 } },
        [PAIR] = { { -24, 16, 1 },
                   { .base_bytes = 32,
                     .is_value = 1,
                     .has_references = 1,
                     .load_context = HEAP_AT(0),
                     .loader_allocator = HEAP_AT(3) },
                   { field(NAME_OF_NEXT, 8, CLR_IN_INSTANCE),
                     field(NAME_OF_NAME, 0, CLR_THREAD_STATIC) } },
        [PAIRS] = { .description = { UINT64_C(8) << 32 | 1, 24, -1 },
                    .class = { .base_bytes = 24,
                               .element_bytes = 16,
                               .element = TYPE_AT(PAIR),
                               .has_references = 1 } },
        [TEXT] = { .class = { .base_bytes = 22, .element_bytes = 2, .is_string = 1 } },
        [THREAD] = { { -24, 8, 1 },
                     { .base_bytes = 32, .has_references = 1, .parent = TYPE_AT(NODE) },
                     { field(NAME_OF_NAME, 0, CLR_IN_INSTANCE),
                       field(NAME_OF_RECORD, 8, CLR_IN_INSTANCE) } },
        [FREE] = { .class = { .base_bytes = 24, .element_bytes = 1, .is_free_space = 1 } },
    };
    for (size_t i = 0; i < TYPE_COUNT; i++) {
        types[i] = all[i];
        types[i].class.name = GSIZE_TO_POINTER(i);
        types[i].class.address = TYPE_AT(i);
    }
}

static struct memory write_memory(void)
{
    // clang-format off
    struct memory memory = {
        .segments = { { HEAP_AT(0), HEAP_AT(30), HEAP_AT(30), CLR_GEN_2 },
                      { HEAP_AT(30), HEAP_AT(40), HEAP_AT(40), CLR_FROZEN } },
        .hole = { HEAP_AT(23), HEAP_AT(26) },
        .handles = { { HEAP_AT(8), 0, CLR_HANDLE_PINNING, 1 },
                     { HEAP_AT(0), HEAP_AT(26), CLR_HANDLE_DEPENDENT, 1 },
                     { HEAP_AT(26), 0, CLR_HANDLE_WEAK, 0 } },
        .statics = { { TYPE_AT(NODE), 0, HEAP_AT(5), 0 }, { TYPE_AT(PAIR), 1, HEAP_AT(6), 0 } },
        .locals = { { HEAP_AT(10), 0, 1, 0 }, { HEAP_AT(0), 5, 0, 1 } },
        .queued = HEAP_AT(26),
        .heap = { [0] = TYPE_AT(NODE), HEAP_AT(3),
                  [3] = TYPE_AT(NODES), 2, HEAP_AT(0), HEAP_AT(30),
                  [8] = TYPE_AT(PAIRS), 2, 7, HEAP_AT(33), 8, HEAP_AT(0),
                  [15] = TYPE_AT(THREAD), HEAP_AT(30), 1,
                  [19] = TYPE_AT(FREE), 8,
                  [26] = TYPE_AT(PAIR), 9, HEAP_AT(3),
                  [30] = TYPE_AT(TEXT), (uint64_t)'a' << 32 | 1,
                  [33] = TYPE_AT(TEXT), (uint64_t)'a' << 32 | 1,
                  [36] = TYPE_AT(FREE), 8 },
    };
    // clang-format on
    write_types(memory.types);
    return memory;
}

static void add_core(GPtrArray *seeds, struct memory memory)
{
    size_t note_at = offsetof(struct seed, note), memory_at = offsetof(struct seed, memory);
    struct seed seed = {
        .header = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB },
                    .e_type = ET_CORE,
                    .e_machine = CORE_OWN_MACHINE,
                    .e_phoff = offsetof(struct seed, parts),
                    .e_phnum = 2 },
        .parts = { { .p_type = PT_NOTE, .p_offset = note_at, .p_filesz = memory_at - note_at },
                   { .p_type = PT_LOAD,
                     .p_offset = memory_at,
                     .p_vaddr = BASE,
                     .p_filesz = sizeof seed.memory } },
        .note = { sizeof "CORE", sizeof seed.mapping + sizeof seed.path, NT_FILE },
        .owner = "CORE",
        .mapping = { 1, 0, 4096, 0, 0, BASE >> 32, 4096, BASE >> 32 },
        .path = "/app/" CLR_LIBRARY,
        .memory = memory,
    };
    fuzz_add_seed(seeds, &seed, sizeof seed);
}

static void add_seeds(GPtrArray *seeds)
{
    add_core(seeds, write_memory());
}

static const char *position_of(const char *name)
{
    size_t position = 0;
    while (g_strcmp0(names[position], name) != 0)
        position++;
    return GSIZE_TO_POINTER(position);
}

/* In each of these, the thread's type or the struct poses as one that is presented in a special
 * way. The thread then has a text or an array, and the numbers 1 and 0. */
static void add_value_seeds(GPtrArray *seeds)
{
    static const char *const classes[][4] = {
        { "System.Text.StringBuilder", "m_ChunkChars", "m_ChunkLength", "m_ChunkOffset" },
        { "System.MulticastDelegate", "_invocationList", "_invocationCount", "_methodPtr" },
        { "System.MulticastDelegate", "_target", "_methodPtr", "_methodPtrAux" },
        { "System.Collections.Concurrent.ConcurrentBag+WorkStealingQueue<Node>", "_array",
          "_tailIndex", "_headIndex" },
        { "System.Collections.Generic.List<Node>", "_items", "_size", "Head" },
    };
    static const char *const structs[] = { "Pair",
                                           "System.Nullable<Pair>",
                                           "System.Decimal",
                                           "System.DateTime",
                                           "System.TimeSpan",
                                           "System.Guid" };
    for (size_t i = 0; i < G_N_ELEMENTS(structs); i++) {
        struct memory memory = write_memory();
        memory.types[PAIR].class.name = position_of(structs[i]);
        add_core(seeds, memory);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++) {
        struct memory memory = write_memory();
        struct type *type = &memory.types[THREAD];
        type->class.name = position_of(classes[i][0]);
        for (uint32_t n = 0; n < 3; n++)
            type->fields[n] = (struct clr_field){ .name = position_of(classes[i][n + 1]),
                                                  .offset = n ? 4 + 4 * n : 0,
                                                  .kind = n ? CLR_INT32 : CLR_REFERENCE };
        memory.heap[16] = i == 0 ? HEAP_AT(30) : HEAP_AT(3);
        add_core(seeds, memory);
    }
}

extern const struct importer importer_core;

static bool run_values(const uint8_t *data, size_t size)
{
    return inspect_every_object(&importer_core, data, size);
}

static bool run(const uint8_t *data, size_t size)
{
    return fuzz_run_importer(&importer_core, data, size);
}

FUZZ_TARGET(core, .add_seeds = add_seeds, .run = run, .notices_cuts = true, .quick_rounds = 200)
FUZZ_TARGET(core_values, .add_seeds = add_value_seeds, .run = run_values, .quick_rounds = 40)
