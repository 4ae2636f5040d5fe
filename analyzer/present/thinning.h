/* Chooses which rows of a long series a chart draws. If they are too many, each slice of time keeps
 * only its highest, so that no peak is lost. */
#pragma once

#include "analyzer/analysis/timeline/period.h"

struct thinning *thinning_new(const struct period *period, unsigned most, size_t row_bytes);
void thinning_free(struct thinning *thinning);

/* The row is copied if it is kept. One that lies outside the period is passed over. */
void thinning_offer(struct thinning *thinning, int64_t time_ns, int64_t height, const void *row);

/* The rows to draw. The array belongs to the thinning. If some were left out, `out` gets a note,
 * which says `what` is drawn, as "pauses, the longest". */
GPtrArray *thinning_finish(struct thinning *thinning, const char *what, struct table *out);

typedef struct thinning Thinning; /* for g_autoptr(Thinning) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Thinning, thinning_free)
