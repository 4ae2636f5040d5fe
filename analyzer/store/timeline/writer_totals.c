/* Allocations, fates and finalizers, and the running totals that are kept of them. */
#include "analyzer/base/hash.h"
#include "analyzer/store/timeline/state.h"

struct site_total {
    int64_t key; /* the location, then the type */
    bool changed, has_ticks;
    struct estimate sum;
};

struct running_finalizers {
    struct finalizer_totals totals;
    bool changed;
};

static guint hash_site(const void *key)
{
    return (guint)(hash_spread(*(const uint64_t *)key) >> 32);
}

void timeline_start_totals(struct timeline *timeline)
{
    timeline->sites = g_hash_table_new_full(hash_site, g_int64_equal, g_free, NULL);
    timeline->finalizers = g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

static struct site_total *site_of(struct timeline *timeline, const struct allocation *allocation)
{
    int64_t location = g_array_index(timeline->stack_locations, uint32_t, allocation->stack);
    int64_t key = location << 32 | allocation->type;
    struct site_total **recent =
        &timeline->recent_sites[hash_site(&key) % G_N_ELEMENTS(timeline->recent_sites)];

    if (*recent && (*recent)->key == key)
        return *recent;
    *recent = g_hash_table_lookup(timeline->sites, &key);
    if (!*recent) {
        *recent = g_new0(struct site_total, 1);
        (*recent)->key = key;
        g_hash_table_add(timeline->sites, *recent);
    }
    return *recent;
}

void timeline_add_allocation(struct timeline *timeline, const struct allocation *allocation)
{
    g_assert(allocation->stack < timeline->stack_locations->len);
    struct site_total *site = site_of(timeline, allocation);
    estimate_add(&site->sum, allocation);
    add_to_total(&timeline->tally.sampled_bytes, allocation->weight_bytes);
    site->changed = true;
    site->has_ticks |= allocation->tick_bytes != UNRECORDED;

    timeline->events++;
    timeline_widen(timeline, allocation->time_ns);
    timeline_append(
        timeline, timeline->allocations,
        (uint64_t[ALLOCATION_COLUMNS]){
            [ALLOCATION_TIME] = allocation->time_ns,
            [ALLOCATION_THREAD] = allocation->thread,
            [ALLOCATION_TYPE] = allocation->type,
            [ALLOCATION_STACK] = allocation->stack,
            [ALLOCATION_SPACE] = allocation->space,
            [ALLOCATION_BYTES] = allocation->bytes,
            [ALLOCATION_UNSEEN_BYTES] = allocation->weight_bytes - MAX(allocation->bytes, 0),
            [ALLOCATION_TICK_BYTES] = allocation->tick_bytes,
            [ALLOCATION_FOLLOWED_BYTES] = allocation->followed_bytes,
        });
}

void timeline_add_fate(struct timeline *timeline, const struct fate *fate)
{
    timeline_append(timeline, timeline->fates,
                    (uint64_t[FATE_COLUMNS]){
                        [FATE_TIME] = fate->time_ns,
                        [FATE_AGE] = fate->time_ns - fate->born_ns,
                        [FATE_TYPE] = fate->type,
                        [FATE_STACK] = fate->stack,
                        [FATE_FOLLOWED_BYTES] = fate->followed_bytes,
                        [FATE_DIED] = fate->died,
                        [FATE_GENERATION] = fate->generation,
                        [FATE_COLLECTIONS] = fate->collections,
                    });
}

void timeline_count_finalizers(struct timeline *timeline, uint32_t type,
                               const struct finalizer_counts *counts)
{
    struct running_finalizers *running =
        g_hash_table_lookup(timeline->finalizers, GUINT_TO_POINTER(type));

    if (running) {
        struct finalizer_counts *sum = &running->totals.counts;
        add_to_total(&sum->queued, counts->queued);
        add_to_total(&sum->queued_bytes, counts->queued_bytes);
        add_to_total(&sum->run, counts->run);
        add_to_total(&sum->run_ns, counts->run_ns);
        add_to_total(&sum->suppressed, counts->suppressed);
        add_to_total(&sum->reregistered, counts->reregistered);
    } else {
        running = g_new(struct running_finalizers, 1);
        running->totals =
            (struct finalizer_totals){ .type = type, .counts = *counts, .longest_ns = UNRECORDED };
        g_hash_table_insert(timeline->finalizers, GUINT_TO_POINTER(type), running);
    }
    running->totals.longest_ns = MAX(running->totals.longest_ns, counts->run_ns);
    running->changed = true;
}

static void flush_site(void *key, void *value G_GNUC_UNUSED, void *timeline)
{
    struct site_total *site = key;
    if (!site->changed)
        return;
    site->changed = false;
    struct site_totals row = { .location = (uint32_t)(site->key >> 32),
                               .type = (uint32_t)site->key,
                               .sum = site->sum };
    row.sum.tick_bytes = site->has_ticks ? row.sum.tick_bytes : UNRECORDED;
    timeline_add_row(timeline, &site_totals_table, &row);
}

static void flush_finalizers(void *type G_GNUC_UNUSED, void *value, void *timeline)
{
    struct running_finalizers *running = value;
    if (running->changed)
        timeline_add_row(timeline, &finalizer_totals_table, &running->totals);
    running->changed = false;
}

void timeline_flush_totals(struct timeline *timeline)
{
    g_hash_table_foreach(timeline->sites, flush_site, timeline);
    g_hash_table_foreach(timeline->finalizers, flush_finalizers, timeline);
}
