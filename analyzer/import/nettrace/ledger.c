#include "analyzer/import/nettrace/ledger.h"

struct ledger_segment {
    uint64_t address;
    int64_t bytes;
    const char *space;
};

struct pin {
    uint64_t object;
    int64_t first_collection, last_collection;
};

struct ledger_pins {
    int64_t count, bytes, oldest;
};

struct clr_ledger {
    struct timeline *timeline;
    struct clr_names *names;
    bool from_start; /* so totals are known, and not only their changes */
    bool has_finalizers, has_pins, has_threads;

    GHashTable *segments;
    int64_t committed_bytes, pressure_bytes, peak_load_percent, most_heaps;
    int64_t allocated_bytes, after_bytes[GENERATION_COUNT], settled_number;

    GHashTable *pins;       /* of struct pin */
    GHashTable *pin_totals; /* by type, in the present collection */

    int64_t finalizers_pending, finalizing_since_ns;
    uint32_t finalizing_type; /* 0 between finalizers */

    int64_t last_allocator;
    GHashTable *allocators; /* threads, since the last collection */
};

struct clr_ledger *clr_ledger_new(struct timeline *timeline, struct clr_names *names)
{
    struct clr_ledger *ledger = g_new(struct clr_ledger, 1);
    *ledger = (struct clr_ledger){
        .timeline = timeline,
        .names = names,
        .committed_bytes = UNRECORDED,
        .segments = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        .pins = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        .pin_totals = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .allocators = g_hash_table_new(NULL, NULL),
    };
    return ledger;
}

void clr_ledger_free(struct clr_ledger *ledger)
{
    g_hash_table_unref(ledger->segments);
    g_hash_table_unref(ledger->pins);
    g_hash_table_unref(ledger->pin_totals);
    g_hash_table_unref(ledger->allocators);
    g_free(ledger);
}

static void declare_once(struct clr_ledger *ledger, bool *declared, const char *capability)
{
    if (!*declared)
        timeline_declare(ledger->timeline, capability);
    *declared = true;
}

static void add_segment_row(struct clr_ledger *ledger, int64_t time_ns, const char *action,
                            const struct ledger_segment *segment)
{
    struct segment_change change = { .time_ns = time_ns,
                                     .action = action,
                                     .space = segment->space,
                                     .address = segment->address,
                                     .bytes = segment->bytes };
    timeline_add_segment_change(ledger->timeline, &change);
}

/* The runtime lists its segments again whenever a trace is started. */
static void create_segment(struct clr_ledger *ledger, const struct clr_event *event)
{
    static const char *const spaces[] = { "soh", "loh", "frozen", "poh", NULL };
    struct ledger_segment segment = { event->fields[0], clr_amount(event->fields[1]),
                                      spaces[MIN(event->fields[2], G_N_ELEMENTS(spaces) - 1)] };
    const struct ledger_segment *known = g_hash_table_lookup(ledger->segments, &segment);

    if (known && known->bytes == segment.bytes && known->space == segment.space)
        return;
    g_hash_table_add(ledger->segments, g_memdup2(&segment, sizeof segment));
    add_segment_row(ledger, event->time_ns, "reserve", &segment);
}

static void free_segment(struct clr_ledger *ledger, const struct clr_event *event)
{
    struct ledger_segment unknown = { event->fields[0], UNRECORDED, NULL };
    const struct ledger_segment *known = g_hash_table_lookup(ledger->segments, &unknown);

    add_segment_row(ledger, event->time_ns, "release", known ? known : &unknown);
    g_hash_table_remove(ledger->segments, &unknown);
}

/* From .NET 8 on, it comes at the start and at the end of each collection, in five parts. */
static void read_committed(struct clr_ledger *ledger, struct clr_event *event)
{
    int64_t bytes = 0;

    cursor_le16(&event->rest); /* a version */
    for (int part = 0; part < 5; part++)
        bytes += clr_amount(cursor_le64(&event->rest));
    if (event->rest.overrun)
        return;
    int64_t change = bytes - MAX(ledger->committed_bytes, 0);
    if (change)
        add_segment_row(ledger, event->time_ns, change > 0 ? "commit" : "decommit",
                        &(struct ledger_segment){ .bytes = ABS(change) });
    ledger->committed_bytes = bytes;
}

static void read_pressure(struct clr_ledger *ledger, const struct clr_event *event)
{
    int64_t bytes = clr_amount(event->fields[0]);
    bool added = event->kind == CLR_PRESSURE_ADD;

    ledger->pressure_bytes = clr_amount(MAX(ledger->pressure_bytes + (added ? bytes : -bytes), 0));
    struct memory_pressure change = { .time_ns = event->time_ns,
                                      .added_bytes = added ? bytes : 0,
                                      .removed_bytes = added ? 0 : bytes,
                                      .total_bytes = ledger->from_start ? ledger->pressure_bytes
                                                                        : UNRECORDED };
    timeline_add_memory_pressure(ledger->timeline, &change);
}

static void read_pin(struct clr_ledger *ledger, const struct clr_event *event, int64_t number)
{
    void *type = GUINT_TO_POINTER(clr_names_type_id(ledger->names, 0, event->texts[0]));
    struct pin *pin = g_hash_table_lookup(ledger->pins, &event->fields[1]);
    struct ledger_pins *totals = g_hash_table_lookup(ledger->pin_totals, type);

    declare_once(ledger, &ledger->has_pins, CAPABILITY_BLAME);
    if (pin && pin->last_collection == number)
        return;
    if (!pin)
        g_hash_table_add(ledger->pins, pin = g_memdup2(&(struct pin){ event->fields[1], number, 0 },
                                                       sizeof *pin));
    if (!totals)
        g_hash_table_insert(ledger->pin_totals, type, totals = g_new0(struct ledger_pins, 1));
    pin->last_collection = number;
    totals->count++;
    add_to_total(&totals->bytes, clr_amount(event->fields[2]));
    totals->oldest = MAX(totals->oldest, number - pin->first_collection);
}

/* A finalizer's event comes before it runs, so the next one tells how long it took. */
static void read_finalizer(struct clr_ledger *ledger, const struct clr_event *event)
{
    struct finalizer_counts counts = { UNRECORDED, UNRECORDED, UNRECORDED,
                                       UNRECORDED, UNRECORDED, UNRECORDED };

    counts.run_ns = event->time_ns - ledger->finalizing_since_ns;
    if (ledger->finalizing_type)
        timeline_count_finalizers(ledger->timeline, ledger->finalizing_type, &counts);
    ledger->finalizing_type = 0;
    if (event->kind == CLR_FINALIZERS_END) {
        ledger->finalizers_pending = 0;
        return;
    }
    declare_once(ledger, &ledger->has_finalizers, CAPABILITY_FINALIZERS);
    ledger->finalizing_type =
        clr_names_type_id(ledger->names, event->fields[0], (struct clr_text){ 0 });
    ledger->finalizing_since_ns = event->time_ns;
    ledger->finalizers_pending -= ledger->finalizers_pending > 0;
    counts.run = 1;
    counts.run_ns = UNRECORDED;
    timeline_count_finalizers(ledger->timeline, ledger->finalizing_type, &counts);
}

/* The runtime tells of the end of hardly any thread, so how many are alive is not known. */
static void read_thread(struct clr_ledger *ledger, const struct clr_event *event)
{
    bool created = event->kind == CLR_THREAD_CREATED;

    declare_once(ledger, &ledger->has_threads, CAPABILITY_THREADS);
    struct thread_change change = { .time_ns = event->time_ns,
                                    .thread = unless_zero(created ? (int64_t)event->fields[0]
                                                                  : event->thread),
                                    .action = created ? "attach" : "detach",
                                    .threads = UNRECORDED,
                                    .allocated_bytes = UNRECORDED };
    timeline_add_thread_change(ledger->timeline, &change);
}

void clr_ledger_read(struct clr_ledger *ledger, struct clr_event *event,
                     const struct clr_collection *gc)
{
    switch (event->kind) {
    case CLR_RUNTIME_START:
        ledger->from_start = true;
        break;
    case CLR_SEGMENT_CREATE:
        create_segment(ledger, event);
        break;
    case CLR_SEGMENT_FREE:
        free_segment(ledger, event);
        break;
    case CLR_DYNAMIC:
        if (clr_text_is(event->texts[0], "CommittedUsage"))
            read_committed(ledger, event);
        break;
    case CLR_PRESSURE_ADD:
    case CLR_PRESSURE_REMOVE:
        read_pressure(ledger, event);
        break;
    case CLR_PIN:
        if (gc && !gc->is_concurrent)
            read_pin(ledger, event, gc->told.number);
        break;
    case CLR_FINALIZE:
    case CLR_FINALIZERS_END:
        read_finalizer(ledger, event);
        break;
    case CLR_THREAD_CREATED:
    case CLR_THREAD_ENDED:
        read_thread(ledger, event);
        break;
    case CLR_TICK:
    case CLR_SAMPLE:
        if (event->thread != ledger->last_allocator)
            g_hash_table_add(ledger->allocators, GSIZE_TO_POINTER(event->thread));
        ledger->last_allocator = event->thread;
        break;
    default:
        break;
    }
}

static gboolean was_not_pinned_in(void *pin, void *value G_GNUC_UNUSED, void *number)
{
    return ((struct pin *)pin)->last_collection != *(int64_t *)number;
}

/* A collection reports only the pins in the generations that it collects. */
static void settle_pins(struct clr_ledger *ledger, struct collection *told)
{
    GHashTableIter each;
    void *type, *value;

    g_hash_table_iter_init(&each, ledger->pin_totals);
    for (; g_hash_table_iter_next(&each, &type, &value); g_hash_table_iter_remove(&each)) {
        const struct ledger_pins *totals = value;
        struct pin_blame pins = { .collection = told->number,
                                  .type = GPOINTER_TO_UINT(type),
                                  .count = totals->count,
                                  .bytes = totals->bytes,
                                  .stranded_bytes = UNRECORDED,
                                  .oldest_collections = totals->oldest };
        timeline_add_pin_blame(ledger->timeline, &pins);
    }
    if (told->generation == GEN2 || g_hash_table_size(ledger->pins) > 1 << 18)
        g_hash_table_foreach_remove(ledger->pins, was_not_pinned_in, &told->number);
}

/* Without samples, what was allocated is what the heaps that take new objects grew by between
 * collections. A background collection's "before" is stale if others have run within it. */
static int64_t allocated_by_sizes(struct clr_ledger *ledger, const struct clr_collection *gc)
{
    static const enum generation fresh[] = { GEN0, GEN_LARGE, GEN_PINNED };
    bool is_stale = gc->told.number < ledger->settled_number;

    for (size_t i = 0; i < G_N_ELEMENTS(fresh); i++) {
        const struct space_sizes *sizes = &gc->sizes[fresh[i]];
        if (!is_stale)
            add_to_total(&ledger->allocated_bytes,
                         MAX(sizes->before_bytes - ledger->after_bytes[fresh[i]], 0));
        if (!is_stale || fresh[i] != GEN0)
            ledger->after_bytes[fresh[i]] = MAX(sizes->after_bytes, 0);
    }
    ledger->settled_number = gc->told.number;
    return is_stale || gc->sizes[GEN0].before_bytes == UNRECORDED ? UNRECORDED
                                                                  : ledger->allocated_bytes;
}

static void raise_fact(struct clr_ledger *ledger, const char *name, int64_t *fact, int64_t value)
{
    if (value > *fact)
        timeline_set_fact(ledger->timeline, name, *fact = value);
}

void clr_ledger_settle(struct clr_ledger *ledger, struct clr_collection *gc, int64_t sampled_bytes)
{
    struct collection *told = &gc->told;
    int64_t by_sizes = allocated_by_sizes(ledger, gc);

    told->committed_bytes = ledger->committed_bytes;
    if (gc->has_stats) {
        add_to_total(&ledger->finalizers_pending, told->finalizers_queued);
        told->finalizers_pending = narrow_count((uint64_t)ledger->finalizers_pending);
    }
    if (gc->heaps > 1 && ledger->most_heaps <= 1)
        timeline_set_fact(ledger->timeline, "server", 1);
    raise_fact(ledger, "workers", &ledger->most_heaps, gc->heaps);
    raise_fact(ledger, "peak_memory_load_percent", &ledger->peak_load_percent,
               gc->memory_load_percent);
    if (gc->is_concurrent)
        return;

    told->allocated_bytes = sampled_bytes == UNRECORDED ? by_sizes : sampled_bytes;
    if (sampled_bytes != UNRECORDED)
        told->allocating_threads = narrow_count(g_hash_table_size(ledger->allocators));
    g_hash_table_remove_all(ledger->allocators);
    ledger->last_allocator = 0;
    settle_pins(ledger, told);
}
