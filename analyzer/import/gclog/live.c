#include "analyzer/import/gclog/live.h"

#include "analyzer/import/gclog/unified.h"
#include "table/format.h"

struct live_log {
    struct log_reader reader;
    struct import import;
    struct input input;
};

struct live_log *live_log_new(const struct jvm_heap *heap, int64_t origin_ns)
{
    struct live_log *log = g_new0(struct live_log, 1);
    struct log_run *run = &log->reader.run;

    log->input.name = "its log";
    log->reader.part = log->import.input = &log->input;
    log->reader.import = &log->import;
    log->reader.names = g_string_chunk_new(4096);
    *run = run_new();
    run->heap = *heap;
    run->is_live = true;
    run->clock = CLOCK_IS_UPTIME;
    run->origin_ns = origin_ns;
    run->region_bytes = heap->region_bytes;
    return log;
}

void live_log_free(struct live_log *log)
{
    g_string_chunk_free(log->reader.names);
    g_clear_error(&log->reader.error);
    g_free(log->reader.first_unread);
    g_free(log->reader.run.version);
    g_free(log);
}

void live_log_read(struct live_log *log, const uint8_t *data, size_t size)
{
    struct log_reader *reader = &log->reader;

    reader->lines = log_lines_over(data, size);
    while (log_lines_next(&reader->lines, &reader->line))
        unified_read(reader, (struct text){ reader->line.text, reader->line.end });
    log_lines_clear(&reader->lines);
}

void live_log_flush(struct live_log *log)
{
    run_store_pause(&log->reader.run);
    run_store_collections(&log->reader, true);
}

bool live_log_finish(struct live_log *log, struct store *store, int64_t process, GError **error)
{
    struct log_reader *reader = &log->reader;

    run_store_pause(&reader->run);
    /* A recording may well end inside a collection, which is then no line that failed. */
    size_t unread_lines = reader->unread_lines;
    run_store_collections(reader, false);
    if (jvm_collector_is_z(reader->run.heap.collector))
        timeline_declare(reader->run.heap.timeline, CAPABILITY_STALLS);
    return unread_lines == 0 ||
           catalog_warn(store, process, true, error, "%s of the JVM's GC log could not be read",
                        format_counted((int64_t)unread_lines, "line").text);
}
