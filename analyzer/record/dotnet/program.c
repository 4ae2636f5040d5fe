#include "analyzer/record/dotnet/program.h"

#include "analyzer/import/nettrace/process.h"
#include "analyzer/model/timeline/facts.h"
#include "analyzer/record/state.h"
#include "tracer/dotnet/locate.h"
#include "tracer/procfs.h"

#define MS INT64_C(1000000)
#define POLL_BUDGET_NS (50 * MS)
#define QUIET_NS (300 * MS) /* the runtime sends what it has every 100 ms */
#define FIRST_RUNDOWN_NS (500 * MS)
#define METHOD_RUNDOWN \
    (DOTNET_GC | DOTNET_LOADER | DOTNET_JIT | DOTNET_PRECOMPILED | DOTNET_END_RUNDOWN)

enum {
    BUFFER_MB = 256,
    RUNDOWN_BUFFER_MB = 1,
    WAIT_SLICE_MS = 5,
    BURST_GAP_MS = 2,
    DECODE_STEP_BYTES = 32 << 10
};

bool dotnet_check_options(const struct record_options *options, GError **error)
{
    if (options->snapshot_at_exit || options->snapshot_at_oom)
        return FAIL(error,
                    ".NET cannot take a snapshot at %s, because it does not signal that; "
                    "use --snapshot every=TIME, or gcscope snapshot -p",
                    options->snapshot_at_exit ? "exit" : "oom");
    if (options->allocations == ALLOCATIONS_ALL || options->sample_interval_bytes)
        return FAIL(error, ".NET samples allocations every 100 KB, so it cannot serve %s",
                    options->sample_interval_bytes ? "--sample-interval" : "--allocations all");
    return true;
}

static bool wants_allocations(const struct record_options *options)
{
    return options->allocations != ALLOCATIONS_OFF && options->keywords & KEYWORD_ALLOCATION;
}

/* Listing the survivors lengthens every pause, so it has to be asked for. */
static bool wants_lifetimes(const struct record_options *options)
{
    return wants_allocations(options) && options->keywords & KEYWORD_LIFETIME &&
           options->level == LEVEL_VERBOSE;
}

/* Pins, finalized objects and ticks all come with the verbose level, so they go together.
 * DOTNET_TYPES would name finalized types, but while it is on, heap dumps lose their names. */
static struct dotnet_trace_request main_request(const struct record_options *options)
{
    struct dotnet_trace_request request = {
        .buffer_mb = BUFFER_MB,
        .rundown = METHOD_RUNDOWN,
        .patience_ms = DOTNET_PATIENCE_MS,
        .providers = { { PROVIDER_RUNTIME, DOTNET_GC | DOTNET_EXCEPTIONS, LEVEL_INFO } },
    };
    struct dotnet_provider *runtime = &request.providers[0];

    runtime->keywords |= options->keywords & KEYWORD_THREAD ? DOTNET_THREADS : 0;
    runtime->keywords |= wants_lifetimes(options) ? DOTNET_SURVIVAL : 0;
    if (wants_allocations(options)) {
        runtime->keywords |= DOTNET_ALLOCATION_SAMPLES | DOTNET_JIT | DOTNET_LOADER;
        runtime->level = LEVEL_VERBOSE;
        if (options->keywords & KEYWORD_FINALIZER)
            request.providers[1] =
                (struct dotnet_provider){ PROVIDER_PRIVATE, DOTNET_GC, LEVEL_VERBOSE };
    }
    return request;
}

struct decoder_setup dotnet_program_setup(const struct dotnet_program *program, unsigned parts)
{
    const struct recorder *recorder = program->recorder;

    return (struct decoder_setup){
        .store = recorder->store,
        .process = program->process->id,
        .timeline = program->process->timeline,
        .names = program->names,
        .parts = parts,
        .follows_objects = parts == DECODE_TIMELINE && wants_lifetimes(recorder->options),
        .is_live = true,
        .origin_ns = recorder->origin_ns,
        .asked_ns = recorder_now_ns(recorder),
    };
}

static unsigned count_interruptions(void)
{
    return interrupts_seen().count;
}

/* This serves for a process that dies before the runtime can be asked: see learn_settings. */
static void note_heap_limit(const struct dotnet_program *program)
{
    g_auto(GStrv) environment = procfs_read_list(program->runtime->pid, "environ");
    int64_t limit_bytes = dotnet_heap_limit_in(environment);

    if (limit_bytes > 0)
        timeline_set_fact(program->process->timeline, FACT_HEAP_LIMIT, limit_bytes);
}

struct dotnet_program *dotnet_program_begin(struct recorder *recorder,
                                            struct dotnet_runtime *runtime, GError **error)
{
    struct dotnet_trace_request request = main_request(recorder->options);
    struct dotnet_program program = { .recorder = recorder,
                                      .runtime = runtime,
                                      .heard_ns = recorder_now_ns(recorder),
                                      .rundown_gap_ns = FIRST_RUNDOWN_NS };
    g_auto(GStrv) arguments = procfs_read_list(runtime->pid, "cmdline");
    g_autofree char *name = arguments ? clr_program_name(arguments) : NULL;
    g_autoptr(DotnetTrace) trace = NULL;

    runtime->interruptions = count_interruptions;
    if (!recorder->options->snapshot_only &&
        !(trace = dotnet_trace_start(runtime, &request, error)))
        return NULL;
    program.process = recorder_add_process(
        recorder, &(struct process_info){ .pid = runtime->pid, .name = name, .runtime = "dotnet" },
        error);
    if (!program.process)
        return NULL;

    program.process->claimed = true;
    program.names = clr_names_new(program.process->timeline);
    program.next_rundown_ns = program.heard_ns + FIRST_RUNDOWN_NS;
    if (trace) {
        program.trace = runtime->lasting_trace = g_steal_pointer(&trace);
        struct decoder_setup setup = dotnet_program_setup(&program, DECODE_TIMELINE);
        setup.asked_ns = program.heard_ns;
        program.decoder = nettrace_decoder_new(&setup);
        timeline_declare(program.process->timeline, CAPABILITY_COLLECTIONS);
        note_heap_limit(&program);
        if (wants_allocations(recorder->options))
            timeline_declare(program.process->timeline, CAPABILITY_ALLOCATIONS);
        if (request.providers[1].name)
            timeline_declare(program.process->timeline, CAPABILITY_FINALIZERS);
    }
    return g_memdup2(&program, sizeof program);
}

void dotnet_program_free(struct dotnet_program *program)
{
    program->runtime->lasting_trace = NULL;
    g_clear_pointer(&program->dump, dotnet_dump_free);
    g_clear_pointer(&program->trace, dotnet_trace_close);
    g_clear_pointer(&program->decoder, nettrace_decoder_free);
    clr_names_free(program->names);
    g_free(program);
}

bool dotnet_decode(struct recorder *recorder, struct dotnet_trace *trace,
                   struct nettrace_decoder *decoder, GError **error)
{
    size_t done = 0, taken = DECODE_STEP_BYTES;
    bool ok = true;

    while (ok && done < trace->size && taken >= DECODE_STEP_BYTES) {
        ok = nettrace_decoder_feed(decoder, trace->bytes + done, trace->size - done,
                                   DECODE_STEP_BYTES, &taken, error) &&
             recorder_make_room(recorder, error);
        done += taken;
    }
    dotnet_trace_consume(trace, done);
    return ok;
}

/* A process that is exiting cannot be asked any more, but still has the rest to send. */
static bool stop_and_drain(struct recorder *recorder, struct dotnet_trace *trace,
                           struct nettrace_decoder *decoder, GError **stalled, GError **error)
{
    unsigned interruptions = dotnet_interruptions(trace->runtime);
    int64_t deadline_us = g_get_monotonic_time() + DOTNET_PATIENCE_MS * 1000;

    if (!trace->closed && !nettrace_decoder_facts(decoder)->ended)
        dotnet_trace_ask_to_stop(trace, NULL);
    while (dotnet_decode(recorder, trace, decoder, error)) {
        if (trace->closed || nettrace_decoder_facts(decoder)->ended)
            return true;
        if (dotnet_trace_receive(trace, WAIT_SLICE_MS))
            deadline_us = g_get_monotonic_time() + DOTNET_PATIENCE_MS * 1000;
        if (!dotnet_may_wait(trace->runtime, deadline_us, interruptions, stalled))
            return true;
    }
    return false;
}

bool dotnet_program_run_trace(struct dotnet_program *program,
                              const struct dotnet_trace_request *request, GError **error)
{
    struct decoder_setup setup = dotnet_program_setup(program, 0);
    g_autoptr(NettraceDecoder) decoder = nettrace_decoder_new(&setup);
    g_autoptr(DotnetTrace) trace = dotnet_trace_start(program->runtime, request, error);
    GError *stalled = NULL;

    if (!trace || !stop_and_drain(program->recorder, trace, decoder, &stalled, error))
        return false;
    if (stalled)
        g_propagate_error(error, stalled);
    else
        nettrace_decoder_flush(decoder);
    return !stalled;
}

/* The runtime tells its settings, such as the heap's limit, only when a trace stops, and a process
 * that dies of that limit never gets there. So an empty trace is run once, for them alone. */
static void learn_settings(struct dotnet_program *program, int64_t now_ns)
{
    static const struct dotnet_trace_request request = { RUNDOWN_BUFFER_MB,
                                                         DOTNET_GC | DOTNET_END_RUNDOWN,
                                                         DOTNET_PATIENCE_MS,
                                                         { { "gcscope", 0, LEVEL_INFO } } };

    if (program->has_asked_for_settings || now_ns < program->next_rundown_ns)
        return;
    program->has_asked_for_settings = true;
    dotnet_program_run_trace(program, &request, NULL);
}

/* Methods that are precompiled, or older than the trace, are named only when a trace stops. A
 * process that is killed never gets there, so an empty trace is run now and then, ever less often.
 */
static void name_frames(struct dotnet_program *program, int64_t now_ns)
{
    static const struct dotnet_trace_request request = {
        RUNDOWN_BUFFER_MB, METHOD_RUNDOWN, DOTNET_PATIENCE_MS, { { "gcscope", 0, LEVEL_INFO } }
    };

    if (clr_names_resolve_frames(program->names) <= program->unnamed_frames ||
        now_ns < program->next_rundown_ns)
        return;
    dotnet_program_run_trace(program, &request, NULL);
    program->unnamed_frames = clr_names_resolve_frames(program->names);
    program->rundown_gap_ns *= 4;
    program->next_rundown_ns = now_ns + program->rundown_gap_ns;
}

bool dotnet_program_poll(struct dotnet_program *program, GError **error)
{
    struct dotnet_trace *trace = program->trace;

    if (program->dump && !dotnet_dump_poll(program, error))
        return false;
    if (!trace || (program->dump && !dotnet_dump_has_begun(program->dump)))
        return true;
    int64_t start_ns = recorder_now_ns(program->recorder);
    if (!dotnet_decode(program->recorder, trace, program->decoder, error))
        return false;
    /* The socket holds little, so a runtime with more to send needs a moment to refill it. */
    for (int wait_ms = 0; dotnet_trace_receive(trace, wait_ms); wait_ms = BURST_GAP_MS) {
        if (!dotnet_decode(program->recorder, trace, program->decoder, error))
            return false;
        program->heard_ns = recorder_now_ns(program->recorder);
        if (program->heard_ns - start_ns > POLL_BUDGET_NS) {
            recorder_wake(program->recorder);
            return true;
        }
    }
    if (start_ns - program->heard_ns > QUIET_NS && trace->size == 0)
        nettrace_decoder_flush(program->decoder);
    if (!program->dump && !trace->closed && !nettrace_decoder_facts(program->decoder)->ended) {
        learn_settings(program, start_ns);
        name_frames(program, start_ns);
    }
    return true;
}

bool dotnet_program_finish(struct dotnet_program *program, GError **error)
{
    struct recorder *recorder = program->recorder;
    g_autoptr(GError) stalled = NULL;

    bool drops_backlog = recorder_is_full(recorder);
    unsigned heeded = program->trace ? count_interruptions() : 0;

    while (program->dump && !drops_backlog && count_interruptions() == heeded) {
        if (!dotnet_dump_poll(program, error))
            return false;
    }
    g_clear_pointer(&program->dump, dotnet_dump_free);
    if (!program->trace)
        return true;
    if ((!drops_backlog &&
         !stop_and_drain(recorder, program->trace, program->decoder, &stalled, error)) ||
        !nettrace_decoder_finish(program->decoder, error))
        return false;
    clr_names_resolve_frames(program->names);
    if (drops_backlog || nettrace_decoder_facts(program->decoder)->ended)
        return true;
    if (stalled)
        return catalog_warn(recorder->store, program->process->id, true, error,
                            "the last events are missing: %s", stalled->message);
    return catalog_warn(recorder->store, program->process->id, true, error,
                        "process %d crashed or was killed while it was recorded, so its last "
                        "events are missing",
                        program->runtime->pid);
}
