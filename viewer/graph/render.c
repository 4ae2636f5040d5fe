#include "viewer/graph/render.h"

#include <gvc.h>
#include <math.h>

#include "table/format.h"
#include "viewer/graph/known_leaks.h"
#include "viewer/graph/label.h"

#define FONT "DejaVu Sans,Verdana,sans-serif"
#define INK "#1c2330"
#define FAINT_INK "#566070"
#define ROOT_FILL "#2b3648"
#define SUBJECT_INK "#b3261e"
#define NAME_WIDTH 36
#define NOTE_WIDTH 110
#define PIXELS_PER_INCH 110
#define MOST_PIXELS 6000.0 /* along either side of a PNG */
/* Careful layout takes time in the arrows that a tree would not have, times the boxes. */
#define MOST_CAREFUL_WORK 2000

const char *const picture_formats[] = { "svg", "png", "pdf", "dot", NULL };

/* Tints of Okabe and Ito's palette, which readers with each kind of colour blindness tell apart. */
static const struct {
    const char *fill;
    const char *explanation; /* for a space whose name may be only an abbreviation */
} shades[SHADE_COUNT] = {
    [SHADE_NONE] = { "#f1f3f6", NULL },
    [SHADE_YOUNG] = { "#f9f3a6", NULL },
    [SHADE_AGING] = { "#f2c46d", NULL },
    [SHADE_OLD] = { "#b4dcf5", NULL },
    [SHADE_LARGE] = { "#dba3c3", "large objects" },
    [SHADE_PINNED] = { "#6cc7ae", "pinned objects" },
    [SHADE_FROZEN] = { "#cfcfcf", NULL },
};

/* No two differ by colour alone. */
static const struct {
    const char *name, *sample, *colour, *line, *head;
} arrow_looks[ARROW_STYLE_COUNT] = {
    [ARROW_STRONG] = { NULL, NULL, "#5b6675", "solid", "normal" },
    [ARROW_INDIRECT] = { "through other objects", "──▷", "#9aa3b0", "solid", "empty" },
    [ARROW_WEAK] = { "weak", "– – ▷", "#0072b2", "dashed", "empty" },
    [ARROW_UNCERTAIN] = { "may be no reference", "····○", "#5b6675", "dotted", "odot" },
    [ARROW_PINNED] = { "pins", "──■", "#009e73", "solid", "box" },
    [ARROW_OLD_TO_YOUNG] = { "old to young", "──▶▶", "#d55e00", "solid", "normalnormal" },
};

/* Graphviz 2.42 takes no const strings, though it changes none. */
static void set(void *object, const char *name, const char *value)
{
    agsafeset(object, (char *)name, (char *)value, "");
}

static void set_number(void *object, const char *name, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    set(object, name, g_ascii_formatd(text, sizeof text, "%.2f", value));
}

static void set_label(void *object, const GString *html)
{
    set(object, "label", agstrdup_html(agraphof(object), html->str));
}

static void set_tooltip(void *object, const char *name, const char *text)
{
    g_autofree char *tooltip = label_tooltip(text);
    set(object, name, tooltip);
}

/* By area, so that a tenth still stands out from a hundredth. */
static double emphasis(double weight)
{
    return weight > 0 ? sqrt(MIN(weight, 1)) : 0;
}

static void append_line(GString *html, const char *text, int points, const char *colour)
{
    if (!text)
        return;
    g_string_append_printf(html, "<tr><td><font point-size=\"%d\" color=\"%s\">", points, colour);
    label_append(html, text, NAME_WIDTH + 12);
    g_string_append(html, "</font></td></tr>");
}

static GString *box_label(const struct box *box)
{
    int points = 11 + (int)lround(4 * emphasis(box->weight));
    const char *ink = box->role == BOX_ROOT ? "white" : box->role == BOX_OMITTED ? FAINT_INK : INK;
    g_autofree char *name = label_shorten(box->name, NAME_WIDTH);
    g_autofree char *heading =
        box->count > 1 ? g_strdup_printf("%s ×%s", name, format_count((int64_t)box->count).text)
                       : g_strdup(name);

    GString *html = g_string_new("<table border=\"0\" cellspacing=\"0\" cellpadding=\"1\">");
    g_string_append_printf(html, "<tr><td><font point-size=\"%d\" color=\"%s\">%s", points, ink,
                           box->role == BOX_OMITTED ? "<i>" : "<b>");
    label_append(html, heading, SIZE_MAX);
    g_string_append_printf(html, "%s</font></td></tr>", box->role == BOX_OMITTED ? "</i>" : "</b>");
    append_line(html, box->place, points - 2, ink);
    append_line(html, box->figure, points - 2, ink);
    append_line(html, box->remark, 9, box->role == BOX_ROOT ? ink : FAINT_INK);
    return g_string_append(html, "</table>");
}

static Agnode_t *add_node(Agraph_t *graph, const struct box *box, unsigned number)
{
    g_autofree char *name = g_strdup_printf("n%u", number);
    Agnode_t *node = agnode(graph, name, true);
    g_autoptr(GString) label = box_label(box);
    set_label(node, label);
    set_tooltip(node, "tooltip", box->name);
    if (box->link)
        set(node, "href", box->link);

    bool omitted = box->role == BOX_OMITTED, subject = box->role == BOX_SUBJECT;
    set(node, "style", omitted ? "rounded,dashed" : "rounded,filled");
    set(node, "fillcolor", box->role == BOX_ROOT ? ROOT_FILL : shades[box->shade].fill);
    set(node, "color", subject ? SUBJECT_INK : omitted ? "#9aa3b0" : "#5b6675");
    set_number(node, "penwidth", subject ? 3 : 0.8);
    return node;
}

static void add_edge(Agraph_t *graph, Agnode_t **nodes, const struct arrow *arrow)
{
    Agedge_t *edge = agedge(graph, nodes[arrow->from], nodes[arrow->to], NULL, true);
    set(edge, "color", arrow_looks[arrow->style].colour);
    set(edge, "style", arrow_looks[arrow->style].line);
    set(edge, "arrowhead", arrow_looks[arrow->style].head);
    set_number(edge, "penwidth", 0.7 + 2.7 * emphasis(arrow->weight));
    set_number(edge, "arrowsize", 0.75 - 0.3 * emphasis(arrow->weight)); /* it grows with the pen */
    g_autofree char *weight = g_strdup_printf("%ld", 1 + lround(20 * emphasis(arrow->weight)));
    set(edge, "weight", weight); /* dot takes only whole numbers */
    set_tooltip(edge, "tooltip", arrow->label ? arrow->label : " ");
    if (!arrow->label)
        return;

    g_autofree char *text = label_shorten(arrow->label, NAME_WIDTH - 8);
    g_autoptr(GString) html =
        g_string_new("<table border=\"0\" cellspacing=\"0\" cellpadding=\"3\">");
    append_line(html, text, 11, INK);
    set_label(edge, g_string_append(html, "</table>"));
    set_tooltip(edge, "labeltooltip", arrow->label);
}

static void append_key(GString *html, const char *colour, const char *sample, const char *meaning)
{
    g_string_append_printf(html, "<font color=\"%s\">%s </font>%s\u2003\u2003", colour, sample,
                           meaning);
}

/* Spaces that play the same part share a key. */
static void append_shade_key(GString *html, const struct picture *picture, enum box_shade shade)
{
    g_autoptr(GPtrArray) spaces = g_ptr_array_new();
    g_autoptr(GString) names = g_string_new(NULL);

    for (guint i = 0; i < picture->boxes->len; i++) {
        const struct box *box = picture_box(picture, i);
        if (box->shade != shade || !box->space || g_ptr_array_find(spaces, box->space, NULL))
            continue;
        label_append(g_string_append(names, spaces->len ? ", " : ""), box->space, NAME_WIDTH);
        g_ptr_array_add(spaces, (char *)box->space);
    }
    if (shades[shade].explanation)
        g_string_append_printf(names, " (%s)", shades[shade].explanation);
    if (spaces->len)
        append_key(html, shades[shade].fill, "██", names->str);
}

/* Explains only what the picture has. */
static void append_legend(GString *html, const struct picture *picture)
{
    bool has_style[ARROW_STYLE_COUNT] = { false }, has_root = false;
    for (guint i = 0; i < picture->boxes->len; i++)
        has_root |= picture_box(picture, i)->role == BOX_ROOT;
    for (guint i = 0; i < picture->arrows->len; i++)
        has_style[g_array_index(picture->arrows, struct arrow, i).style] = true;

    g_string_append(html, "<tr><td>");
    if (has_root)
        append_key(html, ROOT_FILL, "██", "root");
    for (enum box_shade shade = SHADE_NONE + 1; shade < SHADE_COUNT; shade++)
        append_shade_key(html, picture, shade);
    for (int i = 0; i < ARROW_STYLE_COUNT; i++)
        if (has_style[i] && arrow_looks[i].name)
            append_key(html, arrow_looks[i].colour, arrow_looks[i].sample, arrow_looks[i].name);
    g_string_append_printf(html, "thickness: %s</td></tr>", picture->weight_is);
}

static void add_heading(Agraph_t *graph, const struct picture *picture)
{
    g_autoptr(GString) html =
        g_string_new("<table border=\"0\" cellspacing=\"0\" cellpadding=\"2\">");
    if (picture->title) {
        g_string_append(html, "<tr><td><font point-size=\"16\" color=\"" INK "\"><b>");
        label_append(html, picture->title, 70);
        g_string_append(html, "</b></font></td></tr>");
    }
    for (guint i = 0; i < picture->notes->len; i++) {
        label_append(g_string_append(html, "<tr><td>"), picture->notes->pdata[i], NOTE_WIDTH);
        g_string_append(html, "</td></tr>");
    }
    append_legend(html, picture);
    set_label(graph, g_string_append(html, "<tr><td> </td></tr></table>"));
    set(graph, "labelloc", "t");
}

static Agraph_t *build_graph(const struct picture *picture)
{
    static const struct {
        int kind;
        char *name, *value;
    } defaults[] = {
        { AGRAPH, "fontname", FONT },       { AGRAPH, "fontsize", "10" },
        { AGRAPH, "fontcolor", FAINT_INK }, { AGRAPH, "pad", "0.2" },
        { AGRAPH, "nodesep", "0.2" },       { AGRAPH, "tooltip", " " },
        { AGNODE, "fontname", FONT },       { AGNODE, "shape", "box" },
        { AGNODE, "margin", "0.1,0.07" },   { AGNODE, "height", "0.3" },
        { AGEDGE, "fontname", FONT },
    };
    Agraph_t *graph = agopen("gcscope", Agdirected, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++)
        agattr(graph, defaults[i].kind, defaults[i].name, defaults[i].value);
    set(graph, "rankdir", picture->sideways ? "LR" : "TB");
    set(graph, "ranksep", picture->sideways ? "0.6" : "0.3");
    if (((int)picture->arrows->len - (int)picture->boxes->len) * (int)picture->boxes->len >
        MOST_CAREFUL_WORK) {
        set(graph, "nslimit", "2");
        set(graph, "mclimit", "0.2");
        set(graph, "splines", "line");
    }

    add_heading(graph, picture);
    g_autofree Agnode_t **nodes = g_new(Agnode_t *, picture->boxes->len);
    for (guint i = 0; i < picture->boxes->len; i++)
        nodes[i] = add_node(graph, picture_box(picture, i), i);
    for (guint i = 0; i < picture->arrows->len; i++)
        add_edge(graph, nodes, &g_array_index(picture->arrows, struct arrow, i));
    return graph;
}

static bool draw(Agraph_t *graph, const char *format, FILE *stream)
{
    /* Loading plugins and fonts takes longer than most pictures do, so it is done once. */
    static GVC_t *context;
    if (!context)
        context = gvContext();
    if (g_str_equal(format, "png")) {
        set_number(graph, "dpi", PIXELS_PER_INCH);
        set_number(graph, "size", MOST_PIXELS / PIXELS_PER_INCH);
    }

    if (gvLayout(context, graph, "dot") != 0)
        return false;
    bool drawn = gvRender(context, graph, format, stream) == 0;
    gvFreeLayout(context, graph);
    return drawn;
}

GBytes *picture_render(const struct picture *picture, const char *format, GError **error)
{
    char *data = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&data, &size);
    if (!stream)
        g_error("out of memory");

    agseterr(AGMAX); /* keeps Graphviz from printing */
    agreseterrors();
    Agraph_t *graph = build_graph(picture);
    known_leaks_begin();
    bool ok =
        g_str_equal(format, "dot") ? agwrite(graph, stream) == 0 : draw(graph, format, stream);
    known_leaks_end();
    agclose(graph);
    fclose(stream);

    g_autoptr(GBytes) bytes = g_bytes_new_with_free_func(data, size, free, data);
    if (ok && agerrors() < AGERR)
        return g_steal_pointer(&bytes);
    g_autofree char *message = aglasterr();
    g_set_error(error, g_quark_from_static_string("graphviz"), 0, "Graphviz cannot draw this: %s",
                message ? g_strstrip(message) : "no reason given");
    return NULL;
}
