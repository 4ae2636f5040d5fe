#include "tests/fuzz/inspection.h"

#include "analyzer/analysis/heap/inspect.h"
#include "tests/fuzz/questions.h"
#include "tests/fuzz/target.h"

enum { MOST_OBJECTS = 64, ROWS = 200 };

/* The first fault fails all later questions, so each object gets a reader of its own. */
static bool inspect(struct heap *heap, uint32_t node)
{
    struct inspect_request request = {
        .members = { .limit = TABLE_UNLIMITED, .largest_first = node % 2 },
        .depth = 3,
        .style = { .text_limit = 3, .for_people = node % 3 },
    };
    GError *error = NULL;
    g_autoptr(Table) out = table_new(ROWS);
    g_autoptr(Values) values = values_open(heap, NULL, &error);
    return fuzz_check_outcome(values && heap_inspect_table(values, node, &request, out, &error),
                              &error);
}

bool inspect_every_object(const struct importer *importer, const uint8_t *data, size_t size)
{
    struct input input = { .name = "input", .data = data, .size = size };
    struct import import = { .store = questions_empty_store(), .input = &input, .process = 1 };
    if (!importer->run(&import, NULL))
        return false;
    import.store->origin = &input;
    g_autoptr(Heap) heap = heap_open(&(struct scope){ .store = import.store }, NULL, NULL);
    bool is_sound = heap;
    for (uint32_t node = 1; heap && node < MIN(heap->node_count, MOST_OBJECTS); node++)
        is_sound &= inspect(heap, node);
    import.store->origin = NULL;
    return is_sound && questions_find_whole(import.store);
}
