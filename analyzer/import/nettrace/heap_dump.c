#include "analyzer/import/nettrace/heap_dump.h"

#include "analyzer/import/gcdump/types.h"
#include "analyzer/import/nettrace/generations.h"
#include "analyzer/model/heap/builder.h"
#include "analyzer/store/heap/save.h"
#include "table/format.h"

enum { ROOT_STACK, ROOT_FINALIZER_QUEUE };
enum { ROOT_IS_PINNING = 1, ROOT_IS_WEAK = 2 };
enum { RECENT_TYPES = 1024 };

struct type_number {
    uint64_t address;
    uint32_t number;
};

struct clr_heap_dump {
    struct clr_names *names;
    struct heap_builder *heap;
    GHashTable *type_numbers; /* of struct type_number */
    struct type_number recent_types[RECENT_TYPES];

    /* Objects and references are matched by position alone, so after a gap in either sequence no
     * later reference can be given to its object. */
    uint64_t next_nodes, next_edges;
    bool lost_nodes, lost_edges, ended;
};

struct clr_heap_dump *clr_heap_dump_new(struct clr_names *names, int64_t time_ns, int64_t unix_ns)
{
    struct clr_heap_dump *dump = g_new0(struct clr_heap_dump, 1);

    dump->names = names;
    dump->type_numbers = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    dump->heap = heap_builder_new(TARGETS_BY_ID);
    dump->heap->info = (struct heap_info){
        .unix_ns = unix_ns, .time_ns = time_ns, .trigger = "request", .has_pins = true
    };
    /* None of what the runtime sends is garbage, but it does not report every root. */
    dump->heap->lacks_roots = true;
    return dump;
}

void clr_heap_dump_free(struct clr_heap_dump *dump)
{
    g_clear_pointer(&dump->heap, heap_builder_free);
    g_hash_table_unref(dump->type_numbers);
    g_free(dump);
}

static uint32_t number_of_type(struct clr_heap_dump *dump, uint64_t address)
{
    struct type_number *recent = &dump->recent_types[address / 8 % RECENT_TYPES];
    if (G_LIKELY(recent->address == address && recent->number))
        return recent->number;

    struct type_number *known = g_hash_table_lookup(dump->type_numbers, &address);
    if (!known) {
        known = g_new(struct type_number, 1);
        *known = (struct type_number){ address, heap_builder_add_type(dump->heap,
                                                                      &(struct heap_type){ 0 }) };
        g_hash_table_add(dump->type_numbers, known);
    }
    *recent = *known;
    return known->number;
}

/* Each of these events has its index in its sequence, and a count of entries. */
static uint64_t count_entries(const struct clr_event *event, size_t entry_bytes, uint64_t *next,
                              bool *lost)
{
    bool whole = cursor_holds(&event->rest, event->fields[1], entry_bytes);
    *lost |= !whole || event->fields[0] != (*next)++;
    return whole ? event->fields[1] : 0;
}

static void read_nodes(struct clr_heap_dump *dump, const struct clr_event *event)
{
    unsigned width = event->pointer_bytes;
    struct cursor in = event->rest;

    for (uint64_t count = count_entries(event, width + 3 * sizeof(uint64_t), &dump->next_nodes,
                                        &dump->lost_nodes);
         count > 0; count--) {
        uint64_t address = clr_take_pointer(&in, width), bytes = cursor_le64(&in);
        uint32_t type = number_of_type(dump, cursor_le64(&in));
        uint64_t references = cursor_le64(&in);
        heap_builder_add_object(dump->heap, address, type, bytes,
                                dump->lost_nodes ? 0 : (uint32_t)references);
    }
}

static void read_edges(struct clr_heap_dump *dump, const struct clr_event *event)
{
    unsigned width = event->pointer_bytes;
    struct cursor in = event->rest;
    uint64_t count =
        count_entries(event, width + sizeof(uint32_t), &dump->next_edges, &dump->lost_edges);

    for (count = dump->lost_edges ? 0 : count; count > 0; count--) {
        heap_builder_add_reference(dump->heap, clr_take_pointer(&in, width), LABEL_UNNAMED);
        cursor_le32(&in); /* a field's id, always 0 */
    }
}

static uint32_t root_label(struct heap_builder *heap, unsigned kind, uint32_t flags)
{
    if (flags & ROOT_IS_PINNING)
        return heap_builder_label(heap, kind == ROOT_STACK ? "pinned local" : "pinning handle",
                                  LINK_PINNING);
    if (kind == ROOT_STACK)
        return heap_builder_label(heap, "local variable", LINK_STACK);
    if (kind == ROOT_FINALIZER_QUEUE)
        return heap_builder_label(heap, "finalizer queue", LINK_FINALIZER);
    return heap_builder_label(heap, "strong handle", LINK_HANDLE);
}

static void read_roots(struct clr_heap_dump *dump, struct clr_event *event)
{
    struct cursor *in = &event->rest;

    for (uint64_t count = event->fields[1]; count > 0 && !in->overrun; count--) {
        uint64_t object = clr_take_pointer(in, event->pointer_bytes);
        uint8_t kind = cursor_u8(in);
        uint32_t flags = cursor_le32(in);
        clr_take_pointer(in, event->pointer_bytes); /* the root's own address */
        if (object && !(flags & ROOT_IS_WEAK))
            heap_builder_add_root(dump->heap, object, root_label(dump->heap, kind, flags));
    }
}

static void read_dependent_handles(struct clr_heap_dump *dump, struct clr_event *event)
{
    uint32_t label = heap_builder_label(dump->heap, "dependent handle", LINK_DEPENDENT);
    struct cursor *in = &event->rest;

    for (uint64_t count = event->fields[1]; count > 0 && !in->overrun; count--) {
        uint64_t key = clr_take_pointer(in, event->pointer_bytes);
        uint64_t value = clr_take_pointer(in, event->pointer_bytes);
        clr_take_pointer(in, event->pointer_bytes); /* the handle */
        if (key && value)
            heap_builder_add_late_reference(dump->heap, key, value, label);
    }
}

static void read_statics(struct clr_heap_dump *dump, struct clr_event *event)
{
    struct cursor *in = &event->rest;

    for (uint64_t count = event->fields[0]; count > 0 && !in->overrun; count--) {
        cursor_le64(in); /* the variable's address */
        uint64_t object = cursor_le64(in);
        cursor_take(in, sizeof(uint64_t) + sizeof(uint32_t)); /* the object's type, and flags */
        g_autofree char *name = clr_text_to_utf8(clr_take_text(in));
        if (object && !in->overrun)
            heap_builder_add_root(dump->heap, object,
                                  heap_builder_label(dump->heap, name, LINK_STATIC));
    }
}

bool clr_heap_dump_takes(enum clr_event_kind kind)
{
    return kind >= CLR_ROOTS && kind <= CLR_STATICS;
}

void clr_heap_dump_read(struct clr_heap_dump *dump, struct clr_event *event)
{
    if (event->kind == CLR_NODES)
        read_nodes(dump, event);
    else if (event->kind == CLR_EDGES)
        read_edges(dump, event);
    else if (event->kind == CLR_ROOTS)
        read_roots(dump, event);
    else if (event->kind == CLR_DEPENDENT_HANDLES)
        read_dependent_handles(dump, event);
    else if (event->kind == CLR_STATICS)
        read_statics(dump, event);
}

/* Literals and other frozen objects lie outside every generation, and are never collected. */
void clr_heap_dump_end(struct clr_heap_dump *dump, const GArray *ranges)
{
    struct heap_builder *heap = dump->heap;
    const struct generation_range *range = NULL;
    uint32_t frozen = heap_builder_label(heap, "frozen heap", LINK_INTERNAL);

    dump->ended = true;
    if (ranges->len == 0)
        return;
    heap_builder_add_spaces_of(heap, runtime_described("dotnet"));
    unsigned frozen_space = heap_builder_add_space(heap, "frozen", SPACE_ROLE_NONE);
    for (uint32_t node = 1; node < heap->node_count; node++) {
        uint64_t address = heap_builder_id(heap, node);
        if (!range || address - range->start >= range->bytes)
            range = generation_range_at(ranges, address);
        heap_builder_place(heap, node, range ? HEAP_FIRST_SPACE + range->generation : frozen_space,
                           false);
        if (!range)
            heap_builder_add_root(heap, address, frozen);
    }
    for (guint i = 0; i < ranges->len; i++) {
        range = &g_array_index(ranges, struct generation_range, i);
        const char *space = range->generation <= GEN2
                                ? "soh"
                                : heap->info.spaces[HEAP_FIRST_SPACE + range->generation].name;
        heap_builder_add_segment(heap, (struct heap_segment){ range->start, range->bytes, space });
    }
}

bool clr_heap_dump_has_ended(const struct clr_heap_dump *dump)
{
    return dump->ended;
}

/* Returns how many have no name. */
static unsigned describe_types(struct clr_heap_dump *dump)
{
    GHashTableIter each;
    unsigned unnamed = 0;

    g_hash_table_iter_init(&each, dump->type_numbers);
    for (void *key; g_hash_table_iter_next(&each, &key, NULL);) {
        const struct type_number *numbered = key;
        const struct clr_type *type = clr_names_type(dump->names, numbered->address);
        g_autofree char *stand_in = type->name ? NULL : clr_type_stand_in(type);
        struct heap_type described = dotnet_heap_type(type->name ? type->name : stand_in,
                                                      clr_names_module(dump->names, type->module));
        if (type->is_value && described.kind == KIND_OBJECT)
            described.kind = KIND_BOXED;
        heap_builder_describe_type(dump->heap, numbered->number, &described);
        unnamed += !type->name;
    }
    return unnamed;
}

bool clr_heap_dump_save(struct clr_heap_dump *dump, struct store *store, int64_t process,
                        uint64_t lost_events, struct heap_builder **unsaved, GError **error)
{
    struct heap_builder *heap = dump->heap;
    struct formatted objects = format_count((int64_t)heap->node_count - 1);
    bool has_gaps = dump->lost_nodes || dump->lost_edges || lost_events > 0 ||
                    heap->claimed_edges != heap->edge_count;
    unsigned unnamed = describe_types(dump);

    if (heap->node_count == 1)
        return catalog_warn(store, process, true, error,
                            "a heap dump was begun, but none of its objects arrived");
    bool ok = true;
    if (!dump->ended || has_gaps)
        ok = catalog_warn(store, process, true, error,
                          "the heap dump %s: it has only %s objects, and owners and references "
                          "are missing",
                          has_gaps && dump->ended ? "lost events" : "is cut short", objects.text);
    else if (unnamed > 0)
        ok = catalog_warn(store, process, false, error,
                          "%u types in the heap have no name: the runtime sends each name once "
                          "while any tool is tracing types",
                          unnamed);
    if (!ok || !unsaved)
        return ok && heap_save(store, process, heap, error);
    g_clear_pointer(unsaved, heap_builder_free);
    *unsaved = g_steal_pointer(&dump->heap);
    return true;
}
