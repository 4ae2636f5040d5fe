/* shop ORDERS FILE: writes a snapshot with five objects an order. Each customer is shared by
 * orders at random, so the dominator tree is wide as well as deep. */
#include <gcscope/gc.h>
#include <stdlib.h>

struct record {
    void *first, *second;
};

static void **orders, **customers;
static struct record *log_entries;

static struct record *record_of(const gcs_type *type, void *first, void *second)
{
    struct record *record = gcs_new(type);
    GCS_STORE(record->first, first);
    GCS_STORE(record->second, second);
    return record;
}

static const gcs_type *record_type(const char *name, const char *first, const char *second)
{
    const gcs_field fields[] = { { .name = first, .offset = offsetof(struct record, first) },
                                 { .name = second, .offset = offsetof(struct record, second) } };
    return gcs_define_type(name, sizeof(struct record), fields, 2);
}

int main(int argc, char **argv)
{
    if (argc != 3 || gcs_init(NULL) != 0)
        return EXIT_FAILURE;
    size_t count = strtoul(argv[1], NULL, 10);
    const gcs_type *order = record_type("order", "customer", "note");
    const gcs_type *customer = record_type("customer", "name", "referrer");
    const gcs_type *entry = record_type("log_entry", "order", "next");
    gcs_add_root(&orders, "orders");
    gcs_add_root(&customers, "customers");
    gcs_add_root(&log_entries, "log_entries");
    orders = gcs_new_refs(count);
    customers = gcs_new_refs(count);

    for (size_t i = 0; i < count; i++) {
        GCS_STORE(customers[i], record_of(customer, gcs_new_bytes(8 + i % 24), NULL));
        GCS_STORE(orders[i], record_of(order, customers[random() % (i + 1)],
                                       gcs_new_bytes(random() % 200 + 1)));
        log_entries = record_of(entry, i % 16 ? NULL : orders[i], log_entries);
    }
    return gcs_snapshot(argv[2]) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
