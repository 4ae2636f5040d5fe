#include "viewer/metrics/endpoint.h"

#include <netdb.h>
#include <stdbool.h>
#include <string.h>

#include "viewer/http/http.h"

struct endpoint {
    struct http_server *http;
    char *url;
    GMutex lock;
    struct exposition metrics;
};

static struct http_reply answer(const char *path, const struct http_request *request, void *context)
{
    struct endpoint *endpoint = context;
    if (strcmp(path, "/metrics") != 0)
        return http_text(HTTP_NOT_FOUND, "Metrics are at /metrics.\n");

    const char *accept = http_header(request, "Accept");
    bool open = accept && strstr(accept, "application/openmetrics-text");
    g_mutex_lock(&endpoint->lock);
    struct http_reply reply = http_text(
        HTTP_OK, (open ? endpoint->metrics.open_metrics : endpoint->metrics.prometheus)->str);
    g_mutex_unlock(&endpoint->lock);
    reply.type = open ? "application/openmetrics-text; version=1.0.0; charset=utf-8"
                      : "text/plain; version=0.0.4; charset=utf-8";
    return reply;
}

/* Names are not looked up: what is listened on must be plain from the command line. */
static struct addrinfo *parse_address(const char *address, char **shown_host)
{
    const char *colon = strrchr(address, ':'), *port = colon ? colon + 1 : address;
    g_autofree char *host = g_strndup(address, colon ? (size_t)(colon - address) : 0);
    struct addrinfo hints = { .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
                              .ai_socktype = SOCK_STREAM },
                    *found;

    *shown_host =
        g_strdup(!*host || g_ascii_strcasecmp(host, "localhost") == 0 ? "127.0.0.1" : host);
    g_autofree char *bare = g_strstrip(g_strdelimit(g_strdup(*shown_host), "[]", ' '));
    return g_ascii_string_to_unsigned(port, 10, 0, G_MAXUINT16, NULL, NULL) &&
                   getaddrinfo(bare, port, &hints, &found) == 0
               ? found
               : NULL;
}

struct endpoint *endpoint_start(const char *address, GError **error)
{
    g_autofree char *host = NULL;
    struct addrinfo *found = parse_address(address, &host);
    if (!found) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
                    "metrics need an address such as 127.0.0.1:9464, not \"%s\"", address);
        return NULL;
    }

    struct endpoint *endpoint = g_new0(struct endpoint, 1);
    g_mutex_init(&endpoint->lock);
    endpoint->metrics = exposition_begin();
    exposition_end(&endpoint->metrics);
    endpoint->http = http_start(found->ai_addr, address, answer, endpoint, error);
    freeaddrinfo(found);
    if (!endpoint->http) {
        endpoint_stop(endpoint);
        return NULL;
    }
    endpoint->url = g_strdup_printf("http://%s:%u/metrics", host, http_port(endpoint->http));
    return endpoint;
}

const char *endpoint_url(const struct endpoint *endpoint)
{
    return endpoint->url;
}

void endpoint_publish(struct endpoint *endpoint, struct exposition metrics)
{
    g_mutex_lock(&endpoint->lock);
    exposition_clear(&endpoint->metrics);
    endpoint->metrics = metrics;
    g_mutex_unlock(&endpoint->lock);
}

void endpoint_stop(struct endpoint *endpoint)
{
    http_stop(endpoint->http);
    exposition_clear(&endpoint->metrics);
    g_mutex_clear(&endpoint->lock);
    g_free(endpoint->url);
    g_free(endpoint);
}
