/* Answers the explorer's questions about some snapshots, with the analyses that the commands use.
 */
#pragma once

#include "analyzer/store/catalog.h"
#include "viewer/web/server.h"

/* `scopes` has struct scope *, the oldest first. One scope gives all its snapshots, and several
 * give one each. `dump_path` may be NULL. `remarks` hears what the terminal should say too.
 * The explorer starts by making the answers that would take longer than a click may. */
struct explorer *explorer_new(const GPtrArray *scopes, const char *dump_path, struct table *remarks,
                              GError **error);
void explorer_free(struct explorer *explorer);

GBytes *explorer_html(const struct explorer *explorer);

/* A web_handler, whose context is the explorer. */
GBytes *explorer_answer(const char *name, const struct http_request *request, void *context,
                        GError **error);

typedef struct explorer Explorer; /* for g_autoptr(Explorer) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Explorer, explorer_free)
