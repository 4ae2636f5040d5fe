/* Users' text in Graphviz's attributes, where backslashes, entities and markup all mean something
 * and a label that does not parse is dropped without an error. */
#pragma once

#include <glib.h>

/* Drops namespaces from a long name, and then its middle, to fit `width`. Free it. */
char *label_shorten(const char *name, size_t width);

/* Appends text to an HTML-like label, cut to `width`. */
void label_append(GString *html, const char *text, size_t width);

/* The value of a tooltip attribute that shows the text. Free it. */
char *label_tooltip(const char *text);
