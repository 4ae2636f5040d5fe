/* Metrics as text: OpenMetrics 1.0, and beside it the older Prometheus format, which differs only
 * in how a counter is declared and in having no units. */
#pragma once

#include <glib.h>

enum metric_type { METRIC_COUNTER, METRIC_GAUGE, METRIC_HISTOGRAM };

struct exposition {
    GString *open_metrics, *prometheus;
    const char *family;
    enum metric_type type;
};

struct exposition exposition_begin(void);

/* Starts a family. A counter's name is given without "_total". */
void exposition_family(struct exposition *out, const char *name, enum metric_type type,
                       const char *help);

/* `suffix` is a histogram's "_bucket", "_count" or "_sum", or else "". */
void exposition_sample(struct exposition *out, const char *suffix, const char *labels,
                       double value);

/* Appends name="value" to a list of labels. The value may be any bytes. */
void exposition_add_label(GString *labels, const char *name, const char *value);

void exposition_end(struct exposition *out);
void exposition_clear(struct exposition *out);
