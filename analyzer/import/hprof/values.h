/* The text of byte and char arrays, for the names of threads and for a user who asked to see
 * values. */
#pragma once

#include "analyzer/import/hprof/classes.h"

#define JAVA_CODER_UTF16 1 /* in a String's field "coder" */

/* The dump has chars big-endian, but a String's bytes as they lay in memory. */
enum java_coding { JAVA_LATIN1, JAVA_UTF16, JAVA_CHARS };

/* Reads at most `limit` characters, appends them as UTF-8, and returns their number. */
uint64_t java_append_text(GString *text, struct cursor *in, enum java_coding coding,
                          uint64_t limit);

/* Returns the first 200 characters of a byte or char array. */
char *java_text(const uint8_t *data, uint32_t length, enum hprof_basic_type element, bool is_utf16);

struct java_values *java_values_new(struct java_classes *classes);
void java_values_free(struct java_values *values);

/* For each array given to heap_builder_note_contents, in that order. */
void java_values_note_array(struct java_values *values, uint64_t id, enum hprof_basic_type element,
                            const uint8_t *data, uint32_t length);

/* A String says whether its bytes are Latin-1 or UTF-16. Other instances are ignored. */
void java_values_note_instance(struct java_values *values, const struct java_class *class,
                               struct cursor fields);

typedef struct java_values JavaValues; /* for g_autoptr(JavaValues) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JavaValues, java_values_free)
