#include "analyzer/import/gclog/parts.h"

#include "analyzer/base/order.h"
#include "analyzer/import/gclog/legacy.h"
#include "analyzer/import/gclog/unified.h"

/* How much of a file's end is searched for its last time, at first. */
#define TAIL_BYTES (64 << 10)

/* Where a line stands in its run. */
struct mark {
    struct log_time time;
    int64_t number;
    bool starts_run;
};

static bool find_legacy_mark(struct text line, struct mark *mark)
{
    struct text text = line;

    while (take_through(&text, "[")) {
        bool has_figures = text_find(text, "secs]") || text_find(text, "K->");
        mark->time = legacy_time(
            (struct text){ MAX(line.at, text.at - MIN(text.at - line.at, 80)), text.at });
        bool is_stamped = mark->time.uptime_ns != UNRECORDED || mark->time.unix_ns != UNRECORDED;
        if (legacy_begins_pause(text))
            return has_figures || is_stamped || text_starts(text, "GC pause (") ||
                   text_find(text, "[ParNew") || text_find(text, "[DefNew");
        if (text_starts(text, "CMS-concurrent-") || text_starts(text, "GC concurrent-") ||
            legacy_is_shenandoah(text))
            return true;
    }
    mark->time = legacy_time((struct text){ line.at, line.at + MIN(text_size(line), 48) });
    return text_find(line, STOPPED_TIME_WORDS);
}

static bool find_unified_mark(struct text text, struct mark *mark)
{
    while (text.at && text_size(text) > 0) {
        struct unified_line line = unified_split(text, 0);
        bool is_decorated = text_size(line.decorators) > 0;
        int64_t pid;
        mark->number = line.number;
        mark->starts_run = unified_banner(line.message) != JVM_COLLECTOR_UNKNOWN;
        if ((line.number != UNRECORDED && (is_decorated || text_starts(line.message, "Pause ") ||
                                           text_find(line.message, " Collection ("))) ||
            (is_decorated && (mark->starts_run || text_starts(line.message, "Safepoint \"") ||
                              text_starts(line.message, STOPPED_TIME_WORDS)))) {
            mark->time = unified_time(line.decorators, &pid);
            return true;
        }
        text.at = text_find((struct text){ MAX(line.decorators.end, text.at + 1), text.end }, "[");
    }
    return false;
}

/* Finds the first such line, or the last. */
static bool find_mark(const uint8_t *data, size_t size, bool wants_last, struct mark *found)
{
    g_auto(LogLines) lines = log_lines_over(data, size);
    bool has_found = false;

    for (struct log_line line; (wants_last || !has_found) && log_lines_next(&lines, &line);) {
        struct text text = { line.text, line.end };
        struct mark mark = { NO_LOG_TIME, UNRECORDED, false };
        if (!find_unified_mark(text, &mark) && !find_legacy_mark(text, &mark))
            continue;
        if (mark.time.unix_ns == UNRECORDED && line.stamp)
            log_read_time(line.stamp, lines.end, &mark.time.unix_ns);
        *found = mark;
        has_found = true;
    }
    return has_found;
}

bool gc_log_recognise(const uint8_t *data, size_t size)
{
    static const char flags[] = "\nCommandLine flags: -XX:";
    struct mark mark;

    return find_mark(data, size, false, &mark) ||
           memmem(data, MIN(size, INPUT_HEAD_BYTES), flags, strlen(flags));
}

struct log_part {
    const struct input *input;
    struct mark first, last;
    int64_t written_ns;
    int64_t run_written_ns; /* that of the first file of its run */
    size_t run;
    bool is_continued;
};

/* Without dates, this is all that tells which of two lines of one run is the earlier. */
static int64_t position_of(const struct mark *mark)
{
    return mark->time.uptime_ns != UNRECORDED ? mark->time.uptime_ns : mark->number;
}

static int compare_dates(const void *a, const void *b)
{
    const struct log_part *x = a, *y = b;
    return COMPARE_ASCENDING(x->first.time.unix_ns, y->first.time.unix_ns);
}

static int compare_positions(const void *a, const void *b)
{
    const struct log_part *x = a, *y = b;
    return position_of(&x->first) != position_of(&y->first)
               ? COMPARE_ASCENDING(position_of(&x->first), position_of(&y->first))
               : COMPARE_ASCENDING(x->written_ns, y->written_ns);
}

static int compare_runs(const void *a, const void *b)
{
    const struct log_part *x = a, *y = b;
    return x->run_written_ns != y->run_written_ns
               ? COMPARE_ASCENDING(x->run_written_ns, y->run_written_ns)
               : COMPARE_ASCENDING(x->run, y->run);
}

/* The files are in order of position. Each continues the one that ends most closely before it. */
static void join_runs(struct log_part *parts, size_t count)
{
    for (struct log_part *part = parts; part < parts + count; part++) {
        struct log_part *best = NULL;
        for (struct log_part *other = parts; other < part && !part->first.starts_run; other++) {
            if (!other->is_continued && position_of(&other->last) <= position_of(&part->first) &&
                (!best || position_of(&other->last) > position_of(&best->last)))
                best = other;
        }
        part->run = best ? best->run : (size_t)(part - parts);
        part->run_written_ns = best ? best->run_written_ns : part->written_ns;
        if (best)
            best->is_continued = true;
    }
}

static bool is_copy(const struct input *input, const struct input *first)
{
    for (const struct input *other = first; other != input; other = other->next) {
        if (other->size == input->size && memcmp(other->data, input->data, input->size) == 0)
            return true;
    }
    return false;
}

static struct log_part describe(const struct input *input)
{
    const struct stat *file = input_status(input);
    size_t tail =
        input_is_utf16(input->data, input->size) ? input->size : MIN(input->size, TAIL_BYTES);
    struct log_part part = {
        .input = input,
        .first = { NO_LOG_TIME, UNRECORDED, false },
        .written_ns = file ? file->st_mtim.tv_sec * NS_PER_SECOND + file->st_mtim.tv_nsec : 0,
    };

    find_mark(input->data, input->size, false, &part.first);
    part.last = part.first;
    if (!find_mark(input->data + input->size - tail, tail, true, &part.last))
        find_mark(input->data, input->size, true, &part.last);
    return part;
}

GPtrArray *gc_log_order_parts(const struct input *first)
{
    g_autoptr(GArray) parts = g_array_new(false, false, sizeof(struct log_part));
    GPtrArray *ordered = g_ptr_array_new();
    bool all_have_dates = true;

    for (const struct input *input = first; input; input = input->next) {
        if (is_copy(input, first))
            continue;
        struct log_part part = first->next ? describe(input) : (struct log_part){ .input = input };
        all_have_dates &=
            part.first.time.unix_ns != UNRECORDED || position_of(&part.first) == UNRECORDED;
        g_array_append_val(parts, part);
    }
    /* These sorts are stable. */
    g_array_sort(parts, compare_positions);
    if (!all_have_dates)
        join_runs((struct log_part *)(void *)parts->data, parts->len);
    g_array_sort(parts, all_have_dates ? compare_dates : compare_runs);
    for (guint i = 0; i < parts->len; i++)
        g_ptr_array_add(ordered, (void *)g_array_index(parts, struct log_part, i).input);
    return ordered;
}
