/* A 200 MB least-recently-used cache under constant replacement:
 * objects die in middle age and old objects keep pointing at young ones. */
#include "tests/bench/workloads/workload.h"

enum {
    CAPACITY = 500000,
    BUCKET_BITS = 20,
    HOT_KEYS = 100000,
    ALL_KEYS = 20000000,
    REQUESTS = 3500000
};

struct entry {
    struct entry *chain, *newer, *older;
    uint64_t *value;
    uint64_t key;
};

static const gcs_type *entry_type;
static void **buckets;
static struct entry *ring; /* sentinel: ring->older is the newest entry, ring->newer the oldest */
static int population, capacity;

static size_t bucket_of(uint64_t key)
{
    return key * 0x9e3779b97f4a7c15u >> (64 - BUCKET_BITS);
}

static size_t value_words(uint64_t key)
{
    return 8 + key % 73;
}

static void unlink_entry(struct entry *entry)
{
    struct entry *newer = entry->newer, *older = entry->older;
    GCS_STORE(newer->older, older);
    GCS_STORE(older->newer, newer);
}

static void make_newest(struct entry *entry)
{
    struct entry *newest = ring->older;
    GCS_STORE(entry->older, newest);
    GCS_STORE(entry->newer, ring);
    GCS_STORE(newest->newer, entry);
    GCS_STORE(ring->older, entry);
}

static void evict_oldest(void)
{
    struct entry *victim = ring->newer;
    size_t bucket = bucket_of(victim->key);
    struct entry *before = buckets[bucket];
    if (before == victim) {
        GCS_STORE(buckets[bucket], victim->chain);
    } else {
        while (before->chain != victim)
            before = before->chain;
        GCS_STORE(before->chain, victim->chain);
    }
    unlink_entry(victim);
    /* A stale pointer to the victim must not keep all its successors alive. */
    GCS_STORE(victim->newer, NULL);
    GCS_STORE(victim->chain, NULL);
    population--;
}

static struct entry *get(uint64_t key)
{
    size_t bucket = bucket_of(key);
    struct entry *entry = buckets[bucket];
    while (entry && entry->key != key)
        entry = entry->chain;
    if (entry) {
        unlink_entry(entry);
    } else {
        if (population == capacity)
            evict_oldest();
        size_t words = value_words(key);
        uint64_t *value = gcs_new_bytes(words * sizeof *value);
        for (size_t i = 0; i < words; i++)
            value[i] = key + i;
        entry = gcs_new(entry_type);
        entry->key = key;
        GCS_STORE(entry->value, value);
        GCS_STORE(entry->chain, buckets[bucket]);
        GCS_STORE(buckets[bucket], entry);
        population++;
    }
    make_newest(entry);
    return entry;
}

int main(int argc, char **argv)
{
    static const gcs_field fields[] = {
        GCS_FIELD(struct entry, chain),
        GCS_FIELD(struct entry, newer),
        GCS_FIELD(struct entry, older),
        GCS_FIELD(struct entry, value),
    };
    int halvings = workload_start(argc, argv);
    capacity = CAPACITY >> halvings;
    entry_type = gcs_define_type("entry", sizeof(struct entry), fields, 4);
    gcs_add_root(&buckets, "buckets");
    gcs_add_root(&ring, "ring");
    buckets = gcs_new_refs((size_t)1 << BUCKET_BITS);
    ring = gcs_new(entry_type);
    GCS_STORE(ring->newer, ring);
    GCS_STORE(ring->older, ring);

    uint64_t checksum = 0;
    for (int i = 0; i < REQUESTS >> halvings; i++) {
        uint64_t random = next_random();
        uint64_t key = (random >> 8) % (random % 4 == 0 ? HOT_KEYS : ALL_KEYS);
        checksum = checksum * 31 + get(key)->value[value_words(key) - 1];
    }
    for (struct entry *entry = ring->newer; entry != ring; entry = entry->newer)
        checksum = checksum * 31 + entry->value[0];
    return workload_finish("lru", checksum);
}
