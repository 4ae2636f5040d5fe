#include "analyzer/live/metrics.h"

#include "analyzer/record/recorder.h"

struct metrics_subject {
    const struct tally *tally;
    GString *labels;
};

static void add(struct exposition *out, const struct metrics_subject *subject, int64_t value)
{
    if (value != UNRECORDED)
        exposition_sample(out, "", subject->labels->str, (double)value);
}

static void add_labelled(struct exposition *out, const struct metrics_subject *subject,
                         const char *suffix, const char *name, const char *text, int64_t value)
{
    g_autoptr(GString) labels = g_string_new(subject->labels->str);
    exposition_add_label(labels, name, text);
    exposition_sample(out, suffix, labels->str, (double)value);
}

static void add_collections(struct exposition *out, const struct metrics_subject *subject)
{
    for (int generation = GEN0; generation <= GEN2; generation++)
        add_labelled(out, subject, "", "generation",
                     spaces_generation_name(&subject->tally->spaces, generation),
                     subject->tally->collections[generation]);
}

static void add_pauses(struct exposition *out, const struct metrics_subject *subject)
{
    const struct tally *tally = subject->tally;
    int64_t count = 0;

    for (int bucket = 0; bucket <= TALLY_BUCKETS; bucket++) {
        char bound[G_ASCII_DTOSTR_BUF_SIZE] = "+Inf";
        if (bucket < TALLY_BUCKETS) {
            double seconds = (double)tally_bucket_ns[bucket] / 1e9;
            /* OpenMetrics spells whole bounds as 1.0. */
            g_ascii_formatd(bound, sizeof bound, seconds >= 1 ? "%.1f" : "%g", seconds);
        }
        count += tally->pauses_in_bucket[bucket];
        add_labelled(out, subject, "_bucket", "le", bound, count);
    }
    exposition_sample(out, "_count", subject->labels->str, (double)count);
    exposition_sample(out, "_sum", subject->labels->str, (double)tally->pause_ns / 1e9);
}

/* A space that a collection leaves out is empty. */
static void add_sizes(struct exposition *out, const struct metrics_subject *subject)
{
    const struct tally *tally = subject->tally;
    for (size_t id = 0; tally->latest_collection > 0 && id < tally->spaces.count; id++)
        add_labelled(out, subject, "", "generation", tally->spaces.each[id].name,
                     MAX(tally->sizes[id].after_bytes, 0));
}

#define FIGURE(member) .offset = offsetof(struct tally, member)

static const struct {
    const char *name;
    enum metric_type type;
    const char *help;
    void (*add)(struct exposition *out, const struct metrics_subject *subject);
    size_t offset; /* of a plain figure, if there is no `add` */
} families[] = {
    { "gcscope_collections", METRIC_COUNTER, "Collections, by the oldest generation collected.",
      .add = add_collections },
    { "gcscope_pause_seconds", METRIC_HISTOGRAM, "Stops of the program for collections.",
      .add = add_pauses },
    { "gcscope_allocated_bytes", METRIC_COUNTER, "Bytes allocated, as of the latest collection.",
      FIGURE(allocated_bytes) },
    { "gcscope_promoted_bytes", METRIC_COUNTER, "Bytes that survived gen0 or gen1.",
      FIGURE(promoted_bytes) },
    { "gcscope_heap_bytes", METRIC_GAUGE, "Bytes of objects after the latest collection.",
      .add = add_sizes },
    { "gcscope_committed_bytes", METRIC_GAUGE, "Memory that the heap has from the system.",
      FIGURE(committed_bytes) },
    { "gcscope_resident_bytes", METRIC_GAUGE, "Resident memory of the whole process.",
      FIGURE(resident_bytes) },
    { "gcscope_lost_events", METRIC_COUNTER, "Events that the recorder missed.",
      FIGURE(lost_events) },
};

static void clear_subject(void *subject)
{
    g_string_free(((struct metrics_subject *)subject)->labels, true);
}

static GArray *list_subjects(const struct recorder *recorder)
{
    g_autoptr(GPtrArray) processes = recorder_running_processes(recorder);
    GArray *subjects = g_array_new(false, false, sizeof(struct metrics_subject));

    g_array_set_clear_func(subjects, clear_subject);
    for (guint i = 0; i < processes->len; i++) {
        const struct recorded_process *process = processes->pdata[i];
        struct metrics_subject subject = { timeline_tally(process->timeline), g_string_new(NULL) };
        g_autofree struct process_info *info =
            catalog_get_process(recorder->store, process->id, NULL);
        g_string_printf(subject.labels, "pid=\"%d\"", process->pid);
        exposition_add_label(subject.labels, "program", info && info->name ? info->name : "");
        g_array_append_val(subjects, subject);
    }
    return subjects;
}

struct exposition metrics_describe(const struct recorder *recorder)
{
    g_autoptr(GArray) subjects = list_subjects(recorder);
    struct exposition out = exposition_begin();

    for (size_t family = 0; family < G_N_ELEMENTS(families); family++) {
        exposition_family(&out, families[family].name, families[family].type,
                          families[family].help);
        for (guint i = 0; i < subjects->len; i++) {
            const struct metrics_subject *subject =
                &g_array_index(subjects, struct metrics_subject, i);
            if (families[family].add)
                families[family].add(&out, subject);
            else
                add(&out, subject,
                    G_STRUCT_MEMBER(int64_t, subject->tally, families[family].offset));
        }
    }
    exposition_end(&out);
    return out;
}
