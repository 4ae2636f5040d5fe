/* Every order has its own copy of the same terms of sale. The repair shares one. */
#include "lesson.h"

enum { ORDERS = 20000, TERMS_BYTES = 400 };

struct order {
    char *terms;
};
static struct order **orders;

static char *read_terms(void)
{
    return memset(gcs_new_bytes(TERMS_BYTES), 't', TERMS_BYTES - 1);
}

int main(int argc, char **argv)
{
    static const gcs_field terms = GCS_FIELD(struct order, terms);
    bool fixed = is_fixed(argc, argv);
    start((gcs_config){ 0 });
    const gcs_type *order_type = gcs_define_type("Order", sizeof(struct order), &terms, 1);
    gcs_add_root(&orders, "orders");

    char *shared = fixed ? read_terms() : NULL;
    orders = (struct order **)gcs_new_refs(ORDERS);
    for (int i = 0; i < ORDERS; i++) {
        GCS_STORE(orders[i], (struct order *)gcs_new(order_type));
        GCS_STORE(orders[i]->terms, fixed ? shared : read_terms());
    }
    serve(1000);
}
