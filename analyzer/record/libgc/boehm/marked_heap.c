/* The file is read twice: first for its objects, and then for what points to them. */
#include "analyzer/record/libgc/boehm/marked_heap.h"

#include <string.h>

#include "analyzer/import/cursor.h"
#include "analyzer/model/heap/terms.h"

struct marked_reader {
    struct cursor in;
    const struct code_map *code;
    struct marked_heap *heap;
    bool resolves; /* this is the second pass */
    GArray *objects;
    GHashTable *first_in_block; /* by the block's number, plus one */
    GArray *large;              /* positions of the objects that span blocks, in order of address */
    uint64_t address, reference_count;
};

static const struct marked_object *object_at(const struct marked_reader *reader, uint32_t position)
{
    return &reader->heap->objects[position];
}

static uint32_t find_in_large(const struct marked_reader *reader, uint64_t address)
{
    const uint32_t *large = (const uint32_t *)reader->large->data;
    guint low = 0, high = reader->large->len;

    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (object_at(reader, large[middle])->address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? large[low - 1] : NO_OBJECT;
}

/* The last object that starts in the address's block, at or before the address. */
static uint32_t find_in_block(const struct marked_reader *reader, uint64_t address)
{
    uint64_t block = address / BLOCK_BYTES;
    uint32_t low =
        GPOINTER_TO_UINT(g_hash_table_lookup(reader->first_in_block, GSIZE_TO_POINTER(block)));
    if (!low)
        return find_in_large(reader, address);

    uint32_t high = MIN(low + BLOCK_BYTES / GRANULE_BYTES, reader->heap->count);
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        uint64_t start = object_at(reader, middle)->address;
        if (start / BLOCK_BYTES == block && start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low - 1;
}

/* The object that holds the address. */
static uint32_t find(const struct marked_reader *reader, uint64_t address)
{
    uint32_t found = find_in_block(reader, address);
    const struct marked_object *object = found == NO_OBJECT ? NULL : object_at(reader, found);
    return object && address - object->address < object_bytes(object) ? found : NO_OBJECT;
}

static uint64_t read_distance(struct cursor *in)
{
    uint64_t zigzag = cursor_varint(in);
    return (zigzag >> 1 ^ -(zigzag & 1)) * WORD_BYTES;
}

static void read_root(struct marked_reader *reader)
{
    struct marked_heap *heap = reader->heap;
    uint64_t kind = cursor_varint(&reader->in), place = cursor_varint(&reader->in);
    uint64_t word = cursor_varint(&reader->in);
    uint32_t target = reader->resolves ? find(reader, word) : NO_OBJECT;

    if (target == NO_OBJECT || kind >= BOEHM_ROOT_COUNT ||
        (kind == BOEHM_ROOT_STACK && heap->stacks->len == 0) ||
        (kind == BOEHM_ROOT_REGISTER && heap->frames->len == 0))
        return;
    struct marked_root root = { kind,
                                place,
                                target,
                                (uint32_t)MIN(word - object_at(reader, target)->address,
                                              UINT32_MAX),
                                heap->stacks->len - 1,
                                heap->frames->len - 1 };
    g_array_append_val(heap->roots, root);
}

static void read_stack(struct marked_reader *reader)
{
    struct marked_stack stack = { .tid = cursor_varint(&reader->in),
                                  .first_frame = reader->heap->frames->len };
    uint64_t length = cursor_varint(&reader->in);
    const uint8_t *name = cursor_take(&reader->in, length);

    if (!name || !reader->resolves)
        return;
    memcpy(stack.name, name, MIN(length, sizeof stack.name - 1));
    g_array_append_val(reader->heap->stacks, stack);
}

static void read_frame(struct marked_reader *reader)
{
    struct marked_heap *heap = reader->heap;
    struct marked_frame frame = { .address = cursor_varint(&reader->in) };

    frame.registers.sp = frame.registers.callers_sp = cursor_varint(&reader->in);
    frame.registers.bp = cursor_varint(&reader->in);
    if (heap->stacks->len == 0)
        return;
    if (g_array_index(heap->stacks, struct marked_stack, heap->stacks->len - 1).frame_count++)
        g_array_index(heap->frames, struct marked_frame, heap->frames->len - 1)
            .registers.callers_sp = frame.registers.sp;
    g_array_append_val(heap->frames, frame);
}

static void read_finalizer(struct marked_reader *reader)
{
    uint64_t state = cursor_varint(&reader->in), entry = cursor_varint(&reader->in);
    uint64_t object = cursor_varint(&reader->in), data = cursor_varint(&reader->in);

    if (!reader->resolves || state > BOEHM_FINALIZER_WAITING)
        return;
    struct marked_finalizer finalizer = { state, find(reader, entry), find(reader, object),
                                          find(reader, data) };
    g_array_append_val(reader->heap->finalizers, finalizer);
}

static void read_references(struct marked_reader *reader)
{
    for (uint64_t slot; (slot = cursor_varint(&reader->in)) != 0; reader->reference_count++) {
        uint64_t target = reader->address + read_distance(&reader->in);
        uint64_t offset = cursor_varint(&reader->in);
        if (!reader->resolves)
            continue;
        /* The program still has the file, and could have changed it since the first pass. */
        uint32_t found = find(reader, target);
        if (found == NO_OBJECT ||
            reader->reference_count >= object_at(reader, reader->heap->count)->first_reference) {
            reader->in.overrun = true;
            return;
        }
        reader->heap->references[reader->reference_count] =
            (struct marked_reference){ (uint32_t)(slot - 1), found,
                                       (uint32_t)MIN(offset, UINT32_MAX) };
    }
}

static void read_object(struct marked_reader *reader)
{
    struct cursor *in = &reader->in;
    struct marked_object object = { .address = reader->address += read_distance(in),
                                    .first_reference = (uint32_t)reader->reference_count };
    uint64_t bytes = cursor_varint(in);

    object.words = (uint32_t)MIN(bytes / WORD_BYTES, UINT32_MAX);
    object.kind = (uint8_t)cursor_varint(in);
    object.site = (uint32_t)cursor_varint(in) - 1;
    uint64_t sample = cursor_varint(in), first_word = cursor_varint(in);
    read_references(reader);
    object.data_words = (uint32_t)cursor_varint(in);
    if (reader->resolves)
        return;

    uint32_t position = reader->objects->len;
    void *block = GSIZE_TO_POINTER(object.address / BLOCK_BYTES);
    if (position == 0 ||
        g_array_index(reader->objects, struct marked_object, position - 1).address / BLOCK_BYTES !=
            GPOINTER_TO_SIZE(block))
        g_hash_table_insert(reader->first_in_block, block, GUINT_TO_POINTER(position + 1));
    if (bytes > BLOCK_BYTES)
        g_array_append_val(reader->large, position);
    if (sample)
        g_array_append_vals(reader->heap->samples, &(struct object_note){ position, sample }, 1);
    if (first_word && code_map_has(reader->code, first_word))
        g_array_append_vals(reader->heap->tables, &(struct object_note){ position, first_word }, 1);
    g_array_append_val(reader->objects, object);
}

static bool read_records(struct marked_reader *reader, GError **error)
{
    static void (*const readers[])(struct marked_reader *) = {
        [BOEHM_RECORD_ROOT] = read_root,     [BOEHM_RECORD_STACK] = read_stack,
        [BOEHM_RECORD_FRAME] = read_frame,   [BOEHM_RECORD_FINALIZER] = read_finalizer,
        [BOEHM_RECORD_OBJECT] = read_object,
    };

    reader->in.offset = sizeof reader->heap->header;
    reader->address = reader->reference_count = 0;
    for (uint8_t tag; (tag = cursor_u8(&reader->in)) != BOEHM_RECORD_END;) {
        if (reader->in.overrun || tag >= G_N_ELEMENTS(readers) || !readers[tag])
            return FAIL(error, "the program handed over a damaged snapshot");
        if (reader->objects->len >= HEAP_MAX_OBJECTS ||
            reader->reference_count >= HEAP_MAX_REFERENCES)
            return FAIL(error, "the heap has more objects or references than gcscope can store");
        readers[tag](reader);
    }
    return !reader->in.overrun || FAIL(error, "the program handed over a damaged snapshot");
}

static int compare_addresses(const void *first, const void *second, void *reader)
{
    uint64_t a = object_at(reader, *(const uint32_t *)first)->address;
    uint64_t b = object_at(reader, *(const uint32_t *)second)->address;
    return (a > b) - (a < b);
}

struct marked_heap *marked_heap_read(int fd, const struct code_map *code, GError **error)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, false, error);
    if (!file)
        return NULL;
    g_autoptr(MarkedHeap) heap = g_new0(struct marked_heap, 1);
    heap->roots = g_array_new(false, false, sizeof(struct marked_root));
    heap->stacks = g_array_new(false, false, sizeof(struct marked_stack));
    heap->frames = g_array_new(false, false, sizeof(struct marked_frame));
    heap->finalizers = g_array_new(false, false, sizeof(struct marked_finalizer));
    heap->samples = g_array_new(false, false, sizeof(struct object_note));
    heap->tables = g_array_new(false, false, sizeof(struct object_note));

    g_autoptr(GArray) objects = g_array_new(false, false, sizeof(struct marked_object));
    g_autoptr(GArray) large = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GHashTable) first_in_block = g_hash_table_new(NULL, NULL);
    struct marked_reader reader = {
        .in = cursor_over((const uint8_t *)g_mapped_file_get_contents(file),
                          g_mapped_file_get_length(file)),
        .code = code,
        .heap = heap,
        .objects = objects,
        .first_in_block = first_in_block,
        .large = large,
    };
    const uint8_t *header = cursor_take(&reader.in, sizeof heap->header);
    if (!cursor_check(&reader.in, "the snapshot's header", error) || !read_records(&reader, error))
        return NULL;

    memcpy(&heap->header, header, sizeof heap->header);
    heap->count = objects->len;
    g_array_append_vals(
        objects, &(struct marked_object){ .first_reference = (uint32_t)reader.reference_count }, 1);
    heap->objects = g_array_steal(objects, NULL);
    heap->references = g_new0(struct marked_reference, reader.reference_count + 1);
    g_array_sort_with_data(large, compare_addresses, &reader);
    reader.resolves = true;
    return read_records(&reader, error) ? g_steal_pointer(&heap) : NULL;
}

void marked_heap_free(struct marked_heap *heap)
{
    GArray *arrays[] = { heap->roots,      heap->stacks,  heap->frames,
                         heap->finalizers, heap->samples, heap->tables };

    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    g_free(heap->objects);
    g_free(heap->references);
    g_free(heap);
}
