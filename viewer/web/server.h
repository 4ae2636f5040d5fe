/* Serves pages to the user's own browser: on loopback only, under a random token that only the
 * address reveals, and to GET requests that name a loopback host. */
#pragma once

#include "viewer/http/http.h"

/* Returns JSON for /TOKEN/NAME; an error's message is sent instead. Called on one thread. */
typedef GBytes *web_handler(const char *name, const struct http_request *request, void *context,
                            GError **error);

/* The HTML at /TOKEN/ and at /TOKEN/report. Both have to last as long as the server. */
struct web_documents {
    GBytes *front, *report;
};

/* Port 0 picks a free one. */
struct web_server *web_server_start(uint16_t port, struct web_documents documents,
                                    web_handler *handler, void *context, GError **error);
const char *web_server_address(const struct web_server *server);
void web_server_stop(struct web_server *server);
