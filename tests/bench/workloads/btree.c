/* An in-memory database: a B-tree of rows. A write replaces a row or adds one, and favours recent
 * keys. A read scans a range, and builds a list of formatted results. */
#include "tests/bench/workloads/workload.h"

#include <assert.h>
#include <string.h>

enum { ROWS = 200000, TRANSACTIONS = 1200000, ORDER = 32, RANGE = 20, RECENT_SHARE = 20 };

struct row {
    char *name;
    uint64_t balance;
    uint32_t length, version;
};

/* A leaf's children are rows. Each key is the lowest one under its child. */
struct page {
    struct page *next;
    uint32_t count, is_leaf;
    uint64_t keys[ORDER];
    void *children[];
};

struct result {
    struct result *next;
    char *text;
    size_t length;
};

static const gcs_type *row_type, *page_type, *result_type;
static struct page *root;

static uint32_t place_of(const struct page *page, uint64_t key)
{
    uint32_t place = 0;
    for (uint32_t step = ORDER / 2; step > 0; step /= 2)
        place += place + step < page->count && page->keys[place + step] <= key ? step : 0;
    return place;
}

static struct page *leaf_for(uint64_t key)
{
    struct page *page = root;
    while (!page->is_leaf)
        page = page->children[place_of(page, key)];
    return page;
}

/* Returns the page's new right half, if it had to be split. */
static struct page *add_child(struct page *page, uint32_t place, uint64_t key, void *child)
{
    memmove(page->keys + place + 1, page->keys + place, (page->count - place) * sizeof key);
    gcs_copy_refs(page->children + place + 1, page->children + place, page->count - place);
    page->keys[place] = key;
    GCS_STORE(page->children[place], child);
    if (++page->count < ORDER)
        return NULL;

    struct page *right = gcs_new_flexible(page_type, ORDER);
    right->is_leaf = page->is_leaf;
    right->count = page->count = ORDER / 2;
    memcpy(right->keys, page->keys + ORDER / 2, ORDER / 2 * sizeof key);
    gcs_copy_refs(right->children, page->children + ORDER / 2, ORDER / 2);
    for (int i = ORDER / 2; i < ORDER; i++)
        GCS_STORE(page->children[i], NULL);
    GCS_STORE(right->next, page->next);
    GCS_STORE(page->next, right);
    return right;
}

static struct page *put_under(struct page *page, uint64_t key, struct row *row)
{
    uint32_t place = place_of(page, key);
    if (!page->is_leaf) {
        struct page *right = put_under(page->children[place], key, row);
        return right ? add_child(page, place + 1, right->keys[0], right) : NULL;
    }
    if (page->count == 0 || page->keys[place] != key)
        return add_child(page, place + (page->count > 0), key, row);
    row->version = ((const struct row *)page->children[place])->version + 1;
    GCS_STORE(page->children[place], row);
    return NULL;
}

static void write_row(uint64_t key)
{
    struct row *row = gcs_new(row_type);
    row->balance = next_random() % 100000;
    row->length = 8 + row->balance % 56;
    GCS_STORE(row->name, memset(gcs_new_bytes(row->length), 'a' + key % 26, row->length));

    struct page *right = put_under(root, key, row);
    if (right) {
        struct page *top = gcs_new_flexible(page_type, ORDER);
        add_child(top, 0, root->keys[0], root);
        add_child(top, 1, right->keys[0], right);
        root = top;
    }
}

static struct result *format_row(const struct row *row, struct result *next)
{
    struct result *result = gcs_new(result_type);
    result->length = row->length + 2;
    GCS_STORE(result->text, memcpy(gcs_new_bytes(result->length), row->name, row->length));
    result->text[row->length] = (char)('0' + row->version % 10);
    result->text[row->length + 1] = (char)('0' + row->balance % 10);
    GCS_STORE(result->next, next);
    return result;
}

static uint64_t read_range(uint64_t key)
{
    struct result *results = NULL;
    const struct page *page = leaf_for(key);
    for (uint32_t place = place_of(page, key), left = RANGE; page && left > 0; left--) {
        results = format_row(page->children[place], results);
        if (++place == page->count) {
            page = page->next;
            place = 0;
        }
    }
    uint64_t digest = 0;
    for (; results; results = results->next)
        digest = digest * 31 + results->text[0] + results->text[results->length - 2] +
                 results->text[results->length - 1];
    return digest;
}

int main(int argc, char **argv)
{
    static const gcs_field row[] = { GCS_FIELD(struct row, name) };
    static const gcs_field page[] = { GCS_FIELD(struct page, next) };
    static const gcs_field result[] = { GCS_FIELD(struct result, next),
                                        GCS_FIELD(struct result, text) };
    int halvings = workload_start(argc, argv);
    row_type = gcs_define_type("row", sizeof(struct row), row, COUNT_OF(row));
    result_type = gcs_define_type("result", sizeof(struct result), result, COUNT_OF(result));
    page_type = gcs_define_type_from(&(gcs_type_spec){ .size = sizeof(gcs_type_spec),
                                                       .name = "page",
                                                       .object_size = sizeof(struct page),
                                                       .fields = page,
                                                       .field_count = COUNT_OF(page),
                                                       .tail = gcs_reference_type() });
    gcs_add_root(&root, "root");
    root = gcs_new_flexible(page_type, ORDER);
    root->is_leaf = 1;

    uint64_t keys = 0, checksum = 0;
    while (keys < (uint64_t)ROWS >> halvings)
        write_row(keys++);
    for (int i = 0; i < TRANSACTIONS >> halvings; i++) {
        uint64_t random = next_random();
        assert(keys >= RECENT_SHARE);
        uint64_t key = keys - 1 - (random >> 16) % (random >> 8 & 3 ? keys / RECENT_SHARE : keys);
        if (random % 32 == 0)
            write_row(keys++);
        else if (random % 2 == 0)
            write_row(key);
        else
            checksum = checksum * 31 + read_range(key);
    }
    return workload_finish("btree", checksum);
}
