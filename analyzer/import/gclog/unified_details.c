/* The lines of unified logging that give a collection's sizes, and the phases of its pauses. */
#include "analyzer/import/gclog/unified.h"

/* "6->0(4)". Archive regions count as old ones. */
static void read_regions(struct log_collection *gc, enum jvm_space space, struct text text)
{
    struct jvm_size *size = &gc->sizes.of[space];
    int64_t before, after;

    if (!take_count(&text, &before) || !take_words(&text, "->") || !take_count(&text, &after))
        return;
    size->before = MIN(MAX(size->before, 0) + before, GREATEST_IN_LOG);
    size->after = MIN(MAX(size->after, 0) + after, GREATEST_IN_LOG);
    if (take_words(&text, "("))
        take_count(&text, &size->committed);
    gc->sizes_are_regions = true;
}

/* "14848K(16896K)->2025K(16896K) Eden: 14848K(14848K)->0K(14848K) From: 0K(2048K)->2025K(2048K)" */
static void read_young(struct log_run *run, struct log_collection *gc, enum jvm_collector collector,
                       struct text text)
{
    struct jvm_size *of = gc->sizes.of;

    if (run->heap.collector == JVM_COLLECTOR_UNKNOWN)
        jvm_heap_set_collector(&run->heap, collector);
    if (take_size_change(&text, &of[JVM_YOUNG_GENERATION]) && take_words(&text, " Eden: ") &&
        take_size_change(&text, &of[JVM_EDEN]) && take_words(&text, " From: "))
        take_size_change(&text, &of[JVM_SURVIVOR]);
}

/* ZGC has "6M used, 7M committed, 1088M reserved". */
static void read_metaspace(struct log_collection *gc, struct text text)
{
    struct jvm_size *size = &gc->sizes.of[JVM_METASPACE];
    bool has_earlier_capacity = text_find(text, ")->");

    if (take_size_change(&text, size)) {
        /* Until JDK 13 the figure in brackets is what is reserved. */
        size->committed = has_earlier_capacity ? size->committed : UNRECORDED;
    } else if (take_bytes(&text, &size->after) && take_through(&text, ", ")) {
        take_bytes(&text, &size->committed);
    }
}

/* A row of ZGC's tables has a figure or a dash for each moment of the cycle. The first four are the
 * start and the end of marking, and the start and the end of relocation. */
enum z_moment { Z_MARK_START, Z_MARK_END, Z_RELOCATE_START, Z_RELOCATE_END };

static int64_t read_z_cell(struct text text, enum z_moment moment)
{
    int64_t bytes = UNRECORDED;

    for (unsigned i = 0; i <= moment; i++) {
        take_spaces(&text);
        if (take_words(&text, "-"))
            bytes = UNRECORDED;
        else if (!take_bytes(&text, &bytes) || !take_through(&text, ")"))
            return UNRECORDED;
    }
    return bytes;
}

static struct jvm_size read_z_row(struct text text)
{
    return (struct jvm_size){ read_z_cell(text, Z_MARK_START), read_z_cell(text, Z_RELOCATE_END),
                              UNRECORDED };
}

static void read_z_table(struct log_run *run, struct log_collection *gc, struct text text)
{
    int64_t bytes;

    take_spaces(&text);
    if (text_starts(text, "Heap Statistics")) {
        gc->in_table = JVM_SPACE_COUNT;
    } else if (text_starts(text, "Young Generation Statistics")) {
        gc->in_table = JVM_YOUNG_GENERATION;
        gc->live_bytes = UNRECORDED; /* a major cycle may go through the young generation twice */
    } else if (text_starts(text, "Old Generation Statistics")) {
        gc->in_table = JVM_OLD;
    } else if (take_words(&text, "Capacity:")) {
        gc->heap.committed = read_z_row(text).after;
    } else if (gc->in_table != JVM_SPACE_COUNT && take_words(&text, "Used:")) {
        gc->sizes.of[gc->in_table] = read_z_row(text);
    } else if (take_words(&text, "Live:") &&
               (bytes = read_z_cell(text, Z_MARK_END)) != UNRECORDED) {
        /* Later columns leave out what the cycle promoted, and so does the old generation's row. */
        gc->live_bytes = MIN(MAX(gc->live_bytes, 0) + bytes, GREATEST_IN_LOG);
    } else if (take_words(&text, "Reclaimed:") && (bytes = read_z_row(text).after) != UNRECORDED) {
        run->reclaimed_bytes = MIN(MAX(run->reclaimed_bytes, 0) + bytes, GREATEST_IN_LOG);
    } else if (run->collections == 0 && take_words(&text, "Max Capacity: ") &&
               take_bytes(&text, &bytes)) {
        timeline_set_fact(run->heap.timeline, FACT_HEAP_LIMIT, bytes);
    }
}

/* Only these are taken, because the debug level adds phases that are parts of them. */
static bool is_outer_phase(struct text name, size_t indent)
{
    static const char *const of_parallel[] = {
        "Marking Phase", "Summary Phase",    "Adjust Roots", "Adjust Pointers",
        "Forward",       "Compaction Phase", "Post Compact",
    };
    if (indent > 0)
        return indent == 2 && (text_ends(name, "Collection Set") || text_is(name, "Other") ||
                               text_ends(name, "Heap Roots"));
    for (size_t i = 0; i < G_N_ELEMENTS(of_parallel); i++) {
        if (text_is(name, of_parallel[i]))
            return true;
    }
    return text_starts(name, "Phase ") && text_size(name) > 8 && name.at[7] == ':';
}

/* "  Merge Heap Roots: 0.1ms" or "Phase 1: Mark live objects 5.403ms". */
static void read_phase(struct log_reader *reader, struct log_collection *gc, struct text text)
{
    size_t indent = take_spaces(&text);
    struct text name = { text.at, memrchr(text.at, ' ', text_size(text)) };
    struct phase phase = { .start_ns = UNRECORDED };

    if (!name.end)
        return;
    text.at = name.end + 1;
    name.end -= text_ends(name, ":");
    if (!is_outer_phase(name, indent) || !take_duration(&text, &phase.duration_ns))
        return;
    phase.name = reader_name(reader, name);
    run_add_phase(&reader->run, gc, phase);
}

void unified_read_detail(struct log_reader *reader, struct log_collection *gc, struct text text)
{
    struct log_run *run = &reader->run;
    int64_t age;

    if (take_words(&text, "Metaspace: "))
        read_metaspace(gc, text);
    else if (jvm_collector_is_z(run->heap.collector))
        read_z_table(run, gc, text);
    else if (text_ends(text, "ms"))
        read_phase(reader, gc, text);
    else if (take_words(&text, "Eden regions: "))
        read_regions(gc, JVM_EDEN, text);
    else if (take_words(&text, "Survivor regions: "))
        read_regions(gc, JVM_SURVIVOR, text);
    else if (take_words(&text, "Old regions: ") || take_words(&text, "Archive regions: "))
        read_regions(gc, JVM_OLD, text);
    else if (take_words(&text, "Humongous regions: "))
        read_regions(gc, JVM_HUMONGOUS, text);
    else if (take_words(&text, "PSYoungGen: "))
        read_young(run, gc, JVM_PARALLEL, text);
    else if (take_words(&text, "DefNew: "))
        read_young(run, gc, JVM_SERIAL, text);
    else if (take_words(&text, "ParNew: "))
        read_young(run, gc, JVM_CMS, text);
    else if (take_words(&text, "ParOldGen: ") || take_words(&text, "PSOldGen: ") ||
             take_words(&text, "Tenured: ") || take_words(&text, "CMS: "))
        take_size_change(&text, &gc->sizes.of[JVM_OLD]);
    else if (text_is(text, "To-space exhausted"))
        gc->failure = FAILURE_EVACUATION;
    else if (run->collections == 0 && text_starts(text, "Desired survivor size") &&
             take_through(&text, "max threshold ") && take_count(&text, &age))
        timeline_set_fact(run->heap.timeline, FACT_TENURING_AGE, age);
}
