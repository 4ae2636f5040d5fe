#include "libgc/collect/weak_table.h"

#include <stdlib.h>

#include "libgc/collect/tracked.h"
#include "libgc/os/working_memory.h"
#include "libgc/roots/thread.h"

enum {
    FIRST_CELLS = 64,
    INDEXING_STEP = 2048,     /* entries between chances to stop */
    ENTRY_WORKING_BYTES = 96, /* an entry may be in two lists, each of which grows by doubling */
};

/* Open addressing over one list. Under `mask`, a cell has an entry's position plus one. Above it
 * are more bits of the hash, which spare most probes a look at the list. */
struct hash_index {
    uint32_t *cells;
    size_t mask;
    size_t indexed; /* the first so many entries of the list have a cell */
    size_t removed; /* entries whose object is 0, until a collection drops them */
    bool is_stale;  /* a collection has rearranged the list */
};

/* A pause changes all but the cells, so the owner reads the rest only in critical sections. */
struct gcs_weak_table {
    struct tracked entries; /* each object with its scrambled hash */
    struct hash_index indexes[3];
    uint64_t collections; /* tells a lookup that it must start again */
    size_t provided_for;  /* entries for which working memory has been set aside */
    struct gcs_weak_table *next, **link;
};

/* Guarded by the heap lock. */
static struct gcs_weak_table *tables;

void weak_tables_update(const struct traversal *traversal)
{
    for (struct gcs_weak_table *table = tables; table; table = table->next) {
        tracked_update(&table->entries, traversal, (struct tracked_callbacks){ 0 });
        for (size_t age = traversal->youngest; age <= state_age(traversal->oldest); age++) {
            table->indexes[age].is_stale = true;
            table->indexes[age].removed = 0;
        }
        table->collections++;
    }
}

void weak_tables_visit(slot_visitor *visit, void *context)
{
    for (struct gcs_weak_table *table = tables; table; table = table->next)
        tracked_visit(&table->entries, visit, context);
}

static struct word_pair *entries_of(const gcs_weak_table *table, size_t age)
{
    return (struct word_pair *)table->entries.of_age[age].items;
}

static size_t count_of(const gcs_weak_table *table, size_t age)
{
    return table->entries.of_age[age].count / 2;
}

static uint32_t upper_bits(const struct hash_index *index, uint64_t hash)
{
    return (uint32_t)(hash >> 32) & ~(uint32_t)index->mask;
}

static void index_entries(struct hash_index *index, const struct word_pair *entries, size_t end)
{
    enum { AHEAD = 16 };

    for (size_t i = index->indexed; i < end; i++) {
        if (i + AHEAD < end)
            __builtin_prefetch(&index->cells[entries[i + AHEAD].value & index->mask], 1);
        size_t at = entries[i].value & index->mask;
        while (index->cells[at])
            at = (at + 1) & index->mask;
        index->cells[at] = upper_bits(index, entries[i].value) | (uint32_t)(i + 1);
    }
    index->indexed = end;
}

static bool is_crowded(const struct hash_index *index, size_t entries)
{
    return 2 * entries > index->mask;
}

/* Leaves no cell in use. It keeps its size if that suits the list as it is or as it last was. */
static void empty_index(struct hash_index *index, size_t entries)
{
    size_t cells = FIRST_CELLS, had = index->cells ? index->mask + 1 : 0;

    while (cells <= 2 * entries + entries / 2)
        cells *= 2;
    if (cells - 1 > UINT32_MAX)
        FATAL("a weak table has %zu entries, which is more than it can index", entries);
    if (had >= cells && had / 16 <= max_size(entries, index->indexed)) {
        memset(index->cells, 0, had * sizeof *index->cells);
    } else {
        free(index->cells);
        index->mask = cells - 1;
        if (!(index->cells = calloc(cells, sizeof *index->cells)))
            FATAL("there is no memory for the index of a weak table of %zu entries", entries);
    }
    index->indexed = 0;
}

static bool is_current(const gcs_weak_table *table, size_t age)
{
    return !table->indexes[age].is_stale && table->indexes[age].indexed == count_of(table, age);
}

/* Entered and left in a critical section, and leaves it for all that takes long. */
static NOINLINE void mend_index(struct thread *self, gcs_weak_table *table, size_t age)
{
    struct hash_index *index = &table->indexes[age];
    size_t count = count_of(table, age);

    if (index->is_stale || is_crowded(index, count)) {
        index->is_stale = false;
        critical_leave(self);
        empty_index(index, count);
    } else {
        index_entries(index, entries_of(table, age),
                      min_size(count, index->indexed + INDEXING_STEP));
        critical_leave(self);
    }
    critical_enter(self);
}

/* Enters a critical section in which all three indexes are right. */
static ALWAYS_INLINE void enter_current(struct thread *self, gcs_weak_table *table)
{
    critical_enter(self);
    for (size_t age = GEN0; age <= GEN2;) {
        struct hash_index *index = &table->indexes[age];
        size_t count = count_of(table, age);
        if (is_current(table, age)) {
            age++;
        } else if (!index->is_stale && index->indexed + 1 == count && !is_crowded(index, count)) {
            index_entries(index, entries_of(table, age), count);
        } else {
            mend_index(self, table, age);
            age = GEN0;
        }
    }
}

/* How far a lookup has come. */
struct weak_probe {
    uint64_t hash;
    size_t age, steps;
};

/* The next entry with the probe's hash, or NULL. */
static ALWAYS_INLINE struct word_pair *next_candidate(const gcs_weak_table *table,
                                                      struct weak_probe *probe)
{
    for (; probe->age <= GEN2; probe->age++, probe->steps = 0) {
        const struct hash_index *index = &table->indexes[probe->age];
        uint32_t upper = upper_bits(index, probe->hash), cell;
        while (index->indexed &&
               (cell = index->cells[(probe->hash + probe->steps++) & index->mask])) {
            if ((cell ^ upper) > index->mask)
                continue;
            struct word_pair *entry = &entries_of(table, probe->age)[(cell ^ upper) - 1];
            if (entry->value == probe->hash && entry->key)
                return entry;
        }
    }
    return NULL;
}

void *gcs_weak_table_find(gcs_weak_table *table, uint64_t hash,
                          int (*matches)(const void *object, const void *key), const void *key)
{
    struct thread *self = thread_attached("searched a weak table");
    struct weak_probe probe = { .hash = word_scramble(hash) };
    uint64_t collections = table->collections;

    if (table->indexes[GEN2].cells)
        __builtin_prefetch(&table->indexes[GEN2].cells[probe.hash & table->indexes[GEN2].mask]);
    for (;;) {
        enter_current(self, table);
        if (collections != table->collections) {
            collections = table->collections;
            probe.age = probe.steps = 0;
        }
        const struct word_pair *entry = next_candidate(table, &probe);
        uintptr_t object = entry ? entry->key : 0;
        store_log_keep_for_marker(&self->log, object);
        critical_leave(self);
        if (!object || matches((const void *)object, key))
            return (void *)object;
    }
}

static size_t listed_count(const gcs_weak_table *table)
{
    return count_of(table, GEN0) + count_of(table, GEN1) + count_of(table, GEN2);
}

/* A collection moves entries from list to list, and cannot fail. */
static NOINLINE bool provide_for_more(gcs_weak_table *table)
{
    static size_t set_aside;
    size_t more = max_size(table->provided_for / 4, INDEXING_STEP);
    bool provided;

    heap_lock();
    size_t in_use = 0;
    for (const gcs_weak_table *each = tables; each; each = each->next)
        in_use += each->provided_for;
    provided = working_memory_set_aside(excess(in_use + more, set_aside) * ENTRY_WORKING_BYTES);
    if (provided) {
        set_aside = max_size(set_aside, in_use + more);
        table->provided_for += more;
    }
    heap_unlock();
    return provided;
}

int gcs_weak_table_add(gcs_weak_table *table, uint64_t hash, void *object)
{
    struct thread *self = thread_attached("added to a weak table");

    if (!object || (listed_count(table) >= table->provided_for && !provide_for_more(table)))
        return -1;
    critical_enter(self);
    tracked_add(&table->entries, (uintptr_t)object, word_scramble(hash));
    critical_leave(self);
    return 0;
}

int gcs_weak_table_remove(gcs_weak_table *table, uint64_t hash, const void *object)
{
    struct thread *self = thread_attached("removed from a weak table");
    struct weak_probe probe = { .hash = word_scramble(hash) };
    struct word_pair *entry;

    enter_current(self, table);
    while ((entry = next_candidate(table, &probe)) && entry->key != (uintptr_t)object)
        ;
    if (entry) {
        entry->key = 0;
        table->indexes[probe.age].removed++;
    }
    critical_leave(self);
    return entry ? 0 : -1;
}

size_t gcs_weak_table_count(const gcs_weak_table *table)
{
    struct thread *self = thread_attached("counted a weak table");

    critical_enter(self);
    size_t count = listed_count(table);
    for (size_t age = GEN0; age <= GEN2; age++)
        count -= table->indexes[age].removed;
    critical_leave(self);
    return count;
}

gcs_weak_table *gcs_weak_table_new(void)
{
    gcs_weak_table *table = calloc(1, sizeof *table);

    if (!table)
        return NULL;
    heap_lock();
    table->link = &tables;
    table->next = tables;
    if (tables)
        tables->link = &table->next;
    tables = table;
    heap_unlock();
    return table;
}

void gcs_weak_table_free(gcs_weak_table *table)
{
    if (!table)
        return;
    heap_lock();
    *table->link = table->next;
    if (table->next)
        table->next->link = table->link;
    heap_unlock();
    for (size_t age = GEN0; age <= GEN2; age++) {
        words_free(&table->entries.of_age[age]);
        free(table->indexes[age].cells);
    }
    free(table);
}
