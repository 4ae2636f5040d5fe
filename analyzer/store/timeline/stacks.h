/* A process's stacks, with their frames' names. Any number may be passed as an id. */
#pragma once

#include "analyzer/model/timeline/terms.h"
#include "analyzer/store/store.h"

struct named_frame {
    struct frame frame;
    uint64_t address;
    /* "parse (reader.c:42)". Equal labels are the same pointer. */
    const char *label;
};

struct stacks {
    uint32_t count;
    uint32_t *callers, *locations; /* by stack; a caller's id is lower than its callee's */
    GArray *frames;                /* of struct named_frame, by location and then depth */
    GArray *first_frames;          /* of uint32_t, by location; one more marks the end */
    GStringChunk *texts;
};

/* They belong to the store. A process without stacks gives an empty set. */
const struct stacks *stacks_of(struct store *store, int64_t process, GError **error);

static inline uint32_t stacks_caller(const struct stacks *stacks, uint64_t stack)
{
    return stack < stacks->count ? stacks->callers[stack] : 0;
}

static inline uint32_t stacks_location(const struct stacks *stacks, uint64_t stack)
{
    return stack < stacks->count ? stacks->locations[stack] : 0;
}

/* A location's frames, innermost first: at least one, though it may be "(unknown)". */
const struct named_frame *stacks_frames(const struct stacks *stacks, uint64_t location,
                                        size_t *count);

/* The innermost frame. */
const struct named_frame *stacks_site(const struct stacks *stacks, uint64_t stack);

/* The frames after the first `skip`, innermost first and at most `most`, as "a <- b <- c". A frame
 * that repeats is given once, with its count. */
char *stacks_describe(const struct stacks *stacks, uint64_t stack, size_t skip, size_t most);

/* Gives SQL stack_site(process, stack) and stack_text(process, stack). */
bool stacks_show_to_sql(struct store *store, GError **error);
