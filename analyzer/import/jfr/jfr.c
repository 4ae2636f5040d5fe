/* Flight Recorder files. They may be joined end to end, as the chunks of a repository are. */
#include "analyzer/base/progress.h"
#include "analyzer/import/heap_import.h"
#include "analyzer/import/jfr/decoder.h"

/* The chunks of one JVM, which make one process. */
struct jfr_run {
    int64_t process, jvm_start, origin_unix_ns;
    struct jvm_heap heap;
    struct jfr_decoder *decoder; /* NULL until the first chunk */
    int64_t latest_chunk_unix_ns;
};

struct jfr_file {
    struct import *import;
    struct jfr_run run;
    struct jfr_chunk *chunk, *previous;
    size_t offset; /* of the next chunk */
    unsigned runs, unreadable, repeated;
    bool is_unfinished;
    GError *damage;
};

static bool end_run(struct jfr_file *file, bool ok, GError **error)
{
    struct jfr_run *run = &file->run;
    struct store *store = file->import->store;

    if (!run->decoder)
        return ok;
    jfr_decoder_finish(run->decoder);
    const struct jfr_facts *facts = jfr_decoder_facts(run->decoder);
    struct process_info process = { .pid = facts->pid,
                                    .name = facts->program,
                                    .runtime = "java",
                                    .runtime_version = facts->version,
                                    .start_unix_ns = run->origin_unix_ns };
    ok = timeline_close(run->heap.timeline, ok ? error : NULL) && ok &&
         catalog_put_process(store, &process, &run->process, error) &&
         jfr_decoder_warn(run->decoder, store, run->process, error);
    g_clear_pointer(&run->decoder, jfr_decoder_free);
    return ok;
}

static bool begin_run(struct jfr_file *file, int64_t jvm_start, GError **error)
{
    struct jfr_run *run = &file->run;
    struct store *store = file->import->store;

    *run = (struct jfr_run){ .process = file->runs++ ? 0 : file->import->process,
                             .jvm_start = jvm_start,
                             .origin_unix_ns = jfr_chunk_origin_unix_ns(file->chunk) };
    struct timeline *timeline =
        catalog_put_process(store, &(struct process_info){ 0 }, &run->process, error)
            ? timeline_new(store, run->process, error)
            : NULL;
    if (!timeline)
        return false;
    timeline_queue_rows(timeline);
    run->heap = jvm_heap_new(timeline);
    run->decoder = jfr_decoder_new(&run->heap, run->origin_unix_ns, JFR_EVERYTHING);
    return true;
}

/* Two dumps of one recording share their older chunks, which must not count twice. */
static bool decode_chunk(struct jfr_file *file, GError **error)
{
    struct jfr_run *run = &file->run;
    const struct jfr_chunk *chunk = file->chunk;
    int64_t jvm_start = jfr_chunk_jvm_start(chunk), start_unix_ns = chunk->header.start_unix_ns;
    bool is_other_jvm = jvm_start && run->jvm_start && jvm_start != run->jvm_start;

    if ((!run->decoder || is_other_jvm) &&
        !(end_run(file, true, error) && begin_run(file, jvm_start, error)))
        return false;
    if (start_unix_ns && start_unix_ns <= run->latest_chunk_unix_ns) {
        file->repeated++;
        return true;
    }
    run->jvm_start = run->jvm_start ? run->jvm_start : jvm_start;
    run->latest_chunk_unix_ns = MAX(run->latest_chunk_unix_ns, start_unix_ns);
    jfr_decoder_read(run->decoder, chunk, JFR_HEADER_BYTES);
    return true;
}

static void advance_to(struct jfr_file *file, const struct jfr_header *header)
{
    g_clear_pointer(&file->previous, jfr_chunk_free);
    if ((file->previous = file->chunk))
        file->previous->previous = NULL;
    file->chunk = jfr_chunk_new(header, file->previous);
}

/* Sets `damage` if the file cannot be read to its end. A chunk that its JVM never closed has no
 * size to go by, and ends where its records do. Returns whether there is anything to decode. */
static bool index_chunk(struct jfr_file *file)
{
    const uint8_t *data = file->import->input->data + file->offset;
    size_t left = file->import->input->size - file->offset;
    struct jfr_header header;

    if (!jfr_has_magic(data, left)) {
        FAIL(&file->damage, "what follows byte %zu is not part of a recording", file->offset);
        return false;
    }
    if (!jfr_header_read(data, left, &header, &file->damage))
        return false;
    advance_to(file, &header);
    size_t size = header.is_finished ? MIN(header.size, left) : left;
    if (!jfr_chunk_index(file->chunk, data, size, &file->damage)) {
        g_prefix_error(&file->damage, "the chunk at byte %zu cannot be read: ", file->offset);
        return false;
    }

    size_t end = file->chunk->indexed;
    if (header.is_finished && header.size > left)
        FAIL(&file->damage, "the recording is cut short at byte %zu", file->offset + left);
    else if (header.is_finished && end < header.size)
        FAIL(&file->damage, "the event at byte %zu is damaged", file->offset + end);
    const uint8_t *next =
        header.is_finished ? data + end : memmem(data + end, left - end, "FLR\0\0\2\0", 7);
    file->offset += next ? (size_t)(next - data) : left;
    file->is_unfinished |= !header.is_finished;

    bool is_readable = file->chunk->metadata && (header.start_unix_ns || file->run.decoder);
    file->unreadable += !is_readable && end > JFR_HEADER_BYTES;
    return is_readable;
}

static bool warn_of_gaps(struct jfr_file *file, GError **error)
{
    struct store *store = file->import->store;

    if (file->runs == 0)
        return FAIL(error, "%s%s",
                    file->damage ? file->damage->message : "its JVM did not close it",
                    file->unreadable || !file->damage
                        ? ", before the list of its event types, without which nothing can be read"
                        : "");
    if (file->damage)
        return catalog_warn(store, 0, true, error, "%s; later events are missing",
                            file->damage->message);
    if (file->is_unfinished || file->unreadable)
        return catalog_warn(store, 0, true, error,
                            "the JVM did not close the recording, as when it crashes, is killed or "
                            "still runs; its last events are missing");
    return !file->repeated ||
           catalog_warn(store, 0, false, error,
                        "%u of its chunks were left out, since they are repeated or out of order",
                        file->repeated);
}

static bool run(struct import *import, GError **error)
{
    struct jfr_file file = { .import = import };
    struct read_pace pace = { .input = import->input };
    bool ok = true;

    progress_begin("Reading events", import->input->size);
    while (ok && !file.damage && file.offset < import->input->size) {
        ok = !index_chunk(&file) || decode_chunk(&file, error);
        read_pace_catch_up(&pace, file.offset);
    }
    ok = end_run(&file, ok, error) && warn_of_gaps(&file, error);
    g_clear_pointer(&file.chunk, jfr_chunk_free);
    g_clear_pointer(&file.previous, jfr_chunk_free);
    g_clear_error(&file.damage);
    return ok;
}

const struct importer importer_jfr = { "Java Flight Recorder file (.jfr)", jfr_has_magic, run };
