/* Loads a large catalog, and then leaks a smaller list beside it. */
#include "samples/faults/lesson.h"

enum { PRODUCTS = 40000, VISITS = 20000 };

static void **catalog;
static struct item *visits;

static NAMED void remember(const gcs_type *type)
{
    struct item *visit = gcs_new(type);
    GCS_STORE(visit->next, visits);
    visits = visit;
}

int main(void)
{
    static const gcs_field next = GCS_FIELD(struct item, next);
    start((gcs_config){ 0 });
    const gcs_type *product = gcs_define_type("Product", 1000, NULL, 0);
    const gcs_type *visit = gcs_define_type("Visit", 1000, &next, 1);
    gcs_add_root(&catalog, "catalog");
    gcs_add_root(&visits, "visits");

    catalog = gcs_new_refs(PRODUCTS);
    for (int i = 0; i < PRODUCTS; i++)
        GCS_STORE(catalog[i], gcs_new(product));
    for (int i = 0; i < VISITS; i++) {
        remember(visit);
        serve(i % 6 == 0);
    }
}
