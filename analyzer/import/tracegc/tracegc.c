/* The output of `node --trace-gc`, and the last collections that V8 prints when its heap runs out.
 * Each heap that the log tells of becomes a process: that of a main thread, or of a worker. */
#include "analyzer/base/progress.h"
#include "analyzer/import/heap_import.h"
#include "analyzer/import/log_format.h"
#include "analyzer/import/log_lines.h"
#include "analyzer/import/tracegc/entry.h"
#include "table/format.h"

#define RECAP_TITLE "<--- Last few GCs --->"
#define OUT_OF_HEAP "JavaScript heap out of memory"

enum { LONGEST_RECAP = 8, MOST_HEAPS = 10000 };

struct logged_heap {
    int64_t pid;
    uint64_t isolate;
    int64_t start_unix_ns; /* 0 unless a carrier of the log has told the time */
    GArray *entries;
    bool has_run_out;
    bool is_only_recap; /* the log has no more of it than its last few collections */
};

struct trace_log {
    const struct log_lines *lines;
    GPtrArray *heaps;    /* in order of their first entries */
    GHashTable *running; /* the latest of them for each pid and isolate */
    struct logged_heap *latest;
    bool is_in_recap, has_too_many_heaps;
    size_t unreadable, first_unreadable_line;
};

static guint hash_heap(const void *pointer)
{
    const struct logged_heap *heap = pointer;
    return (guint)((heap->isolate >> 4) + (uint64_t)heap->pid * 31);
}

static gboolean is_same_heap(const void *one, const void *other)
{
    const struct logged_heap *a = one, *b = other;
    return a->pid == b->pid && a->isolate == b->isolate;
}

static void free_heap(void *heap)
{
    g_array_unref(((struct logged_heap *)heap)->entries);
    g_free(heap);
}

static const struct trace_entry *entry_from_end(const struct logged_heap *heap, guint back)
{
    return &g_array_index(heap->entries, struct trace_entry, heap->entries->len - 1 - back);
}

/* A fatal error repeats the last entries, on standard error. */
static bool is_repeated(const struct logged_heap *heap, const struct trace_entry *entry)
{
    for (guint back = 0; back < MIN(heap->entries->len, LONGEST_RECAP); back++) {
        const struct trace_entry *known = entry_from_end(heap, back);
        if (known->end_ns == entry->end_ns &&
            known->collection.pause_ns == entry->collection.pause_ns &&
            known->collection.before_bytes == entry->collection.before_bytes)
            return true;
    }
    return false;
}

/* A container that restarts has the same pid again, and perhaps the same isolate. Its clock starts
 * afresh, though. */
static void take_entry(struct trace_log *log, const struct trace_entry *entry,
                       const struct log_line *line)
{
    struct logged_heap key = { .pid = entry->pid,
                               .isolate = entry->isolate,
                               .is_only_recap = log->is_in_recap };
    struct logged_heap *heap = g_hash_table_lookup(log->running, &key);

    if (heap && (log->is_in_recap || heap->is_only_recap) && is_repeated(heap, entry)) {
        log->latest = heap;
        return;
    }
    if (!heap || heap->has_run_out || entry->end_ns < entry_from_end(heap, 0)->end_ns) {
        if (log->heaps->len == MOST_HEAPS) {
            log->has_too_many_heaps = true;
            return;
        }
        if (line->stamp && log_read_time(line->stamp, log->lines->end, &key.start_unix_ns))
            key.start_unix_ns -= entry->end_ns;
        key.entries = g_array_new(false, false, sizeof *entry);
        heap = g_memdup2(&key, sizeof key);
        g_ptr_array_add(log->heaps, heap);
        g_hash_table_add(log->running, heap);
    }
    g_array_append_val(heap->entries, *entry);
    log->latest = heap;
}

static bool line_has(const struct log_line *line, const char *words)
{
    return memmem(line->text, (size_t)(line->end - line->text), words, strlen(words));
}

static void read_line(struct trace_log *log, const struct log_line *line)
{
    const char *at = line->text;
    struct trace_entry entry;

    for (enum entry_result result; (result = trace_entry_next(&at, line->end, &entry));) {
        if (result == ENTRY_READ)
            take_entry(log, &entry, line);
        else if (log->unreadable++ == 0)
            log->first_unreadable_line = log->lines->number;
    }
    if (at != line->text)
        return;
    if (line_has(line, RECAP_TITLE)) {
        log->is_in_recap = true;
        log->latest = NULL;
    } else if ((log->is_in_recap || log->heaps->len == 1) && line_has(line, "FATAL ERROR: ")) {
        /* The message names no process, so among several only the recap tells which died. */
        if (log->latest)
            log->latest->has_run_out = line_has(line, OUT_OF_HEAP);
        log->is_in_recap = false;
    }
}

static void add_collections(struct timeline *timeline, const struct logged_heap *heap)
{
    struct v8_ledger ledger = v8_ledger_new(timeline, UNRECORDED);
    int64_t end_ns = 0;

    for (guint i = 0; i < heap->entries->len; i++) {
        const struct trace_entry *entry = &g_array_index(heap->entries, struct trace_entry, i);
        struct v8_collection collection = entry->collection;
        /* The times are rounded, and pauses must not overlap. */
        collection.start_ns = MAX(entry->end_ns - collection.pause_ns, end_ns);
        end_ns = MIN(collection.start_ns + collection.pause_ns, GREATEST_FIGURE / 2);
        v8_ledger_add(&ledger, &collection, NULL, 0);
    }
    if (heap->has_run_out)
        timeline_add_failed_allocation(
            timeline, &(struct failed_allocation){
                          .time_ns = end_ns,
                          .bytes = UNRECORDED,
                          .committed_bytes = entry_from_end(heap, 0)->collection.committed_bytes });
}

static bool store_heap(struct store *store, int64_t process, const struct logged_heap *heap,
                       GError **error)
{
    struct process_info info = { .pid = heap->pid,
                                 .runtime = "v8",
                                 .start_unix_ns = heap->start_unix_ns };
    struct timeline *timeline = catalog_put_process(store, &info, &process, error)
                                    ? timeline_new(store, process, error)
                                    : NULL;
    if (!timeline)
        return false;
    timeline_queue_rows(timeline);
    add_collections(timeline, heap);
    return timeline_close(timeline, error) &&
           (!heap->is_only_recap ||
            catalog_warn(store, process, false, error,
                         "the log has only the last few collections before the crash; "
                         "`gcscope record -- node ...` gets them all, and what allocated"));
}

static bool store_log(struct import *import, const struct trace_log *log, GError **error)
{
    if (log->heaps->len == 0)
        return FAIL(error,
                    "none of its collections can be read, from line %zu on; gcscope reads the "
                    "output of --trace-gc, and not that of --trace-gc-nvp",
                    log->first_unreadable_line);
    if (log->has_too_many_heaps)
        return FAIL(error,
                    "it tells of more than %d heaps; pick out the lines of one pid with grep",
                    MOST_HEAPS);
    for (guint i = 0; i < log->heaps->len; i++) {
        if (!store_heap(import->store, i ? 0 : import->process, log->heaps->pdata[i], error))
            return false;
    }
    return !log->unreadable ||
           catalog_warn(import->store, 0, true, error,
                        "%s of the log's collections could not be read, the first at line %zu",
                        format_count((int64_t)log->unreadable).text, log->first_unreadable_line);
}

static bool run(struct import *import, GError **error)
{
    g_auto(LogLines) lines = log_lines_over(import->input->data, import->input->size);
    g_autoptr(GPtrArray) heaps = g_ptr_array_new_with_free_func(free_heap);
    g_autoptr(GHashTable) running = g_hash_table_new(hash_heap, is_same_heap);
    struct trace_log log = { .lines = &lines, .heaps = heaps, .running = running };
    struct read_pace pace = { .input = import->input };

    progress_begin("Reading the log", import->input->size);
    for (struct log_line line; log_lines_next(&lines, &line);) {
        read_line(&log, &line);
        read_pace_note(&pace, log_lines_offset(&lines));
    }
    return store_log(import, &log, error);
}

static bool recognise(const uint8_t *head, size_t size)
{
    g_auto(LogLines) lines = log_lines_over(head, size);
    struct trace_entry entry;

    for (struct log_line line; log_lines_next(&lines, &line);) {
        enum entry_result result = trace_entry_next(&line.text, line.end, &entry);
        if (result == ENTRY_READ || (result == ENTRY_UNREADABLE && entry.isolate))
            return true;
    }
    return false;
}

const struct importer importer_tracegc = { "log of node --trace-gc", recognise, run };
const struct log_format log_format_tracegc = { .reads_parts = false };
