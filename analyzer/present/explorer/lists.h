/* Pages, filters and sorts a list of any length.
 *
 * A list in its own order costs only the rows that are shown. To filter or sort it, each row is
 * looked at once, and only its position and its key are kept. That scan runs for a moment at each
 * question, and the answer says how far it has come. So the browser can show progress, can drop a
 * scan by not asking again, and has its other questions answered in between. */
#pragma once

#include "analyzer/present/explorer/question.h"

/* A position is a row's number in the list's own order. Tables are new, or NULL after an error. */
struct row_source {
    uint32_t count;
    void *state;
    GDestroyNotify free_state;
    struct table *(*pick)(void *state, const uint32_t *positions, size_t count, GError **error);

    /* The rest is optional. This is for a list that is quicker to read in order, or in which some
     * positions have no row. It gives up to `most` rows from `first` on, and their positions. */
    struct table *(*read_on)(void *state, uint32_t first, size_t most, uint32_t *positions,
                             GError **error);
    /* Gives the keys by which these rows sort, without making the rows. Returns false if it has
     * none for the column. */
    bool (*keys)(void *state, const char *column, const uint32_t *positions, size_t count,
                 uint64_t *keys);
    /* Keeps those of the positions whose rows match, without making the rows, and returns their
     * number. `filter` is NULL only if the source `has_strays`. */
    size_t (*sift)(void *state, const char *filter, uint32_t *positions, size_t count);
    bool has_strays; /* some positions do not belong to the list, and `sift` drops them */
};

/* A source whose rows are those of a finished table, which it takes over. */
void source_of_table(struct row_source *source, struct table *table);

/* Adds the table "rows", and the texts "total", "offset" and "next". While a scan is under way, it
 * adds only the text "progress", from 0 to 1. */
bool answer_list(struct question *question, source_maker *make, GError **error);

/* Empties a snapshot's queue of lists. */
void lists_forget(GQueue *lists);
