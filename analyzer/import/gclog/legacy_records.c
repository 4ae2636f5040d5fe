/* Turns the records of a JDK 8 log into collections. Such a log numbers nothing, so they are
 * numbered here in the order in which they begin. */
#include "analyzer/import/gclog/legacy.h"

bool legacy_read_header(struct log_reader *reader, struct text text)
{
    struct legacy_state *state = reader->legacy;
    struct text version = text;

    if (text_find(text, " GC log file created ")) {
        state->may_be_rotation = true;
        return true;
    }
    if (take_words(&text, "CommandLine flags: ")) {
        g_free(state->flags);
        state->flags = g_strndup(text.at, text_size(text));
        return true;
    }
    if (!(text_starts(text, "OpenJDK ") || text_starts(text, "Java HotSpot")) ||
        !take_through(&version, " JRE ") || !take_through(&version, "(1."))
        return false;
    g_free(state->version);
    state->version = g_utf8_make_valid(version.at - 2, MIN((gssize)text_size(version) + 2, 32));
    state->version[strcspn(state->version, "-)")] = '\0';
    return true;
}

static void set_flags(struct jvm_heap *heap, const char *line)
{
    g_auto(GStrv) flags = g_strsplit(line, " ", 0);

    for (char **flag = flags; *flag; flag++) {
        if (!g_str_has_prefix(*flag, "-XX:") || !g_utf8_validate(*flag, -1, NULL))
            continue;
        char *name = *flag + strlen("-XX:"), *value = strchr(name, '=');
        if (value) {
            *value = '\0';
            jvm_heap_set_flag(heap, name, value + 1);
        } else if (*name == '+' || *name == '-') {
            jvm_heap_set_flag(heap, name + 1, *name == '+' ? "true" : "false");
        }
    }
}

int64_t legacy_place(struct log_reader *reader, struct log_time time)
{
    struct legacy_state *state = reader->legacy;
    struct log_run *run = &reader->run;
    int64_t runs = reader->runs;

    /* A header is a new JVM's, unless the log was rotated and its times go on. */
    if (state->flags && (!state->may_be_rotation ||
                         (time.uptime_ns != UNRECORDED && time.uptime_ns < run->pause.start_ns)))
        run_close(reader);
    int64_t ns = run_place(reader, time);
    if (ns == UNRECORDED)
        return ns;
    if (reader->runs != runs)
        state->latest_number = state->cycle_number = UNRECORDED;
    if (state->version && !run->version)
        run->version = g_steal_pointer(&state->version);
    run->has_setup |= state->flags && strstr(state->flags, "-XX:+PrintGC ");
    if (state->flags)
        set_flags(&run->heap, state->flags);
    g_clear_pointer(&state->flags, g_free);
    state->may_be_rotation = false;
    return ns;
}

static struct log_collection *open_next(struct log_reader *reader, enum jvm_work work)
{
    struct log_collection *gc = run_open_collection(reader, reader->run.highest_number + 1);
    gc->work = work;
    return gc;
}

static void end_cycle(struct log_reader *reader)
{
    struct log_collection *cycle = run_find_collection(&reader->run, reader->legacy->cycle_number);
    if (cycle)
        cycle->has_ended = true;
    reader->legacy->cycle_number = UNRECORDED;
}

static struct log_collection *find_or_open_cycle(struct log_reader *reader)
{
    struct log_collection *cycle = run_find_collection(&reader->run, reader->legacy->cycle_number);

    if (!cycle) {
        cycle = open_next(reader, JVM_CYCLE);
        cycle->reason = g_steal_pointer(&reader->run.next_reason);
        reader->legacy->cycle_number = cycle->number;
    }
    return cycle;
}

/* CMS may have DefNew for its young generation, and ParNew may go with Serial's old one. */
static void infer_collector(struct log_run *run, enum jvm_collector collector)
{
    enum jvm_collector known = run->heap.collector;

    if (known == JVM_COLLECTOR_UNKNOWN || (known == JVM_SERIAL && collector == JVM_CMS))
        jvm_heap_set_collector(&run->heap, collector);
}

static void add_pause_of_cycle(struct log_reader *reader, const struct pause_record *record,
                               enum record_kind kind, int64_t start_ns)
{
    static const char *const names[] = { [RECORD_INITIAL_MARK] = "Pause Initial Mark",
                                         [RECORD_REMARK] = "Pause Remark",
                                         [RECORD_CLEANUP] = "Pause Cleanup" };
    struct log_run *run = &reader->run;

    if (kind == RECORD_INITIAL_MARK) {
        end_cycle(reader);
        run->next_reason = "CMS Initial Mark";
    }
    struct log_collection *cycle = find_or_open_cycle(reader);
    run_add_pause(run, cycle, names[kind], start_ns, record->duration_ns);
    reader->legacy->latest_number = UNRECORDED;
    /* CMS frees nothing until it sweeps, and never says how much. */
    if (kind != RECORD_CLEANUP)
        return;
    cycle->heap = record->heap;
    end_cycle(reader);
    run_store_collections(reader, true);
    jvm_heap_note_freed(&run->heap, MAX(record->heap.before - record->heap.after, 0));
}

/* Without details and causes, the two pauses of a CMS cycle look alike, and take turns. */
static enum record_kind kind_of(struct log_reader *reader, const struct pause_record *record)
{
    if (record->kind != RECORD_YOUNG || !record->has_lone_size)
        return record->kind;
    infer_collector(&reader->run, JVM_CMS);
    bool follows_initial_mark = reader->legacy->awaits_remark;
    return follows_initial_mark ? RECORD_REMARK : RECORD_INITIAL_MARK;
}

void legacy_add_pause(struct log_reader *reader, const struct pause_record *record)
{
    struct legacy_state *state = reader->legacy;
    struct log_run *run = &reader->run;
    int64_t start_ns = record->start_ns;
    if (start_ns == UNRECORDED || !run->heap.timeline)
        return;

    infer_collector(run, record->collector);
    state->expects_times = true;
    enum record_kind kind = kind_of(reader, record);
    if (kind >= RECORD_FULL)
        state->awaits_remark = kind == RECORD_INITIAL_MARK;
    if (kind > RECORD_FULL) {
        add_pause_of_cycle(reader, record, kind, start_ns);
        return;
    }

    struct log_collection *gc = open_next(reader, kind == RECORD_FULL    ? JVM_FULL
                                                  : kind == RECORD_MIXED ? JVM_MIXED
                                                                         : JVM_YOUNG);
    gc->reason = record->reason;
    gc->failure = record->failure;
    gc->heap = record->heap;
    gc->sizes = record->sizes;
    gc->has_ended = true;
    run_add_pause(run, gc, kind == RECORD_FULL ? "Pause Full" : "Pause Young", start_ns,
                  record->duration_ns);
    state->latest_number = gc->number;
    if (record->starts_cycle) {
        end_cycle(reader);
        run->next_reason = record->reason;
    }
}

void legacy_add_concurrent(struct log_reader *reader, struct text text, struct log_time time,
                           enum jvm_collector collector)
{
    struct log_run *run = &reader->run;
    struct text name = text;
    int64_t duration_ns, processor_ns;

    /* Its stamp may be mixed with another thread's, so it cannot show that a run has ended. */
    if (run->heap.timeline && time.uptime_ns < run->latest_ns && !reader->legacy->flags)
        time = NO_LOG_TIME;
    int64_t ns = legacy_place(reader, time);
    /* Deduplication is no part of a cycle, and G1's cleanup comes after the pause that ends it. */
    if (ns == UNRECORDED || text_starts(text, "string-dedup") || text_starts(text, "cleanup"))
        return;
    infer_collector(run, collector);
    if (reader->legacy->depth == 0)
        reader->legacy->expects_times &= collector == JVM_G1;
    struct log_collection *cycle = find_or_open_cycle(reader);
    collection_cover(cycle, ns, ns);

    /* "mark-end, 0.0452891 secs" or "mark: 0.006/0.007 secs", which has processor time first. */
    name.end = text_find(text, collector == JVM_G1 ? "-end, " : ": ");
    if (name.end) {
        text.at = name.end;
        take_through(&text, " ");
        if (collector == JVM_CMS && take_scaled(&text, NS_PER_SECOND, &processor_ns))
            take_words(&text, "/");
    }
    if (name.end && take_duration(&text, &duration_ns)) {
        char title[64];
        int size = g_snprintf(title, sizeof title, "concurrent-%.*s", (int)MIN(text_size(name), 40),
                              name.at);
        run_add_phase(
            run, cycle,
            (struct phase){ .name = reader_name(reader, (struct text){ title, title + size }),
                            .concurrent = true,
                            .start_ns = MAX(ns - duration_ns, 0),
                            .duration_ns = duration_ns });
    }
    if (name.end ? text_is(name, "reset") : text_is(text, "mark-abort"))
        end_cycle(reader);
}

/* "Eden: 7168.0K(7168.0K)->0.0B(2048.0K) Survivors: 0.0B->1024.0K Heap: 10.0M(56.0M)->3.0M(56.0M)"
 */
static void read_g1_sizes(struct log_collection *gc, struct text text)
{
    if (take_size_change(&text, &gc->sizes.of[JVM_EDEN]) && take_words(&text, " Survivors: ") &&
        take_size_change(&text, &gc->sizes.of[JVM_SURVIVOR]) && take_words(&text, " Heap: "))
        take_size_change(&text, &gc->heap);
}

static void read_times(struct log_reader *reader, struct text text)
{
    int64_t user_ns, system_ns;

    if (reader->legacy->expects_times && take_scaled(&text, NS_PER_SECOND, &user_ns) &&
        take_words(&text, " sys=") && take_scaled(&text, NS_PER_SECOND, &system_ns)) {
        reader->run.pause.user_ns = user_ns;
        reader->run.pause.system_ns = system_ns;
    }
    reader->legacy->expects_times = false;
}

/* G1's outermost phases are indented by three spaces, as "   [Clear CT: 0.1 ms]". */
static bool read_g1_phase(struct log_reader *reader, struct log_collection *gc, struct text text)
{
    struct text name = { text.at, text_find(text, ":") };
    struct phase phase = { .start_ns = UNRECORDED };

    if (!name.end)
        return false;
    text.at = name.end + 1;
    take_spaces(&text);
    if (!take_duration(&text, &phase.duration_ns))
        return false;
    phase.name = reader_name(reader, name);
    run_add_phase(&reader->run, gc, phase);
    return true;
}

bool legacy_add_detail(struct log_reader *reader, struct text text, size_t indent)
{
    if (take_words(&text, "Times: user=")) {
        read_times(reader, text);
        return true;
    }
    struct log_collection *gc = run_find_collection(&reader->run, reader->legacy->latest_number);
    if (!gc || reader->run.heap.collector != JVM_G1)
        return false;

    struct jvm_size *metaspace = &gc->sizes.of[JVM_METASPACE];
    if (take_words(&text, "Eden: ")) {
        read_g1_sizes(gc, text);
    } else if (take_words(&text, "Metaspace: ") || take_words(&text, "Perm: ")) {
        take_size_change(&text, metaspace);
        metaspace->committed = UNRECORDED;
    } else if (indent == 3 && take_spaces(&text) > 0) {
        take_size_change(&text, &gc->heap); /* as JDK 6 has it */
    } else {
        return indent == 3 ? read_g1_phase(reader, gc, text) : indent > 3 && indent < 13;
    }
    return true;
}
