#include "libgc/heap/cards.h"

enum { GROUP_LINES = 64, SEGMENT_GROUPS = SEGMENT_LINES / GROUP_LINES };

/* The sets of cards: with dirty slots for each young generation, and dirty as a whole. */
enum { WHOLE_TO_GEN1 = GEN1 + 1, WHOLE, CARD_SETS };

static uint32_t *slot_bits;
static uint64_t *card_bits[CARD_SETS];
static uint8_t *segment_flags[CARD_SETS];
static size_t whole_count;

bool cards_init(void)
{
    size_t lines = heap.bytes / LINE_BYTES, groups = lines / GROUP_LINES;
    size_t segments = heap.bytes / SEGMENT_BYTES;

    slot_bits =
        os_map(lines * sizeof(uint32_t) + CARD_SETS * (groups * sizeof(uint64_t) + segments));
    if (!slot_bits)
        return false;
    for (size_t set = 0; set < CARD_SETS; set++)
        card_bits[set] = (uint64_t *)(slot_bits + lines) + set * groups;
    for (size_t set = 0; set < CARD_SETS; set++)
        segment_flags[set] = (uint8_t *)(card_bits[WHOLE] + groups) + set * segments;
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

static void add_card(size_t set, size_t line)
{
    SET_BITS(&card_bits[set][line / GROUP_LINES], card_bit(line));
    SET_BITS(&segment_flags[set][line / SEGMENT_LINES], 1);
}

static bool has_card(size_t set, size_t line)
{
    return card_bits[set][line / GROUP_LINES] & card_bit(line) &&
           segment_flags[set][line / SEGMENT_LINES];
}

void cards_remember(uintptr_t slot, enum generation target)
{
    ASSERT(heap_covers(slot) && slot % WORD_BYTES == 0 && target <= GEN1);
    SET_BITS(&slot_bits[line_of(slot)], word_bit(slot));
    add_card(target, line_of(slot));
}

bool cards_is_whole(size_t line)
{
    return has_card(WHOLE, line);
}

size_t cards_whole_count(void)
{
    return whole_count;
}

void cards_mark_whole(size_t line)
{
    /* Threads may race, which only makes the count inexact. */
    if (!has_card(WHOLE, line))
        __atomic_store_n(&whole_count, __atomic_load_n(&whole_count, __ATOMIC_RELAXED) + 1,
                         __ATOMIC_RELAXED);
    add_card(WHOLE, line);
}

void cards_prefetch(uintptr_t slot)
{
    __builtin_prefetch(&slot_bits[line_of(slot)], 1);
}

void cards_remember_whole(uintptr_t field)
{
    add_card(WHOLE_TO_GEN1, line_of(field));
}

bool cards_cover(struct reference reference, enum generation target)
{
    size_t line = line_of(reference.field);

    if (has_card(WHOLE, line) || (target == GEN1 && has_card(WHOLE_TO_GEN1, line)))
        return true;
    return reference.form == FORM_PLAIN && slot_bits[line] & word_bit(reference.field) &&
           (has_card(GEN0, line) || has_card(target, line));
}

static void take_card(size_t set, size_t line, struct words *taken)
{
    if (set == WHOLE_TO_GEN1) {
        add_card(WHOLE, line);
        return;
    }
    if (set == WHOLE) {
        words_push(taken, line);
        return;
    }
    if (taken && !has_card(WHOLE, line)) {
        words_reserve(taken, LINE_WORDS);
        for (uint32_t bits = slot_bits[line]; bits; bits &= bits - 1)
            taken->items[taken->count++] = first_word_address(line, bits);
    }
    slot_bits[line] = 0;
}

static void take_segment(size_t set, size_t segment, struct words *taken)
{
    uint64_t *groups = card_bits[set];

    segment_flags[set][segment] = 0;
    for (size_t group = segment * SEGMENT_GROUPS; group < (segment + 1) * SEGMENT_GROUPS; group++)
        for (; groups[group]; groups[group] &= groups[group] - 1)
            take_card(set, group * GROUP_LINES + __builtin_ctzll(groups[group]), taken);
}

static void take_set(size_t set, struct words *taken)
{
    for (size_t id = 0; id < SPACE_COUNT; id++) {
        size_t segment = heap.spaces[id].first, end = heap.spaces[id].end;
        while ((segment = bytes_find(segment_flags[set], segment, end, 1)) < end)
            take_segment(set, segment, taken);
    }
}

void cards_take(enum generation oldest, struct words *slots)
{
    for (size_t target = GEN0; target <= min_size(oldest, GEN1); target++)
        take_set(target, slots);
}

void cards_take_whole(enum generation oldest, struct words *lines)
{
    if (oldest >= GEN1)
        take_set(WHOLE_TO_GEN1, NULL);
    take_set(WHOLE, lines);
    whole_count = 0;
}

void cards_discard(size_t segment)
{
    os_discard(slot_bits + segment * SEGMENT_LINES, SEGMENT_LINES * sizeof *slot_bits);
}
