/* What the walk over the objects needs to know of each type: its size, where its references are,
 * and what they are called. A type is added to the heap when its layout is first asked for. */
#pragma once

#include "analyzer/import/core/reader.h"
#include "analyzer/model/heap/builder.h"

struct clr_slot {
    uint32_t offset, label;
};

enum clr_form {
    FORM_PLAIN,           /* `slots` are its references, if it has any */
    FORM_REFERENCE_ARRAY, /* each element is a reference */
    FORM_STRUCT_ARRAY,    /* `slots` are the references in each element */
    FORM_TEXT,            /* a string, or an array of bytes or characters: equal ones are waste */
    FORM_THREAD,          /* a plain object that stands for a thread */
    FORM_FREE_SPACE,      /* no object */
};

/* Every slot lies within the object or element. */
struct clr_layout {
    uint64_t address;
    uint32_t base_bytes, element_bytes;
    uint32_t type; /* in the heap */
    enum clr_form form;
    const struct clr_class *class;
    uint32_t slot_count;
    struct clr_slot slots[];
};

struct clr_layouts {
    const struct core *core;
    struct clr_reader *reader;
    struct heap_builder *heap;
    GHashTable *by_address; /* of struct clr_layout, or NULL for what is no type */
    size_t nameless_count;
    GHashTable *guessed; /* without a reader, the classes come from here; see guessed_types.h */
};

void clr_layouts_init(struct clr_layouts *layouts, const struct core *core,
                      struct clr_reader *reader, struct heap_builder *heap);
/* Takes over the table. Any word of such a class's objects may be a reference. */
void clr_layouts_guess(struct clr_layouts *layouts, GHashTable *guessed);
void clr_layouts_clear(struct clr_layouts *layouts);

/* NULL if no sound type has that address. */
const struct clr_layout *clr_layout_of(struct clr_layouts *layouts, uint64_t address);

/* A type's name, or a stand-in for it, as a new string. */
char *clr_class_title(const struct clr_class *class);
