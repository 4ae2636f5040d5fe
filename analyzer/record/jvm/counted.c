#include "analyzer/record/jvm/counted.h"

#include "table/format.h"

#define MS INT64_C(1000000)
#define RECENT_START_NS (10000 * MS) /* since which the wall clock has hardly been adjusted */
enum { READ_EVERY_US = 2000, MOST_AT_ONCE = 10000 };
enum { YOUNG_COLLECTOR, FULL_COLLECTOR, CYCLE_COLLECTOR, COLLECTORS };

/* Times are the JVM's uptime. */
struct counted_pause {
    int64_t start_ns, duration_ns;
    enum jvm_collector collector;
    enum jvm_work work; /* JVM_CYCLE for a pause that is only a step of a collection */
    int64_t number;
    char *reason;
    struct jvm_size heap;
    struct jvm_sizes sizes;
    bool is_estimated; /* its length is a share of a total, since the counters had moved on */
};

struct collector_reading {
    int64_t count, total_ns, entry_ns, exit_ns;
};

struct counted_pauses {
    /* The thread's own, while it runs. */
    struct jvm_counters *counters;
    struct collector_reading told[COLLECTORS]; /* as of each collector's latest known pause */
    int64_t origin_ns, next_number, told_until_ns;

    GThread *thread;
    GAsyncQueue *stop, *seen;
    _Atomic int64_t jvm_start_ns; /* on the timeline; the best estimate so far */
    int64_t stored_until_ns, estimated, untold;
};

static void free_pause(void *pointer)
{
    struct counted_pause *pause = pointer;
    g_free(pause->reason);
    g_free(pause);
}

/* ---- Reading ---- */

G_GNUC_PRINTF(2, 3)
static int64_t read_number(const struct counted_pauses *counted, const char *format, ...)
{
    char name[64];
    va_list arguments;

    va_start(arguments, format);
    g_vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    return jvm_counters_number(counted->counters, name);
}

/* On Linux, the JVM's ticks are nanoseconds. */
static struct collector_reading read_collector(const struct counted_pauses *counted, int index)
{
    return (struct collector_reading){
        MAX(read_number(counted, "sun.gc.collector.%d.invocations", index), 0),
        MAX(read_number(counted, "sun.gc.collector.%d.time", index), 0),
        MAX(read_number(counted, "sun.gc.collector.%d.lastEntryTime", index), 0),
        MAX(read_number(counted, "sun.gc.collector.%d.lastExitTime", index), 0),
    };
}

static enum jvm_collector collector_in_use(const struct counted_pauses *counted)
{
    static const struct {
        const char *start;
        enum jvm_collector collector;
    } names[] = {
        { "G1", JVM_G1 },      { "PS", JVM_PARALLEL },        { "Parallel", JVM_PARALLEL },
        { "MSC", JVM_SERIAL }, { "Serial", JVM_SERIAL },      { "CMS", JVM_CMS },
        { "Z conc", JVM_Z },   { "ZGC", JVM_Z_GENERATIONAL }, { "Shenandoah", JVM_SHENANDOAH },
    };
    g_autofree char *full = jvm_counters_text(counted->counters, "sun.gc.collector.1.name");
    g_autofree char *cycle = jvm_counters_text(counted->counters, "sun.gc.collector.2.name");

    for (size_t i = 0; (full || cycle) && i < G_N_ELEMENTS(names); i++)
        if (g_str_has_prefix(full ? full : cycle, names[i].start))
            return names[i].collector;
    return JVM_COLLECTOR_UNKNOWN;
}

/* JDK 8 counts the two pauses of a CMS cycle with the full collections. */
static enum jvm_work work_of(enum jvm_collector collector, int index, const char *reason)
{
    if (index == CYCLE_COLLECTOR || collector == JVM_Z || collector == JVM_Z_GENERATIONAL ||
        (index == FULL_COLLECTOR && reason && g_str_has_prefix(reason, "CMS ")))
        return JVM_CYCLE;
    return index == YOUNG_COLLECTOR ? JVM_YOUNG : JVM_FULL;
}

/* The counters are brought up to date only now and then, and after each collection. So the sizes
 * before one are not known. The program may be filling eden again, which the collection emptied. */
static void read_sizes(const struct counted_pauses *counted, struct counted_pause *pause)
{
    struct jvm_size *of = pause->sizes.of;
    int64_t young = read_number(counted, "sun.gc.generation.0.capacity");

    of[JVM_EDEN].after =
        pause->work == JVM_YOUNG ? 0 : read_number(counted, "sun.gc.generation.0.space.0.used");
    of[JVM_EDEN].committed = read_number(counted, "sun.gc.generation.0.space.0.capacity");
    of[JVM_SURVIVOR].after = MAX(read_number(counted, "sun.gc.generation.0.space.1.used"), 0) +
                             MAX(read_number(counted, "sun.gc.generation.0.space.2.used"), 0);
    of[JVM_OLD].after = read_number(counted, "sun.gc.generation.1.space.0.used");
    of[JVM_OLD].committed = read_number(counted, "sun.gc.generation.1.capacity");
    of[JVM_METASPACE].after = read_number(counted, "sun.gc.metaspace.used");
    if (young >= 0 && of[JVM_OLD].committed >= 0)
        pause->heap.committed = young + of[JVM_OLD].committed;
}

/* Pauses that were missed share the time that is not accounted for, and are spread evenly. */
static void add_pauses(struct counted_pauses *counted, int index,
                       const struct collector_reading *now, const char *reason, GPtrArray *found)
{
    const struct collector_reading *told = &counted->told[index];
    enum jvm_collector collector = collector_in_use(counted);
    int64_t missed = CLAMP(now->count - told->count - 1, 0, MOST_AT_ONCE);
    int64_t last_ns = now->exit_ns - now->entry_ns;
    int64_t each_ns = missed ? MAX(now->total_ns - told->total_ns - last_ns, 0) / missed : 0;
    int64_t step_ns = MAX((now->entry_ns - counted->told_until_ns) / (missed + 1), each_ns);

    for (int64_t back = missed; back >= 0; back--) {
        struct counted_pause pause = { .start_ns = MAX(now->entry_ns - back * step_ns, 0),
                                       .duration_ns = back ? each_ns : last_ns,
                                       .collector = collector,
                                       .work = work_of(collector, index, reason),
                                       .reason = back ? NULL : g_strdup(reason),
                                       .heap = { UNRECORDED, UNRECORDED, UNRECORDED },
                                       .sizes = jvm_sizes_unrecorded(),
                                       .is_estimated = back > 0 && missed > 1 };
        g_ptr_array_add(found, g_memdup2(&pause, sizeof pause));
    }
    counted->told[index] = *now;
}

static int earliest_first(const void *first, const void *second)
{
    int64_t a = (*(struct counted_pause *const *)first)->start_ns;
    int64_t b = (*(struct counted_pause *const *)second)->start_ns;
    return (a > b) - (a < b);
}

/* No reading of the JVM's clock can lie in the future, which bounds the time of its start. */
static void refine_clock(struct counted_pauses *counted, int64_t uptime_ns)
{
    int64_t latest_ns = g_get_monotonic_time() * 1000 - counted->origin_ns - uptime_ns;
    if (uptime_ns > 0 && latest_ns < counted->jvm_start_ns)
        counted->jvm_start_ns = latest_ns;
}

static void take_reading(struct counted_pauses *counted, bool is_last)
{
    struct collector_reading now[COLLECTORS];
    bool is_pausing = false;

    jvm_counters_refresh(counted->counters);
    refine_clock(counted, read_number(counted, "sun.os.hrt.ticks"));
    for (int i = 0; i < COLLECTORS; i++) {
        now[i] = read_collector(counted, i);
        is_pausing |= now[i].entry_ns > now[i].exit_ns;
        refine_clock(counted, MAX(now[i].entry_ns, now[i].exit_ns));
    }
    g_autofree char *reason = jvm_counters_text(counted->counters, "sun.gc.cause");
    if (g_strcmp0(reason, "No GC") == 0) {
        g_free(reason);
        reason = jvm_counters_text(counted->counters, "sun.gc.lastCause");
    } else if (!is_pausing && !is_last && !jvm_collector_is_z(collector_in_use(counted))) {
        /* A collection is just ending, and its sizes are yet to come. ZGC's cause lasts through
         * its whole cycle. */
        return;
    }

    g_autoptr(GPtrArray) found = g_ptr_array_new();
    for (int i = 0; i < COLLECTORS; i++)
        if (now[i].exit_ns >= now[i].entry_ns && now[i].total_ns > counted->told[i].total_ns)
            add_pauses(counted, i, &now[i], g_strcmp0(reason, "No GC") ? reason : NULL, found);
    g_ptr_array_sort(found, earliest_first);
    for (guint i = 0; i < found->len; i++) {
        struct counted_pause *pause = found->pdata[i];
        pause->number = pause->work == JVM_CYCLE ? UNRECORDED : counted->next_number++;
        counted->told_until_ns = pause->start_ns + pause->duration_ns;
        if (i + 1 == found->len && pause->work != JVM_CYCLE)
            read_sizes(counted, pause);
        g_async_queue_push(counted->seen, pause);
    }
}

static void *follow(void *pointer)
{
    struct counted_pauses *counted = pointer;

    do
        take_reading(counted, false);
    while (!g_async_queue_timeout_pop(counted->stop, READ_EVERY_US));
    return NULL;
}

struct counted_pauses *counted_start(struct jvm_counters *counters, bool from_start,
                                     int64_t origin_ns)
{
    struct counted_pauses *counted = g_new0(struct counted_pauses, 1);

    counted->counters = counters;
    counted->origin_ns = origin_ns;
    counted->stop = g_async_queue_new();
    counted->seen = g_async_queue_new_full(free_pause);
    counted->jvm_start_ns = GREATEST_FIGURE;

    int64_t start_unix_ms = read_number(counted, "sun.rt.createVmBeginTime");
    int64_t age_ms = g_get_real_time() / 1000 - start_unix_ms;
    if (start_unix_ms > 0 && age_ms >= 0 && age_ms < RECENT_START_NS / MS)
        refine_clock(counted, age_ms * MS);
    for (int i = 0; !from_start && i < COLLECTORS; i++) {
        struct collector_reading *told = &counted->told[i];
        *told = read_collector(counted, i);
        told->count -= told->entry_ns > told->exit_ns;
        counted->told_until_ns = MAX(counted->told_until_ns, told->exit_ns);
        if (i == YOUNG_COLLECTOR || (i == FULL_COLLECTOR && collector_in_use(counted) != JVM_CMS))
            counted->next_number += told->count;
    }
    counted->thread = g_thread_try_new("counters", follow, counted, NULL);
    return counted;
}

void counted_stop(struct counted_pauses *counted)
{
    if (!counted->counters)
        return;
    g_async_queue_push(counted->stop, counted);
    g_clear_pointer(&counted->thread, g_thread_join);
    take_reading(counted, true);
    g_clear_pointer(&counted->counters, jvm_counters_free);
}

void counted_free(struct counted_pauses *counted)
{
    counted_stop(counted);
    g_async_queue_unref(counted->stop);
    g_async_queue_unref(counted->seen);
    g_free(counted);
}

/* ---- Storing ---- */

void counted_set_clock(struct counted_pauses *counted, int64_t jvm_start_ns)
{
    counted->jvm_start_ns = jvm_start_ns;
}

static struct counted_pause *next_before(struct counted_pauses *counted, int64_t until_ns)
{
    struct counted_pause *pause = g_async_queue_try_pop(counted->seen);

    if (!pause || counted->jvm_start_ns + pause->start_ns + pause->duration_ns < until_ns)
        return pause;
    g_async_queue_push_front(counted->seen, pause);
    return NULL;
}

void counted_drop(struct counted_pauses *counted, int64_t until_ns)
{
    for (struct counted_pause *pause; (pause = next_before(counted, until_ns));)
        free_pause(pause);
}

static void store_pause(struct counted_pauses *counted, struct jvm_heap *heap,
                        const struct counted_pause *seen)
{
    int64_t start_ns = MAX(counted->jvm_start_ns + seen->start_ns, counted->stored_until_ns);
    int64_t number = MAX(seen->number, timeline_tally(heap->timeline)->latest_collection + 1);
    bool is_step = seen->work == JVM_CYCLE;
    struct collection collection =
        jvm_collection(seen->collector, seen->work, is_step ? UNRECORDED : number, seen->reason);
    const char *name = is_step ? NULL : seen->work == JVM_YOUNG ? "Pause Young" : "Pause Full";
    struct pause pause = jvm_pause(&collection, name, start_ns, seen->duration_ns);

    counted->stored_until_ns = start_ns + seen->duration_ns + 1;
    counted->estimated += seen->is_estimated;
    timeline_add_pause(heap->timeline, &pause);
    if (is_step)
        return;
    collection.start_ns = start_ns;
    collection.end_ns = start_ns + seen->duration_ns;
    collection.pause_ns = seen->duration_ns;
    collection.committed_bytes = seen->heap.committed;
    jvm_heap_add_collection(heap, &collection, &seen->sizes);
}

/* Shenandoah counts its concurrent cycles as if they were pauses, so its counters are of no use. */
void counted_store(struct counted_pauses *counted, struct jvm_heap *heap, int64_t until_ns)
{
    for (struct counted_pause *pause; (pause = next_before(counted, until_ns)); free_pause(pause)) {
        if (heap->collector == JVM_COLLECTOR_UNKNOWN)
            jvm_heap_set_collector(heap, pause->collector);
        if (pause->collector == JVM_SHENANDOAH)
            counted->untold++;
        else
            store_pause(counted, heap, pause);
    }
}

bool counted_warn(const struct counted_pauses *counted, struct store *store, int64_t process,
                  GError **error)
{
    return (!counted->estimated ||
            catalog_warn(store, process, false, error,
                         "for %s, only the total time is known, which they share equally; the "
                         "JVM's counters moved on before they were read",
                         format_counted(counted->estimated, "pause").text)) &&
           (!counted->untold ||
            catalog_warn(store, process, true, error,
                         "collections that Shenandoah made while gcscope was not attached are "
                         "missing"));
}
