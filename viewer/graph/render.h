/* Lays a picture out and draws it, with Graphviz in process. One thread at a time. */
#pragma once

#include "viewer/graph/picture.h"

/* "svg", "png", "pdf", "dot", then NULL. */
extern const char *const picture_formats[];

GBytes *picture_render(const struct picture *picture, const char *format, GError **error);
