/* service [--fixed] [REQUESTS]: a small service that leaks.
 *
 * Each request opens a session, which listens for price changes until it is closed. One error path
 * forgets to close it. `make demo` finds that from a recording; --fixed shows the healthy heap. */
#include <gcscope/gc.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PRODUCTS = 5000, CACHED_PAGES = 256, BUFFER_BYTES = 2048, TIMEOUT_EVERY = 40 };

struct cart_item {
    struct cart_item *next;
    int product, price;
};

struct session {
    char *user;
    char *receive_buffer;
    struct cart_item *cart;
    struct listener *listener;
};

struct listener {
    void (*notify)(struct session *session, int product, int price);
    struct session *session;
    size_t position; /* in the bus's array */
};

struct event_bus {
    void **listeners;
    size_t count;
};

struct page {
    char *html;
    int product;
};

struct shop {
    struct event_bus *price_changes;
    void **page_cache; /* large but bounded: not the leak */
    int *prices;
};

static const gcs_type *char_type, *cart_item_type, *session_type, *listener_type, *event_bus_type,
    *page_type, *shop_type;
static struct shop *the_shop;
static bool fixed;

static void *checked(void *object)
{
    if (!object) {
        fputs("service: out of memory\n", stderr);
        exit(1);
    }
    return object;
}

static char *copy_text(const char *text)
{
    size_t size = strlen(text) + 1;
    return memcpy(checked(gcs_new_array(char_type, size)), text, size);
}

static void subscribe(struct event_bus *bus, struct listener *listener)
{
    if (bus->count == gcs_length(bus->listeners)) {
        void **larger = checked(gcs_new_refs(2 * bus->count));
        gcs_copy_refs(larger, bus->listeners, bus->count);
        GCS_STORE(bus->listeners, larger);
    }
    listener->position = bus->count++;
    GCS_STORE(bus->listeners[listener->position], listener);
}

static void unsubscribe(struct event_bus *bus, const struct listener *listener)
{
    struct listener *last = bus->listeners[--bus->count];
    last->position = listener->position;
    GCS_STORE(bus->listeners[last->position], last);
    GCS_STORE(bus->listeners[bus->count], NULL);
}

static void change_price(int product, int price)
{
    the_shop->prices[product] = price;
    for (size_t i = 0; i < the_shop->price_changes->count; i++) {
        const struct listener *listener = the_shop->price_changes->listeners[i];
        listener->notify(listener->session, product, price);
    }
}

static void reprice_cart(struct session *session, int product, int price)
{
    for (struct cart_item *item = session->cart; item; item = item->next)
        if (item->product == product)
            item->price = price;
}

static struct session *open_session(long request)
{
    char user[32];
    snprintf(user, sizeof user, "user-%ld", request);
    struct session *session = checked(gcs_new(session_type));
    GCS_STORE(session->user, copy_text(user));
    GCS_STORE(session->receive_buffer, checked(gcs_new_bytes(BUFFER_BYTES)));
    snprintf(session->receive_buffer, BUFFER_BYTES, "POST /checkout?user=%s", user);

    struct listener *listener = checked(gcs_new(listener_type));
    listener->notify = reprice_cart;
    GCS_STORE(listener->session, session);
    GCS_STORE(session->listener, listener);
    subscribe(the_shop->price_changes, listener);
    return session;
}

static void close_session(const struct session *session)
{
    unsubscribe(the_shop->price_changes, session->listener);
}

static const struct page *product_page(int product)
{
    struct page *page = the_shop->page_cache[product % CACHED_PAGES];
    if (page && page->product == product)
        return page;
    char html[512];
    snprintf(html, sizeof html, "<h1>Product %d</h1><p>%400s</p>", product, "In stock");
    page = checked(gcs_new(page_type));
    page->product = product;
    GCS_STORE(page->html, copy_text(html));
    GCS_STORE(the_shop->page_cache[product % CACHED_PAGES], page);
    return page;
}

static void add_to_cart(struct session *session, int product)
{
    struct cart_item *item = checked(gcs_new(cart_item_type));
    item->product = product_page(product)->product;
    item->price = the_shop->prices[product];
    GCS_STORE(item->next, session->cart);
    GCS_STORE(session->cart, item);
}

/* Returns false if the payment timed out. */
static bool handle_request(long request)
{
    struct session *session = open_session(request);
    for (long i = 0; i <= request % 3; i++)
        add_to_cart(session, (int)((request * 31 + i * 977) % PRODUCTS));

    if (request % TIMEOUT_EVERY == 0) {
        if (fixed)
            close_session(session);
        return false; /* the leak: the session is still subscribed */
    }
    close_session(session);
    return true;
}

/* The names given here are the ones that gcscope reports. The collector needs only the references;
 * the scalars are for `gcscope inspect`, on a snapshot that was taken with --values. */
#define DEFINE_TYPE(name, ...)                                                \
    gcs_define_type(#name, sizeof(struct name), (gcs_field[]){ __VA_ARGS__ }, \
                    sizeof((gcs_field[]){ __VA_ARGS__ }) / sizeof(gcs_field))

static void open_shop(void)
{
    char_type = gcs_define_type("char", 1, NULL, 0);
    cart_item_type =
        DEFINE_TYPE(cart_item, GCS_FIELD(struct cart_item, next),
                    GCS_SCALAR(struct cart_item, product), GCS_SCALAR(struct cart_item, price));
    session_type = DEFINE_TYPE(
        session, GCS_FIELD(struct session, user), GCS_FIELD(struct session, receive_buffer),
        GCS_FIELD(struct session, cart), GCS_FIELD(struct session, listener));
    listener_type = DEFINE_TYPE(listener, GCS_FIELD(struct listener, session),
                                GCS_SCALAR(struct listener, position));
    event_bus_type = DEFINE_TYPE(event_bus, GCS_FIELD(struct event_bus, listeners),
                                 GCS_SCALAR(struct event_bus, count));
    page_type = DEFINE_TYPE(page, GCS_FIELD(struct page, html), GCS_SCALAR(struct page, product));
    shop_type = DEFINE_TYPE(shop, GCS_FIELD(struct shop, price_changes),
                            GCS_FIELD(struct shop, page_cache), GCS_FIELD(struct shop, prices));

    gcs_add_root(&the_shop, "the_shop");
    the_shop = checked(gcs_new(shop_type));
    GCS_STORE(the_shop->price_changes, checked(gcs_new(event_bus_type)));
    GCS_STORE(the_shop->price_changes->listeners, checked(gcs_new_refs(16)));
    GCS_STORE(the_shop->page_cache, checked(gcs_new_refs(CACHED_PAGES)));
    GCS_STORE(the_shop->prices, checked(gcs_new_bytes(PRODUCTS * sizeof(int))));
}

int main(int argc, char **argv)
{
    fixed = argc > 1 && strcmp(argv[1], "--fixed") == 0;
    char *end = "";
    long requests = argc > 1 + fixed ? strtol(argv[1 + fixed], &end, 10) : 400000;
    if (argc > 2 + fixed || *end || requests < 1) {
        fputs("usage: service [--fixed] [REQUESTS]\n", stderr);
        return 2;
    }
    if (gcs_init(NULL) != 0)
        return 1;
    open_shop();
    gcs_marker("open for business");

    long timeouts = 0;
    for (long request = 1; request <= requests; request++) {
        timeouts += !handle_request(request);
        if (request % 10000 == 0)
            change_price((int)(request % PRODUCTS), (int)(request % 97));
    }
    gcs_collect(2);
    gcs_stats stats;
    gcs_get_stats(&stats, sizeof stats);
    uint64_t live = stats.generation_bytes[0] + stats.generation_bytes[1] +
                    stats.generation_bytes[2] + stats.large_bytes;
    printf(
        "Served %ld requests; %ld timed out. No session is in use, and %.1f MB is still alive.\n",
        requests, timeouts, (double)live / (1 << 20));
    return 0;
}
