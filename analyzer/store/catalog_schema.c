#include "analyzer/store/schema.h"

const struct schema_part schema_catalog = {
    .tables = "CREATE TABLE recording (writer TEXT);"
              "CREATE TABLE processes (id INTEGER PRIMARY KEY, pid INTEGER, name TEXT,"
              " runtime TEXT, runtime_version TEXT, start_unix_ns INTEGER, exit_status INTEGER,"
              " exit_signal INTEGER);"
              "CREATE TABLE sources (process INTEGER, format TEXT, name TEXT);"
              "CREATE TABLE capabilities (process INTEGER, name TEXT, PRIMARY KEY (process, name))"
              " WITHOUT ROWID;"
              "CREATE TABLE warnings (process INTEGER, incomplete INTEGER, message TEXT);",
};
