#include "viewer/graph/picture.h"

struct picture *picture_new(void)
{
    struct picture *picture = g_new(struct picture, 1);
    *picture = (struct picture){
        .weight_is = "retained size",
        .boxes = g_array_new(false, false, sizeof(struct box)),
        .arrows = g_array_new(false, false, sizeof(struct arrow)),
        .notes = g_ptr_array_new_with_free_func(g_free),
        .texts = g_string_chunk_new(4096),
    };
    return picture;
}

void picture_free(struct picture *picture)
{
    if (!picture)
        return;
    g_array_unref(picture->boxes);
    g_array_unref(picture->arrows);
    g_ptr_array_unref(picture->notes);
    g_string_chunk_free(picture->texts);
    g_free(picture->title);
    g_free(picture);
}

/* Equal texts get the same address. */
static const char *keep(struct picture *picture, const char *text)
{
    return text ? g_string_chunk_insert_const(picture->texts, text) : NULL;
}

unsigned picture_add_box(struct picture *picture, struct box box)
{
    box.name = keep(picture, box.name);
    box.space = keep(picture, box.space);
    box.place = keep(picture, box.place);
    box.figure = keep(picture, box.figure);
    box.remark = keep(picture, box.remark);
    box.link = keep(picture, box.link);
    g_array_append_val(picture->boxes, box);
    return picture->boxes->len - 1;
}

void picture_add_arrow(struct picture *picture, struct arrow arrow)
{
    arrow.label = keep(picture, arrow.label);
    for (guint i = 0; i < picture->arrows->len; i++) {
        struct arrow *known = &g_array_index(picture->arrows, struct arrow, i);
        if (known->from == arrow.from && known->to == arrow.to && known->label == arrow.label) {
            known->weight += arrow.weight;
            return;
        }
    }
    g_array_append_val(picture->arrows, arrow);
}

void picture_note(struct picture *picture, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(picture->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

const char *picture_text(struct picture *picture, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return keep(picture, text);
}
