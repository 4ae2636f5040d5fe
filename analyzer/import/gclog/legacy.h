/* The GC log of JDK 8 and before, as -Xloggc, -verbose:gc and -XX:+PrintGCDetails write it.
 *
 * A pause is a record in square brackets, with others nested in it. It is written bit by bit, so
 * the output of other flags, of the concurrent threads and of the program lands in its middle, and
 * may spread it over many lines. So this follows the brackets, and not the lines. */
#pragma once

#include "analyzer/import/gclog/reader.h"

#define MOST_BRACKETS 16

enum record_kind {
    RECORD_YOUNG,
    RECORD_MIXED,
    RECORD_FULL,
    RECORD_INITIAL_MARK, /* of CMS; G1's is a young collection */
    RECORD_REMARK,
    RECORD_CLEANUP,
};

/* What a record has told of its pause so far. */
struct pause_record {
    enum record_kind kind;
    enum jvm_collector collector;
    int64_t start_ns;
    const char *reason, *failure;
    bool starts_cycle;
    bool has_lone_size; /* the heap's size with no change, as in a pause of a CMS cycle */
    struct jvm_size heap;
    struct jvm_sizes sizes;
    int64_t duration_ns;
    size_t line_number;
};

enum bracket {
    BRACKET_PAUSE,
    BRACKET_YOUNG,
    BRACKET_OLD,
    BRACKET_METASPACE,
    BRACKET_STEP,  /* one of the JVM's that is of no interest */
    BRACKET_OTHER, /* perhaps the program's; it ends with its line at the latest */
};

struct legacy_state {
    struct pause_record record;
    enum bracket brackets[MOST_BRACKETS]; /* those that are open; the first is the record's */
    size_t depth;
    /* The collection that the lines after a record add to, and the open cycle; or UNRECORDED. */
    int64_t latest_number, cycle_number;
    bool expects_times;  /* the next [Times: ...] is the held pause's, not a concurrent phase's */
    bool awaits_remark;  /* the latest pause of a CMS cycle was its initial mark */
    bool has_shenandoah; /* as some builds of JDK 8 log it, in a format of its own */
    /* Each rotated file repeats the header, so only the record after it shows whose it is. */
    char *flags, *version;
    bool may_be_rotation; /* the header came after a line that tells of a new file */
};

/* ---- legacy.c ---- */

struct legacy_state *legacy_new(void);
void legacy_free(struct legacy_state *state);

/* Whether the line is one of such a log. */
bool legacy_read(struct log_reader *reader, struct text text);

/* Counts a record that is still open as unread. */
void legacy_give_up(struct log_reader *reader);

/* Whether the text, which follows a square bracket, begins the record of a pause. */
bool legacy_begins_pause(struct text text);

bool legacy_is_shenandoah(struct text text);

/* The last date and the last uptime in the text, as in "2024-05-17T09:30:00.123+0200: 1.250: ". */
struct log_time legacy_time(struct text text);

/* ---- legacy_records.c: from whole records to the timeline ---- */

void legacy_add_pause(struct log_reader *reader, const struct pause_record *record);

/* `text` follows "CMS-concurrent-" or "GC concurrent-", up to the closing bracket. */
void legacy_add_concurrent(struct log_reader *reader, struct text text, struct log_time time,
                           enum jvm_collector collector);

/* Takes what follows a square bracket outside any record, such as G1's sizes and phases. */
bool legacy_add_detail(struct log_reader *reader, struct text text, size_t indent);

bool legacy_read_header(struct log_reader *reader, struct text text);

/* As run_place, and gives the run the header that came before. */
int64_t legacy_place(struct log_reader *reader, struct log_time time);
