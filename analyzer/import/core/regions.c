#include "analyzer/import/core/regions.h"

#include "analyzer/base/order.h"
#include "analyzer/import/core/installation.h"
#include "analyzer/import/heap_import.h"

#define PAGE_BYTES 4096
#define MOST_PADDING_BYTES 40 /* between the start of a region and its first object */
#define SMALLEST_REGION_BYTES (1 << 20)
#define MOST_REGION_BYTES (UINT64_C(1) << 38)

enum { IS_FROZEN = 1, IS_LARGE = 8, IS_PINNED = 512, FLAGS_LIMIT = 1 << 16 };

/* The runtime's heap_segment, from gcpriv.h. Its later members move by up to two words with the
 * version and the kind of collector, so each is looked for in three places. */
struct region_record {
    uint64_t allocated_end, committed_end, reserved_end, used_end, start, flags;
    uint64_t next, others[5];
    uint64_t near_generation[3];
    uint64_t more[5];
    uint64_t near_free_list[3];
};

static inline bool is_record(const struct core *core, const struct region_record *record)
{
    return record->reserved_end % PAGE_BYTES == 0 && record->start < record->reserved_end &&
           record->reserved_end - record->start < MOST_REGION_BYTES &&
           record->start % PAGE_BYTES <= MOST_PADDING_BYTES &&
           record->start % CLR_WORD_BYTES == 0 && record->allocated_end % CLR_WORD_BYTES == 0 &&
           record->start <= record->allocated_end &&
           record->allocated_end <= record->committed_end &&
           record->committed_end % PAGE_BYTES == 0 &&
           record->committed_end <= record->reserved_end &&
           record->start <= record->used_end + CLR_WORD_BYTES &&
           record->used_end <= record->committed_end && record->flags < FLAGS_LIMIT &&
           core_range_at(core, record->start);
}

static void scan(const struct core *core, const struct core_range *range, GArray *records,
                 struct read_pace *pace)
{
    struct region_record record;
    for (uint64_t at = 0; at + sizeof record <= range->bytes; at += CLR_WORD_BYTES) {
        const uint8_t *bytes = core->input->data + range->offset + at;
        memcpy(&record, bytes, offsetof(struct region_record, next));
        if (G_UNLIKELY(is_record(core, &record)))
            g_array_append_vals(records, bytes, 1);
        read_pace_note(pace, range->offset + at);
    }
}

static int compare_starts(const void *left, const void *right)
{
    return COMPARE_ASCENDING(((const struct region_record *)left)->start,
                             ((const struct region_record *)right)->start);
}

/* Only a region proper has the later members; a segment's first object starts a page. */
static bool has_later_members(const struct region_record *record)
{
    return record->start % PAGE_BYTES > CLR_WORD_BYTES;
}

/* A free region still has its old objects. It points to the list that it is in, whereas the record
 * that may follow points into the next region, which has a record too. */
static bool is_free(const struct core *core, const struct region_record *record,
                    const struct region_record *next)
{
    for (size_t i = 0; i < G_N_ELEMENTS(record->near_free_list); i++) {
        uint64_t word = record->near_free_list[i];
        if (core_range_at(core, word) &&
            !(next && word >= next->start && word <= next->reserved_end))
            return has_later_members(record);
    }
    return false;
}

/* The word has the generation in its lowest byte, and the planned one in its upper half. */
static bool is_old(const struct region_record *record)
{
    for (size_t i = 0; i < G_N_ELEMENTS(record->near_generation); i++) {
        uint64_t word = record->near_generation[i], generation = word & UINT8_MAX;
        if ((generation == 1 || generation == 2) && word >> 32 == generation)
            return has_later_members(record);
    }
    return false;
}

/* The record of the last young region is not kept up to date, so all that was ever used of it is
 * read. */
static struct clr_segment segment_of(const struct region_record *record)
{
    bool is_being_filled =
        !record->next && !(record->flags & (IS_FROZEN | IS_LARGE | IS_PINNED)) &&
        (has_later_members(record) ? !is_old(record) : record->allocated_end == record->start);
    return (struct clr_segment){
        .start = record->start,
        .end = is_being_filled ? MAX(record->used_end, record->start) : record->allocated_end,
        .committed_end = record->committed_end,
        .generation = record->flags & IS_FROZEN   ? CLR_FROZEN
                      : record->flags & IS_LARGE  ? CLR_LARGE
                      : record->flags & IS_PINNED ? CLR_PINNED
                                                  : CLR_GEN_2,
    };
}

/* Committed memory begins with a region. Its first word after the padding is a type's address. */
static bool starts_with_region(const struct core *core, const struct core_range *range)
{
    uint64_t first_word = core_word(core, range->address + MOST_PADDING_BYTES);
    const struct core_range *type = core_range_at(core, clr_type_in_header(first_word));
    return range->address % SMALLEST_REGION_BYTES == 0 && type && !type->is_code &&
           (type->is_lost || core_word(core, first_word) == CLR_FREE_SPACE_WORD);
}

static void add_likely_regions(const struct core *core, GArray *segments)
{
    for (guint i = 0; i < core->ranges->len; i++) {
        const struct core_range *range = &g_array_index(core->ranges, struct core_range, i);
        if (!starts_with_region(core, range))
            continue;
        uint64_t end = range->address + range->bytes;
        const struct core_range *rest = core_range_at(core, end);
        end += rest && rest->is_lost ? rest->bytes : 0;
        struct clr_segment segment = { range->address + MOST_PADDING_BYTES, end, end, CLR_GEN_2 };
        g_array_append_val(segments, segment);
    }
}

GArray *clr_find_regions(const struct core *core, bool *has_table)
{
    g_autoptr(GArray) records = g_array_new(false, false, sizeof(struct region_record));
    struct read_pace pace = read_pace_begin(core->input);
    for (guint i = 0; i < core->ranges->len; i++)
        if (!g_array_index(core->ranges, struct core_range, i).is_lost)
            scan(core, &g_array_index(core->ranges, struct core_range, i), records, &pace);
    g_array_sort(records, compare_starts);

    GArray *segments = g_array_new(false, false, sizeof(struct clr_segment));
    const struct region_record *all = (const struct region_record *)records->data;
    uint64_t previous_end = 0;
    *has_table = false;
    for (guint i = 0; i < records->len; i++) {
        struct clr_segment segment = segment_of(&all[i]);
        if (segment.start < previous_end || segment.start == segment.end ||
            is_free(core, &all[i], i + 1 < records->len ? &all[i + 1] : NULL))
            continue;
        g_array_append_val(segments, segment);
        previous_end = segment.end;
        *has_table |= segment.generation != CLR_FROZEN;
    }
    /* The record of the frozen heap lies elsewhere, and shows that this is .NET at all. */
    if (!*has_table && (segments->len > 0 || core_find_file(core, CLR_LIBRARY))) {
        g_array_set_size(segments, 0);
        add_likely_regions(core, segments);
    }
    return segments;
}
