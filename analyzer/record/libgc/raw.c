#include "analyzer/record/libgc/raw.h"

#include <string.h>

#define DESCRIBE(name, id, version, keyword, level, ...) \
    [id] = { #name, #__VA_ARGS__, sizeof(struct event_##name) / sizeof(uint64_t) },
#define LABEL(constant, value, name) #value "=" name ","

static const struct {
    const char *name, *fields;
    size_t field_count;
} schema[G_N_ELEMENTS(((struct libgc_raw *)0)->kinds)] = { EVENTS(DESCRIBE) };

/* The first match counts; event 0 is any. */
static const struct {
    unsigned event;
    const char *field, *form;
} forms[] = {
    { EVENT_GCStart, "reason", GC_REASONS(LABEL) },
    { 0, "reason", SUSPEND_REASONS(LABEL) },
    { EVENT_Segment, "action", SEGMENT_ACTIONS(LABEL) },
    { EVENT_NoGCRegion, "action", NO_GC_ACTIONS(LABEL) },
    { 0, "kind", GC_KINDS(LABEL) },
    { 0, "phase", GC_PHASES(LABEL) },
    { 0, "space", SPACES(LABEL) },
    { 0, "type", "type" },
    { 0, "stack", "stack" },
    { 0, "name", "text" },
    { 0, "address", "hex" },
};

static const char *form_of(unsigned id, const char *field)
{
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        if ((forms[i].event == 0 || forms[i].event == id) && strcmp(forms[i].field, field) == 0)
            return forms[i].form;
    }
    return NULL;
}

static uint32_t define_kind(struct timeline *timeline, unsigned id)
{
    g_auto(GStrv) fields = g_strsplit(schema[id].fields, ",", -1);
    g_autoptr(GString) description = g_string_new(NULL);

    for (char **field = fields; *field; field++) {
        const char *form = form_of(id, g_strstrip(*field));
        g_string_append_printf(description, "%s%s%s%s", field == fields ? "" : " ", *field,
                               form ? ":" : "", form ? form : "");
    }
    return timeline_define_event(timeline, schema[id].name, description->str);
}

bool libgc_raw_add(struct libgc_raw *raw, const struct libgc_event *event, size_t field_count)
{
    unsigned id = event->id;
    if (id >= G_N_ELEMENTS(schema) || !schema[id].name || field_count < schema[id].field_count)
        return false;
    if (!raw->kinds[id])
        raw->kinds[id] = define_kind(raw->timeline, id);

    const uint64_t *values = event->fields;
    uint64_t text_id;
    if (id == EVENT_Marker || id == EVENT_SpanBegin || id == EVENT_SpanEnd) {
        const char *name = libgc_names_text(raw->names, event->Marker.name);
        text_id = timeline_intern_text(raw->timeline, name ? name : "");
        values = &text_id;
    }
    timeline_add_event(raw->timeline, event->time_ns, event->thread, raw->kinds[id], values,
                       values == &text_id ? 1 : schema[id].field_count);
    return true;
}
