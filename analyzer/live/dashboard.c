#include "analyzer/live/dashboard.h"

#include "analyzer/analysis/timeline/profile.h"
#include "analyzer/base/order.h"
#include "analyzer/record/recorder.h"
#include "table/format.h"

#define MOST_ROWS 100

struct live_ranking {
    GHashTable *bytes; /* an entry's key to its total at the previous reading */
    struct table *rows;
};

struct dashboard {
    char *title;
    struct tally now, before;
    int64_t now_ns, interval_ns; /* the latter is 0 at the first reading */
    struct live_ranking types, sites;
};

struct dashboard *dashboard_new(void)
{
    return g_new0(struct dashboard, 1);
}

static void clear_ranking(struct live_ranking *ranking)
{
    g_clear_pointer(&ranking->bytes, g_hash_table_unref);
    g_clear_pointer(&ranking->rows, table_free);
}

void dashboard_free(struct dashboard *dashboard)
{
    clear_ranking(&dashboard->types);
    clear_ranking(&dashboard->sites);
    g_free(dashboard->title);
    g_free(dashboard);
}

static double per_second(const struct dashboard *dashboard, int64_t amount)
{
    return dashboard->interval_ns > 0 ? (double)amount * 1e9 / (double)dashboard->interval_ns : 0;
}

struct mover {
    const char *name, *type;
    int64_t bytes, recent_bytes;
};

static int compare_movers(const void *first, const void *second)
{
    const struct mover *a = first, *b = second;
    return COMPARE_DESCENDING(a->recent_bytes, b->recent_bytes);
}

static struct table *tabulate(const struct dashboard *dashboard, const GArray *movers, bool by_site)
{
    const struct column columns[] = {
        { .name = by_site ? "site" : "type", .kind = COLUMN_TEXT },
        { .name = "rate_bytes", .kind = COLUMN_BYTES, .heading = "a second" },
        { .name = "bytes", .kind = COLUMN_BYTES, .heading = "in all" },
        { .name = "chiefly", .kind = COLUMN_TEXT },
    };
    struct table *rows = table_new(MOST_ROWS);

    table_set_columns(rows, columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < MIN(movers->len, MOST_ROWS); i++) {
        struct mover mover = g_array_index(movers, struct mover, i);
        TABLE_ADD(rows, cell_text(mover.name),
                  cell_integer(llround(per_second(dashboard, mover.recent_bytes))),
                  cell_integer(mover.bytes), cell_text(by_site ? mover.type : NULL));
    }
    return rows;
}

/* Busiest now comes first; the sort is stable, so ties stay in the order of their totals. */
static bool rank(const struct dashboard *dashboard, const struct period *period, bool by_site,
                 struct live_ranking *ranking, GError **error)
{
    g_autoptr(Profile) profile =
        profile_load(period, by_site ? PROFILE_BY_SITE : PROFILE_BY_TYPE, error);
    if (!profile)
        return false;
    g_autoptr(GArray) movers = g_array_new(false, false, sizeof(struct mover));
    GHashTable *totals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = 0; i < profile->entries->len; i++) {
        const struct profile_entry *entry =
            &g_array_index(profile->entries, struct profile_entry, i);
        const char *name = by_site ? profile_site(profile, entry)->label : entry->type_name;
        /* Sites in different folders can have one label. */
        char *key = g_strconcat(name, "\n",
                                by_site ? profile_site(profile, entry)->frame.file : NULL, NULL);
        void *before = ranking->bytes ? g_hash_table_lookup(ranking->bytes, key) : NULL;
        struct mover mover = { name, entry->type_name, entry->sum.bytes,
                               MAX(entry->sum.bytes - (int64_t)GPOINTER_TO_SIZE(before), 0) };
        g_array_append_val(movers, mover);
        g_hash_table_insert(totals, key, GSIZE_TO_POINTER(entry->sum.bytes));
    }
    g_array_sort(movers, compare_movers);
    clear_ranking(ranking);
    *ranking = (struct live_ranking){ totals, tabulate(dashboard, movers, by_site) };
    return true;
}

bool dashboard_read(struct dashboard *dashboard, struct recorder *recorder,
                    const struct recorded_process *process, GError **error)
{
    struct period period = {
        .store = recorder->store, .process = process->id, .to_ns = INT64_MAX, .whole = true
    };
    int64_t now_ns = recorder_now_ns(recorder);

    dashboard->interval_ns = dashboard->title ? now_ns - dashboard->now_ns : 0;
    dashboard->now_ns = now_ns;
    dashboard->before = dashboard->now;
    dashboard->now = *timeline_tally(process->timeline);
    g_autofree struct process_info *info = catalog_get_process(recorder->store, process->id, error);
    if (!info)
        return false;
    g_free(dashboard->title);
    dashboard->title =
        g_strdup_printf(" %s  pid %d  %s%s%s", info->name ? info->name : "?", process->pid,
                        info->runtime ? info->runtime : "", info->runtime_version ? " " : "",
                        info->runtime_version ? info->runtime_version : "");
    return timeline_flush(process->timeline, error) &&
           rank(dashboard, &period, false, &dashboard->types, error) &&
           rank(dashboard, &period, true, &dashboard->sites, error);
}

static struct formatted bytes_if_known(int64_t bytes)
{
    return bytes == UNRECORDED ? (struct formatted){ "?" } : format_bytes(bytes);
}

static char **describe(const struct dashboard *dashboard)
{
    const struct tally *now = &dashboard->now, *before = &dashboard->before;
    char **lines = g_new0(char *, 5);
#define RATE(member) per_second(dashboard, now->member - before->member)

    lines[0] = g_strdup_printf("Allocating %s/s, promoting %s/s; committed %s, resident %s",
                               format_bytes(llround(RATE(sampled_bytes))).text,
                               format_bytes(llround(RATE(promoted_bytes))).text,
                               bytes_if_known(now->committed_bytes).text,
                               bytes_if_known(now->resident_bytes).text);
    lines[1] = g_strdup_printf("Paused %s of the time, %.1f times a second; the longest was %s",
                               format_share(fmin(RATE(pause_ns) / 1e9, 1)).text, RATE(pauses),
                               format_ms((double)now->longest_pause_ns / 1e6).text);
    GString *collections = g_string_new(NULL);
    g_string_printf(collections, "Collections in %.0f s:", (double)dashboard->now_ns / 1e9);
    for (int generation = GEN0; generation <= GEN2; generation++)
        g_string_append_printf(collections, "%s %s %s", generation == GEN0 ? "" : ",",
                               spaces_generation_name(&now->spaces, generation),
                               format_count(now->collections[generation]).text);
    lines[2] = g_string_free(collections, false);
    if (now->lost_events > 0)
        lines[3] = g_strdup_printf("%s events were lost", format_count(now->lost_events).text);
    else if (now->latest_collection == UNRECORDED)
        lines[3] = g_strdup("The sizes of the generations come with the next collection.");
    return lines;
}

static size_t make_bars(const struct tally *tally, struct screen_bar *bars, GStringChunk *texts)
{
    double widest = 1;
    size_t count = 0;

    for (size_t id = 0; id < tally->spaces.count; id++)
        widest =
            fmax(widest, (double)MAX(tally->sizes[id].before_bytes, tally->sizes[id].after_bytes));
    for (size_t id = 0; tally->latest_collection > 0 && id < tally->spaces.count; id++) {
        const struct space *space = &tally->spaces.each[id];
        int64_t before = MAX(tally->sizes[id].before_bytes, 0);
        int64_t after = MAX(tally->sizes[id].after_bytes, 0);
        if (!space_is_generation(space) && before == 0 && after == 0)
            continue;
        g_autofree char *text = g_strdup_printf("%9s, %9s before the GC", format_bytes(after).text,
                                                format_bytes(before).text);
        bars[count++] = (struct screen_bar){ space->name, g_string_chunk_insert(texts, text),
                                             (double)after / widest, (double)before / widest };
    }
    return count;
}

void dashboard_draw(const struct dashboard *dashboard, struct screen *screen, const char *footer)
{
    const struct tally *tally = &dashboard->now;
    g_auto(GStrv) lines = describe(dashboard);
    g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
    struct screen_bar bars[MOST_SPACES];
    double pauses_ms[TALLY_RECENT_PAUSES];
    int64_t count = MIN(tally->pauses, TALLY_RECENT_PAUSES);

    for (int64_t i = 0; i < count; i++)
        pauses_ms[i] =
            (double)tally->recent_pause_ns[(tally->pauses - count + i) % TALLY_RECENT_PAUSES] / 1e6;
    screen_draw(screen, &(struct screen_view){
                            .title = dashboard->title,
                            .footer = footer,
                            .lines = (const char *const *)lines,
                            .bars = bars,
                            .bar_count = make_bars(tally, bars, texts),
                            .chart_ms = pauses_ms,
                            .chart_count = (size_t)count,
                            .chart_title = "Recent pauses",
                            .tables = (const struct table *const[]){ dashboard->types.rows,
                                                                     dashboard->sites.rows, NULL },
                        });
}
