/* A .NET heap snapshot is a trace whose keywords make the runtime collect, and list what lives. */
#include "analyzer/record/dotnet_program.h"
#include "analyzer/record/state.h"
#include "tracer/dotnet/dump_room.h"
#include "viewer/table/format.h"

#define DUMP_KEYWORDS                                                                    \
    (DOTNET_GC | DOTNET_TYPES | DOTNET_TYPE_NAMES | DOTNET_HEAP_DUMP | DOTNET_SURVIVAL | \
     DOTNET_COLLECT_NOW)

enum { SLOWEST_BYTES_PER_MS = 10000 };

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
                format_bytes(room->heap_bytes).text, format_bytes(room->spare_bytes).text, bound);
}

/* While any other trace is open, the runtime keeps the keywords of one that has stopped: it goes on
 * listing survivors, and takes the types that it has sent to be known. A trace that starts makes it
 * look again. */
static bool reset_keywords(struct dotnet_program *program, GError **error)
{
    static const struct dotnet_trace_request request = {
        1, 0, DOTNET_PATIENCE_MS, { { PROVIDER_RUNTIME, DOTNET_GC, LEVEL_INFO } }
    };
    g_autoptr(NettraceDecoder) decoder = dotnet_program_run_trace(program, &request, 0, error);
    return decoder;
}

/* The runtime answers the request only when the collection is over, so the trace can be stopped
 * at once. The main trace is not read meanwhile, and so learns of the collection in time. */
static bool capture(struct dotnet_program *program, GError **error)
{
    struct dump_room room = dump_room_measure(program->runtime->pid);
    struct dotnet_trace_request request = {
        .buffer_mb = dump_room_buffer_mb(&room),
        .rundown = DOTNET_GC | DOTNET_LOADER | DOTNET_END_RUNDOWN,
        .patience_ms = DOTNET_PATIENCE_MS + (int)(room.heap_bytes / SLOWEST_BYTES_PER_MS),
        .providers = { { PROVIDER_RUNTIME, DUMP_KEYWORDS, LEVEL_INFO } },
    };
    if (request.buffer_mb == 0)
        return refuse(&room, error);

    if (!reset_keywords(program, error))
        return false;
    g_autoptr(NettraceDecoder) decoder = dotnet_program_run_trace(
        program, &request, DECODE_HEAP_DUMPS | (program->trace ? 0 : DECODE_TIMELINE), error);
    if (!decoder)
        return false;
    reset_keywords(program, NULL);
    nettrace_decoder_flush(decoder);
    const struct nettrace_facts *facts = nettrace_decoder_facts(decoder);
    struct dump_outcome dump = nettrace_decoder_dumps(decoder);

    if (program->decoder && dump.collection)
        nettrace_decoder_expect_dump(program->decoder, dump.collection);
    if (!dump.collection && !facts->ended)
        return FAIL(error, "it ended before it had sent its heap");
    if (facts->lost_events)
        return FAIL(error, "the dump overflowed its buffer of %s, and lost %s events",
                    format_bytes((int64_t)request.buffer_mb << 20).text,
                    format_count((int64_t)facts->lost_events).text);
    if (!dump.collection)
        return FAIL(error,
                    "its runtime sent no heap; it may still be starting, or be shutting down");
    if (!nettrace_decoder_finish(decoder, error))
        return false;

    g_autofree char *text =
        g_strdup_printf("the snapshot paused process %d for %s", program->runtime->pid,
                        format_ms((double)dump.pause_ns / 1e6).text);
    if (!program->trace)
        program->recorder->state->request->say(text);
    return true;
}

bool dotnet_program_snapshot(struct dotnet_program *program, GError **error)
{
    g_autoptr(GError) failure = NULL;
    int64_t start_ns = recorder_now_ns(program->recorder);

    if (start_ns < program->rested_ns)
        return true;
    bool captured = capture(program, &failure);
    program->rested_ns = 2 * recorder_now_ns(program->recorder) - start_ns;
    if (!captured && program->trace) {
        /* A program that has come to its end in the meantime has not failed. */
        if (!dotnet_program_poll(program, error))
            return false;
        if (program->trace->closed || nettrace_decoder_facts(program->decoder)->ended)
            return true;
    }
    return recorder_snapshot_done(program->recorder, program->process, failure, error);
}
