#include "analyzer/import/hprof/sizes.h"

#include "analyzer/base/hash.h"
#include "analyzer/base/order.h"

/* Objects are compared with their neighbours in blocks of addresses, spread over the heap. */
#define VOTING_OBJECTS 50000
#define BLOCK_SHIFT 16

/* HotSpot adds a reference and these bytes to a stack chunk's fields, and leaves them out of dumps.
 */
#define STACK_CHUNK_HIDDEN_BYTES 14
#define WORD_BYTES 8

#define LEAST_ALIGNMENT 8
#define GREATEST_ALIGNMENT 256

struct jvm_layout {
    unsigned reference_bytes, header_bytes, array_header_bytes;
};

static const struct jvm_layout layout_32_bit = { 4, 8, 12 };

/* The first wins a tie. */
static const struct jvm_layout layouts_64_bit[] = {
    { 4, 12, 16 }, /* compressed references, the default */
    { 8, 12, 16 }, /* without: ZGC, or a heap over 32 GB */
    { 8, 16, 24 }, /* nor compressed class pointers, which went with them before JDK 15 */
    { 4, 16, 24 }, { 8, 16, 20 }, /* the same two from JDK 22 on */
    { 4, 16, 20 }, { 4, 8, 12 },  /* compact headers */
    { 8, 8, 12 },
};

/* An object takes `fixed` bytes and `per_element` for each of its length, aligned. */
struct size_rule {
    uint64_t fixed;
    unsigned per_element;
    unsigned bitmap_bits; /* a stack chunk also ends in a bitmap, with so many bits for each word */
};

struct jvm_sizing {
    const struct java_classes *classes;
    unsigned alignment;
    bool ids_are_addresses;
    bool packs_fields; /* from JDK 15 on, a subclass's fields fill its superclass's padding */
    struct size_rule *rules;
};

static uint64_t round_up(uint64_t bytes, unsigned unit)
{
    return (bytes + unit - 1) & -(uint64_t)unit;
}

static uint64_t field_bytes(struct field_sizes sizes, struct jvm_layout layout)
{
    return sizes.primitive_bytes + (uint64_t)sizes.reference_count * layout.reference_bytes;
}

static uint64_t instance_bytes(const struct jvm_sizing *sizing, const struct java_class *class,
                               struct jvm_layout layout)
{
    if (sizing->classes->file->from_android)
        return class->stated_bytes;
    uint64_t bytes = layout.header_bytes;
    if (!sizing->packs_fields)
        bytes = round_up(bytes, layout.reference_bytes);
    for (; class; class = java_superclass(sizing->classes, class))
        bytes += round_up(field_bytes(class->own, layout),
                          sizing->packs_fields ? 1 : layout.reference_bytes);
    return bytes;
}

static struct size_rule instance_rule(const struct jvm_sizing *sizing,
                                      const struct java_class *class, struct jvm_layout layout)
{
    uint64_t bytes = instance_bytes(sizing, class, layout);
    if (class->length_offset == HEAP_NONE)
        return (struct size_rule){ .fixed = bytes };
    bytes += layout.reference_bytes + STACK_CHUNK_HIDDEN_BYTES;
    return (struct size_rule){ round_up(bytes, sizing->alignment), WORD_BYTES,
                               WORD_BYTES / layout.reference_bytes };
}

static void make_rules(const struct jvm_sizing *sizing, struct jvm_layout layout)
{
    const GArray *types = sizing->classes->types;
    for (unsigned number = 0; number < types->len; number++) {
        struct java_type type = g_array_index(types, struct java_type, number);
        struct size_rule rule = { 0 };
        if (type.form == JAVA_ARRAY)
            rule = (struct size_rule){ .fixed = layout.array_header_bytes,
                                       .per_element = hprof_value_bytes(type.element,
                                                                        layout.reference_bytes) };
        else if (type.form == JAVA_CLASS_OBJECT)
            rule.fixed = field_bytes(type.class->statics, layout);
        else if (type.form == JAVA_INSTANCE && type.class->prepared)
            rule = instance_rule(sizing, type.class, layout);
        sizing->rules[number] = rule;
    }
}

static inline uint64_t object_bytes(const struct jvm_sizing *sizing, uint32_t node)
{
    const struct heap_builder *heap = sizing->classes->heap;
    struct size_rule rule = sizing->rules[heap->types[node]];
    uint64_t length = heap->sizes[node], bytes = rule.fixed + rule.per_element * length;
    if (G_UNLIKELY(rule.bitmap_bits))
        bytes += round_up(length * rule.bitmap_bits, 8 * WORD_BYTES) / 8;
    return round_up(bytes, sizing->alignment);
}

static int compare_addresses(const void *a, const void *b, void *ids)
{
    uint64_t left = ((uint64_t *)ids)[*(const uint32_t *)a];
    uint64_t right = ((uint64_t *)ids)[*(const uint32_t *)b];
    return COMPARE_ASCENDING(left, right);
}

/* Also finds the alignment. */
static GArray *pick_voters(struct jvm_sizing *sizing)
{
    const struct heap_builder *heap = sizing->classes->heap;
    GArray *voters = g_array_new(false, false, sizeof(uint32_t));
    uint64_t chance = UINT64_MAX / (heap->node_count / VOTING_OBJECTS + 1), bits = 0;
    for (uint32_t node = 1; node < heap->node_count; node++) {
        bits |= heap->ids[node];
        if (hash_spread(heap->ids[node] >> BLOCK_SHIFT) <= chance)
            g_array_append_val(voters, node);
    }
    sizing->ids_are_addresses = bits % LEAST_ALIGNMENT == 0;
    sizing->alignment = CLAMP(bits & -bits, LEAST_ALIGNMENT, GREATEST_ALIGNMENT);
    g_array_sort_with_data(voters, compare_addresses, heap->ids);
    return voters;
}

/* An object that would overlap the next one counts against a layout. */
static int64_t count_votes(const struct jvm_sizing *sizing, const GArray *voters)
{
    const uint64_t *ids = sizing->classes->heap->ids;
    int64_t votes = 0;
    for (unsigned i = 1; i < voters->len; i++) {
        uint32_t node = g_array_index(voters, uint32_t, i - 1);
        uint64_t gap = ids[g_array_index(voters, uint32_t, i)] - ids[node];
        uint64_t bytes = object_bytes(sizing, node);
        votes += (bytes == gap) - (bytes > gap);
    }
    return votes;
}

/* The agent wrote ids of 4 bytes on any JVM. Where an object's first field begins tells the size of
 * its header, and before JDK 8 references were compressed exactly when headers were. */
static struct jvm_layout layout_of_agent_dump(const struct java_classes *classes)
{
    uint64_t header_bytes =
        java_static_number(classes, "java.util.concurrent.atomic.AtomicInteger", "valueOffset");
    uint64_t reference_bytes =
        java_static_number(classes, "sun.misc.Unsafe", "ARRAY_OBJECT_INDEX_SCALE");
    for (size_t i = 0; i < G_N_ELEMENTS(layouts_64_bit) && header_bytes > 8; i++) {
        struct jvm_layout layout = layouts_64_bit[i];
        if (layout.header_bytes == header_bytes &&
            (!reference_bytes || layout.reference_bytes == reference_bytes))
            return layout;
    }
    return layout_32_bit;
}

static struct jvm_layout find_layout(struct jvm_sizing *sizing)
{
    g_autoptr(GArray) voters = pick_voters(sizing);
    if (sizing->classes->file->id_bytes == 4)
        return sizing->ids_are_addresses ? layout_32_bit : layout_of_agent_dump(sizing->classes);

    /* Where ids are not addresses, no layout gets a majority for it. */
    struct jvm_layout best = layouts_64_bit[0];
    int64_t best_votes = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(layouts_64_bit); i++) {
        make_rules(sizing, layouts_64_bit[i]);
        int64_t votes = count_votes(sizing, voters);
        if (votes > best_votes) {
            best = layouts_64_bit[i];
            best_votes = votes;
        }
    }
    return best;
}

void java_set_sizes(const struct java_classes *classes)
{
    struct heap_builder *heap = classes->heap;
    g_autofree struct size_rule *rules = g_new(struct size_rule, classes->types->len);
    struct jvm_sizing sizing = {
        .classes = classes,
        /* The JVM loads this class at start, ever since the release before it packed fields. */
        .packs_fields = java_class_by_name(classes, "java.lang.Record"),
        .rules = rules,
    };
    struct jvm_layout layout = find_layout(&sizing);
    make_rules(&sizing, layout);
    for (uint32_t node = 1; node < heap->node_count; node++)
        heap_builder_set_size(heap, node, object_bytes(&sizing, node));
    for (unsigned i = 0; i < heap->slots->len; i++)
        g_array_index(heap->slots, struct heap_slots, i).slot_bytes = layout.reference_bytes;
}
