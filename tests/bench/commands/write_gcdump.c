/* write_gcdump RECORDING: writes its last heap to stdout as a .gcdump, in order of address and with
 * the root groups that dotnet-gcdump makes. That tool comes only from NuGet. */
#include <stdio.h>
#include <stdlib.h>

#include "analyzer/store/heap/heap.h"

#define PUT(type, value) fwrite(&(type){ value }, sizeof(type), 1, stdout)
#define PUT_BYTES(literal) fwrite(literal, sizeof(literal) - 1, 1, stdout)

struct object {
    uint64_t id;
    uint32_t node;
};

struct graph {
    GByteArray *blob;
    GArray *offsets;
};

/* The names are ASCII, so bytes and UTF-16 units are as many. */
static void put_string(const char *text)
{
    PUT(uint32_t, strlen(text));
    fputs(text, stdout);
}

static void put_header(const char *name, uint32_t version, uint32_t least_reader_version)
{
    PUT_BYTES("\4\4\1");
    PUT(uint32_t, version);
    PUT(uint32_t, least_reader_version);
    put_string(name);
    PUT_BYTES("\6");
}

static void put_type(const char *name)
{
    put_string(name);
    PUT(uint32_t, 0);
    put_string("");
}

/* Signed, seven bits to a byte, most significant first. */
static void add_number(struct graph *graph, int64_t value)
{
    int shift = 0;
    while (value >> shift >= 64 || value >> shift < -64)
        shift += 7;
    for (; shift >= 0; shift -= 7)
        g_byte_array_append(graph->blob, &(uint8_t){ (value >> shift & 0x7f) | (shift ? 0x80 : 0) },
                            1);
}

static void add_node(struct graph *graph, uint32_t type, uint64_t bytes, uint32_t child_count)
{
    g_array_append_val(graph->offsets, graph->blob->len);
    add_number(graph, (int64_t)type * 2 + 1);
    add_number(graph, (int64_t)bytes);
    add_number(graph, child_count);
}

static void add_child(struct graph *graph, uint32_t child)
{
    add_number(graph, (int64_t)child - (graph->offsets->len - 1));
}

static int compare_ids(const void *a, const void *b)
{
    uint64_t left = ((const struct object *)a)->id, right = ((const struct object *)b)->id;
    return (left > right) - (left < right);
}

/* Node 0 is the root, the objects follow, and then a group for each root. A group's type is
 * numbered after the objects' types, by its label. */
static void add_nodes(struct graph *graph, struct heap *heap, const struct object *objects)
{
    g_autofree uint32_t *indexes = g_new0(uint32_t, heap->node_count);
    for (uint32_t index = 0; index < heap->node_count; index++)
        indexes[objects[index].node] = index;

    struct heap_range roots = heap_edges_from(heap, HEAP_ROOT);
    add_node(graph, heap->type_count, 0, roots.end - roots.first);
    for (uint32_t edge = roots.first; edge < roots.end; edge++)
        add_child(graph, heap->node_count + edge - roots.first);
    for (uint32_t index = 1; index < heap->node_count; index++) {
        uint32_t node = objects[index].node;
        struct heap_range edges = heap_edges_from(heap, node);
        add_node(graph, heap_type_of(heap, node), heap_bytes(heap, node), edges.end - edges.first);
        for (uint32_t edge = edges.first; edge < edges.end; edge++)
            add_child(graph, indexes[heap_edge_target(heap, edge)]);
    }
    for (uint32_t edge = roots.first; edge < roots.end; edge++) {
        add_node(graph, heap->type_count + heap_edge_label(heap, edge), 0, 1);
        add_child(graph, indexes[heap_edge_target(heap, edge)]);
    }
}

static void put_types(const struct heap *heap)
{
    PUT(uint32_t, heap->type_count + heap->label_count);
    for (uint32_t type = 0; type < heap->type_count; type++)
        put_type(heap->types[type].name);
    for (uint32_t i = 0; i < heap->label_count; i++) {
        const struct heap_label *label = heap_label(heap, i);
        g_autofree char *name =
            g_strdup_printf("[%s%s]", label->link == LINK_STATIC ? "static var " : "",
                            label->name ? label->name : ".NET Roots");
        put_type(name);
    }
}

static void put_dump(struct heap *heap, const struct object *objects, const struct graph *graph)
{
    put_string("!FastSerialization.1");
    put_header("GCHeapDump", 10, 8);
    put_header("Graphs.MemoryGraph", 1, 0);
    PUT(uint64_t, heap->live.bytes);
    PUT(uint32_t, 0);
    put_types(heap);
    PUT(uint32_t, graph->offsets->len);
    fwrite(graph->offsets->data, sizeof(uint32_t), graph->offsets->len, stdout);
    PUT(uint32_t, graph->blob->len);
    fwrite(graph->blob->data, 1, graph->blob->len, stdout);
    PUT(uint32_t, graph->offsets->len);
    for (uint32_t index = 0; index < graph->offsets->len; index++)
        PUT(uint64_t, index < heap->node_count ? objects[index].id : 0);
    PUT_BYTES("\10\1\6\1"); /* 64 bits, the graph's end, and 64 bits again */
    PUT(float, 1);
    PUT(float, 1);
    PUT_BYTES("\1\1");
    static const char nothing_about_the_process[44];
    fwrite(nothing_about_the_process, sizeof nothing_about_the_process, 1, stdout);
    PUT_BYTES("\6");
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Store) store = argc == 2 ? store_open(argv[1], argv[1], &error) : NULL;
    g_autoptr(Heap) heap =
        store ? heap_open(&(struct scope){ .store = store, .to_ns = INT64_MAX }, NULL, &error)
              : NULL;
    if (!heap) {
        fprintf(stderr, "%s\n", error ? error->message : "usage: write_gcdump RECORDING");
        return EXIT_FAILURE;
    }

    g_autofree struct object *objects = g_new0(struct object, heap->node_count);
    for (uint32_t node = 1; node < heap->node_count; node++)
        objects[node] = (struct object){ heap_id(heap, node), node };
    qsort(objects + 1, heap->node_count - 1, sizeof *objects, compare_ids);

    g_autoptr(GByteArray) blob = g_byte_array_new();
    g_autoptr(GArray) offsets = g_array_new(false, false, sizeof(uint32_t));
    struct graph graph = { blob, offsets };
    add_nodes(&graph, heap, objects);
    put_dump(heap, objects, &graph);
    return heap_check(heap, NULL) && fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
