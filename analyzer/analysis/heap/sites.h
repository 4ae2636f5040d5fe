/* Where a snapshot's objects were allocated, as far as the recording sampled them. */
#pragma once

#include "analyzer/store/heap/heap.h"

/* Without samples or stacks, it knows no site. NULL after an error. */
struct heap_sites *heap_sites_open(struct heap *heap, GError **error);
void heap_sites_close(struct heap_sites *sites);

/* The commonest site of a route's objects, as "parse (reader.c:42), in 9 of 12 samples". If none of
 * them was sampled, that of what they hold. New text, or NULL. */
char *heap_sites_of_route(struct heap_sites *sites, uint32_t route);
char *heap_site_of_node(struct heap_sites *sites, uint32_t node);

typedef struct heap_sites HeapSites; /* for g_autoptr(HeapSites) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HeapSites, heap_sites_close)
