#include "analyzer/analysis/timeline/old_objects.h"

#include "analyzer/base/order.h"
#include "analyzer/store/timeline/stacks.h"

struct old_sample {
    const struct old_object *row;
    const char *site;
};

/* Samples of one pile come together, and within it those of one site and type. */
static int compare_piles(const struct old_sample *a, const struct old_sample *b)
{
    int order = g_strcmp0(a->row->holder, b->row->holder);
    if (order || a->row->holder)
        return order;
    order = g_strcmp0(a->site, b->site);
    return order || a->row->stack ? order : COMPARE_ASCENDING(a->row->type, b->row->type);
}

static int compare_samples(const void *first, const void *second)
{
    const struct old_sample *a = first, *b = second;
    int order = compare_piles(a, b);
    order = order ? order : g_strcmp0(a->site, b->site);
    return order ? order : COMPARE_ASCENDING(a->row->type, b->row->type);
}

static int largest_first(const void *first, const void *second)
{
    return COMPARE_DESCENDING(((const struct old_pile *)first)->samples,
                              ((const struct old_pile *)second)->samples);
}

static struct old_pile describe_pile(const struct old_sample *samples, size_t count,
                                     GHashTable *type_names)
{
    struct old_pile pile = { .samples = (int64_t)count, .first_born_ns = INT64_MAX };
    size_t alike = 0, most_alike = 0;

    for (size_t i = 0; i < count; i++) {
        const struct old_object *row = samples[i].row;
        pile.first_born_ns = MIN(pile.first_born_ns, row->born_ns);
        pile.last_born_ns = MAX(pile.last_born_ns, row->born_ns);
        alike = i > 0 && compare_samples(&samples[i - 1], &samples[i]) == 0 ? alike + 1 : 1;
        if (alike <= most_alike)
            continue;
        most_alike = alike;
        pile.holder = row->holder;
        pile.path = row->path;
        pile.type = type_name_in(type_names, row->type);
        pile.stack = row->stack;
    }
    return pile;
}

GArray *old_piles_of(const struct period *period, GError **error)
{
    const struct old_object_list *rows = read_old_objects(period, error);
    const struct stacks *stacks = rows ? stacks_of(period->store, period->process, error) : NULL;
    GHashTable *type_names = stacks ? period_type_names(period, error) : NULL;
    if (!type_names)
        return NULL;

    g_autoptr(GArray) list = g_array_new(false, false, sizeof(struct old_sample));
    for (EACH_ROW(row, rows)) {
        struct old_sample sample = { row, stacks_site(stacks, row->stack)->label };
        if (row->born_ns <= row->time_ns - (row->time_ns - period->from_ns) / 10)
            g_array_append_val(list, sample);
    }
    g_array_sort(list, compare_samples);

    const struct old_sample *samples = (const struct old_sample *)(void *)list->data;
    GArray *piles = g_array_new(false, false, sizeof(struct old_pile));
    for (size_t first = 0, end; first < list->len; first = end) {
        for (end = first + 1;
             end < list->len && compare_piles(&samples[first], &samples[end]) == 0;)
            end++;
        struct old_pile pile = describe_pile(samples + first, end - first, type_names);
        pile.share = (double)pile.samples / list->len;
        g_array_append_val(piles, pile);
    }
    g_array_sort(piles, largest_first);
    return piles;
}

bool old_objects_table(const struct period *period, struct table *out, GError **error)
{
    static const struct column columns[] = {
        { .name = "holder", .kind = COLUMN_TEXT },
        { .name = "samples", .kind = COLUMN_COUNT },
        { .name = "share", .kind = COLUMN_SHARE },
        { .name = "item_type", .kind = COLUMN_TEXT, .heading = "of type" },
        { .name = "first_born_ms", .kind = COLUMN_TIME_MS, .heading = "made from" },
        { .name = "last_born_ms", .kind = COLUMN_TIME_MS, .heading = "until" },
        { .name = "allocated_at", .kind = COLUMN_PROSE },
        { .name = "held_by_steps", .kind = COLUMN_STEPS, .heading = "Held by" },
    };
    enum { CALLERS_SHOWN = 4 };
    g_autoptr(GArray) piles = old_piles_of(period, error);
    const struct stacks *stacks = piles ? stacks_of(period->store, period->process, error) : NULL;
    bool has_paths = false, has_room = true;
    if (!stacks)
        return false;

    table_set_columns(out, columns, G_N_ELEMENTS(columns));
    table_set_total(out, piles->len);
    for (guint i = 0; i < piles->len; i++) {
        const struct old_pile *pile = &g_array_index(piles, struct old_pile, i);
        g_autofree char *site =
            pile->stack ? stacks_describe(stacks, pile->stack, 0, CALLERS_SHOWN) : NULL;
        has_paths |= pile->path != NULL;
        has_room = has_room &&
                   TABLE_ADD(out, cell_text(pile->holder), cell_integer(pile->samples),
                             cell_real(pile->share), cell_text(pile->type),
                             cell_from_ns(pile->first_born_ns), cell_from_ns(pile->last_born_ns),
                             cell_text(site), cell_text(pile->path));
    }
    table_note(out,
               "These are sampled objects that no collection had found dead by the end. A leak "
               "has many samples, made all through the run.");
    const char *need = runtime_need(catalog_runtime(period->store, period->process), NEED_HOLDER);
    if (!has_paths && need)
        table_note(out, "%s", need);
    return true;
}
