#include <string.h>

#include "analyzer/analysis/heap/diff.h"
#include "analyzer/cli/command.h"
#include "analyzer/cli/raw_option.h"
#include "analyzer/present/pictures.h"
#include "viewer/graph/render.h"

enum view { VIEW_PATHS, VIEW_DOMINATORS, VIEW_OBJECT, VIEW_TYPES, VIEW_GROWTH };
static const char *const views[] = { "paths", "dominators", "object", "types", "growth", NULL };

static char *view_name, *since, *format_name;
static int most_boxes = PICTURE_DEFAULT_BOXES;

static const GOptionEntry options[] = {
    { "view", 0, 0, G_OPTION_ARG_FILENAME, &view_name, "What to draw",
      "paths|dominators|object|types|growth" },
    { "since", 0, 0, G_OPTION_ARG_FILENAME, &since,
      "Draw the growth since this snapshot (default: the first in FILE)", "FILE" },
    { "nodes", 0, 0, G_OPTION_ARG_INT, &most_boxes,
      "The most boxes to draw (default: " G_STRINGIFY(PICTURE_DEFAULT_BOXES) ")", "N" },
    { "as", 0, 0, G_OPTION_ARG_FILENAME, &format_name, "The format, if the name of -o does not say",
      "svg|png|pdf|dot" },
    RAW_OPTION,
    { 0 },
};

static bool take_given_format(const struct invocation *call, int *format, GError **error)
{
    if (!cli_parse_choice("--as", format_name, picture_formats, format, error))
        return false;
    const char *name = picture_formats[*format];
    g_autofree char *what = g_strconcat("the picture as ", name, NULL);
    g_autofree char *endings =
        g_strconcat(".", name, g_str_equal(name, "dot") ? " .gv .txt" : "", NULL);
    return cli_check_output_name(call, what, endings, error);
}

static bool choose_format(const struct invocation *call, int *format, GError **error)
{
    const char *path = call->output_path;
    if (format_name)
        return take_given_format(call, format, error);
    const char *extension = path ? strrchr(path, '.') : NULL;
    return (extension && cli_parse_choice("-o", extension + 1, picture_formats, format, NULL)) ||
           FAIL(error, "graph needs -o with a name that ends in .svg, .png, .pdf or .dot, or --as");
}

static bool choose_view(const char *selector, int *view, GError **error)
{
    *view = since ? VIEW_GROWTH : selector ? VIEW_PATHS : VIEW_DOMINATORS;
    if (!cli_parse_choice("--view", view_name, views, view, error))
        return false;
    if (since && *view != VIEW_GROWTH)
        return FAIL(error, "--since belongs to --view growth");
    if (!selector && (*view == VIEW_PATHS || *view == VIEW_OBJECT))
        return FAIL(error, "--view %s needs a SELECTOR: a type's name or an object's id",
                    views[*view]);
    if (most_boxes < PICTURE_FEWEST_BOXES || most_boxes > PICTURE_MOST_BOXES)
        return FAIL(error, "--nodes takes a number from %d to %d", PICTURE_FEWEST_BOXES,
                    PICTURE_MOST_BOXES);
    return true;
}

static struct picture *draw_growth(struct invocation *call, const struct scope *scope,
                                   const struct picture_request *request, GError **error)
{
    struct scope first = *scope;
    first.snapshot = 1;
    const struct scope *earlier = since ? cli_open(call, since, error) : &first;
    g_autoptr(Heap) before = earlier ? heap_open(earlier, NULL, error) : NULL;
    if (!before)
        return NULL;
    if (!since && before->id == request->heap->id) {
        FAIL(error, "growth needs two snapshots: name the earlier one with --since FILE");
        return NULL;
    }
    if (!heap_check_pair(before, request->heap, NULL, error) ||
        !heap_check_paths_match(before, request->heap, error))
        return NULL;
    g_autoptr(Picture) picture = picture_of_growth(request, before);
    return heap_check(before, error) ? g_steal_pointer(&picture) : NULL;
}

/* Of a type, its largest object. */
static struct picture *draw_object(const struct picture_request *request, GError **error)
{
    if (request->selection->node != HEAP_NONE)
        return picture_of_object(request, request->selection->node);

    uint64_t total;
    g_autoptr(GArray) largest =
        heap_selection_largest(request->heap, request->selection, false, 1, &total);
    if (largest->len == 0) {
        FAIL(error, "no object of %s is alive", request->selector);
        return NULL;
    }
    struct picture *picture = picture_of_object(request, g_array_index(largest, uint32_t, 0));
    if (total > 1)
        picture_note(picture, "Of all %s, this one retains most.", request->selector);
    return picture;
}

static struct picture *draw(struct invocation *call, const struct scope *scope, enum view view,
                            const struct picture_request *request, GError **error)
{
    if ((view == VIEW_TYPES || view == VIEW_GROWTH) && request->selection &&
        request->selection->node != HEAP_NONE) {
        FAIL(error, "--view %s is about types, and %s is one object", views[view],
             request->selector);
        return NULL;
    }
    switch (view) {
    case VIEW_PATHS:
        return picture_of_paths(request);
    case VIEW_DOMINATORS:
        return picture_of_dominators(request);
    case VIEW_OBJECT:
        return draw_object(request, error);
    case VIEW_TYPES:
        return picture_of_types(request);
    default:
        return draw_growth(call, scope, request, error);
    }
}

static bool run(struct invocation *call, GError **error)
{
    const char *selector = call->arguments[1];
    int format, view;
    if (!choose_format(call, &format, error) || !choose_view(selector, &view, error))
        return false;

    const struct scope *scope = cli_open(call, call->arguments[0], error);
    g_autoptr(Table) remarks = table_new(0);
    g_autoptr(Heap) heap = scope ? heap_open(scope, remarks, error) : NULL;
    g_autoptr(HeapSelection) selection =
        heap && selector ? heap_select(heap, selector, error) : NULL;
    if (!heap || (selector && !selection))
        return false;
    output_take_warnings(call->output, remarks);

    struct picture_request request = { heap, selection, selector, most_boxes, false };
    g_autoptr(Picture) picture = draw(call, scope, view, &request, error);
    if (!picture || !heap_check(heap, error))
        return false;
    if (!output_is_complete(call->output))
        picture_note(picture, "The input is incomplete: some objects or references are missing.");
    if (heap->info.sampled)
        picture_note(picture, "The dump is a sample, so counts and sizes are estimates.");

    g_autoptr(GBytes) image = picture_render(picture, picture_formats[format], error);
    return image &&
           cli_write_output(call, g_bytes_get_data(image, NULL), g_bytes_get_size(image), error);
}

const struct command command_graph = {
    .name = "graph",
    .usage = "FILE [SELECTOR] -o FILE.svg|png|pdf|dot",
    .summary = "Draw what keeps objects alive, or who owns the heap",
    .details = "Views:\n"
               "  paths       from the roots to SELECTOR (the default with one)\n"
               "  dominators  who owns the heap (the default), or what SELECTOR owns\n"
               "  object      one object, with its references in and out\n"
               "  types       which types hold which\n"
               "  growth      where the heap grew between two snapshots",
    .example = "gcscope graph app.gcs Session -o sessions.svg\n"
               "gcscope graph friday.hprof --since monday.hprof -o growth.png",
    .takes = TAKES_OUTPUT | TAKES_PROCESS,
    .min_arguments = 1,
    .max_arguments = 2,
    .options = options,
    .run = run,
};
