#include "analyzer/analysis/timeline/period.h"

#include <string.h>

#include "analyzer/model/timeline/facts.h"

static bool pick_process(const struct scope *scope, const char *capability, struct table *notes,
                         int64_t *process, GError **error)
{
    enum need need = strcmp(capability, CAPABILITY_ALLOCATIONS) == 0 ? NEED_ALLOCATIONS
                     : strcmp(capability, CAPABILITY_SEGMENTS) == 0  ? NEED_DETAILS
                                                                     : NEED_COLLECTIONS;
    const char *missing = need == NEED_DETAILS ? "segment events" : capability;

    /* A timeline that has no raw events is no dump, and recording it again would not bring any. */
    if (strcmp(capability, CAPABILITY_EVENTS) == 0 &&
        catalog_has_capability(scope->store, scope->process, CAPABILITY_COLLECTIONS))
        return scope_pick_process(scope, capability, "raw events", notes, process, error);
    return scope_pick_recorded(scope, capability, missing, need, notes, process, error);
}

bool period_open(const struct scope *scope, const char *capability, struct table *notes,
                 struct period *period, GError **error)
{
    *period = (struct period){ .store = scope->store, .last_collection = INT64_MAX };
    if (!pick_process(scope, capability, notes, &period->process, error))
        return false;
    const struct timeline_extent_list *extent = read_timeline_extent(period, error);
    if (!extent)
        return false;
    int64_t start_ns = extent->count ? extent->rows->start_ns : 0;
    int64_t end_ns = extent->count ? extent->rows->end_ns : 0;
    if (end_ns < MAX(start_ns, 0) || end_ns >= GREATEST_FIGURE)
        return FAIL(error, "%s is damaged: its timeline ends at an impossible time",
                    scope->store->name);
    int64_t kept_from_ns = period_fact(period, FACT_KEPT_FROM);
    start_ns = MAX(start_ns, kept_from_ns);
    period->from_ns = MAX(scope->from_ns, start_ns);
    period->to_ns = MIN(scope->to_ns, end_ns);
    period->whole =
        kept_from_ns == UNRECORDED && scope->from_ns <= start_ns && scope->to_ns >= end_ns;
    if (period->whole)
        return true;
    if (period->from_ns > period->to_ns)
        return FAIL(error, "%s covers only %.3f s to %.3f s", scope->store->name,
                    (double)start_ns / 1e9, (double)end_ns / 1e9);
    return period_find_collections(period, error);
}

const char *process_timeline_capability(struct store *store, int64_t process)
{
    return catalog_has_capability(store, process, CAPABILITY_EVENTS) ? CAPABILITY_EVENTS
                                                                     : CAPABILITY_COLLECTIONS;
}

bool process_has_timeline(struct store *store, int64_t process)
{
    return catalog_has_capability(store, process, process_timeline_capability(store, process));
}

bool period_has(const struct period *period, const char *capability)
{
    return catalog_has_capability(period->store, period->process, capability);
}

int64_t period_fact(const struct period *period, const char *name)
{
    const struct fact_list *facts = read_facts(period, NULL);
    for (EACH_ROW(fact, facts)) {
        if (g_strcmp0(fact->name, name) == 0)
            return fact->value;
    }
    return UNRECORDED;
}

const char *period_setting(const struct period *period, const char *name)
{
    const struct setting_list *settings = read_settings(period, NULL);
    for (EACH_ROW(setting, settings)) {
        if (g_strcmp0(setting->name, name) == 0)
            return setting->value;
    }
    return NULL;
}

double period_length_ns(const struct period *period)
{
    return period_fact(period, FACT_UNTIMED) > 0 ? NAN
                                                 : (double)period->to_ns - (double)period->from_ns;
}

static void *load_type_names(const void *period, GError **error)
{
    const struct defined_type_list *types = read_defined_types(period, error);
    GHashTable *names = types ? g_hash_table_new(NULL, NULL) : NULL;

    for (EACH_ROW(defined, types)) {
        if (defined->type.name)
            g_hash_table_insert(names, GUINT_TO_POINTER(defined->id), (char *)defined->type.name);
    }
    return names;
}

GHashTable *period_type_names(const struct period *period, GError **error)
{
    struct period all = period_of_process(period->store, period->process);
    return (void *)period_shared(&all, load_type_names, (GDestroyNotify)g_hash_table_unref, error);
}

const void *period_shared(const struct period *period, shared_maker *read, GDestroyNotify destroy,
                          GError **error)
{
    struct shared_key key = { { period->process, period->from_ns, period->to_ns,
                                period->first_collection, period->last_collection } };
    if (error && *error)
        return NULL;
    return store_shared(period->store, read, destroy, key, period, error);
}
