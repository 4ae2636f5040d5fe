/* libmicrohttpd is loaded by the first server. Linked, it and GnuTLS would take as long as all the
 * rest of every command's start. */
#include "viewer/http/http.h"

#include <dlfcn.h>
#include <errno.h>
#include <microhttpd.h>
#include <poll.h>
#include <string.h>

#define LIBRARY "libmicrohttpd.so.12"
#define IDLE_SECONDS 120
#define MOST_CONNECTIONS 64

#define EACH_CALL(X)               \
    X(start_daemon)                \
    X(get_daemon_info)             \
    X(get_connection_info)         \
    X(stop_daemon)                 \
    X(lookup_connection_value)     \
    X(create_response_from_buffer) \
    X(add_response_header)         \
    X(queue_response)              \
    X(destroy_response)

static struct {
#define DECLARE(name) __typeof__(MHD_##name) *(name);
    EACH_CALL(DECLARE)
} mhd;

struct http_server {
    struct MHD_Daemon *daemon;
    http_handler *handler;
    void *context;
};

struct http_request {
    struct MHD_Connection *connection;
};

static bool load_library(GError **error)
{
    void *library = dlopen(LIBRARY, RTLD_LAZY);
    bool ok = library;
#define FIND(name) ok = ok && (mhd.name = dlsym(library, "MHD_" #name));
    EACH_CALL(FIND)
    if (!ok)
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "cannot serve HTTP: %s", dlerror());
    return ok;
}

struct http_reply http_text(enum http_status status, const char *text)
{
    return (struct http_reply){ status, "text/plain; charset=utf-8",
                                g_bytes_new(text, strlen(text)), NULL };
}

const char *http_header(const struct http_request *request, const char *name)
{
    return mhd.lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

const char *http_parameter(const struct http_request *request, const char *name)
{
    return mhd.lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
}

bool http_client_has_left(const struct http_request *request)
{
    struct pollfd client = {
        .fd = mhd.get_connection_info(request->connection, MHD_CONNECTION_INFO_CONNECTION_FD)
                  ->connect_fd,
        .events = POLLRDHUP,
    };
    return poll(&client, 1, 0) > 0;
}

static enum MHD_Result send_reply(struct MHD_Connection *connection, struct http_reply reply)
{
    g_autoptr(GBytes) body = reply.body;
    struct MHD_Response *response = mhd.create_response_from_buffer(
        g_bytes_get_size(body), (void *)g_bytes_get_data(body, NULL), MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    mhd.add_response_header(response, "Content-Type", reply.type);
    if (reply.location)
        mhd.add_response_header(response, "Location", reply.location);
    mhd.add_response_header(response, "Cache-Control", "no-store");
    mhd.add_response_header(response, "Referrer-Policy", "no-referrer");
    mhd.add_response_header(response, "X-Content-Type-Options", "nosniff");
    mhd.add_response_header(response, "X-Frame-Options", "DENY");
    enum MHD_Result result = mhd.queue_response(connection, reply.status, response);
    mhd.destroy_response(response);
    return result;
}

static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version G_GNUC_UNUSED,
                              const char *upload G_GNUC_UNUSED, size_t *upload_size G_GNUC_UNUSED,
                              void **state G_GNUC_UNUSED)
{
    const struct http_server *server = context;
    bool reads = strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0;
    return send_reply(
        connection,
        reads ? server->handler(path, &(struct http_request){ connection }, server->context)
              : http_text(HTTP_METHOD_NOT_ALLOWED, "Nothing can be changed: use GET.\n"));
}

struct http_server *http_start(const struct sockaddr *address, const char *name,
                               http_handler *handler, void *context, GError **error)
{
    if (!load_library(error))
        return NULL;
    g_autofree struct http_server *server = g_new(struct http_server, 1);
    *server = (struct http_server){ .handler = handler, .context = context };
    server->daemon = mhd.start_daemon(
        MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_ITC |
            (address->sa_family == AF_INET6 ? MHD_USE_IPv6 : 0),
        0, NULL, NULL, answer, server, MHD_OPTION_SOCK_ADDR, address, MHD_OPTION_CONNECTION_TIMEOUT,
        IDLE_SECONDS, MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS, MHD_OPTION_END);
    if (server->daemon)
        return g_steal_pointer(&server);
    int cause = errno;
    g_set_error(
        error, G_FILE_ERROR, g_file_error_from_errno(cause), "cannot listen on %s: %s", name,
        cause == EAGAIN ? "out of memory, or at the limit on processes" : g_strerror(cause));
    return NULL;
}

uint16_t http_port(const struct http_server *server)
{
    return mhd.get_daemon_info(server->daemon, MHD_DAEMON_INFO_BIND_PORT)->port;
}

void http_stop(struct http_server *server)
{
    if (server)
        mhd.stop_daemon(server->daemon);
    g_free(server);
}
