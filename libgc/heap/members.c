#include "libgc/heap/members.h"

#include <stdlib.h>

#include "libgc/heap/object.h"

_Static_assert((int)GCS_SCALAR_SIGNED_ == SNAPSHOT_FORM_SIGNED &&
                   (int)GCS_SCALAR_UNSIGNED_ == SNAPSHOT_FORM_UNSIGNED &&
                   (int)GCS_SCALAR_FLOAT_ == SNAPSHOT_FORM_FLOAT &&
                   (int)GCS_SCALAR_BOOL_ == SNAPSHOT_FORM_BOOLEAN &&
                   (int)GCS_SCALAR_TEXT_ == SNAPSHOT_FORM_TEXT &&
                   (int)GCS_SCALAR_BYTES_ == SNAPSHOT_FORM_BYTES &&
                   (int)GCS_SCALAR_TAIL_ == SNAPSHOT_FORM_TAIL,
               "a snapshot has the forms as programs give them");

static int compare_offsets(const void *a, const void *b)
{
    size_t left = ((const struct member *)a)->offset, right = ((const struct member *)b)->offset;
    return (left > right) - (left < right);
}

static unsigned field_class(const gcs_field *field)
{
    return (unsigned)field->kind % (1u << GCS_SCALAR_SIZE_SHIFT_);
}

static size_t stated_bytes(const gcs_field *field)
{
    return (unsigned)field->kind >> GCS_SCALAR_SIZE_SHIFT_;
}

/* Fills in the member for the field's first element, and how many bytes the whole field has. */
static const char *read_field(const gcs_field *field, struct member *member, size_t *bytes)
{
    *member = (struct member){ .name = field->name ? field->name : "", .offset = field->offset };
    *bytes = WORD_BYTES;
    if (field->kind == GCS_FIELD_REFERENCE)
        return NULL;
    if ((int)field->kind == GCS_FIELD_INTERIOR_) {
        member->rule.form = FORM_INTERIOR;
        return NULL;
    }
    if (field_class(field) == GCS_FIELD_VALUE_) {
        const char *problem = form_compile(field->form, &member->rule);
        if (problem)
            return problem;
        member->form = SNAPSHOT_FORM_TAGGED;
        member->offset += field->form->pointer_offset;
        *bytes = stated_bytes(field) ? stated_bytes(field) : field->form->size;
        if (*bytes > field->form->size && field->form->size % WORD_BYTES != 0)
            return "has elements that are not aligned to 8 bytes";
        return *bytes % field->form->size ? "does not have the size of its form" : NULL;
    }
    if (field_class(field) == GCS_SCALAR_POINTER_)
        return "is a pointer, and no array: declare a reference with GCS_FIELD";
    member->form = field_class(field);
    *bytes = member->bytes = stated_bytes(field);
    return member_is_reference(member) || !snapshot_form_allows(member->form, *bytes)
               ? "has an unknown kind"
               : NULL;
}

static const char *find_misplacement(const gcs_type_spec *spec, const gcs_field *field,
                                     const struct member *member, size_t bytes)
{
    if (member->form == SNAPSHOT_FORM_TAIL)
        return spec->tail && field->offset == spec->object_size ? NULL : "is not the type's tail";
    if (spec->object_size < bytes || field->offset > spec->object_size - bytes)
        return "lies outside the type";
    return member_is_reference(member) && field->offset % WORD_BYTES != 0
               ? "is not aligned to 8 bytes"
               : NULL;
}

static void complain(const gcs_type_spec *spec, const char *name, size_t offset,
                     const char *problem)
{
    os_complain("field '%s' at offset %zu of type '%s' (%zu bytes) %s", name, offset, spec->name,
                spec->object_size, problem);
}

/* Only counts them if `members` is NULL. Returns false if a field is wrong. */
static bool expand_fields(const gcs_type_spec *spec, struct member *members, size_t *count)
{
    *count = 0;
    for (size_t i = 0; i < spec->field_count; i++) {
        const gcs_field *field = &spec->fields[i];
        struct member member;
        size_t bytes;
        const char *problem = read_field(field, &member, &bytes);
        if (problem || (problem = find_misplacement(spec, field, &member, bytes))) {
            complain(spec, member.name, field->offset, problem);
            return false;
        }
        size_t stride = member.form == SNAPSHOT_FORM_TAGGED ? field->form->size : 0;
        size_t elements = stride ? bytes / stride : 1;
        for (size_t at = 0; members && at < elements; at++, member.offset += stride) {
            member.index = elements > 1 ? at + 1 : 0;
            members[*count + at] = member;
        }
        *count += elements;
    }
    return true;
}

/* Scalars may overlap each other and references, as the members of a union do. */
static bool references_are_distinct(const gcs_type_spec *spec, const struct member *members,
                                    size_t count)
{
    const struct member *previous = NULL;

    for (const struct member *member = members; member < members + count; member++) {
        if (!member_is_reference(member))
            continue;
        if (previous && previous->offset == member->offset) {
            complain(spec, member->name, member->offset, "is listed twice");
            return false;
        }
        previous = member;
    }
    return true;
}

struct member *members_list(const gcs_type_spec *spec, size_t *count)
{
    if (!expand_fields(spec, NULL, count))
        return NULL;
    struct member *members = calloc(*count + 1, sizeof *members);
    if (!members)
        return NULL;
    expand_fields(spec, members, count);
    qsort(members, *count, sizeof *members, compare_offsets);
    if (references_are_distinct(spec, members, *count))
        return members;
    free(members);
    return NULL;
}
