/* Retention paths in words and as a table. */
#include <math.h>

#include "analyzer/analysis/heap/cells.h"
#include "analyzer/analysis/heap/paths.h"
#include "analyzer/analysis/heap/sites.h"
#include "table/format.h"

#define FEW_OBJECTS 16

static bool speaks_for_itself(const struct heap_label *label)
{
    if (label->link == LINK_FIELD || label->link == LINK_CLASS)
        return true;
    /* A variable's name is one word; "weak handle" and "system class" are descriptions. */
    bool is_description = label->name && strchr(label->name, ' ');
    return is_description && (heap_link_hold(label->link) == HOLD_STRONG ||
                              strcasestr(label->name, heap_link_name(label->link)));
}

char *heap_label_text(const struct heap *heap, uint32_t number)
{
    const struct heap_label *label = heap_label(heap, number);
    if (speaks_for_itself(label))
        return g_strdup(label->name);
    return g_strjoin(" ", heap_link_name(label->link), label->name, NULL);
}

/* The way to a closure's variable is mostly through the runtime's own code, so a path starts at the
 * last function before the objects multiply, and before `end`. */
static unsigned last_single_closure(const struct heap *heap, const struct heap_path *path,
                                    unsigned end)
{
    const struct heap_step *steps = (const void *)path->steps->data;
    unsigned last = 0;
    for (unsigned i = 0; i + 1 < end && steps[i].count < FEW_OBJECTS; i++)
        if (heap->types[steps[i].type].kind == KIND_CLOSURE &&
            heap_type_is_context(&heap->types[steps[i + 1].type]))
            last = i;
    return last;
}

/* How the runtime holds one of the program's classes is of no interest, so a path starts there. */
static unsigned first_telling_step(const struct heap *heap, const struct heap_path *path)
{
    if (path->hold != HOLD_STRONG)
        return 0;
    for (unsigned i = 0; i < path->steps->len; i++) {
        const struct heap_type *type =
            &heap->types[g_array_index(path->steps, struct heap_step, i).type];
        if (!type->library)
            return heap_type_is_class(type) ? i : last_single_closure(heap, path, i);
    }
    return last_single_closure(heap, path, path->steps->len);
}

char *heap_path_text(const struct heap *heap, const struct heap_path *path)
{
    GString *text = g_string_new(NULL);
    for (unsigned first = first_telling_step(heap, path), i = first; i < path->steps->len; i++) {
        const struct heap_step *step = &g_array_index(path->steps, struct heap_step, i);
        g_autofree char *via = first && i == first ? NULL : heap_label_text(heap, step->label);
        if (i > first)
            g_string_append(text, " -> ");
        if (via)
            g_string_append(g_string_append(text, via), ": ");
        g_string_append(text, heap_type_title(&heap->types[step->type]));
    }
    return g_string_free(text, false);
}

static const char *label_caveat(const struct heap_label *label)
{
    static const char *const caveats[HOLD_COUNT] = {
        [HOLD_UNKNOWN] = "No root in the file leads here: it is garbage, or its owner is missing.",
        [HOLD_CONSERVATIVE] = "A conservative stack word: a local variable, or a stale value.",
        [HOLD_FINALIZER] = "The finalizer queue: this is freed once its finalizer has run.",
        [HOLD_SOFT] = "A soft reference: the collector clears it when memory is short.",
        [HOLD_WEAK] = "A weak reference: it keeps nothing alive.",
    };
    if (label->link == LINK_UNKNOWN && label->name)
        return "Its root is not in the file. The dump shows no sign of garbage, so this is taken "
               "to "
               "be alive, by a kind of root that such dumps leave out.";
    return caveats[heap_link_hold(label->link)];
}

const char *heap_path_caveat(const struct heap *heap, const struct heap_path *path)
{
    for (unsigned i = 0; i < path->steps->len; i++) {
        const struct heap_label *label = heap_label(heap, heap_path_step(path, i)->label);
        if (heap_link_hold(label->link) == path->hold)
            return label_caveat(label);
    }
    return NULL;
}

static char *step_note(const struct heap *heap, const struct heap_path *path, unsigned position)
{
    const struct heap_step *step = heap_path_step(path, position);
    const char *caveat = label_caveat(heap_label(heap, step->label));
    if (caveat)
        return g_strdup(caveat);
    if (step->leads_only && !step[1].leads_only)
        return g_strdup(
            "None of these retains what is below by itself. From here up, the size of a "
            "group is all that it leads to, which others may hold too.");
    if (path->example_only && position + 1 == path->steps->len)
        return g_strdup("Their paths are too varied to merge; this is the largest one's.");
    if (step->repeat_label == HEAP_NONE)
        return NULL;
    const char *name = step->repeat_label == LABEL_ANY ? "several fields"
                                                       : heap_label(heap, step->repeat_label)->name;
    return g_strdup_printf("A list or cycle%s%s, folded into one step.", name ? " through " : "",
                           name ? name : "");
}

static bool add_path(struct heap *heap, const struct heap_path *path, unsigned number,
                     const char *site, struct table *out)
{
    for (unsigned i = 0; i < path->steps->len; i++) {
        const struct heap_step *step = &g_array_index(path->steps, struct heap_step, i);
        const struct heap_label *label = heap_label(heap, step->label);
        const char *kind = heap_link_name(label->link);
        g_autofree char *note = step_note(heap, path, i);
        bool is_last = i + 1 == path->steps->len, repeats = step->repeat_label != HEAP_NONE;
        if (!TABLE_ADD_AT_DEPTH(
                out, i, cell_integer(number), cell_integer(i), cell_text(i == 0 ? kind : NULL),
                cell_text(label->name), cell_text(heap_type_title(&heap->types[step->type])),
                cell_integer(step->count), cell_integer(step->retained_bytes),
                is_last ? cell_real(path->share) : cell_null(),
                cell_text(heap_id_text(heap, step->node).text), cell_text(kind),
                cell_text(repeats ? heap_label(heap, step->repeat_label)->name : NULL),
                cell_generation(heap, step->node), cell_text(heap_hold_name(path->hold)),
                cell_text(note), cell_text(is_last ? site : NULL)))
            return false;
    }
    return true;
}

bool heap_why_table(struct heap *heap, const struct heap_selection *selection, struct table *out,
                    GError **error)
{
    bool of_types = selection->node == HEAP_NONE;
    const struct column columns[] = {
        { .name = "path", .kind = COLUMN_NUMBER },
        { .name = "step", .kind = COLUMN_NUMBER, .data_only = true },
        { .name = "root", .kind = COLUMN_TEXT },
        { .name = "via", .kind = COLUMN_TEXT },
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
    };
    table_set_columns(out, columns, G_N_ELEMENTS(columns));

    g_autoptr(HeapSites) sites = heap_sites_open(heap, error);
    if (!sites)
        return false;
    uint64_t total, shown = 0;
    double share_left = 1;
    g_autoptr(GPtrArray) paths = heap_paths(heap, selection, out->limit, &total);
    for (; shown < paths->len; shown++) {
        const struct heap_path *path = paths->pdata[shown];
        /* Half a path says nothing. */
        if (shown && out->added_count + path->steps->len > out->limit)
            break;
        g_autofree char *site =
            of_types && path->steps->len
                ? heap_sites_of_route(
                      sites,
                      g_array_index(path->steps, struct heap_step, path->steps->len - 1).route)
                : heap_site_of_node(sites, selection->node);
        add_path(heap, path, shown + 1, site, out);
        share_left -= path->share;
    }

    if (shown < total)
        table_note(out, "Not shown: %s more path%s%s%s; raise --limit to see more.",
                   format_count(total - shown).text, total - shown == 1 ? "" : "s",
                   isnan(share_left) ? "" : ", with ",
                   isnan(share_left) ? "" : format_share(MAX(share_left, 0)).text);
    if (!heap->info.has_field_names && shown)
        table_note(out, "This kind of dump does not record the names of fields.");
    heap_note_unselected(selection, out);
    return heap_check(heap, error);
}
