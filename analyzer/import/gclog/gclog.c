/* The GC logs of HotSpot, in the format of any JDK. */
#include "analyzer/import/gclog/excerpt.h"
#include "analyzer/import/gclog/legacy.h"
#include "analyzer/import/gclog/parts.h"
#include "analyzer/import/gclog/unified.h"
#include "analyzer/import/heap_import.h"
#include "analyzer/import/log_format.h"
#include "table/format.h"

/* Takes a line that neither format knows, which is most often the program's. */
static void read_foreign(struct log_reader *reader, struct text text)
{
    struct text rest = text;

    /* A program may also tell of another's failure, so the collector must bear this one out. */
    if (reader->run.heap.timeline && reader->run.was_short_of_memory &&
        take_through(&rest, "java.lang.OutOfMemoryError: ") &&
        (text_starts(rest, "Java heap space") || text_starts(rest, "GC overhead limit")))
        run_add_failure(&reader->run);
    else if (text_find(text, ") Pause ") && text_find(text, "GC(") && text_find(text, "ms"))
        reader_count_unread(reader, reader->lines.number);
}

static void read_part(struct log_reader *reader, const struct input *part)
{
    struct read_pace pace = read_pace_begin(part);
    bool is_legacy = false; /* the latest line was, so the next is likely to be */

    reader->is_at_seam = reader->part;
    reader->part = part;
    reader->lines = log_lines_over(part->data, part->size);
    while (!reader->error && log_lines_next(&reader->lines, &reader->line)) {
        struct text text = { reader->line.text, reader->line.end };
        read_pace_note(&pace, log_lines_offset(&reader->lines));
        if (is_legacy && legacy_read(reader, text))
            continue;
        if (unified_read(reader, text))
            is_legacy = false;
        else if (!is_legacy && legacy_read(reader, text))
            is_legacy = true;
        else
            read_foreign(reader, text);
    }
    log_lines_clear(&reader->lines);
}

static bool warn_of_damage(const struct log_reader *reader, GError **error)
{
    struct store *store = reader->import->store;
    int64_t process = reader->runs > 1 ? 0 : reader->import->process;

    if (reader->is_cut &&
        !catalog_warn(store, process, true, error, "the log is cut short inside a collection"))
        return false;
    if (reader->unread_lines == 1)
        return catalog_warn(store, process, true, error,
                            "1 GC line could not be read, and is left out: %s",
                            reader->first_unread);
    return reader->unread_lines == 0 ||
           catalog_warn(store, process, true, error,
                        "%s GC lines could not be read, and are left out; the first is %s",
                        format_count((int64_t)reader->unread_lines).text, reader->first_unread);
}

static bool read_parts(struct log_reader *reader, GError **error)
{
    g_autoptr(GPtrArray) parts = gc_log_order_parts(reader->import->input);

    for (guint i = 0; i < parts->len && !reader->error; i++)
        read_part(reader, parts->pdata[i]);
    reader->line.is_cut = true; /* whatever is still open has no end */
    legacy_give_up(reader);
    if (reader->runs == 0 && reader->legacy->flags && reader->unread_lines == 0)
        legacy_place(reader, NO_LOG_TIME);
    run_close(reader);

    if (reader->error) {
        g_propagate_error(error, g_steal_pointer(&reader->error));
        return false;
    }
    if (reader->legacy->has_shenandoah)
        return FAIL(error,
                    "it is a log of Shenandoah on JDK 8, whose format gcscope does not read; "
                    "it reads Shenandoah's logs from JDK 11 on");
    if (!reader->knows_collections && reader->first_unread)
        return FAIL(error,
                    "it has no collection that can be read; the first GC line that cannot "
                    "is %s",
                    reader->first_unread);
    if (reader->knows_collections)
        return warn_of_damage(reader, error);
    g_autofree char *why = gc_log_explain_excerpt(reader->part->data, reader->part->size);
    return FAIL(error, "%s",
                why ? why : "it has a JVM's lines, but no whole collection; " MORE_LOG_ADVICE);
}

static bool run(struct import *import, GError **error)
{
    g_autofree struct log_reader *reader = g_new0(struct log_reader, 1);

    reader->import = import;
    reader->legacy = legacy_new();
    reader->names = g_string_chunk_new(4096);
    bool ok = read_parts(reader, error);
    g_string_chunk_free(reader->names);
    legacy_free(reader->legacy);
    g_free(reader->first_unread);
    return ok;
}

const struct importer importer_gclog = { "JVM GC log", gc_log_recognise, run };
const struct log_format log_format_gclog = { .reads_parts = true,
                                             .explain = gc_log_explain_excerpt };
