#include "analyzer/store/schema.h"

/* The index holds all but the data, so that a column's directory is read without its chunks. */
const struct schema_part schema_chunks = {
    .tables = "CREATE TABLE chunks (id INTEGER PRIMARY KEY, name TEXT, part INTEGER, field TEXT,"
              " first_row INTEGER, row_count INTEGER, least INTEGER, greatest INTEGER, data BLOB);"
              "CREATE INDEX chunks_in_order ON chunks"
              " (name, part, field, first_row, row_count, least, greatest);",
};
