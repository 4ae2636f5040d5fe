#include "libgc/collect/blame.h"

#include "libgc/heap/walk.h"
#include "libgc/observe/trace.h"

enum { CARD_SAMPLES = 16, EXACT_GAP_LINES = 64, GAP_CLASSES = EXACT_GAP_LINES + 8 * 40 };

/* An array's elements count as one field, after the type's own. */
static size_t field_of(uintptr_t object, uintptr_t slot)
{
    const struct gcs_type *type = object_type(object);
    return min_size(type_slot_index(type, slot - object), type->field_count);
}

void blame_cards(struct running_collection *gc, const struct words *slots)
{
    struct event_CardBlame found[CARD_SAMPLES];
    size_t samples = min_size(slots->count, CARD_SAMPLES), count = 0;

    if (samples == 0 || !TRACING(CardBlame))
        return;
    /* One at random from each equal stretch: a fixed stride could keep in step with the program. */
    for (size_t i = 0; i < samples; i++) {
        size_t first = slots->count * i / samples,
               weight = slots->count * (i + 1) / samples - first;
        uintptr_t slot =
            slots->items[first + word_scramble(gc->number * CARD_SAMPLES + i) % weight];
        uintptr_t object = heap_find_object(slot);
        if (!object)
            continue;
        size_t type = object_type(object)->id, field = field_of(object, slot), at = 0;
        while (at < count && (found[at].type != type || found[at].field != field))
            at++;
        if (at == count)
            found[count++] = (struct event_CardBlame){ gc->number, type, field, 0 };
        found[at].slots += weight;
    }
    for (size_t i = 0; i < count; i++)
        trace_emit(EVENT_CardBlame, &found[i], sizeof found[i]);
    collection_end_phase(gc, PHASE_PROFILE);
}

/* Exact for short gaps, and within an eighth for the rest. */
static size_t gap_class(size_t lines)
{
    if (lines < EXACT_GAP_LINES)
        return lines;
    size_t shift = 60 - __builtin_clzll(lines);
    return EXACT_GAP_LINES + (shift - 3) * 8 + (lines >> shift & 7);
}

static size_t class_lines(size_t class)
{
    if (class < EXACT_GAP_LINES)
        return class;
    return (8 + class % 8) << ((class - EXACT_GAP_LINES) / 8 + 3);
}

static bool is_partly_used(size_t index)
{
    return heap.segments[index].free_lines > 0 && heap.segments[index].free_lines < SEGMENT_LINES;
}

static void report_gaps(const struct running_collection *gc, enum space_id id)
{
    struct event_FreeGaps gaps = { .number = gc->number, .space = id };
    uint32_t counts[GAP_CLASSES] = { 0 };

    for (size_t index = heap.spaces[id].first; index < heap.spaces[id].end; index++) {
        struct line_run lines = segment_lines(index);
        for (size_t line = lines.first; is_partly_used(index) && line < lines.end;) {
            size_t first = bytes_find(heap.states, line, lines.end, LINE_FREE);
            line = bytes_skip(heap.states, first, lines.end, LINE_FREE);
            counts[gap_class(line - first)]++;
            gaps.gaps += line > first;
            gaps.bytes += (line - first) * LINE_BYTES;
            gaps.largest_bytes = max_size(gaps.largest_bytes, (line - first) * LINE_BYTES);
        }
    }
    for (size_t class = 1, below = 0; 2 * below < gaps.gaps; class ++) {
        below += counts[class];
        gaps.median_bytes = class_lines(class) * LINE_BYTES;
    }
    if (gaps.gaps > 0)
        trace_emit(EVENT_FreeGaps, &gaps, sizeof gaps);
}

/* The key of a segment that pins alone may be keeping: a small-space one that is mostly free. */
static uintptr_t sparse_segment_key(uintptr_t object)
{
    const struct managed_segment *segment = segment_of_line(line_of(object));
    bool is_sparse = space_of(object) == SPACE_SMALL && segment->free_lines > SEGMENT_LINES / 2;
    return is_sparse ? (uintptr_t)segment : 0;
}

static size_t free_bytes_of(uintptr_t segment_key)
{
    return (size_t)((const struct managed_segment *)segment_key)->free_lines * LINE_BYTES;
}

static struct event_PinBlame *site_of(struct word_map *index, struct words *sites,
                                      const struct gcs_handle *handle)
{
    enum { SITE_WORDS = sizeof(struct event_PinBlame) / sizeof(uintptr_t) };
    uintptr_t type = object_type(handle->object)->id;
    uintptr_t *end = word_map_add(index, type << 32 | handle->stack);

    if (!*end) {
        struct event_PinBlame site = { .type = type, .stack = handle->stack };
        words_append(sites, (const uintptr_t *)&site, SITE_WORDS);
        *end = sites->count;
    }
    return (struct event_PinBlame *)(sites->items + *end - SITE_WORDS);
}

static void report_pins(const struct running_collection *gc, size_t needed_bytes)
{
    static struct words sites;
    const struct words *handles = &gc->handles->of_kind[GCS_HANDLE_PINNED];
    struct word_map pins_in_segment = { 0 }, index = { 0 };
    size_t free_bytes = 0;

    for (size_t i = 0; i < handles->count; i++) {
        uintptr_t object = handle_at(handles, i)->object;
        uintptr_t key = heap_holds(object) ? sparse_segment_key(object) : 0;
        if (key && (*word_map_add(&pins_in_segment, key))++ == 0)
            free_bytes += free_bytes_of(key);
    }
    double stranded_share =
        (double)excess(free_bytes, needed_bytes) / (double)max_size(free_bytes, 1);

    for (size_t i = 0; i < handles->count; i++) {
        struct gcs_handle *handle = handle_at(handles, i);
        if (!heap_holds(handle->object))
            continue;
        struct event_PinBlame *site = site_of(&index, &sites, handle);
        uintptr_t key = sparse_segment_key(handle->object);
        handle->collections_witnessed += handle->collections_witnessed < UINT16_MAX;
        site->number = gc->number;
        site->count++;
        site->bytes += object_footprint(handle->object);
        site->oldest = max_size(site->oldest, handle->collections_witnessed);
        if (key)
            site->stranded_bytes += (size_t)(stranded_share * (double)free_bytes_of(key)) /
                                    *word_map_add(&pins_in_segment, key);
    }
    for (size_t at = 0; at < sites.count; at += sizeof(struct event_PinBlame) / sizeof(uintptr_t))
        trace_emit(EVENT_PinBlame, sites.items + at, sizeof(struct event_PinBlame));
    words_clear(&sites);
    word_map_free(&index);
    word_map_free(&pins_in_segment);
}

/* Collections that allocation causes can come too fast to scan the line table for each. So the
 * scans keep to 20 a second, and to a thousandth of the time. */
static void report_gaps_if_due(const struct running_collection *gc)
{
    static uint64_t due_ns;
    bool is_routine =
        gc->request.reason == REASON_ALLOC_SMALL || gc->request.reason == REASON_ALLOC_LARGE;

    if (is_routine && heap.clock_ns < due_ns)
        return;
    uint64_t before_ns = collection_cpu_ns();
    for (size_t id = 0; id < SPACE_COUNT; id++)
        report_gaps(gc, id);
    due_ns = heap.clock_ns + max_size(NS_PER_SECOND / 20, 1000 * (collection_cpu_ns() - before_ns));
}

void blame_free_space(struct running_collection *gc, size_t needed_bytes)
{
    if (TRACING(FreeGaps))
        report_gaps_if_due(gc);
    if (TRACING(PinBlame))
        report_pins(gc, needed_bytes);
    if (TRACING(FreeGaps) || TRACING(PinBlame))
        collection_end_phase(gc, PHASE_PROFILE);
}
