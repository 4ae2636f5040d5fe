#include "analyzer/present/shapes.h"

#include "viewer/table/format.h"

double shape_share_of_heap(const struct heap *heap, uint64_t bytes)
{
    return (double)bytes / (double)MAX(heap->live.bytes, 1);
}

static enum box_shade shade_of(enum heap_generation generation)
{
    static const enum box_shade shades[8] = {
        [HEAP_GEN_0] = SHADE_GEN0,        [HEAP_GEN_1] = SHADE_GEN1,
        [HEAP_GEN_2] = SHADE_GEN2,        [HEAP_GEN_LARGE] = SHADE_LARGE,
        [HEAP_GEN_PINNED] = SHADE_PINNED, [HEAP_GEN_FROZEN] = SHADE_FROZEN,
    };
    return shades[generation];
}

struct box shape_objects(const struct picture_request *request, struct picture *picture,
                         uint32_t node, uint64_t count, uint64_t retained_bytes)
{
    struct heap *heap = request->heap;
    unsigned state = heap_state(heap, node);
    struct heap_id id = heap_id_text(heap, node);
    return (struct box){
        .name = heap_title(heap, node),
        .shade = shade_of(state_generation(state)),
        .count = count,
        .figure = picture_text(picture, "retain%s %s", count > 1 ? "" : "s",
                               format_bytes((int64_t)retained_bytes).text),
        .remark = count <= 1 && state & STATE_PINNED ? "pinned" : NULL,
        .weight = shape_share_of_heap(heap, retained_bytes),
        .link = request->links ? picture_text(picture, "#object=%s", id.text) : NULL,
    };
}

struct box shape_root(const struct picture_request *request, struct picture *picture,
                      uint32_t label)
{
    g_autofree char *name = heap_label_text(request->heap, label);
    return (struct box){
        .role = BOX_ROOT,
        .name = picture_text(picture, "%s", name ? name : "root"),
        .weight = 0.25,
    };
}

static bool is_old_to_young(struct heap *heap, uint32_t source, uint32_t target)
{
    enum heap_generation from = state_generation(heap_state(heap, source));
    enum heap_generation to = state_generation(heap_state(heap, target));
    return (to == HEAP_GEN_0 || to == HEAP_GEN_1) && from > to;
}

static enum arrow_style style_of(struct heap *heap, uint32_t source, uint32_t label,
                                 uint32_t target)
{
    switch (heap->labels[label].link) {
    case LINK_WEAK:
    case LINK_SOFT:
    case LINK_FINALIZER:
        return ARROW_WEAK;
    case LINK_UNKNOWN:
        return ARROW_INDIRECT;
    case LINK_CONSERVATIVE:
        return ARROW_UNCERTAIN;
    case LINK_PINNING:
        return ARROW_PINNED;
    default:
        return source != HEAP_ROOT && is_old_to_young(heap, source, target) ? ARROW_OLD_TO_YOUNG
                                                                            : ARROW_STRONG;
    }
}

struct arrow shape_reference(const struct picture_request *request, struct picture *picture,
                             uint32_t source, uint32_t label, uint32_t target)
{
    g_autofree char *name = source == HEAP_ROOT ? NULL : heap_label_text(request->heap, label);
    return (struct arrow){
        .label = name ? picture_text(picture, "%s", name) : NULL,
        .style = style_of(request->heap, source, label, target),
    };
}

unsigned shape_add_omitted(struct picture *picture, const char *name, const char *figure)
{
    return picture_add_box(picture,
                           (struct box){ .role = BOX_OMITTED, .name = name, .figure = figure });
}
