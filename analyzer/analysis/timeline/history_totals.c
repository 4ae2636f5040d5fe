#include "analyzer/analysis/timeline/history_totals.h"

/* ---- Phases ---- */

struct phase_totalling {
    const struct history *history;
    GHashTable *phases;
    /* Names are interned, so most are found here by their address, without being hashed. */
    struct recent_phase {
        const char *name;
        struct phase_totals *totals;
    } recent[251];
};

static struct phase_totals *totals_of_phase(struct phase_totalling *totalling, const char *name)
{
    struct recent_phase *recent =
        &totalling->recent[(uintptr_t)name % G_N_ELEMENTS(totalling->recent)];

    if (recent->name == name)
        return recent->totals;
    *recent = (struct recent_phase){ name, g_hash_table_lookup(totalling->phases, name) };
    if (!recent->totals)
        g_hash_table_insert(totalling->phases, (char *)name,
                            recent->totals = g_new0(struct phase_totals, 1));
    return recent->totals;
}

static bool take_phases(const struct phase *phases, size_t count, void *context)
{
    struct phase_totalling *totalling = context;
    bool is_young = false, is_for_snapshot = false;

    for (const struct phase *phase = phases; phase < phases + count; phase++) {
        if (phase == phases || phase->collection != phase[-1].collection) {
            const struct collection *own = history_find(totalling->history, phase->collection);
            is_young = own && collection_is_young(own);
            is_for_snapshot = own && !history_is_own(totalling->history, own);
        }
        if (is_for_snapshot)
            continue;
        struct phase_totals *totals = totals_of_phase(totalling, phase->name ? phase->name : "");
        totals->concurrent |= phase->concurrent;
        sums_take(&totals->ns, phase->duration_ns);
        sums_take(&totals->bytes, phase->bytes);
        if (is_young) {
            sums_take(&totals->young_ns, phase->duration_ns);
            sums_take(&totals->young_bytes, phase->bytes);
        }
    }
    return true;
}

static void *load_phases(const void *period, GError **error)
{
    g_autoptr(GHashTable) phases = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    struct phase_totalling totalling = { .history = history_of(period, error), .phases = phases };
    bool ok = totalling.history && visit_phases(period, take_phases, &totalling, error);
    return ok ? g_steal_pointer(&phases) : NULL;
}

GHashTable *history_phases(const struct period *period, GError **error)
{
    return (void *)period_shared(period, load_phases, (GDestroyNotify)g_hash_table_unref, error);
}

struct phase_totals history_phase(GHashTable *phases, const char *name)
{
    const struct phase_totals *phase = g_hash_table_lookup(phases, name);
    return phase ? *phase : (struct phase_totals){ 0 };
}

/* ---- Spaces ---- */

struct role_totalling {
    const struct history *history;
    struct role_totals *totals;
    /* The collection whose rows are coming, and for each role its sizes so far. */
    int64_t number;
    const struct space *spaces[SPACE_ROLE_COUNT]; /* NULL for a role that has had no row */
    struct space_sizes sizes[SPACE_ROLE_COUNT];
};

/* A background collection of the whole heap leaves the young spaces to the blocking ones. */
static bool condemns(const struct collection *collection, const struct space *space)
{
    bool leaves_young = collection->kind == COLLECTION_BACKGROUND && collection->generation == GEN2;
    return space->generation <= collection->generation &&
           !(leaves_young && space->generation < GEN2);
}

static void add_sizes(struct role_totals *totals, const struct space_sizes *sizes,
                      const struct space *space, const struct collection *collection)
{
    double died_bytes = figure_of(sizes->before_bytes) - figure_of(sizes->promoted_bytes);

    sums_take(&totals->size_bytes, history_size(sizes->before_bytes, sizes->after_bytes));
    sums_take(&totals->promoted_bytes, sizes->promoted_bytes);
    if (!collection || !condemns(collection, space))
        return;
    sums_take(&totals->condemned_bytes, sizes->before_bytes);
    sums_take(&totals->survived_bytes, sizes->promoted_bytes);
    sums_add(&totals->died_bytes, died_bytes < 0 ? 0 : died_bytes);
    sums_take(&totals->budget_bytes, sizes->budget_bytes);
    sums_take(&totals->heap_after_bytes, collection->after_bytes);
    if (collection_is_young(collection))
        sums_take(&totals->young_survived_bytes, sizes->promoted_bytes);
}

static void finish_collection(struct role_totalling *totalling)
{
    const struct collection *collection = history_find(totalling->history, totalling->number);

    for (int role = 0; role < SPACE_ROLE_COUNT; role++) {
        if (totalling->spaces[role])
            add_sizes(&totalling->totals[role], &totalling->sizes[role], totalling->spaces[role],
                      collection);
        totalling->spaces[role] = NULL;
    }
}

static bool take_sizes(const struct space_sizes *rows, size_t count, void *context)
{
    struct role_totalling *totalling = context;

    for (const struct space_sizes *row = rows; row < rows + count; row++) {
        const struct space *space = spaces_find(&totalling->history->spaces, row->space);
        if (row->collection != totalling->number)
            finish_collection(totalling);
        totalling->number = row->collection;
        if (!space)
            continue;
        struct space_sizes *sum = &totalling->sizes[space->role];
        if (!totalling->spaces[space->role]) {
            totalling->spaces[space->role] = space;
            *sum = *row;
            continue;
        }
        add_to_total(&sum->before_bytes, row->before_bytes);
        add_to_total(&sum->after_bytes, row->after_bytes);
        add_to_total(&sum->promoted_bytes, row->promoted_bytes);
        add_to_total(&sum->budget_bytes, row->budget_bytes);
    }
    return true;
}

static void *load_roles(const void *period, GError **error)
{
    g_autofree struct role_totals *all = g_new0(struct role_totals, SPACE_ROLE_COUNT);
    struct role_totalling totalling = { .history = history_of(period, error), .totals = all };

    if (!totalling.history || !visit_space_sizes(period, take_sizes, &totalling, error))
        return NULL;
    finish_collection(&totalling);
    return g_steal_pointer(&all);
}

const struct role_totals *history_roles(const struct period *period, GError **error)
{
    return period_shared(period, load_roles, g_free, error);
}
