#include "analyzer/import/core/presented.h"

#include "analyzer/base/pattern.h"
#include "analyzer/import/core/layouts.h"

/* A run of UTF-16 units. */
struct presented_piece {
    uint64_t address, length;
};

/* A builder is its last chunk, and each chunk tells where in the text it starts. The pieces are
 * therefore listed from the last to the first. */
static bool list_chunks(struct clr_contents *contents, const struct value *builder, GArray *pieces)
{
    int64_t end = -1;
    uint64_t links_left = contents->heap->node_count;
    for (struct value chunk = *builder; end != 0;
         chunk = clr_field_value(contents, &chunk, "m_ChunkPrevious")) {
        struct value characters = clr_field_value(contents, &chunk, "m_ChunkChars");
        int64_t start = clr_field_value(contents, &chunk, "m_ChunkOffset").integer;
        int64_t length = clr_field_value(contents, &chunk, "m_ChunkLength").integer;
        if (chunk.kind == VALUE_UNKNOWN || characters.kind == VALUE_UNKNOWN)
            return false;
        if (characters.kind != VALUE_OBJECT || start < 0 || start > INT32_MAX ||
            (uint64_t)length > clr_length(contents, &characters) ||
            (end > 0 && start + length != end) || links_left-- == 0) {
            dump_note_damage(contents->dump,
                             "the chunks of the StringBuilder 0x%" PRIx64
                             " do not fit together, unless it was just being changed",
                             builder->id);
            return false;
        }
        struct presented_piece piece = { clr_elements_address(&characters), length };
        if (length > 0)
            g_array_append_val(pieces, piece);
        end = start;
    }
    return true;
}

/* Returns the number of characters appended, and takes the units that they used from `left`. */
static uint64_t append_units(const gunichar2 *units, uint64_t count, uint64_t limit, GString *text,
                             uint64_t *left)
{
    uint64_t used = 0, characters = 0;
    for (; used < count && characters < limit; characters++) {
        gunichar character = units[used++];
        if ((character & 0xfc00) == 0xd800 && used < count && (units[used] & 0xfc00) == 0xdc00)
            character = 0x10000 + ((character & 0x3ff) << 10 | (units[used++] & 0x3ff));
        text_append_character(text, character);
    }
    *left -= used;
    return characters;
}

uint64_t clr_append_text(struct clr_contents *contents, const struct value *owner, uint64_t limit,
                         GString *text)
{
    g_autoptr(GArray) pieces = g_array_new(false, false, sizeof(struct presented_piece));
    if (clr_shape_in(owner)->form != SHAPE_BUILDER) {
        struct presented_piece whole = { clr_elements_address(owner), clr_length(contents, owner) };
        g_array_append_val(pieces, whole);
    } else if (!list_chunks(contents, owner, pieces)) {
        return TEXT_UNKNOWN;
    }
    uint64_t length = 0;
    for (guint i = 0; i < pieces->len; i++)
        length += g_array_index(pieces, struct presented_piece, i).length;

    /* A character may take two units, and those may lie in different pieces. */
    uint64_t wanted = limit < length / 2 ? 2 * limit : length, copied = 0;
    g_autofree gunichar2 *units = g_new(gunichar2, wanted + 1);
    for (guint i = pieces->len; i-- > 0 && copied < wanted;) {
        const struct presented_piece *piece = &g_array_index(pieces, struct presented_piece, i);
        uint64_t count = MIN(piece->length, wanted - copied);
        if (!clr_read_bytes(contents, piece->address, units + copied, count * sizeof *units))
            return TEXT_UNKNOWN;
        copied += count;
    }
    uint64_t characters = append_units(units, copied, limit, text, &length);
    return characters + length;
}

/* The slots that are in use in an array, which may be a ring. */
struct window {
    struct value array;
    uint32_t first, count;
};

/* A ring's head and tail only ever count up, and wrap round as 32-bit numbers. */
static struct window find_window(struct clr_contents *contents, const struct value *items)
{
    const struct clr_shape *shape = clr_shape_in(items)->of;
    struct value owner = { .kind = VALUE_STRUCT, .type = &shape->type, .at = items->at };
    struct window window = { 0 };
    if (shape->form == SHAPE_DELEGATE) {
        window.array = clr_field_value(contents, &owner, "_invocationList");
        window.count = clr_field_value(contents, &owner, "_invocationCount").integer;
    } else if (shape->form == SHAPE_BAG_QUEUE) {
        window.array = clr_field_value(contents, &owner, "_array");
        window.first = clr_field_value(contents, &owner, "_headIndex").integer;
        window.count = clr_field_value(contents, &owner, "_tailIndex").integer - window.first;
    } else {
        struct value ends = clr_field_value(contents, &owner, "_headAndTail");
        window.array = clr_field_value(contents, &owner, "_slots");
        window.first = clr_field_value(contents, &ends, "Head").integer;
        window.count = clr_field_value(contents, &ends, "Tail").integer - window.first;
    }

    uint64_t length = clr_length(contents, &window.array);
    /* A segment that takes no more items has twice its length added to its tail. */
    if (shape->form == SHAPE_QUEUE_SEGMENT && window.count >= 2 * length)
        window.count -= 2 * length;
    /* A thread that takes from an empty bag moves the tail before the head for a moment. */
    if (shape->form == SHAPE_BAG_QUEUE && window.count == UINT32_MAX)
        window.count = 0;
    if (length == 0 || window.count > length) {
        dump_note_damage(contents->dump, "a %s has more entries than its array has room for",
                         shape->type.name);
        window.count = 0;
    }
    return window;
}

uint64_t clr_item_count(struct clr_contents *contents, const struct value *items)
{
    return find_window(contents, items).count;
}

struct value clr_item(struct clr_contents *contents, const struct value *items, uint64_t index)
{
    struct window window = find_window(contents, items);
    uint64_t length = clr_length(contents, &window.array);
    return length ? clr_element(contents, &window.array, (window.first + index) % length)
                  : CLR_ABSENT;
}

static void add_field(GArray *fields, const char *name, struct value value, bool is_internal)
{
    struct value_field field = { g_intern_string(name), value, .is_internal = is_internal };
    g_array_append_val(fields, field);
}

static struct value part_of(const struct clr_shape *part, uint64_t at)
{
    return (struct value){ .kind = VALUE_STRUCT, .type = &part->type, .at = at };
}

/* A delegate for a static method is its own target, and has the method in a second pointer. */
static void add_delegate(struct clr_contents *contents, const struct value *owner, GArray *fields)
{
    struct value others = clr_field_value(contents, owner, "_invocationList");
    if (clr_length(contents, &others) > 0) {
        add_field(fields, "Delegates", part_of(clr_shape_in(owner)->items, owner->at), false);
        return;
    }
    uint64_t second = clr_field_value(contents, owner, "_methodPtrAux").integer;
    const char *method = clr_reader_method(
        contents->reader,
        second ? second : (uint64_t)clr_field_value(contents, owner, "_methodPtr").integer);
    clr_check_reader(contents);
    add_field(fields, "Target",
              second ? (struct value){ .kind = VALUE_NULL }
                     : clr_field_value(contents, owner, "_target"),
              false);
    add_field(fields, "Method",
              method ? (struct value){ .kind = VALUE_WORD, .word = method } : CLR_UNKNOWN, false);
}

static struct value static_at(struct clr_contents *contents, const struct clr_field *field,
                              uint64_t address)
{
    if (field->kind != CLR_STRUCT)
        return clr_value_at(contents, field, address);
    uint64_t box = core_word(contents->core, address);
    return box ? (struct value){ .kind = VALUE_OBJECT, .id = box } : CLR_UNKNOWN;
}

static char *name_static(struct clr_contents *contents, const struct clr_field *field,
                         uint64_t thread_address)
{
    const char *name = field->name ? field->name : "?";
    const GArray *threads = thread_address ? clr_reader_process(contents->reader)->threads : NULL;
    for (guint i = 0; threads && i < threads->len; i++) {
        const struct clr_thread *thread = &g_array_index(threads, struct clr_thread, i);
        if (thread->address == thread_address)
            return g_strdup_printf("%s (thread %u)", name, thread->system_id);
    }
    return g_strdup(name);
}

static void add_statics(struct clr_contents *contents, const struct clr_class *class,
                        GArray *fields)
{
    const GArray *all = clr_reader_statics(contents->reader);
    for (guint i = 0; i < all->len; i++) {
        const struct clr_statics *statics = &g_array_index(all, struct clr_statics, i);
        for (guint j = 0; statics->type == class->address && j < class->fields->len; j++) {
            const struct clr_field *field = &g_array_index(class->fields, struct clr_field, j);
            uint64_t address = clr_static_address(statics, field);
            if (!address)
                continue;
            g_autofree char *name = name_static(contents, field, statics->thread);
            struct value_field found = { g_intern_string(name), static_at(contents, field, address),
                                         .is_static = true };
            g_array_append_val(fields, found);
        }
    }
    clr_check_reader(contents);
}

void clr_add_presented_fields(struct clr_contents *contents, const struct value *owner,
                              GArray *fields)
{
    const struct clr_shape *shape = clr_shape_in(owner);
    if (shape->form == SHAPE_STATICS)
        add_statics(contents, shape->class, fields);
    else if (shape->form == SHAPE_DELEGATE)
        add_delegate(contents, owner, fields);
    else if (shape->items)
        add_field(fields, "<items>", part_of(shape->items, owner->at), true);
}

static bool is_meant(const char *title, const char *name)
{
    size_t before = strlen(title) - strlen(name);
    return pattern_matches(name, title) ||
           (g_str_has_suffix(title, name) && strchr(".+", title[before - 1]));
}

void clr_add_classes(struct clr_contents *contents, const char *name, GArray *classes)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    const GArray *all = clr_reader_statics(contents->reader);
    for (guint i = 0; i < all->len; i++) {
        uint64_t type = g_array_index(all, struct clr_statics, i).type;
        const struct clr_shape *shape =
            g_hash_table_add(seen, GSIZE_TO_POINTER(type)) ? clr_shape_at(contents, type) : NULL;
        if (shape && is_meant(shape->type.name, name))
            add_field(classes, shape->type.name, part_of(shape->statics, type), false);
    }
    clr_check_reader(contents);
}
