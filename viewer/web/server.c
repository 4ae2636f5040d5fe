#include "viewer/web/server.h"

#include <errno.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <string.h>
#include <sys/random.h>

struct web_server {
    struct http_server *http;
    char *prefix; /* "/TOKEN/" */
    char *address;
    struct web_documents documents;
    web_handler *handler;
    void *context;
};

/* A site whose name was made to resolve to loopback still sends its own name. Any port is fine:
 * that of an SSH tunnel may differ from ours. */
static bool names_loopback(const char *host)
{
    return host && g_regex_match_simple("^(127\\.0\\.0\\.1|localhost|\\[::1\\])(:[0-9]+)?$", host,
                                        G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0);
}

/* The slash after the token may be missing. Takes the same time wherever the first difference is.
 */
static bool has_token(const struct web_server *server, const char *path)
{
    size_t length = strlen(server->prefix) - 1;
    if (strlen(path) < length)
        return false;
    unsigned difference = 0;
    for (size_t i = 0; i < length; i++)
        difference |= (unsigned char)(path[i] ^ server->prefix[i]);
    return difference == 0 && (path[length] == '/' || !path[length]);
}

static struct http_reply answer(const char *path, const struct http_request *request, void *context)
{
    const struct web_server *server = context;
    if (!names_loopback(http_header(request, "Host")))
        return http_text(HTTP_FORBIDDEN, "Only localhost and 127.0.0.1 are served.");
    if (!has_token(server, path))
        return http_text(HTTP_FORBIDDEN, "Use the whole address that gcscope printed.");

    /* The pages' links are relative, so they work only under the slash. */
    if (strlen(path) < strlen(server->prefix)) {
        struct http_reply reply =
            http_text(HTTP_TEMPORARY_REDIRECT, "The address ends in a slash.");
        reply.location = server->prefix;
        return reply;
    }

    const char *name = path + strlen(server->prefix);
    if (!*name || g_str_equal(name, "report")) {
        GBytes *html = *name ? server->documents.report : server->documents.front;
        return (struct http_reply){ HTTP_OK, "text/html; charset=utf-8", g_bytes_ref(html), NULL };
    }
    g_autoptr(GError) error = NULL;
    GBytes *json = server->handler(name, request, server->context, &error);
    return json ? (struct http_reply){ HTTP_OK, "application/json", json, NULL }
                : http_text(HTTP_BAD_REQUEST, error->message);
}

struct web_server *web_server_start(uint16_t port, struct web_documents documents,
                                    web_handler *handler, void *context, GError **error)
{
    struct web_server *server = g_new(struct web_server, 1);
    *server = (struct web_server){ .documents = documents, .handler = handler, .context = context };
    struct sockaddr_in loopback = {
        .sin_family = AF_INET,
        .sin_port = htons(port),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    uint64_t token[2];
    g_autofree char *name = g_strdup_printf("127.0.0.1:%u", port);
    if (getrandom(token, sizeof token, 0) == sizeof token) {
        server->prefix = g_strdup_printf("/%016" PRIx64 "%016" PRIx64 "/", token[0], token[1]);
        server->http = http_start((struct sockaddr *)&loopback, name, answer, server, error);
    } else {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "cannot make a token: %s",
                    g_strerror(errno));
    }
    if (!server->http) {
        web_server_stop(server);
        return NULL;
    }
    server->address =
        g_strdup_printf("http://127.0.0.1:%u%s", http_port(server->http), server->prefix);
    return server;
}

const char *web_server_address(const struct web_server *server)
{
    return server->address;
}

void web_server_stop(struct web_server *server)
{
    http_stop(server->http);
    g_free(server->prefix);
    g_free(server->address);
    g_free(server);
}
