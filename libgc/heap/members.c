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
    size_t left = ((const gcs_field *)a)->offset, right = ((const gcs_field *)b)->offset;
    return (left > right) - (left < right);
}

/* Scalars may overlap each other and references, as the members of a union do. */
static const char *find_problem(const gcs_type_spec *spec, const gcs_field *member,
                                const gcs_field *previous_reference)
{
    size_t bytes = member_bytes(member);

    if ((int)member_form(member) == GCS_SCALAR_POINTER_)
        return "is a pointer, and no array: declare a reference with GCS_FIELD";
    if (!snapshot_form_allows(member_form(member), bytes) ||
        (member_form(member) == SNAPSHOT_FORM_REFERENCE && !member_is_reference(member)))
        return "has an unknown kind";
    if (member_form(member) == SNAPSHOT_FORM_TAIL)
        return spec->tail && member->offset == spec->object_size ? NULL : "is not the type's tail";
    if (spec->object_size < bytes || member->offset > spec->object_size - bytes)
        return "lies outside the type";
    if (!member_is_reference(member))
        return NULL;
    if (member->offset % WORD_BYTES != 0)
        return "is not aligned to 8 bytes";
    return previous_reference && previous_reference->offset == member->offset ? "is listed twice"
                                                                              : NULL;
}

bool members_sort(const gcs_type_spec *spec, gcs_field *sorted)
{
    const gcs_field *previous_reference = NULL;

    for (size_t i = 0; i < spec->field_count; i++) {
        sorted[i] = spec->fields[i];
        sorted[i].name = sorted[i].name ? sorted[i].name : "";
    }
    qsort(sorted, spec->field_count, sizeof *sorted, compare_offsets);
    for (const gcs_field *member = sorted; member < sorted + spec->field_count; member++) {
        const char *problem = find_problem(spec, member, previous_reference);
        if (problem) {
            os_complain("field '%s' at offset %zu of type '%s' (%zu bytes) %s", member->name,
                        member->offset, spec->name, spec->object_size, problem);
            return false;
        }
        if (member_is_reference(member))
            previous_reference = member;
    }
    return true;
}
