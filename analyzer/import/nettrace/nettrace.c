/* Traces that .NET's EventPipe has written to a file. */
#include "analyzer/base/progress.h"
#include "analyzer/import/heap_import.h"
#include "analyzer/import/nettrace/decoder.h"

/* Gives the reason in `damage` if the trace breaks off. */
static bool read_blocks(const struct input *input, struct nettrace_decoder *decoder,
                        GError **damage, GError **error)
{
    const struct nettrace_facts *facts = nettrace_decoder_facts(decoder);
    struct read_pace pace = { .input = input };
    size_t taken = 1;

    progress_begin("Reading events", input->size);
    while (taken > 0 &&
           nettrace_decoder_feed(decoder, input->data + facts->bytes, input->size - facts->bytes,
                                 READ_PACE_BYTES, &taken, damage))
        read_pace_catch_up(&pace, facts->bytes);

    if (!*damage && !facts->ended)
        FAIL_WITH(damage, ERROR_TRUNCATED,
                  "the trace is cut short at byte %zu, as when its process crashes or is killed",
                  input->size);
    if (!*damage || (facts->begun && g_error_matches(*damage, GCSCOPE_ERROR, ERROR_TRUNCATED)))
        return true;
    g_propagate_error(error, g_steal_pointer(damage));
    return false;
}

static bool warn_of_gaps(struct import *import, const struct nettrace_facts *facts,
                         const GError *damage, bool lacks_names, GError **error)
{
    struct store *store = import->store;
    int64_t process = import->process;

    if (damage)
        return catalog_warn(store, process, true, error,
                            "%s; later events are missing, and so may be the names of methods",
                            damage->message);
    return (!facts->other_processes ||
            catalog_warn(store, process, false, error,
                         "the trace has several processes, and only %" PRId64 " was read",
                         facts->pid)) &&
           import_warn_of_rest(import, facts->bytes, error) &&
           (!lacks_names ||
            catalog_warn(store, process, false, error,
                         "stacks have no method names: the trace was recorded without a rundown"));
}

static bool decode(struct import *import, const struct decoder_setup *setup, GError **error)
{
    g_autoptr(NettraceDecoder) decoder = nettrace_decoder_new(setup);
    const struct nettrace_facts *facts = nettrace_decoder_facts(decoder);
    g_autoptr(GError) damage = NULL;

    if (!read_blocks(import->input, decoder, &damage, error) ||
        !nettrace_decoder_finish(decoder, error) || !timeline_flush(setup->timeline, error))
        return false;

    size_t unnamed = clr_names_resolve_frames(setup->names);
    bool lacks_names =
        unnamed > 0 && unnamed + 1 == timeline_locations(setup->timeline)->len &&
        catalog_has_capability(import->store, import->process, CAPABILITY_ALLOCATIONS);
    struct process_info process = { .pid = facts->pid,
                                    .runtime = "dotnet",
                                    .start_unix_ns = facts->start_unix_ns };
    return catalog_put_process(import->store, &process, &import->process, error) &&
           warn_of_gaps(import, facts, damage, lacks_names, error);
}

static bool run(struct import *import, GError **error)
{
    struct timeline *timeline = timeline_new(import->store, import->process, error);
    if (!timeline)
        return false;
    timeline_queue_rows(timeline);
    struct decoder_setup setup = { .store = import->store,
                                   .process = import->process,
                                   .timeline = timeline,
                                   .names = clr_names_new(timeline),
                                   .parts = DECODE_TIMELINE | DECODE_HEAP_DUMPS };

    bool ok = decode(import, &setup, error);
    clr_names_free(setup.names);
    return timeline_close(timeline, ok ? error : NULL) && ok;
}

const struct importer importer_nettrace = { ".NET trace (.nettrace)", nettrace_recognise, run };
