/* Ties the members of a struct to the columns of a plain table, by name. The writer, the reader and
 * the packs all work from these descriptions, which are in tables.c. */
#pragma once

#include <stddef.h>

#include "analyzer/store/query.h"

enum member_kind {
    MEMBER_FIGURE, /* signed; UNRECORDED is null */
    MEMBER_ID,     /* unsigned; 0 is null */
    MEMBER_PLAIN,  /* unsigned, and never null */
    MEMBER_REAL,   /* a double; NaN is null */
    MEMBER_TEXT,
    MEMBER_CHOICE, /* an enum that is stored by name */
};

struct row_column {
    const char *name;
    enum member_kind kind;
    size_t offset, width;
    const char *const *choices; /* by value; a NULL among them is stored as null */
    size_t choice_count;
};

/* What the first column is, by which a period picks its rows. */
enum row_key { KEY_NONE, KEY_COLLECTION, KEY_TIME };

#define MOST_ROW_COLUMNS 32

struct row_table {
    const char *name;
    size_t row_bytes;
    const struct row_column *columns; /* all but `process` */
    size_t column_count;
    enum row_key key;
    /* The table's primary key is the process and this many of the first columns, so a row replaces
     * an earlier one that has the same values there. 0 if it has no primary key. */
    unsigned unique_columns;
    bool packed;  /* see packs.h */
    bool bounded; /* it does not grow with time, so even a store without a file keeps it */
};

/* A member as 64 bits. A figure keeps its sign, and a text is its address. */
uint64_t row_get(const struct row_column *column, const void *row);

/* The same for each of `count` rows. */
void rows_get(const struct row_column *column, const void *rows, size_t count, size_t row_bytes,
              uint64_t *values);

/* Sets a member in each of `count` rows. A figure is cut down to fit the member, and to
 * GREATEST_FIGURE. */
void rows_set(const struct row_column *column, const uint64_t *values, size_t count, void *rows,
              size_t row_bytes);

static inline int64_t row_key_of(const struct row_table *table, const void *row)
{
    return *(const int64_t *)(const void *)((const char *)row + table->columns[0].offset);
}

/* Appends the names of the columns, with commas between them. */
void row_table_append_names(const struct row_table *table, GString *sql);

/* Fills in a cell for each column. */
void row_to_cells(const struct row_table *table, const void *row, struct cell *cells);

/* A name that is not among the column's choices is the first of them. */
uint64_t row_find_choice(const struct row_column *column, const char *name);

/* Fills a struct from a query's current row, which has the table's columns in order. */
void row_from_query(const struct row_table *table, sqlite3_stmt *query, GHashTable *texts,
                    void *row);

/* The texts in rows that were read are interned: equal ones are the same pointer, and they last as
 * long as the program. `texts` spares one thread the lock of g_intern_string. */
GHashTable *row_texts_new(void);
const char *row_intern(GHashTable *texts, const char *text);
