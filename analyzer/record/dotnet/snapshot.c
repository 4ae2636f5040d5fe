/* A .NET heap snapshot is a trace whose keywords make the runtime collect, and list what lives. */
#include "analyzer/record/dotnet/program.h"
#include "analyzer/record/state.h"
#include "analyzer/store/heap/save.h"
#include "table/format.h"
#include "tracer/dotnet/dump_room.h"

#define DUMP_KEYWORDS                                                                    \
    (DOTNET_GC | DOTNET_TYPES | DOTNET_TYPE_NAMES | DOTNET_HEAP_DUMP | DOTNET_SURVIVAL | \
     DOTNET_COLLECT_NOW)

enum { SLOWEST_BYTES_PER_MS = 10000, POLL_BUDGET_US = 50000, WAIT_SLICE_MS = 5 };

struct dotnet_dump {
    struct dotnet_trace *trace;
    struct nettrace_decoder *decoder;
    struct heap_builder *heap;
    uint32_t buffer_mb;
    int64_t start_ns, heard_us;
};

static bool refuse(const struct dump_room *room, GError **error)
{
    g_autofree char *bound =
        room->limit_bytes < 0
            ? g_strdup("on this machine")
            : g_strdup_printf("under its memory limit of %s", format_bytes(room->limit_bytes).text);

    return FAIL(error,
                ".NET buffers the whole dump inside the process, which would take about %s, and "
                "only %s can be spared %s, so it could be killed. Give it more memory, or take the "
                "snapshot while its heap is smaller",
                format_bytes(MIN(room->heap_bytes, (int64_t)DUMP_MOST_MB << 20)).text,
                format_bytes(room->spare_bytes).text, bound);
}

/* While any other trace is open, the runtime keeps the keywords of one that has stopped: it goes on
 * listing survivors, and takes the types that it has sent to be known. A trace that starts makes it
 * look again. */
static bool reset_keywords(struct dotnet_program *program, int patience_ms, GError **error)
{
    struct dotnet_trace_request request = {
        1, 0, patience_ms, { { PROVIDER_RUNTIME, DOTNET_GC, LEVEL_INFO } }
    };
    return dotnet_program_run_trace(program, &request, error);
}

void dotnet_dump_free(struct dotnet_dump *dump)
{
    g_clear_pointer(&dump->trace, dotnet_trace_close);
    g_clear_pointer(&dump->decoder, nettrace_decoder_free);
    g_clear_pointer(&dump->heap, heap_builder_free);
    g_free(dump);
}

bool dotnet_dump_has_begun(const struct dotnet_dump *dump)
{
    return nettrace_decoder_dumps(dump->decoder).begun_collection;
}

/* The runtime answers the request only when the collection is over, so the trace can be stopped
 * at once. A process that is exiting cannot be asked any more, but still has the rest to send. */
static bool begin(struct dotnet_program *program, struct dotnet_dump *dump, GError **error)
{
    struct dump_room room = dump_room_measure(program->runtime->pid);
    struct dotnet_trace_request request = {
        .buffer_mb = dump->buffer_mb = dump_room_buffer_mb(&room),
        .rundown = DOTNET_GC | DOTNET_LOADER | DOTNET_END_RUNDOWN,
        .patience_ms = DOTNET_PATIENCE_MS + (int)(room.heap_bytes / SLOWEST_BYTES_PER_MS),
        .providers = { { PROVIDER_RUNTIME, DUMP_KEYWORDS, LEVEL_INFO } },
    };
    if (request.buffer_mb == 0)
        return refuse(&room, error);
    /* The runtime serves one request at a time, and may be at another tool's snapshot. */
    if (!reset_keywords(program, request.patience_ms, error))
        return false;

    struct decoder_setup setup =
        dotnet_program_setup(program, DECODE_HEAP_DUMPS | (program->trace ? 0 : DECODE_TIMELINE));
    setup.unsaved_heap = &dump->heap;
    dump->decoder = nettrace_decoder_new(&setup);
    if (!(dump->trace = dotnet_trace_start(program->runtime, &request, error)))
        return false;
    dotnet_trace_ask_to_stop(dump->trace, NULL);
    dump->heard_us = g_get_monotonic_time();
    return true;
}

static bool is_whole(const struct dotnet_dump *dump)
{
    return dump->trace->closed || nettrace_decoder_facts(dump->decoder)->ended;
}

static bool receive(struct dotnet_program *program, struct dotnet_dump *dump, GError **error)
{
    int64_t until_us = g_get_monotonic_time() + POLL_BUDGET_US;

    while (!is_whole(dump) && g_get_monotonic_time() < until_us) {
        if (dotnet_trace_receive(dump->trace, WAIT_SLICE_MS))
            dump->heard_us = g_get_monotonic_time();
        if (!dotnet_decode(program->recorder, dump->trace, dump->decoder, error) ||
            !dotnet_may_wait(program->runtime, dump->heard_us + DOTNET_PATIENCE_MS * INT64_C(1000),
                             UINT_MAX, error))
            return false;
    }
    if (is_whole(dump))
        nettrace_decoder_flush(dump->decoder);
    if (program->decoder && dotnet_dump_has_begun(dump))
        nettrace_decoder_expect_dump(program->decoder,
                                     nettrace_decoder_dumps(dump->decoder).begun_collection);
    return true;
}

static bool save_heap(struct store *store, int64_t process, void *heap, GError **error)
{
    return heap_save(store, process, heap, error);
}

static bool hand_over(struct dotnet_program *program, struct dotnet_dump *dump, GError **error)
{
    const struct nettrace_facts *facts = nettrace_decoder_facts(dump->decoder);
    struct dump_outcome outcome = nettrace_decoder_dumps(dump->decoder);

    reset_keywords(program, DOTNET_PATIENCE_MS, NULL);
    if (!outcome.collection && !facts->ended)
        return FAIL(error, "it ended before it had sent its heap");
    if (facts->lost_events)
        return FAIL(error, "the dump overflowed its buffer of %s, and lost %s events",
                    format_bytes((int64_t)dump->buffer_mb << 20).text,
                    format_count((int64_t)facts->lost_events).text);
    if (!nettrace_decoder_finish(dump->decoder, error))
        return false;
    if (!outcome.collection || !dump->heap)
        return FAIL(error,
                    "its runtime sent no heap; it may still be starting, or be shutting down");
    recorder_save_snapshot(program->recorder, program->process, save_heap,
                           g_steal_pointer(&dump->heap), (GDestroyNotify)heap_builder_free);

    g_autofree char *text =
        g_strdup_printf("the snapshot paused process %d for %s", program->runtime->pid,
                        format_ms((double)outcome.pause_ns / 1e6).text);
    if (!program->trace)
        program->recorder->state->request->say(text);
    return true;
}

static bool end(struct dotnet_program *program, const GError *failure, GError **error)
{
    program->rested_ns = 2 * recorder_now_ns(program->recorder) - program->dump->start_ns;
    g_clear_pointer(&program->dump, dotnet_dump_free);
    if (failure && program->trace) {
        /* Ending a recording calls off the snapshot that it had just begun. */
        if (g_error_matches(failure, DOTNET_ERROR, DOTNET_ERROR_INTERRUPTED))
            return true;
        /* A program that has come to its end in the meantime has not failed. */
        if (!dotnet_program_poll(program, error))
            return false;
        if (program->trace->closed || nettrace_decoder_facts(program->decoder)->ended)
            return true;
    }
    return !failure ||
           recorder_snapshot_failed(program->recorder, program->process, failure, error);
}

bool dotnet_dump_poll(struct dotnet_program *program, GError **error)
{
    g_autoptr(GError) failure = NULL;

    if (receive(program, program->dump, &failure)) {
        if (!is_whole(program->dump)) {
            recorder_wake(program->recorder);
            return true;
        }
        hand_over(program, program->dump, &failure);
    }
    return end(program, failure, error);
}

/* Says what the snapshot will lack, or fails if the user has asked for a copy and nothing else. */
static bool do_without_copy(struct dotnet_program *program, const GError *cause, GError **error)
{
    struct recorder *recorder = program->recorder;
    if (interrupts_seen().count)
        return FAIL(error, "no snapshot of process %d: interrupted", program->runtime->pid);
    if (recorder->options->snapshot_route == SNAPSHOT_BY_COPY)
        return recorder_snapshot_failed(recorder, program->process, cause, error);
    g_autofree char *text = g_strdup_printf(
        "the snapshot of process %d will lack the names of fields, the classes of statics and the "
        "threads' stacks, because %s",
        program->runtime->pid, cause->message);
    recorder->state->request->say(text);
    return true;
}

bool dotnet_program_snapshot(struct dotnet_program *program, GError **error)
{
    g_autoptr(GError) failure = NULL;
    int64_t start_ns = recorder_now_ns(program->recorder);

    if (program->dump || program->process->unsaved_snapshots || start_ns < program->rested_ns)
        return true;
    const struct record_options *options = program->recorder->options;
    if (options->snapshot_only && options->snapshot_route != SNAPSHOT_BY_COLLECTION) {
        g_autoptr(GError) cause = NULL;
        if (dotnet_snapshot_by_copy(program, &cause))
            return true;
        if (!do_without_copy(program, cause, error))
            return false;
    }
    program->dump = g_new0(struct dotnet_dump, 1);
    program->dump->start_ns = start_ns;
    recorder_wake(program->recorder);
    return begin(program, program->dump, &failure) || end(program, failure, error);
}
