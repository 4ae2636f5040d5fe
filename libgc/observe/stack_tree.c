/* Finds a stack's id by the hash of all its frames, so that a known stack takes one lookup however
 * deep it is. The hash stands for the stack: among the most stacks that fit the log, the odds that
 * any two of them share one are 1 in 50,000. Looking up takes no lock. */
#include <sys/mman.h>

#include "libgc/observe/ring.h"
#include "libgc/observe/stack.h"
#include "libgc/os/locks.h"

enum { BLOCK_STACKS = 1 << 16, MAX_BLOCKS = 512, FIRST_SLOTS = 1 << 12, GUESSES = 4 };

/* The ids, by hash. An index that has been outgrown stays mapped, and reads as empty. */
struct index {
    uint32_t mask;
    _Atomic uint32_t slots[];
};

static uint64_t *hashes[MAX_BLOCKS]; /* by id */
_Atomic uint32_t stack_next_id = 1;
static struct index *_Atomic current_index;

static void *map_zeros(size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

static uint64_t *hash_of(uint32_t id)
{
    return &hashes[id / BLOCK_STACKS][id % BLOCK_STACKS];
}

/* The slot that has the stack, or else the empty one where it belongs. */
static _Atomic uint32_t *slot_for(struct index *index, uint64_t hash, uint32_t *id)
{
    uint32_t mask = index->mask;

    for (uint32_t at = (uint32_t)(hash >> 32);; at++) {
        *id = atomic_load_explicit(&index->slots[at & mask], memory_order_acquire);
        if (!*id || *hash_of(*id) == hash)
            return &index->slots[at & mask];
    }
}

static uint32_t find(uint64_t hash)
{
    struct index *index = current_index;
    uint32_t id = 0;

    if (index)
        slot_for(index, hash, &id);
    return id;
}

static size_t index_bytes(size_t slots)
{
    return sizeof(struct index) + slots * sizeof(uint32_t);
}

static bool grow_index(void)
{
    struct index *old = current_index;
    uint32_t slots = old ? (old->mask + 1) * 4 : FIRST_SLOTS;
    struct index *index = map_zeros(index_bytes(slots));
    if (!index)
        return false;

    index->mask = slots - 1;
    for (uint32_t id = 1; id < stack_next_id; id++) {
        uint32_t at = (uint32_t)(*hash_of(id) >> 32);
        while (index->slots[at & index->mask])
            at++;
        atomic_store_explicit(&index->slots[at & index->mask], id, memory_order_relaxed);
    }
    current_index = index;
    /* Its first page stays, or a mask of 0 could trap a reader on a slot that is not empty. */
    if (old && index_bytes(old->mask + 1ul) > 2ul * RING_ALIGNMENT)
        madvise((char *)old + RING_ALIGNMENT, (old->mask + 1ul) * sizeof(uint32_t) - RING_ALIGNMENT,
                MADV_DONTNEED);
    return true;
}

/* Returns 0 if there is no room. */
static uint32_t add(uint32_t caller, const struct stack_step *step)
{
    uint32_t id = stack_next_id, block = id / BLOCK_STACKS, unused;

    if (block == MAX_BLOCKS ||
        (!hashes[block] && !(hashes[block] = map_zeros(BLOCK_STACKS * sizeof(uint64_t)))) ||
        ((!current_index || id > current_index->mask / 2) && !grow_index()))
        return 0;
    struct definition *definition = definition_begin(DEFINITION_STACK, 0);
    if (!definition)
        return 0;
    definition->small = caller;
    definition->large = step->frame;
    definition_publish(definition);

    *hash_of(id) = step->hash;
    atomic_store_explicit(slot_for(current_index, step->hash, &unused), id, memory_order_release);
    atomic_store_explicit(&stack_next_id, id + 1, memory_order_release);
    return id;
}

__attribute__((noinline)) static uint32_t add_missing(const struct stack_step *steps, size_t count)
{
    size_t known = count;
    uint32_t id = 0;

    /* The lookups are apart from each other, so their cache misses can overlap. */
    const struct index *index = current_index;
    for (size_t i = count > GUESSES ? count - GUESSES : 0; index && i < count; i++)
        __builtin_prefetch((const void *)&index->slots[steps[i].hash >> 32 & index->mask]);

    lock_counted(&definitions_lock);
    while (known > 0 && !(id = find(steps[known - 1].hash)))
        known--;
    while (known < count && (id = add(id, &steps[known])))
        known++;
    unlock_counted(&definitions_lock);
    return id;
}

uint32_t stack_intern(uint64_t hash, const struct stack_step *steps, size_t count, uint32_t latest)
{
    uint32_t end = atomic_load_explicit(&stack_next_id, memory_order_acquire);

    for (uint32_t id = latest + 1; id <= latest + GUESSES && id < end; id++) {
        if (*hash_of(id) == hash)
            return id;
    }
    uint32_t id = find(hash);
    return id ? id : add_missing(steps, count);
}

uint32_t stack_intern_frames(const uint64_t *innermost_first, size_t count)
{
    struct stack_step steps[STACK_MAX_FRAMES + 1], step = { .hash = stack_empty_hash() };
    size_t depth = 0;

    if (count > STACK_MAX_FRAMES) {
        count = STACK_MAX_FRAMES;
        steps[depth++] = step = stack_step_from(step.hash, STACK_TRUNCATED);
    }
    while (count > 0)
        steps[depth++] = step = stack_step_from(step.hash, innermost_first[--count]);
    return depth ? stack_intern(step.hash, steps, depth, 0) : 0;
}
