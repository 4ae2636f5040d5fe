#include "analyzer/import/tracegc/entry.h"

#include <string.h>

#define TIME_MARK " ms: "
#define MS 1000000
#define MB (1 << 20)

struct trace_text {
    const char *at, *end;
};

static bool take(struct trace_text *in, const char *words)
{
    size_t length = strlen(words);
    bool is_there = (size_t)(in->end - in->at) >= length && memcmp(in->at, words, length) == 0;

    in->at += is_there ? length : 0;
    return is_there;
}

static const char *find(struct trace_text in, const char *words)
{
    return memmem(in.at, (size_t)(in.end - in.at), words, strlen(words));
}

static bool is_at_digit(const struct trace_text *in)
{
    return in->at < in->end && g_ascii_isdigit(*in->at);
}

/* Reads a number with or without a fraction, and gives it times `unit`. */
static bool take_amount(struct trace_text *in, int64_t unit, int64_t *amount)
{
    enum { MOST_DIGITS = 11 };
    const char *start = in->at;
    int64_t whole = 0, fraction = 0, scale = 1;

    for (; is_at_digit(in) && in->at - start < MOST_DIGITS; in->at++)
        whole = whole * 10 + (*in->at - '0');
    if (in->at == start)
        return false;
    if (take(in, ".")) {
        for (; is_at_digit(in) && scale < MS; in->at++, scale *= 10)
            fraction = fraction * 10 + (*in->at - '0');
    }
    *amount = whole * unit + fraction * unit / scale;
    return true;
}

static void skip_spaces(struct trace_text *in)
{
    while (take(in, " "))
        continue;
}

static bool skip_parentheses(struct trace_text *in)
{
    const char *close = in->at < in->end && *in->at == '(' ? find(*in, ")") : NULL;
    if (close) {
        in->at = close + 1;
        skip_spaces(in);
    }
    return close;
}

/* Reads backwards from the mark: the time, and before that "[pid:isolate]" or "[pid]". Returns
 * where the entry starts, or NULL if there is no time. */
static const char *read_head(const char *line, const char *mark, struct trace_entry *entry)
{
    enum { LONGEST_TAG = 40 };
    const char *start = mark;

    while (start > line && g_ascii_isdigit(start[-1]))
        start--;
    struct trace_text time = { start, mark };
    if (!take_amount(&time, MS, &entry->end_ns) || time.at != mark)
        return NULL;
    while (start > line && start[-1] == ' ')
        start--;
    size_t room = MIN((size_t)(start - line), LONGEST_TAG);
    const char *open = room && start[-1] == ']' ? memrchr(start - room, '[', room) : NULL;
    struct trace_text tag = { open ? open + 1 : start, start };
    if (!take_amount(&tag, 1, &entry->pid))
        return start;
    if (take(&tag, ":"))
        take(&tag, "0x");
    for (; tag.at < tag.end && g_ascii_isxdigit(*tag.at); tag.at++)
        entry->isolate = entry->isolate << 4 | (unsigned)g_ascii_xdigit_value(*tag.at);
    return open;
}

static bool take_work(struct trace_text *in, struct v8_collection *collection)
{
    collection->is_incremental = take(in, "Incremental ");
    if (take(in, "Scavenge "))
        collection->work = V8_WORK_SCAVENGE;
    else if (take(in, "Mark-Compact ") || take(in, "Mark-sweep ") || take(in, "Mark-compact "))
        collection->work = V8_WORK_MARK_COMPACT;
    else if (take(in, "Minor Mark-Sweep ") || take(in, "Minor Mark-Compact "))
        collection->work = V8_WORK_MINOR_MARK_SWEEP;
    else
        return false;
    return true;
}

static bool take_sizes(struct trace_text *in, int64_t *used_bytes, int64_t *committed_bytes)
{
    return take_amount(in, MB, used_bytes) && take(in, " (") &&
           take_amount(in, MB, committed_bytes) && take(in, ")");
}

/* The time after the stroke is the part of the pause that the embedder's callbacks took. */
static bool take_figures(struct trace_text *in, struct v8_collection *collection)
{
    int64_t unused;

    while (skip_parentheses(in))
        continue;
    return take_sizes(in, &collection->before_bytes, &unused) && take(in, " -> ") &&
           take_sizes(in, &collection->after_bytes, &collection->committed_bytes) &&
           take(in, " MB, ") &&
           (!take(in, "pooled: ") || (take_amount(in, MB, &unused) && take(in, " MB, "))) &&
           take_amount(in, MS, &collection->pause_ns) && (take(in, " / ") || take(in, " ms"));
}

/* Any of this may be missing, or cut short. */
static void read_remarks(struct trace_text in, struct v8_collection *collection)
{
    int64_t amount;

    collection->is_incremental |= find(in, " steps since start of marking") != NULL;
    if (take_amount(&in, MS, &amount))
        take(&in, " ms");
    skip_spaces(&in);
    while (skip_parentheses(&in))
        continue;
    take(&in, "[");
    collection->reason = v8_reason_in(in.at, (size_t)(in.end - in.at));
}

/* Where the entry that follows starts, or the end. */
static const char *find_next_head(struct trace_text in)
{
    struct trace_entry next = { 0 };
    const char *mark = find(in, TIME_MARK);
    const char *start = mark ? read_head(in.at, mark, &next) : NULL;
    return start ? start : in.end;
}

/* With other flags, V8 prints more lines that have this head but tell of no collection. */
static bool seems_a_collection(struct trace_text body)
{
    return (find(body, ") -> ") && find(body, " MB, ")) || take(&body, "pause=") ||
           take(&body, "GC: {");
}

enum entry_result trace_entry_next(const char **at, const char *end, struct trace_entry *entry)
{
    for (const char *mark; (mark = find((struct trace_text){ *at, end }, TIME_MARK));) {
        struct trace_text body = { mark + strlen(TIME_MARK), end };

        *entry = (struct trace_entry){ 0 };
        bool has_head = read_head(*at, mark, entry);
        *at = body.end = find_next_head(body);
        if (!has_head)
            continue;
        if (take_work(&body, &entry->collection)) {
            if (!take_figures(&body, &entry->collection))
                return ENTRY_UNREADABLE;
            read_remarks(body, &entry->collection);
            return ENTRY_READ;
        }
        if (entry->pid && seems_a_collection(body))
            return ENTRY_UNREADABLE;
    }
    return ENTRY_NONE;
}
