/* The one table type: typed rows with units, which an analysis fills and the viewer draws.
 *
 * The caller makes the table and so decides how many rows it wants and whether they are kept
 * (table_new) or streamed (output_table). An analysis sets the columns, then adds rows:
 *
 *     static const struct column columns[] = { { .name = "name", .kind = COLUMN_TEXT },
 *                                              { .name = "bytes", .kind = COLUMN_BYTES } };
 *     table_set_columns(out, columns, G_N_ELEMENTS(columns));
 *     for (...)
 *         if (!TABLE_ADD(out, cell_text(name), cell_integer(bytes)))
 *             break;
 *
 * Text may be any bytes: it is copied here, and made harmless where it is drawn. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* JSON and CSV give numbers as they are. The comments show how people see them. */
enum column_kind {
    COLUMN_TEXT,        /* a name; shortened if the terminal is narrow */
    COLUMN_TREE,        /* a name, indented by the row's depth; JSON and CSV gain `depth` */
    COLUMN_PROSE,       /* sentences; wrapped under the row, never shortened */
    COLUMN_ID,          /* a string everywhere: text as it is, an integer as 0x7f3a10 */
    COLUMN_NUMBER,      /* 12345 or 1.5: ordinals, pids and whatever SQL returns */
    COLUMN_COUNT,       /* 12,345 */
    COLUMN_BYTES,       /* 1.2 MB */
    COLUMN_COUNT_DELTA, /* +12,345 */
    COLUMN_BYTES_DELTA, /* +1.2 MB */
    COLUMN_MS,          /* milliseconds, as 310 us, 4.25 ms or 1.20 s */
    COLUMN_TIME_MS,     /* milliseconds since the start, as 12.345 s */
    COLUMN_SHARE,       /* 0 to 1, as 12.3% */
    COLUMN_FLAG,        /* yes or no; true or false in JSON */
    /* A path, shown under the row. It has a line for each step, and tabs part the line into the way
     * there, the objects and their place in the source. The parts hold no control characters. */
    COLUMN_STEPS,
};

struct column {
    const char *name; /* in JSON and CSV, with its unit: "pause_ms" */
    enum column_kind kind;
    const char *heading; /* for people; by default the name without its unit */
    bool data_only;      /* in JSON and CSV alone. Text also drops columns that are all null. */
    /* The name of a data_only column, in whose place text shows this one. New columns come last,
     * so that those of CSV keep their positions. */
    const char *replaces;
    /* In text, each row is a paragraph that opens with this column's sentence. Its prose and steps
     * follow, each beside its heading. */
    bool is_headline;
};

enum cell_kind { CELL_NULL, CELL_INTEGER, CELL_REAL, CELL_TEXT };

/* Any column takes any cell. Null means not recorded. */
struct cell {
    enum cell_kind kind;
    bool is_exact; /* a real that is written with all its digits, and not only with 15 */
    union {
        int64_t integer;
        double real;
        const char *text;
    };
};

static inline struct cell cell_null(void)
{
    return (struct cell){ .kind = CELL_NULL };
}

static inline struct cell cell_integer(int64_t value)
{
    return (struct cell){ .kind = CELL_INTEGER, .integer = value };
}

/* NaN and the infinities, as from 0.0 / 0, are null. */
static inline struct cell cell_real(double value)
{
    return (struct cell){ .kind = __builtin_isfinite(value) ? CELL_REAL : CELL_NULL,
                          .real = value };
}

/* The nearest integer. */
static inline struct cell cell_whole(double value)
{
    return __builtin_fabs(value) < 0x1p63 ? cell_integer(__builtin_llround(value)) : cell_null();
}

/* For COLUMN_MS and COLUMN_TIME_MS. */
static inline struct cell cell_from_ns(int64_t ns)
{
    return cell_real((double)ns / 1e6);
}

/* NULL is null. */
static inline struct cell cell_text(const char *text)
{
    return (struct cell){ .kind = text ? CELL_TEXT : CELL_NULL, .text = text };
}

/* Null and text are 0. */
static inline double cell_number(struct cell cell)
{
    return cell.kind == CELL_INTEGER ? (double)cell.integer
           : cell.kind == CELL_REAL  ? cell.real
                                     : 0;
}

#define TABLE_UNLIMITED UINT64_MAX

struct table_warning {
    char *text;
    bool incomplete; /* the answer rests on incomplete input */
};

/* Read the fields freely; change them through the functions. */
struct table {
    uint64_t limit; /* rows wanted, so that an analysis need not sort more */
    struct column *columns;
    size_t column_count;
    size_t row_count;     /* rows held: all of them, unless the table is streamed */
    uint64_t added_count; /* rows accepted so far */
    uint64_t total_count; /* rows that the whole answer has, or 0 if nobody said */
    bool cut;             /* some row did not fit the limit */
    GPtrArray *notes;     /* of char * */
    GArray *warnings;     /* of struct table_warning */

    GArray *cells, *depths;
    GStringChunk *texts, *names;
    const char *recent_texts[251]; /* some of those in `texts` */
    /* If set, takes the rows whenever a batch is full. Returns false to want no more. */
    bool (*drain)(struct table *table, void *context);
    void *drain_context;
};

struct table *table_new(uint64_t limit);
void table_free(struct table *table);

/* Once, before the first row. The columns are copied. */
void table_set_columns(struct table *table, const struct column *columns, size_t count);

/* Returns false, and drops the row, if no more rows are wanted. */
bool table_add_row(struct table *table, unsigned depth, const struct cell *cells, size_t count);
#define TABLE_ADD(table, ...) TABLE_ADD_AT_DEPTH(table, 0, __VA_ARGS__)
#define TABLE_ADD_AT_DEPTH(table, depth, ...)                         \
    table_add_row(table, depth, (const struct cell[]){ __VA_ARGS__ }, \
                  sizeof((const struct cell[]){ __VA_ARGS__ }) / sizeof(struct cell))

/* Exchanges the rows held by two tables that have the same columns. */
void table_swap_rows(struct table *table, struct table *other);

/* Lets a table that was cut say "40 of 1,234 rows". */
void table_set_total(struct table *table, uint64_t row_count);

/* A sentence that belongs to the answer: under the table in text, in "notes" in JSON. */
void table_note(struct table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A sentence for stderr and "warnings", kept once. `incomplete` also makes the exit status 3. */
void table_warn(struct table *table, bool incomplete, const char *format, ...) G_GNUC_PRINTF(3, 4);
void table_take_warnings(struct table *table, const GArray *warnings);

/* The column's position, or -1. */
int table_find_column(const struct table *table, const char *name);

/* The cell in the named column, or null if there is no such column. */
struct cell table_get(const struct table *table, size_t row, const char *column);

static inline bool table_has_headlines(const struct table *table)
{
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->columns[i].is_headline && !table->columns[i].data_only)
            return true;
    }
    return false;
}

/* Whether the rows' depths mean something. */
bool table_is_tree(const struct table *table);

static inline const struct cell *table_row(const struct table *table, size_t row)
{
    return &g_array_index(table->cells, struct cell, row * table->column_count);
}

static inline unsigned table_depth(const struct table *table, size_t row)
{
    return g_array_index(table->depths, unsigned, row);
}

typedef struct table Table; /* for g_autoptr(Table) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)
