/* Steps through the JSON of a heap snapshot, which is too large to be built as a tree.
 * Running out of text overruns the cursor; other faults are errors. */
#pragma once

#include "analyzer/import/cursor.h"
#include "analyzer/import/heap_import.h"

/* Skips white space, and returns the next byte without taking it; 0 at the end. */
uint8_t scan_peek(struct cursor *in);

/* Takes the next byte if it is `wanted`. */
bool scan_take(struct cursor *in, uint8_t wanted);

/* Steps over a string, whose quote is next. */
void scan_skip_string(struct cursor *in);
void scan_skip_value(struct cursor *in);

/* The string that starts at `offset`, which was skipped whole, as new text. */
char *scan_string_at(const struct input *input, size_t offset);

/* Takes rows of `width` numbers from an array of them. */
struct row_taker {
    size_t width;
    void (*take)(void *context, const uint64_t *values, size_t row_count);
    void *context;
    /* Newer releases of V8 write an index from 2^31 on as if it had a sign. This undoes that. */
    bool wraps_negatives;
    GArray *marks; /* if not NULL, it gets a struct scan_mark every so often */
};

/* The number at `position` in a list is the first one from `offset` on. */
struct scan_mark {
    uint64_t position;
    size_t offset;
};

/* Reads an array of unsigned integers, on all cores. */
bool scan_rows(struct cursor *in, const struct row_taker *taker, struct read_pace *pace,
               GError **error);
