#include "analyzer/analysis/timeline/row_scan.h"

#include <math.h>

#include "analyzer/analysis/together.h"
#include "analyzer/store/query.h"

#define SLICE_COLLECTIONS 2048 /* whose rows then stay in the processor's cache */
#define MOST_SLICES 16384

struct scan {
    const struct period *period;
    const char *sql;
    int text_count;
    row_taker *take;
    void *context;
    int64_t first_number, number_span;
    size_t slice_count;

    GMutex lock;
    GCond passed;
    size_t turn; /* the slice whose rows are taken next */
};

static int64_t boundary(int64_t first, int64_t span, size_t slice, size_t count)
{
    return first + span / (int64_t)count * (int64_t)slice;
}

/* The outer slices reach to the period's own ends, so no row is left out. */
static struct period slice_of(const struct scan *scan, size_t slice)
{
    const struct period *whole = scan->period;
    struct period part = *whole;
    int64_t span_ns = whole->to_ns - whole->from_ns;
    size_t count = scan->slice_count;

    if (slice > 0) {
        part.from_ns = boundary(whole->from_ns, span_ns, slice, count);
        part.first_collection = boundary(scan->first_number, scan->number_span, slice, count);
    }
    if (slice + 1 < count) {
        part.to_ns = boundary(whole->from_ns, span_ns, slice + 1, count) - 1;
        part.last_collection =
            boundary(scan->first_number, scan->number_span, slice + 1, count) - 1;
    }
    return part;
}

static void read_row(const struct scan *scan, sqlite3_stmt *query, int width, union field *row,
                     GStringChunk *texts)
{
    for (int i = 0; i < width; i++) {
        sqlite3_value *value = sqlite3_column_value(query, i);
        if (i < scan->text_count) {
            const char *text = (const char *)sqlite3_value_text(value);
            row[i].text = text ? g_string_chunk_insert(texts, text) : NULL;
        } else {
            row[i].number =
                sqlite3_value_type(value) == SQLITE_NULL ? NAN : sqlite3_value_double(value);
        }
    }
}

/* Slices start in order, so the one whose turn it is has started. One that fails passes it on. */
static bool scan_slice(size_t slice, const struct scope *scope, void *context, GError **error)
{
    struct scan *scan = context;
    struct period part = slice_of(scan, slice);
    g_autoptr(sqlite3_stmt) query =
        store_prepare(scope->store, scan->sql, PERIOD_PARAMS(&part), error);
    g_autoptr(GStringChunk) texts = g_string_chunk_new(1 << 14);
    g_autofree union field *fields = NULL;
    size_t width = sqlite3_column_count(query), used = 0, room = 0;
    bool ok = query;

    for (; ok && store_next(scope->store, query, &ok, error); used += width) {
        if (used == room)
            fields = g_renew(union field, fields, room = MAX(2 * room, 64 * width));
        read_row(scan, query, (int)width, fields + used, texts);
    }

    g_mutex_lock(&scan->lock);
    while (scan->turn != slice)
        g_cond_wait(&scan->passed, &scan->lock);
    for (size_t at = 0; ok && at < used; at += width)
        scan->take(fields + at, scan->context);
    scan->turn++;
    g_cond_broadcast(&scan->passed);
    g_mutex_unlock(&scan->lock);
    return ok;
}

bool period_scan(const struct period *period, const char *sql, int text_count, row_taker *take,
                 void *context, GError **error)
{
    struct scan scan = {
        .period = period, .sql = sql, .text_count = text_count, .take = take, .context = context
    };
    int64_t last_number = 0;
    if (!period_read_pair(
            period,
            "SELECT (SELECT min(number) FROM collections WHERE" OF_COLLECTION(
                "number") "), max(number) FROM collections WHERE" OF_COLLECTION("number"),
            &scan.first_number, &last_number, error))
        return false;
    bool sliced = scan.first_number >= 0 && scan.first_number <= last_number &&
                  period->from_ns >= 0 && period->from_ns <= period->to_ns;
    scan.number_span = sliced ? last_number - scan.first_number : 0;
    scan.slice_count = MIN(scan.number_span / SLICE_COLLECTIONS + 1, MOST_SLICES);
    return ask_together(&(struct scope){ .store = period->store }, scan.slice_count, scan_slice,
                        &scan, error);
}
