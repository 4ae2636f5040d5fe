/* A price list is rebuilt to change one price, so every collection finds a whole new list alive.
 * The repair changes the price in place. */
#include "lesson.h"

enum { PRICES = 100000 };
static const gcs_type *price_type;

static NAMED struct item *build_prices(long first_price)
{
    struct item *prices = NULL;
    for (int i = 1; i <= PRICES; i++) {
        struct item *price = gcs_new(price_type);
        price->value = i == PRICES ? first_price : i;
        GCS_STORE(price->next, prices);
        prices = price;
    }
    return prices;
}

int main(int argc, char **argv)
{
    bool fixed = is_fixed(argc, argv);
    start((gcs_config){ .gen0_size = MB });
    price_type = define_item("Price");

    struct item *prices = build_prices(0);
    for (int change = 1; change <= 200; change++) {
        if (fixed)
            prices->value = change;
        else
            prices = build_prices(change);
        serve(3);
    }
    printf("%ld\n", prices->value);
}
