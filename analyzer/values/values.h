/* The contents of a snapshot's objects, read from its dump when they are asked for.
 *
 * Nothing here fails on the spot. After a fault the functions give VALUE_ABSENT or nothing, so call
 * values_check before trusting an answer. One thread at a time. */
#pragma once

#include "analyzer/import/value_reader.h"

/* `dump_path` is where the dump is now, or NULL for where it was. A source that holds no values
 * opens too: its objects then have their references for fields. */
struct values *values_open(struct heap *heap, const char *dump_path, GError **error);
/* Gives only references, without reading the dump. `lack` is the sentence that says why. */
struct values *values_open_references(struct heap *heap, const char *lack, GError **error);
void values_close(struct values *values);
bool values_check(struct values *values, GError **error);
/* The same, for the end of an answer. It also fails if the dump has been written to meanwhile. */
bool values_check_dump(struct values *values, GError **error);
bool values_dump_has_changed(const struct values *values);

struct heap *values_heap(const struct values *values);

/* NULL, or a sentence that says why the source gives only references. */
const char *values_lack(const struct values *values);

/* Tells the table what the dump lacks of all that has been asked for, and how to get it. */
void values_note_gaps(const struct values *values, struct table *out);

struct value value_of_node(struct values *values, uint32_t node);
uint32_t value_node(struct values *values, const struct value *value); /* or HEAP_NONE */

/* Gives an object its type. Returns whether the value has parts: fields, elements or text. An
 * object that the dump lacks becomes VALUE_UNKNOWN. The functions below call this themselves. */
bool value_locate(struct values *values, struct value *value);

GArray *value_fields(struct values *values, struct value *owner); /* of struct value_field */
/* The same, for `inspect --raw`. If the format has raw fields, they include any elements. */
GArray *value_raw_fields(struct values *values, struct value *owner);
bool values_have_raw_fields(const struct values *values);
/* `name` comes from g_intern_string. */
struct value value_field(struct values *values, struct value *owner, const char *name);

bool value_is_array(struct values *values, struct value *value);
uint64_t value_length(struct values *values, struct value *array); /* 0 if it is no array */
struct value value_element(struct values *values, struct value *array, uint64_t index);

/* Steps over a long gap in a sparse array. `index` is below the length, and so is the result. */
uint64_t value_next_index(struct values *values, const struct value *array, uint64_t index);

/* Appends the reader's own few words for an object that has been located, if it has any. */
bool value_summary(struct values *values, const struct value *value, uint64_t limit, GString *text);

/* If the value is a string, appends at most `limit` characters of it. `is_cut` may be NULL. */
bool value_text(struct values *values, struct value *value, uint64_t limit, GString *text,
                bool *is_cut);

/* What a box or an enum's constant stands for. Any other value stands for itself. */
struct value value_unwrapped(struct values *values, struct value value);

typedef struct values Values; /* for g_autoptr(Values) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Values, values_close)
