#include "analyzer/analysis/causes/matching.h"

#include "analyzer/analysis/causes/own_names.h"
#include "analyzer/analysis/heap/holder_names.h"
#include "analyzer/analysis/heap/objects.h"
#include "analyzer/analysis/heap/path_words.h"

#define MOST_CONTAINER_STEPS 6
#define MOST_LINK_STEPS 8

static bool is_owner(struct walker *walker, uint32_t node)
{
    return walker_is_programs(walker, node) || walker_is_frameworks(walker, node);
}

/* Whether the step only lies on the way to the object that owns the items, as one of many timers
 * may lie on the way to a cache. */
static bool is_passer_by(struct walker *walker, const struct item_trail *trail, unsigned position)
{
    for (unsigned at = position + 1; at < trail->entry; at++) {
        if (is_owner(walker, trail_step(trail, at)->node))
            return true;
    }
    return false;
}

static unsigned find_container(struct walker *walker, const struct item_trail *trail,
                               const struct leak_pattern *pattern)
{
    const struct heap *heap = walker_heap(walker);
    for (unsigned at = trail->entry; at-- > 0 && trail->entry - at <= MOST_CONTAINER_STEPS;) {
        const struct heap_type *type = &heap->types[trail_step(trail, at)->type];
        if (names_match(heap->runtime->names.delegates, type->name))
            break;
        if (walker_walk(walker, trail, pattern->shape, trail_spot(walker, trail, at), NULL))
            return at;
        if (type->kind == KIND_SCOPE || is_owner(walker, trail_step(trail, at)->node))
            break;
    }
    return HEAP_NONE;
}

/* The anchor's position, or HEAP_NONE. The item comes first, then the way up, then the way down. */
static unsigned find_anchor(struct walker *walker, const struct item_trail *trail,
                            const struct leak_pattern *pattern)
{
    if (pattern->side == ON_THE_CONTAINER)
        return find_container(walker, trail, pattern);
    for (unsigned tried = 0; tried < trail->path->steps->len; tried++) {
        unsigned at = tried <= trail->item ? trail->item - tried : tried;
        enum trail_side side = at < trail->item ? ON_THE_WAY_UP : ON_THE_WAY_DOWN;
        if ((at == trail->item || pattern->side == ON_EITHER_SIDE || pattern->side == side) &&
            walker_walk(walker, trail, pattern->shape, trail_spot(walker, trail, at), NULL) &&
            (pattern->holds_from_afar || pattern->anchor_is_item ||
             !is_passer_by(walker, trail, at)))
            return at;
    }
    return HEAP_NONE;
}

static char *name_arrival(struct heap *heap, uint32_t node)
{
    uint32_t parent = heap_parent(heap, node), label = heap_label_between(heap, parent, node);
    return parent == HEAP_ROOT ? heap_label_text(heap, label)
                               : heap_field_name(heap, heap_type_of(heap, parent), label);
}

static char *name_link(struct walker *walker, uint32_t node)
{
    struct heap *heap = walker_heap(walker);
    for (int left = MOST_LINK_STEPS; left > 0 && node != HEAP_ROOT; left--) {
        if (walker_is_programs(walker, heap_parent(heap, node)))
            return name_arrival(heap, node);
        node = heap_parent(heap, node);
    }
    return NULL;
}

static char *find_word(struct walker *walker, const struct item_trail *trail, unsigned anchor,
                       const struct pattern_word *word)
{
    struct heap *heap = walker_heap(walker);
    struct walk_spot spot;
    struct heap_thread thread;
    if (!walker_walk(walker, trail, word->walk, trail_spot(walker, trail, anchor), &spot))
        return NULL;

    switch (word->wording) {
    case WORDING_HOLDER:
        return object_holder_name(walker, trail, spot.node);
    case WORDING_FUNCTION:
        return object_function_name(heap, spot.node);
    case WORDING_REFERENCE:
        return spot.label == HEAP_NONE ? NULL : g_strdup(heap_label(heap, spot.label)->name);
    case WORDING_FIELD:
        return name_arrival(heap, spot.node);
    case WORDING_LINK:
        return name_link(walker, spot.node);
    case WORDING_KEY_TYPE:
        return g_strdup(walker_key_type(walker, spot.node));
    case WORDING_CODE:
        return g_strdup(walker_constant(walker, spot.node, word->path));
    case WORDING_THREAD:
        return heap_thread_of(heap, spot.node, &thread) ? g_strdup(thread.name) : NULL;
    default:
        return g_strdup(heap_title(heap, spot.node));
    }
}

static char *short_name(const char *name)
{
    char *copy = g_strdup(name);
    shorten_own_name(copy);
    return copy;
}

/* Replaces each {key} in one pass, since a name may have braces of its own. NULL if one is missing.
 */
static char *fill_in(const char *text, GHashTable *words, bool is_sentence)
{
    g_autoptr(GString) filled = g_string_new(NULL);
    if (!text)
        return NULL;
    while (*text) {
        size_t length = *text == '{' ? strspn(text + 1, "abcdefghijklmnopqrstuvwxyz_") : 0;
        if (length == 0 || text[length + 1] != '}') {
            g_string_append_c(filled, *text++);
            continue;
        }
        g_autofree char *key = g_strndup(text + 1, length);
        const char *word = g_hash_table_lookup(words, key);
        if (!word)
            return NULL;
        g_autofree char *shown = is_sentence ? short_name(word) : g_strdup(word);
        g_string_append(filled, shown);
        text += length + 2;
    }
    return g_string_free(g_steal_pointer(&filled), false);
}

/* Takes over `word`, which may be NULL. The first word for a key stays. */
static void offer_word(GHashTable *words, const char *key, char *word)
{
    if (word && !g_hash_table_contains(words, key))
        g_hash_table_insert(words, (void *)key, word);
    else
        g_free(word);
}

static bool describes_container(const struct leak_pattern *pattern)
{
    return pattern->is_ordinary &&
           (pattern->side == ON_THE_CONTAINER || g_str_equal(pattern->id, "chain")) &&
           !pattern->holder;
}

/* The usual fix for a container would tell the reader to edit the framework. */
static char *fix_for_framework(const struct trail_reading *reading)
{
    g_autofree char *part = short_name(reading->frameworks_part);
    return g_strdup_printf(
        "A library keeps them, in %s, so change the calls that add to it. Close, unsubscribe or "
        "unregister each when it is finished with, use names and keys that repeat, or set the "
        "library's size limit or expiry.",
        part);
}

/* As "Subject.observers (inside the variable prices)". */
static char *name_frameworks_container(const struct trail_reading *reading)
{
    g_autofree char *part = short_name(reading->frameworks_part),
                    *holder = short_name(reading->holder);
    return g_str_equal(part, holder) ? g_strdup(part)
                                     : g_strdup_printf("%s (inside %s)", part, holder);
}

static void apply_pattern(struct walker *walker, const struct item_trail *trail,
                          struct trail_reading *reading)
{
    const struct leak_pattern *pattern = reading->pattern;
    g_autoptr(GHashTable) words = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    for (const struct pattern_word *word = pattern->words; word && word->key; word++)
        offer_word(words, word->key, find_word(walker, trail, reading->anchor, word));
    const char *items = heap_title(walker_heap(walker), trail_step(trail, trail->item)->node);
    offer_word(words, "items", g_strdup(items));

    char *holder = fill_in(pattern->holder, words, false),
         *weight = fill_in(pattern->weight, words, false);
    if (!holder && !reading->holder_is_programs)
        holder = fill_in(pattern->fallback_holder, words, false);
    if (holder && g_strcmp0(holder, reading->holder) != 0) {
        reading->holder_position = reading->is_off_trail ? HEAP_NONE : reading->holder_position;
        reading->steps_show_holder = false;
    }
    if (holder) {
        g_free(reading->holder);
        reading->holder = holder;
    }
    if (weight) {
        g_free(reading->weight);
        reading->weight = weight;
    }

    for (const struct pattern_word *word = pattern->words; word && word->key; word++)
        offer_word(words, word->key, g_strdup(word->otherwise));
    offer_word(words, "holder", g_strdup(reading->holder ? reading->holder : "their holder"));
    offer_word(words, "weight", g_strdup(reading->weight ? reading->weight : items));
    bool is_frameworks = reading->frameworks_part && describes_container(pattern);
    if (is_frameworks)
        g_hash_table_insert(words, "holder", name_frameworks_container(reading));
    else if (pattern->side == ON_THE_CONTAINER && !holder && !reading->holder_is_programs &&
             reading->holder_position ==
                 HEAP_NONE) /* The holder is then no name of the container. */
        g_hash_table_insert(
            words, "holder",
            name_arrival(walker_heap(walker), trail_step(trail, reading->anchor)->node));
    reading->fix = is_frameworks ? fix_for_framework(reading) : fill_in(pattern->fix, words, true);
    reading->cause = fill_in(pattern->cause, words, true);
    if (reading->cause && pattern->is_ordinary && reading->weight_is_programs) {
        g_autofree char *cause = reading->cause, *fix = reading->fix;
        reading->cause =
            g_strdup_printf("%s Most of the bytes are kept through %s.", cause, reading->weight);
        reading->fix =
            g_strconcat(fix,
                        " If the items have to stay, keep only what you need of each, or "
                        "clear a field of your own that leads to their bytes.",
                        NULL);
    }
}

static bool try_patterns(struct walker *walker, const struct item_trail *trail,
                         const struct leak_pattern *pattern, struct trail_reading *reading)
{
    for (; pattern && pattern->id && !reading->pattern; pattern++) {
        reading->anchor = find_anchor(walker, trail, pattern);
        reading->pattern = reading->anchor == HEAP_NONE ? NULL : pattern;
    }
    return reading->pattern;
}

struct trail_reading trail_read(struct walker *walker, const struct item_trail *trail)
{
    const struct runtime_leaks *leaks = walker_heap(walker)->runtime->leaks;
    struct trail_reading reading = { .anchor = HEAP_NONE };
    if (leaks && !try_patterns(walker, trail, leaks->patterns, &reading))
        try_patterns(walker, trail, leaks->general, &reading);

    /* If the anchors are what leaks, the holder is above them, and not inside one. */
    struct item_trail restated = *trail;
    if (reading.pattern && reading.pattern->anchor_is_item) {
        restated.item = reading.anchor;
        restated.entry = MIN(trail->entry, reading.anchor);
        while (restated.entry > 0 &&
               heap_alike_amount(walker_heap(walker), trail_step(trail, restated.entry - 1)->route)
                       .count > 1)
            restated.entry--;
    }
    struct holder_name name = trail_holder_name(walker, &restated, &reading.frameworks_part);
    reading.holder = name.text;
    reading.holder_is_programs = name.is_programs;
    reading.holder_position = name.position;
    reading.is_off_trail = name.is_off_trail;
    reading.is_wrapped = name.is_wrapped;
    reading.steps_show_holder = name.position != HEAP_NONE;
    reading.weight = trail_weight_name(walker, &restated);
    reading.weight_is_programs = reading.weight;
    if (!reading.weight)
        reading.weight = trail_end_name(walker_heap(walker), &restated);
    if (reading.pattern)
        apply_pattern(walker, &restated, &reading);
    else if (reading.frameworks_part)
        reading.fix = fix_for_framework(&reading);
    return reading;
}

void trail_reading_clear(struct trail_reading *reading)
{
    g_free(reading->holder);
    g_free(reading->frameworks_part);
    g_free(reading->weight);
    g_free(reading->cause);
    g_free(reading->fix);
}
