/* Reads what `node --trace-gc` prints for one collection, as
 *
 *   [4711:0x5d2e000]  338 ms: Mark-Compact 45.9 (74.4) -> 36.2 (70.2) MB, 35.54 / 0.09 ms (...)
 * task
 *
 * An entry need not start its line, because V8 shares the stream with the program. A line may also
 * hold several, since V8 cuts those of a fatal error's "Last few GCs" short. */
#pragma once

#include "analyzer/import/tracegc/ledger.h"

struct trace_entry {
    int64_t pid;                     /* 0 if the entry names none */
    uint64_t isolate;                /* likewise */
    int64_t end_ns;                  /* since the isolate was made, in whole milliseconds */
    struct v8_collection collection; /* all but its start */
};

enum entry_result { ENTRY_NONE, ENTRY_READ, ENTRY_UNREADABLE };

/* Finds the next entry in the text from `*at` to `end`, and moves `*at` past it. */
enum entry_result trace_entry_next(const char **at, const char *end, struct trace_entry *entry);
