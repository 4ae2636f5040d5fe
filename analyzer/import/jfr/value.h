/* Reading an event's fields by name, and the constants that they refer to. Whatever a JDK does not
 * have, or a damaged file lacks, is an absent value, and all that is asked of that is absent too.
 */
#pragma once

#include "analyzer/import/jfr/chunk.h"

struct jfr_value {
    const struct jfr_chunk *chunk;
    const struct jfr_type *type; /* NULL if it is absent */
    struct cursor at;
    bool is_pooled, is_array;
};

/* `value` may be a key, which is then looked up. */
struct jfr_value jfr_member(struct jfr_value value, const char *name);

/* The constant that a key stands for. Any other value is returned as it is. */
struct jfr_value jfr_resolve(struct jfr_value value);

/* The key of a constant, or 0 if the value is none. */
uint64_t jfr_key(struct jfr_value value);

/* Of a whole number or a boolean, with its sign. Anything else gives `otherwise`. */
int64_t jfr_integer(struct jfr_value value, int64_t otherwise);

/* A member that is a size or a count: UNRECORDED if it is absent, negative or absurd. */
int64_t jfr_figure(struct jfr_value value, const char *name);

/* A string, or a constant that wraps one, as a new string. Anything else gives NULL. */
char *jfr_text(struct jfr_value value);

/* A member that is a string, a number or a boolean, as a new string; or NULL. */
char *jfr_member_text(struct jfr_value value, const char *name);

#define JFR_MOST_PICKED 6

/* For types with many instances: finds up to six fields once, and then reads them in one pass. */
struct jfr_picker {
    const char *names[JFR_MOST_PICKED];
    const struct jfr_type *type; /* that `slots` was worked out for; clear it with the metadata */
    int8_t slots[32];            /* by field: its place in `names`, or -1 */
};

/* Steps over an instance of `type`. Each number is that of the field with the same place in
 * `names`: its key or its bits, and 0 if there is no such field. */
void jfr_pick(struct jfr_picker *picker, const struct jfr_type *type, struct cursor *in,
              uint64_t numbers[JFR_MOST_PICKED]);

/* The constant that has `key` among those of the type of `owner`'s field `name`. */
struct jfr_value jfr_constant(const struct jfr_chunk *chunk, const struct jfr_type *owner,
                              const char *name, uint64_t key);
