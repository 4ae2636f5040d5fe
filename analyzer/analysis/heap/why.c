#include "analyzer/analysis/heap/why.h"

#include <math.h>

#include "analyzer/analysis/heap/cells.h"
#include "analyzer/analysis/heap/path_words.h"
#include "analyzer/analysis/heap/sites.h"
#include "table/format.h"

static char *step_note(const struct heap *heap, const struct shown_path *path, unsigned position)
{
    const struct shown_step *shown = shown_step_at(path, position);
    const struct heap_step *step = &shown->to;
    bool is_last = position + 1 == path->steps->len;
    const char *caveat = heap_label_caveat(heap, heap_label(heap, step->label));
    if (caveat)
        return g_strdup(caveat);
    if (shown->callee)
        return g_strdup_printf(
            "That line has called into the library, where %s() has the variable.", shown->callee);
    if (step->leads_only && (is_last || !shown[1].to.leads_only))
        return g_strdup(
            "None of these retains what is below by itself. From here up, the size of a "
            "group is all that it leads to, which others may hold too.");
    if (path->example_only && is_last)
        return g_strdup("Their paths are too varied to merge; this is the largest one's.");
    if (step->repeat_label == HEAP_NONE)
        return NULL;
    const char *name = step->repeat_label == LABEL_ANY ? "several fields"
                                                       : heap_label(heap, step->repeat_label)->name;
    return g_strdup_printf("A list or cycle%s%s, folded into one step.", name ? " through " : "",
                           name ? name : "");
}

static struct cell cell_position(uint32_t number)
{
    return number ? cell_integer(number) : cell_null();
}

static bool add_step(struct heap *heap, const struct shown_path *path, unsigned number,
                     unsigned position, const char *site, struct table *out)
{
    const struct shown_step *shown = shown_step_at(path, position);
    const struct heap_step *step = &shown->to;
    const char *kind = heap_link_name(heap_label(heap, step->label)->link);
    bool is_root = position == 0, is_last = position + 1 == path->steps->len;
    bool repeats = step->repeat_label != HEAP_NONE;
    g_autofree char *note = step_note(heap, path, position), *place = shown_step_place(shown);
    /* The kind of a root has a column of its own. */
    g_autofree char *way = shown_step_way(shown, is_root ? shown->name : shown->via);
    return TABLE_ADD_AT_DEPTH(
        out, position, cell_integer(number), cell_integer(position),
        cell_text(is_root ? kind : NULL), cell_text(shown->name),
        cell_text(heap_type_title(&heap->types[step->type])), cell_integer(step->count),
        cell_integer(step->retained_bytes), is_last ? cell_real(path->share) : cell_null(),
        cell_text(heap_id_text(heap, step->node).text), cell_text(kind),
        cell_text(repeats ? heap_label(heap, step->repeat_label)->name : NULL),
        cell_generation(heap, step->node), cell_text(heap_hold_name(path->hold)), cell_text(note),
        cell_text(is_last ? site : NULL), cell_text(way), cell_text(place),
        cell_integer(shown->folded), cell_text(shown->thread), cell_text(shown->location.file),
        cell_position(shown->location.line));
}

static void set_columns(struct table *out, bool of_types)
{
    const struct column columns[] = {
        { .name = "path", .kind = COLUMN_NUMBER },
        { .name = "step", .kind = COLUMN_NUMBER, .data_only = true },
        { .name = "root", .kind = COLUMN_TEXT },
        { .name = "via", .kind = COLUMN_TEXT, .data_only = true },
        { .name = "type", .kind = COLUMN_TREE },
        { .name = "count", .kind = COLUMN_COUNT },
        { .name = "retained_bytes", .kind = COLUMN_BYTES },
        { .name = "share", .kind = COLUMN_SHARE },
        { .name = "id", .kind = COLUMN_ID, .data_only = of_types },
        { .name = "kind", .kind = COLUMN_TEXT, .data_only = true },
        { .name = "repeats_via", .kind = COLUMN_TEXT, .data_only = true },
        { .name = "generation", .kind = COLUMN_TEXT, .data_only = true },
        { .name = "hold", .kind = COLUMN_TEXT, .data_only = true },
        { .name = "note", .kind = COLUMN_PROSE },
        { .name = "allocated_at", .kind = COLUMN_PROSE },
        { .name = "way", .kind = COLUMN_TEXT, .heading = "via", .replaces = "via" },
        { .name = "source", .kind = COLUMN_TEXT },
        { .name = "folded_steps", .kind = COLUMN_COUNT, .data_only = true },
        { .name = "thread", .kind = COLUMN_TEXT, .data_only = true },
        { .name = "file", .kind = COLUMN_TEXT, .data_only = true },
        { .name = "line", .kind = COLUMN_NUMBER, .data_only = true },
    };
    table_set_columns(out, columns, G_N_ELEMENTS(columns));
}

/* Returns whether any of its steps is folded. */
static bool add_path(struct heap *heap, const struct shown_path *path, unsigned number,
                     const char *site, struct table *out)
{
    bool is_folded = false;
    for (unsigned i = 0; i < path->steps->len && add_step(heap, path, number, i, site, out); i++)
        is_folded |= shown_step_at(path, i)->folded > 0;
    return is_folded;
}

bool heap_why_table(struct heap *heap, const struct heap_selection *selection, struct table *out,
                    GError **error)
{
    bool of_types = selection->node == HEAP_NONE, is_folded = false;
    set_columns(out, of_types);
    g_autoptr(HeapSites) sites = heap_sites_open(heap, error);
    if (!sites)
        return false;
    uint64_t total, shown = 0;
    double share_left = 1;
    g_autoptr(GPtrArray) paths = heap_shown_paths(heap, selection, out->limit, &total);
    for (; shown < paths->len; shown++) {
        const struct shown_path *path = paths->pdata[shown];
        /* Half a path says nothing. */
        if (shown && out->added_count + path->steps->len > out->limit)
            break;
        g_autofree char *site =
            of_types && path->steps->len
                ? heap_sites_of_route(sites, shown_step_at(path, path->steps->len - 1)->to.route)
                : heap_site_of_node(sites, selection->node);
        is_folded |= add_path(heap, path, shown + 1, site, out);
        share_left -= path->share;
    }

    if (shown < total)
        table_note(out, "Not shown: %s more path%s%s%s; raise --limit to see more.",
                   format_count(total - shown).text, total - shown == 1 ? "" : "s",
                   isnan(share_left) ? "" : ", with ",
                   isnan(share_left) ? "" : format_share(MAX(share_left, 0)).text);
    if (is_folded)
        table_note(out, "The runtime's own steps are folded; --raw shows every step.");
    if (!heap->info.has_field_names && shown)
        table_note(out, "This kind of dump does not record the names of fields.");
    heap_note_unselected(selection, out);
    return heap_check(heap, error);
}
