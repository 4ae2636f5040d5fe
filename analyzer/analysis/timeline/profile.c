/* Samples are first added up for each pair of a place and a type. A place is nothing, a site or a
 * stack, as the key asks. The pairs of one place are then folded into one entry. */
#include "analyzer/analysis/timeline/profile.h"

#include <string.h>

#include "analyzer/base/hash.h"
#include "analyzer/base/order.h"
#include "analyzer/base/progress.h"
#include "analyzer/base/radix.h"
#include "analyzer/store/timeline/scan.h"

/* No sample is larger; a damaged one must not overflow the sums. */
#define MOST_BYTES (INT64_C(1) << 44)

struct profile_gathering {
    const struct period *period;
    enum profile_key key;
    struct profile *profile;
    GHashTable *same_type;   /* a type's id to the first with its name */
    uint32_t *same_location; /* by location, to the first that reads the same */
    uint32_t location_count;
    uint32_t *places;  /* by stack */
    GHashTable *pairs; /* a place and a type to an entry's position, plus one */
    /* The pairs last looked up. Places that are met in order find theirs in order. */
    struct recent_pair {
        uint32_t place, type, position;
    } * recent;
    uint32_t recent_mask;
};

/* The value that `key` was first given. */
static uint32_t first_with(GHashTable *seen, const void *key, uint32_t value)
{
    void *first;
    if (g_hash_table_lookup_extended(seen, key, NULL, &first))
        return GPOINTER_TO_UINT(first);
    g_hash_table_insert(seen, (void *)key, GUINT_TO_POINTER(value));
    return value;
}

static void match_types(struct profile_gathering *gathering)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTableIter types;
    void *id, *name;

    g_hash_table_iter_init(&types, gathering->profile->type_names);
    while (g_hash_table_iter_next(&types, &id, &name))
        g_hash_table_insert(gathering->same_type, id,
                            GUINT_TO_POINTER(first_with(seen, name, GPOINTER_TO_UINT(id))));
}

/* A site is the innermost frame alone. In a stack, the frames that it was inlined into count too.
 */
static void match_locations(struct profile_gathering *gathering)
{
    const struct stacks *stacks = gathering->profile->stacks;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GStringChunk) texts = g_string_chunk_new(1 << 16);
    g_autoptr(GString) text = g_string_new(NULL);

    gathering->location_count = stacks->first_frames->len;
    gathering->same_location = g_new0(uint32_t, gathering->location_count);
    for (uint32_t location = 0; location < gathering->location_count; location++) {
        size_t count;
        const struct named_frame *frames = stacks_frames(stacks, location, &count);
        g_string_truncate(text, 0);
        for (size_t i = 0; i < (gathering->key < PROFILE_BY_STACK ? 1 : count); i++)
            g_string_append_printf(text, "%p %p ", (void *)frames[i].label,
                                   (void *)frames[i].frame.file);
        gathering->same_location[location] =
            first_with(seen, g_string_chunk_insert(texts, text->str), location);
    }
}

static uint32_t place_of_location(const struct profile_gathering *gathering, uint64_t location)
{
    return location < gathering->location_count ? gathering->same_location[location] : 0;
}

bool profile_is_library(const struct runtime_description *runtime, const struct named_frame *site)
{
    return !site->frame.function || names_match(runtime->names.library, site->frame.function) ||
           names_match(runtime->names.library_modules, site->frame.module);
}

/* A stack that is all a library's keeps its site. */
static void move_places_to_callers(struct profile_gathering *gathering)
{
    const struct stacks *stacks = gathering->profile->stacks;
    const struct runtime_description *runtime =
        catalog_runtime(gathering->period->store, gathering->period->process);
    g_autofree bool *is_own = g_new0(bool, gathering->location_count + 1);
    uint32_t *places = gathering->places;

    for (uint32_t location = 1; location < gathering->location_count; location++)
        is_own[location] =
            !profile_is_library(runtime, stacks_frames(stacks, location, &(size_t){ 0 }));
    for (uint32_t stack = 1; stack < stacks->count; stack++) {
        if (!is_own[places[stack]] && is_own[places[stacks->callers[stack]]])
            places[stack] = places[stacks->callers[stack]];
    }
}

static void find_places(struct profile_gathering *gathering)
{
    const struct stacks *stacks = gathering->profile->stacks;
    g_autoptr(GHashTable) seen = g_hash_table_new(pair_hash, NULL);

    gathering->places = g_new0(uint32_t, stacks->count + 1);
    if (gathering->key == PROFILE_BY_TYPE)
        return;
    match_locations(gathering);
    for (uint32_t stack = 1; stack < stacks->count; stack++) {
        uint32_t location = place_of_location(gathering, stacks->locations[stack]);
        uint64_t step = (uint64_t)gathering->places[stacks->callers[stack]] << 32 | location;
        gathering->places[stack] =
            gathering->key < PROFILE_BY_STACK ? location : first_with(seen, (void *)step, stack);
    }
    if (gathering->key == PROFILE_BY_CALLER)
        move_places_to_callers(gathering);
}

static uint32_t add_entry(struct profile_gathering *gathering, uint32_t place, uint32_t type)
{
    struct profile *profile = gathering->profile;
    type = GPOINTER_TO_UINT(g_hash_table_lookup(gathering->same_type, GUINT_TO_POINTER(type)));
    uint32_t position = first_with(gathering->pairs, (void *)((uint64_t)place << 32 | type),
                                   profile->entries->len + 1);

    if (position > profile->entries->len) {
        bool by_stack = gathering->key >= PROFILE_BY_STACK;
        const char *name = g_hash_table_lookup(profile->type_names, GUINT_TO_POINTER(type));
        struct profile_entry entry = {
            .type_name = name ? name : "(unknown)",
            .type = type,
            .type_count = 1,
            .location = by_stack ? stacks_location(profile->stacks, place) : place,
            .stack = by_stack ? place : 0,
        };
        g_array_append_val(profile->entries, entry);
    }
    return position;
}

static inline struct profile_entry *entry_for(struct profile_gathering *gathering, uint32_t place,
                                              uint32_t type)
{
    struct recent_pair *recent =
        &gathering->recent[(place + type * 2654435761u) & gathering->recent_mask];

    if (recent->place != place || recent->type != type || !recent->position)
        *recent = (struct recent_pair){ place, type, add_entry(gathering, place, type) };
    return &g_array_index(gathering->profile->entries, struct profile_entry, recent->position - 1);
}

static inline uint32_t place_of_stack(const struct profile_gathering *gathering, uint64_t stack)
{
    return stack < gathering->profile->stacks->count ? gathering->places[stack] : 0;
}

static inline int64_t bounded(uint64_t bytes)
{
    return CLAMP((int64_t)bytes, -MOST_BYTES, MOST_BYTES);
}

/* A column that was left out of the scan holds `usual` throughout. */
static inline uint64_t value_or(const struct scan *scan, unsigned column, size_t row,
                                uint64_t usual)
{
    return scan->values[column] ? scan->values[column][row] : usual;
}

static void add_block(struct profile_gathering *gathering, const struct scan *scan)
{
    const struct period *period = gathering->period;

    for (size_t row = 0; row < scan->count; row++) {
        int64_t time_ns = (int64_t)value_or(scan, ALLOCATION_TIME, row, (uint64_t)period->from_ns);
        if (time_ns < period->from_ns || time_ns > period->to_ns)
            continue;
        int64_t bytes = bounded(scan->values[ALLOCATION_BYTES][row]);
        struct allocation sample = {
            .bytes = bytes,
            .weight_bytes = MAX(bytes, 0) + bounded(scan->values[ALLOCATION_UNSEEN_BYTES][row]),
            .tick_bytes = bounded(value_or(scan, ALLOCATION_TICK_BYTES, row, CHUNK_NULL)),
            .followed_bytes = bounded(value_or(scan, ALLOCATION_FOLLOWED_BYTES, row, 0)),
        };
        uint32_t place = place_of_stack(gathering, value_or(scan, ALLOCATION_STACK, row, 0));
        estimate_add(
            &entry_for(gathering, place, (uint32_t)scan->values[ALLOCATION_TYPE][row])->sum,
            &sample);
    }
}

static bool add_samples(struct profile_gathering *gathering, GError **error)
{
    const struct period *period = gathering->period;
    uint32_t columns = 1 << ALLOCATION_TYPE | 1 << ALLOCATION_BYTES | 1 << ALLOCATION_UNSEEN_BYTES |
                       !period->whole << ALLOCATION_TIME |
                       (gathering->key != PROFILE_BY_TYPE) << ALLOCATION_STACK |
                       period_has(period, CAPABILITY_ALLOCATION_TICKS) << ALLOCATION_TICK_BYTES |
                       period_has(period, CAPABILITY_LIFETIMES) << ALLOCATION_FOLLOWED_BYTES;
    g_autoptr(Scan) scan = scan_open(period->store, &allocation_chunks, period->process, columns,
                                     period->from_ns, period->to_ns, error);
    bool ok = scan;

    progress_begin("Adding up allocations", scan ? scan->rows : 0);
    while (ok && scan_next(scan, &ok, error)) {
        add_block(gathering, scan);
        progress_update(scan->next_row);
    }
    progress_end();
    return ok;
}

bool profile_narrow_to_samples(struct period *period, GError **error)
{
    g_autoptr(Scan) scan = scan_open(period->store, &allocation_chunks, period->process,
                                     1 << ALLOCATION_TIME, period->from_ns, period->to_ns, error);
    int64_t first_ns = period->to_ns, last_ns = period->from_ns;
    bool ok = scan;

    while (ok && scan_next(scan, &ok, error)) {
        for (size_t row = 0; row < scan->count; row++) {
            first_ns = MIN(first_ns, (int64_t)scan->values[ALLOCATION_TIME][row]);
            last_ns = MAX(last_ns, (int64_t)scan->values[ALLOCATION_TIME][row]);
        }
    }
    period->from_ns = MAX(period->from_ns, first_ns);
    period->to_ns = MAX(MIN(period->to_ns, last_ns), period->from_ns);
    period->whole = false;
    return ok;
}

/* The sums that were kept while recording answer for the whole of it, unless stacks matter. */
static bool add_site_sums(struct profile_gathering *gathering, GError **error)
{
    const struct site_totals_list *sites = read_site_totals(gathering->period, error);

    for (EACH_ROW(site, sites)) {
        struct estimate sum = site->sum;
        sum.tick_bytes = MAX(sum.tick_bytes, 0);
        estimate_merge(
            &entry_for(gathering, place_of_location(gathering, site->location), site->type)->sum,
            &sum);
    }
    return sites;
}

static struct lifetimes *lifetimes_of(struct profile_entry *entry)
{
    if (!entry->lifetimes) {
        entry->lifetimes = g_new0(struct lifetimes, 1);
        entry->lifetimes->ages = g_array_new(false, false, sizeof(int64_t));
    }
    return entry->lifetimes;
}

static void clear_lifetimes(struct profile_entry *entry)
{
    if (entry->lifetimes)
        g_array_unref(entry->lifetimes->ages);
    g_clear_pointer(&entry->lifetimes, g_free);
}

/* Of the objects that were born in the period, whenever they met their fate. */
static bool add_fates(struct profile_gathering *gathering, GError **error)
{
    const struct period *period = gathering->period;
    g_autoptr(Scan) scan = scan_open(period->store, &fate_chunks, period->process,
                                     ~(1u << FATE_COLLECTIONS), period->from_ns, INT64_MAX, error);
    bool ok = scan;

    while (ok && scan_next(scan, &ok, error)) {
        uint64_t *const *values = scan->values;
        for (size_t row = 0; row < scan->count; row++) {
            int64_t born_ns = (int64_t)(values[FATE_TIME][row] - values[FATE_AGE][row]);
            if (born_ns < period->from_ns || born_ns > period->to_ns)
                continue;
            struct lifetimes *lifetimes = lifetimes_of(
                entry_for(gathering, place_of_stack(gathering, values[FATE_STACK][row]),
                          (uint32_t)values[FATE_TYPE][row]));
            int64_t *sums =
                values[FATE_DIED][row] ? lifetimes->died_bytes : lifetimes->promoted_bytes;
            sums[MIN(values[FATE_GENERATION][row], GEN2)] +=
                bounded(values[FATE_FOLLOWED_BYTES][row]);
            if (values[FATE_DIED][row])
                g_array_append_val(lifetimes->ages, values[FATE_AGE][row]);
        }
    }
    return ok;
}

static void merge_entry(struct profile_entry *into, struct profile_entry *from)
{
    into->type_count++;
    estimate_merge(&into->sum, &from->sum);
    if (!from->lifetimes)
        return;
    struct lifetimes *lifetimes = lifetimes_of(into);
    for (int generation = GEN0; generation <= GEN2; generation++) {
        lifetimes->died_bytes[generation] += from->lifetimes->died_bytes[generation];
        lifetimes->promoted_bytes[generation] += from->lifetimes->promoted_bytes[generation];
    }
    g_array_append_vals(lifetimes->ages, from->lifetimes->ages->data, from->lifetimes->ages->len);
    clear_lifetimes(from);
}

static int compare_entries(const void *first, const void *second)
{
    const struct profile_entry *a = first, *b = second;
    if (a->sum.bytes != b->sum.bytes)
        return COMPARE_DESCENDING(a->sum.bytes, b->sum.bytes);
    return a->type_name == b->type_name ? 0 : strcmp(a->type_name, b->type_name);
}

/* The entries are in order, so the first of a place has its chief type. */
static void fold_types(GArray *entries)
{
    g_autoptr(GHashTable) positions = g_hash_table_new(pair_hash, NULL);
    struct profile_entry *all = (void *)entries->data;
    uint32_t kept = 0;

    for (guint i = 0; i < entries->len; i++) {
        uint32_t position = first_with(
            positions, GUINT_TO_POINTER(all[i].stack ? all[i].stack : all[i].location), kept);
        if (position == kept)
            all[kept++] = all[i];
        else
            merge_entry(&all[position], &all[i]);
    }
    if (kept < entries->len)
        g_array_sort(g_array_set_size(entries, kept), compare_entries);
}

static void put_in_order(struct profile *profile, enum profile_key key)
{
    g_array_sort(profile->entries, compare_entries);
    if (key != PROFILE_BY_TYPE && key != PROFILE_BY_STACK_AND_TYPE)
        fold_types(profile->entries);
    for (guint i = 0; i < profile->entries->len; i++) {
        struct profile_entry *entry = &g_array_index(profile->entries, struct profile_entry, i);
        estimate_merge(&profile->total, &entry->sum);
        if (entry->lifetimes)
            radix_sort(entry->lifetimes->ages->data, entry->lifetimes->ages->len, sizeof(int64_t));
    }
}

static bool gather(const struct period *period, enum profile_key key, struct profile *profile,
                   GError **error)
{
    g_autoptr(GHashTable) same_type = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) pairs = g_hash_table_new(pair_hash, NULL);
    struct profile_gathering gathering = {
        .period = period, .key = key, .profile = profile, .same_type = same_type, .pairs = pairs
    };
    gathering.recent_mask =
        (1u << g_bit_storage(key < PROFILE_BY_STACK ? 4095 : profile->stacks->count | 4095)) - 1;
    gathering.recent = g_new0(struct recent_pair, gathering.recent_mask + 1);
    match_types(&gathering);
    find_places(&gathering);
    bool ok = (period->whole && key <= PROFILE_BY_SITE ? add_site_sums(&gathering, error)
                                                       : add_samples(&gathering, error)) &&
              add_fates(&gathering, error);
    g_free(gathering.same_location);
    g_free(gathering.places);
    g_free(gathering.recent);
    return ok;
}

struct profile *profile_load(const struct period *period, enum profile_key key, GError **error)
{
    struct profile *profile = g_new0(struct profile, 1);

    profile->entries = g_array_new(false, false, sizeof(struct profile_entry));
    if (!(profile->type_names = period_type_names(period, error)) ||
        !(profile->stacks = stacks_of(period->store, period->process, error)) ||
        !gather(period, key, profile, error)) {
        profile_free(profile);
        return NULL;
    }
    put_in_order(profile, key);
    return profile;
}

void profile_free(struct profile *profile)
{
    for (guint i = 0; i < profile->entries->len; i++)
        clear_lifetimes(&g_array_index(profile->entries, struct profile_entry, i));
    g_array_unref(profile->entries);
    g_free(profile);
}
