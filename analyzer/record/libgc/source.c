/* Programs that write to a ring: those on libgcscope, and those on Boehm's collector into which the
 * observer has been preloaded. */
#include <errno.h>
#include <unistd.h>

#include "analyzer/import/import.h"
#include "analyzer/record/libgc/boehm/launch.h"
#include "analyzer/record/libgc/boehm/snapshot.h"
#include "analyzer/record/libgc/events.h"
#include "analyzer/record/state.h"
#include "tracer/ring_pump.h"

enum { POLL_BUDGET_US = 50000, ANSWER_PATIENCE_US = 5000000 };

/* Close enough for a type with a twentieth of 4 GB to come out within 5%, nineteen times in twenty.
 */
enum { RECORD_INTERVAL_BYTES = 96 << 10 };

struct program {
    struct ring_reader *reader;
    /* NULL while this is a forked child that has done nothing: most only go on to exec. */
    struct recorded_process *process;
    GQueue held_batches;
    struct libgc_names *names;
    struct libgc_events *events;
    bool is_boehm, snapshot_asked, damaged, definitions_full;
};

struct libgc_source {
    struct recorder *recorder;
    struct ring_settings settings;
    struct ring_pump *pump;
    struct symbols *symbols;
    GHashTable *programs; /* by reader */
};

static struct ring_settings settings_for(const struct record_options *options)
{
    uint32_t keywords = options->snapshot_only ? 0 : options->keywords;
    bool exact = options->allocations == ALLOCATIONS_ALL;
    bool names_by_site =
        options->snapshot_at_exit || options->snapshot_at_oom || options->snapshot_every_ns;

    if (options->allocations == ALLOCATIONS_OFF || !(keywords & KEYWORD_ALLOCATION))
        keywords &= ~(uint32_t)(KEYWORD_ALLOCATION | KEYWORD_LIFETIME);
    return (struct ring_settings){
        .keywords = { keywords, options->level == LEVEL_VERBOSE ? keywords : 0 },
        .flags = ring_clock_flag() | (exact ? RING_WAIT : 0) |
                 (exact || options->sample_interval_bytes ? 0 : RING_ELASTIC) |
                 (options->snapshot_at_exit ? RING_SNAPSHOT_AT_EXIT : 0) |
                 (options->snapshot_at_oom ? RING_SNAPSHOT_AT_OOM : 0) |
                 (names_by_site ? RING_ALL_SITES : 0) |
                 (options->keep_values ? RING_SNAPSHOT_VALUES : 0),
        .sample_interval = exact                            ? 0
                           : options->sample_interval_bytes ? options->sample_interval_bytes
                                                            : RECORD_INTERVAL_BYTES,
    };
}

static void wake(void *recorder)
{
    recorder_wake(recorder);
}

static void free_program(void *pointer)
{
    struct program *program = pointer;
    g_queue_clear_full(&program->held_batches, (GDestroyNotify)ring_batch_free);
    g_clear_pointer(&program->events, libgc_events_close);
    g_clear_pointer(&program->names, libgc_names_free);
    ring_reader_close(program->reader);
    g_free(program);
}

static struct libgc_source *new_source(struct recorder *recorder)
{
    struct libgc_source *source = g_new(struct libgc_source, 1);
    *source = (struct libgc_source){
        .recorder = recorder,
        .settings = settings_for(recorder->options),
        .symbols = symbols_new(),
        .programs = g_hash_table_new_full(NULL, NULL, NULL, free_program),
    };
    source->pump = ring_pump_new(&source->settings, wake, recorder);
    return source;
}

static struct program *program_of(struct libgc_source *source, struct ring_reader *reader)
{
    struct program *program = g_hash_table_lookup(source->programs, reader);
    if (!program) {
        program = g_new0(struct program, 1);
        program->reader = reader;
        g_hash_table_insert(source->programs, reader, program);
    }
    return program;
}

static bool begin_program(struct libgc_source *source, struct program *program, GError **error)
{
    const struct ring_identity *identity = ring_reader_identity(program->reader);
    struct process_info info = { identity->pid, identity->program, "libgc",
                                 identity->library_version, 0 };

    program->is_boehm = g_str_has_prefix(identity->library_version, RING_BOEHM_PREFIX);
    if (program->is_boehm) {
        info.runtime = "boehm";
        info.runtime_version += strlen(RING_BOEHM_PREFIX);
    }
    program->process = recorder_add_process(source->recorder, &info, error);
    if (!program->process)
        return false;
    program->process->claimed = true; /* after an exec, the next ring may come before this ends */
    struct timeline *timeline = program->process->timeline;
    program->names = libgc_names_new(timeline, source->symbols, identity->pid, program->is_boehm);
    program->events = libgc_events_new(timeline, program->names, &source->settings,
                                       source->recorder->origin_ns, program->is_boehm);
    return true;
}

static bool warn_of_gaps(struct recorder *recorder, const struct program *program, GError **error)
{
    struct store *store = recorder->store;
    const GPtrArray *unread = code_map_unread_modules(libgc_names_code(program->names));
    const char *missing = libgc_events_missing_function(program->events);
    int64_t id = program->process->id;

    if (missing)
        return catalog_warn(store, id, true, error,
                            "nothing was recorded of this process: its build of Boehm's collector "
                            "has no %s. `sudo gcscope record --kernel` can still record its pauses",
                            missing) &&
               recorder_forgo_snapshots(recorder, program->process, "that build cannot be observed",
                                        error);
    for (guint i = 0; i < unread->len; i++) {
        if (!catalog_warn(
                store, id, false, error,
                "frames in %s have no names: it was removed or rebuilt after it was loaded",
                (const char *)unread->pdata[i]))
            return false;
    }
    return (!program->damaged ||
            catalog_warn(store, id, true, error,
                         "the program overwrote its event ring, so events are missing or wrong")) &&
           (!program->definitions_full ||
            catalog_warn(
                store, id, true, error,
                "the program had too many different stacks or names; later ones are unknown"));
}

static bool import_snapshot(struct store *store, int64_t process, void *file, GError **error)
{
    return import_from_process(store, GPOINTER_TO_INT(file), process, false, error);
}

static bool import_with_values(struct store *store, int64_t process, void *file, GError **error)
{
    return import_from_process(store, GPOINTER_TO_INT(file), process, true, error);
}

static void close_snapshot(void *file)
{
    close(GPOINTER_TO_INT(file));
}

static bool take_snapshot(struct recorder *recorder, struct program *program,
                          struct ring_batch *batch, GError **error)
{
    g_autoptr(GError) failure = NULL;
    int fd = batch->snapshot_fd;

    program->snapshot_asked = batch->has_snapshot = false;
    if (fd >= 0 && program->is_boehm)
        recorder_save_snapshot(recorder, program->process, boehm_snapshot_save,
                               boehm_snapshot_new(fd, program->names), boehm_snapshot_free);
    else if (fd >= 0)
        recorder_save_snapshot(recorder, program->process,
                               recorder->options->keep_values ? import_with_values
                                                              : import_snapshot,
                               GINT_TO_POINTER(fd), close_snapshot);
    else if (program->is_boehm && boehm_snapshot_problem(-fd))
        FAIL(&failure, "%s", boehm_snapshot_problem(-fd));
    else if (fd == -ETIMEDOUT)
        FAIL(&failure, "the recorder was too slow to take it over");
    else if (fd != -ESRCH) /* the program ended first */
        FAIL(&failure, "the program could not write it to its temporary folder: %s",
             g_strerror(-fd));
    return !failure || recorder_snapshot_failed(recorder, program->process, failure, error);
}

static bool store_batch(struct libgc_source *source, struct program *program,
                        struct ring_batch *batch, GError **error)
{
    struct timeline *timeline = program->process->timeline;

    program->damaged |= batch->damaged;
    program->damaged |=
        !libgc_names_read(program->names, batch->definitions, batch->definition_bytes);
    program->definitions_full |= batch->definitions_full;
    libgc_events_read(program->events, batch->records, batch->record_bytes);
    program->process->exiting = libgc_events_saw_exit(program->events);
    timeline_count_lost(timeline, batch->lost_events);
    if (timeline_has_failed(timeline))
        return timeline_flush(timeline, error);
    return !batch->has_snapshot || take_snapshot(source->recorder, program, batch, error);
}

static bool shows_work(const struct ring_batch *batch)
{
    for (size_t at = 0; at < batch->record_bytes;) {
        const struct ring_record *record = (const void *)(batch->records + at);
        if (record->id != EVENT_RuntimeInfo && record->id != EVENT_Segment &&
            record->id != EVENT_RuntimeExit)
            return true;
        at += sizeof *record + record->field_count * sizeof record->fields[0];
    }
    return false;
}

static bool end_program(struct libgc_source *source, struct program *program, bool exited,
                        GError **error)
{
    struct recorded_process *process = program->process;
    bool ok = !process || warn_of_gaps(source->recorder, program, error);

    g_hash_table_remove(source->programs, program->reader);
    return ok && (!process || !exited || recorder_end_process(source->recorder, process, error));
}

static bool take_batch(struct libgc_source *source, struct ring_batch *batch, GError **error)
{
    struct program *program = program_of(source, batch->reader);
    bool ended = batch->ended, ok = true;

    g_queue_push_tail(&program->held_batches, batch);
    if (!program->process && (!ring_reader_identity(batch->reader)->forked || shows_work(batch)))
        ok = begin_program(source, program, error);
    while (ok && program->process && (batch = g_queue_pop_head(&program->held_batches))) {
        ok = store_batch(source, program, batch, error);
        ring_batch_free(batch);
    }
    return ok && (!ended || end_program(source, program, true, error));
}

static bool take_batches(struct libgc_source *source, int64_t until_us, GError **error)
{
    for (struct ring_batch *batch;
         !recorder_is_full(source->recorder) && (batch = ring_pump_take(source->pump));) {
        if (!take_batch(source, batch, error) || !recorder_make_room(source->recorder, error))
            return false;
        if (g_get_monotonic_time() > until_us) {
            recorder_wake(source->recorder);
            break;
        }
    }
    /* One program that cannot be read does not end the recording of the others. */
    g_autoptr(GError) failure = ring_pump_take_failure(source->pump);
    if (failure && g_hash_table_size(source->programs) == 0)
        return FAIL(error, "%s", failure->message);
    return !failure ||
           catalog_warn(source->recorder->store, 0, true, error, "%s", failure->message);
}

static bool poll_source(void *source, GError **error)
{
    return take_batches(source, g_get_monotonic_time() + POLL_BUDGET_US, error);
}

static bool stop(void *state, bool keep, GError **error)
{
    struct libgc_source *source = state;

    ring_pump_stop(source->pump);
    bool ok = !keep || take_batches(source, INT64_MAX, error);
    for (struct ring_batch *batch; (batch = ring_pump_take(source->pump)); ring_batch_free(batch))
        program_of(source, batch->reader);

    g_autoptr(GList) programs = g_hash_table_get_values(source->programs);
    for (GList *item = programs; item && keep && ok; item = item->next)
        ok = end_program(source, item->data, false, error);
    g_hash_table_unref(source->programs);
    ring_pump_free(source->pump);
    symbols_free(source->symbols);
    g_free(source);
    return ok;
}

static void *prepare(struct recorder *recorder, char ***environment, GError **error)
{
    struct libgc_source *source = new_source(recorder);
    g_autofree char *address = ring_pump_listen(source->pump, error);

    if (!address) {
        stop(source, false, NULL);
        return NULL;
    }
    *environment = g_environ_setenv(*environment, RING_LAUNCH_VARIABLE, address, true);
    /* The kernel's probes record Boehm's pauses by themselves. */
    if (!recorder->options->kernel)
        boehm_preload(environment);
    return source;
}

static bool launched(void *state, pid_t pid G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    ring_pump_start(((struct libgc_source *)state)->pump);
    return true;
}

static bool await_answer(struct ring_reader *reader, GError **error)
{
    int64_t deadline_us = g_get_monotonic_time() + ANSWER_PATIENCE_US;

    while (!ring_reader_is_accepted(reader)) {
        if (interrupts_seen().count)
            return FAIL(error, "interrupted while waiting for process %d",
                        ring_reader_identity(reader)->pid);
        if (g_get_monotonic_time() > deadline_us)
            return FAIL(error, "process %d does not answer: it may be stopped, or in a debugger",
                        ring_reader_identity(reader)->pid);
        g_usleep(200);
    }
    return true;
}

static void *attach(struct recorder *recorder, pid_t pid, GError **error)
{
    struct ring_settings settings = settings_for(recorder->options);
    struct ring_reader *reader = ring_reader_attach(pid, &settings, error);
    if (!reader)
        return NULL;

    struct libgc_source *source = new_source(recorder);
    ring_pump_add(source->pump, reader);
    ring_pump_start(source->pump);
    if (await_answer(reader, error) && begin_program(source, program_of(source, reader), error))
        return source;
    stop(source, false, NULL);
    return NULL;
}

static bool ask_for_snapshots(void *state, GError **error G_GNUC_UNUSED)
{
    struct libgc_source *source = state;
    g_autoptr(GList) programs = g_hash_table_get_values(source->programs);

    for (GList *item = programs; item; item = item->next) {
        struct program *program = item->data;
        if (program->process && !program->snapshot_asked && !program->process->unsaved_snapshots) {
            program->snapshot_asked = true;
            ring_reader_ask_snapshot(program->reader);
        }
    }
    return true;
}

/* The names of the libraries that a program needs stand near its start. A program that has
 * libgcscope linked in has the name of its variable. */
static bool owns_program(const char *program)
{
    static const char *const marks[] = { "libgc.so.", "libgcscope.so", RING_LAUNCH_VARIABLE };
    g_autoptr(GMappedFile) file = g_mapped_file_new(program, false, NULL);
    const char *start = file ? g_mapped_file_get_contents(file) : NULL;
    size_t size = start ? MIN(g_mapped_file_get_length(file), 4 << 20) : 0;
    bool is_elf = size > 4 && memcmp(start, "\177ELF", 4) == 0;

    for (size_t i = 0; is_elf && i < G_N_ELEMENTS(marks); i++) {
        if (memmem(start, size, marks[i], strlen(marks[i])))
            return true;
    }
    return false;
}

static const struct live_source libgc_source = {
    .runtime = "libgcscope or Boehm's collector",
    .owns_program = owns_program,
    .prepare = prepare,
    .launched = launched,
    .attach = attach,
    .explain_silence = boehm_explain_silence,
    .poll = poll_source,
    .snapshot = ask_for_snapshots,
    .stop = stop,
};
LIVE_SOURCE(libgc_source);
