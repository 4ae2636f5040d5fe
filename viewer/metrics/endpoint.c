#include "viewer/metrics/endpoint.h"

#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <stdbool.h>
#include <string.h>

#define IDLE_SECONDS 120
#define MOST_CONNECTIONS 64
#define PLAIN_TEXT "text/plain; charset=utf-8"

struct endpoint {
    struct MHD_Daemon *daemon;
    char *url;
    GMutex lock;
    struct exposition metrics;
};

static enum MHD_Result send_text(struct MHD_Connection *connection, unsigned status,
                                 const char *type, const char *text)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, "Content-Type", type);
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version G_GNUC_UNUSED,
                              const char *upload G_GNUC_UNUSED, size_t *upload_size G_GNUC_UNUSED,
                              void **state G_GNUC_UNUSED)
{
    struct endpoint *endpoint = context;
    const char *accept = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Accept");

    if (strcmp(path, "/metrics") != 0)
        return send_text(connection, MHD_HTTP_NOT_FOUND, PLAIN_TEXT, "Metrics are at /metrics.\n");
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        return send_text(connection, MHD_HTTP_METHOD_NOT_ALLOWED, PLAIN_TEXT, "Use GET.\n");

    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&endpoint->lock);
    (void)locked;
    if (accept && strstr(accept, "application/openmetrics-text"))
        return send_text(connection, MHD_HTTP_OK,
                         "application/openmetrics-text; version=1.0.0; charset=utf-8",
                         endpoint->metrics.open_metrics->str);
    return send_text(connection, MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8",
                     endpoint->metrics.prometheus->str);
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
    endpoint->daemon =
        MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_ITC |
                             (found->ai_family == AF_INET6 ? MHD_USE_IPv6 : 0),
                         0, NULL, NULL, answer, endpoint, MHD_OPTION_SOCK_ADDR, found->ai_addr,
                         MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_CONNECTION_LIMIT,
                         MOST_CONNECTIONS, MHD_OPTION_END);
    int cause = errno;
    freeaddrinfo(found);
    if (!endpoint->daemon) {
        g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(cause), "cannot listen on %s: %s",
                    address, g_strerror(cause));
        endpoint_stop(endpoint);
        return NULL;
    }
    endpoint->url =
        g_strdup_printf("http://%s:%u/metrics", host,
                        MHD_get_daemon_info(endpoint->daemon, MHD_DAEMON_INFO_BIND_PORT)->port);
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
    if (endpoint->daemon)
        MHD_stop_daemon(endpoint->daemon);
    exposition_clear(&endpoint->metrics);
    g_mutex_clear(&endpoint->lock);
    g_free(endpoint->url);
    g_free(endpoint);
}
