#include "analyzer/analysis/timeline/events.h"

#include <string.h>

#include "analyzer/store/timeline/scan.h"
#include "analyzer/store/timeline/stacks.h"

#define ALLOCATION_NAME "Allocation"

struct field {
    const char *name, *form;
    GHashTable *labels; /* by value, or NULL */
};

struct listed_event_kind {
    const char *name;
    bool wanted;
    struct field fields[EVENT_FIELDS];
};

struct event_stream {
    struct scan *scan;
    size_t at;
};

struct event_listing {
    const struct period *period;
    GHashTable *kinds, *texts, *types;
    const struct stacks *stacks;
    struct event_stream raw, allocations;
    GString *line;
};

static void free_kind(void *pointer)
{
    struct listed_event_kind *kind = pointer;
    for (size_t i = 0; i < EVENT_FIELDS; i++)
        g_clear_pointer(&kind->fields[i].labels, g_hash_table_unref);
    g_free(kind);
}

static void clear_listing(struct event_listing *listing)
{
    g_hash_table_unref(listing->kinds);
    g_hash_table_unref(listing->texts);
    g_clear_pointer(&listing->raw.scan, scan_close);
    g_clear_pointer(&listing->allocations.scan, scan_close);
    g_string_free(listing->line, true);
}

/* GLib's patterns abort on text that is not UTF-8. */
static char *fold(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return g_ascii_strdown(valid, -1);
}

static bool matches(const char *pattern, const char *name)
{
    g_autofree char *folded_pattern = fold(pattern ? pattern : "*");
    g_autofree char *folded_name = fold(name);
    return g_pattern_match_simple(folded_pattern, folded_name);
}

/* NULL if the file describes a field of no known kind, or one too many. */
static struct field *find_field(const struct event_listing *listing, int64_t kind_id,
                                int64_t position)
{
    struct listed_event_kind *kind = g_hash_table_lookup(listing->kinds, (void *)kind_id);
    return kind && position >= 0 && position < EVENT_FIELDS ? &kind->fields[position] : NULL;
}

static bool read_kinds(struct event_listing *listing, const char *pattern, GError **error)
{
    const struct event_kind_name_list *names = read_event_kinds(listing->period, error);
    const struct event_field_list *fields = read_event_fields(listing->period, error);
    const struct event_label_list *labels = read_event_labels(listing->period, error);

    for (EACH_ROW(named, names)) {
        struct listed_event_kind *kind = g_new0(struct listed_event_kind, 1);
        kind->name = named->name ? named->name : "";
        kind->wanted = matches(pattern, kind->name);
        g_hash_table_insert(listing->kinds, (void *)named->kind, kind);
    }
    for (EACH_ROW(described, fields)) {
        struct field *field = find_field(listing, described->kind, described->position);
        if (field) {
            field->name = described->name;
            field->form = described->form ? described->form : "";
        }
    }
    for (EACH_ROW(label, labels)) {
        struct field *field = find_field(listing, label->kind, label->position);
        if (field && !field->labels)
            field->labels = g_hash_table_new(NULL, NULL);
        if (field)
            g_hash_table_insert(field->labels, (void *)label->value, (char *)label->label);
    }
    return names && fields && labels;
}

static bool read_descriptions(struct event_listing *listing, const char *pattern, GError **error)
{
    const struct period *period = listing->period;
    const struct event_text_list *texts = read_event_texts(period, error);

    for (EACH_ROW(text, texts))
        g_hash_table_insert(listing->texts, (void *)text->id, (char *)text->text);
    return texts && read_kinds(listing, pattern, error) &&
           (listing->types = period_type_names(period, error)) &&
           (listing->stacks = stacks_of(period->store, period->process, error));
}

/* printf would take most of the time of a long listing. */
static void append_number(GString *line, uint64_t value)
{
    char digits[20], *start = digits + sizeof digits;
    do
        *--start = (char)('0' + value % 10);
    while (value /= 10);
    g_string_append_len(line, start, digits + sizeof digits - start);
}

static void append_field(struct event_listing *listing, const struct field *field, uint64_t value)
{
    GString *line = listing->line;
    const char *form = field->form, *text = NULL;
    bool is_id = *form && (strcmp(form, "type") == 0 || strcmp(form, "stack") == 0);

    if (is_id && value == 0)
        return;
    if (field->labels)
        text = g_hash_table_lookup(field->labels, (void *)value);
    else if (is_id)
        text = *form == 't' ? g_hash_table_lookup(listing->types, (void *)value)
                            : stacks_site(listing->stacks, value)->label;
    else if (*form && strcmp(form, "text") == 0)
        text = g_hash_table_lookup(listing->texts, (void *)value);

    if (line->len)
        g_string_append_c(line, ' ');
    g_string_append_c(g_string_append(line, field->name), '=');
    if (text)
        g_string_append(line, text);
    else if (*form && strcmp(form, "hex") == 0)
        g_string_append_printf(line, "0x%" G_GINT64_MODIFIER "x", value);
    else
        append_number(line, value);
}

static uint64_t value_at(const struct event_stream *stream, unsigned column)
{
    return stream->scan->values[column][stream->at];
}

/* Returns the event's name, or NULL if it is not wanted. */
static const char *describe_raw(struct event_listing *listing)
{
    const struct listed_event_kind *kind =
        g_hash_table_lookup(listing->kinds, (void *)value_at(&listing->raw, RAW_KIND));
    if (!kind || !kind->wanted)
        return NULL;
    for (unsigned i = 0; i < EVENT_FIELDS && kind->fields[i].name; i++)
        append_field(listing, &kind->fields[i], value_at(&listing->raw, RAW_VALUES + i));
    return kind->name;
}

static const char *describe_allocation(struct event_listing *listing)
{
    static const struct {
        unsigned column;
        struct field field;
    } fields[] = {
        { ALLOCATION_TYPE, { "type", "type", NULL } },
        { ALLOCATION_BYTES, { "bytes", "", NULL } },
        { ALLOCATION_TICK_BYTES, { "tick_bytes", "", NULL } },
        { ALLOCATION_STACK, { "stack", "stack", NULL } },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        uint64_t value = value_at(&listing->allocations, fields[i].column);
        if (value != CHUNK_NULL)
            append_field(listing, &fields[i].field, value);
    }
    return ALLOCATION_NAME;
}

/* Whether the stream has a row at hand. */
static bool fill(struct event_stream *stream, bool *ok, GError **error)
{
    if (!*ok || !stream->scan)
        return false;
    if (stream->at < stream->scan->count)
        return true;
    stream->at = 0;
    if (!scan_next(stream->scan, ok, error))
        g_clear_pointer(&stream->scan, scan_close);
    return stream->scan;
}

/* Both tables start with the time and the thread. */
static bool list_events(struct event_listing *listing, struct table *out, GError **error)
{
    struct event_stream *raw = &listing->raw, *allocations = &listing->allocations;

    for (bool ok = true;;) {
        bool has_raw = fill(raw, &ok, error), has_allocation = fill(allocations, &ok, error);
        if (!ok || (!has_raw && !has_allocation))
            return ok;
        struct event_stream *next =
            !has_allocation ||
                    (has_raw && value_at(raw, RAW_TIME) <= value_at(allocations, RAW_TIME))
                ? raw
                : allocations;
        int64_t time_ns = (int64_t)value_at(next, RAW_TIME),
                thread = (int64_t)value_at(next, RAW_THREAD);
        const char *name = NULL;

        g_string_truncate(listing->line, 0);
        if (time_ns >= listing->period->from_ns && time_ns <= listing->period->to_ns)
            name = next == raw ? describe_raw(listing) : describe_allocation(listing);
        if (name && !TABLE_ADD(out, cell_from_ns(time_ns), cell_if_recorded(thread),
                               cell_text(name), cell_text(listing->line->str)))
            return true;
        next->at++;
    }
}

static bool open_streams(struct event_listing *listing, const char *pattern, GError **error)
{
    const struct period *period = listing->period;
    g_autoptr(GList) kinds = g_hash_table_get_values(listing->kinds);
    bool allocations = matches(pattern, ALLOCATION_NAME), raw = false;

    for (GList *item = kinds; item; item = item->next)
        raw |= ((struct listed_event_kind *)item->data)->wanted;
    if (!raw && !allocations) {
        g_autoptr(GString) names =
            g_string_new(period_has(period, CAPABILITY_ALLOCATIONS) ? ALLOCATION_NAME : "");
        for (GList *item = kinds; item; item = item->next)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "",
                                   ((struct listed_event_kind *)item->data)->name);
        return FAIL(error, "%s has no event named %s; it has %s", period->store->name, pattern,
                    names->len ? names->str : "none");
    }
    if (raw && !(listing->raw.scan = scan_open(period->store, &raw_event_chunks, period->process,
                                               ~0u, period->from_ns, period->to_ns, error)))
        return false;
    return !allocations || (listing->allocations.scan =
                                scan_open(period->store, &allocation_chunks, period->process, ~0u,
                                          period->from_ns, period->to_ns, error));
}

bool events_table(const struct period *period, const char *pattern, struct table *out,
                  GError **error)
{
    static const struct column columns[] = {
        { .name = "time_ms", .kind = COLUMN_TIME_MS },
        { .name = "thread", .kind = COLUMN_NUMBER },
        { .name = "name", .kind = COLUMN_TEXT },
        { .name = "fields", .kind = COLUMN_TEXT },
    };
    struct event_listing listing = {
        .period = period,
        .kinds = g_hash_table_new_full(NULL, NULL, NULL, free_kind),
        .texts = g_hash_table_new(NULL, NULL),
        .line = g_string_new(NULL),
    };
    const struct timeline_extent_list *extent = read_timeline_extent(period, error);

    table_set_columns(out, columns, G_N_ELEMENTS(columns));
    bool ok = extent && read_descriptions(&listing, pattern, error) &&
              open_streams(&listing, pattern, error) && list_events(&listing, out, error);
    if (ok && extent->count && !pattern && period->whole)
        table_set_total(out, (uint64_t)MAX(extent->rows->events, 0));
    clear_listing(&listing);
    return ok;
}
