#include "libgc/heap/stored_slots.h"

#include "libgc/os/working_memory.h"

enum { SOURCES = 1 << 16 };

static uint32_t *slot_bits; /* for each line, a bit for each word */

/* The latest stores, by a hash of the slot. */
static struct source {
    uintptr_t slot;
    const char *text;
} * sources;

void stored_slots_init(void)
{
    static const uint8_t always[1] = { 1 };

    slot_bits = working_memory_map(heap.bytes / LINE_BYTES * sizeof *slot_bits);
    sources = working_memory_map(SOURCES * sizeof *sources);
    gcs_lines_v2 = (struct gcs_lines_){ always, 0 };
}

static struct source *source_of(uintptr_t slot)
{
    return &sources[slot / WORD_BYTES % SOURCES];
}

void stored_slots_add(uintptr_t slot, const char *source)
{
    __atomic_fetch_or(&slot_bits[line_of(slot)], word_bit(slot), __ATOMIC_RELAXED);
    *source_of(slot) = (struct source){ slot, source };
}

void stored_slots_take(void (*visit)(uintptr_t slot, const char *source, void *context),
                       void *context)
{
    FOR_EACH_SEGMENT (index) {
        for (size_t line = segment_lines(index).first; line < segment_lines(index).end; line++) {
            for (; slot_bits[line]; slot_bits[line] &= slot_bits[line] - 1) {
                uintptr_t slot = first_word_address(line, slot_bits[line]);
                const struct source *source = source_of(slot);
                visit(slot, source->slot == slot ? source->text : NULL, context);
            }
        }
    }
}
