#include "analyzer/analysis/timeline/allocations.h"

#include "table/format.h"

enum { CALLERS_SHOWN = 12 };

struct profile_columns {
    enum profile_key key;
    bool exact, could_be_exact, ticks, lifetimes, lacks_types, has_generations;
};

static void set_columns(const struct profile_columns *layout, struct table *out)
{
    bool by_type = layout->key == PROFILE_BY_TYPE, by_stack = layout->key >= PROFILE_BY_STACK;
    bool no_lifetimes = !layout->lifetimes;
    const struct column columns[] = {
        { .name = "name",
          .kind = COLUMN_TEXT,
          .heading = by_type ? "type" : "site",
          .data_only = by_stack },
        { .name = "site", .kind = COLUMN_TEXT, .data_only = !by_stack },
        { .name = "type", .kind = COLUMN_TEXT, .data_only = by_type || layout->lacks_types },
        { .name = "count", .kind = COLUMN_COUNT, .heading = "objects" },
        { .name = "bytes", .kind = COLUMN_BYTES },
        { .name = "error_bytes",
          .kind = COLUMN_BYTES,
          .heading = "+/-",
          .data_only = layout->exact },
        { .name = "tick_bytes",
          .kind = COLUMN_BYTES,
          .heading = "by ticks",
          .data_only = !layout->ticks },
        { .name = "share", .kind = COLUMN_SHARE },
        { .name = "samples", .kind = COLUMN_COUNT, .data_only = true },
        { .name = "died_gen0_share",
          .kind = COLUMN_SHARE,
          .heading = layout->has_generations ? "died: gen0" : "died: at once",
          .data_only = no_lifetimes },
        { .name = "died_gen1_share",
          .kind = COLUMN_SHARE,
          .heading = "gen1",
          .data_only = no_lifetimes || !layout->has_generations },
        { .name = "died_gen2_share",
          .kind = COLUMN_SHARE,
          .heading = layout->has_generations ? "gen2" : "later",
          .data_only = no_lifetimes },
        { .name = "alive_share",
          .kind = COLUMN_SHARE,
          .heading = "alive",
          .data_only = no_lifetimes },
        { .name = "median_age_ms",
          .kind = COLUMN_MS,
          .heading = "lived",
          .data_only = no_lifetimes },
        { .name = "p90_age_ms", .kind = COLUMN_MS, .data_only = true },
        { .name = "max_age_ms", .kind = COLUMN_MS, .data_only = true },
        { .name = "function", .kind = COLUMN_TEXT, .data_only = true },
        { .name = "file", .kind = COLUMN_TEXT, .data_only = true },
        { .name = "line", .kind = COLUMN_NUMBER, .data_only = true },
        { .name = "callers", .kind = COLUMN_PROSE, .heading = "from", .data_only = !by_stack },
    };
    table_set_columns(out, columns, G_N_ELEMENTS(columns));
}

static struct cell age_at(const struct lifetimes *lifetimes, guint percent)
{
    if (!lifetimes->ages || lifetimes->ages->len == 0)
        return cell_null();
    return cell_from_ns(g_array_index(lifetimes->ages, int64_t,
                                      ((size_t)lifetimes->ages->len * percent + 99) / 100 - 1));
}

static bool add_row(const struct profile_columns *layout, const struct profile *profile,
                    const struct profile_entry *entry, struct table *out)
{
    const struct estimate *sum = &entry->sum;
    const struct lifetimes *lifetimes =
        entry->lifetimes ? entry->lifetimes : &(struct lifetimes){ 0 };
    const int64_t *died = lifetimes->died_bytes;
    double followed = layout->lifetimes ? (double)sum->followed_bytes : NAN;

    bool by_type = layout->key == PROFILE_BY_TYPE, by_stack = layout->key >= PROFILE_BY_STACK;
    const struct named_frame *site =
        by_type ? &(struct named_frame){ 0 } : profile_site(profile, entry);
    g_autofree char *stack =
        by_stack ? stacks_describe(profile->stacks, entry->stack, 0, SIZE_MAX) : NULL;
    g_autofree char *callers =
        by_stack ? stacks_describe(profile->stacks, entry->stack, 1, CALLERS_SHOWN) : NULL;
    g_autofree char *types =
        entry->type_count > 1 ? g_strdup_printf("%s +%u", entry->type_name, entry->type_count - 1)
                              : NULL;

    return TABLE_ADD(
        out,
        cell_text(by_type    ? entry->type_name
                  : by_stack ? stack
                             : site->label),
        cell_text(site->label), cell_text(types ? types : entry->type_name),
        isfinite(sum->count) ? cell_integer(llround(sum->count)) : cell_null(),
        cell_integer(sum->bytes), cell_integer(llround(estimate_error_bytes(sum))),
        layout->ticks ? cell_integer(sum->tick_bytes) : cell_null(),
        cell_real((double)sum->bytes / (double)profile->total.bytes), cell_integer(sum->samples),
        cell_real((double)died[GEN0] / followed), cell_real((double)died[GEN1] / followed),
        cell_real((double)died[GEN2] / followed),
        cell_real(1 - ((double)died[GEN0] + (double)died[GEN1] + (double)died[GEN2]) / followed),
        age_at(lifetimes, 50), age_at(lifetimes, 90), age_at(lifetimes, 100),
        cell_text(site->frame.function), cell_text(site->frame.file),
        site->frame.line ? cell_integer(site->frame.line) : cell_null(), cell_text(callers));
}

static void note_totals(const struct profile_columns *layout, const struct estimate *total,
                        struct table *out)
{
    if (layout->exact)
        table_note(out, "Every allocation was recorded: %s objects, %s.",
                   format_count(total->samples).text, format_bytes(total->bytes).text);
    else if (total->samples == 0)
        table_note(out, "Too little was allocated for any sample to be taken.");
    else
        table_note(out, "Estimated from %s %s: %s in all. +/- is the 95%% margin of the sampling.",
                   format_count(total->samples).text, layout->ticks ? "ticks" : "samples",
                   format_bytes(total->bytes).text);
    if (!layout->exact && layout->could_be_exact && total->samples < 100)
        table_note(out, "That is few: record --allocations all counts every object.");
}

bool allocations_table(const struct period *period, enum profile_key key, struct table *out,
                       GError **error)
{
    g_autoptr(Profile) profile = profile_load(period, key, error);
    if (!profile)
        return false;
    const struct runtime_description *runtime = catalog_runtime(period->store, period->process);
    struct profile_columns layout = {
        .key = key,
        .exact = period_has(period, CAPABILITY_EXACT_ALLOCATIONS),
        .could_be_exact = runtime->records.every_allocation,
        .has_generations = runtime_space(runtime, SPACE_ROLE_YOUNG) != NULL,
        .ticks = period_has(period, CAPABILITY_ALLOCATION_TICKS),
        .lacks_types = period_has(period, CAPABILITY_UNTYPED_ALLOCATIONS),
        .lifetimes = period_has(period, CAPABILITY_LIFETIMES) && profile->total.followed_bytes > 0,
    };

    set_columns(&layout, out);
    table_set_total(out, profile->entries->len);
    for (guint i = 0; i < profile->entries->len; i++) {
        if (!add_row(&layout, profile, &g_array_index(profile->entries, struct profile_entry, i),
                     out))
            break;
    }
    if (key == PROFILE_BY_CALLER)
        table_note(out, "What a library allocates counts for the program's line that called it.");
    note_totals(&layout, &profile->total, out);
    return true;
}

bool allocations_sites_table(const struct period *period, struct table *out, GError **error)
{
    bool by_caller = catalog_runtime(period->store, period->process)->records.library_sites;
    return allocations_table(period, by_caller ? PROFILE_BY_CALLER : PROFILE_BY_SITE, out, error);
}
