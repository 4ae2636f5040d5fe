/* The .gcsnap format: the reachable objects of one heap and their references. It has their
 * values only if those were asked for.
 *
 * A file is a little-endian snapshot_header and then records, each a tag byte and its fields. `u`
 * is an unsigned LEB128 number, `s` a zigzag one, and `text` a `u` length and that many bytes.
 * A `word` is a payload's distance from heap_base, in units of 8 bytes. Types come first, then
 * roots and handles, then segments and objects in address order, and SNAPSHOT_END last. Every
 * `word` names an object in the file.
 *
 * From version 2 on, a SNAPSHOT_SECTION may stand between any two records, and SNAPSHOT_END is
 * followed by zeros up to a multiple of 8 bytes and then by a snapshot_seal. */
#ifndef LIBGC_EVENTS_SNAPSHOT_H
#define LIBGC_EVENTS_SNAPSHOT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SNAPSHOT_MAGIC "\211GCSNAP\n"
enum { SNAPSHOT_VERSION = 2 };

enum snapshot_cause { SNAPSHOT_BY_PROGRAM, SNAPSHOT_BY_TOOL, SNAPSHOT_AT_EXIT, SNAPSHOT_AT_OOM };

struct snapshot_header {
    char magic[8];
    uint32_t version;
    uint32_t header_bytes; /* records start here */
    uint32_t pid;
    uint32_t cause;
    uint64_t unix_ns, monotonic_ns;
    uint64_t heap_base;
    uint64_t collections; /* the number of the latest one */
    uint64_t objects;     /* SNAPSHOT_OBJECT records in a whole file */
    char program[16];     /* the process's comm, NUL-padded */
};

enum snapshot_tag {
    /* u id, text name, u gcs_type_kind, u snapshot_type_flags, u field count, text each field's
     * name, u element field count, text each. A plain array of references has one element field,
     * with an empty name. */
    SNAPSHOT_TYPE = 1,
    /* u snapshot_root_kind, text name, u index in a root range plus one (else 0), u word */
    SNAPSHOT_ROOT = 2,
    /* u key's word, u value's word. The value is in the file because the key is. */
    SNAPSHOT_DEPENDENT = 3,
    /* u word minus the previous object's (or 0), u type, u size in words (header included),
     * u generation (as in schema.h) | snapshot_object_flags, [u length if an array],
     * [u stack if sampled], [8 bytes of hash if hashed], then for each
     * reference u slot + 1 and s target's word minus this word, then u 0.
     * Slots number the type's fields, then element 0's fields, then element 1's, and so on. */
    SNAPSHOT_OBJECT = 4,
    /* A committed segment: u space, u offset from heap_base in bytes, u bytes, u free bytes */
    SNAPSHOT_SEGMENT = 5,
    /* u references written, u unreachable objects (left out of the file), u their bytes */
    SNAPSHOT_END = 6,
    /* u kind, u length, and that many bytes. A reader skips the kinds that it does not know, so
     * optional data can be added without a new version. */
    SNAPSHOT_SECTION = 7,
};

/* Only a snapshot with values has these. */
enum snapshot_section {
    /* One for each type, straight after the header, and after that of its tail's elements:
     * text name, u id, u gcs_type_kind, u bytes before the tail, u the elements' type or 0,
     * u 1 if the elements are plain bytes, u member count, and for each member text name,
     * u snapshot_form, u bytes. */
    SNAPSHOT_SECTION_LAYOUT = 1,
    /* Follows the SNAPSHOT_OBJECT that it belongs to: u type, u length of the tail, the bytes of
     * each member, and then those of each element's members, or else the plain bytes. */
    SNAPSHOT_SECTION_VALUES = 2,
};

enum snapshot_form {
    SNAPSHOT_FORM_REFERENCE, /* the word as it is: an address, 0 or a tagged integer */
    SNAPSHOT_FORM_SIGNED,
    SNAPSHOT_FORM_UNSIGNED,
    SNAPSHOT_FORM_FLOAT,
    SNAPSHOT_FORM_BOOLEAN,
    SNAPSHOT_FORM_TEXT, /* UTF-8, up to the first NUL if there is one */
    SNAPSHOT_FORM_BYTES,
    SNAPSHOT_FORM_TAIL, /* has no bytes, and only names the tail */
    /* A value with a tag, in two words: its object's address or 0, and the word that holds that
     * address when there is one. */
    SNAPSHOT_FORM_TAGGED,
};

static inline bool snapshot_form_allows(enum snapshot_form form, size_t bytes)
{
    switch (form) {
    case SNAPSHOT_FORM_REFERENCE:
        return bytes == 8;
    case SNAPSHOT_FORM_TAGGED:
        return bytes == 16;
    case SNAPSHOT_FORM_SIGNED:
    case SNAPSHOT_FORM_UNSIGNED:
        return bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8;
    case SNAPSHOT_FORM_FLOAT:
        return bytes == 4 || bytes == 8;
    case SNAPSHOT_FORM_BOOLEAN:
        return bytes == 1;
    case SNAPSHOT_FORM_TEXT:
    case SNAPSHOT_FORM_BYTES:
        return bytes > 0;
    default:
        return form == SNAPSHOT_FORM_TAIL && bytes == 0;
    }
}

#define SNAPSHOT_SEAL_MARK "GCSNAPOK"

struct snapshot_seal {
    uint64_t checksum; /* of all that comes before: snapshot_checksum, starting from 0 */
    char mark[8];
};

/* Takes `count` more 8-byte words into a checksum. Each step is one-to-one in both the sum and the
 * word, so a change that stays within one word always changes the result. */
static inline uint64_t snapshot_checksum(uint64_t sum, const uint8_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t word;
        __builtin_memcpy(&word, words + i * sizeof word, sizeof word);
        sum += (word + 1) * 0xbf58476d1ce4e5b9u;
        sum = (sum << 29 | sum >> 35) * 0x94d049bb133111ebu;
    }
    return sum;
}

/* A type with a flexible tail counts as an array. */
enum snapshot_type_flags { SNAPSHOT_TYPE_ARRAY = 1, SNAPSHOT_TYPE_FINALIZABLE = 2 };

/* A sampled object's stack is an id among the process's event definitions, so it has a meaning
 * only inside a recording. Strings and arrays without references are hashed, with a key that is not
 * stored: within one file, equal hashes mean equal contents. */
enum snapshot_object_flags {
    SNAPSHOT_GENERATION_MASK = 7,
    SNAPSHOT_OBJECT_SAMPLED = 8,
    SNAPSHOT_OBJECT_HASHED = 16
};
enum { SNAPSHOT_LARGEST_HASHED = 1 << 20 };

enum snapshot_root_kind {
    SNAPSHOT_ROOT_SLOT,  /* from gcs_add_root */
    SNAPSHOT_ROOT_STACK, /* a conservative word; the name says which thread or fiber */
    SNAPSHOT_ROOT_STRONG_HANDLE,
    SNAPSHOT_ROOT_PINNED_HANDLE,
    SNAPSHOT_ROOT_WEAK_HANDLE, /* keeps nothing alive; written if its target is reachable anyway */
    SNAPSHOT_ROOT_FINALIZER_QUEUE,
};

#endif
