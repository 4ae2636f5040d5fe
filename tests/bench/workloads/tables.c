/* A search index built in batches: a hash table from words to vectors of postings, both growing by
 * doubling. All of a batch survives until the next but one replaces it. */
#include "tests/bench/workloads/workload.h"

#include <string.h>

enum { BATCHES = 15, WORDS_A_BATCH = 500000, VOCABULARY_BITS = 18, QUERIES = 20000, LONGEST = 16 };

struct posting {
    uint32_t document, position;
};

struct term {
    char *word;
    void **postings;
    uint32_t count, capacity;
    uint64_t hash;
};

struct index {
    void **slots;
    size_t count, capacity;
};

static const gcs_type *posting_type, *term_type, *index_type;
static struct index *serving;

/* A few words are common and most are rare, as in text. */
static char *random_word(void)
{
    uint64_t random = next_random();
    uint64_t rank = (random >> 8) & ((2u << random % VOCABULARY_BITS) - 1);
    char letters[LONGEST];
    size_t length = 0;
    for (rank = rank * 7919 + 700; rank > 0; rank /= 26)
        letters[length++] = (char)('a' + rank % 26);
    return memcpy(gcs_new_bytes(length + 1), letters, length);
}

static uint64_t hash_of(const char *word)
{
    uint64_t hash = 14695981039346656037u;
    for (; *word; word++)
        hash = (hash ^ (unsigned char)*word) * 1099511628211u;
    return hash ^ hash >> 32;
}

static void **slot_for(const struct index *index, const char *word, uint64_t hash)
{
    for (size_t i = hash;; i++) {
        void **slot = &index->slots[i & (index->capacity - 1)];
        const struct term *term = *slot;
        if (!term || (term->hash == hash && strcmp(term->word, word) == 0))
            return slot;
    }
}

static void grow_index(struct index *index)
{
    void **old = index->slots;
    size_t old_capacity = index->capacity;
    index->capacity = old_capacity ? 2 * old_capacity : 16;
    GCS_STORE(index->slots, gcs_new_refs(index->capacity));
    for (size_t i = 0; i < old_capacity; i++) {
        struct term *term = old[i];
        if (term)
            GCS_STORE(*slot_for(index, term->word, term->hash), term);
    }
}

static struct term *term_for(struct index *index, char *word)
{
    if (2 * index->count >= index->capacity)
        grow_index(index);
    uint64_t hash = hash_of(word);
    void **slot = slot_for(index, word, hash);
    if (!*slot) {
        struct term *term = gcs_new(term_type);
        term->hash = hash;
        GCS_STORE(term->word, word);
        GCS_STORE(*slot, term);
        index->count++;
    }
    return *slot;
}

static void add_posting(struct term *term, uint32_t serial)
{
    if (term->count == term->capacity) {
        term->capacity = term->capacity ? 2 * term->capacity : 2;
        void **larger = gcs_new_refs(term->capacity);
        if (term->count > 0)
            gcs_copy_refs(larger, term->postings, term->count);
        GCS_STORE(term->postings, larger);
    }
    struct posting *posting = gcs_new(posting_type);
    *posting = (struct posting){ serial / 300, serial % 300 };
    GCS_STORE(term->postings[term->count++], posting);
}

static uint64_t query(const struct index *index, const char *word)
{
    const struct term *term = *slot_for(index, word, hash_of(word));
    if (!term)
        return 0;
    const struct posting *middle = term->postings[term->count / 2];
    return term->count + middle->document + 7 * middle->position;
}

int main(int argc, char **argv)
{
    static const gcs_field term[] = { GCS_FIELD(struct term, word),
                                      GCS_FIELD(struct term, postings) };
    static const gcs_field index[] = { GCS_FIELD(struct index, slots) };
    int halvings = workload_start(argc, argv);
    posting_type = gcs_define_type("posting", sizeof(struct posting), NULL, 0);
    term_type = gcs_define_type("term", sizeof(struct term), term, 2);
    index_type = gcs_define_type("index", sizeof(struct index), index, 1);
    gcs_add_root(&serving, "serving");

    uint64_t checksum = 0;
    for (int batch = 0; batch < BATCHES; batch++) {
        struct index *building = gcs_new(index_type);
        for (int serial = 0; serial < WORDS_A_BATCH >> halvings; serial++)
            add_posting(term_for(building, random_word()), serial);
        for (int i = 0; serving && i < QUERIES >> halvings; i++)
            checksum = checksum * 31 + query(serving, random_word());
        serving = building;
    }
    return workload_finish("tables", checksum);
}
