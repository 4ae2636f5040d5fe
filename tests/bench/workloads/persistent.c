/* A persistent hash trie, as in a functional language or a store with snapshots: an update copies
 * its path, and readers hold on to recent versions. */
#include "tests/bench/workloads/workload.h"

enum { KEYS = 300000, UPDATES = 1500000, VERSIONS = 64, UPDATES_A_VERSION = 500, LEVEL_BITS = 4 };

struct leaf {
    uint64_t hash, value;
};

struct branch {
    uint32_t present, leaves; /* a bit for each possible child; those that are leaves */
    void *children[];
};

static const gcs_type *leaf_type, *branch_type;
static void **versions;

/* One to one, so that different keys part at some level. */
static uint64_t hash_of(uint64_t key)
{
    key *= 0x9e3779b97f4a7c15u;
    return key ^ key >> 32;
}

static uint32_t bit_at(uint64_t hash, int shift)
{
    return 1u << (hash >> shift & ((1 << LEVEL_BITS) - 1));
}

static size_t count_bits(uint32_t bits)
{
    bits -= bits >> 1 & 0x5555;
    bits = (bits & 0x3333) + (bits >> 2 & 0x3333);
    bits = (bits + (bits >> 4)) & 0x0f0f;
    return (bits + (bits >> 8)) & 0x1f;
}

static const struct leaf *find(const struct branch *branch, uint64_t hash)
{
    for (int shift = 0;; shift += LEVEL_BITS) {
        uint32_t bit = bit_at(hash, shift);
        if (!(branch->present & bit))
            return NULL;
        const void *child = branch->children[count_bits(branch->present & (bit - 1))];
        if (branch->leaves & bit)
            return ((const struct leaf *)child)->hash == hash ? child : NULL;
        branch = child;
    }
}

static struct branch *with_child(const struct branch *old, uint32_t bit, void *child, int is_leaf)
{
    size_t before = count_bits(old->present & (bit - 1)), count = count_bits(old->present | bit);
    size_t after = count - before - 1;
    struct branch *copy = gcs_new_flexible(branch_type, count);
    copy->present = old->present | bit;
    copy->leaves = is_leaf ? old->leaves | bit : old->leaves & ~bit;
    gcs_copy_refs(copy->children, old->children, before);
    GCS_STORE(copy->children[before], child);
    gcs_copy_refs(copy->children + before + 1, old->children + count_bits(old->present) - after,
                  after);
    return copy;
}

static struct branch *insert(const struct branch *branch, struct leaf *leaf, int shift)
{
    static const struct branch empty;
    uint32_t bit = bit_at(leaf->hash, shift);
    if (!(branch->present & bit))
        return with_child(branch, bit, leaf, 1);

    void *child = branch->children[count_bits(branch->present & (bit - 1))];
    if (branch->leaves & bit) {
        if (((struct leaf *)child)->hash == leaf->hash)
            return with_child(branch, bit, leaf, 1);
        child = insert(&empty, child, shift + LEVEL_BITS);
    }
    return with_child(branch, bit, insert(child, leaf, shift + LEVEL_BITS), 0);
}

static struct branch *add(const struct branch *map, uint64_t key, uint64_t amount)
{
    const struct leaf *old = find(map, hash_of(key));
    struct leaf *leaf = gcs_new(leaf_type);
    leaf->hash = hash_of(key);
    leaf->value = (old ? old->value : 0) + amount;
    return insert(map, leaf, 0);
}

int main(int argc, char **argv)
{
    int halvings = workload_start(argc, argv);
    leaf_type = gcs_define_type("leaf", sizeof(struct leaf), NULL, 0);
    branch_type =
        define_flexible("branch", offsetof(struct branch, children), gcs_reference_type());
    gcs_add_root(&versions, "versions");
    versions = gcs_new_refs(VERSIONS);

    struct branch *map = gcs_new_flexible(branch_type, 0);
    uint64_t checksum = 0, keys = KEYS >> halvings;
    for (int update = 0; update < UPDATES >> halvings; update++) {
        uint64_t random = next_random();
        map = add(map, (random >> 16) % keys, random & 0xff);
        if (update % UPDATES_A_VERSION == 0)
            GCS_STORE(versions[update / UPDATES_A_VERSION % VERSIONS], map);

        const struct branch *version = versions[random % VERSIONS];
        if (version && update % 4 == 0) {
            const struct leaf *leaf = find(version, hash_of(next_random() % keys));
            checksum = checksum * 31 + (leaf ? leaf->value : 0);
        }
    }
    return workload_finish("persistent", checksum);
}
