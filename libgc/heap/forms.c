#include "libgc/heap/forms.h"

#include "libgc/heap/object.h"

struct forms_in_use forms_in_use;

static const char *find_layout_problem(const gcs_form *form)
{
    size_t tag_end = form->tag_offset + form->tag_size;

    if (form->size % WORD_BYTES != 0 || form->pointer_offset % WORD_BYTES != 0 ||
        form->pointer_offset >= form->size)
        return "has a form whose pointer is not aligned to 8 bytes";
    if (form->tag_size - 1 >= WORD_BYTES || form->tag_offset >= form->size ||
        form->tag_offset / WORD_BYTES != (tag_end - 1) / WORD_BYTES)
        return "has a form whose tag does not lie within one aligned word";
    if (form->tag_count == 0 || form->tag_count > GCS_MOST_TAGS)
        return "has a form with no tags, or more than 16";
    return NULL;
}

/* The tag is read as part of the little-endian word that contains it. */
static const char *compile_tags(const gcs_form *form, struct slot_rule *rule)
{
    uint64_t width = UINT64_MAX >> (64 - 8 * form->tag_size);
    unsigned position = form->tag_offset % WORD_BYTES * 8;

    rule->tag_mask = (form->tag_mask & width) << position;
    if (!rule->tag_mask)
        return "has a form with an empty tag mask";
    rule->tag_shift = __builtin_ctzll(rule->tag_mask);
    rule->first_tag = UINT64_MAX;
    for (size_t i = 0; i < form->tag_count; i++) {
        if (form->tags[i] & width & ~form->tag_mask)
            return "has a form with a tag that has bits outside its mask";
        rule->first_tag = min_size(rule->first_tag, (form->tags[i] & width) << position);
    }
    for (size_t i = 0; i < form->tag_count; i++) {
        uint64_t index =
            (((form->tags[i] & width) << position) - rule->first_tag) >> rule->tag_shift;
        if (index >= 64)
            return "has a form whose tags are more than 63 steps of the mask's lowest bit apart";
        rule->tag_set |= (uint64_t)1 << index;
    }
    return NULL;
}

const char *form_compile(const gcs_form *form, struct slot_rule *rule)
{
    if (!form || form->size == 0)
        return "has no form";
    if (form->trace) {
        *rule = (struct slot_rule){ .form = FORM_TRACED, .trace = form->trace };
        return NULL;
    }
    *rule = (struct slot_rule){ .form = FORM_TAGGED, .address_mask = UINTPTR_MAX };
    const char *problem = find_layout_problem(form);
    if (problem || (problem = compile_tags(form, rule)))
        return problem;

    rule->tag_distance =
        (ptrdiff_t)(form->tag_offset / WORD_BYTES) - (ptrdiff_t)(form->pointer_offset / WORD_BYTES);
    if (rule->tag_distance) {
        rule->form |= FORM_UNION;
        return NULL;
    }
    rule->address_mask = ~rule->tag_mask;
    return rule->tag_mask & UNTAGGED_BITS & ~(uintptr_t)(WORD_BYTES - 1)
               ? "has a form whose tag overlaps the address, in bits 3 to 46"
               : NULL;
}

void form_note_use(const struct slot_rule *rule)
{
    forms_in_use.forms |= rule->form;
    if (rule->form == FORM_TAGGED)
        forms_in_use.high_tag_bits |= rule->tag_mask & ~UNTAGGED_BITS;
}
