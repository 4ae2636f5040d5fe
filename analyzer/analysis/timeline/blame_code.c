/* The tables of blame that name the program's own fields, types and lines. */
#include "analyzer/analysis/timeline/blame.h"
#include "analyzer/analysis/timeline/history.h"
#include "analyzer/analysis/timeline/profile.h"
#include "analyzer/base/order.h"
#include "analyzer/store/timeline/stacks.h"

/* What is added up for one name and type, where a name is a field or a site. Names are interned or
 * belong to the process's stacks, so equal ones are the same pointer. */
struct blame_key {
    const char *name;
    uint32_t type;
};

static guint hash_key(const void *pointer)
{
    const struct blame_key *key = pointer;
    return g_direct_hash(key->name) * 31 + key->type;
}

static gboolean keys_equal(const void *first, const void *second)
{
    const struct blame_key *a = first, *b = second;
    return a->name == b->name && a->type == b->type;
}

/* A set of structs that each begin with their key. */
static GHashTable *totals_new(void)
{
    return g_hash_table_new_full(hash_key, keys_equal, g_free, NULL);
}

static void *totals_for(GHashTable *totals, const char *name, uint32_t type, size_t size)
{
    struct blame_key key = { name, type }, *found = g_hash_table_lookup(totals, &key);
    if (!found) {
        found = g_malloc0(size);
        *found = key;
        g_hash_table_add(totals, found);
    }
    return found;
}

static const char *site_of(const struct stacks *stacks, uint32_t stack)
{
    return stack ? stacks_site(stacks, stack)->label : NULL;
}

/* ---- Fields ---- */

struct field_totals {
    struct blame_key key;
    struct sums slots;
    int64_t collections;
};

static bool add_fields(const struct card_blame *rows, size_t count, void *totals)
{
    struct field_totals *field = NULL;

    for (const struct card_blame *row = rows; row < rows + count; row++) {
        if (!field || field->key.name != row->field || field->key.type != row->type)
            field = totals_for(totals, row->field, row->type, sizeof *field);
        sums_take(&field->slots, row->slots);
        field->collections++;
    }
    return true;
}

static void *load_fields(const void *period, GError **error)
{
    g_autoptr(GHashTable) totals = totals_new();
    return visit_card_blame(period, add_fields, totals, error) ? g_steal_pointer(&totals) : NULL;
}

static int most_slots_first(const void *first, const void *second)
{
    const struct field_totals *a = first, *b = second;
    int order = COMPARE_DESCENDING(a->slots.total, b->slots.total);
    order = order ? order : COMPARE_ASCENDING(a->key.type, b->key.type);
    return order ? order : g_strcmp0(a->key.name, b->key.name);
}

/* "Type.field", or "Type[]" for the elements of an array. */
static char *name_field(const char *type, const char *field)
{
    if (!type || !field)
        return g_strdup(type);
    if (!g_str_equal(field, "[]"))
        return g_strconcat(type, ".", field, NULL);
    return g_strconcat(type, g_str_has_suffix(type, "]") ? "" : field, NULL);
}

bool blame_fields_table(const struct period *period, struct table *out, GError **error)
{
    static const struct column columns[] = {
        { .name = "name", .kind = COLUMN_TEXT, .heading = "field" },
        { .name = "slots", .kind = COLUMN_COUNT },
        { .name = "share", .kind = COLUMN_SHARE },
        { .name = "collections", .kind = COLUMN_COUNT },
    };
    GHashTable *types = period_type_names(period, error);
    GHashTable *totals =
        (void *)period_shared(period, load_fields, (GDestroyNotify)g_hash_table_unref, error);
    if (!types || !totals)
        return false;
    g_autoptr(GList) fields = g_list_sort(g_hash_table_get_keys(totals), most_slots_first);
    double all_slots = 0;

    for (const GList *item = fields; item; item = item->next)
        all_slots += ((const struct field_totals *)item->data)->slots.total;
    table_set_columns(out, columns, G_N_ELEMENTS(columns));
    for (const GList *item = fields; item; item = item->next) {
        const struct field_totals *field = item->data;
        g_autofree char *name = name_field(type_name_in(types, field->key.type), field->key.name);
        double slots = sums_total(field->slots);
        if (!TABLE_ADD(out, cell_text(name), cell_whole(slots), cell_real(slots / all_slots),
                       cell_integer(field->collections)))
            break;
    }
    return true;
}

/* ---- Pins ---- */

/* Several stacks may have one site, so the rows of one collection are added up first. */
struct site_pins {
    struct blame_key key;
    struct pin_blame latest, most;
};

static void add_pins(struct site_pins *totals, const struct pin_blame *row, bool is_first)
{
    struct pin_blame *latest = &totals->latest, *most = &totals->most;

    if (is_first)
        *most = *row;
    if (is_first || latest->collection != row->collection) {
        *latest = *row;
    } else {
        add_to_total(&latest->count, row->count);
        add_to_total(&latest->bytes, row->bytes);
        add_to_total(&latest->stranded_bytes, row->stranded_bytes);
    }
    most->count = MAX(most->count, latest->count);
    most->bytes = MAX(most->bytes, latest->bytes);
    most->stranded_bytes = MAX(most->stranded_bytes, latest->stranded_bytes);
    most->oldest_collections = MAX(most->oldest_collections, row->oldest_collections);
}

static int most_stranded_first(const void *first, const void *second)
{
    const struct site_pins *a = first, *b = second;
    int order = COMPARE_DESCENDING(a->most.stranded_bytes, b->most.stranded_bytes);
    order = order ? order : COMPARE_DESCENDING(a->most.count, b->most.count);
    order = order ? order : g_strcmp0(b->key.name, a->key.name);
    return order ? order : COMPARE_DESCENDING(a->key.type, b->key.type);
}

bool blame_pins_table(const struct period *period, struct table *out, GError **error)
{
    /* Where the runtime never tells what each pin strands, the doctor works out a total. */
    bool tells_stranding = catalog_runtime(period->store, period->process)->records.stranding;
    const struct column columns[] = {
        { .name = "site", .kind = COLUMN_TEXT, .heading = "pinned at" },
        { .name = "type", .kind = COLUMN_TEXT },
        { .name = "stranded_bytes", .kind = COLUMN_BYTES, .data_only = !tells_stranding },
        { .name = "count", .kind = COLUMN_COUNT, .heading = "pins" },
        { .name = "bytes", .kind = COLUMN_BYTES },
        { .name = "oldest_collections", .kind = COLUMN_COUNT, .heading = "collections held" },
    };
    const struct stacks *stacks = stacks_of(period->store, period->process, error);
    GHashTable *types = stacks ? period_type_names(period, error) : NULL;
    const struct pin_blame_list *rows = types ? read_pin_blame(period, error) : NULL;
    g_autoptr(GHashTable) totals = totals_new();

    for (EACH_ROW(row, rows)) {
        guint known = g_hash_table_size(totals);
        struct site_pins *pins =
            totals_for(totals, site_of(stacks, row->stack), row->type, sizeof *pins);
        add_pins(pins, row, g_hash_table_size(totals) > known);
    }
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(totals), most_stranded_first);
    table_set_columns(out, columns, G_N_ELEMENTS(columns));
    for (const GList *item = sorted; item; item = item->next) {
        const struct site_pins *pins = item->data;
        if (!TABLE_ADD(out, cell_text(pins->key.name),
                       cell_text(type_name_in(types, pins->key.type)),
                       cell_if_recorded(pins->most.stranded_bytes),
                       cell_if_recorded(pins->most.count), cell_if_recorded(pins->most.bytes),
                       cell_if_recorded(pins->most.oldest_collections)))
            break;
    }
    return rows;
}

/* ---- Callers ---- */

struct caller_totals {
    struct blame_key key;
    uint32_t stack; /* the first of those with this site */
    int64_t collections, calls;
    struct sums pause_ns;
};

static int longest_paused_first(const void *first, const void *second)
{
    const struct caller_totals *a = first, *b = second;
    int order = COMPARE_DESCENDING(a->pause_ns.total, b->pause_ns.total);
    return order ? order : g_strcmp0(a->key.name, b->key.name);
}

/* The nearest frame that is no library's. A stack that is all a library's keeps its site. */
static const char *own_site_of(const struct runtime_description *runtime,
                               const struct stacks *stacks, uint32_t stack)
{
    uint32_t own = stack;

    while (own && profile_is_library(runtime, stacks_site(stacks, own)))
        own = stacks_caller(stacks, own);
    return site_of(stacks, own ? own : stack);
}

bool blame_callers_table(const struct period *period, struct table *out, GError **error)
{
    const struct runtime_description *runtime = catalog_runtime(period->store, period->process);
    const struct stacks *stacks = stacks_of(period->store, period->process, error);
    const struct history *history = stacks ? history_of(period, error) : NULL;
    g_autoptr(GHashTable) totals = totals_new();
    bool has_sequels = false;
    if (!history)
        return false;

    EACH_COLLECTION (history, collection) {
        if (collection->cause != CAUSE_INDUCED)
            continue;
        struct caller_totals *caller =
            totals_for(totals, own_site_of(runtime, stacks, collection->stack), 0, sizeof *caller);
        if (caller->collections++ == 0 || collection->stack < caller->stack)
            caller->stack = collection->stack;
        caller->calls += !history_is_sequel(history, collection);
        has_sequels |= caller->calls < caller->collections;
        sums_take(&caller->pause_ns, collection->pause_ns);
    }
    const struct column columns[] = {
        { .name = "site", .kind = COLUMN_TEXT, .heading = "asked for at" },
        { .name = "collections", .kind = COLUMN_COUNT },
        { .name = "pause_ms", .kind = COLUMN_MS, .heading = "paused" },
        { .name = "stack", .kind = COLUMN_TEXT, .data_only = true },
        { .name = "calls", .kind = COLUMN_COUNT, .data_only = !has_sequels },
    };
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(totals), longest_paused_first);
    table_set_columns(out, columns, G_N_ELEMENTS(columns));
    for (const GList *item = sorted; item; item = item->next) {
        const struct caller_totals *caller = item->data;
        g_autofree char *stack =
            caller->stack ? stacks_describe(stacks, caller->stack, 0, SIZE_MAX) : NULL;
        if (!TABLE_ADD(out, cell_text(caller->key.name), cell_integer(caller->collections),
                       cell_real(sums_total(caller->pause_ns) / 1e6), cell_text(stack),
                       cell_integer(caller->calls)))
            break;
    }
    return true;
}

/* ---- Finalizers ---- */

static int most_run_first(const void *first, const void *second)
{
    const struct finalizer_counts *a = &((const struct finalizer_totals *)first)->counts;
    const struct finalizer_counts *b = &((const struct finalizer_totals *)second)->counts;
    int order = COMPARE_DESCENDING(a->run, b->run);
    order = order ? order : COMPARE_DESCENDING(a->queued, b->queued);
    return order ? order : COMPARE_DESCENDING(a->suppressed, b->suppressed);
}

bool blame_finalizers_table(const struct period *period, struct table *out, GError **error)
{
    static const struct column columns[] = {
        { .name = "type", .kind = COLUMN_TEXT },
        { .name = "queued", .kind = COLUMN_COUNT },
        { .name = "run", .kind = COLUMN_COUNT },
        { .name = "suppressed", .kind = COLUMN_COUNT },
        { .name = "reregistered", .kind = COLUMN_COUNT },
        { .name = "total_ms", .kind = COLUMN_MS, .heading = "time" },
        { .name = "max_ms", .kind = COLUMN_MS, .heading = "longest" },
    };
    GHashTable *types = period_type_names(period, error);
    const struct finalizer_totals_list *rows = types ? read_finalizer_totals(period, error) : NULL;
    g_autoptr(GList) sorted = NULL;

    if (!period->whole)
        table_note(out, "These are totals of the whole recording.");
    for (EACH_ROW(row, rows))
        sorted = g_list_prepend(sorted, (void *)row);
    sorted = g_list_sort(g_list_reverse(sorted), most_run_first);
    table_set_columns(out, columns, G_N_ELEMENTS(columns));
    for (const GList *item = sorted; item; item = item->next) {
        const struct finalizer_totals *row = item->data;
        const struct finalizer_counts *counts = &row->counts;
        if (!TABLE_ADD(out, cell_text(type_name_in(types, row->type)),
                       cell_if_recorded(counts->queued), cell_if_recorded(counts->run),
                       cell_if_recorded(counts->suppressed), cell_if_recorded(counts->reregistered),
                       cell_of_time(counts->run_ns), cell_of_time(row->longest_ns)))
            break;
    }
    return rows;
}
