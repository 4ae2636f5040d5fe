/* The timeline and the pause distribution. Every query takes the process as ?1 and the times as ?2
 * and ?3. */
#include <math.h>

#include "analyzer/analysis/timeline/pauses.h"
#include "analyzer/present/sections.h"
#include "table/format.h"

/* Several for each pixel, which leaves room to zoom. */
#define MOST_PAUSES 12000
#define MOST_SIZES 5000
#define MOST_MEMORY_SAMPLES 3000
#define MOST_MARKERS 1000

#define CHART_PARAMS(period, fourth)                                         \
    PARAMS(cell_integer((period)->process), cell_integer((period)->from_ns), \
           cell_integer((period)->to_ns), fourth)

struct thinning {
    const char *name, *noun;
    /* Gives time, height and key. Where rows are too many, each slice of time keeps its highest. */
    const char *candidates;
    const char *rows; /* whose keys are in the JSON array ?4 */
    unsigned most;
};

struct peak {
    int64_t height, key;
    bool present;
};

static bool choose_keys(const struct period *period, const struct thinning *thinning, GString *keys,
                        uint64_t *total, GError **error)
{
    struct store *store = period->store;
    g_autoptr(sqlite3_stmt) query =
        store_prepare(store, thinning->candidates, PERIOD_PARAMS(period), error);
    g_autofree struct peak *first = g_new0(struct peak, thinning->most);
    g_autofree struct peak *slices = g_new0(struct peak, thinning->most);
    double span = (double)period->to_ns - (double)period->from_ns + 1;
    bool ok = query;
    for (*total = 0; ok && store_next(store, query, &ok, error); ++*total) {
        double position =
            (sqlite3_column_double(query, 0) - (double)period->from_ns) / span * thinning->most;
        struct peak *slice = &slices[(size_t)CLAMP(position, 0, thinning->most - 1)];
        struct peak row = { sqlite3_column_int64(query, 1), sqlite3_column_int64(query, 2), true };
        if (!slice->present || row.height > slice->height)
            *slice = row;
        if (*total < thinning->most)
            first[*total] = row;
    }

    const struct peak *chosen = *total <= thinning->most ? first : slices;
    g_string_append_c(keys, '[');
    for (unsigned i = 0; i < thinning->most; i++)
        if (chosen[i].present)
            g_string_append_printf(keys, "%s%" G_GINT64_FORMAT, keys->len > 1 ? "," : "",
                                   chosen[i].key);
    g_string_append_c(keys, ']');
    return ok;
}

static bool add_thinned(struct page *page, const struct period *period,
                        const struct thinning *thinning, GError **error)
{
    g_autoptr(GString) keys = g_string_new(NULL);
    g_autoptr(Table) table = table_new(thinning->most);
    uint64_t total;
    if (!choose_keys(period, thinning, keys, &total, error) ||
        !store_fill_table(period->store, thinning->rows, CHART_PARAMS(period, cell_text(keys->str)),
                          table, error))
        return false;
    if (total > table->row_count)
        table_note(
            table, "Of %s %s in each %s is drawn; --from and --to give more detail.",
            format_count((int64_t)total).text, thinning->noun,
            format_ms(((double)period->to_ns - (double)period->from_ns) / 1e6 / thinning->most)
                .text);
    page_add_table(page, thinning->name, table);
    return true;
}

#define CHOSEN "(SELECT value FROM json_each(?4))"
#define SIZES_OF(name, number)                                                           \
    ", max(g.before_bytes) FILTER (WHERE g.generation = " #number ") AS " name "_before" \
    ", max(g.after_bytes) FILTER (WHERE g.generation = " #number ") AS " name "_after"

/* clang-format off */
static const struct thinning thinnings[] = {
    { "pauses", "pauses, the longest",
      "SELECT start_ns, duration_ns, start_ns FROM pauses"
      " WHERE process = ?1 AND start_ns BETWEEN ?2 AND ?3",
      "SELECT p.start_ns / 1e6 AS start_ms, p.duration_ns / 1e6 AS pause_ms, c.number,"
      " c.generation, iif(p.reason = '" PAUSE_FOR_SNAPSHOT "', p.reason,"
      " substr(ifnull(c.reason, p.reason), 1, 40)) AS reason FROM pauses p"
      " LEFT JOIN collections c ON c.process = ?1 AND c.number = p.collection"
      " WHERE p.process = ?1 AND p.start_ns IN " CHOSEN,
      MOST_PAUSES },
    { "sizes", "collections, the one with the largest heap",
      "SELECT start_ns, ifnull(before_bytes, after_bytes), number FROM collections"
      " WHERE process = ?1 AND start_ns BETWEEN ?2 AND ?3 AND after_bytes NOT NULL",
      "SELECT c.number, c.start_ns / 1e6 AS start_ms, ifnull(c.end_ns, c.start_ns) / 1e6 AS end_ms,"
      " c.committed_bytes, c.before_bytes AS heap_before, c.after_bytes AS heap_after"
      SIZES_OF("gen0", 0) SIZES_OF("gen1", 1) SIZES_OF("gen2", 2) SIZES_OF("loh", 3)
      SIZES_OF("poh", 4) " FROM collections c"
      " LEFT JOIN generations g ON g.process = ?1 AND g.collection = c.number"
      " WHERE c.process = ?1 AND c.number IN " CHOSEN " GROUP BY c.number ORDER BY end_ms",
      MOST_SIZES },
    { "memory", "samples of resident memory, the largest",
      "SELECT time_ns, resident_bytes, rowid FROM memory"
      " WHERE process = ?1 AND time_ns BETWEEN ?2 AND ?3",
      "SELECT time_ns / 1e6 AS time_ms, resident_bytes FROM memory"
      " WHERE rowid IN " CHOSEN " ORDER BY 1",
      MOST_MEMORY_SAMPLES },
    { "markers", "markers, the first",
      "SELECT time_ns, 0, rowid FROM markers WHERE process = ?1 AND time_ns BETWEEN ?2 AND ?3",
      "SELECT time_ns / 1e6 AS start_ms, substr(ifnull(name, ''), 1, 100) AS name FROM markers"
      " WHERE rowid IN " CHOSEN " ORDER BY 1",
      MOST_MARKERS },
};
/* clang-format on */

/* Bins start at 1, 2 and 5 times each power of ten, from a microsecond. */
#define BIN_COUNT 30
#define OTHER_PAUSES 3 /* beside the generations that can be collected */

static double bin_start_ms(unsigned bin)
{
    static const double steps[] = { 1, 2, 5 };
    unsigned decade = (bin - 1) / 3;
    return bin == 0 ? 0 : steps[(bin - 1) % 3] * pow(10, decade) / 1000;
}

static bool add_distribution(struct page *page, const struct period *period, GError **error)
{
    const struct history *history = history_of(period, error);
    if (!history)
        return false;
    double starts[BIN_COUNT + 1], total_ms[BIN_COUNT][OTHER_PAUSES + 1] = { 0 };
    int64_t counts[BIN_COUNT][OTHER_PAUSES + 1] = { 0 };
    unsigned first = BIN_COUNT, last = 0;
    for (unsigned bin = 0; bin <= BIN_COUNT; bin++)
        starts[bin] = bin_start_ms(bin);

    EACH_STOP (history, stop) {
        double ms = ((double)stop->end_ns - (double)stop->start_ns) / 1e6;
        unsigned bin = 0;
        unsigned generation =
            stop->group == PAUSES_BACKGROUND ? GEN2 : MIN(stop->group, OTHER_PAUSES);
        while (bin + 1 < BIN_COUNT && ms >= starts[bin + 1])
            bin++;
        counts[bin][generation]++;
        total_ms[bin][generation] += ms;
        first = MIN(first, bin);
        last = MAX(last, bin);
    }

    static const struct column columns[] = {
        { .name = "from_ms", .kind = COLUMN_MS },        { .name = "to_ms", .kind = COLUMN_MS },
        { .name = "generation", .kind = COLUMN_NUMBER }, { .name = "count", .kind = COLUMN_COUNT },
        { .name = "total_ms", .kind = COLUMN_MS },
    };
    g_autoptr(Table) table = table_new(TABLE_UNLIMITED);
    table_set_columns(table, columns, G_N_ELEMENTS(columns));
    for (unsigned bin = first; bin <= last; bin++)
        for (unsigned generation = 0; generation <= OTHER_PAUSES; generation++)
            TABLE_ADD(table, cell_real(starts[bin]), cell_real(starts[bin + 1]),
                      generation < OTHER_PAUSES ? cell_integer(generation) : cell_null(),
                      cell_integer(counts[bin][generation]), cell_real(total_ms[bin][generation]));
    page_add_table(page, "distribution", table);
    return true;
}

bool section_add_timeline(struct page *page, const struct period *period, GError **error)
{
    g_autoptr(Table) extent = table_new(1);
    bool ok = store_fill_table(period->store, "SELECT ?2 / 1e6 AS from_ms, ?3 / 1e6 AS to_ms",
                               PERIOD_PARAMS(period), extent, error);
    page_add_table(page, "extent", extent);
    for (size_t i = 0; ok && i < G_N_ELEMENTS(thinnings); i++)
        ok = add_thinned(page, period, &thinnings[i], error);
    return ok && add_distribution(page, period, error);
}
