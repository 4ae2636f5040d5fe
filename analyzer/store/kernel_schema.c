/* The tables of `record --kernel`; docs/kernel.md explains each column. */
#include "analyzer/store/schema.h"

const struct schema_part schema_kernel = {
    .tables = "CREATE TABLE kernel_pauses (process INTEGER, start_ns INTEGER, collection INTEGER,"
              " cpu_ns INTEGER, runqueue_ns INTEGER, blocked_ns INTEGER, page_faults INTEGER,"
              " major_faults INTEGER, PRIMARY KEY (process, start_ns)) WITHOUT ROWID;"
              "CREATE TABLE memory_calls (process INTEGER, time_ns INTEGER, thread INTEGER,"
              " call TEXT, effect TEXT, address INTEGER, bytes INTEGER, detail TEXT);",
};
