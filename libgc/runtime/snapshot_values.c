#include "libgc/runtime/snapshot_values.h"

#include "libgc/heap/members.h"
#include "libgc/heap/object.h"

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
        type->member_count,
    };
    const gcs_field *end = type->members + type->member_count;
    size_t bytes = text_bytes(type->name);

    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        bytes += number_bytes(numbers[i]);
    for (const gcs_field *member = type->members; member < end; member++)
        bytes += text_bytes(member->name) + number_bytes(member_form(member)) +
                 number_bytes(member_bytes(member));

    begin_section(out, SNAPSHOT_SECTION_LAYOUT, bytes);
    put_text(out, type->name);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        put_number(out, numbers[i]);
    for (const gcs_field *member = type->members; member < end; member++) {
        put_text(out, member->name);
        put_number(out, member_form(member));
        put_number(out, member_bytes(member));
    }
}

void put_layouts(struct snapshot_output *out)
{
    for (uint32_t id = 1; id < type_count; id++)
        put_layout(out, types[id]);
}

static void put_members(struct snapshot_output *out, const struct gcs_type *type, uintptr_t start)
{
    for (size_t i = 0; i < type->member_count; i++)
        put_bytes(out, (const void *)(start + type->members[i].offset),
                  member_bytes(&type->members[i]));
}

void put_values(struct snapshot_output *out, uintptr_t object)
{
    const struct gcs_type *type = object_type(object), *tail = type->tail;
    size_t length = tail ? object_length(object) : 0;
    size_t element_bytes = !tail ? 0 : is_plain_byte(tail) ? 1 : tail->member_bytes;
    uintptr_t elements = object + type->layout.size;

    begin_section(out, SNAPSHOT_SECTION_VALUES,
                  number_bytes(type->id) + number_bytes(length) + type->member_bytes +
                      length * element_bytes);
    put_number(out, type->id);
    put_number(out, length);
    put_members(out, type, object);
    if (element_bytes == 0)
        return;
    if (element_bytes == tail->layout.size && tail->member_count <= 1) {
        put_bytes(out, (const void *)elements, length * element_bytes);
        return;
    }
    for (size_t i = 0; i < length; i++)
        put_members(out, tail, elements + i * tail->layout.size);
}
