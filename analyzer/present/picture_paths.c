/* The pictures that are made of retention paths, which share a box wherever they share a step. */
#include <math.h>

#include "analyzer/analysis/heap/diff.h"
#include "analyzer/analysis/heap/path_words.h"
#include "analyzer/present/shapes.h"
#include "table/format.h"

#define LONGEST_PATH 14     /* in steps, unless more boxes than usual are asked for */
#define SMALLEST_SHARE 0.01 /* of a path that is worth drawing */
#define MARKED_PART 0.25    /* of the largest growth, for another to be marked too */

struct merger {
    const struct picture_request *request;
    struct picture *picture;
    bool by_node;      /* the paths are those of single objects, not routes */
    GHashTable *boxes; /* from a step's key, or a root's, to its box's number plus 1 */
};

static struct merger start_merger(const struct picture_request *request, bool by_node)
{
    return (struct merger){ request, picture_new(), by_node, g_hash_table_new(NULL, NULL) };
}

static struct picture *finish_merger(struct merger *merger)
{
    g_hash_table_unref(merger->boxes);
    return merger->picture;
}

enum key_kind { KEY_ROUTE, KEY_NODE, KEY_ROOT, KEY_GAP };

static void *key_of(enum key_kind kind, gsize number)
{
    return GSIZE_TO_POINTER(number << 2 | kind);
}

static void *step_key(const struct merger *merger, const struct shown_path *path, unsigned position)
{
    const struct heap_step *step = &shown_step_at(path, position)->to;
    return merger->by_node || path->example_only ||
                   (shown_step_at(path, position)->thread && step->count == 1)
               ? key_of(KEY_NODE, step->node)
               : key_of(KEY_ROUTE, step->route);
}

static unsigned box_for(struct merger *merger, void *key, struct box box)
{
    unsigned known = GPOINTER_TO_UINT(g_hash_table_lookup(merger->boxes, key));
    if (!known) {
        known = picture_add_box(merger->picture, box) + 1;
        g_hash_table_insert(merger->boxes, key, GUINT_TO_POINTER(known));
    }
    return known - 1;
}

/* The middle of a long path, from `first` to before `end`, is one box. */
struct gap {
    unsigned first, end;
};

static struct gap gap_in(const struct merger *merger, const struct shown_path *path)
{
    unsigned most = merger->request->most_boxes, length = path->steps->len;
    unsigned longest = most > PICTURE_DEFAULT_BOXES ? most / 2 : MIN(LONGEST_PATH, most - 1);
    if (length <= longest)
        return (struct gap){ length, length };
    return (struct gap){ longest / 3, length - (longest - 1 - longest / 3) };
}

static bool path_fits(const struct merger *merger, const struct shown_path *path)
{
    struct gap gap = gap_in(merger, path);
    unsigned needed =
        !g_hash_table_contains(merger->boxes, key_of(KEY_ROOT, shown_step_at(path, 0)->to.label));
    for (unsigned i = 0; i < path->steps->len; i = i + 1 == gap.first ? gap.end : i + 1)
        needed += !g_hash_table_contains(merger->boxes, step_key(merger, path, i));
    return merger->picture->boxes->len + needed + (gap.first < gap.end) <=
           merger->request->most_boxes;
}

static bool is_local(const struct merger *merger, const struct heap_step *step)
{
    return heap_label(merger->request->heap, step->label)->link == LINK_STACK;
}

static unsigned add_step(struct merger *merger, const struct shown_path *path, unsigned position)
{
    const struct heap_step *step = &shown_step_at(path, position)->to;
    struct box box = shape_objects(merger->request, merger->picture, step->node, step->count,
                                   step->retained_bytes);
    const struct shown_step *shown = shown_step_at(path, position);
    g_autofree char *place = shown_step_place(shown);
    if (shown->thread)
        box.place =
            picture_text(merger->picture, "%s%s", step->count > 1 ? "such as " : "", shown->thread);
    else if (place)
        box.place =
            picture_text(merger->picture, "%s%s", is_local(merger, step) ? "held at " : "", place);
    if (step->repeat_label != HEAP_NONE) {
        g_autofree char *field = heap_label_text(merger->request->heap, step->repeat_label);
        box.remark = field ? picture_text(merger->picture, "chained by %s", field) : "chained";
    }
    /* Objects under another of their type are counted with that one. */
    if (step->retained_bytes == 0)
        box.figure = NULL;
    return box_for(merger, step_key(merger, path, position), box);
}

/* Two paths share this box only if they leave out the same steps. */
static unsigned add_gap(struct merger *merger, const struct shown_path *path, struct gap gap)
{
    struct box box = {
        .role = BOX_OMITTED,
        .name =
            picture_text(merger->picture, "%s more steps", format_count(gap.end - gap.first).text),
    };
    gsize steps = 0;
    for (unsigned i = gap.first; i < gap.end; i++)
        steps = steps * 1000003 + GPOINTER_TO_SIZE(step_key(merger, path, i));
    return box_for(merger, key_of(KEY_GAP, steps), box);
}

/* The arrow that leads to a step, without its ends. */
static struct arrow arrow_to(struct merger *merger, const struct shown_path *path,
                             unsigned position)
{
    const struct shown_step *step = shown_step_at(path, position);
    struct picture *picture = merger->picture;
    uint32_t source = position == 0  ? HEAP_ROOT
                      : step->folded ? heap_parent(merger->request->heap, step->to.node)
                                     : step[-1].to.node;
    struct arrow arrow =
        shape_reference(merger->request, picture, source, step->to.label, step->to.node);
    if (position > 0) {
        arrow.label = step->via ? picture_text(picture, "%s", step->via) : NULL;
    } else if (step->folded) {
        arrow.label =
            picture_text(picture, "%s", format_counted(step->folded, "runtime step").text);
        arrow.style = arrow.style == ARROW_STRONG ? ARROW_INDIRECT : arrow.style;
    }
    return arrow;
}

/* The arrow into a gap stands for all the references in it, so it must not look firmer than they.
 */
static enum arrow_style gap_style(struct merger *merger, const struct shown_path *path,
                                  struct gap gap)
{
    for (unsigned i = gap.first; i < gap.end; i++) {
        enum arrow_style style = arrow_to(merger, path, i).style;
        if (style == ARROW_WEAK || style == ARROW_UNCERTAIN)
            return style;
    }
    return ARROW_INDIRECT;
}

/* Returns the last step's box. */
static struct box *add_path(struct merger *merger, const struct shown_path *path, double weight)
{
    struct gap gap = gap_in(merger, path);
    uint32_t root = shown_step_at(path, 0)->to.label;
    unsigned from =
        box_for(merger, key_of(KEY_ROOT, root), shape_root(merger->request, merger->picture, root));

    for (unsigned i = 0; i < path->steps->len; i = i == gap.first ? gap.end : i + 1) {
        struct arrow arrow = arrow_to(merger, path, i);
        arrow.style = i == gap.first ? gap_style(merger, path, gap) : arrow.style;
        arrow.from = from;
        arrow.to = from = i == gap.first ? add_gap(merger, path, gap) : add_step(merger, path, i);
        arrow.weight = weight;
        shape_add_arrow(merger->picture, arrow);
    }
    return picture_box(merger->picture, from);
}

static void add_unreachable(struct merger *merger)
{
    const struct heap_selection *selection = merger->request->selection;
    picture_note(merger->picture, "Nothing: no path leads there from a root.");
    struct box box = { .name = merger->request->selector,
                       .count = selection->unreachable.count,
                       .figure = "unreachable" };
    picture_add_box(merger->picture, box);
}

struct picture *picture_of_paths(const struct picture_request *request)
{
    bool one_object = request->selection->node != HEAP_NONE;
    struct merger merger = start_merger(request, one_object);
    struct picture *picture = merger.picture;
    uint64_t total;
    g_autoptr(GPtrArray) paths =
        heap_shown_paths(request->heap, request->selection, request->most_boxes / 4, &total);
    picture->title = g_strdup_printf("What keeps %s alive", request->selector);
    picture->weight_is = one_object ? "the best path" : "share of the retained size";

    double shown_share = 0;
    unsigned shown = 0;
    for (; shown < paths->len && path_fits(&merger, paths->pdata[shown]); shown++) {
        const struct shown_path *path = paths->pdata[shown];
        if (shown >= 3 && path->share < SMALLEST_SHARE)
            break;
        struct box *end =
            add_path(&merger, path, isnan(path->share) ? shown ? 0.01 : 0.5 : path->share);
        end->role = BOX_SUBJECT;
        if (one_object)
            end->remark = picture_text(picture, "%s", request->selector);
        else if (path->example_only)
            end->remark = "one of many paths of other shapes";
        else if (total > 1)
            end->remark =
                picture_text(picture, "%s%s%s by this path", end->remark ? end->remark : "",
                             end->remark ? "; " : "", format_share(path->share).text);
        shown_share += path->share;
    }

    if (paths->len == 0)
        add_unreachable(&merger);
    else if (shown < total && !isnan(shown_share))
        picture_note(picture, "Left out: %s of %s paths, with %s of the bytes.",
                     format_count((int64_t)(total - shown)).text, format_count((int64_t)total).text,
                     format_share(MAX(1 - shown_share, 0)).text);
    else if (shown < total)
        picture_note(picture, "Left out: %s.",
                     format_counted((int64_t)(total - shown), "more path").text);
    return finish_merger(&merger);
}

struct picture *picture_of_suspect(const struct picture_request *request,
                                   const struct heap_suspect *suspect)
{
    struct merger merger = start_merger(request, false);
    g_autoptr(ShownPath) path = heap_fold_path(request->heap, suspect->path);
    if (path->steps->len == 0)
        return finish_merger(&merger);

    struct box *blamed =
        add_path(&merger, path, shape_share_of_heap(request->heap, heap_suspect_bytes(suspect)));
    void *key = key_of(KEY_ROUTE, heap_route_of(request->heap, suspect->holder));
    unsigned holder = GPOINTER_TO_UINT(g_hash_table_lookup(merger.boxes, key));
    if (holder)
        blamed = picture_box(merger.picture, holder - 1);
    blamed->role = BOX_SUBJECT;
    return finish_merger(&merger);
}

static bool counts_as_growth(const struct picture_request *request,
                             const struct heap_growth *growth)
{
    return growth_net_bytes(growth) > 0 &&
           (!request->selection ||
            request->selection->has_type[heap_route_type(request->heap, growth->after)]);
}

static void describe_growth(struct picture *picture, struct box *box,
                            const struct heap_growth *growth)
{
    int64_t count = growth_count(growth);
    struct formatted bytes = format_cell(COLUMN_BYTES_DELTA, cell_integer(growth_bytes(growth)));
    box->count = growth->amount_after.count;
    box->figure = count ? picture_text(picture, "%s, %s%s", bytes.text, count > 0 ? "+" : "",
                                       format_counted(count, "object").text)
                        : picture_text(picture, "%s", bytes.text);
    if (growth_is_much_moved(growth))
        box->remark = picture_text(picture, "other paths lost %s of it",
                                   format_bytes(growth->moved_bytes).text);
}

/* Of the boxes marked as grown, keeps the first on each heavy path: the rest only follow from it.
 * An arrow comes after the one to its source, and weighs all the growth below it. */
static void mark_origins(struct picture *picture, int64_t total_bytes)
{
    const struct arrow *arrows = (const struct arrow *)picture->arrows->data;
    g_autofree bool *explained = g_new0(bool, picture->boxes->len);
    double heaviest = 0;
    for (guint i = 0; i < picture->arrows->len; i++)
        if (picture_box(picture, arrows[i].to)->role == BOX_SUBJECT)
            heaviest = MAX(heaviest, arrows[i].weight);

    for (guint i = 0; i < picture->arrows->len; i++) {
        struct box *box = picture_box(picture, arrows[i].to);
        box->weight = arrows[i].weight;
        if (box->role == BOX_SUBJECT &&
            (explained[arrows[i].from] || box->weight < MARKED_PART * heaviest))
            box->role = BOX_PLAIN;
        if (box->role == BOX_SUBJECT)
            box->remark =
                picture_text(picture, "+%s from here down",
                             format_bytes(llround(box->weight * (double)total_bytes)).text);
        explained[arrows[i].to] = explained[arrows[i].from] || box->role == BOX_SUBJECT;
    }
}

struct picture *picture_of_growth(const struct picture_request *request, struct heap *before)
{
    struct merger merger = start_merger(request, false);
    struct picture *picture = merger.picture;
    g_autoptr(GArray) changes = heap_growth(before, request->heap, DIFF_BY_PATH);
    const struct heap_growth *growth = (const struct heap_growth *)changes->data;
    int64_t total = 0, left_bytes = 0, left_paths = 0;
    for (guint i = 0; i < changes->len; i++)
        total += counts_as_growth(request, &growth[i]) ? growth_net_bytes(&growth[i]) : 0;

    for (guint i = 0; i < changes->len; i++) {
        if (!counts_as_growth(request, &growth[i]))
            continue;
        int64_t bytes = growth_net_bytes(&growth[i]);
        double share = (double)bytes / (double)total;
        g_autoptr(HeapPath) whole = share >= SMALLEST_SHARE / 2 || picture->boxes->len == 0
                                        ? heap_path_of_route(request->heap, growth[i].after)
                                        : NULL;
        g_autoptr(ShownPath) path = whole ? heap_fold_path(request->heap, whole) : NULL;
        if (!path || path->steps->len == 0 || !path_fits(&merger, path)) {
            left_bytes += bytes;
            left_paths++;
            continue;
        }
        bool multiplied = growth[i].amount_after.count > growth[i].amount_before.count + 1;
        struct box *end = add_path(&merger, path, share);
        describe_growth(picture, end, &growth[i]);
        /* A collection's array grows too, but it is the items that a reader has to see. */
        if (multiplied || share >= MARKED_PART)
            end->role = BOX_SUBJECT;
    }

    mark_origins(picture, total);
    picture->weight_is = "growth";
    picture->title =
        g_strdup_printf("%s: the heap went from %s to %s", total ? "What grew" : "Nothing grew",
                        format_bytes((int64_t)before->live.bytes).text,
                        format_bytes((int64_t)request->heap->live.bytes).text);
    if (left_paths)
        picture_note(picture, "Left out: %s that grew by %s in all.",
                     format_counted(left_paths, "path").text, format_bytes(left_bytes).text);
    return finish_merger(&merger);
}
