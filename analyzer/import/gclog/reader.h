/* What the parts of the GC log importer share.
 *
 * A log has any number of runs, each of which becomes a process. Only the latest is open. A log
 * tells of a collection over many lines, among those of others, so a collection stays open until
 * it has ended and another has begun. The latest pause is held likewise, for the line that gives
 * its processor time. */
#pragma once

#include "analyzer/import/gclog/text.h"
#include "analyzer/import/importer.h"
#include "analyzer/import/jvm/heap.h"
#include "analyzer/import/log_lines.h"

#define MOST_OPEN_COLLECTIONS 8
#define MOST_PHASE_NAMES 48
#define NAME_SLOTS 256

/* When a line was written. Each is UNRECORDED if the line does not say. */
struct log_time {
    int64_t uptime_ns, unix_ns;
    bool may_be_monotonic; /* `uptime_ns` may count from the machine's start, not the JVM's */
};

#define NO_LOG_TIME ((struct log_time){ UNRECORDED, UNRECORDED, false })

struct log_collection {
    int64_t number;
    enum jvm_work work;
    const char *reason, *failure;
    int64_t start_ns, end_ns, pause_ns;
    int64_t live_bytes;
    struct jvm_size heap;
    struct jvm_sizes sizes;
    bool has_ended;
    bool is_pausing;         /* a line has announced a pause, and none has told its end */
    bool sizes_are_regions;  /* those of G1's spaces are counts, not yet bytes */
    enum jvm_space in_table; /* the generation that ZGC's rows now tell of, or JVM_SPACE_COUNT */
    unsigned phase_count;
    struct phase_use {
        const char *name;
        int32_t count;
    } phases[MOST_PHASE_NAMES];
};

struct log_run {
    struct jvm_heap heap; /* its timeline is NULL if no run is open */
    int64_t process, pid;
    char *version;
    bool is_live;   /* the timeline is a recorder's, so the run is never closed */
    bool has_setup; /* the log has the JVM's first lines */

    /* Times on the timeline are a line's uptime, or else its date, less `origin_ns`. */
    enum { CLOCK_IS_UNKNOWN, CLOCK_IS_UPTIME, CLOCK_IS_DATE } clock;
    int64_t origin_ns, start_unix_ns, latest_ns;

    struct log_collection open[MOST_OPEN_COLLECTIONS]; /* oldest first */
    size_t open_count;
    int64_t first_number, highest_number, collections;
    struct pause pause; /* held; its start is UNRECORDED if there is none */
    enum jvm_work pause_work;
    int64_t pauses, paused_until_ns, safepoint_ns;

    int64_t region_bytes;
    int64_t reclaimed_bytes; /* by ZGC or Shenandoah so far; UNRECORDED if the log does not say */
    const char *next_reason; /* told before the collection that it is for */
    const char *operation;   /* of the safepoint that has begun */
    bool was_short_of_memory;
};

struct log_reader {
    struct import *import;
    GError *error; /* the first; nothing more is read after it */
    struct log_run run;
    int64_t runs;
    bool knows_collections; /* some run has one, or has a header that says they are logged */
    struct legacy_state *legacy;

    const struct input *part; /* the file that is being read */
    struct log_lines lines;
    struct log_line line;
    size_t decorators_width; /* of the latest line that had a collection's number */
    bool is_at_seam; /* no collection has begun in this file, and another file came before it */

    size_t unread_lines;
    char *first_unread; /* where that is, as "line 12 of gc.log" */
    bool is_cut;

    GStringChunk *names;
    struct known_name {
        const char *text;
        size_t size;
    } recent_names[NAME_SLOTS];
};

/* ---- reader.c ---- */

/* A copy that lasts as long as the reader. Equal texts give the same pointer. NULL if the text is
 * too long or too odd to be one of the JVM's names. */
const char *reader_name(struct log_reader *reader, struct text text);

/* Counts a line that is the collector's, but cannot be read. `number` counts within the file. */
void reader_count_unread(struct log_reader *reader, size_t number);

/* ---- run.c ---- */

/* One that has no timeline yet. */
struct log_run run_new(void);

/* Gives a line's time on the timeline. It opens a run if there is none, or if the time has gone
 * back as it does when the JVM is started again. Without any time, events follow without a gap. */
int64_t run_place(struct log_reader *reader, struct log_time time);

/* Stores the open run, if there is one. The next line begins another. */
void run_close(struct log_reader *reader);

void run_add_safepoint(struct log_reader *reader, struct safepoint safepoint, int64_t end_ns);

/* An allocation has failed, at the time of the latest line. */
void run_add_failure(struct log_run *run);

/* ---- collections.c ---- */

struct log_collection *run_find_collection(struct log_run *run, int64_t number);

/* Adds those that have ended to the timeline first. This moves the others, so earlier pointers to
 * open collections are void. */
struct log_collection *run_open_collection(struct log_reader *reader, int64_t number);
void run_store_collections(struct log_reader *reader, bool only_ended);

/* Widens the collection to include that stretch of time. */
void collection_cover(struct log_collection *gc, int64_t start_ns, int64_t end_ns);

void run_add_pause(struct log_run *run, struct log_collection *gc, const char *name,
                   int64_t start_ns, int64_t duration_ns);
void run_store_pause(struct log_run *run);

/* `start_ns` may be UNRECORDED. `name` is from reader_name, or a literal. */
void run_add_phase(struct log_run *run, struct log_collection *gc, struct phase phase);

/* ---- For both formats ---- */

/* "14848K->2025K(16896K)", "14848K(16896K)->2025K(16896K)" or "56M(100%)->26M(46%)". */
bool take_size_change(struct text *text, struct jvm_size *size);

/* "Total time for which application threads were stopped: ...", after those words. */
bool read_stopped_time(struct log_reader *reader, struct text text, struct log_time time);
#define STOPPED_TIME_WORDS "Total time for which application threads were stopped: "
