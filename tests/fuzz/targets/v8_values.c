/* The values of every object in a V8 snapshot. A mutation seldom leaves a snapshot's counts right,
 * so the input is not the file, but a list of nodes and edges from which a whole file is written.
 */
#include "analyzer/analysis/heap/inspect.h"
#include "analyzer/import/cursor.h"
#include "analyzer/import/importer.h"
#include "tests/fuzz/questions.h"
#include "tests/fuzz/target.h"

#define MOST_NODES 64
#define MOST_EDGES 8
#define NODE_COLUMNS 5
#define ROWS 16

enum {
    HIDDEN,
    ARRAY,
    STRING,
    OBJECT,
    CLOSURE,
    REGEXP,
    NUMBER,
    SYNTHETIC,
    CONS,
    SLICE,
    SYMBOL,
    NODE_TYPES
};
enum { VARIABLE, ELEMENT, PROPERTY, INTERNAL, UNNAMED, WEAK, EDGE_TYPES };

// clang-format off
#define EACH_NAME(X) \
    X(EMPTY, "") X(PLAIN, "Object") X(LIST, "Array") X(WEAK_SET, "WeakSet") X(TRUE_WORD, "true") \
    X(ODDBALL, "system / Oddball") X(CONTEXT, "system / Context") X(ACCESSOR, "system / AccessorInfo") \
    X(SHAPE, "map") X(TABLE, "table") X(ELEMENTS, "elements") X(PROPERTIES, "properties") \
    X(FIRST, "first") X(SECOND, "second") X(PARENT, "parent") X(VALUE, "value") X(NAME, "name") \
    X(DESCRIPTORS, "descriptors") X(BACK, "back_pointer") X(PROTO, "__proto__") X(SCOPE, "context") \
    X(ZERO, "0") X(TWO, "2") X(THREE, "3") X(FOUR, "4") X(FIVE, "5") X(SIX, "6") X(BIG, "4000000000") \
    X(TEXT, "a\\u00e9\\uF600\\ud800\\n") \
    X(PAIR, "1 / part of key (a @3) -> value (b @5) pair in WeakMap (table @17)")
// clang-format on
#define AS_ENUMERATOR(id, text) id,
#define AS_JSON(id, text) "\"" text "\","
enum { EACH_NAME(AS_ENUMERATOR) NAME_COUNT };

/* A node is its type, name, size in slots and number of edges. An edge is its type, name or index,
 * and target. */
static void add_seeds(GPtrArray *seeds)
{
    // clang-format off
    static const uint8_t seed[] = {
        18,
        SYNTHETIC, EMPTY, 0, 1, ELEMENT, 1, 1,
        OBJECT, PLAIN, 3, 6, PROPERTY, TEXT, 2, PROPERTY, NAME, 5, ELEMENT, 250, 9, PROPERTY, VALUE, 14,
            INTERNAL, PROPERTIES, 12, INTERNAL, SHAPE, 10,
        CONS, EMPTY, 4, 2, INTERNAL, FIRST, 3, INTERNAL, SECOND, 4,
        STRING, TEXT, 3, 0,
        SLICE, EMPTY, 4, 1, INTERNAL, PARENT, 3,
        OBJECT, PLAIN, 4, 2, INTERNAL, TABLE, 6, INTERNAL, SHAPE, 6,
        ARRAY, EMPTY, 19, 2, INTERNAL, FIVE, 3, INTERNAL, SIX, 7,
        OBJECT, PLAIN, 4, 2, INTERNAL, TABLE, 8, INTERNAL, SHAPE, 8,
        ARRAY, EMPTY, 13, 2, WEAK, THREE, 1, INTERNAL, PAIR, 13,
        OBJECT, LIST, 4, 4, ELEMENT, 2, 16, ELEMENT, 255, 17, INTERNAL, ELEMENTS, 6, INTERNAL, SHAPE, 9,
        HIDDEN, EMPTY, 9, 2, INTERNAL, DESCRIPTORS, 11, INTERNAL, BACK, 10,
        HIDDEN, EMPTY, 9, 2, INTERNAL, ZERO, 3, INTERNAL, THREE, 17,
        ARRAY, EMPTY, 20, 1, INTERNAL, SIX, 3,
        HIDDEN, TRUE_WORD, 0, 0,
        CLOSURE, NAME, 7, 1, INTERNAL, SCOPE, 15,
        OBJECT, CONTEXT, 5, 1, VARIABLE, NAME, 16,
        NUMBER, EMPTY, 2, 1, INTERNAL, VALUE, 3,
        SYMBOL, EMPTY, 3, 1, INTERNAL, NAME, 2,
    };
    // clang-format on
    fuzz_add_seed(seeds, seed, sizeof seed);
}

static unsigned write_edges(struct cursor *in, unsigned node_count, GString *edges)
{
    unsigned count = cursor_u8(in) % MOST_EDGES;
    for (unsigned i = 0; i < count; i++) {
        unsigned type = cursor_u8(in) % EDGE_TYPES;
        int64_t name = cursor_u8(in);
        if (type != ELEMENT && type != UNNAMED)
            name %= NAME_COUNT;
        else if (name >= 250)
            name = name == UINT8_MAX ? -2 : name << 20;
        g_string_append_printf(edges, "%s%u,%" PRId64 ",%u", edges->len ? "," : "", type, name,
                               cursor_u8(in) % node_count * NODE_COLUMNS);
    }
    return count;
}

static char *write_snapshot(struct cursor *in)
{
    g_autoptr(GString) nodes = g_string_new(NULL);
    g_autoptr(GString) edges = g_string_new(NULL);
    unsigned node_count = cursor_u8(in) % MOST_NODES, edge_count = 0;
    for (unsigned node = 0; node < node_count; node++) {
        unsigned type = cursor_u8(in) % NODE_TYPES;
        unsigned name = cursor_u8(in) % NAME_COUNT;
        unsigned bytes = cursor_u8(in) * 8;
        unsigned count = write_edges(in, node_count, edges);
        g_string_append_printf(nodes, "%s%u,%u,%u,%u,%u", node ? "," : "", type, name, 2 * node + 1,
                               bytes, count);
        edge_count += count;
    }
    return g_strdelimit(
        g_strdup_printf(
            "{'snapshot':{'meta':{'node_fields':['type','name','id','self_size','edge_count'],"
            "'node_types':[['hidden','array','string','object','closure','regexp','number',"
            "'synthetic','concatenated string','sliced string','symbol']],"
            "'edge_fields':['type','name_or_index','to_node'],"
            "'edge_types':[['context','element','property','internal','hidden','weak']]},"
            "'node_count':%u,'edge_count':%u},'nodes':[%s],'edges':[%s],'strings':[%s'']}",
            node_count, edge_count, nodes->str, edges->str, EACH_NAME(AS_JSON)),
        "'", '"');
}

/* Damage ends an answer, so each object gets a reader of its own. */
static bool inspect(struct heap *heap, uint32_t node)
{
    GError *error = NULL;
    g_autoptr(Values) values = values_open(heap, NULL, &error);
    g_assert_no_error(error);
    g_assert_null(values_lack(values));
    bool ok = true;
    for (int way = 0; ok && way < 3; way++) {
        struct inspect_request request = {
            .members = { .limit = ROWS, .largest_first = way == 1, .is_raw = way == 2 },
            .depth = 2,
            .style = { .text_limit = 100, .for_people = true, .is_raw = way == 2 },
        };
        g_autoptr(Table) out = table_new(TABLE_UNLIMITED);
        ok = fuzz_check_outcome(heap_inspect_table(values, node, &request, out, &error), &error);
    }
    return ok;
}

static bool run(const uint8_t *data, size_t size)
{
    extern const struct importer importer_v8;
    struct cursor in = cursor_over(data, size);
    g_autofree char *text = write_snapshot(&in);
    struct input input = { .name = "input", .data = (const uint8_t *)text, .size = strlen(text) };
    struct import import = { .store = questions_empty_store(), .input = &input, .process = 1 };
    GError *error = NULL;
    if (!fuzz_check_outcome(importer_v8.run(&import, &error), &error))
        return false;
    g_autoptr(Heap) heap =
        heap_open(&(struct scope){ .store = import.store, .to_ns = INT64_MAX }, NULL, &error);
    g_assert_no_error(error);
    import.store->origin = &input;
    bool is_sound = !in.overrun;
    for (uint32_t node = HEAP_ROOT + 1; node < heap->node_count; node++)
        is_sound &= inspect(heap, node);
    import.store->origin = NULL;
    return is_sound;
}

FUZZ_TARGET(v8_values, .add_seeds = add_seeds, .run = run, .quick_rounds = 200)
