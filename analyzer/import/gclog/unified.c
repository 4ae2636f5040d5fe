/* The lines of unified logging that begin and end collections and their pauses. */
#include "analyzer/import/gclog/unified.h"

#include <inttypes.h>

/* A collection's lines are never this far behind those of a later one, unless it is still open. */
#define MOST_NUMBERS_BEHIND 1000
/* A cycle and a collection that gives up may each take a number and write nothing in a file. */
#define MOST_NUMBERS_SKIPPED 4

#define MOST_REMARKS 5

/* "Pause Young (Normal) (G1 Evacuation Pause) 11M->4M(56M) 3.124ms". The line that announces the
 * same step has neither sizes nor duration. */
struct step {
    struct text name, remarks[MOST_REMARKS];
    size_t remark_count;
    struct jvm_size heap;
    int64_t duration_ns;
    bool was_aborted;
};

static bool parse_step(struct text *text, struct step *step)
{
    step->name.at = step->name.end = text->at;
    step->remark_count = 0;
    step->heap = (struct jvm_size){ UNRECORDED, UNRECORDED, UNRECORDED };
    step->duration_ns = UNRECORDED;

    for (char c; g_ascii_isalpha(c = text_first(*text)) || c == ' ' || c == '-'; text->at++)
        step->name.end = c == ' ' ? step->name.end : text->at + 1;
    while (step->remark_count < MOST_REMARKS &&
           take_bracketed(text, &step->remarks[step->remark_count])) {
        step->remark_count++;
        take_spaces(text);
    }
    step->was_aborted = take_words(text, "Aborted");
    bool has_sizes = take_size_change(text, &step->heap);
    take_spaces(text);
    /* What follows a duration is the start of another line, which has lost its line end. */
    if (take_duration(text, &step->duration_ns))
        return true;
    return text_size(*text) == 0 && (!has_sizes || step->heap.committed == UNRECORDED);
}

static bool has_remark(const struct step *step, const char *words)
{
    for (size_t i = 0; i < step->remark_count; i++) {
        if (text_is(step->remarks[i], words))
            return true;
    }
    return false;
}

static void check_seam(struct log_reader *reader, int64_t number)
{
    const struct log_run *run = &reader->run;

    if (reader->is_at_seam && run->highest_number != UNRECORDED &&
        number > run->highest_number + MOST_NUMBERS_SKIPPED && !reader->error &&
        timeline_flush(run->heap.timeline, &reader->error))
        catalog_warn(reader->import->store, run->process, true, &reader->error,
                     "collections %" PRId64 " to %" PRId64
                     " are in none of the files, so totals and rates are too low",
                     run->highest_number + 1, number - 1);
    reader->is_at_seam = false;
}

/* Finds or opens the line's collection, and gives the line's time. NULL after an error. */
static struct log_collection *enter(struct log_reader *reader, const struct unified_line *line,
                                    int64_t *ns)
{
    struct log_run *run = &reader->run;
    if (!unified_place(reader, line, ns))
        return NULL;
    struct log_collection *gc = run_find_collection(run, line->number);
    if (gc)
        return gc;

    bool starts_over = line->number < run->highest_number - MOST_NUMBERS_BEHIND ||
                       (line->number == 0 && run->collections > 0);
    if (starts_over && run->clock != CLOCK_IS_UPTIME) {
        run_close(reader);
        if (!unified_place(reader, line, ns))
            return NULL;
    }
    check_seam(reader, line->number);
    /* Shenandoah does one thing at a time, and has no line for the end of a cycle. */
    for (size_t i = 0; jvm_collector_is_shenandoah(run->heap.collector) && i < run->open_count; i++)
        run->open[i].has_ended = true;
    return run_open_collection(reader, line->number);
}

/* For a file that lacks the JVM's first lines. Generations show only in the collections. */
static void infer_collector(struct log_run *run, enum jvm_collector collector)
{
    enum jvm_collector known = run->heap.collector;

    if (known == JVM_COLLECTOR_UNKNOWN || (known == JVM_Z && collector == JVM_Z_GENERATIONAL) ||
        (known == JVM_SHENANDOAH && collector == JVM_SHENANDOAH_GENERATIONAL))
        jvm_heap_set_collector(&run->heap, collector);
}

static void begin_cycle(struct log_run *run, struct log_collection *gc, enum jvm_work work)
{
    if (gc->work != JVM_WORK_UNKNOWN)
        return;
    gc->work = work;
    gc->reason = g_steal_pointer(&run->next_reason);
}

/* Shenandoah frees memory in several steps of a cycle, each of which gives the heap's size. */
static void take_cycle_sizes(struct log_run *run, struct log_collection *gc,
                             const struct step *step)
{
    if (step->heap.after == UNRECORDED)
        return;
    int64_t freed = MAX(step->heap.before - step->heap.after, 0);
    gc->heap = (struct jvm_size){ MAX(gc->heap.before, step->heap.before), step->heap.after,
                                  step->heap.committed };
    if (jvm_collector_is_shenandoah(run->heap.collector))
        run->reclaimed_bytes = MIN(MAX(run->reclaimed_bytes, 0) + freed, GREATEST_IN_LOG);
}

static void read_remarks(struct log_reader *reader, struct log_collection *gc,
                         const struct step *step)
{
    struct log_run *run = &reader->run;
    bool starts_cycle = text_is(step->name, "Pause Initial Mark");

    for (size_t i = 0; i < step->remark_count; i++) {
        struct text remark = step->remarks[i];
        if (text_is(remark, "Mixed"))
            gc->work = JVM_MIXED;
        else if (text_starts(remark, "Evacuation Failure"))
            gc->failure = text_ends(remark, ": Pinned") ? FAILURE_PINNED : FAILURE_EVACUATION;
        else if (text_starts(remark, "Concurrent ") && i + 1 < step->remark_count)
            starts_cycle = true;
        else if (!text_is(remark, "Normal") && !text_is(remark, "Prepare Mixed"))
            gc->reason = reader_name(reader, remark);
        if (text_starts(remark, "G1 ") || step->remark_count > 1)
            infer_collector(run, JVM_G1);
    }
    if (starts_cycle)
        run->next_reason = gc->reason;
}

/* Says what kind of collection has a pause of this name. */
static void classify_pause(struct log_reader *reader, struct log_collection *gc,
                           const struct step *step)
{
    struct log_run *run = &reader->run;
    struct text name = step->name;

    take_words(&name, "Pause ");
    if (text_is(name, "Young") || text_is(name, "Mixed") || text_is(name, "Full") ||
        (text_is(name, "Initial Mark") && step->remark_count > 0)) {
        gc->work = *name.at == 'F' ? JVM_FULL : *name.at == 'M' ? JVM_MIXED : JVM_YOUNG;
        read_remarks(reader, gc, step);
        if (!gc->reason)
            gc->reason = g_steal_pointer(&run->next_reason);
    } else if (text_starts(name, "Degenerated")) {
        infer_collector(run, JVM_SHENANDOAH);
        gc->work = has_remark(step, "Young") ? JVM_YOUNG : JVM_FULL;
        gc->reason = "Allocation Failure";
        gc->failure = FAILURE_DEGENERATED;
    } else if (text_starts(name, "Init ") || text_starts(name, "Final ")) {
        bool is_young = has_remark(step, "Young");
        infer_collector(run, is_young ? JVM_SHENANDOAH_GENERATIONAL : JVM_SHENANDOAH);
        begin_cycle(run, gc, is_young ? JVM_YOUNG_CYCLE : JVM_CYCLE);
    } else {
        if (text_is(name, "Initial Mark")) {
            infer_collector(run, JVM_CMS);
            run->next_reason = "CMS Initial Mark";
        } else if (!text_is(name, "Remark")) {
            infer_collector(run, text_is(name, "Cleanup") ? JVM_G1 : JVM_Z);
        }
        begin_cycle(run, gc, JVM_CYCLE);
    }
}

/* Until JDK 16, Serial and CMS run a full collection inside the young one that could not be done,
 * and CMS may run a young one inside its remark. The inner one is logged first. Both are one stop
 * of the program, so this widens the held pause. */
static bool absorb_inner_pause(struct log_run *run, struct log_collection *gc,
                               const struct step *step, int64_t start_ns)
{
    struct pause *held = &run->pause;
    struct log_collection *inner = run_find_collection(run, held->collection);
    if (held->start_ns == UNRECORDED || held->collection <= gc->number ||
        held->duration_ns > step->duration_ns)
        return false;
    bool has_full = gc->work == JVM_YOUNG && run->pause_work == JVM_FULL;
    bool has_young = run->heap.collector == JVM_CMS && text_is(step->name, "Pause Remark") &&
                     (gc->is_pausing || held->start_ns + held->duration_ns / 2 > start_ns);
    if (!has_full && !has_young)
        return false;

    gc->pause_ns = MAX(gc->pause_ns, 0) + step->duration_ns - held->duration_ns;
    gc->is_pausing = false;
    held->start_ns = MAX(start_ns, run->paused_until_ns);
    held->duration_ns = step->duration_ns;
    collection_cover(gc, held->start_ns, held->start_ns + held->duration_ns);
    if (has_young) {
        held->collection = gc->number;
        held->name = "Pause Remark";
    } else if (inner) {
        gc->heap.after = inner->heap.before;
        inner->sizes = gc->sizes;
        inner->failure = inner->failure ? inner->failure : gc->failure;
        gc->sizes = jvm_sizes_unrecorded();
    }
    return true;
}

/* CMS says so only at the debug level: a full collection that it needs while a cycle is open. */
static void note_failed_cycle(const struct log_run *run, struct log_collection *gc)
{
    if (run->heap.collector != JVM_CMS || jvm_cause(gc->reason) != CAUSE_ALLOCATION)
        return;
    for (size_t i = 0; i < run->open_count; i++) {
        if (run->open[i].work == JVM_CYCLE && !run->open[i].has_ended)
            gc->failure = FAILURE_CONCURRENT_MODE;
    }
}

static void read_pause(struct log_reader *reader, struct log_collection *gc,
                       const struct step *step, int64_t ns)
{
    struct log_run *run = &reader->run;

    if (step->duration_ns == UNRECORDED) {
        gc->is_pausing = true;
        return;
    }
    classify_pause(reader, gc, step);
    take_cycle_sizes(run, gc, step);
    if (gc->work == JVM_FULL)
        note_failed_cycle(run, gc);

    int64_t start_ns = ns - step->duration_ns;
    bool is_cycle = gc->work == JVM_CYCLE || gc->work == JVM_YOUNG_CYCLE;
    if (!absorb_inner_pause(run, gc, step, start_ns))
        run_add_pause(run, gc, reader_name(reader, step->name), start_ns, step->duration_ns);
    gc->has_ended = !is_cycle;
    if (is_cycle && run->heap.collector == JVM_G1 && step->heap.before > step->heap.after) {
        run_store_collections(reader, true);
        jvm_heap_note_freed(&run->heap, step->heap.before - step->heap.after);
    }
}

/* A cycle of CMS that a full collection has taken over never tells of its end. */
static void end_other_cycles(struct log_run *run, const struct log_collection *gc)
{
    for (size_t i = 0; i < run->open_count; i++)
        run->open[i].has_ended |= run->open[i].work == JVM_CYCLE && &run->open[i] != gc;
}

static void read_concurrent_step(struct log_reader *reader, struct log_collection *gc,
                                 const struct step *step, int64_t ns)
{
    struct log_run *run = &reader->run;
    bool is_whole_cycle = text_ends(step->name, " Cycle"), is_young = has_remark(step, "Young");
    int64_t start_ns = ns - MAX(step->duration_ns, 0);

    if (is_whole_cycle)
        infer_collector(run, JVM_G1);
    else if (text_size(step->name) > strlen("Concurrent ") &&
             g_ascii_islower(step->name.at[strlen("Concurrent ")]))
        infer_collector(run, is_young ? JVM_SHENANDOAH_GENERATIONAL : JVM_SHENANDOAH);
    begin_cycle(run, gc, is_young ? JVM_YOUNG_CYCLE : JVM_CYCLE);
    collection_cover(gc, start_ns, ns);
    if (run->heap.collector == JVM_CMS || run->heap.collector == JVM_G1)
        end_other_cycles(run, gc);
    if (step->duration_ns == UNRECORDED)
        return;

    take_cycle_sizes(run, gc, step);
    gc->has_ended = is_whole_cycle ||
                    (run->heap.collector == JVM_CMS && text_is(step->name, "Concurrent Reset"));
    /* G1's Concurrent Mark is made of other phases, and of a pause. */
    if (!is_whole_cycle &&
        !(run->heap.collector == JVM_G1 && text_is(step->name, "Concurrent Mark")))
        run_add_phase(run, gc,
                      (struct phase){ .name = reader_name(reader, step->name),
                                      .concurrent = true,
                                      .start_ns = MAX(start_ns, 0),
                                      .duration_ns = step->duration_ns });
}

/* "Garbage Collection (Warmup) 10M(10%)->8M(8%)", or the same of a Major or Minor Collection. */
static void read_z_cycle(struct log_reader *reader, struct log_collection *gc,
                         const struct step *step, int64_t ns)
{
    infer_collector(&reader->run, *step->name.at == 'G' ? JVM_Z : JVM_Z_GENERATIONAL);
    gc->work = text_starts(step->name, "Minor") ? JVM_YOUNG_CYCLE : JVM_CYCLE;
    if (step->remark_count > 0)
        gc->reason = reader_name(reader, step->remarks[0]);
    /* The duration is rounded to the millisecond, so a line at the start is the better witness. */
    collection_cover(gc, gc->start_ns == UNRECORDED ? ns - MAX(step->duration_ns, 0) : ns, ns);
    gc->has_ended = step->was_aborted || step->heap.after != UNRECORDED;
    gc->heap.before = step->heap.before;
    gc->heap.after = step->heap.after;
}

static void read_processor_time(struct log_run *run, struct text text)
{
    int64_t user_ns, system_ns;

    if (take_duration(&text, &user_ns) && take_words(&text, " Sys=") &&
        take_duration(&text, &system_ns)) {
        run->pause.user_ns = user_ns;
        run->pause.system_ns = system_ns;
    }
}

static bool is_z_cycle(struct text message)
{
    return (take_words(&message, "Garbage") || take_words(&message, "Major") ||
            take_words(&message, "Minor")) &&
           text_starts(message, " Collection (");
}

/* Generational ZGC puts the generation first: "Y: " or "O: " in a major cycle, "y: " in a minor. */
static enum jvm_work take_generation(struct text *message)
{
    if (text_size(*message) < 3 || message->at[1] != ':')
        return JVM_WORK_UNKNOWN;
    return take_words(message, "y: ")                                 ? JVM_YOUNG_CYCLE
           : take_words(message, "Y: ") || take_words(message, "O: ") ? JVM_CYCLE
                                                                      : JVM_WORK_UNKNOWN;
}

/* Most lines are details of a collection that is open, and their times are not needed. */
static void read_other(struct log_reader *reader, const struct unified_line *line)
{
    struct log_run *run = &reader->run;
    struct text message = line->message;
    struct log_collection *gc = run->heap.timeline ? run_find_collection(run, line->number) : NULL;

    if (take_words(&message, "User="))
        read_processor_time(run, message);
    else if (!unified_read_notice(reader, line) && gc)
        unified_read_detail(reader, gc, message);
}

/* Gives what follows the message on its line, if that is known. */
static struct text read_numbered(struct log_reader *reader, struct unified_line *line)
{
    enum jvm_work z_work = take_generation(&line->message);
    struct text rest = line->message, nothing = { rest.end, rest.end };
    bool is_pause = text_starts(rest, "Pause "), is_concurrent = text_starts(rest, "Concurrent ");
    struct step step;
    int64_t ns;

    if (!is_pause && !is_concurrent && !is_z_cycle(rest)) {
        read_other(reader, line);
        return nothing;
    }
    if (!parse_step(&rest, &step) || (reader->line.is_cut && step.duration_ns == UNRECORDED &&
                                      step.heap.after == UNRECORDED && !step.was_aborted)) {
        /* At the debug level, other messages start with "Concurrent" too. */
        if (!is_concurrent || reader->line.is_cut)
            reader_count_unread(reader, reader->lines.number);
        struct log_collection *spoiled = run_find_collection(&reader->run, line->number);
        if (spoiled && is_pause)
            spoiled->is_pausing = false;
        return nothing;
    }

    struct log_collection *gc = enter(reader, line, &ns);
    if (!gc)
        return nothing;
    if (z_work != JVM_WORK_UNKNOWN) {
        infer_collector(&reader->run, JVM_Z_GENERATIONAL);
        gc->work = z_work;
    }
    if (is_pause)
        read_pause(reader, gc, &step, ns);
    else if (is_concurrent)
        read_concurrent_step(reader, gc, &step, ns);
    else
        read_z_cycle(reader, gc, &step, ns);
    return rest;
}

bool unified_read(struct log_reader *reader, struct text text)
{
    bool has_read = false;

    while (text_size(text) > 0) {
        struct unified_line line = unified_split(text, reader->decorators_width);
        if (line.number != UNRECORDED) {
            reader->decorators_width = text_size(line.decorators);
            text = read_numbered(reader, &line);
            has_read = true;
            continue;
        }
        if (unified_read_notice(reader, &line))
            return true;
        /* The program may have left a line of its own unfinished. */
        struct text rest = { MAX(line.decorators.end, text.at + 1), text.end };
        if (!(text.at = text_find(rest, "[")))
            break;
    }
    return has_read;
}
