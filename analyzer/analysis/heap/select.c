#include "analyzer/analysis/heap/select.h"

#include "analyzer/analysis/heap/ranking.h"
#include "analyzer/analysis/heap/suggest.h"
#include "table/format.h"

typedef bool type_matcher(const struct heap_type *type, const char *selector, GPatternSpec *glob);

static bool matches_exactly(const struct heap_type *type, const char *selector,
                            GPatternSpec *glob G_GNUC_UNUSED)
{
    return g_str_equal(type->name, selector) || g_strcmp0(type->title, selector) == 0;
}

static bool matches_glob(const struct heap_type *type, const char *selector G_GNUC_UNUSED,
                         GPatternSpec *glob)
{
    g_autofree char *name = g_utf8_make_valid(type->name, -1);
    return g_pattern_spec_match_string(glob, name);
}

static bool is_separator(char letter)
{
    return letter && strchr(".$+/: ", letter);
}

static bool ends_with_words(const char *name, size_t name_length, const char *selector)
{
    size_t length = strlen(selector);
    if (length == 0 || length > name_length)
        return false;
    const char *ending = name + name_length - length;
    for (size_t i = 0; i < length; i++)
        if (ending[i] != selector[i] && !(is_separator(ending[i]) && is_separator(selector[i])))
            return false;
    return ending == name || is_separator(ending[-1]);
}

/* "Map.Entry" matches java.util.Map$Entry, and "node" matches "struct node". */
static bool matches_ending(const struct heap_type *type, const char *selector,
                           GPatternSpec *glob G_GNUC_UNUSED)
{
    return ends_with_words(type->name, strlen(type->name), selector);
}

/* "List" matches every List<T>, and "tick" the JavaScript function of that name. */
static bool matches_bare_name(const struct heap_type *type, const char *selector,
                              GPatternSpec *glob G_GNUC_UNUSED)
{
    if (type->kind == KIND_CLOSURE && type->title)
        return ends_with_words(type->title, strlen(type->title), selector);
    return g_str_has_suffix(type->name, ">") &&
           ends_with_words(type->name, strcspn(type->name, "<"), selector);
}

/* Returns whether any type matches, even one without objects. */
static bool select_types(const struct heap *heap, struct heap_selection *selection,
                         type_matcher *matches, const char *selector)
{
    /* So that a name can be pasted from a table that had to shorten it. */
    g_autoptr(GString) pattern = g_string_new(selector);
    g_string_replace(pattern, "…", "*", 0);
    /* GLib's patterns abort on text that is not UTF-8. */
    g_autofree char *valid = g_utf8_make_valid(pattern->str, -1);
    g_autoptr(GPatternSpec) glob = g_pattern_spec_new(valid);
    bool any = false;
    for (uint32_t type = 0; type < heap->type_count; type++) {
        selection->has_type[type] =
            heap->types[type].kind != KIND_GROUP && matches(&heap->types[type], selector, glob);
        if (!selection->has_type[type])
            continue;
        const struct heap_type_totals *totals = &heap->totals[type];
        selection->live.count += heap_weighted_count(heap, type, totals->live.count);
        selection->live.bytes += totals->live.bytes;
        selection->unreachable.count += heap_weighted_count(heap, type, totals->unreachable.count);
        selection->unreachable.bytes += totals->unreachable.bytes;
        any = true;
    }
    return any;
}

/* So that a name can be pasted from a dump that spells it more fully, or with other brackets. */
static bool select_by_common_name(const struct heap *heap, struct heap_selection *selection,
                                  const char *selector)
{
    if (!heap->runtime->common_name || heap->info.has_field_names)
        return false;
    g_autofree char *common = heap->runtime->common_name(selector);
    return select_types(heap, selection, matches_exactly, common);
}

static bool select_object(struct heap *heap, struct heap_selection *selection, uint64_t id,
                          const char *selector, GError **error)
{
    uint32_t node = selection->node = heap_find_id(heap, id);
    if (node == HEAP_NONE)
        return heap_check(heap, error) &&
               FAIL(error, "%s has no object with the id %s", heap->store->name, selector);
    struct heap_amount one = { 1, heap_bytes(heap, node) };
    *(node < heap->reachable_end ? &selection->live : &selection->unreachable) = one;
    selection->has_type[heap_type_of(heap, node)] = true;
    return heap_check(heap, error);
}

static bool refuse_selector(const struct heap *heap, const char *selector, GError **error)
{
    g_autofree char *nearest = heap_suggest_types(heap, selector);
    if (nearest)
        return FAIL(error, "no type in %s matches \"%s\"; did you mean %s?", heap->store->name,
                    selector, nearest);
    return FAIL(error, "no type in %s matches \"%s\"; `gcscope types` lists them",
                heap->store->name, selector);
}

struct heap_selection *heap_select(struct heap *heap, const char *selector, GError **error)
{
    g_autoptr(HeapSelection) selection = g_new(struct heap_selection, 1);
    *selection =
        (struct heap_selection){ .node = HEAP_NONE, .has_type = g_new0(bool, heap->type_count) };
    uint64_t id;
    bool ok = select_types(heap, selection, matches_exactly, selector) ||
              (heap_parse_id(selector, &id)
                   ? select_object(heap, selection, id, selector, error)
                   : select_types(heap, selection, matches_glob, selector) ||
                         select_types(heap, selection, matches_ending, selector) ||
                         select_types(heap, selection, matches_bare_name, selector) ||
                         select_by_common_name(heap, selection, selector) ||
                         refuse_selector(heap, selector, error));
    return ok ? g_steal_pointer(&selection) : NULL;
}

void heap_selection_free(struct heap_selection *selection)
{
    if (selection)
        g_free(selection->has_type);
    g_free(selection);
}

/* A bit for each node, so that the objects of many types come out in one ascending order. */
static uint64_t *mark_selected(struct heap *heap, const struct heap_selection *selection)
{
    uint64_t *marks = g_new0(uint64_t, heap->node_count / 64 + 1);
    for (uint32_t type = 0; type < heap->type_count; type++) {
        const struct heap_type_totals *totals = &heap->totals[type];
        for (uint32_t i = 0; selection->has_type[type] && i < totals->live.count; i++) {
            uint32_t node = heap_instance(heap, totals->first_instance + i);
            marks[node / 64] |= UINT64_C(1) << node % 64;
        }
    }
    return marks;
}

GArray *heap_selection_largest(struct heap *heap, const struct heap_selection *selection,
                               bool outermost, uint64_t limit, uint64_t *total)
{
    struct ranking ranking = ranking_new(limit);
    if (selection->node != HEAP_NONE) {
        if (selection->node < heap->reachable_end)
            ranking_offer(&ranking, selection->node, 0);
        return ranking_finish(&ranking, total);
    }

    g_autofree uint64_t *marks = mark_selected(heap, selection);
    uint32_t covered_end = 0;
    for (uint32_t word = 0; word <= heap->node_count / 64; word++) {
        for (uint64_t bits = marks[word]; bits; bits &= bits - 1) {
            uint32_t node = word * 64 + __builtin_ctzll(bits);
            if (node < covered_end)
                continue;
            if (outermost)
                covered_end = heap_retained_end(heap, node);
            ranking_offer(&ranking, node, heap_retained_bytes(heap, node));
        }
    }
    return ranking_finish(&ranking, total);
}

void heap_note_unselected(const struct heap_selection *selection, struct table *out)
{
    if (selection->unreachable.count)
        table_note(out, "Not shown: %s unreachable (%s), which the next collection can free.",
                   format_count(selection->unreachable.count).text,
                   format_bytes(selection->unreachable.bytes).text);
    else if (selection->live.count == 0)
        table_note(out, "The heap has no objects of that type.");
}
