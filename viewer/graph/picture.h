/* A graph of objects or types to draw: what it says, apart from how it looks.
 * Text may be any bytes; it is copied here, and shortened and made harmless when drawn. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define PICTURE_DEFAULT_BOXES 40
#define PICTURE_MOST_BOXES 500 /* layout time grows much faster than the graph */

enum box_role {
    BOX_PLAIN,
    BOX_SUBJECT, /* what was asked about, or is to blame */
    BOX_ROOT,
    BOX_OMITTED, /* stands for what is left out */
};

/* The part that a space of the heap plays, which gives its objects their colour. */
enum box_shade {
    SHADE_NONE,
    SHADE_YOUNG,
    SHADE_AGING,
    SHADE_OLD,
    SHADE_LARGE,
    SHADE_PINNED,
    SHADE_FROZEN,
    SHADE_COUNT,
};

struct box {
    enum box_role role;
    enum box_shade shade;
    const char *space; /* what the legend calls that shade; may be NULL */
    const char *name;
    uint64_t count; /* shown as "x 2,000" if above 1 */
    /* The lines under the name, in this order. Each may be NULL. */
    const char *place;  /* in the source, as "app.js:12:5" */
    const char *figure; /* as "1.2 MB retained" */
    const char *remark;
    double weight;    /* 0 to 1 */
    const char *link; /* where a click leads; may be NULL */
};

enum arrow_style {
    ARROW_STRONG,
    ARROW_INDIRECT, /* through objects that are not shown */
    ARROW_WEAK,
    ARROW_UNCERTAIN,
    ARROW_PINNED,
    ARROW_OLD_TO_YOUNG,
    ARROW_STYLE_COUNT,
};

struct arrow {
    unsigned from, to;
    const char *label; /* may be NULL */
    enum arrow_style style;
    double weight; /* 0 to 1 */
};

struct picture {
    char *title;            /* may be NULL */
    const char *weight_is;  /* a literal for the legend, as "retained size" */
    bool sideways;          /* left to right, which suits many siblings */
    GArray *boxes, *arrows; /* of struct box and struct arrow */
    GPtrArray *notes;       /* of char *: what was left out */
    GStringChunk *texts;
};

struct picture *picture_new(void);
void picture_free(struct picture *picture);

/* Returns the box's number. */
unsigned picture_add_box(struct picture *picture, struct box box);

/* An arrow that repeats another adds to its weight. */
void picture_add_arrow(struct picture *picture, struct arrow arrow);

void picture_note(struct picture *picture, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Text that lasts as long as the picture. */
const char *picture_text(struct picture *picture, const char *format, ...) G_GNUC_PRINTF(2, 3);

static inline struct box *picture_box(const struct picture *picture, unsigned number)
{
    return &g_array_index(picture->boxes, struct box, number);
}

typedef struct picture Picture; /* for g_autoptr(Picture) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Picture, picture_free)
