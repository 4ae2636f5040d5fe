/* One .NET process in a recording: its main trace, and the short ones for names and snapshots. */
#pragma once

#include "analyzer/import/nettrace/decoder.h"
#include "analyzer/record/source.h"
#include "tracer/dotnet/trace.h"

struct dotnet_program {
    struct recorder *recorder;
    struct dotnet_runtime *runtime;
    struct recorded_process *process;
    struct clr_names *names;

    /* Both are NULL for `gcscope snapshot`. */
    struct dotnet_trace *trace;
    struct nettrace_decoder *decoder;
    int64_t heard_ns; /* when the trace last had something */

    struct dotnet_dump *dump; /* NULL unless a heap is on its way */
    int64_t rested_ns;        /* when it has run for as long as its last snapshot took */
    int64_t next_rundown_ns, rundown_gap_ns;
    size_t unnamed_frames; /* after the last rundown */
    bool has_asked_for_settings;
};

/* Refuses options that .NET cannot serve. */
bool dotnet_check_options(const struct record_options *options, GError **error);

/* Starts to trace. The runtime stays the caller's. */
struct dotnet_program *dotnet_program_begin(struct recorder *recorder,
                                            struct dotnet_runtime *runtime, GError **error);
void dotnet_program_free(struct dotnet_program *program);

/* Takes in what has arrived. Once `trace->closed`, the program is to be finished. */
bool dotnet_program_poll(struct dotnet_program *program, GError **error);

/* Stops the trace unless it has ended, and stores the rest. */
bool dotnet_program_finish(struct dotnet_program *program, GError **error);

/* Returns when the runtime has made its collection. The heap comes with later polls. */
bool dotnet_program_snapshot(struct dotnet_program *program, GError **error);

/* Takes a snapshot from a copy of the process's memory. The error says why that is not possible. */
bool dotnet_snapshot_by_copy(struct dotnet_program *program, GError **error);

/* ---- What the program and its dump share ---- */

struct decoder_setup dotnet_program_setup(const struct dotnet_program *program, unsigned parts);
bool dotnet_decode(struct recorder *recorder, struct dotnet_trace *trace,
                   struct nettrace_decoder *decoder, GError **error);

/* Runs a trace from start to stop at once, for its names or for its effect on the runtime. */
bool dotnet_program_run_trace(struct dotnet_program *program,
                              const struct dotnet_trace_request *request, GError **error);

/* Takes in some of the heap. `program->dump` becomes NULL when that is over, well or badly. */
bool dotnet_dump_poll(struct dotnet_program *program, GError **error);

/* Until then the main trace must wait, or it would take the collection for an ordinary one. */
bool dotnet_dump_has_begun(const struct dotnet_dump *dump);
void dotnet_dump_free(struct dotnet_dump *dump);
