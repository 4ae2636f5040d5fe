/* The forms in which a word can hold a reference, and the rules that decode them.
 *
 * A program describes its values with a gcs_form, which is compiled into a slot_rule when a type is
 * defined. In every form but a callback's, the address lies unshifted in bits 3 to 46 of one word,
 * the "slot". So whatever the form, adding a distance to the slot moves the reference. */
#pragma once

#include <gcscope/gc.h>

#include "libgc/os/os.h"

/* Flags. A reference that a callback reports has FORM_TRACED beside its own form. */
enum form {
    FORM_PLAIN = 0,
    FORM_TAGGED = 1, /* a tag says whether the slot holds a reference */
    FORM_UNION = 2,  /* with FORM_TAGGED: the tag is in another word, so the two can disagree */
    FORM_INTERIOR = 4,
    FORM_TRACED = 8,
};

/* The bits of a tagged word that may be part of a heap address, and the low tag. */
#define UNTAGGED_BITS (((uintptr_t)1 << 47) - 1)

struct slot_rule {
    uint64_t tag_mask, first_tag;
    uint64_t tag_set; /* bit n: `first_tag + (n << tag_shift)` marks a reference */
    uintptr_t address_mask;
    ptrdiff_t tag_distance; /* in words, from the slot */
    unsigned tag_shift;
    unsigned form;
    void (*trace)(void *value, gcs_tracer *tracer);
};

/* What the program has declared so far, so that others pay for none of it. Only ever added to. */
extern struct forms_in_use {
    _Atomic unsigned forms;
    _Atomic uintptr_t high_tag_bits; /* what a conservative scan must ignore in a word */
    _Atomic bool has_guessed; /* a barrier has given the marker a word that may be no object's */
} forms_in_use;

/* Returns NULL, or what is wrong with the form, to follow "field ...". */
const char *form_compile(const gcs_form *form, struct slot_rule *rule);

/* Before any object or root can have a slot with this rule. */
void form_note_use(const struct slot_rule *rule);

/* The address in a slot with FORM_TAGGED, or 0 if it holds no reference now. */
static ALWAYS_INLINE uintptr_t rule_decode(const struct slot_rule *rule, const uintptr_t *slot)
{
    uintptr_t word = __atomic_load_n(slot, __ATOMIC_RELAXED);
    uint64_t tag =
        rule->tag_distance ? __atomic_load_n(slot + rule->tag_distance, __ATOMIC_RELAXED) : word;
    uint64_t distance = (tag & rule->tag_mask) - rule->first_tag;

    /* Most forms have one tag, and need no shifts. */
    if (distance != 0) {
        if (rule->tag_set == 1)
            return 0;
        uint64_t index = distance >> rule->tag_shift;
        if (index >= 64 || !(rule->tag_set >> index & 1))
            return 0;
    }
    return word & rule->address_mask;
}

/* A word of the object that an interior pointer points into, or just past. It may be the header. */
static inline uintptr_t interior_word(uintptr_t pointer)
{
    return (pointer - 1) & ~(uintptr_t)(sizeof pointer - 1);
}
