/* The routes of `view` and of the metrics endpoint, and the endpoint's address. libmicrohttpd
 * parses requests, so it is left out, and nothing listens. The input is the texts of `enum part`;
 * in a path, a leading ~ stands for the server's token. */
#include <json.h>

#include "analyzer/present/explorer/explorer.h"
#include "tests/fuzz/commands.h"
#include "tests/fuzz/target.h"
#include "viewer/metrics/endpoint.h"

enum part { PATH, HOST, SELECT, TYPE, LIMIT, FILTER, ACCEPT, ADDRESS, PARTS = 18 };
static const char *const part_names[PARTS] = { "",       "Host",   "select",  "type",  "limit",
                                               "filter", "Accept", "",        "sort",  "offset",
                                               "route",  "since",  "by",      "chain", "links",
                                               "inside", "raw",    "snapshot" };

struct http_request {
    const char *parts[PARTS]; /* NULL if not given */
};

static struct http_server {
    http_handler *handler;
    void *context;
    struct sockaddr address;
} started;

FUZZ_REPLACE(http_start);
struct http_server *fake_http_start(const struct sockaddr *address, const char *name G_GNUC_UNUSED,
                                    http_handler *handler, void *context,
                                    GError **error G_GNUC_UNUSED)
{
    started = (struct http_server){ handler, context, *address };
    return &started;
}

FUZZ_REPLACE(http_port);
uint16_t fake_http_port(const struct http_server *server G_GNUC_UNUSED)
{
    return 1;
}

FUZZ_REPLACE(http_stop);
void fake_http_stop(struct http_server *server G_GNUC_UNUSED)
{
}

FUZZ_REPLACE(http_header);
const char *fake_http_header(const struct http_request *request, const char *name)
{
    for (size_t i = 0; i < PARTS; i++)
        if (g_str_equal(name, part_names[i]))
            return request->parts[i];
    g_error("the target has no part named %s", name);
}

FUZZ_REPLACE(http_parameter);
const char *fake_http_parameter(const struct http_request *request, const char *name)
{
    return fake_http_header(request, name);
}

/* So that a query without an end is stopped. */
FUZZ_REPLACE(http_client_has_left);
bool fake_http_client_has_left(const struct http_request *request G_GNUC_UNUSED)
{
    return true;
}

static bool is_loopback(const char *host)
{
    static const char *const names[] = { "127.0.0.1", "localhost", "[::1]", NULL };
    g_autofree char *name = g_ascii_strdown(host ? host : "", -1);
    char *colon = strrchr(name, ':');

    if (colon && colon[1] && !colon[1 + strspn(colon + 1, G_CSET_DIGITS)])
        *colon = '\0';
    return g_strv_contains(names, name);
}

static void check_json(GBytes *body)
{
    g_autofree char *text = g_strndup(g_bytes_get_data(body, NULL), g_bytes_get_size(body));
    struct json_object *parsed = json_tokener_parse(text);
    g_assert_true(json_object_is_type(parsed, json_type_object) && g_utf8_validate(text, -1, NULL));
    json_object_put(parsed);
}

static bool ask_viewer(const struct http_request *request)
{
    static struct explorer *explorer;
    static struct scope scope;
    if (!explorer) {
        g_autoptr(GPtrArray) scopes = g_ptr_array_new();
        scope = (struct scope){ .store = commands_heap()->store, .to_ns = INT64_MAX };
        g_ptr_array_add(scopes, &scope);
        explorer = explorer_new(scopes, NULL, NULL, NULL);
    }
    g_autoptr(GBytes) page = g_bytes_new_static("<p>", 3);
    struct web_server *server =
        web_server_start(0, (struct web_documents){ page, page }, explorer_answer, explorer, NULL);
    const char *token = strchr(web_server_address(server) + strlen("http://"), '/');
    const char *asked = request->parts[PATH];
    g_autofree char *path = *asked == '~' ? g_strconcat(token, asked + 1, NULL) : g_strdup(asked);

    struct http_reply reply = started.handler(path, request, started.context);
    bool may_see = *asked == '~' && is_loopback(request->parts[HOST]);
    g_assert_true((reply.status == HTTP_FORBIDDEN) == !may_see);
    if (reply.status != HTTP_OK)
        g_assert_true(g_str_has_prefix(reply.type, "text/plain") && g_bytes_get_size(reply.body));
    else if (reply.body != page)
        check_json(reply.body);
    g_bytes_unref(reply.body);
    web_server_stop(server);
    return reply.status == HTTP_OK;
}

static bool ask_endpoint(const struct http_request *request)
{
    const char *address = request->parts[ADDRESS], *colon = strrchr(address, ':');
    GError *error = NULL;
    struct endpoint *endpoint = endpoint_start(address, &error);
    if (!fuzz_check_outcome(endpoint, &error))
        return false;

    /* Both families begin with the port. Without a host, it must be loopback. */
    const uint8_t *bytes = (const uint8_t *)started.address.sa_data;
    g_assert_cmpuint(bytes[0] << 8 | bytes[1], ==,
                     g_ascii_strtoull(colon ? colon + 1 : address, NULL, 10));
    g_assert_true(colon > address || memcmp(bytes + 2, "\x7f\0\0\1", 4) == 0);

    struct http_reply reply = started.handler(request->parts[PATH], request, started.context);
    g_assert_true((reply.status == HTTP_OK) == g_str_equal(request->parts[PATH], "/metrics"));
    g_bytes_unref(reply.body);
    endpoint_stop(endpoint);
    return reply.status == HTTP_OK;
}

static bool run(const uint8_t *data, size_t size)
{
    g_auto(GStrv) texts = fuzz_split(data, size);
    struct http_request request = { .parts[PATH] = texts[PATH] };

    for (size_t i = PATH + 1; i < PARTS && texts[i]; i++)
        request.parts[i] = texts[i];
    return request.parts[ADDRESS] && *request.parts[ADDRESS] ? ask_endpoint(&request)
                                                             : ask_viewer(&request);
}

static void add_seeds(GPtrArray *seeds)
{
    static const char *const requests[] = {
        "~|127.0.0.1:8080",
        "~types|LOCALHOST|||2|it",
        "~subject|[::1]:1||2",
        "~objects|localhost|It*||2||||-bytes|1",
        "~subject|localhost|0x1020",
        "~members|localhost|0x1020||||||value",
        "~outgoing|localhost|0x1020||2000",
        "~incoming|localhost|0x10c0||||||via",
        "~dominated|localhost",
        "~why|localhost|0x10c0",
        "~picture|localhost|0x10c0",
        "~growth|localhost||||||||||0|path",
        "/metrics||||||application/openmetrics-text|9464",
        "/metrics||||||text/plain|[::1]:9464",
        "/metrics|||||||localhost:0",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(requests); i++) {
        g_autofree char *parts = g_strdup(requests[i]);
        fuzz_add_seed(seeds, g_strdelimit(parts, "|", '\0'), strlen(requests[i]));
    }
}

static void add_refused(GPtrArray *inputs)
{
    FUZZ_ADD_TEXT(inputs, "~\0localhost\f");
    FUZZ_ADD_TEXT(inputs, "~\0localhost.example");
    FUZZ_ADD_TEXT(inputs, "/\0localhost");
}

FUZZ_TARGET(http, .add_seeds = add_seeds, .add_refused = add_refused, .run = run,
            .quick_rounds = 300)
