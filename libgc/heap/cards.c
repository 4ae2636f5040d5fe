#include "libgc/heap/cards.h"

enum { GROUP_LINES = 64, SEGMENT_GROUPS = SEGMENT_LINES / GROUP_LINES };

static uint32_t *slot_bits;
static uint64_t *card_bits[2];
static uint8_t *segment_flags[2];

bool cards_init(void)
{
    size_t lines = heap.bytes / LINE_BYTES, groups = lines / GROUP_LINES;
    size_t segments = heap.bytes / SEGMENT_BYTES;

    slot_bits = os_map(lines * sizeof(uint32_t) + 2 * groups * sizeof(uint64_t) + 2 * segments);
    if (!slot_bits)
        return false;
    card_bits[GEN0] = (uint64_t *)(slot_bits + lines);
    card_bits[GEN1] = card_bits[GEN0] + groups;
    segment_flags[GEN0] = (uint8_t *)(card_bits[GEN1] + groups);
    segment_flags[GEN1] = segment_flags[GEN0] + segments;
    return true;
}

/* Reading first spares most calls the atomic write. */
#define SET_BITS(word, bits)                                     \
    do {                                                         \
        if (!(__atomic_load_n(word, __ATOMIC_RELAXED) & (bits))) \
            __atomic_fetch_or(word, bits, __ATOMIC_RELAXED);     \
    } while (0)

static uint64_t card_bit(size_t line)
{
    return (uint64_t)1 << line % GROUP_LINES;
}

void cards_remember(uintptr_t slot, enum generation target)
{
    size_t line = line_of(slot);

    SET_BITS(&slot_bits[line], word_bit(slot));
    SET_BITS(&card_bits[target][line / GROUP_LINES], card_bit(line));
    SET_BITS(&segment_flags[target][line / SEGMENT_LINES], 1);
}

void cards_prefetch(uintptr_t slot)
{
    __builtin_prefetch(&slot_bits[line_of(slot)], 1);
}

bool cards_have(uintptr_t slot, enum generation target)
{
    size_t line = line_of(slot);
    bool found = false;

    for (size_t age = GEN0; age <= target; age++)
        found |= card_bits[age][line / GROUP_LINES] & card_bit(line) &&
                 segment_flags[age][line / SEGMENT_LINES];
    return found && slot_bits[line] & word_bit(slot);
}

static void take_group(size_t group, uint64_t cards, struct words *slots)
{
    for (; cards; cards &= cards - 1) {
        size_t line = group * GROUP_LINES + __builtin_ctzll(cards);
        if (slots) {
            words_reserve(slots, LINE_WORDS);
            for (uint32_t bits = slot_bits[line]; bits; bits &= bits - 1)
                slots->items[slots->count++] = first_word_address(line, bits);
        }
        slot_bits[line] = 0;
    }
}

static void take_segment(size_t segment, enum generation target, struct words *slots)
{
    uint64_t *groups = card_bits[target];

    segment_flags[target][segment] = 0;
    for (size_t group = segment * SEGMENT_GROUPS; group < (segment + 1) * SEGMENT_GROUPS; group++) {
        if (groups[group]) {
            take_group(group, groups[group], slots);
            groups[group] = 0;
        }
    }
}

void cards_take(enum generation oldest, struct words *slots)
{
    for (size_t target = GEN0; target <= min_size(oldest, GEN1); target++) {
        for (size_t id = 0; id < SPACE_COUNT; id++) {
            size_t segment = heap.spaces[id].first, end = heap.spaces[id].end;
            while ((segment = bytes_find(segment_flags[target], segment, end, 1)) < end)
                take_segment(segment, target, slots);
        }
    }
}

void cards_discard(size_t segment)
{
    os_discard(slot_bits + segment * SEGMENT_LINES, SEGMENT_LINES * sizeof *slot_bits);
}
