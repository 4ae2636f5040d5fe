/* Answers the questions of the explorer's script, from the analyses that the commands use. */
#pragma once

#include "viewer/web/server.h"

/* A web_handler whose context is a struct heap, or NULL if there is no snapshot. */
GBytes *explorer_answer(const char *name, const struct web_request *request, void *heap,
                        GError **error);
