#include "analyzer/import/core/guessed_types.h"

#include <inttypes.h>

#include "analyzer/base/order.h"
#include "analyzer/import/core/regions.h"
#include "analyzer/import/heap_import.h"

#define SMALLEST_BYTES 24 /* of any object, and of an array without its elements */
#define STRING_BASE_BYTES 22
#define MOST_FIXED_BYTES 16384
#define MOST_PADDING_BYTES 16384 /* after a large array, up to the end of committed memory */

/* The runtime reserves 2 GB for its types and code, and fills that from the bottom. */
#define TYPES_BELOW_FIRST (UINT64_C(64) << 20)
#define TYPES_ABOVE_FIRST (UINT64_C(2) << 30)

/* What the objects of one type have shown. A span is the distance to the next object. */
struct type_evidence {
    uint64_t count, least_span;
    uint64_t usual_span, usual_lead;          /* by Boyer and Moore's majority vote */
    uint64_t string_count, array_count;       /* of the objects whose lengths explain their spans */
    uint64_t least_explained, most_explained; /* of those spans */
    uint32_t longest, element_bytes;          /* as those arrays have them */
    bool has_references;
};

struct type_guesser {
    const struct core *core;
    const GArray *segments;
    uint64_t first_type;
    GHashTable *evidence; /* by the type's address */
    struct read_pace pace;
};

/* The part of a segment that the core has in one piece. */
struct heap_stretch {
    const uint8_t *data;
    uint64_t bytes;
    uint64_t lost_bytes; /* of the segment, after it */
};

static inline uint64_t word_in(const struct heap_stretch *stretch, uint64_t at)
{
    uint64_t word = 0;
    if (at + sizeof word <= stretch->bytes)
        memcpy(&word, stretch->data + at, sizeof word);
    return word;
}

static uint64_t rounded(uint64_t bytes)
{
    return (bytes + CLR_WORD_BYTES - 1) / CLR_WORD_BYTES * CLR_WORD_BYTES;
}

static bool is_in_heap(const struct type_guesser *guesser, uint64_t address)
{
    const struct clr_segment *all = (const struct clr_segment *)guesser->segments->data;
    guint found = LOWER_BOUND(i, 0, guesser->segments->len, all[i].end <= address);
    return found < guesser->segments->len && all[found].start <= address;
}

static struct type_evidence *evidence_of(const struct type_guesser *guesser, uint64_t word)
{
    return g_hash_table_lookup(guesser->evidence, GSIZE_TO_POINTER(clr_type_in_header(word)));
}

/* The word before an object is its header, of which the first half is padding. Free space has a 1
 * there if it is on a list. */
static bool starts_object(const struct type_guesser *guesser, const struct heap_stretch *stretch,
                          uint64_t at)
{
    uint64_t type = clr_type_in_header(word_in(stretch, at));
    uint32_t padding = at > 0 ? word_in(stretch, at - CLR_WORD_BYTES) : 0;
    if (!type || padding > 0)
        return type && padding == 1 && core_word(guesser->core, type) == CLR_FREE_SPACE_WORD;
    if (evidence_of(guesser, type))
        return true;
    const struct core_range *range = core_range_at(guesser->core, type);
    if (!range || range->is_code || range->is_constant || is_in_heap(guesser, type))
        return false;
    return type - (guesser->first_type - TYPES_BELOW_FIRST) <
               TYPES_BELOW_FIRST + TYPES_ABOVE_FIRST ||
           core_word(guesser->core, type) == CLR_FREE_SPACE_WORD;
}

/* Some objects end with a field that points among the types. That looks like an object too small to
 * exist, and a type that has been met before is then the likelier start. */
static uint64_t next_start(const struct type_guesser *guesser, const struct heap_stretch *stretch,
                           uint64_t at)
{
    while (at < stretch->bytes && !starts_object(guesser, stretch, at))
        at += CLR_WORD_BYTES;
    uint64_t rival = at + SMALLEST_BYTES - CLR_WORD_BYTES;
    if (!evidence_of(guesser, word_in(stretch, at)) && starts_object(guesser, stretch, rival))
        return rival;
    return MIN(at, stretch->bytes);
}

static bool fits_string(uint64_t second_word, uint64_t span)
{
    bool has_character = (uint16_t)(second_word >> 32) != 0;
    return has_character && rounded(STRING_BASE_BYTES + 2 * (second_word & UINT32_MAX)) == span;
}

static bool fits_array(uint64_t length, uint64_t span)
{
    if (length == 0 || length > INT32_MAX || span < SMALLEST_BYTES + length)
        return length == 0 && span == SMALLEST_BYTES;
    uint64_t room = span - SMALLEST_BYTES;
    uint64_t padding = CLAMP(length / 2, CLR_WORD_BYTES - 1, MOST_PADDING_BYTES);
    return room / length <= UINT16_MAX && room % length <= padding;
}

static void note_span(struct type_evidence *seen, uint64_t second_word, uint64_t span)
{
    seen->least_span = seen->count++ ? MIN(seen->least_span, span) : span;
    if (seen->usual_lead == 0)
        seen->usual_span = span;
    seen->usual_lead += seen->usual_span == span ? 1 : -1;

    bool is_string = fits_string(second_word, span), is_array = fits_array(second_word, span);
    seen->string_count += is_string;
    seen->array_count += is_array;
    if (is_string || is_array) {
        seen->least_explained = seen->most_explained ? MIN(seen->least_explained, span) : span;
        seen->most_explained = MAX(seen->most_explained, span);
    }
    if (!is_array || second_word == 0)
        return;
    /* Rounding inflates the elements of a short array, and a gap after it those of any. */
    uint32_t element_bytes = (span - SMALLEST_BYTES) / second_word;
    seen->element_bytes = seen->longest ? MIN(seen->element_bytes, element_bytes) : element_bytes;
    seen->longest = MAX(seen->longest, second_word);
}

/* Returns where the next object starts. */
static uint64_t study_object(struct type_guesser *guesser, const struct heap_stretch *stretch,
                             uint64_t at)
{
    uint64_t type = clr_type_in_header(word_in(stretch, at));
    uint64_t second_word = word_in(stretch, at + CLR_LENGTH_OFFSET);
    struct type_evidence *seen = evidence_of(guesser, type);
    if (!seen)
        g_hash_table_insert(guesser->evidence, GSIZE_TO_POINTER(type),
                            seen = g_new0(struct type_evidence, 1));
    bool is_free = core_word(guesser->core, type) == CLR_FREE_SPACE_WORD;
    uint64_t stale_bytes = is_free ? rounded((uint32_t)second_word) : 0;
    uint64_t next = next_start(guesser, stretch, at + SMALLEST_BYTES + stale_bytes);

    /* An object that the cut goes through is the only evidence there is for one huge array. */
    uint64_t span = next - at + (next == stretch->bytes ? stretch->lost_bytes : 0);
    if (span == next - at || (seen->count == 0 && fits_array(second_word, span)))
        note_span(seen, second_word, span);
    for (at += CLR_WORD_BYTES; at < next && !seen->has_references && !is_free; at += CLR_WORD_BYTES)
        seen->has_references = is_in_heap(guesser, word_in(stretch, at));
    return next;
}

/* A dump may leave out pages that were never touched, so a segment can be in several pieces. */
static void study_segment(struct type_guesser *guesser, const struct clr_segment *segment)
{
    const struct core *core = guesser->core;
    for (const struct core_range *range = core_range_from(core, segment->start);
         range && !range->is_lost && range->address < segment->end;
         range = core_range_from(core, range->address + range->bytes)) {
        uint64_t start = MAX(segment->start, range->address);
        uint64_t end = MIN(segment->end, range->address + range->bytes);
        size_t offset = range->offset + (start - range->address);
        struct heap_stretch stretch = { core->input->data + offset, end - start,
                                        segment->end - end };
        for (uint64_t at = next_start(guesser, &stretch, 0); at < stretch.bytes;) {
            at = study_object(guesser, &stretch, at);
            read_pace_note(&guesser->pace, offset + at);
        }
    }
}

/* The first object of a region is certain, unless it is free space. */
static uint64_t find_first_type(const struct core *core, const GArray *segments)
{
    for (guint i = 0; i < segments->len; i++) {
        uint64_t type = clr_type_in_header(
            core_word(core, g_array_index(segments, struct clr_segment, i).start));
        if (core_range_at(core, type) && core_word(core, type) != CLR_FREE_SPACE_WORD)
            return type;
    }
    return 0;
}

static bool is_most(uint64_t part, uint64_t whole)
{
    return 4 * part >= 3 * whole;
}

/* A small number in a class's first field can pass for a length, but its objects have one size. */
static void guess_sizes(const struct type_evidence *seen, struct clr_class *class)
{
    enum { LONG_ARRAY = 64 };
    bool varies = seen->least_explained < seen->most_explained;
    if (varies && is_most(seen->string_count, seen->count)) {
        class->is_string = true;
        class->base_bytes = STRING_BASE_BYTES;
        class->element_bytes = sizeof(gunichar2);
    } else if ((varies || seen->longest >= LONG_ARRAY) && seen->element_bytes &&
               is_most(seen->array_count, seen->count)) {
        class->base_bytes = SMALLEST_BYTES;
        class->element_bytes = seen->element_bytes;
    } else {
        uint64_t span = 4 * seen->usual_lead > seen->count ? seen->usual_span : seen->least_span;
        class->base_bytes = span <= MOST_FIXED_BYTES ? span : 0;
    }
    class->has_references = seen->has_references && class->element_bytes % CLR_WORD_BYTES == 0;
}

static char *describe(const struct clr_class *class)
{
    if (class->is_string)
        return g_strdup("System.String");
    if (!class->element_bytes)
        return g_strdup_printf("(type 0x%" PRIx64 " of %u bytes)", class->address,
                               class->base_bytes);
    return g_strdup_printf("(type 0x%" PRIx64 " of %u byte%s)[]", class->address,
                           class->element_bytes, class->element_bytes == 1 ? "" : "s");
}

static void free_class(void *pointer)
{
    struct clr_class *class = pointer;
    g_free((char *)class->name);
    g_free(class);
}

GHashTable *clr_guess_types(const struct core *core, const GArray *segments)
{
    g_autoptr(GHashTable) evidence = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct type_guesser guesser = { core, segments, find_first_type(core, segments), evidence,
                                    read_pace_begin(core->input) };
    for (guint i = 0; guesser.first_type && i < segments->len; i++)
        study_segment(&guesser, &g_array_index(segments, struct clr_segment, i));

    GHashTable *classes = g_hash_table_new_full(NULL, NULL, NULL, free_class);
    GHashTableIter each;
    g_hash_table_iter_init(&each, evidence);
    for (void *type, *seen; g_hash_table_iter_next(&each, &type, &seen);) {
        struct clr_class class = { .address = GPOINTER_TO_SIZE(type) };
        class.is_free_space = core_word(core, class.address) == CLR_FREE_SPACE_WORD;
        if (class.is_free_space) {
            class.base_bytes = SMALLEST_BYTES;
            class.element_bytes = 1;
        } else {
            guess_sizes(seen, &class);
        }
        class.name = describe(&class);
        g_hash_table_insert(classes, type, g_memdup2(&class, sizeof class));
    }
    return classes;
}
