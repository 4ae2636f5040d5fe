/* Serves the latest metrics at /metrics, from a thread of its own. */
#pragma once

#include "viewer/metrics/exposition.h"

/* `address` is HOST:PORT with a numeric host or localhost, or a port alone, which means loopback.
 * Port 0 picks a free one. */
struct endpoint *endpoint_start(const char *address, GError **error);
const char *endpoint_url(const struct endpoint *endpoint);

/* Takes the exposition over. */
void endpoint_publish(struct endpoint *endpoint, struct exposition metrics);
void endpoint_stop(struct endpoint *endpoint);
