/* Answers the questions of the explorer's script, from the analyses that the commands use. */
#pragma once

#include "analyzer/store/heap/heap.h"
#include "viewer/web/server.h"

/* `heap` is NULL if there is no snapshot. */
struct explorer *explorer_new(struct heap *heap);
void explorer_free(struct explorer *explorer);

/* A web_handler whose context is an explorer. */
GBytes *explorer_answer(const char *name, const struct http_request *request, void *context,
                        GError **error);
