/* How objects and references look in every picture. */
#pragma once

#include "analyzer/present/pictures.h"

/* `count` objects, of which `node` is the largest and gives the name. */
struct box shape_objects(const struct picture_request *request, struct picture *picture,
                         uint32_t node, uint64_t count, uint64_t retained_bytes);

struct box shape_root(const struct picture_request *request, struct picture *picture,
                      uint32_t label);

/* A reference between two nodes, without its ends and its weight. One from HEAP_ROOT has no label,
 * since the root's box has it. */
struct arrow shape_reference(const struct picture_request *request, struct picture *picture,
                             uint32_t source, uint32_t label, uint32_t target);

/* Adds a reference to a box of objects. One young object among old ones does not colour it. */
void shape_add_arrow(struct picture *picture, struct arrow arrow);

/* Adds a box that stands for what is left out. */
unsigned shape_add_omitted(struct picture *picture, const char *name, const char *figure);

double shape_share_of_heap(const struct heap *heap, uint64_t bytes);
