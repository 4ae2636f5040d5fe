#include "analyzer/analysis/heap/objects.h"
#include "analyzer/analysis/heap/ownership.h"
#include "analyzer/analysis/together.h"
#include "analyzer/present/shapes.h"
#include "table/format.h"

#define SMALLEST_SHARE 0.01

/* An owner need not refer to what it owns: several paths may part at it and meet again. */
static struct arrow arrow_to(const struct picture_request *request, struct picture *picture,
                             uint32_t node)
{
    struct heap *heap = request->heap;
    uint32_t owner = heap_dominator(heap, node);
    if (heap_parent(heap, node) != owner)
        return (struct arrow){ .style = ARROW_INDIRECT };

    uint32_t label = heap_label_between(heap, owner, node);
    struct arrow arrow = shape_reference(request, picture, owner, label, node);
    if (owner == HEAP_ROOT)
        arrow.label = shape_root(request, picture, label).name;
    return arrow;
}

static void add_top(const struct picture_request *request, struct picture *picture,
                    const struct heap_owner *top)
{
    struct box box = { .role = BOX_ROOT, .name = "all roots" };
    if (request->selection && top->count > 0) {
        box = shape_objects(request, picture, top->largest, top->count, top->retained_bytes);
        box.role = BOX_SUBJECT;
        if (top->type == HEAP_NONE && request->selection->node == HEAP_NONE)
            box.name = request->selector;
    } else if (request->selection) {
        box = (struct box){ .name = request->selector, .figure = "unreachable" };
    } else {
        box.figure = picture_text(picture, "%s", format_bytes((int64_t)top->retained_bytes).text);
    }
    box.weight = 1;
    picture_add_box(picture, box);
}

static const char *size_and_share(struct picture *picture, uint64_t bytes, double share)
{
    return picture_text(picture, "%s, %s", format_bytes((int64_t)bytes).text,
                        format_share(share).text);
}

static bool is_suspect(const GArray *suspects, uint32_t node)
{
    for (guint i = 0; suspects && i < suspects->len; i++)
        if (g_array_index(suspects, struct heap_suspect, i).holder == node)
            return true;
    return false;
}

static unsigned add_owner(const struct picture_request *request, struct picture *picture,
                          const struct heap_owner *owner, unsigned parent_box, double share,
                          bool suspect)
{
    struct box box =
        shape_objects(request, picture, owner->largest, owner->count, owner->retained_bytes);
    struct arrow arrow = arrow_to(request, picture, owner->largest);
    arrow.weight = box.weight = share;
    box.figure = size_and_share(picture, owner->retained_bytes, share);
    box.remark = suspect ? "leak suspect" : owner->chained ? "nested or chained" : box.remark;
    box.role = suspect ? BOX_SUBJECT : BOX_PLAIN;
    arrow.from = parent_box;
    arrow.to = picture_add_box(picture, box);
    shape_add_arrow(picture, arrow);
    return arrow.to;
}

struct dominator_survey {
    const struct picture_request *request;
    double smallest_share;
    GArray *owners, *suspects;
};

/* Both halves read the whole heap, so they run side by side, each with a reader of its own. */
static bool survey_heap(size_t half, const struct scope *scope, void *context,
                        GError **error G_GNUC_UNUSED)
{
    struct dominator_survey *survey = context;
    const struct picture_request *request = survey->request;
    if (half == 0) {
        survey->owners = heap_owners(request->heap, request->selection, request->most_boxes - 1,
                                     survey->smallest_share);
        return true;
    }
    g_autoptr(Heap) heap = heap_open_by_id(scope->store, request->heap->id, NULL);
    g_autoptr(GArray) suspects = heap ? heap_suspects(heap) : NULL;
    if (heap && heap_check(heap, NULL))
        survey->suspects = g_steal_pointer(&suspects);
    return true;
}

struct picture *picture_of_dominators(const struct picture_request *request)
{
    struct picture *picture = picture_new();
    double smallest = SMALLEST_SHARE * PICTURE_DEFAULT_BOXES / request->most_boxes;
    struct dominator_survey survey = { .request = request, .smallest_share = smallest };
    ask_together(&(struct scope){ .store = request->heap->store }, 2, survey_heap, &survey, NULL);
    g_autoptr(GArray) suspects = survey.suspects;
    g_autoptr(GArray) list = survey.owners;
    const struct heap_owner *owners = &g_array_index(list, struct heap_owner, 0);
    g_autofree unsigned *boxes = g_new0(unsigned, list->len), *depths = g_new0(unsigned, list->len);
    double whole = (double)MAX(owners[0].retained_bytes, 1);
    uint64_t beside_bytes = owners[0].unlisted_bytes, deeper_bytes = 0;

    add_top(request, picture, &owners[0]);
    for (guint i = 1; i < list->len; i++) {
        const struct heap_owner *owner = &owners[i];
        double share = (double)owner->retained_bytes / whole;
        depths[i] = depths[owner->parent] + 1;
        /* The deeper, the larger it has to be: small branches show only where they start. */
        if (share >= smallest * MIN(depths[i], 10)) {
            boxes[i] = add_owner(request, picture, owner, boxes[owner->parent], share,
                                 is_suspect(suspects, owner->largest));
            deeper_bytes += owner->unlisted_bytes;
        } else if (boxes[owner->parent]) {
            deeper_bytes += owner->retained_bytes;
        } else if (owner->parent == 0) {
            beside_bytes += owner->retained_bytes;
        }
    }

    if (beside_bytes) {
        double share = (double)beside_bytes / whole;
        unsigned rest = shape_add_omitted(picture, "smaller owners",
                                          size_and_share(picture, beside_bytes, share));
        picture_add_arrow(picture, (struct arrow){ .to = rest });
    }
    picture->title = request->selection ? g_strdup_printf("What %s owns", request->selector)
                                        : g_strdup("Who owns the heap");
    picture_note(picture, "Freeing a box would free everything under it.");
    if (!suspects)
        picture_note(picture, "Leak suspects are not marked: `gcscope leaks` says why.");
    if (deeper_bytes)
        picture_note(picture, "Counted in their owners, but not drawn: %s of further objects.",
                     format_bytes((int64_t)deeper_bytes).text);
    return picture;
}
