/* The words with which programs, in any language, mark an object whose work is over. The
 * words are in lower case. */
#pragma once

struct end_state_words {
    const char *const *over;   /* a flag of this name that is true, or a state of this name */
    const char *const *going;  /* a flag of this name that is false */
    const char *const *fields; /* patterns for the names of fields that hold a state */
    const char *const *cells;  /* patterns for types that keep a flag or a state in `value` */
    const char *const
        *misleading; /* patterns for types in which such a word means something else */
};

extern const struct end_state_words end_states;
