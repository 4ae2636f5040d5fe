/* The heap's address range and its side tables.
 *
 * One reservation is split among three spaces. A space takes memory from the system in 2 MB
 * segments, and hands it out in 256-byte lines. A line belongs to one generation, as does every
 * object that touches it, so a collection can promote objects by relabelling their lines.
 *
 * All of this is guarded by the heap lock, but for what a thread does to lines it has claimed. */
#pragma once

#include <string.h>

#include "libgc/events/schema.h"
#include "libgc/heap/object.h"
#include "libgc/os/words.h"

enum {
    LINE_SHIFT = GCS_LINE_SHIFT_,
    LINE_BYTES = 1 << LINE_SHIFT,
    LINE_WORDS = LINE_BYTES / WORD_BYTES,
    SEGMENT_BYTES = 2 << 20,
    SEGMENT_LINES = SEGMENT_BYTES / LINE_BYTES,
    SIZE_CLASSES = 16,
    BARRIER_CALLS = 12,
};

enum line_state {
    LINE_GEN0 = GEN0,
    LINE_GEN1 = GEN1,
    LINE_GEN2 = GEN2,
    LINE_GEN2_NEW, /* became gen2 during the background collection, which leaves it alone */
    LINE_FREE,
    LINE_QUARANTINED, /* free, but inaccessible for a while: see quarantine.h */
};

/* What a trace has reached. */
struct marks {
    uint32_t *objects; /* for each line, a bit for each word at which a payload starts */
    uint8_t *lines;    /* 1 where such an object touches the line */
};

struct managed_segment {
    uint32_t free_lines;
    uint16_t used_lines; /* the lines from here on are still zero */
    uint32_t too_long;   /* if not 0: no free run inside it has this many lines */
    bool committed;
    bool has_unindexed;
    bool wanted_back;    /* it was committed again soon after a decommit */
    uint64_t changed_ns; /* its latest claim, or its decommit */
    uintptr_t spanning;  /* the wide object, begun earlier, that covers its first line */
};

/* In segments, counted from the heap's base. Those before `end` are reserved. */
struct managed_space {
    size_t first, end, limit;
    size_t first_uncommitted; /* a lower bound */
    size_t committed_bytes;
    size_t held_bytes;            /* in segments with gen2 lines, after the latest gen2 sweep */
    size_t old_line_bytes;        /* in those lines */
    size_t cursors[SIZE_CLASSES]; /* by log2 of a request in lines: the line to search from */
};

struct line_run {
    size_t first, end;
};

struct managed_heap {
    uintptr_t base;
    size_t bytes;
    uint8_t *states;        /* an enum line_state for each line of a reserved segment */
    uint8_t *unindexed;     /* 1 for a gen2 line that was promoted untraced and not swept since */
    uint8_t *barrier_calls; /* left for each line: 0 for gen0 and for hot cards */
    uint8_t *lanes;         /* a hint for each line: the lane that filled it */

    /* Between collections, live.objects has every object, but for gen0 and unindexed lines only
     * enough to walk to the rest; live.lines is clear. A blocking collection marks straight into
     * it. */
    struct marks live;
    struct marks background; /* clear unless a background collection is running */
    struct managed_segment *segments;
    struct managed_space spaces[SPACE_COUNT];

    struct words young_runs[2]; /* gen0's and gen1's lines, as pairs of first and end */
    size_t committed_bytes;
    size_t expected_bytes;                 /* in lines, by the next collection */
    size_t line_bytes[3];                  /* of the lines in each generation, in any space */
    size_t object_bytes[GENERATION_COUNT]; /* gen0's is brought up to date by each pause */
    uint64_t clock_ns;                     /* when the latest pause began */
    bool marking;                          /* a background collection is running */

    /* The next young collection will promote everything, so stores need not be remembered. */
    bool ignores_cards;
};

extern struct managed_heap heap;

/* Prints the cause and returns false if the addresses cannot be had. */
bool heap_init(void);

/* At the end of a pause: turns the inline barrier off if nothing needs to hear of stores, or on. A
 * thread that is stopped just after its test is safe either way, because the barrier comes back on
 * only when everything has been promoted, and a marker that starts marks what it will overwrite. */
void heap_switch_barrier(void);

bool marks_map(struct marks *marks);
void marks_unmap(struct marks *marks);

/* False for NULL, tagged integers and foreign pointers: the rotation tests the tag with the range.
 */
static inline bool offset_is_reference(uintptr_t offset, size_t heap_words)
{
    return (offset >> 3 | offset << 61) < heap_words;
}

static inline bool heap_holds(uintptr_t reference)
{
    return offset_is_reference(reference - heap.base, heap.bytes / WORD_BYTES);
}

static inline bool heap_covers(uintptr_t address)
{
    return address - heap.base < heap.bytes;
}

static inline size_t line_of(uintptr_t address)
{
    return (address - heap.base) >> LINE_SHIFT;
}

static inline uintptr_t line_address(size_t line)
{
    return heap.base + (line << LINE_SHIFT);
}

static inline size_t lines_for(size_t bytes)
{
    return (bytes + LINE_BYTES - 1) >> LINE_SHIFT;
}

/* An object's bytes, which for a wide one are whole lines. */
static inline uintptr_t extent_start(uintptr_t object)
{
    return object - (object_is_wide(object) ? WIDE_PREFIX_BYTES : WORD_BYTES);
}

static inline uintptr_t extent_end(uintptr_t object)
{
    return round_up(object_end(object), object_is_wide(object) ? LINE_BYTES : WORD_BYTES);
}

static inline struct managed_segment *segment_of_line(size_t line)
{
    return &heap.segments[line / SEGMENT_LINES];
}

static inline uint32_t word_bit(uintptr_t address)
{
    return (uint32_t)1 << (address / WORD_BYTES % LINE_WORDS);
}

/* The address for the lowest of a line's `bits`. */
static inline uintptr_t first_word_address(size_t line, uint32_t bits)
{
    return line_address(line) + (size_t)__builtin_ctz(bits) * WORD_BYTES;
}

static inline bool marks_have(const struct marks *marks, uintptr_t object)
{
    return marks->objects[line_of(object)] & word_bit(object);
}

static inline void marks_add(const struct marks *marks, uintptr_t object)
{
    marks->objects[line_of(object)] |= word_bit(object);
}

static inline enum line_state state_at(uintptr_t address)
{
    return heap.states[line_of(address)];
}

/* The state for lines that join gen2 now. */
static inline enum line_state heap_old_state(void)
{
    return heap.marking ? LINE_GEN2_NEW : LINE_GEN2;
}

/* The marker needs to hear only of stores to the objects that it began with. */
static inline bool marker_watches(uintptr_t slot)
{
    return heap.marking && state_at(slot) == LINE_GEN2;
}

static inline enum generation state_age(enum line_state state)
{
    return state < LINE_GEN2 ? (enum generation)state : GEN2;
}

static inline void lines_assign(struct line_run run, enum line_state state)
{
    memset(heap.states + run.first, state, run.end - run.first);
    memset(heap.barrier_calls + run.first, state == LINE_GEN0 ? 0 : BARRIER_CALLS,
           run.end - run.first);
}

/* For the start of a run that is about to be written, and may be too short for a prefetch at a
 * fixed distance to have met it. */
static inline void lines_prefetch(struct line_run run, size_t most_bytes)
{
    size_t bytes = min_size((run.end - run.first) * LINE_BYTES, most_bytes);

    for (size_t at = 0; at < bytes; at += 64)
        __builtin_prefetch((const char *)line_address(run.first) + at, 1);
}

static inline void lines_note_lane(uintptr_t start, uintptr_t end, size_t lane)
{
    memset(heap.lanes + line_of(start), (int)lane, line_of(end) - line_of(start));
}

/* GEN0, GEN1 or GEN2. What is not a reference counts as GEN2, since no collection affects it. */
static inline enum generation reference_age(uintptr_t reference)
{
    return heap_holds(reference) ? state_age(state_at(reference)) : GEN2;
}

static inline enum space_id space_of(uintptr_t address)
{
    size_t segment = (address - heap.base) / SEGMENT_BYTES;
    return segment < heap.spaces[SPACE_LARGE].first    ? SPACE_SMALL
           : segment < heap.spaces[SPACE_PINNED].first ? SPACE_LARGE
                                                       : SPACE_PINNED;
}

/* Tells the large and the pinned heap from gen2. */
static inline enum generation object_generation(uintptr_t object)
{
    enum space_id space = space_of(object);
    return space == SPACE_SMALL ? reference_age(object) : (enum generation)(GEN2 + space);
}

/* A comparison gives -1 where it holds. A segment's part of each table is aligned for these. */
typedef signed char byte_vector __attribute__((vector_size(16)));

/* The first index from `at` whose byte is not `value`, or `end`. */
static inline size_t bytes_skip(const uint8_t *bytes, size_t at, size_t end, uint8_t value)
{
    for (uint64_t word; at + sizeof word <= end; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        word ^= value * UINT64_C(0x0101010101010101);
        if (word)
            return at + __builtin_ctzll(word) / 8;
    }
    while (at < end && bytes[at] == value)
        at++;
    return at;
}

/* The first index from `at` whose byte is `value`, or `end`. */
static inline size_t bytes_find(const uint8_t *bytes, size_t at, size_t end, uint8_t value)
{
    const uint8_t *found = memchr(bytes + at, value, end - at);
    return found ? (size_t)(found - bytes) : end;
}

/* Steps *index to the next committed segment of any space; start it at SIZE_MAX. */
bool heap_next_segment(size_t *index);

#define FOR_EACH_SEGMENT(index) for (size_t index = SIZE_MAX; heap_next_segment(&(index));)

static inline struct line_run segment_lines(size_t index)
{
    return (struct line_run){ index * SEGMENT_LINES, (index + 1) * SEGMENT_LINES };
}

/* Its entries in the mark tables are zero, and are best left untouched. */
static inline bool segment_is_inside_one_object(size_t index)
{
    uintptr_t spanning = heap.segments[index].spanning;
    return spanning && object_end(spanning) >= line_address(segment_lines(index).end);
}

static inline size_t runs_count(const struct words *runs)
{
    return runs->count / 2;
}

static inline struct line_run runs_at(const struct words *runs, size_t index)
{
    return (struct line_run){ runs->items[2 * index], runs->items[2 * index + 1] };
}

void runs_add(struct words *runs, struct line_run run);
