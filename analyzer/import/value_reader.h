/* How a format gives the contents of its objects. The build finds a reader with its importer: some
 * file in analyzer/import/NAME defines `const struct value_reader value_reader_NAME`.
 *
 * A reader tells only what is in an object: fields, elements and text. What a collection means is
 * data in the runtime's description; see analyzer/runtimes/collections.h. The rest of gcscope uses
 * both through analyzer/values/values.h. */
#pragma once

#include "analyzer/import/dump.h"
#include "analyzer/store/heap/heap.h"

/* A reader may put this at the start of a larger struct of its own. It lasts as long as the
 * reader, which makes only one for each type, because its address is used as a key. */
struct value_type {
    const char *name;
    const struct value_type *base; /* what it inherits from, or NULL; never a cycle */
    bool has_elements;             /* `length` and `element` apply */
    bool has_text;                 /* `text` applies, and stands for the whole value */
    bool has_bytes;                /* its elements are bytes, which may well spell a text */
};

enum value_kind {
    VALUE_ABSENT,  /* there is no such field or element */
    VALUE_UNKNOWN, /* there is one, but the dump does not record what it holds */
    VALUE_NULL,
    VALUE_BOOLEAN, /* in `integer` */
    VALUE_INTEGER,
    VALUE_UNSIGNED,  /* in `integer`, to be read without a sign */
    VALUE_CHARACTER, /* a code point or UTF-16 unit, in `integer` */
    VALUE_FLOAT,     /* in `real`, with the precision of 32 bits */
    VALUE_DOUBLE,
    VALUE_WORD,   /* a constant that is shown by its name, as `undefined` */
    VALUE_OBJECT, /* a reference to the object with this `id` */
    VALUE_STRUCT, /* has fields or elements, but lies inside an object and has no id */
};

struct value {
    enum value_kind kind;
    union {
        int64_t integer;
        double real;
        const char *word; /* lasts as long as the reader */
        uint64_t id;      /* as heap_id gives it */
    };
    /* A struct always has a type. An object may lack it until `locate` is called, so that a
     * reference which nobody follows costs nothing. For the other kinds it only gives a name. */
    const struct value_type *type;
    uint64_t at; /* the reader's own note of where an object or struct lies */
};

struct value_field {
    const char *name; /* lasts as long as the reader */
    struct value value;
    bool is_static;
    bool is_internal; /* the runtime's bookkeeping, which only `inspect --raw` shows */
};

/* `state` is what `open` returned. Each `owner` is an object or a struct that has its type. To
 * reach a field that a subclass hides, the caller replaces that type by one of its bases.
 *
 * A reader that finds nonsense calls dump_note_damage, and gives VALUE_ABSENT or nothing. */
struct value_reader {
    /* ERROR_NOT_RECORDED means that this dump holds no values. Its message says why. */
    void *(*open)(struct heap *heap, struct dump *dump, GError **error);
    void (*close)(void *state);

    /* Sets an object's `type` and `at` from its id. Returns false if the dump lacks the object.
     * It may turn the value into another kind, as for an object that stands for a number. */
    bool (*locate)(void *state, struct value *object);

    /* Appends each struct value_field. The fields of a class are its static variables. */
    void (*fields)(void *state, const struct value *owner, GArray *fields);
    /* A faster way to one of those; may be NULL. `name` comes from g_intern_string. */
    struct value (*field)(void *state, const struct value *owner, const char *name);

    uint64_t (*length)(void *state, const struct value *owner);
    /* `index` is below the length. A hole in a sparse array is VALUE_ABSENT. */
    struct value (*element)(void *state, const struct value *owner, uint64_t index);

    /* Appends the first `limit` characters as UTF-8. Returns how many the whole text has, or any
     * number above `limit` if that is costly to tell, or TEXT_UNKNOWN if the dump lacks it. */
    uint64_t (*text)(void *state, const struct value *owner, uint64_t limit, GString *text);

    /* The rest may be NULL. */

    /* What `inspect --raw` lists, in place of both the fields and the elements. */
    void (*raw_fields)(void *state, const struct value *owner, GArray *fields);
    /* The first index worth listing from `index` on, which is below the length, as the result is.
     */
    uint64_t (*next_index)(void *state, const struct value *owner, uint64_t index);
    /* Appends a few words that stand for an object, or for a text that the dump lacks, and quote at
     * most `limit` characters. Returns false to leave that to the caller, which counts entries. */
    bool (*summarise)(void *state, const struct value *owner, uint64_t limit, GString *text);
    /* Appends a sentence for each kind of thing that was asked for and is not in the dump. They
     * last as long as the reader. */
    void (*explain)(void *state, GPtrArray *sentences);
    /* For a format in which a class is no object: as values_classes in analyzer/values/classes.h.
     */
    void (*classes)(void *state, const char *name, GArray *classes);
};

#define TEXT_UNKNOWN UINT64_MAX

/* Texts are C strings in UTF-8, so NUL becomes its symbol, and half a surrogate pair U+FFFD. */
static inline void text_append_character(GString *text, gunichar character)
{
    if (character > 0 && character < 0x80)
        g_string_append_c(text, (char)character);
    else
        g_string_append_unichar(text, !character                      ? 0x2400
                                      : g_unichar_validate(character) ? character
                                                                      : 0xfffd);
}
