/* What the values of each type in a .gcsnap look like, from the sections at the file's start. */
#pragma once

#include "analyzer/import/value_reader.h"
#include "libgc/events/snapshot.h"

struct layout_member {
    const char *name; /* interned */
    enum snapshot_form form;
    uint64_t offset, bytes; /* among its owner's values */
};

/* A type is seen in several ways, and a value's type is one of these. */
struct layout_view {
    struct value_type type;
    const struct layout *layout;
    enum { VIEW_OBJECT, VIEW_TAIL, VIEW_ELEMENT } role;
};

struct layout {
    GArray *members;
    uint64_t member_bytes;
    const struct layout *element; /* of its tail, or NULL */
    uint64_t element_bytes;       /* among the values; 0 if elements declare nothing */
    bool has_byte_tail;
    const char *tail_name; /* interned */

    /* The second of each pair is for a tail of bytes that spell a text. */
    struct layout_view as_object[2], as_tail[2], as_element;
    char *name, *array_name;
};

/* Maps each type's id to its struct layout. It is empty if the snapshot holds no values. */
GHashTable *layouts_read(struct dump *dump);

/* If a section of this kind starts at `offset`, returns a cursor at its contents, and sets `end` to
 * where those end. The cursor covers only their first few numbers. Otherwise it has overrun. */
struct cursor section_at(struct dump *dump, uint64_t offset, enum snapshot_section kind,
                         uint64_t *end);
