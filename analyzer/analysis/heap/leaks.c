#include "analyzer/analysis/heap/leaks.h"

#include "analyzer/analysis/heap/cells.h"
#include "analyzer/analysis/heap/path_words.h"
#include "analyzer/analysis/heap/sites.h"
#include "table/format.h"

static char *suspect_note(struct heap *heap, const struct heap_suspect *suspect)
{
    GString *note = g_string_new(heap_path_caveat(heap, suspect->path));
    if (suspect->ways_in > 1)
        g_string_append_printf(note,
                               "%sThe items hang from %s fields or roots; the path shows one.",
                               note->len ? " " : "", format_count(suspect->ways_in).text);
    if (heap_suspect_is_shared(suspect))
        g_string_append_printf(note,
                               "%sIt leads to %s, but others hold most of that too: `gcscope why "
                               "FILE %s` shows who else holds one of the items.",
                               note->len ? " " : "", format_bytes(suspect->reached_bytes).text,
                               heap_id_text(heap, suspect->items.example).text);
    return g_string_free(note, note->len == 0);
}

static bool add_row(struct heap *heap, struct heap_sites *sites, const struct heap_suspect *suspect,
                    struct table *out)
{
    g_autofree char *path_text = heap_path_text(heap, suspect->path);
    g_autofree char *note = suspect_note(heap, suspect);
    g_autofree char *site = heap_sites_of_route(sites, suspect->items.route);
    g_autofree char *held_by = heap_held_by_lines(heap, suspect->path);
    g_autofree char *weight_in = heap_weight_lines(heap, suspect->weight);
    bool is_root = suspect->holder == HEAP_ROOT;
    return TABLE_ADD(
        out, cell_text(heap_title(heap, suspect->holder)), cell_integer(suspect->retained_bytes),
        cell_heap_share(heap, suspect->retained_bytes), cell_integer(suspect->items.count),
        cell_text(heap->types[suspect->items.type].name),
        cell_text(is_root ? NULL : heap_id_text(heap, suspect->holder).text),
        cell_integer(suspect->reached_bytes), cell_text(path_text), cell_text(site),
        cell_text(note), cell_integer(suspect->items.bytes), cell_text(suspect->name),
        cell_text(held_by), cell_text(weight_in));
}

bool heap_leaks_table(struct heap *heap, struct table *out, GError **error)
{
    static const struct column columns[] = {
        { .name = "holder", .kind = COLUMN_TEXT },
        { .name = "retained_bytes", .kind = COLUMN_BYTES },
        { .name = "share", .kind = COLUMN_SHARE },
        { .name = "item_count", .kind = COLUMN_COUNT, .heading = "items" },
        { .name = "item_type", .kind = COLUMN_TEXT, .heading = "of type" },
        { .name = "id", .kind = COLUMN_ID },
        { .name = "reached_bytes", .kind = COLUMN_BYTES, .heading = "leads to", .data_only = true },
        { .name = "path", .kind = COLUMN_PROSE, .data_only = true },
        { .name = "allocated_at", .kind = COLUMN_PROSE },
        { .name = "note", .kind = COLUMN_PROSE },
        { .name = "item_bytes", .kind = COLUMN_BYTES, .data_only = true },
        { .name = "held_by", .kind = COLUMN_TEXT, .data_only = true },
        COLUMN_HELD_BY_STEPS,
        COLUMN_WEIGHT_IN_STEPS,
    };
    table_set_columns(out, columns, G_N_ELEMENTS(columns));
    g_autoptr(GArray) list = heap_suspects(heap);
    const struct heap_suspect *suspects = (const struct heap_suspect *)list->data;
    g_autoptr(HeapSites) sites = heap_sites_open(heap, error);
    if (!sites)
        return false;

    for (unsigned i = 0; i < MIN(list->len, out->limit); i++)
        if (heap_suspect_is_shared(&suspects[i]))
            out->columns[table_find_column(out, "reached_bytes")].data_only = false;
    table_set_total(out, list->len);
    for (unsigned i = 0; i < list->len; i++)
        if (!add_row(heap, sites, &suspects[i], out))
            break;
    table_note(
        out, list->len ? "One snapshot shows what is large; `gcscope diff` of two shows what grows."
                       : "No suspects: nothing of the program's piles up to a tenth of the heap.");
    return heap_check(heap, error);
}
