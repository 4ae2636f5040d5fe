/* Tables as aligned text for a terminal. */
#pragma once

#include "viewer/output/output.h"

/* Chooses widths from the rows held; `more` says that other batches will follow. */
struct text_layout *text_layout_new(const struct table *table, const struct output_style *style,
                                    bool more);
void text_layout_free(struct text_layout *layout);

void text_append_head(GString *out, const struct text_layout *layout, const char *title);
void text_append_rows(GString *out, const struct text_layout *layout);
/* What was left out, and the table's notes. */
void text_append_foot(GString *out, const struct text_layout *layout);
