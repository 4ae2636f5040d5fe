#include "analyzer/record/jvm/program.h"

#include <string.h>

#include "analyzer/record/state.h"

#define MS INT64_C(1000000)
#define STOP_PATIENCE_NS (20000 * MS)
/* How far the counters' idea of a pause's time may be from Flight Recorder's. */
#define CLOCK_MARGIN_NS (2 * MS)
enum { STOP_WAIT_MS = 10 };

static unsigned wishes_of(const struct recorder *recorder)
{
    const struct record_options *options = recorder->options;

    if (options->snapshot_only)
        return 0;
    bool wants_allocations =
        options->allocations != ALLOCATIONS_OFF && options->keywords & KEYWORD_ALLOCATION;
    return JVM_WISH_COLLECTIONS | (recorder->state->request->watch ? JVM_WISH_NO_DELAY : 0) |
           (wants_allocations ? JVM_WISH_ALLOCATIONS : 0) |
           (options->snapshot_at_oom ? JVM_WISH_DUMP_AT_OOM : 0);
}

struct jvm_program *jvm_program_new(struct recorder *recorder, struct jvm_target *target,
                                    bool is_launched)
{
    struct jvm_program *program = g_new(struct jvm_program, 1);

    *program = (struct jvm_program){ .recorder = recorder,
                                     .target = target,
                                     .is_launched = is_launched,
                                     .wishes = wishes_of(recorder),
                                     .found_unix_ns = g_get_real_time() * 1000,
                                     .counters = jvm_target_counters(target) };
    struct jvm_counters *to_follow = program->wishes ? jvm_target_counters(target) : NULL;
    if (to_follow)
        program->counted = counted_start(to_follow, is_launched, recorder->origin_ns);
    program->attendant = jvm_attendant_start(target, program->wishes, &program->start_failure);
    return program;
}

void jvm_program_free(struct jvm_program *program)
{
    g_clear_pointer(&program->attendant, jvm_attendant_dismiss);
    g_clear_pointer(&program->counted, counted_free);
    g_clear_pointer(&program->counters, jvm_counters_free);
    g_clear_pointer(&program->log, log_tail_free);
    g_clear_pointer(&program->repository, repository_free);
    g_clear_pointer(&program->heap.unclaimed, g_array_unref);
    g_clear_error(&program->start_failure);
    jvm_target_free(program->target);
    g_free(program->refusal);
    g_free(program);
}

static bool has_ended(const struct jvm_program *program)
{
    return !process_watch_has_memory(program->target->watch);
}

/* Says it at once, and keeps it with the recording. */
G_GNUC_PRINTF(4, 5)
static bool warn(struct jvm_program *program, bool incomplete, GError **error, const char *format,
                 ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    program->recorder->state->request->say(text);
    return catalog_warn(program->recorder->store, program->process->id, incomplete, error, "%s",
                        text);
}

/* ---- What the JVM is ---- */

static bool describe(struct jvm_program *program, const char *name, const char *version,
                     GError **error)
{
    struct process_info info = { .name = name,
                                 .runtime_version = version && *version ? version : NULL };
    return catalog_put_process(program->recorder->store, &info, &program->process->id, error);
}

/* A JVM adds these counters late in its start. */
static bool learn_name(struct jvm_program *program, bool is_last, GError **error)
{
    if (program->is_named)
        return true;
    if (program->counters)
        jvm_counters_refresh(program->counters);
    g_autofree char *command =
        program->counters ? jvm_counters_text(program->counters, "sun.rt.javaCommand") : NULL;
    g_autofree char *version =
        program->counters ? jvm_counters_text(program->counters, "java.property.java.version")
                          : NULL;
    if (program->counters && !command && !is_last)
        return true;

    g_autofree char *name =
        command && *command ? jfr_program_name(command) : procfs_name(program->target->pid);
    if (version)
        version[strcspn(version, "-")] = '\0';
    program->is_named = true;
    return describe(program, name, version, error);
}

static struct jvm_heap *heap_of(struct jvm_program *program)
{
    if (!program->heap.timeline) {
        program->heap = jvm_heap_new(program->process->timeline);
        program->heap.unclaimed = g_array_new(false, false, sizeof(struct collection));
    }
    return &program->heap;
}

static void take_flags(struct jvm_program *program, const char *text)
{
    g_auto(GStrv) flags = g_strsplit_set(text, " \n", -1);
    struct jvm_heap *heap = heap_of(program);

    if (strstr(text, "-XX:ShenandoahGCMode=generational"))
        jvm_heap_set_collector(heap, JVM_SHENANDOAH_GENERATIONAL);
    if (strstr(text, "-XX:+UseZGC") &&
        (strstr(text, "+ZGenerational") || strstr(text, "-XX:ZYoungGCThreads=")))
        jvm_heap_set_collector(heap, JVM_Z_GENERATIONAL);
    for (char **flag = flags; *flag; flag++) {
        if (!g_str_has_prefix(*flag, "-XX:"))
            continue;
        char *name = *flag + strlen("-XX:"), *value = strchr(name, '=');
        if (value)
            *value++ = '\0';
        if (value || *name == '+' || *name == '-')
            jvm_heap_set_flag(heap, value ? name : name + 1,
                              value          ? value
                              : *name == '+' ? "true"
                                             : "false");
    }
}

/* ---- Who tells of its collections ---- */

/* Whatever pause the counters saw end before the log's first line is not in the log. */
static void open_log(struct jvm_program *program, const char *path)
{
    int64_t monotonic_ns, uptime_ns, first_line_ns = INT64_MAX;

    program->teller = TELLER_LOG;
    if (program->counted)
        counted_stop(program->counted);
    program->log = log_tail_open(program->target, path);
    if (!program->counted)
        return;
    if (log_tail_first_times(program->log, &monotonic_ns, &uptime_ns)) {
        first_line_ns = monotonic_ns - program->recorder->origin_ns;
        counted_set_clock(program->counted, first_line_ns - uptime_ns);
    }
    counted_store(program->counted, heap_of(program), first_line_ns);
    counted_drop(program->counted, INT64_MAX);
}

static void open_repository(struct jvm_program *program, const char *path)
{
    unsigned parts = JFR_PROCESS | (program->wishes & JVM_WISH_ALLOCATIONS ? JFR_ALLOCATIONS : 0) |
                     (program->teller == TELLER_FLIGHT_RECORDER ? JFR_COLLECTIONS : 0);
    struct jfr_decoder *decoder =
        jfr_decoder_new(heap_of(program), program->recorder->origin_unix_ns, parts);

    program->repository = repository_open(program->target, path, decoder, program->found_unix_ns);
    if (parts & JFR_ALLOCATIONS)
        timeline_declare(program->process->timeline, CAPABILITY_ALLOCATIONS);
}

static bool do_without_recorder(struct jvm_program *program, const char *why, GError **error)
{
    if (program->teller == TELLER_FLIGHT_RECORDER)
        program->teller = TELLER_COUNTERS;
    return has_ended(program) || !(program->wishes & JVM_WISH_ALLOCATIONS) ||
           warn(program, false, error,
                "the allocations of process %d are not recorded, because Flight Recorder could "
                "not be started: %s",
                program->target->pid, why);
}

static bool take_refusal(struct jvm_program *program, const char *why, GError **error)
{
    pid_t pid = program->target->pid;

    program->refusal = g_strdup(why);
    program->teller = TELLER_COUNTERS;
    if (!program->counted && !program->is_launched)
        return FAIL(error, "cannot attach to the JVM in process %d: %s", pid, why);
    if (!program->counted)
        return warn(program, true, error, "the JVM in process %d is not recorded: %s", pid, why);
    return has_ended(program) || !*why ||
           warn(program, false, error,
                "cannot attach to the JVM in process %d: %s. Its performance counters still give "
                "its pauses, but not its allocations",
                pid, why);
}

static void store_counted(struct jvm_program *program, bool is_last)
{
    if (!program->counted)
        return;
    if (is_last)
        counted_stop(program->counted);
    const struct jfr_facts *facts = program->teller == TELLER_FLIGHT_RECORDER && program->repository
                                        ? repository_facts(program->repository)
                                        : NULL;
    if (facts && facts->first_pause_ns != INT64_MAX) {
        counted_store(program->counted, heap_of(program), facts->first_pause_ns - CLOCK_MARGIN_NS);
        counted_drop(program->counted, facts->last_pause_ns + CLOCK_MARGIN_NS);
    }
    if (is_last || program->teller == TELLER_COUNTERS)
        counted_store(program->counted, heap_of(program), INT64_MAX);
}

/* ---- The course of its recording ---- */

static bool take_news(struct jvm_program *program, enum jvm_news news, const char *text,
                      GError **error)
{
    bool is_timely = program->wishes & JVM_WISH_NO_DELAY;

    switch (news) {
    case JVM_NEWS_REFUSED:
        return take_refusal(program, text, error);
    case JVM_NEWS_VERSION:
        return learn_name(program, true, error) && describe(program, NULL, text, error);
    case JVM_NEWS_FLAGS:
        if (program->wishes)
            take_flags(program, text);
        return true;
    case JVM_NEWS_LOG:
        open_log(program, text);
        return true;
    case JVM_NEWS_NO_LOG:
        program->teller = is_timely ? TELLER_COUNTERS : TELLER_FLIGHT_RECORDER;
        return true;
    case JVM_NEWS_RECORDER:
        open_repository(program, text);
        return true;
    case JVM_NEWS_NO_RECORDER:
        return do_without_recorder(program, text, error);
    case JVM_NEWS_DUMP:
        /* The program gets at least as long to run as its dump took. */
        program->rested_ns = 2 * recorder_now_ns(program->recorder) - program->dump_ns;
        program->awaits_dump = false;
        return jvm_program_take_dump(program, text, "request") ||
               jvm_program_fail_snapshot(program, "its heap dump has gone", error);
    case JVM_NEWS_OOM_DUMP:
        jvm_program_take_dump(program, text, "oom");
        return true;
    case JVM_NEWS_NO_DUMP:
        return (has_ended(program) && program->wishes) ||
               jvm_program_fail_snapshot(program, text, error);
    default:
        program->has_stopped = true;
        return true;
    }
}

static bool begin(struct jvm_program *program, GError **error)
{
    struct process_info info = { .pid = program->target->pid, .runtime = "java" };

    if (!(program->process = recorder_add_process(program->recorder, &info, error)))
        return false;
    program->process->claimed = true;
    timeline_observe(program->process->timeline,
                     MAX(program->found_unix_ns - program->recorder->origin_unix_ns, 0));
    program->has_stopped = !program->attendant;
    return program->attendant || take_refusal(program, program->start_failure->message, error);
}

static bool take_in(struct jvm_program *program, int wait_ms, GError **error)
{
    if ((!program->process && !begin(program, error)) || !learn_name(program, false, error))
        return false;
    while (!program->has_stopped) {
        g_autofree char *text = NULL;
        enum jvm_news news = jvm_attendant_hear(program->attendant, wait_ms, &text);
        if (news == JVM_NO_NEWS)
            break;
        if (!take_news(program, news, text, error))
            return false;
    }
    if (program->log)
        log_tail_poll(program->log, heap_of(program), program->recorder->origin_ns);
    if (program->repository)
        repository_poll(program->repository);
    store_counted(program, false);
    return true;
}

bool jvm_program_poll(struct jvm_program *program, GError **error)
{
    program->is_done = process_watch_has_exited(program->target->watch);
    return take_in(program, 0, error);
}

bool jvm_program_finish(struct jvm_program *program, GError **error)
{
    struct store *store = program->recorder->store;
    int64_t deadline_ns = recorder_now_ns(program->recorder) + STOP_PATIENCE_NS;
    unsigned heeded = interrupts_seen().count;

    if (program->attendant)
        jvm_attendant_ask(program->attendant, JVM_ASK_TO_STOP);
    do {
        if (!take_in(program, STOP_WAIT_MS, error))
            return false;
    } while (!program->has_stopped && recorder_now_ns(program->recorder) < deadline_ns &&
             interrupts_seen().count == (program->wishes ? heeded : 0));

    int64_t id = program->process->id;
    if (!learn_name(program, true, error) ||
        (program->log && !log_tail_finish(program->log, store, id, error)) ||
        (program->repository && !repository_finish(program->repository, store, id, error)))
        return false;
    store_counted(program, true);
    return (!program->counted || counted_warn(program->counted, store, id, error)) &&
           (program->has_stopped || !program->wishes ||
            warn(program, true, error,
                 "process %d does not answer, so its last events are missing; what gcscope started "
                 "in it will be stopped when it does",
                 program->target->pid));
}
