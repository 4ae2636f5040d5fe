#include "analyzer/present/shapes.h"

#include "analyzer/analysis/heap/path_words.h"
#include "analyzer/analysis/heap/places.h"
#include "table/format.h"

#define GENERATION_SAMPLES 15

double shape_share_of_heap(const struct heap *heap, uint64_t bytes)
{
    return (double)bytes / (double)MAX(heap->live.bytes, 1);
}

static enum box_shade shade_of(const struct heap_space *space)
{
    static const enum box_shade shades[SPACE_ROLE_NONE + 1] = {
        [SPACE_ROLE_YOUNG] = SHADE_YOUNG,   [SPACE_ROLE_AGING] = SHADE_AGING,
        [SPACE_ROLE_OLD] = SHADE_OLD,       [SPACE_ROLE_LARGE] = SHADE_LARGE,
        [SPACE_ROLE_PINNED] = SHADE_PINNED, [SPACE_ROLE_NONE] = SHADE_FROZEN,
    };
    return space->name ? shades[space->role] : SHADE_NONE;
}

/* Among equal objects the largest is any one, often the newest, so a box that holds most of a type
 * goes by a sample of that type. */
static unsigned usual_generation(struct heap *heap, uint32_t node, uint64_t count)
{
    unsigned usual = state_space(heap_state(heap, node));
    uint32_t type = heap_type_of(heap, node);
    const struct heap_type_totals *all = &heap->totals[type];
    if (!heap->info.has_generations || count <= 1 || all->live.count <= 1 ||
        count < heap_weighted_count(heap, type, all->live.count) * 3 / 4)
        return usual;

    unsigned votes[HEAP_MAX_SPACES] = { 0 };
    for (unsigned i = 0; i < GENERATION_SAMPLES; i++) {
        uint32_t position = (uint32_t)(all->live.count * (2 * i + 1) / GENERATION_SAMPLES / 2);
        uint32_t sample = heap_instance(heap, all->first_instance + position);
        unsigned generation = state_space(heap_state(heap, sample));
        if (++votes[generation] > votes[usual])
            usual = generation;
    }
    return usual;
}

struct box shape_objects(const struct picture_request *request, struct picture *picture,
                         uint32_t node, uint64_t count, uint64_t retained_bytes)
{
    struct heap *heap = request->heap;
    unsigned state = heap_state(heap, node);
    struct heap_id id = heap_id_text(heap, node);
    g_autofree char *place = count <= 1 ? heap_function_place(heap, node) : NULL;
    const struct heap_space *space = &heap->info.spaces[usual_generation(heap, node, count)];
    return (struct box){
        .name = heap_title(heap, node),
        .place = place ? picture_text(picture, "%s", place) : NULL,
        .shade = shade_of(space),
        .space = space->name,
        .count = count,
        .figure = picture_text(picture, "retain%s %s", count > 1 ? "" : "s",
                               format_bytes((int64_t)retained_bytes).text),
        .remark = count <= 1 && state & STATE_PINNED ? "pinned" : NULL,
        .weight = shape_share_of_heap(heap, retained_bytes),
        .link = request->links ? picture_text(picture, "./#object=%s", id.text) : NULL,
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
    unsigned from = state_space(heap_state(heap, source));
    unsigned to = state_space(heap_state(heap, target));
    return heap_space_is_young(&heap->info.spaces[to]) && from > to;
}

static enum arrow_style style_of(struct heap *heap, uint32_t source, uint32_t label,
                                 uint32_t target)
{
    switch (heap_label(heap, label)->link) {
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

void shape_add_arrow(struct picture *picture, struct arrow arrow)
{
    enum box_shade shade = picture_box(picture, arrow.to)->shade;
    if (arrow.style == ARROW_OLD_TO_YOUNG && shade != SHADE_YOUNG && shade != SHADE_AGING)
        arrow.style = ARROW_STRONG;
    picture_add_arrow(picture, arrow);
}

unsigned shape_add_omitted(struct picture *picture, const char *name, const char *figure)
{
    return picture_add_box(picture,
                           (struct box){ .role = BOX_OMITTED, .name = name, .figure = figure });
}
