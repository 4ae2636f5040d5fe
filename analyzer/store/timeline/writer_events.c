/* Raw events: ten numbers each, and a description of every kind that says how to read them. */
#include <string.h>

#include "analyzer/store/timeline/state.h"

static void define_labels(struct timeline *timeline, uint32_t kind, int position, const char *list)
{
    g_auto(GStrv) labels = g_strsplit(list, ",", -1);

    for (char **label = labels; *label; label++) {
        char *rest;
        int64_t value = g_ascii_strtoll(*label, &rest, 0);
        if (*rest == '=')
            timeline_add_row(timeline, &event_label_table,
                             &(struct event_label){ .kind = kind,
                                                    .position = position,
                                                    .value = (uint64_t)value,
                                                    .label = rest + 1 });
    }
}

uint32_t timeline_define_event(struct timeline *timeline, const char *name, const char *fields)
{
    uint32_t kind = ++timeline->event_kinds;
    g_auto(GStrv) words = g_strsplit(fields, " ", -1);

    timeline_add_row(timeline, &event_kind_name_table,
                     &(struct event_kind_name){ .kind = kind, .name = name });
    for (int position = 0; position < EVENT_FIELDS && words[position]; position++) {
        char *form = strchr(words[position], ':');
        if (form)
            *form++ = '\0';
        bool labelled = form && strchr(form, '=');
        if (labelled)
            define_labels(timeline, kind, position, form);
        timeline_add_row(timeline, &event_field_table,
                         &(struct event_field){ .kind = kind,
                                                .position = position,
                                                .name = words[position],
                                                .form = labelled ? "label" : form });
    }
    return kind;
}

uint32_t timeline_intern_text(struct timeline *timeline, const char *text)
{
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(timeline->texts, text));
    if (id)
        return id;
    id = g_hash_table_size(timeline->texts) + 1;
    g_hash_table_insert(timeline->texts, g_strdup(text), GUINT_TO_POINTER(id));
    timeline_add_row(timeline, &event_text_table, &(struct event_text){ .id = id, .text = text });
    return id;
}

void timeline_add_event(struct timeline *timeline, int64_t time_ns, int64_t thread, uint32_t kind,
                        const uint64_t *values, size_t count)
{
    uint64_t row[RAW_COLUMNS] = { [RAW_TIME] = time_ns, [RAW_THREAD] = thread, [RAW_KIND] = kind };

    for (size_t i = 0; i < MIN(count, EVENT_FIELDS); i++)
        row[RAW_VALUES + i] = values[i];
    timeline->events++;
    timeline_widen(timeline, time_ns);
    timeline_append(timeline, timeline->raw_events, row);
}
