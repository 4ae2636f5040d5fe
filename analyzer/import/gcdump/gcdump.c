/* .NET heap dumps. Their nodes of size 0 are no objects: under the root they group and name the
 * roots, and elsewhere they stand for addresses that the dump never described. */
#include <math.h>

#include "analyzer/base/order.h"
#include "analyzer/base/progress.h"
#include "analyzer/import/gcdump/file.h"
#include "analyzer/import/gcdump/types.h"
#include "analyzer/import/heap_import.h"
#include "analyzer/model/timeline/collection.h"

#define WRITER_NODE_LIMIT 10000000 /* dotnet-gcdump stops there, and says nothing in the file */
#define VISITED_GROUP HEAP_NONE

struct conversion {
    struct gcdump dump;
    struct heap_builder *heap;
    uint32_t *nodes; /* the builder's node for each of the dump's; HEAP_ROOT if no object */
    uint32_t *type_numbers;
    uint64_t children_left; /* each takes a byte, so nodes that overlap cannot claim more */
};

static struct gcdump_type *type_at(const struct conversion *job, uint32_t type)
{
    return &g_array_index(job->dump.types, struct gcdump_type, type);
}

/* Large objects have a type of their own, ending in " (Bytes > 10K)". */
static void drop_size_class(char *name)
{
    char *start = strstr(name, " (Bytes > ");
    if (start && !strchr(start, ','))
        *start = '\0';
}

static uint32_t builder_type(struct conversion *job, uint32_t number)
{
    if (!job->type_numbers[number]) {
        struct gcdump_type *type = type_at(job, number);
        drop_size_class(type->name);
        struct heap_type described = dotnet_heap_type(type->name, type->module);
        described.weight = type->weight;
        job->type_numbers[number] = heap_builder_add_type(job->heap, &described);
    }
    return job->type_numbers[number];
}

static unsigned generation_at(const GArray *segments, uint64_t address)
{
    unsigned above = LOWER_BOUND(
        at, 1, segments->len, g_array_index(segments, struct gcdump_segment, at).start <= address);
    const struct gcdump_segment *segment =
        &g_array_index(segments, struct gcdump_segment, above - 1);
    for (int generation = 4; address >= segment->start && generation >= 0; generation--)
        if (address < MIN(segment->generation_ends[generation], segment->end))
            return HEAP_FIRST_SPACE + generation;
    return 0;
}

static void add_segments(const struct conversion *job)
{
    for (unsigned i = 0; i < job->dump.segments->len; i++) {
        struct gcdump_segment from = g_array_index(job->dump.segments, struct gcdump_segment, i);
        unsigned first = generation_at(job->dump.segments, from.start);
        const char *space =
            first > HEAP_FIRST_SPACE + GEN2 ? job->heap->info.spaces[first].name : "soh";
        heap_builder_add_segment(job->heap,
                                 (struct heap_segment){ from.start, from.end - from.start, space });
    }
}

static bool take_children(struct conversion *job, const struct gcdump_node *node, GError **error)
{
    if (node->child_count > job->children_left)
        return FAIL(error, "the dump is damaged: it claims more references than it can hold");
    job->children_left -= node->child_count;
    return true;
}

static bool add_objects(struct conversion *job, GError **error)
{
    const struct gcdump *dump = &job->dump;
    progress_begin("Reading objects", dump->node_count);
    for (uint32_t index = 0; index < dump->node_count; index++) {
        struct gcdump_node node;
        bool is_whole = gcdump_node(dump, index, &node);
        if (!is_whole && dump->addresses)
            return FAIL(error, "the dump is damaged: object %u of %u cannot be read", index,
                        dump->node_count);
        if (!is_whole || (int32_t)node.bytes <= 0)
            continue;
        if (!take_children(job, &node, error))
            return false;

        for (uint32_t i = 0; i < node.child_count; i++)
            heap_builder_add_reference(job->heap, gcdump_next_child(&node, index), LABEL_UNNAMED);
        uint64_t id = dump->addresses ? gcdump_address(dump, index) : index;
        double weight = type_at(job, node.type)->weight;
        job->nodes[index] = heap_builder_add_object(
            job->heap, id, builder_type(job, node.type),
            weight ? (uint64_t)llround(node.bytes * weight) : node.bytes, node.child_count);
        if (dump->segments->len)
            heap_builder_place(job->heap, job->nodes[index], generation_at(dump->segments, id),
                               false);
        progress_update(index);
    }

    uint64_t *targets = job->heap->targets;
    for (size_t i = 0; i < job->heap->edge_count; i++) {
        if (targets[i] >= dump->node_count && dump->addresses)
            return FAIL(error, "the dump is damaged: a reference leads to no object");
        targets[i] = targets[i] < dump->node_count ? job->nodes[targets[i]] : HEAP_ROOT;
    }
    return true;
}

static enum heap_link group_link(const char *name)
{
    static const struct {
        const char *word;
        enum heap_link link;
    } words[] = { { "static var", LINK_STATIC },   { "pinn", LINK_PINNING },
                  { "local vars", LINK_STACK },    { "finaliz", LINK_FINALIZER },
                  { "dependent", LINK_DEPENDENT }, { "weak", LINK_WEAK } };
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (strcasestr(name, words[i].word))
            return words[i].link;
    return LINK_HANDLE;
}

/* A group is named like "[local vars]" or "[static var TYPE.FIELD]". For TYPE dotnet-gcdump has
 * the object's own type, not the class that declares the field, so that is left out. */
static uint32_t root_label(struct conversion *job, const char *group, uint32_t target)
{
    g_autofree char *name = *group == '[' && g_str_has_suffix(group, "]")
                                ? g_strndup(group + 1, strlen(group) - 2)
                                : g_strdup(group);
    const char *shown = name;
    if (g_str_has_prefix(shown, "static var ")) {
        shown += strlen("static var ");
        const char *type =
            g_array_index(job->heap->type_list, struct heap_type, job->heap->types[target]).name;
        if (g_str_has_prefix(shown, type) && shown[strlen(type)] == '.')
            shown += strlen(type) + 1;
    }
    return heap_builder_label(job->heap, shown, group_link(name));
}

static bool add_roots(struct conversion *job, GError **error)
{
    g_autoptr(GArray) groups = g_array_new(false, false, sizeof(uint32_t));
    g_array_append_val(groups, job->dump.root);
    if (job->nodes[job->dump.root] != HEAP_ROOT) {
        heap_builder_add_root(job->heap, job->nodes[job->dump.root],
                              heap_builder_label(job->heap, NULL, LINK_HANDLE));
        return true;
    }
    job->nodes[job->dump.root] = VISITED_GROUP;

    for (unsigned i = 0; i < groups->len; i++) {
        uint32_t index = g_array_index(groups, uint32_t, i);
        struct gcdump_node group;
        if (!gcdump_node(&job->dump, index, &group))
            continue;
        if (!take_children(job, &group, error))
            return false;
        while (group.child_count-- > 0) {
            uint32_t child = gcdump_next_child(&group, index);
            uint32_t node = child < job->dump.node_count ? job->nodes[child] : VISITED_GROUP;
            if (node == HEAP_ROOT) {
                job->nodes[child] = VISITED_GROUP;
                g_array_append_val(groups, child);
            } else if (node != VISITED_GROUP) {
                heap_builder_add_root(job->heap, node,
                                      root_label(job, type_at(job, group.type)->name, node));
            }
        }
    }
    return true;
}

static bool warn_if_partial(struct import *import, const struct conversion *job, GError **error)
{
    if (job->dump.missing && job->heap->node_count == 1)
        return FAIL(error, "the dump is cut short at byte %zu, before its first object",
                    import->input->size);
    if (job->dump.missing)
        return heap_import_warn(import, job->heap, error,
                                "the dump is cut short at byte %zu, and lacks %s",
                                import->input->size, job->dump.missing);
    return job->dump.node_count < WRITER_NODE_LIMIT || job->dump.sampled ||
           heap_import_warn(import, job->heap, error,
                            "dotnet-gcdump stops at 10,000,000 objects, so the rest of this heap "
                            "is missing");
}

static bool convert(struct import *import, struct conversion *job, GError **error)
{
    const struct gcdump *dump = &job->dump;
    g_autofree uint32_t *type_numbers = g_new0(uint32_t, dump->types->len);
    job->type_numbers = type_numbers;
    job->nodes = FLAT_NEW0(uint32_t, dump->node_count);
    job->children_left = dump->blob.size;
    job->heap->info = (struct heap_info){ .has_pins = true,
                                          .sampled = dump->sampled,
                                          .decimal_ids = !dump->addresses };
    /* The runtime reports no root for frozen objects, and .NET's tools count every node. */
    job->heap->lacks_roots = true;
    if (dump->segments->len > 0)
        heap_builder_add_spaces_of(job->heap, runtime_described("dotnet"));
    add_segments(job);
    bool ok = add_objects(job, error) && add_roots(job, error);
    FLAT_FREE(job->nodes);
    struct process_info process = { .pid = MAX(dump->pid, 0),
                                    .name = *dump->process_name ? dump->process_name : NULL,
                                    .runtime = "dotnet" };
    return ok && warn_if_partial(import, job, error) &&
           heap_import_finish(import, &process, job->heap, error);
}

static bool run(struct import *import, GError **error)
{
    g_autoptr(HeapBuilder) heap = heap_builder_new(TARGETS_BY_NODE);
    struct conversion job = { .heap = heap };
    struct cursor in = cursor_over(import->input->data, import->input->size);
    bool ok = gcdump_read(&job.dump, &in, error) && convert(import, &job, error);
    gcdump_clear(&job.dump);
    return ok;
}

const struct importer importer_gcdump = { ".NET heap dump (.gcdump)", gcdump_recognise, run };
