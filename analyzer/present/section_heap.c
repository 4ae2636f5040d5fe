#include "analyzer/analysis/causes/leaks.h"
#include "analyzer/analysis/heap/ownership.h"
#include "analyzer/analysis/heap/types.h"
#include "analyzer/present/pictures.h"
#include "analyzer/present/sections.h"

#define MOST_TYPES 1000
#define MOST_SUSPECTS 5
#define MOST_OWNERS 1500
#define SMALLEST_OWNER 0.0002 /* of the heap */

static bool add_suspects(struct page *page, const struct picture_request *request, GError **error)
{
    g_autoptr(Table) table = table_new(MOST_SUSPECTS);
    g_autoptr(GArray) suspects = heap_suspects(request->heap);
    if (!heap_leaks_table(request->heap, table, error))
        return false;
    page_add_table(page, "suspects", table);

    for (guint i = 0; i < table->row_count; i++) {
        g_autofree char *name = g_strdup_printf("suspect%u", i);
        g_autoptr(Picture) picture =
            picture_of_suspect(request, &g_array_index(suspects, struct heap_suspect, i));
        if (!page_add_picture(page, name, picture, error))
            return false;
    }
    return true;
}

static void add_owners(struct page *page, struct heap *heap)
{
    static const struct column columns[] = {
        { .name = "parent", .kind = COLUMN_NUMBER }, { .name = "name", .kind = COLUMN_TEXT },
        { .name = "count", .kind = COLUMN_COUNT },   { .name = "bytes", .kind = COLUMN_BYTES },
        { .name = "id", .kind = COLUMN_ID },
    };
    g_autoptr(Table) table = table_new(TABLE_UNLIMITED);
    g_autoptr(GArray) owners = heap_owners(heap, NULL, MOST_OWNERS, SMALLEST_OWNER);
    table_set_columns(table, columns, G_N_ELEMENTS(columns));
    for (guint i = 0; owners->len > 1 && i < owners->len; i++) {
        const struct heap_owner *owner = &g_array_index(owners, struct heap_owner, i);
        TABLE_ADD(table, cell_integer(owner->parent),
                  cell_text(i ? heap_title(heap, owner->largest) : "all roots"),
                  cell_integer(owner->count), cell_integer(owner->retained_bytes),
                  cell_text(i ? heap_id_text(heap, owner->largest).text : NULL));
    }
    table_note(table, "Width is retained size: freeing a bar would free everything under it.");
    if (heap->info.sampled) {
        page_add_text(page, "owners_qualifier", "about");
        table_note(table, "The dump holds only a sample of the objects, so these are estimates.");
    }
    heap_note_totals(heap, table);
    page_add_table(page, "owners", table);
}

bool section_add_heap(struct page *page, struct heap *heap, bool links, GError **error)
{
    struct picture_request request = { .heap = heap,
                                       .most_boxes = PICTURE_DEFAULT_BOXES,
                                       .links = links };
    g_autoptr(Table) types = table_new(MOST_TYPES);
    if (!heap_types_table(heap, NULL, TYPES_BY_BYTES, types, error) ||
        !add_suspects(page, &request, error))
        return false;
    page_add_table(page, "types", types);
    add_owners(page, heap);
    return section_add_type_paths(page, heap, types, error) && heap_check(heap, error);
}
