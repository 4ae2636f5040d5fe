/* Writes the timeline in the JSON format of Chrome's trace events, which Perfetto opens. */
#include "analyzer/export/perfetto.h"

#include "analyzer/analysis/timeline/history.h"
#include "analyzer/store/processes.h"
#include "viewer/output/json.h"

/* Tracks of our own stand beside the program's threads, under numbers that no thread has. */
enum { PAUSE_TRACK = 2000000001, COLLECTION_TRACK, BACKGROUND_TRACK };

struct trace {
    FILE *stream;
    int64_t pid;
    struct spaces spaces;
    const struct collection_list *collections;
    const struct period *period;
    GString *event; /* the one that is being written, if any */
    bool has_events, has_arguments;
    const struct collection *counted; /* whose sizes that event has */
};

/* What was not recorded is left out. */
static void put_member(struct trace *trace, const char *name, struct cell value)
{
    if (value.kind == CELL_NULL)
        return;
    if (trace->event->str[trace->event->len - 1] != '{')
        g_string_append_c(trace->event, ',');
    json_append_string(trace->event, name);
    json_append_cell(g_string_append_c(trace->event, ':'), COLUMN_NUMBER, value);
}

static void put_argument(struct trace *trace, const char *name, struct cell value)
{
    if (value.kind != CELL_NULL && !trace->has_arguments) {
        g_string_append(trace->event, ",\"args\":{");
        trace->has_arguments = true;
    }
    put_member(trace, name, value);
}

static void begin_event(struct trace *trace, const char *phase, const char *name, int64_t track,
                        double start_ns, double duration_ns)
{
    g_string_assign(trace->event, trace->has_events ? ",\n{" : "\n{");
    trace->has_events = true;
    trace->has_arguments = false;
    put_member(trace, "pid", cell_integer(trace->pid));
    put_member(trace, "ph", cell_text(phase));
    put_member(trace, "name", cell_text(name));
    put_member(trace, "tid", cell_integer(MAX(track, 0)));
    put_member(trace, "ts", cell_real(start_ns / 1e3));
    put_member(trace, "dur", cell_real(duration_ns / 1e3));
}

static void end_event(struct trace *trace)
{
    fputs(g_string_append(trace->event, trace->has_arguments ? "}}" : "}")->str, trace->stream);
}

static void write_name(struct trace *trace, const char *what, int64_t track, const char *name)
{
    begin_event(trace, "M", what, track, NAN, NAN);
    put_argument(trace, "name", cell_text(name));
    end_event(trace);
}

static bool write_pauses(const struct pause *pauses, size_t count, void *trace)
{
    for (const struct pause *pause = pauses; pause < pauses + count; pause++) {
        begin_event(trace, "X", pause->name ? pause->name : "pause", PAUSE_TRACK,
                    figure_of(pause->start_ns), figure_of(pause->duration_ns));
        put_argument(trace, "reason", cell_text(pause->reason));
        put_argument(trace, "collection", cell_if_recorded(pause->collection));
        put_argument(trace, "suspend_ms", cell_of_time(pause->suspend_ns));
        end_event(trace);
    }
    return true;
}

static bool starts_in_period(const struct trace *trace, const struct collection *gc)
{
    return gc->start_ns >= trace->period->from_ns && gc->start_ns <= trace->period->to_ns;
}

static void write_collection(struct trace *trace, const struct collection *gc)
{
    const char *name = spaces_collection_name(&trace->spaces, gc);

    begin_event(trace, "X", name ? name : "collection",
                gc->kind == COLLECTION_BACKGROUND ? BACKGROUND_TRACK : COLLECTION_TRACK,
                (double)gc->start_ns,
                gc->end_ns == UNRECORDED ? figure_of(gc->pause_ns)
                                         : (double)(gc->end_ns - gc->start_ns));
    put_argument(trace, "number", cell_integer(gc->number));
    put_argument(trace, "reason", cell_text(gc->reason));
    put_argument(trace, "failure", cell_text(gc->failure));
    put_argument(trace, "kind", cell_text(collection_kind_names[gc->kind]));
    put_argument(trace, "pause_ms", cell_of_time(gc->pause_ns));
    put_argument(trace, "before_bytes", cell_if_recorded(gc->before_bytes));
    put_argument(trace, "after_bytes", cell_if_recorded(gc->after_bytes));
    put_argument(trace, "promoted_bytes", cell_if_recorded(gc->promoted_bytes));
    end_event(trace);
}

static void end_sizes(struct trace *trace)
{
    if (trace->counted) {
        put_argument(trace, "committed", cell_if_recorded(trace->counted->committed_bytes));
        end_event(trace);
    }
    trace->counted = NULL;
}

/* One event has all the spaces of a collection, whose rows come together. */
static bool write_sizes(const struct space_sizes *rows, size_t count, void *context)
{
    struct trace *trace = context;

    for (const struct space_sizes *row = rows; row < rows + count; row++) {
        const struct collection *gc = collections_find(trace->collections, row->collection);
        const struct space *space = spaces_find(&trace->spaces, row->space);
        if (!gc || !space || gc->end_ns == UNRECORDED || !starts_in_period(trace, gc))
            continue;
        if (gc != trace->counted) {
            end_sizes(trace);
            begin_event(trace, "C", "heap", 0, (double)gc->end_ns, NAN);
            trace->counted = gc;
        }
        put_argument(trace, space->name, cell_if_recorded(row->after_bytes));
    }
    return true;
}

static bool write_heap(struct trace *trace, GError **error)
{
    trace->collections = read_collections(trace->period, error);
    for (EACH_ROW(gc, trace->collections)) {
        if (starts_in_period(trace, gc))
            write_collection(trace, gc);
    }
    bool ok = trace->collections && visit_space_sizes(trace->period, write_sizes, trace, error);
    end_sizes(trace);
    return ok;
}

static bool write_memory(struct trace *trace, GError **error)
{
    const struct memory_sample_list *samples = read_memory_samples(trace->period, error);

    for (EACH_ROW(sample, samples)) {
        if (sample->resident_bytes == UNRECORDED)
            continue;
        begin_event(trace, "C", "memory", 0, figure_of(sample->time_ns), NAN);
        put_argument(trace, "resident", cell_integer(sample->resident_bytes));
        end_event(trace);
    }
    return samples;
}

static bool write_markers(const struct marker *markers, size_t count, void *trace)
{
    for (const struct marker *marker = markers; marker < markers + count; marker++) {
        begin_event(trace, "i", marker->name, marker->thread, figure_of(marker->time_ns), NAN);
        end_event(trace);
    }
    return true;
}

static bool write_spans(const struct program_span *spans, size_t count, void *trace)
{
    for (const struct program_span *span = spans; span < spans + count; span++) {
        if (span->end_ns == UNRECORDED)
            continue;
        begin_event(trace, "X", span->name, span->thread, (double)span->start_ns,
                    (double)(span->end_ns - span->start_ns));
        end_event(trace);
    }
    return true;
}

bool export_perfetto(const struct period *period, FILE *stream, GError **error)
{
    g_autoptr(GString) event = g_string_new(NULL);
    struct trace trace = { .stream = stream, .period = period, .event = event };
    struct process_entry process;

    if (!processes_get(period->store, period->process, &process, error) ||
        !read_spaces(period, &trace.spaces, error))
        return false;
    const char *name = process.info.name ? process.info.name : process.info.runtime;
    trace.pid = process.info.pid ? process.info.pid : process.id;

    fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[", stream);
    write_name(&trace, "process_name", 0, name ? name : "process");
    write_name(&trace, "thread_name", PAUSE_TRACK, "GC pauses");
    write_name(&trace, "thread_name", COLLECTION_TRACK, "Collections");
    write_name(&trace, "thread_name", BACKGROUND_TRACK, "Background collections");
    bool ok = visit_pauses(period, write_pauses, &trace, error) && write_heap(&trace, error) &&
              write_memory(&trace, error) && visit_markers(period, write_markers, &trace, error) &&
              visit_program_spans(period, write_spans, &trace, error);
    fputs("\n]}\n", stream);
    return ok;
}
