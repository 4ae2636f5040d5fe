#include "viewer/web/server.h"

#include <errno.h>
#include <inttypes.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <string.h>
#include <sys/random.h>

#define IDLE_SECONDS 60

struct web_server {
    struct MHD_Daemon *daemon;
    char *prefix; /* "/TOKEN/" */
    char *address;
    GBytes *front_page;
    web_handler *handler;
    void *context;
};

struct web_request {
    struct MHD_Connection *connection;
};

const char *web_parameter(const struct web_request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
}

static enum MHD_Result send_body(struct MHD_Connection *connection, unsigned status,
                                 const char *type, const void *body, size_t size)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(size, (void *)body, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, "Content-Type", type);
    MHD_add_response_header(response, "Cache-Control", "no-store");
    MHD_add_response_header(response, "Referrer-Policy", "no-referrer");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(response, "X-Frame-Options", "DENY");
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result send_bytes(struct MHD_Connection *connection, const char *type, GBytes *body)
{
    return send_body(connection, MHD_HTTP_OK, type, g_bytes_get_data(body, NULL),
                     g_bytes_get_size(body));
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned status, const char *why)
{
    return send_body(connection, status, "text/plain; charset=utf-8", why, strlen(why));
}

/* A site whose name was made to resolve to loopback still sends its own name. Any port is fine:
 * that of an SSH tunnel may differ from ours. */
static bool names_loopback(const char *host)
{
    return host && g_regex_match_simple("^(127\\.0\\.0\\.1|localhost|\\[::1\\])(:[0-9]+)?$", host,
                                        G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* Takes the same time wherever the first difference is. */
static bool has_token(const struct web_server *server, const char *path)
{
    size_t length = strlen(server->prefix);
    if (strlen(path) < length)
        return false;
    unsigned difference = 0;
    for (size_t i = 0; i < length; i++)
        difference |= (unsigned char)(path[i] ^ server->prefix[i]);
    return difference == 0;
}

static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version G_GNUC_UNUSED,
                              const char *upload G_GNUC_UNUSED, size_t *upload_size G_GNUC_UNUSED,
                              void **state G_GNUC_UNUSED)
{
    const struct web_server *server = context;
    if (!names_loopback(MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host")))
        return refuse(connection, MHD_HTTP_FORBIDDEN, "Only localhost and 127.0.0.1 are served.");
    if (!has_token(server, path))
        return refuse(connection, MHD_HTTP_FORBIDDEN,
                      "Use the whole address that gcscope printed.");
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "The explorer changes nothing.");

    const char *name = path + strlen(server->prefix);
    if (!*name)
        return send_bytes(connection, "text/html; charset=utf-8", server->front_page);
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) json =
        server->handler(name, &(struct web_request){ connection }, server->context, &error);
    return json ? send_bytes(connection, "application/json", json)
                : refuse(connection, MHD_HTTP_BAD_REQUEST, error->message);
}

struct web_server *web_server_start(uint16_t port, GBytes *front_page, web_handler *handler,
                                    void *context, GError **error)
{
    struct web_server *server = g_new(struct web_server, 1);
    *server = (struct web_server){ .front_page = g_bytes_ref(front_page),
                                   .handler = handler,
                                   .context = context };
    struct sockaddr_in loopback = {
        .sin_family = AF_INET,
        .sin_port = htons(port),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    uint64_t token[2];
    if (getrandom(token, sizeof token, 0) == sizeof token) {
        server->prefix = g_strdup_printf("/%016" PRIx64 "%016" PRIx64 "/", token[0], token[1]);
        server->daemon =
            MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_ITC, port, NULL, NULL, answer,
                             server, MHD_OPTION_SOCK_ADDR, &loopback, MHD_OPTION_CONNECTION_TIMEOUT,
                             IDLE_SECONDS, MHD_OPTION_END);
    }
    if (!server->daemon) {
        g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(errno),
                    "cannot listen on 127.0.0.1:%u: %s", port, g_strerror(errno));
        web_server_stop(server);
        return NULL;
    }
    port = MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_BIND_PORT)->port;
    server->address = g_strdup_printf("http://127.0.0.1:%u%s", port, server->prefix);
    return server;
}

const char *web_server_address(const struct web_server *server)
{
    return server->address;
}

void web_server_stop(struct web_server *server)
{
    if (server->daemon)
        MHD_stop_daemon(server->daemon);
    g_bytes_unref(server->front_page);
    g_free(server->prefix);
    g_free(server->address);
    g_free(server);
}
