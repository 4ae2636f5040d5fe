#include "analyzer/import/core/layouts.h"

#include <inttypes.h>

#include "analyzer/import/gcdump/types.h"

/* That of a string, whose size is rounded up only with its characters. */
#define SMALLEST_BASE_BYTES 22
#define MOST_BASE_BYTES (1u << 27)
#define MOST_NESTED_STRUCTS 32

void clr_layouts_init(struct clr_layouts *layouts, const struct core *core,
                      struct clr_reader *reader, struct heap_builder *heap)
{
    *layouts =
        (struct clr_layouts){ core, reader, heap, g_hash_table_new_full(NULL, NULL, NULL, g_free),
                              0,    NULL };
}

/* All layouts are made at once, since the walk finds its way by those that it knows. */
void clr_layouts_guess(struct clr_layouts *layouts, GHashTable *guessed)
{
    GHashTableIter each;
    layouts->guessed = guessed;
    g_hash_table_iter_init(&each, guessed);
    for (void *address; g_hash_table_iter_next(&each, &address, NULL);)
        clr_layout_of(layouts, GPOINTER_TO_SIZE(address));
}

void clr_layouts_clear(struct clr_layouts *layouts)
{
    g_hash_table_unref(layouts->by_address);
    g_clear_pointer(&layouts->guessed, g_hash_table_unref);
}

char *clr_class_title(const struct clr_class *class)
{
    return class->name ? g_strdup(class->name)
                       : g_strdup_printf("(type 0x%" PRIx64 ")", class->address);
}

/* The field in which a reference at this offset lies: the last that starts at or before it. That
 * also holds for the later elements of an inline array, which declares only its first. */
static const struct clr_field *field_around(struct clr_reader *reader,
                                            const struct clr_class *class, uint32_t offset)
{
    const struct clr_field *best = NULL;
    for (int depth = 0; class && depth < CLR_MOST_ANCESTORS; depth++) {
        for (guint i = 0; i < class->fields->len; i++) {
            const struct clr_field *field = &g_array_index(class->fields, struct clr_field, i);
            if (field->storage == CLR_IN_INSTANCE && field->offset <= offset &&
                (field->kind == CLR_REFERENCE || field->kind == CLR_STRUCT) &&
                (!best || field->offset > best->offset))
                best = field;
        }
        class = clr_reader_class(reader, class->parent);
    }
    return best;
}

/* Names a reference by the fields that lead to it, as in "range.first". `offset` is in the data. */
static uint32_t label_at(struct clr_layouts *layouts, const struct clr_class *class,
                         uint32_t offset, const char *opening)
{
    g_autoptr(GString) path = g_string_new(opening);
    for (int depth = 0; class && depth < MOST_NESTED_STRUCTS; depth++) {
        const struct clr_field *field = field_around(layouts->reader, class, offset);
        if (!field || !field->name)
            break;
        g_string_append_printf(path, "%s%s", path->len ? "." : "", field->name);
        offset -= field->offset;
        class = field->kind == CLR_STRUCT ? clr_reader_class(layouts->reader, field->type) : NULL;
    }
    return heap_builder_label(layouts->heap, path->str, LINK_FIELD);
}

/* Adds a run of references. It is false if that does not lie between `first` and `end`. */
static bool add_run(GArray *slots, uint64_t offset, uint64_t count, uint32_t first, uint32_t end)
{
    if (offset < first || offset > end || count > (end - offset) / CLR_WORD_BYTES ||
        slots->len + count > end / CLR_WORD_BYTES)
        return false;
    for (uint64_t i = 0; i < count; i++) {
        struct clr_slot slot = { offset + i * CLR_WORD_BYTES, LABEL_UNNAMED };
        g_array_append_val(slots, slot);
    }
    return true;
}

/* The collector's own description of a type's references lies just below its method table, and is
 * read downwards; see gcdesc.h in the runtime. The first word is the number of runs. */
static uint64_t description_word(const struct core *core, const struct clr_class *class,
                                 uint64_t index)
{
    return core_word(core, class->address - (index + 1) * CLR_WORD_BYTES);
}

/* Each run is its offset, and its bytes less the object's size. */
static bool read_runs(const struct core *core, const struct clr_class *class, GArray *slots)
{
    uint64_t count = description_word(core, class, 0);
    bool ok = count > 0 && count <= class->base_bytes / CLR_WORD_BYTES;
    for (uint64_t run = 0; ok && run < count; run++) {
        uint64_t bytes = description_word(core, class, 2 * run + 2) + class->base_bytes;
        ok = add_run(slots, description_word(core, class, 2 * run + 1), bytes / CLR_WORD_BYTES,
                     CLR_WORD_BYTES, class->base_bytes - CLR_WORD_BYTES);
    }
    return ok;
}

/* For an array of structs the number is negated. The offset of the first reference follows, and
 * then for each run two 32-bit numbers: its references, and the bytes to skip after them. */
static bool read_repeating_runs(const struct core *core, const struct clr_class *class,
                                GArray *slots)
{
    uint64_t count = -description_word(core, class, 0);
    if ((int64_t)count < 0) /* structs with nothing but references are described as one run */
        return add_run(slots, 0, class->element_bytes / CLR_WORD_BYTES, 0, class->element_bytes);

    uint64_t offset = description_word(core, class, 1) - (class->base_bytes - CLR_WORD_BYTES);
    bool ok = count > 0 && count <= class->element_bytes / CLR_WORD_BYTES;
    for (uint64_t run = 0; ok && run < count; run++) {
        uint64_t both = description_word(core, class, run + 2), references = (uint32_t)both;
        ok = add_run(slots, offset, references, 0, class->element_bytes);
        offset += references * CLR_WORD_BYTES + (both >> 32);
    }
    return ok;
}

static bool has_struct_elements(struct clr_reader *reader, const struct clr_class *class)
{
    const struct clr_class *element = reader ? clr_reader_class(reader, class->element) : NULL;
    return class->element_bytes != CLR_WORD_BYTES || (element && element->is_value);
}

static enum clr_form form_of(struct clr_reader *reader, const struct clr_class *class)
{
    static const char *const texts[] = { "System.Byte[]", "System.Char[]", NULL };
    if (class->is_free_space)
        return FORM_FREE_SPACE;
    if (class->has_references && class->element_bytes)
        return has_struct_elements(reader, class) ? FORM_STRUCT_ARRAY : FORM_REFERENCE_ARRAY;
    bool may_be_bytes = !reader && class->element_bytes == 1;
    if (class->is_string || may_be_bytes || (class->name && g_strv_contains(texts, class->name)))
        return FORM_TEXT;
    return g_strcmp0(class->name, "System.Threading.Thread") == 0 ? FORM_THREAD : FORM_PLAIN;
}

static void guess_slots(struct heap_builder *heap, const struct clr_class *class, GArray *slots)
{
    bool repeats = class->element_bytes > 0;
    uint32_t end = repeats ? class->element_bytes : class->base_bytes - CLR_WORD_BYTES;
    for (uint32_t at = repeats ? 0 : CLR_WORD_BYTES; at < end; at += CLR_WORD_BYTES) {
        g_autofree char *name = g_strdup_printf("%s(offset %u)", repeats ? "[]." : "", at);
        struct clr_slot slot = { at, heap_builder_label(heap, name, LINK_FIELD) };
        g_array_append_val(slots, slot);
    }
}

static bool read_slots(struct clr_layouts *layouts, const struct clr_class *class,
                       enum clr_form form, GArray *slots)
{
    if (!class->has_references || form == FORM_REFERENCE_ARRAY)
        return true;
    if (layouts->guessed) {
        guess_slots(layouts->heap, class, slots);
        return true;
    }

    bool repeats = form == FORM_STRUCT_ARRAY;
    if (!(repeats ? read_repeating_runs : read_runs)(layouts->core, class, slots))
        return false;
    const struct clr_class *owner =
        repeats ? clr_reader_class(layouts->reader, class->element) : class;
    for (guint i = 0; i < slots->len; i++) {
        struct clr_slot *slot = &g_array_index(slots, struct clr_slot, i);
        slot->label = repeats ? label_at(layouts, owner, slot->offset, "[]")
                              : label_at(layouts, owner, slot->offset - CLR_WORD_BYTES, "");
    }
    return true;
}

static uint32_t add_type(struct clr_layouts *layouts, const struct clr_class *class)
{
    g_autofree char *name = clr_class_title(class);
    struct heap_type type = dotnet_heap_type(name, NULL);
    if (class->element)
        type.kind = KIND_ARRAY;
    else if (class->is_value)
        type.kind = KIND_BOXED;
    type.loader_id = class->load_context;
    type.has_loader = !layouts->guessed;
    layouts->nameless_count += !class->name;

    uint32_t number = heap_builder_add_type(layouts->heap, &type);
    if (class->loader_allocator)
        heap_builder_anchor_type(layouts->heap, number, class->loader_allocator);
    return number;
}

static struct clr_layout *make_layout(struct clr_layouts *layouts, const struct clr_class *class)
{
    g_autoptr(GArray) slots = g_array_new(false, false, sizeof(struct clr_slot));
    enum clr_form form = form_of(layouts->reader, class);
    if (class->base_bytes < SMALLEST_BASE_BYTES || class->base_bytes > MOST_BASE_BYTES ||
        class->element_bytes > UINT16_MAX || !read_slots(layouts, class, form, slots))
        return NULL;

    struct clr_layout *layout = g_malloc(sizeof *layout + slots->len * sizeof(struct clr_slot));
    *layout = (struct clr_layout){
        .address = class->address,
        .base_bytes = class->base_bytes,
        .element_bytes = class->element_bytes,
        .type = form == FORM_FREE_SPACE ? HEAP_NONE : add_type(layouts, class),
        .form = form,
        .class = class,
        .slot_count = slots->len,
    };
    for (guint i = 0; i < slots->len; i++)
        layout->slots[i] = g_array_index(slots, struct clr_slot, i);
    return layout;
}

const struct clr_layout *clr_layout_of(struct clr_layouts *layouts, uint64_t address)
{
    void *layout = NULL;
    if (g_hash_table_lookup_extended(layouts->by_address, GSIZE_TO_POINTER(address), NULL, &layout))
        return layout;
    const struct clr_class *class = NULL;
    if (layouts->guessed)
        class = g_hash_table_lookup(layouts->guessed, GSIZE_TO_POINTER(address));
    else if (core_at(layouts->core, address, CLR_WORD_BYTES))
        class = clr_reader_class(layouts->reader, address);
    layout = class ? make_layout(layouts, class) : NULL;
    g_hash_table_insert(layouts->by_address, GSIZE_TO_POINTER(address), layout);
    return layout;
}
