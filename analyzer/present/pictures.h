/* The pictures of a heap. Each has at most `most_boxes` boxes, and says what it leaves out.
 * As after any analysis, heap_check tells whether the answer can be trusted. */
#pragma once

#include "analyzer/analysis/heap/suspects.h"
#include "viewer/graph/picture.h"

#define PICTURE_FEWEST_BOXES 8

struct picture_request {
    struct heap *heap;
    const struct heap_selection *selection; /* may be NULL, unless a view says otherwise */
    const char *selector;                   /* as it was typed */
    unsigned most_boxes;
    bool links; /* boxes lead to their objects in the explorer */
};

/* What keeps the selection, which it needs, alive. */
struct picture *picture_of_paths(const struct picture_request *request);

/* The path through a suspect's holder to what it accumulates. */
struct picture *picture_of_suspect(const struct picture_request *request,
                                   const struct heap_suspect *suspect);

/* The paths under which the heap has grown since `before`. */
struct picture *picture_of_growth(const struct picture_request *request, struct heap *before);

/* Who owns the heap, or what the selection owns. */
struct picture *picture_of_dominators(const struct picture_request *request);

/* One object, with its references in and out. */
struct picture *picture_of_object(const struct picture_request *request, uint32_t node);

/* Which types hold which. */
struct picture *picture_of_types(const struct picture_request *request);
