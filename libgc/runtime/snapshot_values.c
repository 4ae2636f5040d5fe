#include "libgc/runtime/snapshot_values.h"

#include "libgc/heap/walk.h"
#include "libgc/os/memcheck.h"

/* A traced value has no bytes that a reader could make sense of. */
static bool is_written(const struct member *member)
{
    return member->rule.form != FORM_TRACED;
}

static size_t written_bytes(const struct member *member)
{
    if (!member_is_reference(member) || !is_written(member))
        return member->bytes;
    return member->form == SNAPSHOT_FORM_TAGGED ? 2 * WORD_BYTES : WORD_BYTES;
}

static size_t all_written_bytes(const struct gcs_type *type)
{
    size_t bytes = 0;
    for (size_t i = 0; i < type->member_count; i++)
        bytes += written_bytes(&type->members[i]);
    return bytes;
}

static size_t written_count(const struct gcs_type *type)
{
    size_t count = 0;
    for (size_t i = 0; i < type->member_count; i++)
        count += is_written(&type->members[i]);
    return count;
}

static void begin_section(struct snapshot_output *out, enum snapshot_section kind, size_t bytes)
{
    put_number(out, SNAPSHOT_SECTION);
    put_number(out, kind);
    put_number(out, bytes);
}

/* An element of one byte that declares nothing is taken for a byte of text or data. */
static bool is_plain_byte(const struct gcs_type *element)
{
    return element->layout.size == 1 && element->member_count == 0;
}

static void put_layout(struct snapshot_output *out, const struct gcs_type *type)
{
    const struct gcs_type *tail = type->tail;
    const uint64_t numbers[] = {
        type->id,
        type->kind,
        type->layout.size,
        tail ? tail->id : 0,
        tail && is_plain_byte(tail),
        written_count(type),
    };
    const struct member *end = type->members + type->member_count;
    size_t bytes = text_bytes(type->name);

    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        bytes += number_bytes(numbers[i]);
    for (const struct member *member = type->members; member < end; member++)
        if (is_written(member))
            bytes += text_bytes(member->name) + number_bytes(member->form) +
                     number_bytes(written_bytes(member));

    begin_section(out, SNAPSHOT_SECTION_LAYOUT, bytes);
    put_text(out, type->name);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        put_number(out, numbers[i]);
    for (const struct member *member = type->members; member < end; member++) {
        if (!is_written(member))
            continue;
        put_text(out, member->name);
        put_number(out, member->form);
        put_number(out, written_bytes(member));
    }
}

void put_layouts(struct snapshot_output *out)
{
    for (uint32_t id = 1; id < type_count; id++)
        put_layout(out, types[id]);
}

/* An interior pointer is written as its object's address. */
static void put_member(struct snapshot_output *out, const struct member *member, uintptr_t at)
{
    if (member->rule.form == FORM_PLAIN) {
        put_bytes(out, (const void *)at, written_bytes(member));
    } else if (member->rule.form == FORM_INTERIOR) {
        uintptr_t object = heap_find_object(interior_word(slot_word(at)));
        put_bytes(out, object ? &object : (const void *)at, WORD_BYTES);
    } else if (is_written(member)) {
        uintptr_t words[] = { rule_decode(&member->rule, (const uintptr_t *)at),
                              memcheck_defined(slot_word(at)) };
        put_bytes(out, words, sizeof words);
    }
}

static void put_members(struct snapshot_output *out, const struct gcs_type *type, uintptr_t start)
{
    for (size_t i = 0; i < type->member_count; i++)
        put_member(out, &type->members[i], start + type->members[i].offset);
}

void put_values(struct snapshot_output *out, uintptr_t object)
{
    const struct gcs_type *type = object_type(object), *tail = type->tail;
    size_t length = tail ? object_length(object) : 0;
    size_t element_bytes = !tail ? 0 : is_plain_byte(tail) ? 1 : all_written_bytes(tail);
    uintptr_t elements = object + type->layout.size;

    begin_section(out, SNAPSHOT_SECTION_VALUES,
                  number_bytes(type->id) + number_bytes(length) + all_written_bytes(type) +
                      length * element_bytes);
    put_number(out, type->id);
    put_number(out, length);
    put_members(out, type, object);
    if (element_bytes == 0)
        return;
    if (element_bytes == tail->layout.size && tail->member_count <= 1 && !tail->forms) {
        put_bytes(out, (const void *)elements, length * element_bytes);
        return;
    }
    for (size_t i = 0; i < length; i++)
        put_members(out, tail, elements + i * tail->layout.size);
}
