/* A small HTTP server that answers GET and HEAD, on a thread of its own. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

enum http_status {
    HTTP_OK = 200,
    HTTP_TEMPORARY_REDIRECT = 307,
    HTTP_BAD_REQUEST = 400,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_METHOD_NOT_ALLOWED = 405,
};

struct http_reply {
    enum http_status status;
    const char *type;
    GBytes *body;         /* the server takes this reference */
    const char *location; /* of a redirection; otherwise NULL */
};

struct http_reply http_text(enum http_status status, const char *text);

struct http_request;

/* Each gives NULL if there is none. A parameter is from the query, and decoded. */
const char *http_header(const struct http_request *request, const char *name);
const char *http_parameter(const struct http_request *request, const char *name);

/* Whether the client has closed its connection, so that a slow answer would be made in vain. */
bool http_client_has_left(const struct http_request *request);

typedef struct http_reply http_handler(const char *path, const struct http_request *request,
                                       void *context);

/* `name` stands for the address in messages. */
struct http_server *http_start(const struct sockaddr *address, const char *name,
                               http_handler *handler, void *context, GError **error);
uint16_t http_port(const struct http_server *server);
void http_stop(struct http_server *server); /* takes NULL too */
