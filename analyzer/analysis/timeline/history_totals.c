#include "analyzer/analysis/timeline/history_totals.h"

#include "analyzer/analysis/timeline/row_scan.h"

struct totalling {
    const struct history *history;
    GHashTable *phases;
    struct generation_totals *generations;
};

static void take_phase(const union field *row, void *context)
{
    struct totalling *totalling = context;
    const char *name = row[0].text ? row[0].text : "";
    const struct past_collection *collection = history_find(totalling->history, row[1].number);
    if (collection && collection->forced)
        return;

    struct phase_totals *phase = g_hash_table_lookup(totalling->phases, name);
    if (!phase)
        g_hash_table_insert(totalling->phases, g_strdup(name),
                            phase = g_new0(struct phase_totals, 1));
    sums_add(&phase->ns, row[2].number);
    sums_add(&phase->bytes, row[3].number);
    if (collection && collection->generation < GEN2) {
        sums_add(&phase->young_ns, row[2].number);
        sums_add(&phase->young_bytes, row[3].number);
    }
}

static void *load_phases(const void *period, GError **error)
{
    g_autoptr(GHashTable) phases = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    struct totalling totalling = { .history = history_of(period, error), .phases = phases };
    bool ok =
        totalling.history && period_scan(period,
                                         "SELECT phase, collection, duration_ns, bytes FROM phases"
                                         " WHERE" OF_COLLECTION("collection"),
                                         1, take_phase, &totalling, error);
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

static bool condemns(const struct past_collection *collection, int generation)
{
    return (float)MIN(generation, GEN2) <= collection->generation &&
           (!collection->background || generation >= GEN2);
}

static void take_generation(const union field *row, void *context)
{
    struct totalling *totalling = context;
    if (!(row[1].number >= GEN0 && row[1].number < GENERATION_COUNT))
        return;
    int generation = (int)row[1].number;
    const struct past_collection *collection = history_find(totalling->history, row[0].number);
    struct generation_totals *totals = &totalling->generations[generation];
    double before = row[2].number, after = row[3].number, promoted = row[4].number;

    sums_add(&totals->size_bytes, history_size(before, after));
    sums_add(&totals->promoted_bytes, promoted);
    if (!collection || !condemns(collection, generation))
        return;
    sums_add(&totals->condemned_bytes, before);
    sums_add(&totals->survived_bytes, promoted);
    sums_add(&totals->died_bytes, before < promoted ? 0 : before - promoted);
    sums_add(&totals->budget_bytes, row[5].number);
    sums_add(&totals->heap_after_bytes, collection->after_bytes);
    if (collection->generation < GEN2)
        sums_add(&totals->young_survived_bytes, promoted);
}

static void *load_generations(const void *period, GError **error)
{
    g_autofree struct generation_totals *all = g_new0(struct generation_totals, GENERATION_COUNT);
    struct totalling totalling = { .history = history_of(period, error), .generations = all };
    bool ok =
        totalling.history && period_scan(period,
                                         "SELECT collection, generation, before_bytes, after_bytes,"
                                         " promoted_bytes, budget_bytes FROM generations"
                                         " WHERE" OF_COLLECTION("collection"),
                                         0, take_generation, &totalling, error);
    return ok ? g_steal_pointer(&all) : NULL;
}

const struct generation_totals *history_generations(const struct period *period, GError **error)
{
    return period_shared(period, load_generations, g_free, error);
}
