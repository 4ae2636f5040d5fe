/* Reads a table's records straight from the pages of a SQLite file, several times as fast as a
 * query hands them out. The layout is that of https://sqlite.org/fileformat2.html.
 *
 * It knows only the usual case. At anything else, such as a real number, a record that overflows
 * its page or a page that makes no sense, it gives up. The caller then asks SQLite, which either
 * reads the record or says what is wrong. */
#pragma once

#include "analyzer/store/file/reader.h"

#define MOST_RECORD_FIELDS 32

struct record_field {
    enum { FIELD_NULL, FIELD_INTEGER, FIELD_TEXT } kind;
    int64_t value;    /* the integer, or the length of the text */
    const char *text; /* has no terminator, and lasts only for the visit */
};

/* A record has its primary key's columns first. The first two fields must be integers. */
struct btree_range {
    struct file_reader *file;
    uint32_t root_page;
    size_t field_count;
    int64_t first_field;                   /* of every record that is wanted */
    int64_t least_second, greatest_second; /* the bounds of their second field */
};

/* Returns false to end the walk. */
typedef bool record_visitor(const struct record_field *fields, void *context);

/* Visits the records in the table's order. Returns whether it has visited them all. */
bool btree_walk(const struct btree_range *range, record_visitor *visit, void *context);
