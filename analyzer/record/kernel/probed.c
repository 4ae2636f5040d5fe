#include "analyzer/record/kernel/probed.h"

#include <fnmatch.h>
#include <string.h>

enum { WORDS_BYTES = 96 };

struct probed_thread {
    unsigned depth;
    int64_t start_ns;
    struct meaning prelude; /* its pattern is not NULL if there has been one */
    struct meaning told;
    char collector[WORDS_BYTES]; /* what the last ROLE_COLLECTION probe of this pause said */
};

struct probed {
    struct kernel_tables *tables;
    struct recorded_process *process;
    struct schedule *schedule;
    GHashTable *threads;     /* by id: those in a pause, or with a prelude */
    GHashTable *event_kinds; /* by site */
    int64_t collections;
    /* The last collection that had a PART_FIRST, and the last such one of generation 2. Both point
     * into `cycles`, and may be the same. */
    struct collection *latest, *latest_full, cycles[2];
    struct meaning announced; /* of the collection that is about to make its first pause */
};

struct probed *probed_new(struct kernel_tables *tables, struct recorded_process *process,
                          struct schedule *schedule)
{
    struct probed *probed = g_new(struct probed, 1);
    *probed = (struct probed){ .tables = tables,
                               .process = process,
                               .schedule = schedule,
                               .threads = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                               .event_kinds = g_hash_table_new(NULL, NULL) };
    return probed;
}

void probed_free(struct probed *probed)
{
    g_hash_table_unref(probed->threads);
    g_hash_table_unref(probed->event_kinds);
    g_free(probed);
}

void probed_drop_open_pauses(struct probed *probed)
{
    g_hash_table_remove_all(probed->threads);
    probed->latest = probed->latest_full = NULL;
    probed->announced = (struct meaning){ 0 };
}

int64_t probed_open_since_ns(const struct probed *probed)
{
    int64_t since_ns = INT64_MAX;
    GHashTableIter each;
    struct probed_thread *thread;

    g_hash_table_iter_init(&each, probed->threads);
    while (g_hash_table_iter_next(&each, NULL, (void **)&thread))
        since_ns = thread->depth ? MIN(since_ns, thread->start_ns) : since_ns;
    return since_ns;
}

/* ---- Words ---- */

static void hear(const struct runtime *runtime, const char *word, struct meaning *told)
{
    for (const struct meaning *meaning = runtime->meanings; meaning->pattern; meaning++) {
        if (fnmatch(meaning->pattern, word, 0) != 0)
            continue;
        told->generation = meaning->generation ? meaning->generation : told->generation;
        told->reason = meaning->reason ? meaning->reason : told->reason;
        told->background |= meaning->background;
        told->part = MAX(meaning->part, told->part);
        told->announces |= meaning->announces;
    }
}

static void hear_probe(const struct probe_site *site, const struct probe_event *event,
                       struct meaning *told)
{
    if (site->probe->word)
        hear(site->runtime, site->probe->word, told);
    for (int i = 0; i < SITE_OPERANDS; i++) {
        const char *key = site->probe->operands[i].key;
        char word[WORDS_BYTES];
        if (site->program.operands[i].kind == OPERAND_NONE)
            continue;
        if (site->program.operands[i].is_text)
            g_snprintf(word, sizeof word, "%s=%s", key, event->text);
        else
            g_snprintf(word, sizeof word, "%s=%llu", key, event->values[i]);
        hear(site->runtime, word, told);
    }
}

static void add_raw_event(struct probed *probed, const struct probe_site *site, int64_t time_ns,
                          const struct probe_event *event)
{
    struct timeline *timeline = probed->process->timeline;
    const struct probe *probe = site->probe;
    uint32_t kind = GPOINTER_TO_UINT(g_hash_table_lookup(probed->event_kinds, site));
    g_autoptr(GString) fields = kind ? NULL : g_string_new(NULL);
    uint64_t values[SITE_OPERANDS];
    size_t count = 0;

    for (int i = 0; i < SITE_OPERANDS; i++) {
        const struct operand *operand = &site->program.operands[i];
        if (operand->kind == OPERAND_NONE)
            continue;
        if (fields)
            g_string_append_printf(fields, "%s%s%s", count ? " " : "", probe->operands[i].key,
                                   operand->is_text ? ":text" : "");
        values[count++] =
            operand->is_text ? timeline_intern_text(timeline, event->text) : event->values[i];
    }
    if (fields) {
        kind = timeline_define_event(timeline, probe->event, fields->str);
        g_hash_table_insert(probed->event_kinds, (void *)site, GUINT_TO_POINTER(kind));
    }
    timeline_add_event(timeline, time_ns, event->head.thread, kind, values, count);
}

/* ---- Pauses ---- */

/* Returns the collection that a pause belongs to, or NULL. `whole` is room for one that has no
 * other pause. */
static struct collection *collection_for(struct probed *probed, struct meaning told,
                                         const struct pause *pause, struct collection *whole)
{
    if (told.part == PART_LATER && probed->announced.announces) {
        told = probed->announced;
        probed->announced.announces = false;
    }
    if (told.part == PART_LATER)
        return probed->latest;
    if (told.part == PART_OF_FULL)
        return probed->latest_full;
    if (told.part == PART_APART)
        return NULL;

    bool is_full = told.generation == TOLD_GEN2;
    struct collection *collection = whole;
    if (told.part == PART_FIRST) {
        collection = probed->latest = &probed->cycles[is_full];
        probed->latest_full = is_full ? collection : probed->latest_full;
    }
    *collection = collection_unrecorded();
    collection->number = ++probed->collections;
    collection->generation =
        (int8_t)(told.generation ? (int)told.generation - TOLD_GEN0 : UNRECORDED);
    collection->reason = told.reason;
    collection->cause = cause_of_reason(told.reason);
    collection->kind = told.background ? COLLECTION_BACKGROUND : COLLECTION_BLOCKING;
    collection->start_ns = pause->start_ns;
    collection->thread = pause->thread;
    return collection;
}

/* Stores the collection as it stands, since nothing says which of its pauses is the last. */
static int64_t charge_collection(struct probed *probed, const struct meaning *told,
                                 const struct pause *pause)
{
    struct collection whole, *collection = collection_for(probed, *told, pause, &whole);

    if (!collection)
        return UNRECORDED;
    collection->end_ns = pause->start_ns + pause->duration_ns;
    add_to_total(&collection->pause_ns, pause->duration_ns);
    timeline_add_collection(probed->process->timeline, collection, NULL, 0);
    return collection->number;
}

static void end_pause(struct probed *probed, const struct probed_thread *thread, uint32_t id,
                      int64_t time_ns)
{
    struct span span = { thread->start_ns, time_ns };
    struct pause pause = pause_unrecorded();
    struct pause_cost cost;

    if (thread->told.part == PART_VOID)
        return;
    pause.start_ns = span.from_ns;
    pause.duration_ns = span.to_ns - span.from_ns;
    pause.reason = "gc";
    pause.thread = id;
    pause.collection = charge_collection(probed, &thread->told, &pause);
    timeline_add_pause(probed->process->timeline, &pause);
    if (schedule_cost(probed->schedule, span, span, id, &cost))
        kernel_tables_add_pause(probed->tables, probed->process->id, pause.start_ns,
                                pause.collection, &cost);
}

static void begin_pause(struct probed_thread *thread, int64_t time_ns)
{
    thread->start_ns = time_ns;
    thread->told = thread->prelude;
    thread->collector[0] = '\0';
}

static struct probed_thread *thread_for(struct probed *probed, uint32_t id, bool make)
{
    struct probed_thread *thread = g_hash_table_lookup(probed->threads, GUINT_TO_POINTER(id));
    if (!thread && make)
        g_hash_table_insert(probed->threads, GUINT_TO_POINTER(id),
                            thread = g_new0(struct probed_thread, 1));
    return thread;
}

void probed_read(struct probed *probed, const struct probe_site *site, int64_t time_ns,
                 const struct probe_event *event)
{
    enum probe_role role = site->probe->role;
    uint32_t id = event->head.thread;
    struct probed_thread *thread =
        thread_for(probed, id, role == ROLE_BEGIN || role == ROLE_PRELUDE);

    add_raw_event(probed, site, time_ns, event);
    if (role == ROLE_PRELUDE) {
        thread->prelude = (struct meaning){ .pattern = "" };
        hear_probe(site, event, &thread->prelude);
        return;
    }
    if (role == ROLE_BEGIN && thread->depth++ == 0)
        begin_pause(thread, time_ns);
    if (!thread || thread->depth == 0) {
        struct meaning told = { .part = PART_FIRST };
        hear_probe(site, event, &told);
        if (told.announces)
            probed->announced = told;
        return;
    }

    if (role == ROLE_COLLECTION) {
        if (thread->collector[0] && strcmp(thread->collector, event->text) != 0) {
            end_pause(probed, thread, id, time_ns);
            begin_pause(thread, time_ns);
        }
        g_strlcpy(thread->collector, event->text, sizeof thread->collector);
    }
    hear_probe(site, event, &thread->told);
    if (role == ROLE_END && --thread->depth == 0) {
        end_pause(probed, thread, id, time_ns);
        if (!thread->prelude.pattern)
            g_hash_table_remove(probed->threads, GUINT_TO_POINTER(id));
    }
}
